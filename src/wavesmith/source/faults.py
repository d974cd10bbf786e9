"""Gathers the errors of a source, without those that only follow from an earlier one."""

from __future__ import annotations

import re
from collections.abc import Iterable

from wavesmith.errors import SourceError
from wavesmith.source.limits import MAX_ERRORS
from wavesmith.source.text import SourceFile, SourceLine

_MOST_FAILED_LINES = 25 * MAX_ERRORS  # with those that are not reported, since each may cost a search for a suggestion
_WORD = r"[\w.$]+"
_MACRO = r"(?i)\.macro[ \t]+([\w.$]+)"
# An assignment, a label that may lack its colon, or the first argument of what may be a misspelt `.set`.
_DEFINITION = r"([\w.$]+)[ \t]*(?:=(?!=)|:|$)|\.(?:s[et]|eq|l?comm)\w*[ \t]+([\w.$]+)"
_UNDEFINED = r"undefined (?:label|symbol)|is not defined|no label "
_STRAY = r"invalid instruction|unknown directive|is outside the block|comes before this|not inside a macro"


class Faults:
    def __init__(self, most: int = MAX_ERRORS) -> None:
        self._most = most
        self.is_adrift = False  # reading went on where the blocks and macros are no longer known
        self.errors: list[SourceError] = []
        self.has_lost_block = False  # lines were passed over that may have defined any symbol
        self._failed: set[tuple[SourceFile, int]] = set()
        self._lost_symbols: set[str] = set()
        self._lost_macros: set[str] = set()

    @property
    def is_full(self) -> bool:
        return len(self.errors) >= self._most or len(self._failed) >= _MOST_FAILED_LINES

    @property
    def failed_lines(self) -> frozenset[tuple[str, int]]:
        """By file and line, with those whose errors are only echoes."""
        return frozenset((file.path, index + 1) for file, index in self._failed)

    def has_failed(self, place: SourceLine) -> bool:
        """In this use of its macro or in another."""
        return (place[0].file, place[0].first + place[1]) in self._failed

    def calls_lost_macro(self, statement: str) -> bool:
        return (word := re.match(_WORD, statement)) is not None and word[0] in self._lost_macros

    def add(self, error: SourceError, place: SourceLine, statement: str = "") -> None:
        self._failed.add((place[0].file, place[0].first + place[1]))
        if self.is_adrift and ("\\" in statement or re.search(_STRAY, error.cause)):
            return
        words = re.findall(_WORD, statement)[1:]
        if re.search(_UNDEFINED, error.cause):
            if self.has_lost_block:
                return
            words += re.findall(r"'([^']+)'", error.cause)
        if self._lost_symbols.isdisjoint(words):
            self.errors.append(error)

    def lose(self, statement: str) -> None:
        """Note what a statement that failed would have defined."""
        if found := re.match(_DEFINITION, statement):
            self._lost_symbols.add(found[1] or found[2])

    def lose_block(self, statements: Iterable[str]) -> None:
        self.has_lost_block = True
        self._lost_macros.update(found[1] for statement in statements if (found := re.match(_MACRO, statement)))

    def as_one(self, notes: Iterable[str]) -> SourceError:
        first = self.errors[0]
        first.others = tuple(self.errors[1:])
        first.notes = (*notes, *[f"{first.file}: too many errors, so the rest was not read"] * self.is_full)
        return first
