"""The state of some workgroups that run side by side."""

from __future__ import annotations

from enum import IntEnum
from typing import Final

import numpy as np

from wavesmith.isa import registers
from wavesmith.machine.faults import Witness
from wavesmith.machine.launch import Launch
from wavesmith.machine.memory.regions import Region, Space

FIRST_VECTOR: Final = registers.FILE_BASES["a"]
_VECTOR_ROWS: Final = registers.VECTOR.bit_length() - FIRST_VECTOR


class State(IntEnum):
    READY = 0
    AT_BARRIER = 1
    POLLING = 2  # it goes round a loop that changes nothing, until memory does
    ENDED = 3


class Batch:
    """Waves are numbered workgroup by workgroup. A register's row is its bit number in `isa.registers`."""

    def __init__(self, launch: Launch, workgroups: range) -> None:
        shape = launch.shape
        self.launch, self.workgroups = launch, workgroups
        self.size = size = len(workgroups) * shape.waves
        self.group_of = np.arange(size) // shape.waves
        self.scalars = np.zeros((FIRST_VECTOR, size, 1), np.uint32)
        # The rows that no instruction touches are never given memory by the system.
        self.vectors = np.zeros((_VECTOR_ROWS, size, shape.wave), np.uint32)
        self.positions = np.full(size, launch.kernel.position)
        self.states = np.full(size, State.READY, np.uint8)
        # Waves run together only while they agree in these two, so that an instruction is planned once for them.
        self.modes = np.zeros(size, np.int64)  # the MODE register
        self.banks = np.zeros(size, np.int64)  # as s_set_vgpr_msb gives them
        self.counts = np.zeros(size, np.int64)  # of instructions
        self.lds = Region("LDS", np.zeros(len(workgroups) * shape.lds, np.uint8), Space.LDS, shape.lds)
        scratch = np.zeros(size * shape.wave * shape.scratch, np.uint8)
        self.scratch = Region("scratch", scratch, Space.SCRATCH, shape.scratch)

    def witness(
        self, position: int, wave: int, lane: int | None = None, address: int | None = None, action: str = ""
    ) -> Witness:
        group, number = divmod(wave, self.launch.shape.waves)
        return Witness(position, self.launch.shape.workgroup_id(self.workgroups[group]), number, lane, address, action)
