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
