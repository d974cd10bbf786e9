"""Where an instruction takes the values that it reads, word by word where that is known.

Compilers leave a register unset when they know that its value does not matter, and still name it: as the rest of a
partial write, the other side of a select, a spare word of a tuple. Such a read is *tolerant*. It passes on a wrong
result of earlier arithmetic, but is no fault itself.
"""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.codec.operands import Operand
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Operation
from wavesmith.semantics.sources import Kind
from wavesmith.semantics.vector_plans import Plan, plan_of
from wavesmith.semantics.writes import overwritten_by

# Stands for memory, addresses and control, as the destination of a flow.
OUTSIDE: Final = registers.pseudo(0)
_MEMORY: Final = traits.VMEM | traits.SMEM | traits.DS | traits.TENSOR | traits.EXPORT | traits.LDS_DIRECT
_CONTROL: Final = traits.BRANCH | traits.INDIRECT
_MATRIX: Final = traits.MFMA | traits.WMMA
_DATA: Final = ("vdata", "vdata1", "sdata")
_COPIES: Final = ("move", "move64", "move_words")
_SELECTS: Final = ("select", "select64")
_WORDWISE: Final = [
    "move64",
    "select64",
    "and64",
    "or64",
    "xor64",
    "not64",
    "nand64",
    "nor64",
    "xnor64",
    "and_not64",
    "or_not64",
]
_CARRY_UPWARD: Final = [
    "add64",
    "subtract64",
    "multiply64",
    "multiply_add64",
    "multiply_add_signed64",
    "shift_left64",
    "shift_left_add64",
]


class Flow:
    __slots__ = ("is_copy", "is_tolerant", "may_have_spare_words", "results", "sources")

    def __init__(
        self,
        sources: int,
        results: int,
        is_tolerant: bool = False,
        is_copy: bool = False,
        may_have_spare_words: bool = False,
    ) -> None:
        self.sources, self.results, self.is_tolerant = sources, results, is_tolerant
        self.is_copy = is_copy  # the result is then just as unset as the source
        self.may_have_spare_words = may_have_spare_words  # so it is a fault only if all its words are unset


def _flows_of(instruction: Instruction) -> list[Flow]:
    kind = instruction.traits
    if kind & traits.INDEXED:
        return [] if kind & traits.INDEX_MODE else [Flow(registers.M0, OUTSIDE)]
    if kind & _MEMORY and not kind & traits.NO_LDS:
        return _of_memory(instruction)
    is_outward = kind & _CONTROL != 0 or (instruction.writes_scalars and instruction.writes & registers.EXEC != 0)
    results = instruction.writes | OUTSIDE if is_outward else instruction.writes
    flows = [Flow(_implicit(instruction), results), Flow(instruction.preserved, results, is_tolerant=True)]
    for operand in instruction.operands:
        if operand.reads:
            flows += _of_operand(instruction, operand, results, is_outward)
    return [flow for flow in flows if flow.sources]


FLOWS: Final = Memo(_flows_of)


def unset_among(flows: list[Flow], unset: int) -> int:
    found = 0
    for flow in flows:
        if not flow.is_tolerant and not (flow.may_have_spare_words and flow.sources & ~unset):
            found |= flow.sources & unset
    return found


def _implicit(instruction: Instruction) -> int:
    reads, kind = instruction.opcode.reads, instruction.traits
    if not (reads := reads ^ reads & registers.EXEC):
        return 0
    # These take M0 in some forms only.
    is_plain_ds = (
        kind & traits.DS and not kind & (traits.GDS | traits.THREAD_ADDRESSED) and not instruction.field("gds")
    )
    return reads & ~registers.M0 if is_plain_ds or kind & traits.MESSAGE else reads


def _of_memory(instruction: Instruction) -> list[Flow]:
    kind, flows = instruction.traits, [Flow(_implicit(instruction), OUTSIDE)]
    for operand in instruction.operands:
        if operand.reads:
            is_data = operand.name in _DATA
            is_kept = bool(operand.writes) and not kind & traits.ATOMIC
            is_saved = is_data and bool(kind & traits.SCRATCH)
            is_loose = is_data or bool(kind & (traits.IMAGE | traits.TENSOR))
            flows.append(
                Flow(
                    operand.reads,
                    operand.writes if is_kept else OUTSIDE,
                    is_tolerant=is_kept or is_saved or bool(kind & traits.EXPORT),
                    may_have_spare_words=is_loose,
                )
            )
    return flows


def _of_operand(instruction: Instruction, operand: Operand, results: int, is_outward: bool) -> list[Flow]:
    kind, operation = instruction.traits, instruction.opcode.operation
    name = operation.name if isinstance(operation, Operation) else ""
    destination = instruction.operands[0].writes
    if kind & traits.DUAL:
        is_second = operand.name.endswith("_y")
        results = destination = instruction.registers("vdst_y" if is_second else "vdst")
        is_outward = False
        if is_second and isinstance(operation, Operation) and operation.second:
            name = operation.second.name
    is_tolerant = not is_outward and _is_tolerant(instruction, operand, name)
    is_copy = name in _COPIES and not is_outward
    if operand.width == 2 and destination.bit_count() == 2 and not is_outward and not kind & _MATRIX:
        (low, high), (to_low, to_high) = _words(operand.reads), _words(destination)
        others = results & ~destination
        if isinstance(operation, Operation) and operation.is_paired and (plan := plan_of(instruction)):
            return _of_pair(plan, operand)
        if name in _WORDWISE:
            return [
                Flow(low, to_low | others, is_tolerant, is_copy),
                Flow(high, to_high | others, is_tolerant, is_copy),
            ]
        if name in _CARRY_UPWARD:
            return [Flow(low, results), Flow(high, to_high | others)]
    is_sum = bool(kind & _MATRIX) and operand.name in ("src2", "vdst")
    return [Flow(operand.reads, results, is_tolerant, is_copy, operand.width > 1 and not is_sum)]


def _of_pair(plan: Plan, operand: Operand) -> list[Flow]:
    """Each word of the result takes the word of the operand that the plan picks."""
    return [
        Flow(1 << source.number, 1 << part.results[0], is_copy=part.operation.name in _COPIES)
        for part in plan.parts
        for argument, one in zip(part.operation.arguments, part.inputs, strict=False)
        for source in one.sources
        if argument.name == operand.name and source.kind in (Kind.REGISTER, Kind.SHUFFLED)
    ]


def _is_tolerant(instruction: Instruction, operand: Operand, operation: str) -> bool:
    kind = instruction.traits
    if kind & traits.LANE_WRITE:
        return operand.name != "src1"
    if operation in _SELECTS or kind & traits.SELECT:
        return not operand.name.startswith("src2")
    if kind & traits.SALU:
        # A lane mask is built up by merging the active lanes into whatever the register held.
        merges_lanes = any(one.reads & registers.EXEC for one in instruction.operands)
        return merges_lanes or (bool(operand.writes) and operation.startswith(("set_bit", "clear_bit")))
    if not operand.writes:
        return False
    is_swap = bool(instruction.writes & ~operand.writes) and not kind & traits.DUAL
    fills_half = bool(kind & traits.PACKED) and "op_sel" in instruction.opcode.modifiers.masks
    return is_swap or fills_half or not overwritten_by(instruction) & operand.writes


def _words(pair: int) -> tuple[int, int]:
    low = pair & -pair
    return low, pair ^ low
