"""One instruction: parse, print, encode, decode and validate."""

from wavesmith.codec.codec import Codec, codec_for
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.operands import Operand
from wavesmith.codec.pickling import register_pickling

__all__ = ["Codec", "Instruction", "Opcode", "Operand", "codec_for"]

register_pickling()
