"""The waves of a batch that are at one instruction, as that instruction sees them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Final

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.machine.barriers import Barriers
from wavesmith.machine.batch import FIRST_VECTOR, Batch
from wavesmith.machine.faults import Fault
from wavesmith.machine.memory.access import Access, Transfer
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.start import EXEC_LO
from wavesmith.semantics.arrays import Flags, Words
from wavesmith.semantics.sources import LANE

_EXEC: Final = (EXEC_LO, EXEC_LO + 1)


@cache
def lane_numbers(width: int) -> Words:
    return np.arange(width, dtype=np.uint32)[None, :]


class MemoryObserver:
    def accessed(self, waves: Waves, access: Access) -> None:
        """Before memory changes."""

    def transferred(self, waves: Waves, transfer: Transfer) -> None:
        """Before its accesses, and before any register changes."""

    def fetched(self, waves: Waves) -> None:
        """The operand src_lds_direct has its value, and the instruction has yet to use it."""


class Waves:
    """Every array has a row for each wave. What `read` and `block` give may be the registers themselves."""

    def __init__(self, batch: Batch, numbers: Offsets, barriers: Barriers, observers: Sequence[MemoryObserver]) -> None:
        self.batch, self.launch, self.numbers = batch, batch.launch, numbers
        self.barriers, self.observers = barriers, observers
        self.count, self.width, first = len(numbers), batch.launch.shape.wave, int(numbers[0])
        # A slice gives views, where a list of numbers gives copies.
        self.rows: slice | Offsets = slice(first, first + self.count) if numbers[-1] - first < self.count else numbers
        self.position, self.mode, self.banks = (int(one[first]) for one in (batch.positions, batch.modes, batch.banks))
        self._scalars, self._vectors, self._lanes = batch.scalars, batch.vectors, lane_numbers(self.width)
        self.active: Flags | None = None  # the lanes that EXEC enables. None if that is all of them
        self.steps = 0  # that they have begun since `batch.counts` was brought up to date
        self._follow_exec()

    def only(self, chosen: Flags) -> Waves:
        """Some of them, at the same instruction."""
        some = Waves(self.batch, self.numbers[chosen], self.barriers, self.observers)
        some.position, some.steps = self.position, self.steps
        return some

    @property
    def instruction(self) -> Instruction:
        return self.launch.program.instructions[self.position].in_mode(self.banks)

    @property
    def next_address(self) -> int:
        program = self.launch.program
        return self.launch.code_base + program.addresses[self.position] + program.instructions[self.position].size

    def read(self, register: int) -> Words:
        if register >= FIRST_VECTOR:
            return self._vectors[register - FIRST_VECTOR, self.rows]
        return self._lanes if register == LANE else self._scalars[register, self.rows]

    def read_address(self, register: int) -> Offsets:
        """From a pair."""
        return self.read(register + 1).astype(np.int64) << 32 | self.read(register)

    def block(self, first: int, count: int) -> Words:
        """Of consecutive registers, which make the first axis."""
        if first >= FIRST_VECTOR:
            return self._vectors[first - FIRST_VECTOR : first - FIRST_VECTOR + count, self.rows]
        return self._scalars[first : first + count, self.rows]

    def write(self, register: int, words: Words) -> None:
        """A vector register changes in the active lanes only."""
        self.write_lanes(register, words, self.active)

    def write_lanes(self, register: int, words: Words, lanes: Flags | None) -> None:
        if register >= FIRST_VECTOR:
            row = self._vectors[register - FIRST_VECTOR]
            row[self.rows] = words if lanes is None else np.where(lanes, words, row[self.rows])
        else:
            self._scalars[register, self.rows] = words
            if register in _EXEC:
                self._follow_exec()

    def write_all(self, writes: Sequence[tuple[int, Words]], lanes: Flags | None) -> None:
        """At once, so that no value sees the write of another."""
        if len(writes) > 1:
            writes = [(register, words if words.base is None else words.copy()) for register, words in writes]
        for register, words in writes:
            self.write_lanes(register, words, lanes)

    def write_block(self, first: int, words: Words, lanes: Flags | None) -> None:
        """To consecutive vector registers."""
        rows = self._vectors[first - FIRST_VECTOR : first - FIRST_VECTOR + len(words)]
        rows[:, self.rows] = words if lanes is None else np.where(lanes, words, rows[:, self.rows])

    def mask_of(self, lanes: Flags) -> Words:
        """Its one or two words make the first axis."""
        every = np.broadcast_to(lanes, (self.count, self.width))
        return np.ascontiguousarray(np.packbits(every, axis=1, bitorder="little")).view(np.uint32).T[:, :, None]

    def lanes_of(self, first: int) -> Flags:
        """Of the lane mask in a register, or in the pair that it begins."""
        words = np.ascontiguousarray(self._scalars[first : first + self.width // 32, self.rows, 0].T)
        return np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").view(np.bool_)

    def _follow_exec(self) -> None:
        lanes = self.lanes_of(EXEC_LO)
        self.active = None if lanes.all() else lanes

    def note_inexact(self) -> None:
        self.launch.approximate.update(self.instruction.opcode.base.split("::"))

    def report(self, rule: str, message: str, lanes: Flags, addresses: Offsets | None = None, action: str = "") -> None:
        """A fault in these lanes. With a single column, it is one of whole waves."""
        row, lane = map(int, np.argwhere(lanes)[0])
        address = None if addresses is None else int(np.broadcast_to(addresses, lanes.shape)[row, lane]) % 2**64
        witness = self.batch.witness(
            self.position, int(self.numbers[row]), lane if lanes.shape[1] > 1 else None, address, action
        )
        self.launch.faults.add(Fault(rule, message, witness), int(lanes.sum()))
