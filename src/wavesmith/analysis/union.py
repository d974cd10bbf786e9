"""Apart from the driver, which is compiled, so that modules that are not can derive from it too."""


class Union:
    """The start of an analysis whose state is one set of registers, or of anything else that has a bit each."""

    def clean(self) -> list[int]:
        return [0]

    def join(self, state: list[int], incoming: list[int]) -> bool:
        before = state[0]
        state[0] |= incoming[0]
        return state[0] != before
