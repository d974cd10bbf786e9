"""Rules speak of instruction indices. This turns them into files, lines, addresses and kernels."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator

from wavesmith.isa import registers
from wavesmith.program import Program
from wavesmith.report.finding import Finding, Site, place
from wavesmith.rules import check_program


def findings_in(program: Program) -> Iterator[Finding]:
    """Check the program, and leave out what its comments silence."""
    # Of two symbols at one address, the kernel comes last and wins.
    entries = sorted(program.entries, key=lambda entry: (entry.index, entry.is_kernel))
    starts = [entry.index for entry in entries]
    for violation in check_program(program):
        rule = violation.rule
        site = _site(program, violation.position, violation.note)
        if site.source and rule.name in _ignored_rules(site.source):
            continue
        entry = bisect_right(starts, violation.position)
        producer = violation.producer
        yield Finding(
            rule.name,
            rule.severity,
            violation.message,
            *site,
            kernel=entries[entry - 1].name if entry else None,
            target=program.target.name,
            producer=None if producer is None else _site(program, producer, violation.producer_note),
            registers=registers.names(violation.registers),
            found=violation.found,
            needed=violation.needed,
            path=tuple(_site(program, branch, "") for branch in violation.branches),
            remedy=None if violation.remedy is None else violation.remedy.describe(place(site)),
        )


def _site(program: Program, index: int, note: str) -> Site:
    file, line, source = (program.file, None, None) if program.origins is None else program.origins[index]
    return Site(file, line, program.addresses[index], str(program.instructions[index]), source, note)


def _ignored_rules(line: str) -> list[str]:
    return " ".join(re.findall(r"wavesmith:\s*ignore\s*\[([^\[\]]*)\]", line)).replace(",", " ").split()
