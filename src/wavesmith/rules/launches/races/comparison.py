"""Holds one access against the earlier ones to its cells."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.machine.faults import Fault, Witness
from wavesmith.machine.launch import Launch
from wavesmith.machine.memory.access import Access
from wavesmith.machine.memory.regions import Offsets, Space
from wavesmith.machine.waves import Waves, lane_numbers
from wavesmith.rules.launches.pages import LDS_RACE, MEMORY_RACE
from wavesmith.rules.launches.races.counters import ISSUED, Queues
from wavesmith.rules.launches.races.order import Order
from wavesmith.rules.launches.races.shadows import Shadow
from wavesmith.rules.launches.races.stamps import (
    AGREED,
    LANE_MASK,
    TIME_SHIFT,
    WAVE_MASK,
    WAVE_SHIFT,
    History,
    Role,
    Stamps,
    wave_of,
)
from wavesmith.rules.lds import pages
from wavesmith.semantics.arrays import Flags

_ACTIONS: Final = {Role.READ: "reads", Role.WRITE: "writes", Role.UPDATE: "updates", Role.ACQUIRE: "updates"}
_NONE: Final = np.zeros(0, np.int64)


def _shares_a_cache(launch: Launch) -> bool:
    """Then a workgroup's vector accesses reach memory in the order of their issue, says LLVM's memory model."""
    if launch.target.has(Feature.WORKGROUP_PROCESSORS):
        return not launch.descriptor["workgroup_processor_mode"]
    return launch.target.has(Feature.JOINT_COUNTERS) and not launch.descriptor["tg_split"]


class Comparison:
    """The arrays have an element for each cell that each lane uses. Subsets of them go by their indices."""

    def __init__(
        self, waves: Waves, access: Access, shadow: Shadow, order: Order, history: History, queues: Queues
    ) -> None:
        self._waves, self._access, self._shadow, self._order, self._history = waves, access, shadow, order, history
        self._queues, self._is_lds = queues, access.region.space is Space.LDS
        numbers = waves.numbers[:, None]
        lanes = lane_numbers(access.offsets.shape[2]) if access.offsets.shape[2] <= waves.width else 0
        self._offsets = self._flat(access.offsets)
        self._cells = shadow.cells(self._offsets, access.size)
        self._each = len(self._cells) // len(self._offsets)
        stamps = (history.now << TIME_SHIFT | order.first_wave + numbers << WAVE_SHIFT) | lanes
        self._stamps, self._members = (self._spread(one) for one in (stamps, numbers % waves.launch.shape.waves))
        self._floor = order.floor(waves.numbers, shadow.queues) if self._is_lds else 1

    def _flat(self, array: Offsets) -> Offsets:
        every = np.broadcast_to(array, self._access.offsets.shape)
        return every.ravel() if self._access.lanes is None else every[self._access.lanes]

    def _spread(self, array: Offsets) -> Offsets:
        return self._flat(array) if self._each == 1 else np.repeat(self._flat(array), self._each)

    def share(self, role: Role, guesses: Flags) -> None:
        """A read or an atomic, which races with all but its like. A read at one of `guesses` is like both."""
        if Role.WRITE in self._shadow.records:
            chosen, earlier = self._unordered(self._shadow.records[Role.WRITE][0])
            if len(chosen):
                is_own = self._shadow.has_own_copy(self._cells[chosen], earlier, self._members[chosen])
                racing = (earlier & AGREED == 0) | ~is_own
                self._report(chosen[racing], earlier[racing])
        if role is Role.UPDATE:
            for row in self._shadow.records.get(Role.READ, ()):
                chosen, earlier = self._unordered(row)
                racing = ~guesses[self._history.positions(earlier)]
                self._report(chosen[racing], earlier[racing])
        elif not guesses[self._waves.position]:
            for row in self._shadow.records.get(Role.UPDATE, ()):
                self._report(*self._unordered(row))
        self._shadow.note(role, self._cells, self._stamps, self._members)

    def write(self, may_be_flag: bool) -> None:
        (writes,), cells, stamps = self._shadow.table(Role.WRITE), self._cells, self._stamps
        chosen, earlier = self._unordered(writes)
        agrees = self._data(chosen) == self._access.region.cells(1 << self._shadow.shift)[self._places(chosen)]
        self._report(chosen[~agrees], earlier[~agrees])
        # To write what another wave has written is as harmless as to read it, and is kept as a read.
        copies, originals = chosen[agrees], earlier[agrees]
        for role in (Role.READ, Role.UPDATE):
            for row in self._shadow.records.get(role, ()):
                chosen, earlier = self._unordered(row)
                racing = ~np.isin(chosen, copies) if len(chosen) else slice(0)
                if may_be_flag and len(chosen):  # a lock may be given back with a plain store
                    racing &= self._history.roles(earlier) != Role.ACQUIRE
                self._report(chosen[racing], earlier[racing])
        writes[cells] = stamps
        if len(outdone := np.flatnonzero((writes[cells] ^ stamps) & WAVE_MASK)):  # by a wave in the same instruction
            writes[cells] = np.arange(len(cells))
            winners = writes[cells[outdone]]
            writes[cells] = stamps
            agrees = self._data(outdone) == self._data(winners)
            self._report(winners[~agrees], stamps[outdone[~agrees]])
            copies = np.concatenate([outdone[agrees], copies])
            originals = np.concatenate([stamps[winners[agrees]], originals])
        if len(copies):
            writes[cells[copies]] = originals | AGREED
            self._shadow.note(Role.READ, cells[copies], stamps[copies], self._members[copies])

    def _places(self, chosen: Offsets) -> Offsets:
        return self._offsets[chosen // self._each] + (chosen % self._each << self._shadow.shift)

    def _data(self, chosen: Offsets) -> np.ndarray:
        data, lanes, kind = (
            self._access.data,
            self._access.lanes,
            self._access.region.cells(1 << self._shadow.shift).dtype,
        )
        if data is None or not len(chosen):
            return np.zeros(0, kind)
        return np.ascontiguousarray(data if lanes is None else data[lanes]).reshape(-1).view(kind)[chosen]

    def _own_waves(self, chosen: Offsets) -> Offsets:
        return wave_of(self._stamps[chosen]) - self._order.first_wave

    def _unordered(self, row: Stamps) -> tuple[Offsets, Stamps]:
        """The elements whose cells hold another wave's access that nothing orders, and those accesses."""
        earlier = row.take(self._cells)
        if earlier.max() < self._floor:
            return _NONE, _NONE
        chosen = np.flatnonzero(earlier >= self._floor)
        earlier = earlier[chosen]
        is_own = (earlier ^ self._stamps[chosen]) & WAVE_MASK == 0
        if self._is_lds and len(self._shadow.queues) > 1:
            self._overtaken(chosen[is_own], earlier[is_own])
        if not len(chosen := chosen[~is_own]):
            return _NONE, _NONE
        earlier = earlier[~is_own]
        queues = within = self._history.queues(earlier).astype(np.int64)
        if (
            not self._is_lds
            and _shares_a_cache(self._waves.launch)
            and not self._waves.instruction.traits & traits.SMEM
        ):
            within = np.where(self._is_queue(traits.VMEM)[queues], ISSUED, queues)
        racing = ~self._order.comes_after(self._own_waves(chosen), earlier, queues, within)
        return chosen[racing], earlier[racing]

    def _is_queue(self, kind: int) -> Flags:
        return np.array([*(bool(queue.traits & kind) for queue in self._queues.all), False])

    def _overtaken(self, chosen: Offsets, earlier: Stamps) -> None:
        """A wave's LDS instructions do not wait for its own copies to and from LDS."""
        is_copy = ~self._is_queue(traits.DS | traits.FLAT)[self._history.queues(earlier)]
        if self._waves.instruction.traits & (traits.LDS_DMA | traits.ASYNC_BARRIER) or not is_copy.any():
            return
        chosen, earlier = chosen[is_copy], earlier[is_copy]
        is_early = ~self._order.is_over(self._own_waves(chosen), earlier)
        is_read = self._history.roles(self._stamps[:1])[0] == Role.READ
        is_early &= self._history.roles(earlier) == (Role.WRITE if is_read else Role.READ)
        rule, what = (pages.READ, "load to") if is_read else (pages.WRITE, "store from")
        self._report(
            chosen[is_early], earlier[is_early], rule.name, f"the wave's own {what} these bytes of LDS is in flight"
        )

    def _report(self, chosen: Offsets, earlier: Stamps, rule: str = "", message: str = "") -> None:
        if not len(chosen):
            return
        _, firsts, counts = np.unique(self._history.positions(earlier), return_index=True, return_counts=True)
        for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            own, other = chosen[first : first + 1], earlier[first : first + 1]
            place = int(self._places(own)[0])
            witnesses = self._witness(self._stamps[own], place), self._witness(other, place)
            name = rule or (LDS_RACE if self._is_lds else MEMORY_RACE).name
            fault = Fault(
                name, message or self._message(own, other, place, *witnesses), *witnesses, is_certain=bool(rule)
            )
            self._waves.launch.faults.add(fault, -(-count // self._each))

    def _witness(self, stamp: Stamps, place: int) -> Witness:
        shape, region = self._waves.launch.shape, self._access.region
        group, wave = divmod(int(wave_of(stamp)[0]), shape.waves)
        position, role = int(self._history.positions(stamp)[0]), Role(self._history.roles(stamp)[0])
        has_lanes = not self._waves.launch.program.instructions[position].traits & (traits.SMEM | traits.TENSOR)
        address = place % region.share if self._is_lds else region.address + place
        lane = int(stamp[0]) & LANE_MASK if has_lanes else None
        return Witness(position, shape.workgroup_id(group), wave, lane, address, _ACTIONS[role])

    def _message(self, own: Offsets, other: Stamps, place: int, late: Witness, early: Witness) -> str:
        where = f"byte {late.address} of LDS" if self._is_lds else f"byte {place:,} of {self._access.region.name}"
        who = f"wave {early.wave}" if early.workgroup == late.workgroup else "another workgroup"
        reason = "no barrier orders the two" if early.workgroup == late.workgroup else "no flag orders the two"
        if self._order.was_issued_before(self._own_waves(own), other)[0]:
            counter = self._queues.all[int(self._history.queues(other)[0])].counter
            reason = (
                f"that access was still in flight at the barrier or flag between them: it needs a wait for {counter}"
            )
        return f"wave {late.wave} {late.action} {where}, which {who} {early.action}, and {reason}"
