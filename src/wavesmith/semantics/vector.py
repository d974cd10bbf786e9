"""What a vector ALU instruction gives in one lane. With arrays for words, the same call gives it in many.

Modifiers are no part of an operation: they act on its sources before it, and on its result after it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Final, NamedTuple

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.bit_fields import SELECTS, WHOLE, BitField, Unused
from wavesmith.isa.operand_kinds import Half, OperandKind
from wavesmith.isa.operations import Argument, Gap, Operation
from wavesmith.semantics.arithmetic import ONES, Arithmetic, Word
from wavesmith.semantics.bitwise import field, has_bit, has_bit64, masked
from wavesmith.semantics.operations import DEFINITIONS, Definition
from wavesmith.semantics.sources import LANE, Source, fetch, sources_of

_SELECTS: Final = list(SELECTS.values())
_HALVES: Final = {Half.LOW: SELECTS["WORD_0"], Half.HIGH: SELECTS["WORD_1"]}


class _Input(NamedTuple):
    sources: list[Source]
    is_mask: bool = False
    cleared: int = 0  # the sign bit, for abs
    flipped: int = 0  # and for neg


class _Plan(NamedTuple):
    definition: Definition
    inputs: list[_Input]
    results: list[int]
    size: BitField  # the bits of the result that count
    part: BitField  # where they go
    unused: Unused


def _input(instruction: Instruction, argument: Argument) -> _Input | None:
    if (sources := sources_of(instruction, argument)) is None:
        return None
    if argument.is_mask or (position := instruction.opcode.positions.get(argument.name)) is None:
        return _Input(sources, argument.is_mask)
    slot, operand = instruction.opcode.slots[position], instruction.operands[position]
    # Targets differ in what a float constant is to a 16-bit integer, and in the high half of a scalar source.
    is_float = operand.kind is OperandKind.INLINE and not -16 <= (operand.value or 0) <= 64
    if argument.part.width <= 16 and (is_float or (slot.half_mask and operand.lossy)):
        return None
    has_sext, has_abs, has_neg = slot.source_modifiers(instruction.bits)
    part = _HALVES[operand.half] if operand.half else WHOLE
    if instruction.traits & traits.SDWA:
        part = _SELECTS[instruction.field(f"{argument.name}_sel")]._replace(is_signed=has_sext)
    sign = 1 << min(argument.part.width, 32) - 1
    return _Input(
        [one.narrowed(part).narrowed(argument.part) for one in sources], False, sign * has_abs, sign * has_neg
    )


def _plan_of(instruction: Instruction, operation: Operation) -> _Plan | None:
    inputs = [one for argument in operation.arguments if (one := _input(instruction, argument))]
    if len(inputs) < len(operation.arguments):
        return None
    written = instruction.operands[0]
    part, unused = (_HALVES[written.half], Unused.PRESERVE) if written.half else (WHOLE, Unused.PAD)
    if instruction.traits & traits.SDWA:
        part, unused = _SELECTS[instruction.field("dst_sel")], Unused(instruction.field("dst_unused"))
    results = list(registers.members(written.writes))
    return _Plan(DEFINITIONS[operation.name], inputs, results, operation.result, part, unused)


@lru_cache(16_384)
def _plan(instruction: Instruction) -> _Plan | None:
    operation, kind = instruction.opcode.operation, instruction.traits
    if isinstance(operation, Gap) or instruction.fault or not kind & traits.VALU or kind & traits.DPP:
        return None
    selects = [instruction.field(name) for name in ("src0_sel", "src1_sel", "dst_sel")]
    is_reserved = max(selects) >= len(_SELECTS) or instruction.field("dst_unused") >= len(Unused)
    return None if is_reserved or instruction.field("clamp") else _plan_of(instruction, operation)


def _words(one: _Input, a: Arithmetic[Word], read: Callable[[int], Word]) -> list[Word]:
    words = fetch(one.sources, a, read)
    if one.is_mask:
        return [has_bit(a, words[0], read(LANE)) if len(words) == 1 else has_bit64(a, words[0], words[1], read(LANE))]
    if one.cleared:
        words[-1] = masked(a, words[-1], ONES ^ one.cleared)
    if one.flipped:
        words[-1] = a.xor(words[-1], a.constant(one.flipped))
    return words


def _placed(plan: _Plan, a: Arithmetic[Word], read: Callable[[int], Word], result: Word) -> Word:
    result, (offset, width, _) = field(a, result, 0, plan.size.width), plan.part
    if width == 32:
        return result
    placed = a.shift_left(field(a, result, 0, width, plan.unused is Unused.SEXT), a.constant(offset))
    if plan.unused is Unused.PRESERVE:
        return a.or_(placed, masked(a, read(plan.results[0]), ONES ^ (1 << width) - 1 << offset))
    return placed


def execute_lane(
    instruction: Instruction, arithmetic: Arithmetic[Word], read: Callable[[int], Word]
) -> list[tuple[int, Word]] | None:
    """Each vector register that it writes in an active lane, with its value. None where there is no definition.

    `read` gives a register's word as that lane sees it, and for `LANE` the lane's number.
    """
    if (plan := _plan(instruction)) is None:
        return None
    words = [word for one in plan.inputs for word in _words(one, arithmetic, read)]
    result = plan.definition.result(arithmetic, *words)
    if plan.definition.is_wide:
        return list(zip(plan.results, result, strict=True))
    return [(plan.results[0], _placed(plan, arithmetic, read, result))]
