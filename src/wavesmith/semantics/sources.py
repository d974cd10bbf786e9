"""Where the words that an operation takes come from."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import Final

from wavesmith.codec import Instruction, Operand
from wavesmith.codec.constants import float_bits, inline_float, signed
from wavesmith.isa import registers
from wavesmith.isa.bit_fields import BitField
from wavesmith.isa.features import Feature
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.isa.operations import Argument
from wavesmith.semantics.arithmetic import INTEGERS, ONES, Arithmetic, Word
from wavesmith.semantics.bitwise import field, is_zero

LANE: Final = registers.PSEUDO.bit_length() - 1  # is read like a register, and holds the lane's number
SHUFFLED: Final = 1 << 12  # added to a register, gives it as DPP has moved it between lanes
# Each is read like a pair of registers, and holds an address that the launch chooses.
APERTURES: Final = {
    name: registers.pseudo(16 + 2 * index).bit_length() - 1
    for index, name in enumerate(("src_shared_base", "src_shared_limit", "src_private_base", "src_private_limit"))
}
_STYLES: Final = {"f16": "e", "bf16": "b", "f32": "f", "f64": "d"}
_SUMMARIES: Final = {registers.VCCZ: registers.VCC, registers.EXECZ: registers.EXEC}
_NUMBERED: Final = (OperandKind.VGPR, OperandKind.SGPR)
_SHORT_LITERAL: Final = 4  # bytes


class Kind(Enum):
    CONSTANT = auto()
    REGISTER = auto()
    PAIR_IS_ZERO = auto()  # src_vccz and src_execz, by the low register of the pair
    SHUFFLED = auto()
    APERTURE = auto()
    PC = auto()  # 0 is the low word of the next instruction's address, and 1 the high


class Source:
    """One word. `parts` are the fields to take of it, each of the one before."""

    __slots__ = ("kind", "number", "parts")

    def __init__(self, kind: Kind, number: int, parts: tuple[BitField, ...] = ()) -> None:
        self.kind: Final = kind
        self.number: Final = number
        self.parts: Final = parts

    def shuffled(self) -> Source:
        return Source(Kind.SHUFFLED, self.number, self.parts)

    def narrowed(self, part: BitField) -> Source:
        if part.width >= 32:
            return self
        if self.kind is Kind.CONSTANT:
            return Source(Kind.CONSTANT, field(INTEGERS, self.number, part.offset, part.width, part.is_signed))
        if self.parts and (both := self.parts[-1].then(part)):
            return Source(self.kind, self.number, (*self.parts[:-1], both))
        return Source(self.kind, self.number, (*self.parts, part))


def sources_of(instruction: Instruction, argument: Argument, count: int = 0) -> list[Source] | None:
    """The argument's whole words. None where they lie in no register that a program can follow."""
    name, count = argument.name, count or (2 if argument.part.width == 64 else 1)
    if name.isdigit():
        return [Source(Kind.CONSTANT, int(name))]
    if name == "lane":
        return [Source(Kind.REGISTER, LANE)]
    if name == "pc":
        return [Source(Kind.PC, 0), Source(Kind.PC, 1)]
    if name in instruction.opcode.modifiers.masks:
        return [Source(Kind.CONSTANT, instruction.field(name))]
    if (operand := instruction.operand(name)) is None:
        implicit = _registers(instruction.opcode.reads & registers.named(name))
        return implicit if argument.is_mask or len(implicit) == count else None
    if operand.value is not None:
        value = _constant(instruction, operand, operand.value, argument)
        return [Source(Kind.CONSTANT, value & ONES), Source(Kind.CONSTANT, value >> 32 & ONES)][:count]
    if operand.kind in _NUMBERED:
        return _registers(operand.registers)
    zero = Source(Kind.CONSTANT, 0)
    if operand.kind is OperandKind.NULL:
        return [zero] * count
    if operand.registers == registers.SCC:
        return [*_registers(registers.SCC), zero][:count]
    if operand.registers in _SUMMARIES:
        return [Source(Kind.PAIR_IS_ZERO, registers.lowest(_SUMMARIES[operand.registers])), zero][:count]
    if operand.kind in (OperandKind.APERTURE, OperandKind.STATUS):
        first = operand.registers.bit_length() - operand.width if operand.registers else APERTURES.get(operand.text)
        return None if first is None else [Source(Kind.APERTURE, first + word) for word in range(count)]
    return _registers(registers.LDS_DIRECT if operand.kind is OperandKind.LDS_DIRECT else operand.registers)


def _registers(mask: int) -> list[Source]:
    return [Source(Kind.REGISTER, bit) for bit in registers.members(mask)]


def has_wide_bf16_constants(instruction: Instruction) -> bool:
    """An inline float is then that of f32, and op_sel must pick its high half."""
    target = instruction.opcode.target
    return bool(target and target.has(Feature.BF16_IN_HIGH_HALF)) and "op_sel" in instruction.opcode.modifiers.masks


def _constant(instruction: Instruction, operand: Operand, value: int, argument: Argument) -> int:
    """A literal of 32 bits is the high half of a double, and has its sign extended only for a signed operand."""
    if operand.kind is OperandKind.INLINE and (number := inline_float(value)) is not None and not argument.is_raw:
        if argument.type == "bf16" and has_wide_bf16_constants(instruction):
            return float_bits(number, "b") << 16
        return float_bits(number, _STYLES.get(argument.type, "d" if argument.part.width == 64 else "f"))
    is_short = operand.kind is OperandKind.LITERAL and instruction.size - instruction.opcode.size == _SHORT_LITERAL
    if is_short and argument.type == "f64":
        return value << 32
    return signed(value, 32) if is_short and argument.part.is_signed else value


def fetch(sources: list[Source], a: Arithmetic[Word], read: Callable[[int], Word], next_address: int = 0) -> list[Word]:
    words = []
    for source in sources:
        if source.kind is Kind.REGISTER or source.kind is Kind.APERTURE:
            word = read(source.number)
        elif source.kind is Kind.CONSTANT:
            word = a.constant(source.number)
        elif source.kind is Kind.SHUFFLED:
            word = read(source.number + SHUFFLED)
        elif source.kind is Kind.PC:
            word = a.address(next_address)[source.number]
        else:
            word = is_zero(a, read(source.number), read(source.number + 1))
        for part in source.parts:
            word = field(a, word, part.offset, part.width, part.is_signed)
        words.append(word)
    return words
