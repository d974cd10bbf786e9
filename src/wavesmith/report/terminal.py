"""Users' text on its way to a terminal, and colour."""

import os
from typing import TextIO

_COLOURS = {"error": "1;31", "warning": "1;33", "note": "1;36", "margin": "34", "bold": "1", "faint": "2"}


def printable(text: str) -> str:
    """One line, in which control characters and undecodable bytes are spelt as escapes."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def painted(text: str, style: str, colour: bool) -> str:
    """Printable, too."""
    return f"\x1b[{_COLOURS[style]}m{printable(text)}\x1b[0m" if colour and style else printable(text)
