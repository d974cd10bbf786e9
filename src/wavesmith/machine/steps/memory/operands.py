"""Reads and writes the registers of a memory instruction."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import registers
from wavesmith.isa.bit_fields import WHOLE
from wavesmith.isa.operations import Argument
from wavesmith.isa.targets import Target
from wavesmith.machine.batch import FIRST_VECTOR
from wavesmith.machine.memory.access import Reach, Verb
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arrays import ARRAYS, Flags, Words
from wavesmith.semantics.sources import fetch, sources_of

# Gives the places that these lanes reach, and reports those that reach none.
Where = Callable[[Waves, Verb, Flags | None], Reach]
Reader = Callable[[Waves], Offsets | int]
M0 = registers.lowest(registers.M0)


def target_of(instruction: Instruction) -> Target:
    assert instruction.opcode.target
    return instruction.opcode.target


def registers_of(instruction: Instruction, *names: str) -> tuple[int, ...]:
    return tuple(bit for name in names for bit in registers.members(instruction.registers(name)))


def number_reader(instruction: Instruction, name: str, *, is_signed: bool = False, scale: int = 1) -> Reader:
    """Of an operand of one word or two. One that is absent or `off` is 0."""
    operand, held = instruction.operand(name), registers_of(instruction, name)
    if len(held) == 2:
        return lambda waves: waves.read_address(held[0])
    if not (sources := operand and sources_of(instruction, Argument(name, WHOLE, "u32"))):
        return lambda _: 0

    def read(waves: Waves) -> Offsets:
        word = fetch(sources, ARRAYS, waves.read)[0]
        number = (word.view(np.int32) if is_signed else word).astype(np.int64)
        return number if scale == 1 else number * scale

    return read


def read_words(waves: Waves, sources: tuple[int, ...]) -> Words:
    if sources and sources == tuple(range(sources[0], sources[0] + len(sources))):
        return waves.block(sources[0], len(sources))
    return np.stack([waves.read(register) for register in sources])


def write_words(waves: Waves, destinations: tuple[int, ...], words: Words, lanes: Flags | None, kept: int = 0) -> None:
    """The registers are consecutive. Those beyond the words get the status of a load that met no fault, which is 0."""
    if kept:
        words[-1] |= waves.read(destinations[len(words) - 1]) & kept
    if len(destinations) > len(words):
        words = np.concatenate([words, np.zeros_like(words[:1])])
    if destinations and destinations[0] >= FIRST_VECTOR:
        waves.write_block(destinations[0], words, lanes)
    else:
        for register, word in zip(destinations, words, strict=False):
            waves.write(register, word)
