"""What s_getreg reads and s_setreg writes."""

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.records import Record

MODE, STATUS, SCHEDULING_MODE = 1, 2, 26
# From gfx12 on.
STATE_PRIV, EXCEPTION_FLAGS, SCRATCH_BASE, XNACK_STATE = 4, (17, 18), (20, 21), (33, 34)


class Write(Record):
    offset: int
    size: int
    value: int | None  # None if it comes from an SGPR


def register_of(instruction: Instruction) -> int:
    return instruction.immediate & 63


def write_to(register: int, instruction: Instruction) -> Write | None:
    operand = instruction.immediate
    if not instruction.traits & traits.SETREG or register_of(instruction) != register:
        return None
    return Write(operand >> 6 & 31, (operand >> 11) + 1, instruction.operands[1].value)
