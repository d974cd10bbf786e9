"""One instruction: parse, print, encode, decode and validate."""

from __future__ import annotations

from functools import cache

from wavesmith.codec.decoder import Decoder
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import Opcode, Opcodes
from wavesmith.codec.operands import Operand
from wavesmith.codec.parser import Fixup, FixupKind, Parser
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


def codec_for(target: Target) -> Codec:
    return _codec(target.processor, target.wave)


@cache
def _codec(processor: Processor, wave: int) -> Codec:
    return Codec(Target(processor.name, processor, wave))
