"""Plain 32-bit operands, for the steps that `semantics` has no plan for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import registers
from wavesmith.isa.bit_fields import WHOLE
from wavesmith.isa.operations import Argument
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.step import UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import ARRAYS
from wavesmith.semantics.sources import Source, fetch, sources_of

M0: Final = registers.lowest(registers.M0)
SCC: Final = registers.lowest(registers.SCC)


def words_of(instruction: Instruction, operand: str, count: int = 1) -> list[Source]:
    if (sources := sources_of(instruction, Argument(operand, WHOLE, "b32"), count)) is None:
        raise UnrunnableError("the manuals give no result for these operands")
    return sources


def number_in(instruction: Instruction, operand: str) -> Callable[[Waves], Offsets]:
    """Reads it unsigned, with room to compute."""
    sources = words_of(instruction, operand)
    return lambda waves: fetch(sources, ARRAYS, waves.read)[0].astype(np.int64)


def write_number(waves: Waves, destination: int, value: Offsets) -> None:
    """To a set of scalar registers, low word first."""
    for word, register in enumerate(registers.members(destination)):
        waves.write(register, (value >> 32 * word & ONES).astype(np.uint32))
