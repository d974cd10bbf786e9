"""Users' text on its way to a terminal, and colour."""

import os
from enum import Enum
from typing import TextIO


class Style(Enum):
    """The values are the parameters of ANSI's escape for colour."""

    PLAIN = "0"
    ERROR = "1;31"
    WARNING = "1;33"
    NOTE = "1;36"
    MARGIN = "34"
    BOLD = "1"
    FAINT = "2"


LEVEL_STYLES = {"error": Style.ERROR, "warning": Style.WARNING, "note": Style.NOTE}


def printable(text: str) -> str:
    """One line, in which control characters and undecodable bytes are spelt as escapes."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def painted(text: str, style: Style, colour: bool) -> str:
    """Printable, too."""
    return f"\x1b[{style.value}m{printable(text)}\x1b[0m" if colour and style is not Style.PLAIN else printable(text)
