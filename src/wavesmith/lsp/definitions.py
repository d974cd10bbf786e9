"""Where a label, a symbol, a macro or an included file comes from."""

from __future__ import annotations

import re

from lsprotocol import types

from wavesmith.lsp.documents import Documents
from wavesmith.lsp.reading import Reading
from wavesmith.source.text import SourceFile

_WORD = re.compile(r'"([^"]*)"|([\w.$?]+)')
_INCLUDE = re.compile(r'(?i)\.inc(?:lude|bin)\s*"([^"]+)"')
_LABELS = r"(?:[\w.$]+:\s*)*"
_NUMERIC = re.compile(r"(\d+)([bf])")
Line = tuple[SourceFile, int]


def definitions(reading: Reading, documents: Documents, file: SourceFile, at: types.Position) -> list[types.Location]:
    line, text, index = at.line + 1, file.lines[at.line], documents.index_at(file, at)
    if included := _INCLUDE.search(file.statements[at.line]):
        path = reading.files.find(included[1], reading.options.include, file.path)
        start = types.Position(0, 0)
        return [types.Location(documents.uri_of(path), types.Range(start, start))] if path else []
    word = next((one for one in _WORD.finditer(text) if one.start() <= index <= one.end()), None)
    if word is None or not (name := word[1] or word[2]):
        return []
    if text[: word.start()].endswith("\\"):
        lines = _matching(file, rf"(?i:\.macro|\.irpc?)\s.*{_whole(name)}")
        lines = [one for one in lines if one[1] < line][-1:]
    elif numeric := _NUMERIC.fullmatch(name):
        name, labels = numeric[1], _matching(file, rf"{_LABELS}{numeric[1]}\s*:")
        before = [one for one in labels if one[1] <= line]
        lines = before[-1:] if numeric[2] == "b" else labels[len(before) :][:1]
    else:
        lines = _assembled(reading, name) or _written(reading, name)
        # A symbol may be set again and again, and then the last one above counts.
        lines = [one for one in lines if one[0] is file and one[1] < line][-1:] or lines
    return [_location(documents, *one, name) for one in lines]


def _assembled(reading: Reading, name: str) -> list[Line]:
    """These follow the conditions, and have the names that macros put together."""
    if reading.assembly is None:
        return []
    if body := reading.assembly.macros.get(name):
        return [(body.file, body.first)]
    places = reading.assembly.definitions.get(name) or reading.assembly.definitions.get(name.removesuffix(".kd"), set())
    return [(file, line) for path, line in sorted(places) if (file := reading.file(path))]


def _written(reading: Reading, name: str) -> list[Line]:
    """For what was not assembled: an unused macro's labels, the other side of a condition, a source with no target."""
    word = _whole(name)
    pattern = rf"{_LABELS}(?:{word}\s*(?::(?!:)|=(?!=))|(?i:\.macro|\.set|\.equ|\.equiv)\s+{word})"
    return [line for file in reading.files.values() for line in _matching(file, pattern)]


def _whole(name: str) -> str:
    return rf"(?<![\w.$]){re.escape(name)}(?![\w.$])"


def _matching(file: SourceFile, pattern: str) -> list[Line]:
    matches = re.compile(pattern).match
    return [(file, number) for number, statement in enumerate(file.statements, 1) if matches(statement)]


def _location(documents: Documents, file: SourceFile, line: int, name: str) -> types.Location:
    start, end = found.span() if (found := re.search(_whole(name), file.lines[line - 1])) else (0, 0)
    return types.Location(documents.uri_of(file.path), documents.range_in(file, line, start, end))
