"""Instructions that come too soon after another, where the hardware has no interlock."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import lru_cache, partial
from itertools import chain

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.paths import Edge, can_run
from wavesmith.isa.processors import PROCESSORS, Processor
from wavesmith.rules.hazards import (
    clauses,
    matrix,
    neighbours,
    scalar,
    sgpr_reuse,
    valu_slots,
    vector,
    wave64,
    wave_state,
)
from wavesmith.rules.hazards.profiles import Profiles
from wavesmith.rules.hazards.row import WAIT_STATES, Clock, Hazard
from wavesmith.rules.hazards.scan import conflicts_in
from wavesmith.rules.hazards.violations import violations_of
from wavesmith.rules.rule import Rule, Violation
from wavesmith.rules.selection import any_selected

HAZARDS = (*scalar.HAZARDS, *vector.HAZARDS, *matrix.HAZARDS, *valu_slots.HAZARDS)
_BEYOND_ROWS = (clauses, neighbours, sgpr_reuse, wave64, wave_state)


def _rules_of(row: Hazard) -> list[Rule]:
    return [row.rule, row.if_apart] if row.if_apart else [row.rule]


def _distances(name: str) -> str:
    """The rule's rows as a list."""
    lines: dict[str, dict[str, None]] = {}
    rows = [row for row in HAZARDS if name in (rule.name for rule in _rules_of(row))]
    for row in rows:
        by_passes = row.distance.items() if isinstance(row.distance, dict) else ()
        figures = ", ".join(f"{count} after {passes} passes" for passes, count in by_passes) or row.distance
        targets = ", ".join(processor.name for processor in PROCESSORS if row.applies_to(processor))
        condition = f", {row.pairing.description}" if row.pairing else ""
        head = f"- {row.producer.side}, then {row.consumer}{condition}:"
        lines.setdefault(head, {})[f"  - {targets}: {'up to ' * bool(row.at_most)}{figures}"] = None
    title = f"Safe distance, in {rows[0].clock.unit}s between the two:"
    return "\n".join([title, "", *(line for head, rest in lines.items() for line in (head, *rest))])


RULES: tuple[Rule, ...] = (
    *(rule._replace(limits=partial(_distances, rule.name)) for rule in dict.fromkeys(chain(*map(_rules_of, HAZARDS)))),
    matrix.BEHIND_PIPE,
    *(rule for module in _BEYOND_ROWS for rule in module.RULES),
)


@lru_cache(64)
def _scans(processor: Processor, selected: frozenset[str]) -> list[Profiles]:
    """One for each way of counting distance."""
    rows: dict[Clock, list[Hazard]] = {}
    for row in HAZARDS:
        may_be_covered = row.clock is WAIT_STATES and row.rule.doubt is None
        if row.applies_to(processor) and any_selected(_rules_of(row) + [matrix.BEHIND_PIPE] * may_be_covered, selected):
            rows.setdefault(row.clock, []).append(row)
    return [Profiles(clock, own) for clock, own in rows.items()]


def check_rows(graph: Graph, selected: Container[str], severed: Container[Edge] = ()) -> Iterator[Violation]:
    """`severed` are edges to leave out, which tells a repair what the other paths need."""
    names = frozenset([rule.name for rule in RULES if rule.name in selected])
    for profiles in _scans(graph.program.target.processor, names):
        if profiles.consumers & graph.traits:
            yield from violations_of(graph, conflicts_in(graph, profiles, severed), selected)


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    yield from check_rows(graph, selected)
    for module in _BEYOND_ROWS:
        if any_selected(module.RULES, selected):
            yield from (one for one in module.check(graph) if can_run(graph, one.position))
