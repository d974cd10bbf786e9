"""What bad input raises."""

from collections.abc import Iterable
from typing import NamedTuple

INCLUDE = ".include"


class Use(NamedTuple):
    """A line that expands a macro or a repetition, or includes a file."""

    file: str
    line: int
    name: str  # of the macro, or the directive
    text: str  # the line as its author wrote it

    @property
    def is_include(self) -> bool:
        return self.name == INCLUDE

    def __str__(self) -> str:
        return f"in {self.name} at {self.file}:{self.line}"


class Error(Exception):
    """Base of all that bad input raises. `str()` of it is a message fit for the user."""


class StatementError(Error):
    """A fault in the text of one statement. The source reader adds the file and line."""

    def __init__(self, cause: str, position: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.position = position  # index into the text that was being parsed


class LimitError(StatementError):
    """A statement crosses a stated limit, so nothing after it is read."""


class MetadataError(StatementError):
    """A fault in a block of metadata. Its position counts the block's lines, from 1."""


class SourceError(Error):
    """A fault at a place in a source file. Lines and columns count from 1."""

    def __init__(self, file: str, line: int, column: int, cause: str, text: str, uses: tuple[Use, ...] = ()) -> None:
        super().__init__(file, line, column, cause, text, uses)
        self.file = file
        self.line = line
        self.column = column
        self.cause = cause
        self.text = text  # the whole line, as its author wrote it
        self.uses = uses  # the innermost first
        self.others: tuple[SourceError, ...] = ()  # the later errors of the same source
        self.notes: tuple[str, ...] = ()  # on them all

    def __str__(self) -> str:
        own = ", ".join([f"{self.file}:{self.line}:{self.column}: {self.cause}", *abridged(self.uses)])
        return "\n".join([own, *map(str, self.others), *self.notes])


class UnsupportedTargetError(Error):
    """A file is for a GPU that wavesmith does not know. Among many files, that is a reason to skip it."""


class UnreadCodeError(UnsupportedTargetError):
    """There is GPU code, and wavesmith cannot read it. The message names its kind: a GPU, or a format."""


def abridged(uses: tuple[Use, ...]) -> list[str]:
    """A deep recursion shows only its two ends."""
    lines = list(map(str, uses))
    return lines if len(lines) <= 8 else [*lines[:4], f"through {len(lines) - 7} more", *lines[-3:]]


def quoted(text: str) -> str:
    """A user's text for a message: in quotes, short, and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def suggestion(word: str, choices: Iterable[str], cutoff: float = 0.8) -> str:
    """The end of a message about a misspelt word, or nothing."""
    from difflib import get_close_matches

    return "".join(f"; did you mean {close}?" for close in get_close_matches(word[:60], choices, n=1, cutoff=cutoff))
