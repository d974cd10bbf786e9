"""What all commands share: exit codes, messages on standard error, and writing files."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from enum import Enum
from typing import Literal

from wavesmith.errors import Error, SourceError, abridged
from wavesmith.isa.targets import Target
from wavesmith.report.terminal import LEVEL_STYLES, has_colour, painted, printable

SUCCESS, FAULTS_FOUND, BAD_INPUT = 0, 1, 2
INTERRUPTED, CLOSED_PIPE = 130, 141  # what a shell reports for SIGINT and SIGPIPE
_LONGEST_LINE = 200


class Stream(Enum):
    STDOUT = "-"


Destination = str | Stream


def destination(argument: str) -> Destination:
    return Stream.STDOUT if argument == Stream.STDOUT.value else argument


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


def write_files(contents: Mapping[Destination, bytes]) -> None:
    """All are written beside their places first, so a failure leaves every old file whole."""
    staged: dict[str, str] = {}
    files = {path: data for path, data in contents.items() if isinstance(path, str)}
    try:
        for path, data in files.items():
            if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/null
                with open(path, "wb") as file:
                    file.write(data)
                continue
            real = os.path.realpath(path)
            with open(temporary := f"{real}.{os.getpid()}.tmp", "xb") as file:
                staged[real] = temporary
                file.write(data)
            if os.path.exists(real):
                os.chmod(temporary, os.stat(real).st_mode)
        for path in list(staged):
            os.replace(staged[path], path)
            del staged[path]
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    finally:
        for temporary in staged.values():
            os.remove(temporary)
    if Stream.STDOUT in contents:
        sys.stdout.flush()
        sys.stdout.buffer.write(contents[Stream.STDOUT])
