"""The decoder and the parser of one target, which share its opcodes."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.decoder import Decoder
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.operands import UndecodableError
from wavesmith.deferred import NO_SYMBOLS, Scope
from wavesmith.errors import StatementError
from wavesmith.isa import traits
from wavesmith.isa.processors import Processor
from wavesmith.isa.targets import Target

if TYPE_CHECKING:
    from wavesmith.codec.parser import Fixup, Parser


class Codec:
    def __init__(self, target: Target) -> None:
        self.opcodes = Opcodes(target)
        self.layout = self.opcodes.layout
        self.decoder = Decoder(self.opcodes)
        self.decode = self.decoder.decode
        self._parser: Parser | None = None

    @property
    def parser(self) -> Parser:
        """Most work on binaries never needs it."""
        if self._parser is None:
            from wavesmith.codec import parser

            self._parser = parser.Parser(self.opcodes)
        return self._parser

    def parse(self, text: str, scope: Scope = NO_SYMBOLS) -> tuple[Instruction, Fixup | None]:
        return self.parser.parse(text, scope)

    def hidden_bits(self, instruction: Instruction) -> int | None:
        """The bits in which it differs from what its text assembles to. None if no text gives it."""
        opcode = instruction.opcode
        if instruction.mode:
            instruction = instruction.in_mode(0)
        if instruction.fault or instruction.traits & traits.UNKNOWN:
            return None
        odd_bits = (instruction.bits ^ opcode.fixed) & opcode.ignored if opcode.ignored else 0
        is_bare_valu = not opcode.slots and instruction.traits & traits.VALU  # its encodings all have one text
        is_doubtful = is_bare_valu or opcode.modifiers.lossy or opcode.is_second_choice
        if not (is_doubtful or odd_bits & ~opcode.idle or any(operand.lossy for operand in instruction.operands)):
            return odd_bits
        try:
            again = self.parse(str(instruction))[0]
        except StatementError:
            return None
        fits = again.size == instruction.size and str(again) == str(instruction)
        return again.bits ^ instruction.bits if fits else None

    def plain_text(self, opcode: Opcode, low: int, high: int, indent: str) -> str | None:
        """The text of most instructions, without making one. None wherever it might be illegal, or hide bits."""
        modifiers = opcode.modifiers
        if not opcode.is_regular or modifiers.lossy or opcode.is_second_choice:
            return None
        if opcode.ignored and ((low | high << 32) ^ opcode.fixed) & opcode.ignored:
            return None
        text, scalars = "", opcode.implicit_scalars
        try:
            for slot in opcode.slots:
                operand = slot.operand_in(low, high)
                if operand.lossy or operand.fault is not None or not operand.text:
                    return None
                if operand.takes_bus:
                    scalars += 1
                text = f"{text}, {operand.text}" if text else operand.text
            text = f"{indent}{opcode.name} {text}{modifiers.show(low, high)}"
        except UndecodableError:
            return None
        if 0 < opcode.bus_limit < scalars:
            return None
        if opcode.constraints:
            operands = tuple([slot.operand_in(low, high) for slot in opcode.slots])
            if any(constraint(low | high << 32, operands) is not None for constraint in opcode.constraints):
                return None
        return text

    def with_hidden_bits(self, instruction: Instruction, bits: int) -> Instruction:
        if not bits >> 8 * instruction.size:
            changed, *others = self.decode((instruction.bits ^ bits).to_bytes(instruction.size, "little"))
            if not others and str(changed) == str(instruction):
                return changed
        raise StatementError("the bits in this line's comment would change what it says; delete that comment")


def codec_for(target: Target) -> Codec:
    return _codec(target.processor, target.wave)


@cache
def _codec(processor: Processor, wave: int) -> Codec:
    return Codec(Target(processor.name, processor, wave))
