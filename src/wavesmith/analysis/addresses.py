"""The literals with which code builds an address from the PC."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import traits

_REACH = 8  # instructions after s_getpc


class PcOffset(NamedTuple):
    """`s_getpc_b64`, the addition of a literal, and maybe that of its high half. These are positions."""

    anchor: int  # the instruction after s_getpc, whose address it gives
    low: int
    high: int | None
    offset: int


def pc_offsets(instructions: Sequence[Instruction], getters: list[int]) -> Iterator[PcOffset]:
    for getter in getters:
        pair = instructions[getter].writes
        first = pair & -pair
        following = list(enumerate(instructions[getter + 1 : getter + 1 + _REACH], getter + 1))
        low = next((at for at, one in following if one.touches & first), None)
        if low is None or not instructions[low].traits & traits.ADD or (offset := _literal(instructions[low])) is None:
            continue
        high = next((at for at, one in following if at > low and one.reads & pair & ~first), None)
        is_carry = high is not None and instructions[high].traits & traits.CARRY_IN and instructions[high].size > 4
        yield PcOffset(getter + 1, low, high if is_carry else None, offset)


def _literal(instruction: Instruction) -> int | None:
    last = instruction.operands[-1]
    return None if last.value is None else signed(last.value, 64 if instruction.size > 8 else 32)
