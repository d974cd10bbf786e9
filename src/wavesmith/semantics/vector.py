"""What a vector ALU instruction gives in one lane. With arrays for words, the same call gives it in many.

Modifiers are no part of an operation: they act on its sources before it, and on its result after it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Final

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.bit_fields import Unused
from wavesmith.semantics.arithmetic import ONES, Arithmetic, Word
from wavesmith.semantics.bitwise import field, has_bit, has_bit64, masked
from wavesmith.semantics.sources import LANE, fetch
from wavesmith.semantics.vector_plans import Input, Part, Plan, plan_of

FLAG: Final = LANE - 1  # is written like a register, with the lane's bit of a compare or a carry

# Gives the words of a result that has no definition on words, and then its flag if it has one.
Numeric = Callable[[Instruction, Part, list[list[Word]]], list[Word]]


def _words(one: Input, a: Arithmetic[Word], read: Callable[[int], Word]) -> list[Word]:
    words = fetch(one.sources, a, read)
    if one.is_mask:
        return [has_bit(a, words[0], read(LANE)) if len(words) == 1 else has_bit64(a, words[0], words[1], read(LANE))]
    if one.cleared:
        words[-1] = masked(a, words[-1], ONES ^ one.cleared)
    if one.flipped:
        words[-1] = a.xor(words[-1], a.constant(one.flipped))
    return words


def _placed(part: Part, a: Arithmetic[Word], read: Callable[[int], Word], result: Word) -> Word:
    result, (offset, width, _) = field(a, result, 0, part.operation.result.part.width), part.place
    if width == 32:
        return result
    placed = a.shift_left(field(a, result, 0, width, part.unused is Unused.SEXT), a.constant(offset))
    if part.unused is Unused.PRESERVE:
        return a.or_(placed, masked(a, read(part.results[0]), ONES ^ (1 << width) - 1 << offset))
    return placed


def execute(
    plan: Plan, a: Arithmetic[Word], read: Callable[[int], Word], numeric: Numeric[Word] | None = None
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
            words = [word for one in inputs for word in one]
            value = definition.result(a, *words)
            result = list(value) if definition.is_wide else [value]
            if part.has_flag and definition.flag:
                result.append(definition.flag(a, *result, *words))
        if len(result) > len(part.results) and (part.has_flag or part.operation.result.is_mask):
            writes.append((FLAG, result.pop()))
        if len(part.results) != 1:
            writes += zip(part.results, result, strict=False)
        elif plan.parts[0] is not part and part.results == plan.parts[0].results:  # the high half of a pair
            writes[-1] = part.results[0], a.or_(writes[-1][1], _placed(part, a, read, result[0]))
        else:
            writes.append((part.results[0], _placed(part, a, read, result[0])))
    return writes


@lru_cache(16_384)
def plan_on_words(instruction: Instruction) -> Plan | None:
    plan = plan_of(instruction) if instruction.traits & traits.VALU else None
    return None if plan is None or plan.needs_machine or instruction.field("clamp") else plan


def execute_lane(
    instruction: Instruction, arithmetic: Arithmetic[Word], read: Callable[[int], Word]
) -> list[tuple[int, Word]] | None:
    """For the analyses: the vector registers alone. None where the lane's own words do not decide them."""
    if (plan := plan_on_words(instruction)) is None:
        return None
    return [write for write in execute(plan, arithmetic, read) if write[0] != FLAG]
