"""All that the waves of one launch share."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from wavesmith.isa.descriptor import Descriptor
from wavesmith.machine.faults import Faults
from wavesmith.machine.memory.regions import GlobalMemory, Region
from wavesmith.program import Entry, Program

Size = tuple[int, int, int]


class Shape(NamedTuple):
    grid: Size  # in workgroups
    block: Size  # in lanes
    wave: int
    lds: int  # bytes for each workgroup
    scratch: int  # and for each lane

    @property
    def workgroups(self) -> int:
        return prod(self.grid)

    @property
    def lanes(self) -> int:
        return prod(self.block)

    @property
    def waves(self) -> int:
        """Of one workgroup."""
        return -(-self.lanes // self.wave)

    def workgroup_id(self, number: int) -> Size:
        width, height, _ = self.grid
        return number % width, number // width % height, number // width // height


class Launch:
    def __init__(
        self,
        program: Program,
        kernel: Entry,
        descriptor: Descriptor,
        shape: Shape,
        memory: GlobalMemory,
        code_base: int,
        arguments: Region,
        packet: Region,
    ) -> None:
        self.program, self.kernel, self.descriptor, self.target = program, kernel, descriptor, descriptor.target
        self.shape, self.memory, self.arguments, self.packet = shape, memory, arguments, packet
        self.code_base = code_base  # what is added to an address of the program, to give its place in memory
        self.faults = Faults()
        self.approximate: set[str] = set()
        self.instructions = 0
        self.dropped_stores = 0  # the lanes of stores and atomics that a buffer's range check has cut short
        self.changes = 0  # counts the writes to memory, after which a wave that polls may see something new

    def place_of(self, position: int) -> str:
        origin = self.program.origin(position)
        return (
            f"{origin.file}:{origin.line}" if origin else f"{self.program.file}:{self.program.addresses[position]:#x}"
        )
