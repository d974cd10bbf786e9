"""The unified diff of a draft. A draft knows which old line each new one comes from, so nothing is searched for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from wavesmith.passes.draft import Draft
from wavesmith.source.text import SourceFile

_CONTEXT = 3
_SOURCE_LINES = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_PATCH_LINES = re.compile(r"[^\n]*\n|[^\n]+")  # to `patch`, a lone carriage return ends no line


def unified_diff(draft: Draft) -> str:
    parts = []
    for old, new in draft.changed_files():
        name = os.path.normpath(old.path)
        parts += [f"--- {name}\n", f"+++ {name}\n", *_hunks(list(_rows(draft, old, new)))]
    return "".join(part if part.endswith("\n") else f"{part}\n\\ No newline at end of file\n" for part in parts)


def _rows(draft: Draft, old: SourceFile, new: SourceFile) -> Iterator[str]:
    """Every line of either text, behind its mark."""
    lines = _SOURCE_LINES.findall(old.text)
    heirs: list[list[str]] = [[] for _ in lines]
    for number, line in enumerate(_SOURCE_LINES.findall(new.text), 1):
        heirs[min(draft.first_line(new.path, number), len(lines)) - 1].append(line)
    start = 0
    for end, (line, own) in enumerate(zip(lines, heirs, strict=True), 1):
        if end == len(lines) or (line.endswith("\n") and (not own or own[-1].endswith("\n"))):
            after = "".join(text for texts in heirs[start:end] for text in texts)
            yield from _marked(_PATCH_LINES.findall("".join(lines[start:end])), _PATCH_LINES.findall(after))
            start = end


def _marked(before: list[str], after: list[str]) -> list[str]:
    if len(before) == 1 and before[0] in after:
        kept = after.index(before[0])
        return [f"{' ' if at == kept else '+'}{line}" for at, line in enumerate(after)]
    return [f"-{line}" for line in before] + [f"+{line}" for line in after]


def _hunks(rows: list[str]) -> Iterator[str]:
    spans: list[list[int]] = []
    for at in (at for at, row in enumerate(rows) if row[0] != " "):
        if not spans or at - _CONTEXT > spans[-1][1]:
            spans.append([max(at - _CONTEXT, 0), 0])
        spans[-1][1] = at + 1 + _CONTEXT
    removed = added = 0
    for start, end in spans:
        marks = [row[0] for row in rows[start:end]]
        old, new = len(marks) - marks.count("+"), len(marks) - marks.count("-")
        yield f"@@ -{_range(start - added, old)} +{_range(start - removed, new)} @@\n"
        yield from rows[start:end]
        removed, added = removed + marks.count("-"), added + marks.count("+")


def _range(start: int, length: int) -> str:
    return str(start + 1) if length == 1 else f"{start + bool(length)},{length}"
