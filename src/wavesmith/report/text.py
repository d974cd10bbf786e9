"""The format for people."""

from __future__ import annotations

import re
from typing import TextIO

from wavesmith.report.finding import Finding, Site, place
from wavesmith.report.tally import Tally
from wavesmith.report.terminal import printable

_LONGEST_QUOTE = 160
_FARTHEST_NOTE = 100  # one long line does not push the other's note past this column
_DIRECTIVE = re.compile(r"(?:[\w.$]+: ?)*\.\w+ ")


class TextWriter:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def add(self, finding: Finding) -> None:
        self._stream.write(render(finding) + "\n\n")

    def finish(self, tally: Tally) -> None:
        if tally.checked:
            self._stream.write(_summary(tally) + "\n")


def render(finding: Finding) -> str:
    sites: list[Site | Finding] = [finding.producer, finding] if finding.producer else [finding]
    labels = [f"{site.address:#x}" if site.line is None else str(site.line) for site in sites]
    quotes = [_quote(site) for site in sites]
    gutter = max(3, *map(len, labels))
    width = min(max(map(len, quotes)), _FARTHEST_NOTE)
    *producer, consumer = (
        f"{label:>{gutter}} |   {quote:{width}}     {site.note}".rstrip()
        for label, quote, site in zip(labels, quotes, sites, strict=True)
    )
    margin = " " * gutter
    lines = [
        f"{finding.severity}[{finding.rule}]: {finding.message}",
        f"  --> {_location(finding)}",
        *producer,
        *(f"{margin} :   through {branch.instruction.split()[0]} at {place(branch)}" for branch in finding.path),
        consumer,
    ]
    if finding.remedy:
        lines.append(f"{margin} = fix: {finding.remedy}")
    return "\n".join(map(printable, lines))


def _location(finding: Finding) -> str:
    if finding.line is not None:
        return f"{finding.file}:{finding.line}"
    return f"{finding.file}:{finding.address:#x}" + (f" in {finding.kernel}" if finding.kernel else "")


def _quote(site: Site | Finding) -> str:
    """The author's line, after the instruction itself where the line spells it as data."""
    if site.source is None:
        return site.instruction
    text = " ".join(site.source.split())
    if _DIRECTIVE.match(text) and not site.instruction.startswith("."):
        text = f"{site.instruction}  (written as {text})"
    return printable(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "...")


def _summary(tally: Tally) -> str:
    found = f"{_count(tally.errors, 'error')}, {_count(tally.warnings, 'warning')}"
    sentences = [f"Checked {_count(tally.instructions, 'instruction')} in {_count(tally.checked, 'file')}: {found}."]
    if tally.skipped:
        sentences.append(f"Skipped {_count(tally.skipped, 'file')}.")
    if tally.failed:
        sentences.append(f"Could not check {_count(tally.failed, 'file')}.")
    if tally.errors or tally.warnings:
        sentences.append("`wavesmith explain RULE` describes a rule.")
    return " ".join(sentences)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
