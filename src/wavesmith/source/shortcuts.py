"""Assignments, conditions and uses of macros that come again and again, as in a macro's body, parsed once."""

from __future__ import annotations

from typing import Final

from wavesmith.expressions import NAME
from wavesmith.formulas import LONGEST_TEXT, Formula, formula_of
from wavesmith.regexes import regex
from wavesmith.source.cursor import HEAD, Cursor
from wavesmith.source.expander import COMPARISONS, Expander
from wavesmith.source.macros import Body, read_arguments
from wavesmith.source.symbols import Symbols

_MEMORY: Final = 50_000  # statements
_DEFINED: Final = regex(rf"({NAME})[ \t]*,")


class Shortcut:
    def take(self) -> bool:
        """Do what the statement does. If that needs more than numbers, do nothing and say so."""
        raise NotImplementedError


class _Assignment(Shortcut):
    def __init__(self, symbols: Symbols, name: str, formula: Formula) -> None:
        self._symbols, self._name, self._formula = symbols, name, formula

    def take(self) -> bool:
        if (value := self._formula.value(self._symbols.numbers)) is not None:
            self._symbols.assign(self._name, value)
        return value is not None


class _Condition(Shortcut):
    def __init__(self, expander: Expander, symbols: Symbols, directive: str, formula: Formula) -> None:
        self._expander, self._symbols, self._test, self._formula = expander, symbols, COMPARISONS[directive], formula

    def take(self) -> bool:
        if (value := self._formula.value(self._symbols.numbers)) is not None:
            self._expander.open_condition(self._test(value, 0))
        return value is not None


class _End(Shortcut):
    def __init__(self, expander: Expander) -> None:
        self._expander = expander

    def take(self) -> bool:
        self._expander.close_condition()
        return True


class _Use(Shortcut):
    def __init__(self, expander: Expander, name: str, body: Body, arguments: list[str]) -> None:
        self._expander, self._name, self._body, self._arguments = expander, name, body, arguments

    def take(self) -> bool:
        if self._expander.is_alternate or self._expander.macros.get(self._name) is not self._body:
            return False
        self._expander.enter(self._name, self._body, self._arguments)
        return True


class Shortcuts:
    def __init__(self, expander: Expander, symbols: Symbols) -> None:
        self._expander, self._symbols = expander, symbols
        self.by_statement: dict[str, Shortcut] = {}
        self._times: dict[str, int] = {}

    def forget(self) -> None:
        self.by_statement.clear()
        self._times.clear()

    def note(self, statement: str) -> None:
        """It has been read the long way, with no error. Most statements come only once, and get no shortcut."""
        if len(statement) > LONGEST_TEXT:
            return
        if len(self._times) > _MEMORY:
            self.forget()
        times = self._times[statement] = self._times.get(statement, 0) + 1
        if times == 2 and (shortcut := self._shortcut_for(statement)):
            self.by_statement[statement] = shortcut

    def _shortcut_for(self, statement: str) -> Shortcut | None:
        expander, symbols = self._expander, self._symbols
        head = HEAD.match(statement)
        if head is None or not head[1] or head[3] == ":":
            return None
        name, rest = head[1], statement[head.end() :]
        if head[3]:
            formula = formula_of(rest)
            return _Assignment(symbols, name, formula) if formula and name != "." else None
        if name in expander.macros:
            if name in expander.directives or expander.is_alternate:
                return None
            body, cursor = expander.macros[name], Cursor(statement, head.end(), symbols)
            return _Use(expander, name, body, read_arguments(cursor, name, body.parameters, False))
        if name in COMPARISONS and (formula := formula_of(rest)):
            return _Condition(expander, symbols, name, formula)
        if name in (".set", ".equ") and (defined := _DEFINED.match(rest)):
            formula = formula_of(rest[defined.end() :])
            return _Assignment(symbols, defined[1], formula) if formula else None
        return _End(expander) if statement == ".endif" else None
