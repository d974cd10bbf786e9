"""Who made an access, and when, in one number. A later access has a greater one, and 0 stands for none."""

from __future__ import annotations

from enum import IntEnum
from typing import Final

import numpy as np
from numpy.typing import NDArray

Stamps = NDArray[np.int64]

WAVE_SHIFT, TIME_SHIFT = 6, 33  # the lane lies below the wave, whose number is that in the whole launch
LANE_MASK: Final = (1 << WAVE_SHIFT) - 1
AGREED: Final = 1 << TIME_SHIFT - 1  # of a write: another wave wrote the same bytes too
WAVE_MASK: Final = AGREED - 1 - LANE_MASK


def wave_of(stamps: Stamps) -> Stamps:
    return (stamps & WAVE_MASK) >> WAVE_SHIFT


class Role(IntEnum):
    READ = 0
    WRITE = 1
    UPDATE = 2  # an atomic, or a store that acts as one
    ACQUIRE = 3  # an atomic on a flag, whose result the wave takes


class History:
    """What was done at each time. Time moves on by one for each access of an instruction, in all its waves at once."""

    def __init__(self) -> None:
        self.now = 0
        self._rows = np.zeros((3, 1024), np.int32)

    def add(self, position: int, queue: int, role: Role) -> int:
        self.now += 1
        if self.now == self._rows.shape[1]:
            self._rows = np.concatenate([self._rows, np.zeros_like(self._rows)], axis=1)
        self._rows[:, self.now] = position, queue, role
        return self.now

    def positions(self, stamps: Stamps) -> NDArray[np.int32]:
        return self._row(0, stamps)

    def queues(self, stamps: Stamps) -> NDArray[np.int32]:
        return self._row(1, stamps)

    def roles(self, stamps: Stamps) -> NDArray[np.int32]:
        return self._row(2, stamps)

    def _row(self, row: int, stamps: Stamps) -> NDArray[np.int32]:
        found: NDArray[np.int32] = self._rows[row, stamps >> TIME_SHIFT]
        return found
