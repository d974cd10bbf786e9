"""How much of its destination an instruction replaces. This is known for every opcode, defined or not."""

from __future__ import annotations

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.registers import VECTOR

_PARTIAL = (
    traits.KEEPS_REST | traits.LOW_HALF | traits.HIGH_HALF | traits.BYTE_RESULT | traits.SCALED_RESULT
    | traits.DPP | traits.LANE_WRITE | traits.PERMLANE | traits.IMAGE
)  # fmt: skip


def overwritten_by(instruction: Instruction) -> int:
    """The vector registers of which no bit survives in any active lane."""
    selects_half = "op_sel" in instruction.opcode.modifiers.masks and not instruction.traits & traits.PACKED
    if instruction.traits & _PARTIAL or selects_half or instruction.field("tfe") or instruction.preserved:
        return 0
    return sum({operand.writes & VECTOR for operand in instruction.operands if not operand.half})
