"""What bad input raises."""

from __future__ import annotations


class Error(Exception):
    """Base of all that bad input raises. `str()` of it is a message fit for the user."""


class StatementError(Error):
    """A fault in the text of one statement. The source reader adds the file and line."""

    def __init__(self, cause: str, position: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.position = position  # index into the text that was being parsed


class SourceError(Error):
    """A fault at a place in a source file. Lines and columns count from 1."""

    def __init__(self, file: str, line: int, column: int, cause: str, text: str) -> None:
        super().__init__(file, line, column, cause, text)
        self.file = file
        self.line = line
        self.column = column
        self.cause = cause
        self.text = text  # the whole line, as its author wrote it

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.cause}"


class UnsupportedTargetError(Error):
    """A file is for a GPU that wavesmith does not know. Among many files, that is a reason to skip it."""


def quoted(text: str) -> str:
    """A user's text for a message: in quotes, short, and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
