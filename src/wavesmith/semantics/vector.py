"""What a vector ALU instruction gives in one lane. With arrays for words, the same call gives it in many.

Modifiers are no part of an operation: they act on its sources before it, and on its result after it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Final

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.bit_fields import Unused
from wavesmith.semantics import saturation
from wavesmith.semantics.arithmetic import ONES, Arithmetic, Word
from wavesmith.semantics.bitwise import field, has_bit, has_bit64, join, masked
from wavesmith.semantics.operations import Definition
from wavesmith.semantics.sources import LANE, fetch
from wavesmith.semantics.vector_plans import Input, Part, Plan, plan_of

FLAG: Final = LANE - 1  # is written like a register, with the lane's bit of a compare or a carry

# Gives the words of a result that has no definition on words, and then its flag if it has one.
Numeric = Callable[[Instruction, Part, list[list[Word]]], list[Word]]


def _words(one: Input, a: Arithmetic[Word], read: Callable[[int], Word]) -> list[Word]:
    words = fetch(one.sources, a, read)
    if one.is_mask:
        return [has_bit(a, words[0], read(LANE)) if len(words) == 1 else has_bit64(a, words[0], words[1], read(LANE))]
    if one.is_joined:
        return [join(a, words, 16)]
    if one.cleared:
        words[-1] = masked(a, words[-1], ONES ^ one.cleared)
    if one.flipped:
        words[-1] = a.xor(words[-1], a.constant(one.flipped))
    return words


def _placed(part: Part, a: Arithmetic[Word], read: Callable[[int], Word], result: Word, earlier: Word | None) -> Word:
    """`earlier` is what the instruction's first part has for the same register."""
    (offset, width, _), own = part.place, part.operation.result.part.width
    if own < width or width == 32:
        result = field(a, result, 0, own)
    if width == 32:
        return result
    if offset + width < 32:
        result = field(a, result, 0, width, part.unused is Unused.SEXT)
    placed = a.shift_left(result, a.constant(offset)) if offset else result
    if part.unused is Unused.PRESERVE:
        rest = read(part.results[0]) if earlier is None else earlier
        return a.or_(placed, masked(a, rest, ONES ^ (1 << width) - 1 << offset))
    return placed if earlier is None else a.or_(earlier, placed)


def _computed(
    part: Part, definition: Definition, a: Arithmetic[Word], words: list[Word], wants_flag: bool
) -> list[Word]:
    value = definition.result(a, *words)
    result = list(value) if definition.is_wide else [value]
    flags = [definition.flag(a, *result, *words)] if wants_flag and part.has_flag and definition.flag else []
    if part.is_clamped and definition.clamped:
        value, (_, width, is_signed) = definition.clamped(a, *words), part.operation.result.part
        if width < 32:
            value = saturation.to_width(a, value, width, is_signed, is_signed)
        result = list(value) if definition.is_wide else [value]
    return result + flags


def execute(
    plan: Plan,
    a: Arithmetic[Word],
    read: Callable[[int], Word],
    numeric: Numeric[Word] | None = None,
    wants_flag: bool = True,
) -> list[tuple[int, Word]]:
    """Each register that it writes in an active lane, with its value.

    `read` gives a register's word as that lane sees it, and for `LANE` the lane's number.
    """
    writes: list[tuple[int, Word]] = []
    for part in plan.parts:
        inputs, definition = [_words(one, a, read) for one in part.inputs], part.definition
        if definition is None:
            assert numeric is not None
            result = numeric(plan.instruction, part, inputs)
        else:
            result = _computed(part, definition, a, [word for one in inputs for word in one], wants_flag)
        if len(result) > len(part.results) and ((wants_flag and part.has_flag) or part.operation.result.is_mask):
            writes.append((FLAG, result.pop()))
        if len(part.results) != 1:
            writes += zip(part.results, result, strict=False)
        else:
            earlier = writes.pop()[1] if writes and writes[-1][0] == part.results[0] else None
            writes.append((part.results[0], _placed(part, a, read, result[0], earlier)))
    return writes


@lru_cache(16_384)
def plan_on_words(instruction: Instruction) -> Plan | None:
    plan = plan_of(instruction) if instruction.traits & traits.VALU else None
    if plan is None or plan.needs_machine or plan.is_disputed or instruction.reads & registers.LDS_DIRECT:
        return None
    return Plan(instruction, [part for part in plan.parts if part.results])


def execute_lane(
    instruction: Instruction, arithmetic: Arithmetic[Word], read: Callable[[int], Word]
) -> list[tuple[int, Word]] | None:
    """For the analyses: the vector registers alone. None where the lane's own words do not surely decide them."""
    if (plan := plan_on_words(instruction)) is None:
        return None
    return execute(plan, arithmetic, read, wants_flag=False)
