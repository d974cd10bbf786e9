"""The format for people."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TextIO

from wavesmith.analysis.graph import Graph
from wavesmith.errors import abridged
from wavesmith.report.finding import Finding, Site, pattern_of, place
from wavesmith.report.locate import nearby
from wavesmith.report.tally import Tally, counted
from wavesmith.report.terminal import has_colour, painted

_LONGEST_QUOTE = 160
_FARTHEST_NOTE = 100  # one long line does not push the other's note past this column
_PLACES_SHOWN = 5
_INDIRECT = re.compile(r"(?:[\w.$]+: ?)*\.\w+ |.*\\|.*\[[^\]]*[A-Za-z_]")


class Group(NamedTuple):
    """The first finding of a pattern as text, how many there are, and where some of the others lie."""

    severity: str
    text: str
    times: int
    places: list[str]


class TextWriter:
    def __init__(self, stream: TextIO) -> None:
        self._stream, self._colour = stream, has_colour(stream)
        self._groups: dict[tuple[object, ...], Group] = {}

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> dict[tuple[object, ...], Group]:
        repeats: dict[tuple[object, ...], list[Finding]] = {}
        for finding in findings:
            repeats.setdefault(pattern_of(finding), []).append(finding)
        groups = {}
        for pattern, same in repeats.items():
            first = max(same, key=lambda one: (one.needed or 0) - one.found if one.found is not None else 0)
            places = dict.fromkeys(_outermost(one) for one in same[: 4 * _PLACES_SHOWN])
            places.pop(_outermost(first), None)
            text = render(first, nearby(graph.program, first), self._colour)
            groups[pattern] = Group(first.severity, text, len(same), list(places)[: _PLACES_SHOWN + 1])
        return groups

    def add(self, digest: dict[tuple[object, ...], Group]) -> None:
        for pattern, group in digest.items():
            known = self._groups.get(pattern)
            self._groups[pattern] = known._replace(times=known.times + group.times) if known else group

    def finish(self, tally: Tally) -> None:
        for _, text, times, places in sorted(self._groups.values(), key=lambda group: group.severity):
            if times > 1:
                others = ", ".join(places[:_PLACES_SHOWN]) + ", ..." * (len(places) > _PLACES_SHOWN)
                text += "\n" + painted(
                    f"    = {times:,} times" + (f"; also at {others}" if others else ""), "note", self._colour
                )
            self._stream.write(text + "\n\n")
        for (severity, rule), number in sorted(
            tally.findings.items(), key=lambda item: (item[0][0], -item[1], item[0])
        ):
            self._stream.write(f"{number:>9,}  {painted(f'{severity:7}', severity, self._colour)}  {rule}\n")
        if tally.checked:
            self._stream.write(summary(tally) + "\n")


def _outermost(finding: Finding) -> str:
    uses = [use for use in finding.uses if not use.is_include]
    return f"{uses[-1].file}:{uses[-1].line}" if uses else place(finding)


def render(finding: Finding, context: Sequence[Site] = (), colour: bool = False) -> str:
    paint = partial(painted, colour=colour)
    rows = list(_rows(finding, context))
    sites = [row for row in rows if not isinstance(row, str)]
    gutter = max(3, *(len(_label(site)) for site in sites))
    width = min(max(len(_quote(site)) for site in sites), _FARTHEST_NOTE)
    lines = [
        paint(f"{finding.severity}[{finding.rule}]", finding.severity) + paint(f": {finding.message}", "bold"),
        paint("  --> ", "margin") + paint(_location(finding), ""),
    ]
    for row in rows:
        if isinstance(row, str):
            lines.append(paint(f"{'':{gutter}} :", "margin") + paint(f"   {row}".rstrip(), ""))
        else:
            quote = paint(f"{_quote(row):{width}}     " if row.note else _quote(row), "faint" * (row in context))
            note = paint(row.note, finding.severity if row is finding else "note") if row.note else ""
            lines.append(paint(f"{_label(row):>{gutter}} |   ", "margin") + quote + note)
    remarks = [*abridged(finding.uses), *([f"fix: {finding.remedy}"] if finding.remedy else [])]
    return "\n".join([*lines, *(paint(f"{'':{gutter}} = ", "margin") + paint(remark, "") for remark in remarks)])


def _rows(finding: Finding, context: Sequence[Site]) -> Iterator[Site | Finding | str]:
    producer = finding.producer
    before = [site for site in context if site.address < finding.address]
    if producer:
        start = max((site.address for site in (producer, *finding.path) if site.address < finding.address), default=0)
        is_shown = not finding.path and any(site.address == producer.address for site in before)
        before = [site for site in before if site.address > start] if is_shown or not finding.path else []
        yield producer
        if producer.file != finding.file:
            yield f"that line is in {producer.file}"
        if before and not is_shown:
            yield ""
    yield from (f"through {branch.instruction.split()[0]} at {place(branch)}" for branch in finding.path)
    yield from before
    yield finding
    yield from (site for site in context if site.address > finding.address)


def _label(site: Site | Finding) -> str:
    return f"{site.address:#x}" if site.line is None else str(site.line)


def _location(finding: Finding) -> str:
    if finding.line is not None:
        return f"{finding.file}:{finding.line}"
    return (
        f"{finding.file}:{finding.address:#x}"
        + (f" in {finding.kernel}" if finding.kernel else "")
        + f" ({finding.target})"
    )


def _quote(site: Site | Finding) -> str:
    """The author's line, and what it comes to where it is data or has arguments or symbols."""
    if site.source is None:
        return site.instruction
    text = " ".join(site.source.split())
    text = text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."
    is_indirect = _INDIRECT.match(re.split(";|//", text)[0]) and ".amdhsa" not in text
    return f"{text}  => {site.instruction}" if is_indirect and not site.instruction.startswith(".") else text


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
