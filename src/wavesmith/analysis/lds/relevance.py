"""The instructions that go into LDS addresses, which are few among all."""

from __future__ import annotations

from typing import Final, NamedTuple

from wavesmith.analysis.dataflow import Union, solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.semantics.lds import Access, access_of
from wavesmith.semantics.operations import definition_of
from wavesmith.semantics.writes import overwritten_by


class Part(NamedTuple):
    """That an instruction plays."""

    access: Access | None
    addresses: int  # the registers that say where the access goes
    writes: int
    sources: int  # none, where its result cannot be computed


def _part_of(instruction: Instruction) -> Part:
    access, kind = access_of(instruction), instruction.traits
    addresses = 0 if access is None or access.base is None else 1 << access.base
    if kind & traits.TENSOR:
        addresses |= instruction.registers("group1")
    if kind & traits.INDEXED:
        return Part(
            access, addresses, instruction.writes | (registers.VECTOR if kind & traits.VALU else registers.SGPRS), 0
        )
    if definition_of(instruction.opcode.operation) is None and not kind & traits.LANE_READ:
        return Part(access, addresses, instruction.writes, 0)
    kept = instruction.writes & registers.VECTOR & ~overwritten_by(instruction)
    return Part(access, addresses, instruction.writes, instruction.reads & ~registers.EXEC | kept)


PARTS: Final = Memo(_part_of)


class Relevance(Union):
    """For each block: the registers that matter at its start, and the positions that compute or use addresses."""

    def __init__(self, graph: Graph) -> None:
        self._instructions = graph.program.instructions
        self.parts = PARTS.of(self._instructions)
        self.needed: dict[Block, int] = {}
        self.steps: dict[Block, list[int]] = {}
        solve(graph, self, backward=True)

    def run(self, block: Block, state: list[int]) -> list[int]:
        needed, steps, parts = state[0], [], self.parts
        # A branch is followed where the values at hand decide it, as when the index of a ring wraps around.
        is_undecided = block.start < block.end and bool(self._instructions[block.end - 1].traits & traits.BRANCH)
        for position in range(block.end - 1, block.start - 1, -1):
            part = parts[position]
            if part.writes & needed:
                needed = needed & ~part.writes | part.sources | part.addresses
                steps.append(position)
            elif part.addresses:
                needed |= part.addresses
                steps.append(position)
            elif is_undecided and part.writes & registers.SCC:
                steps.append(position)
            if is_undecided and part.writes & registers.SCC:
                is_undecided = False
        self.needed[block], self.steps[block] = needed, steps[::-1]
        return [needed]
