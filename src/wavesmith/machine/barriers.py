"""The barriers of a batch.

Each has an index. Those of the workgroups come first, under the workgroups' own numbers in the batch. Those of the
clusters follow, and then each workgroup's named ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import Final

import numpy as np

from wavesmith.machine.batch import Batch, State
from wavesmith.machine.memory.regions import Offsets

NO_BARRIER: Final = -1
WORKGROUP_BARRIER, CLUSTER_BARRIER = -1, -3  # as instructions number them. The named ones count from 1


class Scope(IntEnum):
    WORKGROUP = 0
    CLUSTER = 1
    NAMED = 2


class BarrierObserver:
    def signalled(self, batch: Batch, position: int, waves: Offsets, barriers: Offsets) -> None:
        """Each wave has arrived at the barrier with that index in the batch."""

    def completed(self, batch: Batch, barriers: Offsets) -> None:
        """All the waves that these expect have arrived, or ended."""

    def passed(self, batch: Batch, waves: Offsets, barriers: Offsets) -> None:
        """The wait of each of these waves is over."""


class Barriers:
    def __init__(self, batch: Batch, observers: Sequence[BarrierObserver]) -> None:
        self._batch, self._observers, self._groups = batch, observers, len(batch.workgroups)
        shape, groups = batch.launch.shape, self._groups
        self.named = min(4 * batch.launch.descriptor["named_barrier_count"], 16)  # for each workgroup
        self._cluster_size = shape.cluster_size
        self._first_named = groups + (self._cluster_size and groups // self._cluster_size)
        self.expected = np.zeros(self._first_named + groups * self.named, np.int64)
        self.expected[:groups], self.expected[groups : self._first_named] = shape.waves, self._cluster_size
        self.arrived = np.zeros_like(self.expected)
        # For each scope and wave: the barrier that it listens to, and whether that has completed since its last wait.
        self._heard: Offsets = np.full((len(Scope), batch.size), NO_BARRIER)
        self._heard[Scope.WORKGROUP] = batch.group_of
        if self._cluster_size:
            self._heard[Scope.CLUSTER] = groups + batch.group_of // self._cluster_size
        self._is_complete = np.zeros(self._heard.shape, np.bool_)
        self._awaited = np.zeros(batch.size, np.int64)  # the scope

    def indices(self, waves: Offsets, numbers: Offsets | int) -> Offsets:
        """Of the barriers that instructions so number. The trap handler's, and those not allocated, have none."""
        if isinstance(numbers, int) and numbers in (WORKGROUP_BARRIER, CLUSTER_BARRIER):
            return np.asarray(self._heard[Scope.WORKGROUP if numbers == WORKGROUP_BARRIER else Scope.CLUSTER, waves])
        named = self._first_named + self._batch.group_of[waves] * self.named + numbers - 1
        return np.where((numbers > 0) & (numbers <= self.named), named, NO_BARRIER)

    def signal(self, waves: Offsets, barriers: Offsets, position: int) -> None:
        for observer in self._observers:
            observer.signalled(self._batch, position, waves, barriers)
        self.arrived += np.bincount(barriers, minlength=len(self.arrived))
        self._complete()

    def wait(self, waves: Offsets, scope: Scope) -> None:
        waves = waves[self._heard[scope, waves] != NO_BARRIER]
        if scope is Scope.WORKGROUP and self._batch.launch.shape.waves == 1:  # it has nobody to wait for
            self._is_complete[scope, waves] = True
        self._batch.states[waves], self._awaited[waves] = State.AT_BARRIER, scope
        self._release()

    def join(self, waves: Offsets, barriers: Offsets) -> None:
        self._heard[Scope.NAMED, waves] = barriers

    def joined(self, waves: Offsets) -> Offsets:
        return np.asarray(self._heard[Scope.NAMED, waves])

    def leave(self, waves: Offsets) -> None:
        """Each has joined one."""
        self.expected -= np.bincount(self.joined(waves), minlength=len(self.expected))
        self._heard[Scope.NAMED, waves] = NO_BARRIER
        self._complete()

    def end(self, waves: Offsets) -> None:
        """A workgroup's barrier does not wait for the waves that have ended, nor a cluster's for such workgroups."""
        self._batch.states[waves] = State.ENDED
        self.expected -= np.bincount(self._batch.group_of[waves], minlength=len(self.expected))
        if self._cluster_size:
            lives = self.expected[: self._groups].reshape(-1, self._cluster_size) > 0
            self.expected[self._groups : self._first_named] = lives.sum(1)
        self._complete()

    def _complete(self) -> None:
        complete = (self.arrived >= self.expected) & (self.expected > 0)
        if complete.any():
            self.arrived[complete] %= self.expected[complete]  # those beyond the member count begin the next round
            self._is_complete |= complete[self._heard] & (self._heard != NO_BARRIER)
            for observer in self._observers:
                observer.completed(self._batch, np.flatnonzero(complete))
            self._release()

    def _release(self) -> None:
        batch = self._batch
        waves = np.flatnonzero(batch.states == State.AT_BARRIER)
        waves = waves[self._is_complete[self._awaited[waves], waves]]
        scopes = self._awaited[waves]
        self._is_complete[scopes, waves], batch.states[waves] = False, State.READY
        for observer in self._observers if len(waves) else ():
            observer.passed(batch, waves, self._heard[scopes, waves])
