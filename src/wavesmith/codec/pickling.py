"""An instruction is pickled and copied as its bytes, with what it takes to decode them to the same again."""

import copyreg
from collections.abc import Callable

from wavesmith.codec.codec import codec_for
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import DATA_BYTE, DATA_WORD
from wavesmith.isa.targets import target_named


def register_pickling() -> None:
    """Here and not as a method, since an instruction cannot import the decoder that makes it."""
    copyreg.pickle(Instruction, _reduced)


def _reduced(instruction: Instruction) -> tuple[Callable[..., Instruction], tuple[object, ...]]:
    if (target := instruction.opcode.target) is None:
        return _data, (instruction.code,)
    return _decoded, (instruction.code, target.name, target.wave, instruction.mode)


def _decoded(code: bytes, processor: str, wave: int, mode: int) -> Instruction:
    return codec_for(target_named(processor).in_wave(wave)).decode(code)[0].in_mode(mode)


def _data(code: bytes) -> Instruction:
    return Instruction(DATA_BYTE if len(code) == 1 else DATA_WORD, int.from_bytes(code, "little"), len(code))
