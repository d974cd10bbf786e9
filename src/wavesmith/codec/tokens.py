"""The operands and modifiers of a statement, as they are written. `position` is an index into its text."""

from __future__ import annotations

from wavesmith.codec.register_names import Registers
from wavesmith.deferred import Deferred


class Value:
    """An operand: registers, a number, or None for `off`."""

    __slots__ = ("abs", "literal", "members", "neg", "position", "sext", "value")

    def __init__(
        self,
        position: int,
        value: Registers | int | float | Deferred | None,
        neg: bool = False,
        abs: bool = False,
        sext: bool = False,
        literal: int = 0,
        members: tuple[Registers, ...] = (),
    ) -> None:
        self.position, self.value, self.neg, self.abs, self.sext = position, value, neg, abs, sext
        self.literal = literal  # the bits that `lit()` or `lit64()` ask for, which rules out an inline constant
        self.members = members  # of a list in brackets; `value` is None unless they make one tuple

    @property
    def is_bare(self) -> bool:
        return not (self.neg or self.abs or self.sext or self.literal or self.members)

    def with_value(self, value: int) -> Value:
        return Value(self.position, value, self.neg, self.abs, self.sext, self.literal, self.members)


class Call:
    """A symbolic immediate such as `vmcnt(0)`. In `{id: 1}` the name is empty, and keys and values take turns."""

    __slots__ = ("arguments", "name", "position")

    def __init__(self, position: int, name: str, arguments: tuple[int | str, ...]) -> None:
        self.position, self.name, self.arguments = position, name, arguments

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(str, self.arguments))})"


class Keyword:
    """A modifier, with what follows its colon."""

    __slots__ = ("name", "position", "value")

    def __init__(self, position: int, name: str, value: int | str | list[int | str] | Call | None) -> None:
        self.position, self.name, self.value = position, name, value


Token = Value | Call | Keyword
