"""Puts the conflicts that the scan finds into words, and gives each its remedy."""

from __future__ import annotations

from collections.abc import Container
from functools import lru_cache
from typing import Final

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.isa import registers
from wavesmith.rules.hazards.matrix import BEHIND_PIPE
from wavesmith.rules.hazards.row import WAIT_STATES, Side
from wavesmith.rules.hazards.scan import Conflict
from wavesmith.rules.rule import Filler, Insert, Pad, Remedy, Rule, Violation, wait_for

_REAL: Final = (registers.VECTOR | registers.NO_VECTOR) ^ registers.PSEUDO
_pad = lru_cache(64)(Pad)
_VERBS = {"reads": "read", "writes": "overwritten"}


def violations_of(graph: Graph, conflicts: list[Conflict], selected: Container[str]) -> list[Violation]:
    """For each instruction and rule, the conflict that lacks the most.

    Two instructions may break several rules over one result, as where the second both reads and overwrites
    it. That is one fault, so the rules that ask for no more than the gravest are left out.
    """
    ranked = [(_rule_for(one), one) for one in conflicts]
    ranked.sort(key=lambda pair: _rank(*pair))
    found: dict[tuple[int, str], Violation] = {}
    reported: dict[tuple[int, Instruction], list[Conflict]] = {}  # copies of a producer count as one
    for rule, one in ranked:
        if rule.name in selected and (one.position, rule.name) not in found:
            same_pair = reported.setdefault((one.position, graph.program.instructions[one.producer]), [])
            if not same_pair or not any(
                other.produced & one.produced and _lack(other) >= _lack(one) for other in same_pair
            ):
                found[one.position, rule.name] = _violation(graph, rule, one)
                same_pair.append(one)
    return list(found.values())


def worst_of(by_member: list[list[Conflict]]) -> list[Conflict]:
    """Where members of a generic target share a conflict, time covers it only if it does so on all of them."""
    conflicts = [one for own in by_member for one in own]
    if len(by_member) > 1:
        uncovered = {(one.position, one.producer, one.hazard.rule) for one in conflicts if one.time < one.needed}
        for one in conflicts:
            if (one.position, one.producer, one.hazard.rule) in uncovered:
                one.time = 0
    return conflicts


def _lack(conflict: Conflict) -> int:
    return conflict.needed - conflict.found


def _rank(rule: Rule, conflict: Conflict) -> tuple[bool, int, bool, int]:
    is_read = conflict.hazard.consumer.action == "reads"
    return rule.doubt is not None, -_lack(conflict), not is_read, len(conflict.branches)


def _rule_for(conflict: Conflict) -> Rule:
    row = conflict.hazard
    if row.if_apart is not None and not conflict.is_adjacent:
        return row.if_apart
    is_covered = row.clock is WAIT_STATES and conflict.time >= conflict.needed
    return BEHIND_PIPE if is_covered and row.rule.doubt is None else row.rule


@lru_cache(1024)
def _words(first: Side, second: Side, unit: str, shared: int, produced: int, found: int) -> tuple[str, str, str]:
    """The start of the message, and the notes on the two. A routine warning says the same thousands of times."""
    distance = f"{found} {unit}{'s' * (found != 1)} after"
    if not (names := registers.describe(shared)):
        return f"this {second.noun} comes {distance} the {first.noun} that {first.action} {first.what}", "", ""
    message = f"{names} is {_VERBS.get(second.action, 'used')} {distance} the {first.noun} that {first.action} it"
    return message, f"{second.action} {names}", f"{first.action} {registers.describe(produced & _REAL)}"


def _violation(graph: Graph, rule: Rule, conflict: Conflict) -> Violation:
    row, found, shared = conflict.hazard, conflict.found, conflict.shared & _REAL
    message, note, produces = _words(row.producer.side, row.consumer, row.clock.unit, shared, conflict.produced, found)
    message += f"; {graph.program.target.name} needs {conflict.needed}"
    if rule is BEHIND_PIPE:
        message += ", and only the wait for the busy matrix pipe makes up the time"
    return Violation(
        rule,
        conflict.position,
        message,
        note,
        conflict.producer,
        produces,
        shared,
        found,
        conflict.needed,
        conflict.branches,
        _remedy(graph, conflict),
        None,
        row.rule if rule is BEHIND_PIPE else None,
    )


def _remedy(graph: Graph, conflict: Conflict) -> Remedy:
    clock, consumer = conflict.hazard.clock, graph.program.instructions[conflict.position]
    if clock.cure:
        return Insert((clock.cure,))
    if clock.counters:
        return wait_for(dict.fromkeys(clock.counters, 0), graph.program.target)
    if clock.filler is not Filler.MOVE:
        return _pad(conflict.needed - conflict.found, clock.filler)
    # Under a mode with other banks, a move from a register to itself would not be one.
    source = registers.describe(consumer.registers("src0"))
    return Insert(("v_cmp_eq_u32_e64 null, 0, 0" if consumer.mode else f"v_mov_b32_e32 {source}, {source}",))
