"""Which of a program's violations the user has asked to hear of: by the ignores for its file, and by the baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from itertools import compress
from typing import TYPE_CHECKING

from wavesmith.analysis.graph import Graph
from wavesmith.program import Program
from wavesmith.project.settings import Settings
from wavesmith.records import Record
from wavesmith.report.finding import Finding
from wavesmith.report.locate import findings_of
from wavesmith.rules import Violation

if TYPE_CHECKING:
    from wavesmith.report.baseline import Baseline, Known


class Sifted(Record):
    violations: list[Violation]
    findings: list[Finding]  # one for each, but maybe none for those of the `unshown` rules
    baselined: int
    used: Counter[Known]  # the entries of the baseline that hid something


def read_baseline(path: str | None, checked: list[str]) -> Baseline | None:
    if path is None:
        return None
    from wavesmith.report.baseline import Baseline

    return Baseline(path, checked).read()


def sift(
    graph: Graph,
    violations: list[Violation],
    settings: Settings,
    baseline: Baseline | None,
    unshown: Container[str] = (),
) -> Sifted:
    """A finding in an included file is subject to the ignores for that file too."""
    if settings.has_per_file_ignores:
        violations = [one for one in violations if not _is_ignored(one, graph.program, settings)]
    used = Counter["Known"]()
    if baseline is None:
        worded = [one for one in violations if one.rule.name not in unshown]
        return Sifted(violations, list(findings_of(graph, worded)), 0, used)
    findings = list(findings_of(graph, violations))
    kept = [not is_hidden for is_hidden in baseline.hides(findings, used)]
    return Sifted(list(compress(violations, kept)), list(compress(findings, kept)), kept.count(False), used)


def _is_ignored(violation: Violation, program: Program, settings: Settings) -> bool:
    origin = violation.origin or program.origin(violation.position)
    names = violation.rule.name, (violation.instead_of or violation.rule).name
    return not settings.ignored_in(origin.file if origin else program.file).isdisjoint(names)
