"""The view of blocks and live registers that the Python interface gives. It holds nothing of the graph."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.liveness import Liveness
from wavesmith.analysis.loops import local_successors
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.program import Entry


class Block(NamedTuple):
    """Instructions that run one after another. Read the fields by name, since later versions add more."""

    labels: tuple[str, ...]
    instructions: tuple[Instruction, ...]
    addresses: tuple[int, ...]
    lines: tuple[int | None, ...]  # None in a binary
    successors: tuple[int, ...]  # indexes of blocks. After a call, that is where it comes back
    calls: tuple[int, ...]  # indexes of the blocks that its last instruction calls
    live_in: int
    live_after: tuple[int, ...]  # each instruction


def blocks_of(graph: Graph, entry: Entry | None, is_safe: bool) -> tuple[Block, ...]:
    """The entry's block comes first, and the others in the order of the code."""
    program, liveness = graph.program, Liveness(graph, is_safe)
    found = graph.reachable([entry.position]) if entry else [one for one in graph.blocks if one.start < one.end]
    first = entry.position if entry else 0
    ordered = sorted(found, key=lambda block: (block.start != first, block.start))
    indexes, labels = {block: index for index, block in enumerate(ordered)}, program.labels()
    # In index mode, any vector instruction may reach any register.
    may_index = any(
        one.traits & traits.INDEX_MODE for block in found for one in program.instructions[block.start : block.end]
    )
    always = registers.VECTOR if is_safe and may_index else 0
    views = []
    for block in ordered:
        callees = graph.destinations[block.end - 1] if block.comeback else ()
        views.append(
            Block(
                tuple(labels.get(program.addresses[block.start], ())),
                tuple(program.instructions[block.start : block.end]),
                tuple(program.addresses[at] for at in range(block.start, block.end)),
                tuple(one.line if (one := program.origin(at)) else None for at in range(block.start, block.end)),
                tuple(sorted(indexes[one] for one in local_successors(block))),
                tuple(indexes[graph.block_of(position)] for position in callees),
                liveness.before(block) | always,
                tuple(live | always for live in liveness.after_each(block)),
            )
        )
    return tuple(views)
