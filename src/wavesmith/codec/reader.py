"""Goes through bytes of code, and makes something of each distinct encoding once."""

from __future__ import annotations

from typing import Final, Generic, TypeVar

MEMORY: Final = 70_000  # encodings, or as much in runs of them. With its facts, an instruction takes about a kilobyte
_RUN_END: Final = 0xBF  # the top byte of waits, branches and the like, on every target
_LONGEST_RUN: Final = 256  # words


class Encoded:
    __slots__ = ("size",)

    def __init__(self, size: int) -> None:
        self.size: Final = size  # in bytes


Made = TypeVar("Made", bound=Encoded)
Run = TypeVar("Run")


class Reader(Generic[Made, Run]):
    """Real code repeats itself, instruction by instruction and in whole runs, so most is found by its bytes."""

    def __init__(self) -> None:
        self._runs: dict[bytes, Run] = {}
        self._made: dict[bytes, Made] = {}
        self._sizes: list[list[int]] = [[] for _ in range(256)]  # that have been met, by the first word's top byte
        self._room = MEMORY

    def make(self, code: bytes, at: int) -> Made:
        """From a place where a whole word is left."""
        raise NotImplementedError

    def is_final(self, made: Made) -> bool:
        """Whether its bytes come to this whatever follows them."""
        raise NotImplementedError

    def run_of(self, members: list[Made]) -> Run:
        raise NotImplementedError

    def read(self, code: bytes) -> list[Run]:
        """Of the whole words. Runs are cut by what they hold, so the cuts fall alike wherever one stands."""
        found: list[Run] = []
        tops, at = code[3::4], 0
        while at < 4 * len(tops):
            limit = min((at >> 2) + _LONGEST_RUN, len(tops))
            key = code[at : 4 * (tops.find(_RUN_END, at >> 2, limit) + 1 or limit)]
            if (run := self._runs.get(key)) is None:
                at = self._read_run(key, code, at, found)
            else:
                found.append(run)
                at += len(key)
        return found

    def _read_run(self, key: bytes, code: bytes, at: int, found: list[Run]) -> int:
        """Add it, and say where its last member ends."""
        members: list[Made] = []
        end, is_final = at + len(key), True
        while at < end:
            if (made := self._known(code, at)) is None:
                made = self.make(code, at)
                if self.is_final(made):
                    self._keep(made, code[at : at + made.size])
                else:
                    is_final = False
            members.append(made)
            at += made.size
        found.append(self.run_of(members))
        if is_final and at == end:
            self._runs[key] = found[-1]
            self._room -= 1 + len(key) // 128
        if self._room < 0:
            self._runs, self._made, self._room = {}, {}, MEMORY
        return at

    def _known(self, code: bytes, at: int) -> Made | None:
        for size in self._sizes[code[at + 3]]:
            if (made := self._made.get(code[at : at + size])) is not None:
                return made
        return None

    def _keep(self, made: Made, code: bytes) -> None:
        self._made[code] = made
        self._room -= 1
        if made.size not in (sizes := self._sizes[code[3]]):
            sizes.append(made.size)
            sizes.sort()
