"""Puts the conflicts that the scan finds into words, and gives each its remedy."""

from __future__ import annotations

from wavesmith.analysis.graph import Graph
from wavesmith.isa import registers
from wavesmith.rules.hazards.scan import Conflict
from wavesmith.rules.rule import Filler, Insert, Pad, Remedy, Violation, wait_for

_VERBS = {"reads": "read", "writes": "overwritten"}


def violations_of(graph: Graph, conflicts: list[Conflict]) -> list[Violation]:
    """A warning adds nothing where an error on the same instruction asks for as much."""
    errors: dict[int, int] = {}
    for conflict in conflicts:
        if conflict.hazard.rule.doubt is None:
            errors[conflict.position] = max(errors.get(conflict.position, 0), conflict.needed - conflict.found)
    return [
        _violation(graph, one)
        for one in conflicts
        if one.hazard.rule.doubt is None or one.needed - one.found > errors.get(one.position, 0)
    ]


def _violation(graph: Graph, conflict: Conflict) -> Violation:
    row, found, shared = conflict.hazard, conflict.found, conflict.shared & ~registers.PSEUDO
    first, second = row.producer.side, row.consumer
    distance = f"{found} {row.clock.unit}{'s' * (found != 1)} after"
    if names := registers.describe(shared):
        verb = _VERBS.get(second.action, "used")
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
    if clock.filler is not Filler.MOVE:
        return Pad(conflict.needed - conflict.found, clock.filler)
    # Under a mode with other banks, a move from a register to itself would not be one.
    source = registers.describe(consumer.registers("src0"))
    return Insert(("v_cmp_eq_u32_e64 null, 0, 0" if consumer.mode else f"v_mov_b32_e32 {source}, {source}",))
