"""The code of one source file or code object, in the form that analyses take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from wavesmith.codec import Instruction
from wavesmith.isa.targets import Target


class Origin(NamedTuple):
    """Where in the source an instruction was written."""

    file: str
    line: int
    text: str  # the line as its author wrote it


class Entry(NamedTuple):
    """A place where execution can start."""

    name: str
    index: int  # of its first instruction
    is_kernel: bool  # else a function, which is called and returns


class Program(NamedTuple):
    """Instructions carry no position, so theirs are kept in parallel sequences."""

    file: str
    target: Target
    instructions: list[Instruction]
    addresses: Sequence[int]  # ascending, with a gap where one section ends and another begins
    origins: Sequence[Origin] | None  # None for a binary
    entries: list[Entry]  # by index; code before the first one starts at instruction 0
