"""Which bits of a batch's registers are undefined."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.isa import registers
from wavesmith.isa.entry import preset_registers
from wavesmith.machine.batch import FIRST_VECTOR, Batch
from wavesmith.machine.start import EXEC_LO
from wavesmith.machine.waves import Waves, lane_numbers
from wavesmith.rules.launches.undefined.origins import NO_ORIGIN, Origins, read_here
from wavesmith.rules.launches.undefined.words import NONE, Word, either, spoilt_by
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import Flags, Words, constant

_UNSET: Final = registers.SGPRS | registers.TTMPS | registers.VCC | registers.M0 | registers.SCC | registers.VECTOR


class RegisterShadow:
    """Most registers are wholly defined or wholly unset in all waves, and take a bit. Only the others have arrays."""

    def __init__(self, batch: Batch) -> None:
        self.suspects = _UNSET & ~preset_registers(batch.launch.descriptor)  # all other registers are wholly defined
        self._mixed: dict[int, tuple[Words, Origins]] = {}
        self._size, self._width = batch.size, batch.launch.shape.wave

    def peek(self, waves: Waves, register: int) -> Word:
        """For bits that stay where they are, so that the instruction is not their origin."""
        value = waves.read(register)
        if not self.suspects >> register & 1:
            return Word(value)
        if register not in self._mixed:
            return Word(value, constant(ONES))
        undefined, origins = self._mixed[register]
        return Word(value, undefined[waves.rows].copy(), origins[waves.rows].copy())

    def read(self, waves: Waves, register: int, lanes: Flags | None = None) -> Word:
        """The result holds for these lanes of a vector register only."""
        value = waves.read(register)
        if not self.suspects >> register & 1:
            return Word(value)
        undefined, origins = constant(ONES), NO_ORIGIN
        if register in self._mixed:
            undefined, origins = self._mixed[register][0][waves.rows], self._mixed[register][1][waves.rows]
        undefined = undefined * lanes if lanes is not None and register >= FIRST_VECTOR else undefined.copy()
        if not undefined.any():
            return Word(value)
        here = read_here(waves, None, register, value.shape[1])
        return Word(value, np.broadcast_to(undefined, value.shape), np.where(origins, origins, here))

    def any_of(self, waves: Waves, held: int, lanes: Flags | None = None) -> Word:
        """Undefined in the lanes where any of a set of registers is."""
        return spoilt_by(*(self.read(waves, register, lanes) for register in registers.members(held & self.suspects)))

    def doubt(self, waves: Waves) -> Word:
        """Undefined in the lanes whose bit of EXEC is."""
        if not self.suspects & registers.EXEC:
            return Word(NONE)
        low, high = (self.read(waves, register) for register in (EXEC_LO, EXEC_LO + 1))
        lanes = lane_numbers(waves.width)
        bits = np.asarray(np.where(lanes < 32, low.undefined, high.undefined) >> lanes % 32 & 1, np.uint32)
        return spoilt_by(Word(NONE, bits, np.where(lanes < 32, low.origins, high.origins)))

    def define(self, waves: Waves, written: int, lanes: Flags | None) -> None:
        """A set of registers. The lanes are those of the vector ones."""
        for register in registers.members(written & self.suspects):
            self.write(waves, register, Word(NONE), lanes)

    def write(self, waves: Waves, register: int, word: Word, lanes: Flags | None) -> None:
        is_defined, is_suspect = word.undefined is NONE, self.suspects >> register & 1
        if is_defined and not is_suspect:
            return
        if register < FIRST_VECTOR:
            lanes = None
        if not is_defined or lanes is not None or waves.count < self._size:
            if register not in self._mixed:
                shape = self._size, self._width if register >= FIRST_VECTOR else 1
                self._mixed[register] = np.full(shape, ONES * is_suspect, np.uint32), np.zeros(shape, np.uint64)
            (undefined, origins), rows = self._mixed[register], waves.rows
            undefined[rows] = word.undefined if lanes is None else np.where(lanes, word.undefined, undefined[rows])
            if not is_defined:
                origins[rows] = word.origins if lanes is None else np.where(lanes, word.origins, origins[rows])
            if undefined.any():
                self.suspects |= 1 << register
                return
        self.suspects &= ~(1 << register)
        self._mixed.pop(register, None)

    def write_under_exec(self, waves: Waves, register: int, word: Word, lanes: Flags | None, doubt: Word) -> None:
        """A lane that may or may not have been written is undefined."""
        if doubt.undefined is not NONE and register >= FIRST_VECTOR:
            word = either(doubt, word)
            lanes = None if lanes is None else lanes | (doubt.undefined != 0)
        self.write(waves, register, word, lanes)
