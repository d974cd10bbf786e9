"""Which of a program's violations the user has asked to hear of: by the ignores for its file, and by the baseline."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from wavesmith.analysis.graph import Graph
from wavesmith.project.settings import Settings
from wavesmith.report.finding import Finding
from wavesmith.report.locate import findings_of
from wavesmith.rules import Violation

if TYPE_CHECKING:
    from wavesmith.report.baseline import Baseline, Known


class Sifted(NamedTuple):
    violations: list[Violation]
    findings: list[Finding]  # one for each
    baselined: int
    used: Counter[Known]  # the entries of the baseline that hid something


def read_baseline(path: str | None, checked: list[str]) -> Baseline | None:
    if path is None:
        return None
    from wavesmith.report.baseline import Baseline

    return Baseline(path, checked).read()


def sift(graph: Graph, violations: list[Violation], settings: Settings, baseline: Baseline | None) -> Sifted:
    """A finding in an included file is subject to the ignores for that file too."""
    pairs = [
        (violation, finding)
        for violation, finding in zip(violations, findings_of(graph, violations), strict=True)
        if settings.ignored_in(finding.file).isdisjoint([finding.rule, (violation.instead_of or violation.rule).name])
    ]
    used, count = Counter["Known"](), len(pairs)
    if baseline is not None:
        hidden = baseline.hides([finding for _, finding in pairs], used)
        pairs = [pair for pair, is_hidden in zip(pairs, hidden, strict=True) if not is_hidden]
    return Sifted([one for one, _ in pairs], [one for _, one in pairs], count - len(pairs), used)
