"""Runs the rules on the code as it would be. That covers those which are neither a row nor a queue."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.addresses import Addresses
from wavesmith.rules import hazards, lds, sync, waits
from wavesmith.rules.hazards.matrix import MANUAL_MARGIN
from wavesmith.rules.hazards.sgpr_reuse import without_covered
from wavesmith.rules.rule import Violation

_FAMILIES = (waits, lds, sync, hazards)  # the others do not depend on waits or distances
# All compiled code goes without the manuals' extra margin after an MFMA, so it is not worth keeping.
GIVEN_UP = frozenset([MANUAL_MARGIN.name])
NAMES = frozenset(rule.name for family in _FAMILIES for rule in family.RULES) - GIVEN_UP


def violations_in(graph: Graph) -> list[Violation]:
    """Those that a comment silences too."""
    return [one for family in _FAMILIES for one in family.check(graph, NAMES)]


def identity(one: Violation, position: int) -> tuple[str, int, int | None, int | None]:
    return one.rule.name, position, one.found, one.needed


def new_violations(graph: Graph, code: Sequence[Instruction | None], is_hopeful: bool) -> list[Violation]:
    """With their positions in `graph`. `is_hopeful` leaves out those that the wait for another may mend."""
    kept = [position for position, one in enumerate(code) if one is not None]
    trial = _graph_with(graph, code, kept)
    known = {identity(one, one.position) for one in graph.derived(violations_in)}
    found = [one for one in violations_in(trial) if identity(one, kept[one.position]) not in known]
    return [
        one._replace(position=kept[one.position], producer=None if one.producer is None else kept[one.producer])
        for one in (without_covered(trial, found) if is_hopeful else found)
    ]


def _graph_with(graph: Graph, code: Sequence[Instruction | None], kept: list[int]) -> Graph:
    def moved(position: int) -> int:
        return bisect_left(kept, position)

    old, decode = graph.program, codec_for(graph.program.target).decode
    lost = list(accumulate((4 * (one is None) for one in code), initial=0))
    instructions = [one for one in code if one is not None]
    for position, instruction in zip(kept, instructions, strict=True):
        if (offset := instruction.branch_offset) is not None:
            goal = old.addresses.first_from(old.addresses[position] + instruction.size + offset)
            words = (offset - lost[goal] + lost[position]) // 4
            bits = instruction.bits ^ instruction.immediate | words & 0xFFFF
            instructions[moved(position)] = decode(bits.to_bytes(instruction.size, "little"))[0]
    program = old._replace(
        instructions=instructions,
        addresses=Addresses(old.addresses[position] - lost[position] for position in kept),
        starts=list(map(moved, old.starts)),
        entries=[entry._replace(position=moved(entry.position)) for entry in old.entries],
        origin_at=None,
    )
    jumps = {
        moved(position): jump._replace(destinations=tuple(map(moved, jump.destinations)))
        for position, jump in graph.jumps.items()
    }
    return Graph(program, jumps)
