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
_UNEXPLAINED: Final = -1


class Write:
    """One of no registers is a reader, and one at no position is a call's."""

    __slots__ = ("inputs", "is_copy", "position", "registers")

    def __init__(self, position: int, registers: int, inputs: int = _UNEXPLAINED) -> None:
        self.position, self.registers = position, registers
        self.inputs = inputs  # 0 where its result is unknown whatever it reads
        self.is_copy = False  # to or from a lane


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
        self.in_block: dict[Block, list[Write]] = {}
        self.by_block: dict[Block, int] = {}
        for block in graph.blocks:
            self._note_block(block)

    def _note_block(self, block: Block) -> None:
        instructions = self._graph.program.instructions
        changes: list[Write] = []
        written = 0
        for position in range(block.start, block.end):
            one = instructions[position]
            if self._has_special and (one.traits & _SPECIAL or one.writes & self._holders):
                mask = self._effect(one)[0]
            elif one.writes_scalars:
                mask = one.writes & SCALARS
            else:
                continue
            if mask:
                changes.append(Write(position, mask))
                written |= mask
        self.in_block[block], self.by_block[block] = changes, written

    def explained(self, write: Write) -> Write:
        """With what goes into it, which is asked of few."""
        if write.inputs == _UNEXPLAINED:
            _, write.inputs, write.is_copy = self._effect(self._graph.program.instructions[write.position])
        return write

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
        mask = lanes = 0
        for change in self.in_block[block] if any(one.gathers_returns for one in block.successors) else ():
            write = self.explained(change)
            mask = mask | write.registers if write.is_copy else mask & ~write.registers
            is_load = write.registers > 0 and not self._graph.program.instructions[write.position].traits & traits.VALU
            lanes = lanes | write.registers if is_load else lanes & ~write.registers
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
