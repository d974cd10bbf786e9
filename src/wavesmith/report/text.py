"""The format for people."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import TextIO

from wavesmith.analysis.graph import Graph
from wavesmith.report.finding import Finding, excerpt_of, place
from wavesmith.report.groups import PLACES_KEPT, Group, Groups, Kind, Scope, groups_in, scope_of
from wavesmith.report.locate import nearby
from wavesmith.report.shares import fair_shares
from wavesmith.report.tally import Tally, counted
from wavesmith.report.terminal import LEVEL_STYLES, has_colour, painted

_LIST_WIDTH = 100  # of a line of places, without the name of their file


class _Report:
    """The findings of the rules in `only_counted` show in the closing table alone."""

    def __init__(self, stream: TextIO, only_counted: Collection[str]) -> None:
        self._stream, self._colour, self._only_counted = stream, has_colour(stream), only_counted

    def _shown(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        return (one for one in findings if one.rule not in self._only_counted)

    def _close(self, tally: Tally, hints: list[str]) -> None:
        width = max((len(rule) for _, rule in tally.findings), default=0)
        for (severity, rule), number in sorted(
            tally.findings.items(), key=lambda item: (item[0][0], item[0][1] in self._only_counted, -item[1], item[0])
        ):
            level = painted(f"{severity:7}", LEVEL_STYLES[severity], self._colour)
            files = f"in {counted(tally.files[rule], 'file')}  " * (tally.checked > 1)
            line = f"{number:>9,}  {level}  {rule:{width}}  {files}{'(routine)' * (rule in self._only_counted)}"
            self._stream.write(line.rstrip() + "\n")
        if any(rule in self._only_counted for _, rule in tally.findings):
            hints = [*hints, "Routine warnings are only counted. `--select RULE` or `--strict` shows them."]
        self._stream.writelines(f"{line}\n" for line in [*hints, *[summary(tally)] * bool(tally.checked)])


class UngroupedWriter(_Report):
    """An entry for each finding, written as it comes."""

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> list[str]:
        return [excerpt_of(one, nearby(graph.program, one)).drawn(self._colour) for one in self._shown(findings)]

    def add(self, digest: list[str]) -> None:
        self._stream.writelines(f"{text}\n\n" for text in digest)

    def finish(self, tally: Tally) -> None:
        self._close(tally, [])


class TextWriter(_Report):
    """An entry for each group of like findings. Errors come first, and the entries of one rule stand together."""

    def __init__(self, stream: TextIO, only_counted: Collection[str]) -> None:
        super().__init__(stream, only_counted)
        self._groups = Groups()

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> dict[Kind, Group]:
        return groups_in(graph.program, self._shown(findings))

    def add(self, digest: dict[Kind, Group]) -> None:
        self._groups.add(digest)

    def finish(self, tally: Tally) -> None:
        groups = self._groups.by_kind
        turns = {rule: turn for turn, rule in enumerate(dict.fromkeys(kind.rule for kind in groups))}
        for kind, group in sorted(groups.items(), key=lambda item: (item[1].example.severity, turns[item[0].rule])):
            excerpt = excerpt_of(group.example, group.context)
            if group.findings > 1:
                remark = f"{group.findings:,} {'such findings' if group.example.times else 'times'}"
                remark += " with various causes" * (kind.cause is None)
                remark += f" in {counted(group.files, 'file')}" * (tally.checked > 1)
                others = [f"{number:,} as {rule}" for rule, number in sorted(group.other_rules.items())]
                remark += f" ({', '.join(others)})" * bool(others)
                remark += "; also at" * bool(group.spots)
                remarks = [*excerpt.remarks, *_common_fix(group), remark]
                excerpt = excerpt._replace(remarks=remarks, details=tuple(_other_places(group)))
            self._stream.write(excerpt.drawn(self._colour) + "\n\n")
        is_grouped = any(group.findings > 1 for group in groups.values())
        self._close(tally, ["Like findings share an entry. `--no-group` shows each in full."] * is_grouped)


def _common_fix(group: Group) -> Iterator[str]:
    """The example's own fix may come too late for another rule, and inline assembly can pad only itself."""
    producer = group.example.producer
    if producer and group.is_one_fault and (group.other_rules or producer.author_line):
        yield f"the same padding directly after {place(producer)} mends all {group.findings:,}"


def _other_places(group: Group) -> Iterator[str]:
    shares = fair_shares(group.spots, PLACES_KEPT)
    scopes = Counter(scope.file for scope in {scope_of(group.example), *group.spots})
    for scope, spots in group.spots.items():
        lists: dict[str, list[str]] = {}  # by the author's line, which would be a burden to read at each place
        for spot in sorted(islice(spots, shares[scope]), key=spots.__getitem__):
            lists.setdefault(f"from {spot.author_line} in " if spot.author_line else "", []).append(spot.text)
        for origin, shown in lists.items():
            first, *rest = _wrapped(shown)
            yield f"{origin}{_name(scope, scopes[scope.file] > 1)}: {first}"
            yield from (f"  {line}" for line in rest)
    if not group.is_whole or sum(map(len, group.spots.values())) > PLACES_KEPT:
        yield "and more"


def _name(scope: Scope, has_siblings: bool) -> str:
    if not has_siblings or scope.target is None:
        return scope.file
    return scope.file + f" in {scope.kernel}" * bool(scope.kernel) + f" ({scope.target})"


def _wrapped(spots: list[str]) -> list[str]:
    lines = spots[:1]
    for spot in spots[1:]:
        if len(lines[-1]) + len(spot) > _LIST_WIDTH:
            lines[-1] += ","
            lines.append(spot)
        else:
            lines[-1] += f", {spot}"
    return lines


def summary(tally: Tally) -> str:
    found = f"{counted(tally.count('error'), 'error')}, {counted(tally.count('warning'), 'warning')}"
    sentences = [f"Checked {counted(tally.instructions, 'instruction')} in {counted(tally.checked, 'file')}: {found}."]
    if tally.baselined:
        sentences.append(f"The baseline hides {tally.baselined:,} more.")
    if tally.skipped:
        sentences.append(f"Skipped {counted(tally.skipped, 'file')}.")
    if tally.failed:
        sentences.append(f"Could not check {counted(tally.failed, 'file')}.")
    if tally.findings:
        sentences.append("`wavesmith explain RULE` describes a rule.")
    return " ".join(sentences)
