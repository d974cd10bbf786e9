"""What makes an instruction illegal though each of its operands is fine alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from wavesmith.isa import registers, traits
from wavesmith.isa.targets import Target

if TYPE_CHECKING:
    from wavesmith.codec.instruction import Instruction
    from wavesmith.codec.opcode import Opcode

Constraint = Callable[["Instruction"], str | None]


def _constant_bus(instruction: Instruction) -> str | None:
    """Scalar registers and literals reach the vector unit over one bus. The same one twice takes one trip."""
    trips = {
        operand.text.strip("-|") if operand.kind == "h" else operand.registers
        for operand in instruction.operands
        if operand.kind not in "vain" and not operand.name.endswith("dst")
    }
    if implicit := instruction.opcode.reads & (registers.VCC | registers.M0):
        trips.add(implicit)
    if len(trips) > 1 and instruction.traits & traits.LANE_WRITE:
        trips.discard(registers.M0)  # as a lane number, M0 goes another way
    return "invalid operand (violates constant bus restrictions)" if len(trips) > 1 else None


def _accumulator_overlap(instruction: Instruction) -> str | None:
    result, addend = instruction.registers("vdst"), instruction.registers("src2")
    if result & addend and result != addend and result.bit_count() > 4:
        return "source 2 operand must not partially overlap with dst"
    return None


def _one_channel(instruction: Instruction) -> str | None:
    channels = instruction.field("dmask").bit_count()
    return None if channels == 1 else "invalid image_gather dmask: only one bit must be set"


def _atomic_channels(instruction: Instruction) -> str | None:
    return None if instruction.field("dmask") in (1, 3, 15) else "invalid atomic image dmask"


def constraints_for(opcode: Opcode, target: Target) -> tuple[Constraint, ...]:
    has = opcode.traits
    if has & traits.MFMA:
        may_overlap = has & traits.SPARSE or "scale_a" in opcode.positions
        return (_constant_bus,) if may_overlap else (_constant_bus, _accumulator_overlap)
    if has & traits.VALU:
        return (_constant_bus,)
    if has & traits.IMAGE:
        return (_atomic_channels,) if has & traits.ATOMIC else (_one_channel,) if has & traits.GATHER else ()
    return ()
