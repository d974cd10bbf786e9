"""Instructions that come too soon after another, where the hardware has no interlock."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import lru_cache, partial
from itertools import chain, product

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.paths import Edge, can_run
from wavesmith.isa.processors import PROCESSORS, Processor, listed
from wavesmith.rules.hazards import (
    accumulators,
    clauses,
    errata,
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
from wavesmith.rules.hazards.row import WAIT_STATES, Clock, Figures, Hazard
from wavesmith.rules.hazards.scan import conflicts_in
from wavesmith.rules.hazards.violations import violations_of, worst_of
from wavesmith.rules.rule import Rule, Violation
from wavesmith.rules.selection import any_selected

HAZARDS = (
    *scalar.HAZARDS,
    *vector.HAZARDS,
    *matrix.HAZARDS,
    *accumulators.HAZARDS,
    *valu_slots.HAZARDS,
    *errata.HAZARDS,
)
_BEYOND_ROWS = (clauses, neighbours, sgpr_reuse, wave64, wave_state)


def _rules_of(row: Hazard) -> list[Rule]:
    return [row.rule, row.if_apart] if row.if_apart else [row.rule]


def _in_words(figures: Figures) -> str:
    if isinstance(figures, int):
        return str(figures)
    return ", ".join(f"{count} after {passes} passes" for passes, count in figures.items() if count)


def _distances(name: str) -> str:
    """The rule's rows as a list. Generic targets are left to their members."""
    lines: dict[str, dict[str, list[Processor]]] = {}
    rows = [row for row in HAZARDS if name in (rule.name for rule in _rules_of(row))]
    for row, processor in product(rows, PROCESSORS):
        if not processor.members and row.reach_on(processor):
            condition = f", {row.pairing.description}" if row.pairing else ""
            head = f"- {row.producer.side}, then {row.consumer}{condition}:"
            figures = "up to " * bool(row.at_most) + _in_words(row.figures_on(processor))
            lines.setdefault(head, {}).setdefault(figures, []).append(processor)
    text = [f"Safe distance, in {rows[0].clock.unit}s between the two:", ""]
    for head, groups in lines.items():
        text += [head, *(f"  - {listed(processors)}: {figures}" for figures, processors in groups.items())]
    return "\n".join(text)


RULES: tuple[Rule, ...] = (
    *(rule._replace(limits=partial(_distances, rule.name)) for rule in dict.fromkeys(chain(*map(_rules_of, HAZARDS)))),
    matrix.BEHIND_PIPE,
    *(rule for module in _BEYOND_ROWS for rule in module.RULES),
)


def _strictest(members: tuple[Processor, ...], rows: list[Hazard]) -> list[Processor]:
    """Leaves out each member whose hazards another has too, with the same figures."""
    kept: list[Processor] = []
    for member in sorted(members, key=lambda one: -sum(row.reach_on(one) for row in rows)):
        own = [row for row in rows if row.reach_on(member)]
        if own and not any(all(row.figures_on(member) == row.figures_on(other) for row in own) for other in kept):
            kept.append(member)
    return kept


@lru_cache(64)
def _scans(processor: Processor, selected: frozenset[str]) -> list[list[Profiles]]:
    """For each way of counting distance: one, or on a generic target one for each member that needs its own."""
    by_clock: dict[Clock, list[Hazard]] = {}
    members = processor.members or (processor,)
    for row in HAZARDS:
        may_be_covered = row.clock is WAIT_STATES and row.rule.doubt is None
        is_selected = any_selected(_rules_of(row) + [matrix.BEHIND_PIPE] * may_be_covered, selected)
        if is_selected and any(map(row.reach_on, members)):
            by_clock.setdefault(row.clock, []).append(row)
    return [
        [Profiles(clock, [row for row in rows if row.reach_on(one)], one) for one in _strictest(members, rows)]
        for clock, rows in by_clock.items()
    ]


def profiles_for(processor: Processor, selected: frozenset[str]) -> list[Profiles]:
    """One for each way of counting distance."""
    return list(chain(*_scans(processor, selected)))


def check_rows(graph: Graph, selected: Container[str], severed: Container[Edge] = ()) -> Iterator[Violation]:
    """`severed` are edges to leave out, which tells a repair what the other paths need."""
    names = frozenset([rule.name for rule in RULES if rule.name in selected])
    for scans in _scans(graph.program.target.processor, names):
        by_member = [conflicts_in(graph, one, severed) for one in scans if one.may_conflict_in(graph)]
        yield from violations_of(graph, worst_of(by_member), selected)


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    yield from check_rows(graph, selected)
    for module in _BEYOND_ROWS:
        if any_selected(module.RULES, selected):
            yield from (one for one in module.check(graph) if can_run(graph, one.position))
