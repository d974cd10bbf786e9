"""What one run has seen, and the interface of an output format."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from wavesmith.records import Record

if TYPE_CHECKING:
    from wavesmith.analysis.graph import Graph
    from wavesmith.machine.profile.rows import ProfileRow
    from wavesmith.report.finding import Finding
    from wavesmith.rules import Severity


class Omission(Record):
    """A file that was not checked, or not all of it."""

    file: str
    kind: Literal["failed", "unread", "skipped"]  # bad input, GPU code that is not supported, or no code to check
    reasons: list[str]


class Tally:
    def __init__(self) -> None:
        self.findings: Counter[tuple[Severity, str]] = Counter()  # by severity and rule
        self.files: Counter[str] = Counter()  # that have a finding, by rule
        self._last_files: dict[str, str] = {}
        self.instructions = self.baselined = 0
        self.checked = self.skipped = self.failed = 0  # files
        self.unread = 0  # files with GPU code that is not supported, whether or not they have other code
        self.omissions: list[Omission] = []
        self.profile: Sequence[ProfileRow] = ()  # of a launch

    def record(self, file: str, findings: Counter[tuple[Severity, str]]) -> None:
        """Those of one program. The programs of a file come one after another."""
        self.findings.update(findings)
        for _, rule in findings:
            self.files[rule] += self._last_files.get(rule) != file
            self._last_files[rule] = file

    def count(self, severity: Severity) -> int:
        return sum(number for (one, _), number in self.findings.items() if one == severity)


class Writer(Protocol):
    """The findings of each program are digested where it was checked, which may be another process."""

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> Any: ...

    def add(self, digest: Any) -> None: ...

    def finish(self, tally: Tally) -> None: ...


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
