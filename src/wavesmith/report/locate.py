"""Rules speak of positions. This turns them into files, lines, addresses and kernels."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import groupby

from wavesmith.analysis.graph import Graph
from wavesmith.isa import registers
from wavesmith.program import Origin, Program
from wavesmith.report.finding import Finding, Site, place, site_at
from wavesmith.rules import Insert, Pad, Remedy, Remove, Replace, Violation, check_graph

_register_names = lru_cache(4096)(registers.names)


def findings_in(graph: Graph, rules: Container[str]) -> Iterator[Finding]:
    return findings_of(graph, check_graph(graph, rules))


def findings_of(graph: Graph, violations: list[Violation]) -> Iterator[Finding]:
    program = graph.program
    # Of two symbols at one address, the kernel comes last and wins.
    entries = sorted(program.entries, key=lambda entry: (entry.position, entry.is_kernel))
    starts = [entry.position for entry in entries]
    target = program.target.id
    branches: dict[int, Site] = {}
    for violation in violations:
        rule, producer, remedy = violation.rule, violation.producer, violation.remedy
        site = _site(program, violation.position, violation.note, violation.origin)
        entry = bisect_right(starts, violation.position)
        for branch in violation.branches:
            if branch not in branches:
                branches[branch] = _site(program, branch, "")
        yield Finding(
            rule.name,
            rule.severity,
            violation.message,
            site.file,
            site.line,
            site.address,
            site.instruction,
            site.source,
            site.note,
            site.uses,
            entries[entry - 1].name if entry else None,
            target,
            None if producer is None else _site(program, producer, violation.producer_note),
            _register_names(violation.registers),
            violation.found,
            violation.needed,
            tuple([branches[branch] for branch in violation.branches]),
            None if remedy is None else _advice(remedy, place(site)),
            violation.occurrence,
            violation.producer_occurrence,
            violation.times,
            site.author_line,
        )


def _site(program: Program, position: int, note: str, origin: Origin | None = None) -> Site:
    """`origin` is that of a declaration or a comment, which no line table speaks of."""
    site = site_at(program, position, note, origin)
    line = None if origin else program.author_line(position)
    return site if line is None else site._replace(author_line=line)


@lru_cache(1024)
def _listed(remedy: Pad | tuple[str, ...]) -> str:
    instructions = remedy.instructions if isinstance(remedy, Pad) else remedy
    runs = [(text.partition(" ;")[0], len(list(run))) for text, run in groupby(instructions)]
    return " and ".join(f"`{text}`" + f" {times} times" * (times > 1) for text, times in runs)


def _advice(remedy: Remedy, where: str) -> str:
    if isinstance(remedy, Remove):
        return f"remove {where}"
    listed = _listed(remedy if isinstance(remedy, Pad) else remedy.instructions)
    side = "after" if isinstance(remedy, Insert) and remedy.is_after else "before"
    return f"change {where} to {listed}" if isinstance(remedy, Replace) else f"insert {listed} {side} {where}"


def nearby(program: Program, finding: Finding) -> list[Site]:
    """The disassembly around a finding in a binary, which the user has no text to look at for."""
    position = program.addresses.first_from(finding.address)
    around = range(max(position - 3, 0), min(position + 2, len(program.addresses)))
    return [] if program.origin_at else [site_at(program, one, "") for one in around if one != position]
