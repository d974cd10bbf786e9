"""One instruction, free of any position, so that equal ones can be the same object."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Final

from wavesmith.codec.constants import signed
from wavesmith.codec.constraints import constant_bus
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.operands import Operand
from wavesmith.isa import traits
from wavesmith.isa.layouts.schema import MODE_SHIFT
from wavesmith.isa.operand_kinds import OperandKind

LONGEST_NOP: Final = 16  # the hardware reads four bits of s_nop's operand
_PRESERVE, WHOLE_REGISTER = 2, 6  # as dst_unused, and as dst_sel
_VGPR: Final = OperandKind.VGPR  # a member is slow to look up
_ENCODING: Final = (1 << MODE_SHIFT) - 1


class Note:
    """A link in the chain of what analyses have worked out about an instruction. See `analysis.memo`."""

    __slots__ = ("author", "earlier", "fact")

    def __init__(self, author: object, fact: Any, earlier: Note | None) -> None:
        self.author, self.fact, self.earlier = author, fact, earlier


class Instruction:
    """An immutable instruction. `str()` gives llvm-mc's text, and `code` the bytes.

    `reads` and `writes` are sets of registers, see `isa.registers`, and `touches` has both. `fault` says why the
    instruction is illegal.
    """

    __slots__ = (
        "_modifiers", "_text", "bits", "fault", "notes", "opcode", "operands", "reads", "size", "touches", "traits",
        "writes",
    )  # fmt: skip

    def __init__(self, opcode: Opcode, bits: int, size: int) -> None:
        self.opcode: Final = opcode
        self.bits: Final = bits
        self.size: Final = size
        self.traits: Final = opcode.traits
        self._text = ""
        self.notes: Note | None = None
        reads, writes, scalars = opcode.reads, opcode.writes, opcode.implicit_scalars
        fault: str | None = None
        operands: list[Operand] = []
        for slot in opcode.slots:
            operand = slot.known.get(bits >> slot.shift & slot.key_mask)
            if operand is None:
                operand = slot.decode(bits)
            operands.append(operand)
            if slot.is_read:
                reads |= operand.reads
            if slot.is_written:
                writes = writes | operand.writes if writes else operand.writes
            if operand.takes_bus:
                scalars += 1
            if operand.fault is not None:
                fault = f"{operand.name}: {operand.fault}"
        self.operands: Final[tuple[Operand, ...]] = tuple(operands)
        modifiers = opcode.modifiers
        text = modifiers.texts.get(bits & modifiers.mask)
        self._modifiers = modifiers.show(bits) if text is None else text
        if opcode.traits & traits.SDWA:
            reads |= _preserved(opcode, bits, operands)
        self.reads: Final = reads
        self.writes: Final = writes
        self.touches: Final = reads | writes if writes else reads
        if 0 < opcode.bus_limit < scalars and not fault:
            fault = constant_bus(opcode, self.operands)
        for constraint in opcode.constraints:
            fault = fault or constraint(bits, self.operands)
        self.fault: Final = fault

    @property
    def preserved(self) -> int:
        """The destination, where SDWA writes a part of it and keeps the rest."""
        return _preserved(self.opcode, self.bits, self.operands)

    @property
    def is_data(self) -> bool:
        """No program would have it."""
        return bool(self.fault or self.traits & traits.UNKNOWN or not self.bits)

    @property
    def code(self) -> bytes:
        return (self.bits & _ENCODING).to_bytes(self.size, "little")

    @property
    def mode(self) -> int:
        """The banks of its VGPRs, as the low byte of s_set_vgpr_msb gives them."""
        return self.bits >> MODE_SHIFT

    @property
    def mode_mask(self) -> int:
        """The bits of the mode that matter to it."""
        mask = 0
        for slot, operand in zip(self.opcode.slots, self.operands, strict=True):
            mask |= slot.mode_mask if operand.kind is _VGPR else 0
        return mask

    def in_mode(self, mode: int) -> Instruction:
        """With the registers that its bits mean under that mode."""
        return _in_mode(self, mode) if mode or self.mode else self

    def operand(self, name: str) -> Operand | None:
        position = self.opcode.positions.get(name)
        return None if position is None else self.operands[position]

    def registers(self, *names: str) -> int:
        """Of those of the named operands that it has."""
        mask = 0
        for name in names:
            if (position := self.opcode.positions.get(name)) is not None:
                found = self.operands[position].registers
                mask = mask | found if mask else found
        return mask

    def field(self, name: str) -> int:
        """The bits of a modifier, or 0 where the opcode lacks it."""
        return self.opcode.field(self.bits, name)

    @property
    def modifiers(self) -> str:
        """As printed after the operands, with the blank before each."""
        return self._modifiers

    @property
    def immediate(self) -> int:
        """The 16-bit field of an instruction such as s_nop or s_waitcnt."""
        return self.bits & 0xFFFF

    @property
    def wait_states(self) -> int:
        return self.immediate % LONGEST_NOP + 1 if self.traits & traits.NOP else 1

    @property
    def branch_offset(self) -> int | None:
        """In bytes from the end of this instruction, if it has a label."""
        has_label = self.traits & (traits.JUMP | traits.BRANCH | traits.CALL) and "simm16" in self.opcode.positions
        return 4 * signed(self.bits, 16) if has_label else None

    @property
    def passes(self) -> int:
        """Of a matrix instruction. Among several figures in the table, the widest element of A and B decides."""
        passes = self.opcode.passes
        if len(passes) < 2:
            return passes[0] if passes else 0
        formats = ("cbsz", "blgp") if self.traits & traits.MFMA else ("matrix_a_fmt", "matrix_b_fmt")
        widest = min(map(self.field, formats))  # 0 and 1 have 8 bits, 2 and 3 have 6, and 4 has 4
        return passes[-1 if widest < 2 else -2 if widest < 4 else 0]

    def __str__(self) -> str:
        if not self._text:
            self._text = self.text()
        return self._text

    def text(self) -> str:
        """As `str()`, and not kept."""
        if self.traits & traits.UNKNOWN:
            return f"{self.opcode.name} 0x{self.code[::-1].hex()}"
        return self.spelt([operand.text for operand in self.operands])

    def spelt(self, operands: list[str]) -> str:
        """Its text, with these in place of its operands."""
        name, second = self.opcode.name, self.opcode.second
        if second:
            first, other = name.split("::")
            return f"{first} {', '.join(operands[:second])} :: {other} {', '.join(operands[second:])}{self._modifiers}"
        if self.traits & traits.EXPORT:
            name, operands = f"{name} {operands[0]}", operands[1:]
        listed = ", ".join(operands)
        text = f"{name} {listed}{self._modifiers}" if listed else name + self._modifiers
        return text.replace(" ", "  ", 1) if self.traits & traits.SPACED else text

    def __repr__(self) -> str:
        return f"<Instruction {self}>"


def _preserved(opcode: Opcode, bits: int, operands: Sequence[Operand]) -> int:
    keeps = opcode.field(bits, "dst_unused") == _PRESERVE and opcode.field(bits, "dst_sel") != WHOLE_REGISTER
    return operands[0].writes if keeps else 0


@lru_cache(100_000)
def _in_mode(instruction: Instruction, mode: int) -> Instruction:
    bits = instruction.bits & _ENCODING | (mode & instruction.mode_mask) << MODE_SHIFT
    return instruction if bits == instruction.bits else Instruction(instruction.opcode, bits, instruction.size)
