"""What all commands share: exit codes, and messages on standard error."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Literal

from wavesmith.errors import Error, SourceError, abridged
from wavesmith.report.terminal import LEVEL_STYLES, has_colour, painted, printable

if TYPE_CHECKING:
    from wavesmith.isa.targets import Target

SUCCESS, FAULTS_FOUND, BAD_INPUT = 0, 1, 2
INTERRUPTED, CLOSED_PIPE = 130, 141  # what a shell reports for SIGINT and SIGPIPE
_LONGEST_LINE = 200


def tell(level: Literal["error", "warning", "note"], message: str | Error) -> None:
    """Write to standard error. An error in a source comes with its line."""
    sys.stdout.flush()  # keeps the order where both streams go to one log
    lines = [str(message)]
    if isinstance(message, SourceError):
        lines = [f"{message.file}:{message.line}:{message.column}: {message.cause}"]
        if len(message.text) <= _LONGEST_LINE:
            text = message.text.replace("\t", " ")
            lines += [f"    {text}", " " * (4 + len(printable(text[: message.column - 1]))) + "^"]
        lines += [f"    {use}" for use in abridged(message.uses)]
    heading = f"wavesmith: {painted(level, LEVEL_STYLES[level], has_colour(sys.stderr))}: "
    print(heading + "\n".join(map(printable, lines)), file=sys.stderr)
    if isinstance(message, SourceError):
        for other in message.others:
            tell(level, other)
        for note in message.notes:
            tell("note", note)


def tell_caveat(target: Target) -> None:
    if target.caveat:
        tell("note", target.caveat)
