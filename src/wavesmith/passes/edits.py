"""Changes to lines of source that leave comments, layout and line ends as they are."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from enum import Enum, auto

from wavesmith.errors import SourceError
from wavesmith.program import Origin
from wavesmith.source.text import SourceFile, split_comments

_LINES = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
FileLine = tuple[str, int]  # a file and a line


class LinePart(Enum):
    """What a line of the new text is to the old line that it comes from."""

    BEFORE = auto()  # inserted after the line's labels
    OWN = auto()
    AFTER = auto()


class Deleted(Enum):
    """In place of a statement's new text, where it goes. Its labels and comments stay."""

    STATEMENT = auto()


NewStatement = str | Deleted


class Edit:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.before: list[str] = []
        self.after: list[str] = []
        self.statement: NewStatement | None = None  # to replace the line's own
        self.reasons: list[str] = []


class Edits(dict[FileLine, Edit]):
    def at(self, origin: Origin, reason: str = "") -> Edit:
        edit = self.setdefault((origin.file, origin.line), Edit(origin))
        if reason and reason not in edit.reasons:
            edit.reasons.append(reason)
        return edit


def refusal(origin: Origin, cause: str) -> SourceError:
    indent = len(origin.text) - len(origin.text.lstrip())
    return SourceError(origin.file, origin.line, indent + 1, cause, origin.text, origin.uses)


def edited(file: SourceFile, edits: Mapping[int, Edit]) -> tuple[str, list[tuple[int, LinePart]]]:
    """The new text, and for each of its lines the old line and its role."""
    bom = "\ufeff" if file.text.startswith("\ufeff") else ""
    old = _LINES.findall(file.text[len(bom) :])[: len(file.lines)]
    usual_end = next((end for _, end in old if end), "\n")
    parts, sources = [bom], []
    for number, (line, end) in enumerate(old, 1):
        if edit := edits.get(number):
            lines = _edited_line(file, line, edit)
            parts.append((end or usual_end).join(text for text, _ in lines) + end * bool(lines))
            sources += [(number, role) for _, role in lines]
        else:
            parts.append(line + end)
            sources.append((number, LinePart.OWN))
    return "".join(parts), sources


def _lost_comments(old: str, new: NewStatement) -> list[str]:
    """Those between the operands, which have no place in a statement that was written anew."""
    kept, lost = Counter(() if isinstance(new, Deleted) else split_comments(new)[1]), []
    for comment in split_comments(old)[1]:
        kept[comment] -= 1
        if kept[comment] < 0:
            lost.append(comment)
    return lost


def _edited_line(file: SourceFile, line: str, edit: Edit) -> list[tuple[str, LinePart]]:
    if (span := file.span(edit.origin.line)) is None:
        raise refusal(edit.origin, "this line cannot be rewritten, since a comment runs on from it")
    head, statement, tail = line[: span[0]], line[span[0] : span[1]], line[max(span) :]
    indent = re.sub(r"[^\t]", " ", head)
    new = statement if edit.statement is None else edit.statement
    tail = "".join(f" {comment}" for comment in _lost_comments(statement, new)) + tail
    own = tail if isinstance(new, Deleted) else new + tail
    lines = [(text, LinePart.BEFORE) for text in edit.before]
    if new is not Deleted.STATEMENT or head.strip() or tail.strip():
        lines.append((own.lstrip(), LinePart.OWN))
    lines += [(text, LinePart.AFTER) for text in edit.after]
    return [((indent if index else head) + text, role) for index, (text, role) in enumerate(lines)]
