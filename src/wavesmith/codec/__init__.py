"""One instruction: parse, print, encode, decode and validate."""

from __future__ import annotations

from functools import cache

from wavesmith.codec.decoder import Decoder
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import Opcode, Opcodes
from wavesmith.codec.operands import Operand
from wavesmith.codec.parser import Fixup, FixupKind, Parser
from wavesmith.errors import StatementError
from wavesmith.isa import traits
from wavesmith.isa.targets import Processor, Target

__all__ = ["Codec", "Fixup", "FixupKind", "Instruction", "Opcode", "Operand", "codec_for"]


class Codec:
    def __init__(self, target: Target) -> None:
        self.opcodes = Opcodes(target)
        self.layout = self.opcodes.layout
        self.decode = Decoder(self.opcodes).decode
        parser = Parser(self.opcodes)
        self.parse = parser.parse
        self.parsed = parser.parsed
        self.forms = parser.forms

    def hidden_bits(self, instruction: Instruction) -> int | None:
        """The bits in which it differs from what its text assembles to. None if no text gives it."""
        opcode, instruction = instruction.opcode, instruction.in_mode(0)
        if instruction.fault or instruction.traits & traits.UNKNOWN:
            return None
        is_plain = (
            opcode.slots and not opcode.modifiers.lossy and not (instruction.bits ^ opcode.fixed) & opcode.ignored
        )
        if is_plain and not any([operand.lossy for operand in instruction.operands]):
            return 0
        try:
            again = self.parse(str(instruction))[0]
        except StatementError:
            return None
        fits = again.size == instruction.size and str(again) == str(instruction)
        return again.bits ^ instruction.bits if fits else None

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
