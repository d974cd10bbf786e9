"""Which barrier an instruction names."""

from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import traits

WORKGROUP, CLUSTER = -1, -3


def barrier_of(instruction: Instruction) -> int | None:
    """Of a signal or a wait. None if M0 holds it."""
    if not instruction.operands:
        return WORKGROUP
    value = instruction.operands[0].value
    return None if value is None else signed(value, 16)


def is_arrival(instruction: Instruction) -> bool:
    """At the barrier of the whole workgroup."""
    return bool(instruction.traits & traits.BARRIER) and barrier_of(instruction) == WORKGROUP
