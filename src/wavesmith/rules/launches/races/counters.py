"""Which of a wave's accesses are over. One is only once its counter has been awaited."""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.codec.waits import counter_limits, counts_of
from wavesmith.isa import traits
from wavesmith.isa.counters import memory_queues_of
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.memory import STORE_WAIT
from wavesmith.isa.processors import Processor
from wavesmith.machine.memory.regions import Offsets
from wavesmith.rules.launches.races.stamps import Stamps

_RING: Final = 64  # more than any counter holds
ISSUED: Final = -1  # the column after those of the queues, in which an access counts as soon as it is issued


class Counting(NamedTuple):
    """What an instruction does to the queues, which go by their indices."""

    waits: list[tuple[int, int]]
    joins: list[int]
    for_lds: int  # the queue that tells when its access to LDS is over
    for_memory: int


UNCOUNTED: Final = Counting([], [], ISSUED, ISSUED)  # of a VALU that reads src_lds_direct


class Queues:
    def __init__(self, processor: Processor) -> None:
        self.all, self._layout = memory_queues_of(processor), layout_of(processor)
        limits = counter_limits(self._layout)
        self.limits = np.array([limits.get(queue.counter, _RING - 1) for queue in self.all])

    def counting(self, instruction: Instruction) -> Counting:
        kind, counts = instruction.traits, counts_of(instruction, self._layout)
        if kind & traits.FULL_WAIT:
            counts = {queue.counter: 0 for queue in self.all}
        elif instruction.opcode.base == STORE_WAIT:
            counts = {"storecnt": instruction.immediate}
        waits = [
            (index, counts[queue.counter])
            for index, queue in enumerate(self.all)
            if queue.counter in counts and (queue.ordered or not counts[queue.counter])
        ]
        joins = [index for index, queue in enumerate(self.all) if queue.counts(kind)] or [ISSUED]
        # A flat instruction is in a queue for each memory, and the one for global memory comes first.
        by_lds = [index for index in joins if self.all[index].traits & (traits.DS | traits.FLAT)]
        own = [index for index in joins if index not in by_lds]
        if kind & traits.TENSOR:  # its two queues count alike
            own = own[:1]
        return Counting(waits, [one for one in joins if one != ISSUED], (by_lds or own)[0], (own or by_lds)[0])


class Counters:
    """Of the waves of one batch."""

    def __init__(self, queues: Queues, size: int) -> None:
        self._limits = queues.limits
        self._issued = np.zeros((size, len(queues.all)), np.int64)
        self._over = np.zeros_like(self._issued)
        self._times = np.zeros((*self._issued.shape, _RING), np.int64)  # just before each of the last operations

    def count(self, waves: Offsets, counting: Counting, now: int) -> None:
        for queue, count in counting.waits:
            self._over[waves, queue] = np.maximum(self._over[waves, queue], self._issued[waves, queue] - count)
        for queue in counting.joins:
            self._times[waves, queue, self._issued[waves, queue] % _RING] = now
            self._issued[waves, queue] += 1

    def settled(self, waves: Offsets, now: int) -> Stamps:
        """For each wave and queue, the time up to which all its accesses are over. A full counter stalls the wave."""
        issued = self._issued[waves]
        over = np.maximum(self._over[waves], issued - self._limits)
        oldest = self._times[waves[:, None], np.arange(issued.shape[1]), over % _RING]
        return np.concatenate([np.where(over < issued, oldest, now), np.full((len(waves), 1), now)], axis=1)
