"""One instruction, free of any position, so that equal ones can be the same object."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Final

from wavesmith.codec.constants import signed
from wavesmith.codec.constraints import constant_bus
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.operands import Operand
from wavesmith.codec.reader import Encoded
from wavesmith.isa import traits
from wavesmith.isa.layouts.schema import MODE_SHIFT, WORD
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


class Instruction(Encoded):
    """An immutable instruction. `str()` gives llvm-mc's text, and `code` the bytes.

    `reads` and `writes` are sets of registers, see `isa.registers`, and `touches` has both. `fault` says why the
    instruction is illegal.
    """

    __slots__ = (
        "_reads", "_text", "bits", "fault", "high", "low", "notes", "opcode", "operands", "touches", "traits",
        "uses_scalars", "writes", "writes_scalars",
    )  # fmt: skip

    def __init__(self, opcode: Opcode, bits: int, size: int) -> None:
        low, high = bits & WORD, bits >> 32
        super().__init__(size)
        self.opcode: Final = opcode
        self.bits: Final = bits
        # The first word and the others. Compiled code keeps these in machine words, which 64 bits would not fit.
        self.low: Final = low
        self.high: Final = high
        self.traits: Final = opcode.traits
        self._text, self._reads = "", -1
        self.notes: Note | None = None
        self.operands: Final[tuple[Operand, ...]] = tuple([slot.operand_in(low, high) for slot in opcode.slots])
        touches, writes, scalars = opcode.touches, opcode.writes, opcode.implicit_scalars
        writes_scalars, uses_scalars = writes != 0, opcode.uses_scalars
        fault: str | None = None
        for operand in self.operands:
            if operand.writes:
                touches = touches | operand.writes if touches else operand.writes
                writes = writes | operand.writes if writes else operand.writes
                writes_scalars = writes_scalars or operand.is_scalar
            elif operand.reads:
                touches = touches | operand.reads if touches else operand.reads
            uses_scalars = uses_scalars or operand.is_scalar
            if operand.takes_bus:
                scalars += 1
            if operand.fault is not None:
                fault = f"{operand.name}: {operand.fault}"
        if opcode.modifiers.has_gaps:
            opcode.modifiers.show(low, high)
        self.writes: Final[int] = writes
        self.writes_scalars: Final = writes_scalars  # any register but a vector one
        self.uses_scalars: Final = uses_scalars  # likewise, but an implicit EXEC does not count
        self.touches: Final = touches
        if 0 < opcode.bus_limit < scalars and not fault:
            fault = constant_bus(opcode, self.operands)
        for constraint in opcode.constraints:
            fault = fault or constraint(bits, self.operands)
        self.fault: Final = fault

    @property
    def reads(self) -> int:
        if self._reads == -1:
            reads = self.opcode.reads | self.preserved if self.traits & traits.SDWA else self.opcode.reads
            for operand in self.operands:
                if operand.reads:
                    reads |= operand.reads
            self._reads = reads
        return self._reads

    def reads_any(self, registers: int) -> bool:
        """Quicker than `reads`, where that is needed for nothing else."""
        if self._reads != -1 or self.traits & traits.SDWA:
            return self.reads & registers != 0
        for operand in self.operands:
            if operand.reads and operand.reads & registers:
                return True
        return self.opcode.reads & registers != 0

    @property
    def preserved(self) -> int:
        """The destination, where SDWA writes a part of it and keeps the rest."""
        keeps = self.traits & traits.SDWA and self.field("dst_unused") == _PRESERVE
        return self.operands[0].writes if keeps and self.field("dst_sel") != WHOLE_REGISTER else 0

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
        return self.high >> MODE_SHIFT - 32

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
        return self.opcode.modifiers.show(self.low, self.high)

    @property
    def immediate(self) -> int:
        """The 16-bit field of an instruction such as s_nop or s_waitcnt."""
        return self.low & 0xFFFF

    @property
    def wait_states(self) -> int:
        return self.immediate % LONGEST_NOP + 1 if self.traits & traits.NOP else 1

    @property
    def branch_offset(self) -> int | None:
        """In bytes from the end of this instruction, if it has a label."""
        has_label = self.traits & (traits.JUMP | traits.BRANCH | traits.CALL) and "simm16" in self.opcode.positions
        return 4 * signed(self.low, 16) if has_label else None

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
        name, second, modifiers = self.opcode.name, self.opcode.second, self.modifiers
        if second:
            first, other = name.split("::")
            return f"{first} {', '.join(operands[:second])} :: {other} {', '.join(operands[second:])}{modifiers}"
        if self.traits & traits.EXPORT:
            name, operands = f"{name} {operands[0]}", operands[1:]
        listed = ", ".join(operands)
        text = f"{name} {listed}{modifiers}" if listed else name + modifiers
        return text.replace(" ", "  ", 1) if self.traits & traits.SPACED else text

    def __repr__(self) -> str:
        return f"<Instruction {self}>"


@lru_cache(100_000)
def _in_mode(instruction: Instruction, mode: int) -> Instruction:
    bits = instruction.bits & _ENCODING | (mode & instruction.mode_mask) << MODE_SHIFT
    return instruction if bits == instruction.bits else Instruction(instruction.opcode, bits, instruction.size)
