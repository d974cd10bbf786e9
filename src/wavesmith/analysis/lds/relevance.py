"""The instructions that go into LDS addresses, which are few among all."""

from __future__ import annotations

from functools import lru_cache

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.slices import Slice
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.semantics.lds import Access, access_of, uses_lds
from wavesmith.semantics.operations import definition_of
from wavesmith.semantics.writes import overwritten_by


@lru_cache(4096)
def _bits_of(mask: int) -> tuple[int, ...]:
    return tuple(registers.members(mask))


class Part:
    """That an instruction plays. `inputs` and `outputs` are its `sources` and `writes`, as bit numbers."""

    __slots__ = (
        "access",
        "addresses",
        "inputs",
        "instruction",
        "is_computed",
        "is_tile",
        "outputs",
        "sources",
        "writes",
    )

    def __init__(self, instruction: Instruction, is_wanted: bool = True) -> None:
        kind = instruction.traits
        self.instruction = instruction
        self.access: Access | None = access_of(instruction)
        self.addresses = 0 if self.access is None or self.access.base is None else 1 << self.access.base
        self.is_tile = bool(kind & traits.TENSOR)
        if self.is_tile:
            self.addresses |= instruction.registers("group1")
        self.writes, self.sources, self.is_computed = instruction.writes, 0, False
        if kind & traits.INDEXED:
            self.writes |= registers.VECTOR if kind & traits.VALU else registers.SGPRS
        elif is_wanted and (kind & traits.LANE_READ or definition_of(instruction.opcode.operation)):
            kept = self.writes & registers.VECTOR
            self.sources = instruction.reads & ~registers.EXEC | (kept and kept & ~overwritten_by(instruction))
            self.is_computed = True
        self.inputs, self.outputs = _bits_of(self.sources), _bits_of(self.writes)


part_of = lru_cache(16_384)(Part)


class Relevance:
    """For each block: the registers that matter at its start, and the positions that compute or use addresses."""

    def __init__(self, graph: Graph) -> None:
        self._graph, code = graph, graph.program.instructions
        accesses = graph.positions_where(lambda opcode: uses_lds(opcode.traits))
        uses = {at: addresses for at in accesses if (addresses := part_of(code[at]).addresses)}
        hidden = {at: part_of(code[at]).writes for at in graph.positions_with(traits.INDEXED)}
        found = Slice(graph, uses, lambda instruction: part_of(instruction).sources, hidden)
        self.needed = {block: _bits_of(mask) for block, mask in found.needed.items()}
        self.steps: dict[Block, list[tuple[int, Part]]] = {}
        for block, positions in found.steps.items():
            parts = self._test_of(block) | {at: part_of(code[at]) for at in positions}
            self.steps[block] = [(at, parts[at]) for at in sorted(parts)]

    def _test_of(self, block: Block) -> dict[int, Part]:
        """A branch is followed where the values at hand decide it, as when the index of a ring wraps around.

        A register may hold a part of an address first, and something else for the test. That write ends its value.
        """
        code, parts = self._graph.program.instructions, dict[int, Part]()
        if block.start < block.end and code[block.end - 1].traits & traits.BRANCH:
            written = self._graph.usage(block).writes
            sought = registers.SCC & written
            for position in range(block.end - 1, block.start - 1, -1):
                if not sought:
                    break
                if (instruction := code[position]).writes & sought:
                    part = parts[position] = part_of(instruction, False) if parts else part_of(instruction)
                    sought = sought & ~part.writes | part.sources & written
        return parts
