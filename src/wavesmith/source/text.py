"""Source files: their lines as written, their statements, and places in them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property

from wavesmith.errors import INCLUDE, Error, SourceError, Use
from wavesmith.program import Origin, preprocessor_warning
from wavesmith.records import Record
from wavesmith.regexes import regex
from wavesmith.source.limits import MAX_SOURCE_BYTES
from wavesmith.source.preprocessor import directives_among, may_be_directive

# In a statement, this stands before the hexadecimal number that a `wavesmith: bits[...]` comment gave.
HIDDEN_BITS = "\0"
_RUNS_ON = "\1"  # ends each line that a comment runs out of
_LINE_END = r"\r\n?"
_STRING = r""""(?:[^"\\\n]|\\.)*"|'[";/]'"""
_COMMENT = rf"""(?=["';/])(?:({_STRING})|(?:;|//)[^\n]*|/\*(?s:.*?)(?:\*/|\Z))"""
_HASH_COMMENT = r"(?m:^[ \t]*#[^\n]*)"
_LABELS = r'(?:\s*(?:[\w.$@+\\]|(?<=\\)\(\))+[ \t]*:(?!:)|\s*"[^"]+":)*\s*'
_BITS = regex(r"wavesmith: *bits\[0x([0-9a-fA-F]{1,128})\]")


class SourceFile:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        if "\0" in text:
            raise Error(f"{path}: it has NUL bytes, so it is neither UTF-8 text nor a code object; is it UTF-16?")
        self._plain = (
            (re.sub(_LINE_END, "\n", text) if "\r" in text else text).removeprefix("\ufeff").replace("\xa0", " ")
        )
        # By the identity of a context that includes this file. Holding the context keeps that identity its own.
        self.inclusions: dict[int, tuple[Context, tuple[Use, ...]]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self._plain.split("\n")

    @cached_property
    def statements(self) -> list[str]:
        """One for each line, with no comment and no blanks around it."""
        statements = list(map(str.strip, self._bare_lines))
        if "/" in self._plain and "/*" in self._plain:  # one character is far quicker to look for
            _join_around_comments(statements)
        return statements

    @cached_property
    def _bare_lines(self) -> list[str]:
        """Without comments, and with the rest in its own columns."""
        text = re.sub(_HASH_COMMENT, "", self._plain) if "#" in self._plain else self._plain
        return (re.sub(_COMMENT, self._without_comment, text) if ";" in text or "/" in text else text).split("\n")

    @cached_property
    def preprocessor_lines(self) -> list[Origin]:
        if "#" not in self._plain or not any(map(may_be_directive, re.findall(_HASH_COMMENT, self._plain))):
            return []
        comments, index, counted = {}, 0, 0
        for found in re.finditer(f"{_HASH_COMMENT}|{_COMMENT}", self._plain):
            index += self._plain.count("\n", counted, found.start())
            comments[index], counted = found[0], found.start()
        return [Origin(self.path, index + 1, self.lines[index]) for index in directives_among(comments)]

    @cached_property
    def ignore_lines(self) -> list[Origin]:
        """Those that may have an ignore comment."""
        lines = self.lines if "wavesmith:" in self._plain and "ignore" in self._plain else []
        return [Origin(self.path, number, line) for number, line in enumerate(lines, 1) if "ignore" in line]

    def span(self, line: int) -> tuple[int, int] | None:
        """The columns of a line's statement, after its labels. None if a comment runs on from the line."""
        bare = self._bare_lines[line - 1]
        labels = re.match(_LABELS, bare)
        assert labels
        return None if bare.endswith(_RUNS_ON) else (labels.end(), len(bare.partition(HIDDEN_BITS)[0].rstrip()))

    def _without_comment(self, found: re.Match[str]) -> str:
        text = found[0]
        if found[1]:
            return text
        if text.startswith("/*"):
            if len(text) < 4 or not text.endswith("*/"):
                line = found.string.count("\n", 0, found.start())
                raise SourceError(self.path, line + 1, 1, "this /* comment does not end", self.lines[line])
            return f"{_RUNS_ON}\n" * text.count("\n") + " " * len(text.rpartition("\n")[2])
        bits = _BITS.search(text)
        return HIDDEN_BITS + bits[1] if bits else ""


def preprocessor_notes(files: Iterable[SourceFile]) -> list[str]:
    """One for each file that has such lines."""
    firsts = [file.preprocessor_lines[0] for file in files if file.preprocessor_lines]
    return [f"{first.file}:{first.line}: {preprocessor_warning(first.text)}" for first in firsts]


def _join_around_comments(statements: list[str]) -> None:
    """A comment over several lines is a blank within one statement."""
    for index in reversed(range(len(statements) - 1)):
        if statements[index].endswith(_RUNS_ON):
            statements[index] = statements[index][:-1].rstrip()
            if statements[index]:
                last = next((at for at in range(index + 1, len(statements)) if statements[at] != _RUNS_ON), index)
                statements[index], statements[last] = f"{statements[index]} {statements[last]}".strip(), ""
            else:
                statements[index] = _RUNS_ON
    statements[:] = ["" if statement == _RUNS_ON else statement for statement in statements]


def split_comments(statement: str) -> tuple[str, list[str]]:
    """The statement with a blank for each comment, and the comments."""
    comments = [found[0] for found in re.finditer(_COMMENT, statement) if not found[1]]
    return re.sub(_COMMENT, lambda found: found[1] or " ", statement), comments


def decode(data: bytes | memoryview) -> str:
    """Bytes that are no UTF-8, as in a Latin-1 comment, come back unchanged from `encode`."""
    return str(data, errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size or MAX_SOURCE_BYTES, MAX_SOURCE_BYTES) + 1)
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from None
    if len(data) > MAX_SOURCE_BYTES:
        raise Error(f"{path}: a source may have at most {MAX_SOURCE_BYTES >> 20} MiB")
    return data


