"""What makes an instruction illegal though each of its operands is fine alone."""

from __future__ import annotations

from functools import partial
from typing import Final

from wavesmith.codec.opcode import ON_BUS, Constraint, Opcode
from wavesmith.codec.operands import Operand
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.schema import SRC0, SRC1, SRC2
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.isa.targets import Target

_Operands = tuple[Operand, ...]
_FREE_ACCUMULATORS: Final = 4  # up to so many, those of an MFMA may overlap in any way
_VGPR: Final = OperandKind.VGPR  # a member is slow to look up


def bus_limit(opcode: Opcode, target: Target) -> int:
    """How many scalar sources it may have. 0 for an opcode that cannot have too many."""
    scalars = opcode.implicit_scalars
    for slot in opcode.slots:
        scalars += slot.may_be_scalar
    if scalars < 2 or not opcode.traits & traits.VALU:
        return 0
    limit = 2 if target.has(Feature.TWO_SCALAR_SOURCES) and not opcode.traits & traits.WIDE_SHIFT else 1
    return limit if scalars > limit else 0


def constant_bus(opcode: Opcode, operands: _Operands) -> str | None:
    """Scalar registers and literals reach the vector unit over one bus. The same one twice takes one trip."""
    trips: set[object] = set()
    for operand in operands:
        if operand.takes_bus:
            trips.add(operand.text.strip("-|") if operand.kind is OperandKind.APERTURE else operand.registers)
    if implicit := opcode.reads & ON_BUS:
        trips.add(implicit)
    if len(trips) > opcode.bus_limit and opcode.traits & traits.LANE_WRITE:
        trips.discard(registers.M0)  # as a lane number, M0 goes another way
    return "invalid operand (violates constant bus restrictions)" if len(trips) > opcode.bus_limit else None


def _registers(opcode: Opcode, operands: _Operands, name: str) -> int:
    position = opcode.positions.get(name)
    return 0 if position is None else operands[position].registers


def _accumulator_overlap(vdst: int, src2: int, bits: int, operands: _Operands) -> str | None:
    result, addend = operands[vdst], operands[src2]
    if result.registers != addend.registers and result.registers & addend.registers:
        return "source 2 operand must not partially overlap with dst"
    return None


def _one_channel(opcode: Opcode, bits: int, operands: _Operands) -> str | None:
    channels = opcode.field(bits, "dmask").bit_count()
    return None if channels == 1 else "invalid image_gather dmask: only one bit must be set"


def _atomic_channels(opcode: Opcode, bits: int, operands: _Operands) -> str | None:
    return None if opcode.field(bits, "dmask") in (1, 3, 15) else "invalid atomic image dmask"


def _dual_banks(may_share: bool, moves_apart: bool, opcode: Opcode, bits: int, operands: _Operands) -> str | None:
    """The halves read the register file in one cycle, so each pair of their sources must lie in two of its banks."""
    is_long = opcode.format.size == 12
    if _registers(opcode, operands, "vdst") & _registers(opcode, operands, "vdst_y"):
        return "the two destinations must be distinct"
    ports: dict[int, list[int]] = {SRC0: [], SRC1: [], SRC2: []}
    for slot, operand in zip(opcode.slots, operands, strict=True):
        if operand.kind is _VGPR and operand.reads:
            ports[SRC2 if operand.writes else slot.port].append(operand.registers)
    if moves_apart and len(operands) == 4:  # two moves
        return None
    for port, masks in ports.items():
        banks = 2 if port == SRC2 and not is_long else 4
        if len(masks) == 2 and not (may_share and masks[0] == masks[1]):
            first, second = ({number % banks for number in registers.members(mask)} for mask in masks)
            if first & second:
                return f"the src{port} operands of the two halves must use different VGPR banks"
    return None


def _scaled_offset(opcode: Opcode, bits: int, operands: _Operands) -> str | None:
    address = opcode.positions.get("vaddr")
    is_wrong = opcode.field(bits, "scale_offset") and address is not None and operands[address].width != 1
    return "scale_offset needs a 32-bit offset in a VGPR" if is_wrong else None


def _buffer_offset(sign: int, opcode: Opcode, bits: int, operands: _Operands) -> str | None:
    """It shares its field with signed offsets, and may not use the highest bit."""
    is_negative = (
        bits & sign and (_registers(opcode, operands, "sbase") | _registers(opcode, operands, "srsrc")).bit_count() == 4
    )
    return "the offset into a buffer must not be negative" if is_negative else None


def _sign_of_offset(opcode: Opcode) -> int:
    place, modifier = opcode.format.places.get("offset"), opcode.format.modifiers.get("offset")
    if place and "offset" in opcode.positions:
        return 1 << place.field.mask.bit_length() - 1
    return 1 << modifier.field.mask.bit_length() - 1 if modifier and modifier.style.startswith("signed") else 0


def constraints_for(opcode: Opcode, target: Target) -> tuple[Constraint, ...]:
    has = opcode.traits
    if has & traits.DUAL and target.wave != 32:
        return (lambda bits, operands: "a dual instruction needs wave32",)
    if has & (traits.SMEM | traits.BUFFER) and (sign := _sign_of_offset(opcode)):
        return (partial(_buffer_offset, sign, opcode), partial(_scaled_offset, opcode))
    if has & traits.IMAGE:
        channels = _atomic_channels if has & traits.ATOMIC else _one_channel
        return (partial(channels, opcode),) if has & (traits.ATOMIC | traits.GATHER) else ()
    if not has & traits.VALU:
        may_scale = has & traits.VMEM and "scale_offset" in opcode.modifiers.masks
        return (partial(_scaled_offset, opcode),) if may_scale else ()
    constraints: list[Constraint] = []
    is_dense = has & traits.MFMA and not has & traits.SPARSE and "scale_a" not in opcode.positions
    if is_dense and opcode.slots[opcode.positions["vdst"]].width > _FREE_ACCUMULATORS:
        constraints.append(partial(_accumulator_overlap, opcode.positions["vdst"], opcode.positions["src2"]))
    if has & traits.DUAL:
        may_share, moves_apart = target.has(Feature.DUAL_SHARES_SOURCES), target.has(Feature.DUAL_MOVES_APART)
        constraints.append(partial(_dual_banks, may_share, moves_apart, opcode))
    return tuple(constraints)
