"""Instructions that come too soon after another, where the hardware has no interlock."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain

from wavesmith.analysis.graph import Graph
from wavesmith.isa import registers
from wavesmith.isa.targets import PROCESSORS, Processor
from wavesmith.rules.hazards import clauses, matrix, neighbours, scalar, sgpr_reuse, valu_slots, vector, wave64
from wavesmith.rules.hazards.profiles import Profiles
from wavesmith.rules.hazards.row import Clock, Hazard
from wavesmith.rules.hazards.scan import Conflict, conflicts_in
from wavesmith.rules.rule import Insert, Pad, Remedy, Rule, Violation, wait_for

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


def check(graph: Graph) -> Iterator[Violation]:
    for profiles in _scans(graph.program.target.processor):
        conflicts = conflicts_in(graph, profiles) if profiles.consumers & graph.traits else []
        # A warning adds nothing where an error on the same instruction asks for as much.
        errors: dict[int, int] = {}
        for conflict in conflicts:
            if conflict.hazard.rule.doubt is None:
                errors[conflict.position] = max(errors.get(conflict.position, 0), conflict.needed - conflict.found)
        for conflict in conflicts:
            if conflict.hazard.rule.doubt is None or conflict.needed - conflict.found > errors.get(
                conflict.position, 0
            ):
                yield _violation(graph, conflict)
    for module in _BEYOND_ROWS:
        yield from module.check(graph)


def _violation(graph: Graph, conflict: Conflict) -> Violation:
    row, found, shared = conflict.hazard, conflict.found, conflict.shared & ~registers.PSEUDO
    first, second = row.producer.side, row.consumer
    distance = f"{found} {row.clock.unit}{'s' * (found != 1)} after"
    if names := registers.describe(shared):
        verb = {"reads": "read", "writes": "overwritten"}.get(second.action, "used")
        message = f"{names} is {verb} {distance} the {first.noun} that {first.action} it"
        produced = registers.describe(conflict.produced & ~registers.PSEUDO)
        notes = f"{second.action} {names}", f"{first.action} {produced}"
    else:
        message, notes = (
            f"this {second.noun} comes {distance} the {first.noun} that {first.action} {first.what}",
            ("", ""),
        )
    return Violation(
        row.rule,
        conflict.position,
        f"{message}; {graph.program.target.name} needs {conflict.needed}",
        notes[0],
        conflict.producer,
        notes[1],
        shared,
        found,
        conflict.needed,
        conflict.branches,
        _remedy(graph, conflict),
    )


def _remedy(graph: Graph, conflict: Conflict) -> Remedy:
    clock, consumer = conflict.hazard.clock, graph.program.instructions[conflict.position]
    if clock.counters:
        return wait_for(dict.fromkeys(clock.counters, 0), graph.program.target)
    if clock.filler != "move":
        return Pad(conflict.needed - conflict.found, clock.filler)
    # Under a mode with other banks, a move from a register to itself would not be one.
    source = registers.describe(consumer.registers("src0"))
    return Insert(("v_cmp_eq_u32_e64 null, 0, 0" if consumer.mode else f"v_mov_b32_e32 {source}, {source}",))