class Files(dict[str, SourceFile]):
    """The files of one source by their real paths. A rewrite puts its versions here, in place of those on disk."""

    def open(self, path: str) -> SourceFile:
        key = os.path.realpath(path)
        if key not in self:
            self[key] = SourceFile(path, decode(read_bytes(path)))
        return self[key]

    def exists(self, path: str) -> bool:
        return os.path.isfile(path) or ("\0" not in path and os.path.realpath(path) in self)

    def find(self, name: str, include: Iterable[str], includer: str) -> str | None:
        """llvm-mc looks in the working directory and in those of `-I`. The including file's comes last."""
        paths = (os.path.join(folder, name) for folder in ("", *include, os.path.dirname(includer)))
        return next(filter(self.exists, paths), None)

    def add(self, file: SourceFile) -> SourceFile:
        self[os.path.realpath(file.path)] = file
        return file


class Context(Record):
    """A run of lines that is being read: a file, or one expansion of a body."""

    file: SourceFile
    first: int  # the index in the file of its first line
    use: SourceLine | None = None
    name: str = ""

    @property
    def is_whole_file(self) -> bool:
        """The main file or an included one, and not the body of a macro or a repetition."""
        return self.use is None or self.name == INCLUDE


SourceLine = tuple[Context, int]  # with the index of a line in that context


def origin_of(place: SourceLine, offset: int = 0) -> Origin:
    context, index = place
    line = context.first + index
    return Origin(context.file.path, line + 1, context.file.lines[line], _uses_of(context), offset)


def _uses_of(context: Context) -> tuple[Use, ...]:
    """All the lines of an included file share one chain, however deep it lies."""
    if context.use is None:
        return ()
    if known := context.file.inclusions.get(id(context)):
        return known[1]
    outer, at = context.use
    uses = (
        Use(outer.file.path, outer.first + at + 1, context.name, outer.file.lines[outer.first + at]),
        *_uses_of(outer),
    )
    if context.name == INCLUDE:
        context.file.inclusions[id(context)] = context, uses
    return uses


def error_at(place: SourceLine, cause: str, rest: str = "") -> SourceError:
    """`rest` is the statement from the fault on, which is looked for in the line as written."""
    file, line, text, uses, _ = origin_of(place)
    statement = place[0].file.statements[line - 1].partition(HIDDEN_BITS)[0].rstrip()
    start = max(text.find(statement), 0) if statement in text else len(text) - len(text.lstrip())
    within = len(statement) - len(rest) if rest and statement.endswith(rest) else 0
    return SourceError(file, line, start + within + 1, cause, text, uses)
