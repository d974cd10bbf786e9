"""Proves that a wave will never leave a loop, long before it reaches the limit on its instructions.

If the registers that decide its branches, and those that they are made from, come back to the values that they had,
then it takes the same way again. Pointers and sums may go on changing.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Gap
from wavesmith.machine.batch import FIRST_VECTOR, Batch
from wavesmith.machine.events import Observer
from wavesmith.machine.steps import barriers, wave_state
from wavesmith.machine.waves import Waves

_OUTSIDE: Final = registers.pseudo(0)  # stands for memory, clocks and the other waves
_ASKS_OUTSIDE: Final = frozenset([*barriers.PLANNERS, *wave_state.PLANNERS])
_STEERS: Final = traits.INDEXED | traits.SETREG | traits.SET_VSKIP  # what later instructions read, write or compute


class Probe(Observer):
    """Follows one wave for a number of steps, from where it stands."""

    def __init__(self, batch: Batch, wave: int, steps: int) -> None:
        self.wave, self._batch, self._left = wave, batch, steps
        self._start = tuple(int(one[wave]) for one in (batch.positions, batch.modes, batch.banks))
        self._scalars, self._vectors = batch.scalars[:, wave].copy(), batch.vectors[:, wave].copy()
        self._origins: dict[int, int] = {}  # for each register that has been written, those at the start that made it
        self._deciding = 0  # the registers at the start on which a branch has depended
        self._last, self._jump = -1, -1  # the wave's latest position, and that of its outermost backward jump
        self._seen: tuple[Waves | None, bool] = None, False
        self.endless_at: int | None = None

    @property
    def is_independent(self) -> bool:
        """Whether the wave has gone its way whatever the others did, so that it cannot be waiting for one."""
        return self._last >= 0 and not self._deciding & _OUTSIDE

    @property
    def is_over(self) -> bool:
        return self._left <= 0 or self.endless_at is not None or bool(self._deciding & _OUTSIDE)

    def before(self, waves: Waves) -> None:
        if self._seen[0] is not waves:
            self._seen = waves, self.wave in waves.numbers
        if not self._seen[1] or self.is_over:
            return
        if waves.position <= self._last:
            self._jump = max(self._jump, self._last)
        if self._last >= 0 and (waves.position, waves.mode, waves.banks) == self._start and self._has_come_back():
            self.endless_at = self._jump
        self._last, self._left = waves.position, self._left - 1
        if waves.instruction.traits & _STEERS or waves.mode & (wave_state.INDEX_MODE | wave_state.VSKIP):
            self._deciding |= _OUTSIDE
        self._follow(waves.instruction)

    def _follow(self, instruction: Instruction) -> None:
        kind, reads, operation = instruction.traits, instruction.reads, instruction.opcode.operation
        reads |= registers.VCC * bool(reads & registers.VCCZ) | registers.EXEC * bool(reads & registers.EXECZ)
        if kind & (traits.VALU | traits.KEEPS_REST):  # inactive lanes and other halves keep their values
            reads |= registers.EXEC | instruction.writes & (-1 if kind & traits.KEEPS_REST else registers.VECTOR)
        is_computed = kind & (traits.SALU | traits.VALU) and not reads & registers.LDS_DIRECT
        is_computed = is_computed and (isinstance(operation, Gap) or operation.name not in _ASKS_OUTSIDE)
        origin = registers.traced(reads, self._origins) if is_computed else _OUTSIDE
        if kind & (traits.BRANCH | traits.INDIRECT):
            self._deciding |= origin
        self._origins.update(dict.fromkeys(registers.members(instruction.writes), origin))

    def _has_come_back(self) -> bool:
        compared, fresh = 0, self._deciding
        while fresh:
            if fresh & _OUTSIDE or not all(map(self._is_unchanged, registers.members(fresh))):
                return False
            compared |= fresh
            fresh = registers.traced(fresh, self._origins) & ~compared
        return True

    def _is_unchanged(self, register: int) -> bool:
        if register < FIRST_VECTOR:
            return bool(self._scalars[register, 0] == self._batch.scalars[register, self.wave, 0])
        row = register - FIRST_VECTOR
        return np.array_equal(self._vectors[row], self._batch.vectors[row, self.wave])
