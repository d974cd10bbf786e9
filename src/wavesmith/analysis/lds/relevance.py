"""The instructions that go into LDS addresses, which are few among all."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.lds.footprints import Form, form_of
from wavesmith.analysis.memo import Memo
from wavesmith.analysis.slices import Slice, Slicer
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.semantics.lds import access_of
from wavesmith.semantics.operations import definition_of
from wavesmith.semantics.writes import overwritten_by

_ALU: Final = traits.SALU | traits.VALU
_NONE: Final[list[int]] = []


@lru_cache(4096)
def _bits_of(mask: int) -> list[int]:
    return registers.members(mask)


class Part:
    """That an instruction plays. `inputs` and `outputs` are its `sources` and `writes`, as bit numbers."""

    __slots__ = (
        "addresses", "base", "form", "inputs", "instruction", "is_computed", "is_tile", "outputs", "sources", "writes",
    )  # fmt: skip

    def __init__(self, instruction: Instruction, is_wanted: bool) -> None:
        kind, access = instruction.traits, access_of(instruction)
        self.instruction = instruction
        self.form: Form | None = None if access is None else form_of(access.offsets, access.size, access.stride)
        self.base = -1 if access is None or access.base is None else access.base
        self.addresses: int = 0 if self.base < 0 else 1 << self.base
        self.is_tile = bool(kind & traits.TENSOR)
        if self.is_tile:
            self.addresses |= instruction.registers("group1")
        self.writes: int = instruction.writes
        self.sources: int = 0
        self.is_computed = False
        if kind & traits.INDEXED:
            self.writes |= registers.VECTOR if kind & traits.VALU else registers.SGPRS
        elif is_wanted and kind & _ALU and (kind & traits.LANE_READ or definition_of(instruction.opcode.operation)):
            kept = self.writes & registers.VECTOR
            self.sources = instruction.reads & ~registers.EXEC | (kept and kept & ~overwritten_by(instruction))
            self.is_computed = True
        self.inputs = _bits_of(self.sources) if self.sources else _NONE
        self.outputs = _bits_of(self.writes) if self.writes else _NONE


_PARTS: Final = Memo(lambda one: Part(one, True))
_MERE_WRITES: Final = Memo(lambda one: Part(one, False))
_SLICER: Final = Slicer(
    lambda one: _PARTS.one(one).sources,
    traits.DS | traits.LDS_DMA | traits.INDEXED,
    lambda one: _PARTS.one(one).addresses,
    lambda one: _PARTS.one(one).writes if one.traits & traits.INDEXED else one.writes,
)


class Steps:
    """Of a block: the registers that matter at its start, and the instructions that compute or use addresses."""

    __slots__ = ("needed", "parts", "positions")

    def __init__(self, needed: int, positions: list[int], parts: list[Part]) -> None:
        self.needed: Final[list[int]] = _bits_of(needed)
        self.positions: Final = positions
        self.parts: Final = parts


def steps_of(graph: Graph) -> dict[Block, Steps]:
    found, code, steps = Slice(graph, _SLICER, {}), graph.program.instructions, dict[Block, Steps]()
    for block in graph.blocks:
        positions = found.steps(block)
        parts = [_PARTS.one(code[at]) for at in positions]
        index = len(positions)
        for position, part in _test_of(graph, block):
            while index and positions[index - 1] >= position:
                index -= 1
            if index == len(positions) or positions[index] != position:
                positions.insert(index, position)
                parts.insert(index, part)
        steps[block] = Steps(found.needed[block], positions, parts)
    return steps


def _test_of(graph: Graph, block: Block) -> list[tuple[int, Part]]:
    """A branch is followed where the values at hand decide it, as when the index of a ring wraps around.

    A register may hold a part of an address first, and something else for the test. That write ends its value.
    The last comes first.
    """
    code, parts = graph.program.instructions, list[tuple[int, Part]]()
    if block.start < block.end and code[block.end - 1].traits & traits.BRANCH:
        written = graph.usage(block).writes
        sought = registers.SCC & written
        for position in range(block.end - 1, block.start - 1, -1):
            if not sought:
                break
            if (instruction := code[position]).writes_scalars and instruction.writes & sought:
                part = (_MERE_WRITES if parts else _PARTS).one(instruction)
                parts.append((position, part))
                sought = sought ^ sought & part.writes | part.sources & written
    return parts
