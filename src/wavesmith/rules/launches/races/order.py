"""What orders the accesses of the waves in a batch, whichever of them the scheduler ran first."""

from __future__ import annotations

from collections.abc import Collection
from typing import Final

import numpy as np

from wavesmith.machine.batch import Batch
from wavesmith.machine.memory.regions import Offsets
from wavesmith.rules.launches.races.counters import ISSUED, Counters, Queues
from wavesmith.rules.launches.races.releases import Horizon, Release, joined
from wavesmith.rules.launches.races.stamps import TIME_SHIFT, History, Stamps, wave_of
from wavesmith.semantics.arrays import Flags

_BARRIERS: Final = 18  # for each workgroup: its own, its cluster's, and the named ones


class Order:
    """A party is the waves that can share a barrier: a workgroup, or a cluster of them.

    `_known[wave, member, queue]` is the time up to which the wave knows that member's accesses in the queue to be over.
    """

    def __init__(self, batch: Batch, queues: Queues, history: History) -> None:
        shape = batch.launch.shape
        self.first_wave = batch.workgroups.start * shape.waves
        self.counters, self._history = Counters(queues, batch.size), history
        self._party, self._group_of = shape.waves * (shape.cluster_size or 1), batch.group_of
        self._known = np.zeros((batch.size, self._party, len(queues.all) + 1), np.int64)
        self._signalled = np.zeros((_BARRIERS * len(batch.workgroups), *self._known.shape[1:]), np.int64)
        self._published = np.zeros_like(self._signalled)
        # The same for what has come through flags, by wave or by barrier.
        self._acquired: dict[int, Release | None] = {}
        self._relayed: dict[int, Release | None] = {}
        self._handed_on: dict[int, Release | None] = {}
        self._horizons: dict[Release, Horizon] = {}

    def _offered(self, waves: Offsets) -> Stamps:
        offered = self._known[waves]
        offered[np.arange(len(waves)), waves % self._party] = self.counters.settled(waves, self._history.now)
        return offered

    def signal(self, waves: Offsets, barriers: Offsets) -> None:
        self._arrive(waves, barriers, self._offered(waves))

    def end(self, waves: Offsets) -> None:
        """A wave waits for all its counters before it ends, and its workgroup's barrier waits for that."""
        offered = self._known[waves]
        offered[np.arange(len(waves)), waves % self._party] = self._history.now
        self._arrive(waves, self._group_of[waves], offered)

    def _arrive(self, waves: Offsets, barriers: Offsets, offered: Stamps) -> None:
        np.maximum.at(self._signalled, barriers, offered)
        for wave, barrier in zip(waves.tolist(), barriers.tolist(), strict=True) if self._acquired else ():
            self._relayed[barrier] = joined(self._relayed.get(barrier), self._acquired.get(wave))

    def complete(self, barriers: Offsets) -> None:
        self._published[barriers] = self._signalled[barriers]
        if self._relayed:
            self._handed_on |= {barrier: self._relayed.get(barrier) for barrier in barriers.tolist()}

    def resume(self, waves: Offsets, barriers: Offsets) -> None:
        self._known[waves] = np.maximum(self._known[waves], self._published[barriers])
        for wave, barrier in zip(waves.tolist(), barriers.tolist(), strict=True) if self._handed_on else ():
            self.acquire(wave, self._handed_on.get(barrier))

    def acquire(self, wave: int, release: Release | None) -> None:
        if release is not None:
            own = self._acquired.get(wave)
            self._acquired[wave] = release if own in release.earlier else joined(own, release)

    def release(self, wave: int, earlier: Release | None, in_order: int | None) -> Release:
        """Through the latest access. It comes behind all of the wave's in the queue `in_order`."""
        (known,), member, now = self._offered(np.array([wave])), wave % self._party, self._history.now
        if in_order is not None:
            known[member, in_order] = now
        own = self.first_wave + wave
        return Release((earlier, self._acquired.get(wave)), own - member, known, (own, now))

    def floor(self, waves: Offsets, queues: Collection[int]) -> int:
        """No access of their parties in these queues concerns the waves, unless its stamp is at least this."""
        return int(self._known[waves][:, :, list(queues)].min()) + 1 << TIME_SHIFT

    def is_over(self, waves: Offsets, stamps: Stamps) -> Flags:
        """Of the waves' own accesses."""
        distinct, which = np.unique(waves, return_inverse=True)
        settled = self.counters.settled(distinct, self._history.now)
        until: Stamps = settled[which, self._history.queues(stamps)]
        return stamps >> TIME_SHIFT <= until

    def was_issued_before(self, waves: Offsets, stamps: Stamps) -> Flags:
        return self.comes_after(waves, stamps, np.full(len(stamps), ISSUED), np.full(len(stamps), ISSUED))

    def comes_after(self, waves: Offsets, stamps: Stamps, queues: Offsets, queues_within: Offsets) -> Flags:
        """Whether each wave comes after another's access. `queues_within` hold for one of its own party."""
        others, times = wave_of(stamps), stamps >> TIME_SHIFT
        is_within = (others - self.first_wave) // self._party == waves // self._party
        queues = np.where(is_within, queues_within, queues)
        ordered: Flags = is_within & (times <= self._known[waves, others % self._party, queues])
        if self._acquired and len(unsure := np.flatnonzero(~ordered & np.isin(waves, list(self._acquired)))):
            pairs = np.stack([waves[unsure], others[unsure], queues[unsure], times[unsure]])
            distinct, which = np.unique(pairs, axis=1, return_inverse=True)
            ordered[unsure] = np.array([self._horizon(wave).covers(*other) for wave, *other in distinct.T.tolist()])[
                which
            ]
        return ordered

    def _horizon(self, wave: int) -> Horizon:
        release = self._acquired[wave]
        assert release is not None
        if release not in self._horizons:
            if len(self._horizons) >= len(self._known):
                self._horizons.clear()
            self._horizons[release] = Horizon(release, self._party)
        return self._horizons[release]
