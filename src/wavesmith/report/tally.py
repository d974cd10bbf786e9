"""What one run has seen, and the interface of an output format."""

from __future__ import annotations

from typing import Protocol

from wavesmith.report.finding import Finding


class Tally:
    def __init__(self) -> None:
        self.errors = self.warnings = self.instructions = 0
        self.checked = self.skipped = self.failed = 0  # files


class Writer(Protocol):
    """Takes findings one at a time, so that memory does not grow with their number."""

    def add(self, finding: Finding) -> None: ...

    def finish(self, tally: Tally) -> None: ...
