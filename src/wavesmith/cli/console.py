"""What all commands share: exit codes, and messages on standard error."""

import sys

from wavesmith.report.terminal import printable

SUCCESS, FAULTS_FOUND, BAD_INPUT = 0, 1, 2
INTERRUPTED, CLOSED_PIPE = 130, 141  # what a shell reports for SIGINT and SIGPIPE


def tell(kind: str, message: str) -> None:
    """Write an "error" or a "note" as one line."""
    sys.stdout.flush()  # keeps the order where both streams go to one log
    print(f"wavesmith: {kind}: {printable(message)}", file=sys.stderr)
