"""What each block does to the scalar registers, and to the lanes of VGPRs in which code parks them."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.dataflow import solve_sets
from wavesmith.analysis.graph import Block, Graph
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits

# A lane that holds a scalar counts as a register. These have the bits that the VGPRs have elsewhere.
_FIRST_LANE: Final = registers.FILE_BASES["a"]
SCALARS: Final = registers.SCALAR | registers.SCC
_WRITES_ANY: Final = traits.UNKNOWN | traits.TRAP
_SPECIAL: Final = _WRITES_ANY | traits.INDEXED | traits.LANE_WRITE  # any other just writes its registers


class Write:
    """One of no registers is a reader, and one at no position is a call's."""

    __slots__ = ("inputs", "is_copy", "position", "registers")

    def __init__(self, position: int, registers: int, inputs: int, is_copy: bool = False) -> None:
        self.position, self.registers = position, registers
        self.inputs = inputs  # 0 where its result is unknown whatever it reads
        self.is_copy = is_copy  # to or from a lane


class Writes:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._lanes: dict[tuple[int, int], int] = {}  # by VGPR and lane
        self._lanes_in: dict[int, int] = {}  # by VGPR
        # Which VGPR an instruction names is not settled here if the code switches banks.
        if graph.traits & traits.LANE_WRITE and not graph.traits & (traits.SET_BANKS | traits.INDEXED):
            for position in graph.positions_with(traits.LANE_WRITE):
                self._note_lane(graph.program.instructions[position])
        self._holders = sum(self._lanes_in)
        self._has_special = bool(graph.traits & _SPECIAL)
        self.by_block = {block: self._written_in(block) for block in graph.blocks}

    def _written_in(self, block: Block) -> int:
        if not self._has_special:
            return self._graph.usage(block).writes & SCALARS
        written = 0
        for instruction in self._graph.program.instructions[block.start : block.end]:
            written |= self._written_by(instruction)
        return written

    def _written_by(self, instruction: Instruction) -> int:
        if self._has_special and (instruction.traits & _SPECIAL or instruction.writes & self._holders):
            return self._effect(instruction)[0]
        return instruction.writes & SCALARS if instruction.writes_scalars else 0

    def latest(self, start: int, end: int, wanted: int) -> Write | None:
        """The last write to any of those registers, between two positions."""
        instructions = self._graph.program.instructions
        for position in range(end - 1, start - 1, -1):
            one = instructions[position]
            if self._written_by(one) & wanted if self._has_special else one.writes_scalars and one.writes & wanted:
                written, inputs, is_copy = self._effect(one)
                return Write(position, written, inputs, is_copy)
        return None

    def _note_lane(self, instruction: Instruction) -> None:
        holder, lane = instruction.writes, _lane_of(instruction)
        if lane is not None:
            bit = self._lanes.setdefault((holder, lane), 1 << _FIRST_LANE + len(self._lanes))
            self._lanes_in[holder] = self._lanes_in.get(holder, 0) | bit

    def _effect(self, instruction: Instruction) -> tuple[int, int, bool]:
        kind, writes = instruction.traits, instruction.writes
        if kind & _WRITES_ANY or (kind & traits.INDEXED and writes & registers.SGPRS):
            return -1, 0, False
        if kind & (traits.LANE_READ | traits.LANE_WRITE) and (lane := _lane_of(instruction)) is not None:
            source = instruction.registers("src0")
            if kind & traits.LANE_READ:
                return writes & SCALARS, self._lanes.get((source, lane), 0), True
            if (writes, lane) in self._lanes:
                return self._lanes[writes, lane], source & SCALARS, True
        written = writes & SCALARS
        if writes & self._holders:
            written |= sum([lanes for holder, lanes in self._lanes_in.items() if holder & writes])
        return written, inputs_of(instruction) if kind & traits.SALU else 0, False

    def by_calls(self, view: CallView, trusts_callees: bool) -> dict[Block, int]:
        """What each call may have changed, by the block at which it comes back.

        A function that parks a register in a lane and fetches it back is trusted to have restored it.
        """
        graph, changed = self._graph, {}
        if calls := [block for block in view.blocks if block.comeback is not None]:
            masks = dict(self.by_block)
            for position in graph.unknown_jumps if not trusts_callees else ():
                masks[graph.block_of(position)] = -1
            onward = _onward(view, masks)
            if trusts_callees:
                restored = _onward(view, {block: self._restored(block) for block in view.blocks})
                onward = {block: mask & ~restored[block] for block, mask in onward.items()}
            for block in calls:
                assert block.comeback is not None
                mask = 0
                for callee in graph.destinations[block.end - 1]:
                    mask |= onward[graph.block_of(callee)]
                changed[block.comeback] = mask
        return changed

    def _restored(self, block: Block) -> int:
        """The SGPRs that are fetched from lanes just before a return, and the lanes that are loaded from memory."""
        mask = lanes = settled = 0
        end = block.end if any(one.gathers_returns for one in block.successors) else block.start
        while write := self.latest(block.start, end, self.by_block[block] & ~settled):
            last = write.registers & ~settled
            is_load = write.registers > 0 and not self._graph.program.instructions[write.position].traits & traits.VALU
            mask, lanes = mask | last * write.is_copy, lanes | last * is_load
            settled, end = settled | last, write.position
        return mask & registers.SGPRS | lanes & ~SCALARS


def inputs_of(instruction: Instruction) -> int:
    """The scalar registers that its result depends on."""
    reads = instruction.reads
    inputs = reads & SCALARS
    if inputs != reads:
        inputs |= registers.VCC * bool(reads & registers.VCCZ) | registers.EXEC * bool(reads & registers.EXECZ)
    return inputs


def _lane_of(instruction: Instruction) -> int | None:
    lane = instruction.operand("src1")
    return None if lane is None or lane.value is None or not 0 <= lane.value < 64 else lane.value


def _onward(view: CallView, masks: dict[Block, int]) -> dict[Block, int]:
    """The union of the masks of all the blocks that a block leads to, with its own."""
    later = solve_sets(view, lambda block, state: state | masks[block], backward=True)
    return {block: state | masks[block] for block, state in later.items()}
