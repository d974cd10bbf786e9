"""Tells when waves go round a loop that changes nothing, so that others may run until memory changes."""

from __future__ import annotations

import numpy as np

from wavesmith.isa import registers
from wavesmith.machine.batch import FIRST_VECTOR
from wavesmith.machine.waves import Waves

_SCALARS = registers.SCC.bit_length()


class Polling:
    """A loop nearly always counts in a scalar register. So the vector ones are compared only once those repeat."""

    def __init__(self, written: int) -> None:
        self._rows = np.fromiter(registers.members(written & registers.VECTOR), np.int64) - FIRST_VECTOR
        self._last: dict[int, tuple[bytes, int, bytes | None]] = {}  # by the position of a backward jump

    def repeats(self, waves: Waves) -> bool:
        """Whether they are as they were when they last took this jump."""
        scalars = waves.numbers.tobytes() + waves.block(0, _SCALARS).tobytes()
        last, vectors = self._last.get(waves.position), None
        if last is not None and last[:2] == (scalars, waves.launch.changes):
            vectors = waves.batch.vectors[np.ix_(self._rows, waves.numbers)].tobytes()
            if vectors == last[2]:
                return True
        self._last[waves.position] = scalars, waves.launch.changes, vectors
        return False
