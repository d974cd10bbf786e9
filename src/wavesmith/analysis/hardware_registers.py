"""What s_setreg writes."""

from typing import NamedTuple

from wavesmith.codec import Instruction
from wavesmith.isa import traits

MODE, SCHEDULING_MODE = 1, 26


class Write(NamedTuple):
    offset: int
    size: int
    value: int | None  # None if it comes from an SGPR


def write_to(register: int, instruction: Instruction) -> Write | None:
    operand = instruction.immediate
    if not instruction.traits & traits.SETREG or operand & 63 != register:
        return None
    return Write(operand >> 6 & 31, (operand >> 11) + 1, instruction.operands[1].value)
