"""Expressions that are parsed once, and worked out again whenever their symbols have other values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavesmith.deferred import NO_SYMBOLS, Deferred, Operation, Symbol
from wavesmith.errors import StatementError
from wavesmith.expressions import OPERATIONS, parse_expression, wrapped

LONGEST_TEXT: Final = 256  # this bounds the depth of a formula


class Formula:
    """A constant plus multiples of symbols and of other operations. Sums wrap around, so their order is free."""

    def __init__(self) -> None:
        self.constant = 0
        self.symbols: list[tuple[str, int]] = []
        self.operations: list[tuple[Callable[..., int], list[Formula], int]] = []

    @property
    def is_constant(self) -> bool:
        return not self.symbols and not self.operations

    def value(self, numbers: dict[str, int]) -> int | None:
        """None if a symbol is not among the numbers, or if it divides by zero."""
        total = self.constant
        for name, factor in self.symbols:
            if (number := numbers.get(name)) is None:
                return None
            total += factor * number
        for operation, parts, factor in self.operations:
            arguments = []
            for part in parts:
                if (number := part.value(numbers)) is None:
                    return None
                arguments.append(number)
            try:
                total += factor * operation(*arguments)
            except ZeroDivisionError:
                return None
        return wrapped(total)

    def add(self, term: int | Deferred, factor: int) -> bool:
        """Say whether the term is one that numbers alone decide."""
        if isinstance(term, int):
            self.constant += factor * term
            return True
        if isinstance(term, Symbol):
            self.symbols.append((term.name, factor))
            return True
        if not isinstance(term, Operation) or term.name not in OPERATIONS:
            return False
        name, left, right = term.name, term.arguments[0], term.arguments[-1]
        if name in ("+", "-"):
            return self.add(left, factor) and self.add(right, factor if name == "+" else -factor)
        if name == "*" and isinstance(left, int):
            return self.add(right, factor * left)
        if name == "*" and isinstance(right, int):
            return self.add(left, factor * right)
        parts = []
        for argument in term.arguments:
            parts.append(Formula())
            if not parts[-1].add(argument, 1):
                return False
        self.operations.append((OPERATIONS[name], parts, factor))
        return True


def formula_of(text: str) -> Formula | None:
    """None unless all of the text is one short expression that needs neither a linker nor the target."""
    if len(text) > LONGEST_TEXT:
        return None
    try:
        term, end = parse_expression(text, 0, NO_SYMBOLS)
    except StatementError:
        return None
    formula = Formula()
    return formula if end == len(text) and formula.add(term, 1) else None
