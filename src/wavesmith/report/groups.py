"""Like findings, gathered across files into a bounded number of groups, each of a bounded size."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from wavesmith.program import AuthorLine, Program
from wavesmith.records import Record
from wavesmith.report.finding import Finding, Site, label
from wavesmith.report.locate import nearby

KINDS_PER_RULE = 8  # further kinds share one group
FILES_KEPT = 6
PLACES_KEPT = 60  # of each file
_REPETITIONS = (".rept", ".irp", ".irpc")
_PADDING = r"insert `([sv]_nop)\b"
_FIGURES = r"0x[0-9a-f]+|\[[\d:]+\]|(?:(?<=\b[vsa])|\b)\d[\d,]*"


class Kind(Record):
    """What like findings share. The consumer is no part of it, since one missing wait has consumers of all sorts."""

    rule: str
    cause: str | None  # the producer's opcode or, with no producer, the gist of the message; None for a mixed group


def kind_of(finding: Finding) -> Kind:
    if finding.producer:
        return Kind(finding.rule, finding.producer.instruction.partition(" ")[0])
    message = finding.message.removeprefix(f"{finding.kernel} ").replace(f" {finding.kernel} ", " ")
    return Kind(finding.rule, re.sub(_FIGURES, "", message.replace(finding.target.partition(":")[0], "")))


class Scope(Record):
    """That within which a line or an address means one place: a source file, or a kernel of a binary."""

    file: str
    kernel: str | None = None
    target: str | None = None


def scope_of(finding: Finding) -> Scope:
    return Scope(finding.file, finding.kernel, finding.target) if finding.line is None else Scope(finding.file)


class Spot(Record):
    text: str  # a line or an address. A line of a macro comes with the outermost use
    author_line: AuthorLine | None


def spot_of(finding: Finding) -> Spot:
    text = label(finding)
    if uses := [use for use in finding.uses if not use.is_include and use.name not in _REPETITIONS]:
        use = uses[-1]
        text += f" (from {use.line if use.file == finding.file else f'{use.file}:{use.line}'})"
    return Spot(text, finding.author_line)


class Group:
    def __init__(self, example: Finding, context: list[Site], file: str) -> None:
        self.example, self.context = example, context
        self._shown = scope_of(example), spot_of(example)
        self.findings, self.files, self._last_file = 0, 1, file
        # With their addresses, the most telling first. The example's own is left out.
        self.spots: dict[Scope, dict[Spot, int]] = {}
        self.other_rules: Counter[str] = Counter()  # of the findings that another rule's finding leads
        self.is_one_fault = False  # all lack padding after the example's own producer
        self.is_whole = True  # no spot was dropped

    def keep(self, scope: Scope, spot: Spot, address: int) -> None:
        if (scope, spot) == self._shown:
            return
        spots = self.spots.get(scope)
        if spots is None and len(self.spots) < FILES_KEPT:
            spots = self.spots[scope] = {}
        if spots is not None and (spot in spots or len(spots) < PLACES_KEPT):
            spots.setdefault(spot, address)
        else:
            self.is_whole = False

    def absorb(self, other: Group) -> None:
        """`other` is from one program, which comes no earlier than ours."""
        self.findings += other.findings
        self.other_rules += other.other_rules
        self.is_one_fault = False
        self.files += other._last_file != self._last_file
        self._last_file = other._last_file
        self.is_whole &= other.is_whole
        spare, address = other._shown, other.example.address
        if _shortfall(other.example) > _shortfall(self.example):
            spare, address = self._shown, self.example.address
            self.example, self.context, self._shown = other.example, other.context, other._shown
            self.spots.get(self._shown[0], {}).pop(self._shown[1], None)
            self.spots = {scope: spots for scope, spots in self.spots.items() if spots}
        self.keep(*spare, address)
        for scope, spots in other.spots.items():
            for spot, address in spots.items():
                self.keep(scope, spot, address)


def groups_in(program: Program, findings: Iterable[Finding]) -> dict[Kind, Group]:
    alike: dict[Kind, list[Finding]] = {}
    for finding, leader in _with_leaders(list(findings)):
        alike.setdefault(kind_of(leader), []).append(finding)
    groups = {}
    for kind, members in alike.items():
        example = max((one for one in members if one.rule == kind.rule), key=_shortfall)
        group = groups[kind] = Group(example, nearby(program, example), program.file)
        group.findings = len(members)
        cause = _missing_padding(example)
        group.is_one_fault = cause is not None and all(_missing_padding(one) == cause for one in members)
        group.other_rules.update(one.rule for one in members if one.rule != kind.rule)
        for finding in _distinct_first(members):
            group.keep(scope_of(finding), spot_of(finding), finding.address)
    return groups


def _with_leaders(findings: list[Finding]) -> Iterator[tuple[Finding, Finding]]:
    """Each with the finding whose entry it belongs in.

    An instruction that lacks its padding breaks one rule for each way in which the next ones use its registers. That
    is one fault, which the gravest finding stands for. A warning that asks for more than that stays apart.
    """
    causes = [_missing_padding(one) for one in findings]
    leaders: dict[tuple[int, str], Finding] = {}
    for finding, cause in zip(findings, causes, strict=True):
        if cause:
            leaders[cause] = min(leaders.get(cause, finding), finding, key=lambda one: (one.severity, -_shortfall(one)))
    for finding, cause in zip(findings, causes, strict=True):
        yield finding, leaders[cause] if cause and _shortfall(finding) <= _shortfall(leaders[cause]) else finding


def _missing_padding(finding: Finding) -> tuple[int, str] | None:
    """The address of a hazard's producer, and the instruction that has to come between the two."""
    is_hazard = finding.rule.startswith("hazard/")
    if is_hazard and finding.producer and (padding := re.match(_PADDING, finding.remedy or "")):
        return finding.producer.address, padding[1]
    return None


def _shortfall(finding: Finding) -> int:
    """The remedy of the finding with the greatest is enough for its like: the longest pad, or the lowest count."""
    needed = finding.needed or 0
    return -needed if finding.found is None else needed - finding.found


def _distinct_first(findings: list[Finding]) -> list[Finding]:
    """So that the echoes of one fault, in later uses of a load or of a macro, do not crowd out another fault."""
    consumers: set[tuple[str, str]] = set()
    producers: set[tuple[str, str]] = set()
    distinct: list[Finding] = []
    echoes: list[Finding] = []
    for finding in findings:
        consumer, producer = ((one.file, label(one)) for one in (finding, finding.producer or finding))
        (echoes if consumer in consumers or producer in producers else distinct).append(finding)
        consumers.add(consumer)
        producers.add(producer)
    return distinct + echoes


class Groups:
    """Those of a whole run. Programs are added in the order of their files."""

    def __init__(self) -> None:
        self.by_kind: dict[Kind, Group] = {}
        self._kinds: Counter[str] = Counter()  # by rule

    def add(self, groups: dict[Kind, Group]) -> None:
        for own, group in groups.items():
            has_room = own in self.by_kind or self._kinds[own.rule] < KINDS_PER_RULE
            kind = own if has_room else Kind(own.rule, None)
            if kind in self.by_kind:
                self.by_kind[kind].absorb(group)
            else:
                self.by_kind[kind] = group
                self._kinds[kind.rule] += 1
