"""Which branches the waves of one workgroup may take differently.

A value differs between waves if it comes from a work-item id or the wave's number. Only what the code shows counts:
what is loaded from memory, or set on one arm of such a branch, is taken to be the same for all.
"""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.slices import Slice, Slicer
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.entry import Meaning, presets
from wavesmith.isa.occupancy import LARGEST_WORKGROUP
from wavesmith.isa.operations import Gap
from wavesmith.program import Entry
from wavesmith.semantics.arithmetic import INTEGERS

Differing = dict[int, int]  # by register: the bits in which the same lane of two waves may differ
_WHOLLY = -1  # its key for the set of registers that may differ in every bit, which most do
_ALL = 0xFFFFFFFF
_MEMORY = traits.VMEM | traits.SMEM | traits.DS
_WAVE_IN_INFO = 1 << 31 | 31 << 20
_BITWISE = {
    "and": INTEGERS.and_,
    "shift_left": INTEGERS.shift_left,
    "shift_right": INTEGERS.shift_right,
    "shift_right_signed": INTEGERS.shift_right_signed,
}


def _sources_of(instruction: Instruction) -> int:
    if instruction.traits & (_MEMORY | traits.LANE_WRITE):
        return 0
    takes_lanes = instruction.traits & (traits.SALU | traits.DUAL) or instruction.writes & registers.EXEC
    return instruction.reads if takes_lanes else instruction.reads & ~registers.EXEC


_SLICER: Final = Slicer(_sources_of)


class Divergence:
    """`branches` has those among the `suspects`. Code with no symbols is taken to start with the work-item id in v0."""

    def __init__(self, graph: Graph, suspects: list[int]) -> None:
        program = graph.program
        self._instructions, self._wave = program.instructions, program.target.wave
        self._seeds = {entry.position: self._at_entry(entry) for entry in program.entries if entry.is_kernel}
        if not program.entries:
            self._seeds[0] = {registers.FILE_BASES["v"]: LARGEST_WORKGROUP - self._wave}
        self._tested = {graph.block_of(at): program.instructions[at].reads for at in suspects}
        self._slice = Slice(graph, _SLICER, self._tested)
        self.branches: set[int] = set()
        solve(graph, self)

    def _at_entry(self, entry: Entry) -> Differing:
        seeds: Differing = {}
        ids = (1 << (entry.most_work_items - 1).bit_length()) - 1
        bits = {
            Meaning.WORKITEM_ID_X: ids & -self._wave,
            Meaning.WORKITEM_ID_Y: ids,
            Meaning.WORKITEM_ID_Z: ids,
            Meaning.WAVE_ID: ids // self._wave,
            Meaning.WORKGROUP_INFO: _WAVE_IN_INFO,
        }
        for preset in presets(entry.descriptor) if entry.descriptor and ids >= self._wave else ():
            if preset.meaning in bits:
                register = preset.registers.bit_length() - 1
                seeds[register] = seeds.get(register, 0) | bits[preset.meaning] << preset.low
        return seeds

    def clean(self) -> Differing:
        return {}

    def join(self, state: Differing, incoming: Differing) -> bool:
        unlike = incoming.items() - state.items()
        grown = {one: state.get(one, 0) | bits for one, bits in unlike if bits & ~state.get(one, 0)}
        state.update(grown)
        return bool(grown)

    def run(self, block: Block, state: Differing) -> Differing:
        state = state | self._seeds.get(block.start, {}) if block.start < block.end else dict(state)
        whole = state.pop(_WHOLLY, 0)
        whole &= (needed := self._slice.needed[block])
        state = {register: bits for register, bits in state.items() if (needed ^ whole) >> register & 1}
        mask = whole | sum([1 << register for register in state])
        for position in self._slice.steps(block) if mask else []:
            instruction = self._instructions[position]
            if instruction.touches & mask:
                for written, bits in self._results(instruction, state, mask):
                    for register in registers.members(written & mask & ~whole):
                        del state[register]
                    if 0 < bits < _ALL:
                        state |= dict.fromkeys(registers.members(written), bits)
                    whole = whole | written if bits == _ALL else whole & ~written
                    mask = mask | written if bits else mask & ~written
        if self._tested.get(block, 0) & mask:
            self.branches.add(block.end - 1)
        return state | {_WHOLLY: whole}

    def _results(self, instruction: Instruction, state: Differing, mask: int) -> list[tuple[int, int]]:
        """Registers that it writes, with the bits that differ in them."""
        kind, writes, operation = instruction.traits, instruction.writes, instruction.opcode.operation
        name = "" if isinstance(operation, Gap) else operation.name
        sources = instruction.reads & mask
        # EXEC only picks the lanes, so it counts where it is narrowed further, or copied.
        is_copy = kind & traits.SALU and name.startswith("move")
        restores_lanes = name in ("or", "or64") and not kind & traits.SAVES_EXEC
        if restores_lanes or not (writes & registers.EXEC or is_copy):
            sources &= ~registers.EXEC
        if kind & traits.SAVES_EXEC:
            saved = instruction.registers("sdst")
            return [(saved, _ALL * bool(mask & registers.EXEC)), (writes & ~saved, _ALL * bool(sources))]
        if not sources or kind & (_MEMORY | traits.LANE_WRITE):
            return [(writes, 0)]
        if kind & traits.DUAL:
            halves = (
                instruction.operands[: instruction.opcode.second],
                instruction.operands[instruction.opcode.second :],
            )
            return [(half[0].writes, _ALL * any(one.reads & mask for one in half)) for half in halves]
        differing = state.get(sources.bit_length() - 1, _ALL)
        bits = self._bits(instruction, differing) if sources.bit_count() == 1 else _ALL
        return [(writes, bits)]

    def _bits(self, instruction: Instruction, bits: int) -> int:
        """Of the result, where one register differs. A mask or shift may leave only the number of the lane."""
        operation, kind = instruction.opcode.operation, instruction.traits
        if kind & traits.LANE_READ:
            return bits
        if kind & traits.COMPARE and kind & traits.VALU:  # with a bound that no id reaches
            is_beyond = any((one.value or 0) > bits | self._wave - 1 for one in instruction.operands)
            return 0 if is_beyond and not bits & bits + self._wave else _ALL
        if isinstance(operation, Gap) or kind & (traits.SDWA | traits.DPP):
            return _ALL
        operands = [instruction.operand(argument.name) for argument in operation.arguments]
        values = [None if one is None or one.value is None else one.value & _ALL for one in operands]
        match operation.name, values:
            case "move", [None]:
                return bits
            case ("and", [int(constant), None]):
                return bits & constant
            case name, [None, int(constant)] if name in _BITWISE:
                return _BITWISE[name](bits, constant)
            case "extract", [None, int(offset), int(width)]:
                return bits >> (offset & 31) & (1 << (width >> operation.arguments[2].part.offset & 63)) - 1
        return _ALL
