"""Races in LDS and in global memory. docs/sanitizer.md has the model."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.isa import traits
from wavesmith.machine.batch import Batch
from wavesmith.machine.events import Observer
from wavesmith.machine.launch import Launch
from wavesmith.machine.memory.access import Access, Verb
from wavesmith.machine.memory.regions import Offsets, Region, Space
from wavesmith.machine.waves import Waves
from wavesmith.rules.launches.races import flags
from wavesmith.rules.launches.races.comparison import Comparison
from wavesmith.rules.launches.races.counters import UNCOUNTED, Counting, Queues
from wavesmith.rules.launches.races.order import Order
from wavesmith.rules.launches.races.releases import Release
from wavesmith.rules.launches.races.shadows import PagedShadow, Shadow
from wavesmith.rules.launches.races.stamps import History, Role

_COUNTED = traits.WAIT | traits.FULL_WAIT | traits.VMEM | traits.SMEM | traits.DS | traits.TENSOR


class _Watched(NamedTuple):
    shadow: Shadow
    flags: dict[int, Release]  # by offset


class Races(Observer):
    def __init__(self, launch: Launch) -> None:
        self._launch, self._instructions = launch, launch.program.instructions
        self._queues, self._history = Queues(launch.target.processor), History()
        self._polls, self._guesses = flags.polls_in(launch.program), flags.guesses_in(launch.program)
        self._countings: dict[int, Counting] = {}
        self._orders: dict[Batch, Order] = {}
        self._regions: dict[Region, _Watched] = {}

    def started(self, batch: Batch) -> None:
        self._orders[batch] = Order(batch, self._queues, self._history)

    def finished(self, batch: Batch) -> None:
        del self._orders[batch]
        self._regions.pop(batch.lds, None)

    def before(self, waves: Waves) -> None:
        position = waves.position
        if (kind := self._instructions[position].traits) & _COUNTED:
            if position not in self._countings:
                self._countings[position] = self._queues.counting(self._instructions[position])
            self._orders[waves.batch].counters.count(waves.numbers, self._countings[position], self._history.now)
        elif kind & traits.END:
            self._orders[waves.batch].end(waves.numbers)

    def signalled(self, batch: Batch, position: int, waves: Offsets, barriers: Offsets) -> None:
        self._orders[batch].signal(waves, barriers)

    def completed(self, batch: Batch, barriers: Offsets) -> None:
        self._orders[batch].complete(barriers)

    def passed(self, batch: Batch, waves: Offsets, barriers: Offsets) -> None:
        self._orders[batch].resume(waves, barriers)

    def accessed(self, waves: Waves, access: Access) -> None:
        region, order = access.region, self._orders[waves.batch]
        if region.space is Space.SCRATCH or not region.is_writable or region is self._launch.arguments:
            return
        if access.lanes is not None and not access.lanes.any():
            return
        is_lds, counting = region.space is Space.LDS, self._countings.get(waves.position, UNCOUNTED)
        if region not in self._regions:
            shadow = (Shadow if is_lds else PagedShadow)(len(region.data), self._launch.shape.waves)
            self._regions[region] = _Watched(shadow, {})
        shadow, releases = self._regions[region]
        role, is_flag = self._role_of(waves, access)
        queue = counting.for_lds if is_lds else counting.for_memory
        shadow.queues.add(queue)
        self._history.add(waves.position, queue, role)
        for row, offset in flags.words_of(access) if is_flag and (releases or role is not Role.READ) else ():
            wave, earlier = int(waves.numbers[row]), releases.get(offset)
            if role in (Role.READ, Role.ACQUIRE):
                order.acquire(wave, earlier)
            if role is not Role.READ:
                # LDS serves a wave in order, and an atomic passes on what it found.
                chained = earlier if access.verb is Verb.ATOMIC else None
                releases[offset] = order.release(wave, chained, queue if is_lds else None)
        if is_flag and role is Role.READ:
            return
        comparison = Comparison(waves, access, shadow, order, self._history, self._queues)
        if role is Role.WRITE:
            comparison.write(is_flag)
        else:
            comparison.share(min(role, Role.UPDATE), self._guesses)

    def _role_of(self, waves: Waves, access: Access) -> tuple[Role, bool]:
        """And whether the access may be to a flag."""
        is_lds, position = access.region.space is Space.LDS, waves.position
        if access.verb is Verb.LOAD:
            if position in self._polls:
                return Role.READ, is_lds or access.is_coherent or self._polls[position]
            return Role.READ, access.is_coherent and not is_lds and flags.is_single(access)
        if access.verb is Verb.STORE:
            is_flag = (bool(self._polls) or not is_lds) and flags.is_single(access)
            return Role.UPDATE if is_flag and access.is_coherent and not is_lds else Role.WRITE, is_flag
        is_flag = flags.is_single(access)
        return Role.ACQUIRE if is_flag and self._instructions[position].writes else Role.UPDATE, is_flag
