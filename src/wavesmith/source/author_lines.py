"""`.file` and `.loc`, with which a compiler says what line each instruction comes from.

They give no bytes, so one that makes no sense is no error. It only names no line.
"""

from __future__ import annotations

from bisect import bisect_right
from contextlib import suppress
from operator import itemgetter

from wavesmith.errors import StatementError
from wavesmith.program import LAST_LINE, AuthorLine, author_file
from wavesmith.regexes import regex
from wavesmith.source.cursor import Cursor
from wavesmith.source.expander import Directive
from wavesmith.source.output import Output, TracedSection

_NUMBER = r"[ \t]*(0[xX][0-9a-fA-F]{1,16}|0[0-7]{0,20}|[1-9][0-9]{0,19})\b"
_FILE_NUMBER, _FILE_AND_LINE = regex(_NUMBER), regex(_NUMBER * 2)


class AuthorLines:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._files: dict[int, tuple[str, str]] = {}  # the folder and the name
        # With its offset, the text of each `.loc`. There are many, and few are ever asked for.
        self._marks: dict[TracedSection, list[tuple[int, str]]] = {}
        self.directives: dict[str, Directive] = {".file": self._file, ".loc": self._loc}

    def _file(self, cursor: Cursor) -> None:
        with suppress(StatementError):
            number, first = _number(cursor.match(_FILE_NUMBER, "a number")[1]), cursor.string()
            self._files[number] = (first, cursor.string()) if cursor.sees('"') else ("", first)
        cursor.rest()

    def _loc(self, cursor: Cursor) -> None:
        section = self._output.section
        self._marks.setdefault(section, []).append((len(section.data), cursor.rest()))

    def at(self, section: TracedSection, offset: int) -> AuthorLine | None:
        marks = self._marks.get(section, [])
        index = bisect_right(marks, offset, key=itemgetter(0))
        if not index or not (found := _FILE_AND_LINE.match(marks[index - 1][1])):
            return None
        number, line = map(_number, found.groups())
        if number not in self._files or not 0 < line <= LAST_LINE:
            return None
        root = self._files[0][0] if 0 in self._files else ""
        file, directory = author_file(root, *self._files[number])
        return AuthorLine(file, line, directory)

    @property
    def is_empty(self) -> bool:
        return not self._marks


def _number(text: str) -> int:
    return int(text, 8 if text.isdigit() and text[0] == "0" else 0)
