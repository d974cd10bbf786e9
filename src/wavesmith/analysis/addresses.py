"""The literals with which code builds an address from the PC."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa.operations import Operation
from wavesmith.semantics.arithmetic import INTEGERS
from wavesmith.semantics.scalar import execute

REACH = 8  # instructions after s_getpc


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
        following = list(enumerate(instructions[getter + 1 : getter + 1 + REACH], getter + 1))
        low = next((at for at, one in following if one.touches & first), None)
        if low is None or (offset := _addend(instructions[low], first)) is None:
            continue
        high = next((at for at, one in following if at > low and one.reads & pair & ~first), None)
        is_carry = high is not None and _is_among(instructions[high], "add_with_carry") and instructions[high].size > 4
        yield PcOffset(getter + 1, low, high if is_carry else None, offset)


def _is_among(instruction: Instruction, *names: str) -> bool:
    operation = instruction.opcode.operation
    return isinstance(operation, Operation) and operation.name in names


def _addend(instruction: Instruction, register: int) -> int | None:
    """The constant in its last operand, if it adds that to the register."""
    if not _is_among(instruction, "add", "add_signed", "add64") or not instruction.registers("src0") & register:
        return None
    if instruction.operands[-1].value is None or not (results := execute(instruction, INTEGERS, lambda _: 0, 0)):
        return None
    words = [word for bit, word in results if instruction.registers("sdst") >> bit & 1]
    return signed(sum(word << 32 * at for at, word in enumerate(words)), 32 * len(words)) if words else None
