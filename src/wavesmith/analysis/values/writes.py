"""What each block does to the scalar registers, and to the lanes of VGPRs in which code parks them."""

from __future__ import annotations

from typing import Final, NamedTuple

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.union import Union
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits

# A lane that holds a scalar counts as a register. These have the bits that the VGPRs have elsewhere.
_FIRST_LANE: Final = registers.FILE_BASES["a"]
SCALARS: Final = registers.SCALAR | registers.SCC
_WRITES_ANY: Final = traits.UNKNOWN | traits.TRAP


Change = tuple[int, int]  # a position, and the registers that are written there


class Write(NamedTuple):
    position: int
    registers: int
    inputs: int  # 0 where its result is unknown whatever it reads
    is_copy: bool = False  # to or from a lane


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
        # Any other instruction just writes its registers.
        self._special = set(graph.positions_with(_WRITES_ANY | traits.INDEXED | traits.LANE_WRITE))
        self.in_block: dict[Block, list[Change]] = {}
        self.by_block: dict[Block, int] = {}
        for block in graph.blocks:
            self._note_block(block)

    def _note_block(self, block: Block) -> None:
        instructions, special, holders = self._graph.program.instructions, self._special, self._holders
        changes: list[Change] = []
        watched, written = SCALARS | holders, 0
        for position in range(block.start, block.end):
            if not (instructions[position].writes_scalars or special):
                continue
            mask = instructions[position].writes & watched
            if special and (position in special or mask & holders):
                mask = self._effect(instructions[position])[0]
            if mask:
                changes.append((position, mask))
                written |= mask
        self.in_block[block], self.by_block[block] = changes, written

    def at(self, position: int, mask: int) -> Write:
        """What goes into a change. One of no registers is a reader, and one at no position is a call's."""
        if position < 0 or mask < 0:
            return Write(position, mask, 0)
        instruction = self._graph.program.instructions[position]
        return Write(position, *self._effect(instruction)) if mask else Write(position, 0, inputs_of(instruction))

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
            onward = _Onward(view, masks).of_blocks()
            if trusts_callees:
                restored = _Onward(view, {block: self._restored(block) for block in view.blocks}).of_blocks()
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
            write = self.at(*change)
            mask = mask | write.registers if write.is_copy else mask & ~write.registers
            is_load = write.registers > 0 and not self._graph.program.instructions[write.position].traits & traits.VALU
            lanes = lanes | write.registers if is_load else lanes & ~write.registers
        return mask & registers.SGPRS | lanes & ~SCALARS


def inputs_of(instruction: Instruction) -> int:
    """The scalar registers that its result depends on."""
    reads = instruction.reads
    return (
        reads & SCALARS | registers.VCC * bool(reads & registers.VCCZ) | registers.EXEC * bool(reads & registers.EXECZ)
    )


def _lane_of(instruction: Instruction) -> int | None:
    lane = instruction.operand("src1")
    return None if lane is None or lane.value is None or not 0 <= lane.value < 64 else lane.value


class _Onward(Union):
    """The union of the masks of all the blocks that a block leads to, with its own."""

    def __init__(self, view: CallView, masks: dict[Block, int]) -> None:
        self._view, self._masks = view, masks

    def run(self, block: Block, state: list[int]) -> list[int]:
        return [state[0] | self._masks[block]]

    def of_blocks(self) -> dict[Block, int]:
        return {block: self.run(block, state)[0] for block, state in solve(self._view, self, backward=True).items()}
