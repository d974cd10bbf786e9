"""The decoder and the parser of one target, which share its opcodes."""

from __future__ import annotations

from functools import cache

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.decoder import Decoder
from wavesmith.codec.folding import Folder
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.parser import Parser
from wavesmith.errors import StatementError
from wavesmith.isa import traits
from wavesmith.isa.processors import Processor
from wavesmith.isa.targets import Target


class Codec:
    def __init__(self, target: Target) -> None:
        self.opcodes = Opcodes(target)
        self.layout = self.opcodes.layout
        self.decoder = Decoder(self.opcodes)
        self.decode = self.decoder.decode
        self.parser = Parser(self.opcodes)
        self.parse = self.parser.parse
        self.folder = Folder(self.opcodes)

    def hidden_bits(self, instruction: Instruction) -> int | None:
        """The bits in which it differs from what its text assembles to. None if no text gives it."""
        opcode = instruction.opcode
        if opcode.has_banks and instruction.mode:
            instruction = instruction.in_mode(0)
        if instruction.fault or instruction.traits & traits.UNKNOWN:
            return None
        has_odd_bits = opcode.ignored != 0 and (instruction.bits ^ opcode.fixed) & opcode.ignored != 0
        is_doubtful = not opcode.slots or opcode.modifiers.lossy or opcode.is_second_choice or has_odd_bits
        for operand in instruction.operands:
            is_doubtful = is_doubtful or operand.lossy
        if not is_doubtful:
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
