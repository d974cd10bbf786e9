"""What a numeric formula is given, and what it gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from wavesmith.codec import Instruction
from wavesmith.isa.operations import Operation
from wavesmith.semantics.arrays import Words


class Call(NamedTuple):
    instruction: Instruction  # for its target, and for modifiers such as clamp and omod
    operation: Operation  # for the types
    mode: int  # the MODE register
    note_inexact: Callable[[], None]  # to say that the hardware's bits may differ from this result's


# Takes the words of each argument, with its half or byte picked and abs and neg applied, unless it is raw. Gives the
# words of the result, a narrow one in the low bits, and then the flag if the opcode writes one. A mask is one flag.
Formula = Callable[[Call, list[list[Words]]], list[Words]]
