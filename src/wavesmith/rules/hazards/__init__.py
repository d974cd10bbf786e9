"""Instructions that come too soon after another, where the hardware has no interlock."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cache, partial
from itertools import chain

from wavesmith.analysis.graph import Graph
from wavesmith.isa.targets import PROCESSORS, Processor
from wavesmith.rules.hazards import clauses, matrix, neighbours, scalar, sgpr_reuse, valu_slots, vector, wave64
from wavesmith.rules.hazards.profiles import Profiles
from wavesmith.rules.hazards.row import Clock, Hazard
from wavesmith.rules.hazards.scan import conflicts_in
from wavesmith.rules.hazards.violations import violations_of
from wavesmith.rules.rule import Rule, Violation

HAZARDS = (*scalar.HAZARDS, *vector.HAZARDS, *matrix.HAZARDS, *valu_slots.HAZARDS)
_BEYOND_ROWS = (clauses, neighbours, sgpr_reuse, wave64)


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
    *(rule for module in _BEYOND_ROWS for rule in module.RULES),
)


@cache
def _scans(processor: Processor) -> list[Profiles]:
    """One for each way of counting distance."""
    rows: dict[Clock, list[Hazard]] = {}
    for row in HAZARDS:
        if row.applies_to(processor):
            rows.setdefault(row.clock, []).append(row)
    return [Profiles(clock, own) for clock, own in rows.items()]


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    for profiles in _scans(graph.program.target.processor):
        if profiles.consumers & graph.traits:
            yield from violations_of(graph, conflicts_in(graph, profiles))
    for module in _BEYOND_ROWS:
        yield from module.check(graph)
