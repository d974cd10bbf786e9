"""The barriers of a batch. Each workgroup has one, whose index is the workgroup's own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wavesmith.machine.batch import Batch, State
from wavesmith.machine.memory.regions import Offsets


class BarrierObserver:
    def signalled(self, batch: Batch, position: int, waves: Offsets, barriers: Offsets) -> None:
        """Each wave has arrived at the barrier with that index in the batch."""

    def completed(self, batch: Batch, barriers: Offsets) -> None:
        """All the waves that these expect have arrived, or ended."""

    def passed(self, batch: Batch, waves: Offsets, barriers: Offsets) -> None:
        """The wait of each of these waves is over."""


class Barriers:
    def __init__(self, batch: Batch, observers: Sequence[BarrierObserver]) -> None:
        self._batch, self._observers, groups = batch, observers, len(batch.workgroups)
        self._expected = np.full(groups, batch.launch.shape.waves)
        self._arrived = np.zeros(groups, np.int64)
        self._is_complete = np.zeros(batch.size, np.bool_)  # for each wave, since its last wait

    def signal(self, waves: Offsets, position: int) -> None:
        for observer in self._observers:
            observer.signalled(self._batch, position, waves, self._batch.group_of[waves])
        self._arrived += np.bincount(self._batch.group_of[waves], minlength=len(self._arrived))
        self._complete()

    def wait(self, waves: Offsets) -> None:
        self._batch.states[waves] = State.AT_BARRIER
        self._release()

    def end(self, waves: Offsets) -> None:
        """A barrier does not wait for the waves that have ended."""
        self._batch.states[waves] = State.ENDED
        self._expected -= np.bincount(self._batch.group_of[waves], minlength=len(self._expected))
        self._complete()

    def _complete(self) -> None:
        complete = (self._arrived >= self._expected) & (self._arrived > 0)
        if complete.any():
            self._arrived[complete] = 0
            self._is_complete |= complete[self._batch.group_of]
            for observer in self._observers:
                observer.completed(self._batch, np.flatnonzero(complete))
            self._release()

    def _release(self) -> None:
        batch = self._batch
        waves = np.flatnonzero(self._is_complete & (batch.states == State.AT_BARRIER))
        self._is_complete[waves], batch.states[waves] = False, State.READY
        for observer in self._observers if len(waves) else ():
            observer.passed(batch, waves, batch.group_of[waves])
