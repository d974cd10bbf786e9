"""What an instruction is planned into."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

from wavesmith.codec import Instruction
from wavesmith.isa.operations import Operation
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.waves import Waves


class Onward(Enum):
    REGROUP = auto()  # to the next instruction, but the states or modes of the waves have changed


# None goes on to the next instruction. A number, or one for each wave, is the position to jump to.
Step = Callable[[Waves], int | Offsets | Onward | None]
Planner = Callable[[Instruction, Operation], Step]


class UnrunnableError(Exception):
    """Says why. The scheduler adds the instruction and its line."""


def first_of(instruction: Instruction, operand: str) -> int:
    """The bit number of an operand's first register, or -1 where it has none."""
    mask = instruction.registers(operand)
    return (mask & -mask).bit_length() - 1
