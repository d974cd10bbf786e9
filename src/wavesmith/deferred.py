"""The values of expressions that are not known yet, and the scopes that their names come from."""

from __future__ import annotations

from typing import Protocol


class Deferred:
    """An expression whose value is not known yet."""

    __slots__ = ()


class Symbol(Deferred):
    """A name that is given its value once. To assign a name again, a scope makes a new Symbol."""

    __slots__ = ("name", "outcome", "value")

    def __init__(self, name: str, value: int | Deferred | None = None) -> None:
        self.name = name
        self.value = value
        self.outcome: int | Deferred | None = None  # what `evaluate` last made of it


class Operation(Deferred):
    """An operator or function, with an argument that is deferred."""

    __slots__ = ("arguments", "name", "outcome")

    def __init__(self, name: str, arguments: tuple[int | Deferred, ...]) -> None:
        self.name = name
        self.arguments = arguments
        self.outcome: int | Deferred | None = None


class Address(Deferred):
    """A place in a section or, with no section, a number that was worked out from such places.

    The second kind is no plain `int`, because llvm-mc gives it a literal even where an inline constant would do.
    """

    __slots__ = ("offset", "section")

    def __init__(self, section: object | None, offset: int) -> None:
        self.section = section
        self.offset = offset


class Linked(Deferred):
    """A value that only a linker can supply, such as `table@rel32@lo`."""

    __slots__ = ("specifier", "value")

    def __init__(self, value: int | Deferred, specifier: str = "") -> None:
        self.value = value
        self.specifier = specifier


class Scope(Protocol):
    def lookup(self, name: str) -> int | Deferred:
        """The value of a symbol, of `.`, or of a numeric label's `1b` or `1f`."""


class _NoSymbols:
    def lookup(self, name: str) -> int | Deferred:
        return Symbol(name)


NO_SYMBOLS: Scope = _NoSymbols()
