"""Decides which waves run next, and runs them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Final

import numpy as np

from wavesmith.errors import Error
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.machine.barriers import Barriers
from wavesmith.machine.batch import Batch, State
from wavesmith.machine.endless import Probe
from wavesmith.machine.events import Observer, Run
from wavesmith.machine.faults import Fault
from wavesmith.machine.launch import Launch
from wavesmith.machine.memory.ports import OUT_OF_BOUNDS
from wavesmith.machine.polling import Polling
from wavesmith.machine.start import start
from wavesmith.machine.steps import step_under
from wavesmith.machine.steps.control import NOWHERE
from wavesmith.machine.steps.step import Onward, Step, UnrunnableError
from wavesmith.machine.steps.wave_state import INDEX_MODE, VSKIP
from wavesmith.machine.waves import Waves

STEP_LIMIT, DEADLOCK = "run/step-limit", "run/deadlock"
_BATCH_LANES: Final = 8192  # enough to hide the cost of a NumPy call, and few enough for the CPU's caches
_BATCH_BYTES: Final = 64 << 20
_RESIDENT_BYTES: Final = 640 << 20  # of all the batches that have begun and not ended
_BATCH_SLACK: Final = 4 << 20  # the system may give a few registers a huge page for each of the two vector files
# In steps. Waves may wait for each other in ways that we do not see, so nothing runs for longer without giving way.
_TURN_OF_WAVES, _TURN_OF_BATCH = 2_000, 20_000
_PROBE_STEPS: Final = 512  # twice that in every second turn, four times in every fourth, and so on, for long loops


class _Stopped(Exception):
    pass


class _Code:
    """The step at each position, for each setting of the banks or the steering. It is planned when first reached."""

    def __init__(self, launch: Launch) -> None:
        self._launch, program = launch, launch.program
        self.steps: dict[int, list[Step | None]] = {}
        self.ends = {*program.starts, len(program.instructions)}  # nothing runs on into these
        self.written = 0
        for instruction in set(program.instructions):
            self.written |= instruction.in_mode(0xFF).writes | instruction.writes
            self.written |= registers.VECTOR if instruction.traits & traits.INDEXED else 0
        self.steering = INDEX_MODE | VSKIP if launch.target.has(Feature.INDEX_MODE) else 0  # bits of MODE

    def under(self, banks: int) -> list[Step | None]:
        if banks not in self.steps:
            self.steps[banks] = [None] * len(self._launch.program.instructions)
        return self.steps[banks]


class _Resident:
    """A batch that has begun."""

    def __init__(self, launch: Launch, workgroups: range, code: _Code, observers: list[Observer], limit: int) -> None:
        self.batch = batch = Batch(launch, workgroups)
        self._launch, self._code, self._observers, self._limit = launch, code, observers, limit
        self._barriers, self._polling = Barriers(batch, observers), Polling(code.written)
        self._watchers = [one for one in observers if (type(one).before, type(one).after) != _BLIND]
        self._clock, self._last_run = 0, np.zeros(batch.size, np.int64)
        self._polled_at = launch.changes
        self.is_independent = False  # in its last turn, its busiest wave was not waiting for another
        start(batch)
        for observer in observers:
            observer.started(batch)

    @property
    def has_ended(self) -> bool:
        return bool((self.batch.states == State.ENDED).all())

    def take_turn(self, progress: Callable[[], None]) -> bool:
        """Says whether any wave could run."""
        began, batch = self._clock, self.batch
        overdue, probe = began + _TURN_OF_WAVES, None
        while self._clock < began + _TURN_OF_BATCH:
            ready = batch.states == State.READY
            if self._polled_at != self._launch.changes and (self._clock >= overdue or not ready.any()):
                batch.states[batch.states == State.POLLING] = State.READY
                ready, self._polled_at = batch.states == State.READY, self._launch.changes
            if not len(candidates := np.flatnonzero(ready)):
                break
            if probe is None and self._clock >= began + _TURN_OF_BATCH // 2:
                turn = self._clock // _TURN_OF_BATCH + 1
                probe = Probe(batch, int(candidates[batch.counts[candidates].argmax()]), _PROBE_STEPS * (turn & -turn))
                self._watchers.append(probe)
            # The waves that are furthest behind go first, so that those which a branch has parted meet again.
            positions, is_overdue = batch.positions[candidates], self._clock >= overdue
            leader = candidates[(self._last_run[candidates] if is_overdue else positions).argmin()]
            together = positions == batch.positions[leader]
            together &= (batch.modes[candidates] == batch.modes[leader]) & (
                batch.banks[candidates] == batch.banks[leader]
            )
            ahead = positions[positions > batch.positions[leader]]
            meeting = int(ahead.min()) if len(ahead) and not is_overdue else len(self._launch.program.instructions)
            self._run(Waves(batch, candidates[together], self._barriers, self._observers), meeting)
            if is_overdue:
                overdue = self._clock + _TURN_OF_WAVES
                progress()
            if probe and probe.is_over:
                self._conclude(probe)
        if probe:
            self._conclude(probe)
        self.is_independent = bool(probe and probe.is_independent and batch.states[probe.wave] != State.ENDED)
        return self._clock > began

    def _conclude(self, probe: Probe) -> None:
        self._watchers = [one for one in self._watchers if one is not probe]
        if probe.endless_at is not None:
            message = "the wave would go round this loop for ever: what decides its branches is the same on every trip"
            self._launch.faults.add(Fault(STEP_LIMIT, message, self.batch.witness(probe.endless_at, probe.wave)))
            raise _Stopped

    def _run(self, waves: Waves, meeting: int) -> None:
        """The hot loop. It goes on until the waves part, block or reach the others."""
        batch, rows, code, watchers = self.batch, waves.rows, self._code, self._watchers
        if (allowed := min(self._limit - int(batch.counts[rows].max()), _TURN_OF_WAVES)) <= 0:
            message = f"the wave has run {self._limit:,} instructions, which is the limit, and has not ended"
            waves.report(STEP_LIMIT, message, batch.counts[rows][:, None] >= self._limit)
            raise _Stopped
        position, banks, count = waves.position, waves.banks, 0
        steering = waves.mode & code.steering
        steps, onward = code.under(banks | steering), None
        runs: list[Run] = []
        first = position  # of the current run
        try:
            while count < allowed:
                waves.position = position
                waves.steps = count = count + 1
                if (step := steps[position]) is None:
                    step = steps[position] = step_under(waves.instruction, steering)
                for observer in watchers:
                    observer.before(waves)
                onward = step(waves)
                for observer in watchers:
                    observer.after(waves)
                if waves.banks != banks:
                    runs.append((first, first := position + 1, banks))
                    batch.banks[rows] = banks = waves.banks
                    steps = code.under(banks | steering)
                if onward is None:
                    position += 1
                    if position >= meeting or position in code.ends:
                        break
                elif not isinstance(onward, int) or onward == NOWHERE:
                    break
                elif onward <= position and self._polling.repeats(waves):
                    batch.states[rows] = State.POLLING
                    break
                elif onward >= meeting or count == allowed:
                    break
                else:
                    runs.append((first, position + 1, banks))
                    first = position = onward
        except UnrunnableError as error:
            raise Error(f"{self._launch.place_of(position)}: cannot run `{waves.instruction}`: {error}") from None
        runs.append((first, waves.position + 1, banks))
        for observer in self._observers:
            observer.ran(waves, runs)
        self._clock += count
        self._last_run[rows] = self._clock
        batch.counts[rows] += count
        self._launch.instructions += count * waves.count
        self._move(waves, onward)

    def _move(self, waves: Waves, onward: int | np.typing.NDArray[np.int64] | Onward | None) -> None:
        batch, following = self.batch, waves.position + 1
        batch.positions[waves.rows] = following if onward is None or isinstance(onward, Onward) else onward
        positions = batch.positions[waves.rows]
        is_lost = positions == NOWHERE
        if following in self._code.ends and not isinstance(onward, int) and not waves.instruction.traits & traits.END:
            is_lost |= positions == following
        if is_lost.any():
            waves.report(
                OUT_OF_BOUNDS, "the wave goes on to an address at which there is no instruction", is_lost[:, None]
            )
            self._barriers.end(waves.numbers[is_lost])

    def report_standstill(self) -> None:
        batch = self.batch
        is_polling = batch.states == State.POLLING
        stuck = np.flatnonzero(is_polling if is_polling.any() else batch.states == State.AT_BARRIER)
        for position, first, count in zip(*np.unique(batch.positions[stuck], True, return_counts=True), strict=True):
            if is_polling.any():
                message = "the wave would go round this loop for ever: it changes nothing, and no other wave will"
                fault = Fault(STEP_LIMIT, message, batch.witness(int(position), int(stuck[first])))
            else:
                message = "the wave waits for ever at this barrier, since the waves that it expects cannot arrive"
                fault = Fault(DEADLOCK, message, batch.witness(int(position) - 1, int(stuck[first])))
            self._launch.faults.add(fault, int(count))

    def finish(self) -> None:
        for observer in self._observers:
            observer.finished(self.batch)


_BLIND: Final = Observer.before, Observer.after


def _batches(launch: Launch) -> tuple[Iterator[range], int]:
    """Their workgroups, and how many of them may be resident."""
    shape = launch.shape
    lanes = shape.waves * shape.wave
    vectors = launch.descriptor.vgprs + (launch.descriptor.agprs or 0)
    size = shape.lds + lanes * (shape.scratch + 4 * vectors) + 2048 * shape.waves
    groups = max(1, min(_BATCH_LANES // lanes, _BATCH_BYTES // size))
    groups += -groups % (shape.cluster_size or 1)
    ranges = (range(first, min(first + groups, shape.workgroups)) for first in range(0, shape.workgroups, groups))
    # Twice its size, since a batch that polls keeps a copy of its registers.
    return ranges, max(1, _RESIDENT_BYTES // (2 * groups * size + _BATCH_SLACK))


def run(
    launch: Launch, observers: list[Observer], limit: int, progress: Callable[[int], None] = lambda _: None
) -> None:
    """Another batch begins when one has ended, or has not in its turn: it may wait for a later workgroup's flag.

    `progress` is told now and then how many workgroups have ended.
    """
    waiting, room = _batches(launch)
    code, residents, ended, idle = _Code(launch), deque[_Resident](), 0, 0
    with np.errstate(all="ignore"):
        try:
            while True:
                # A batch that waits for nothing goes on, so that one which never ends is soon at its limit.
                if residents and residents[0].is_independent:
                    pass
                elif len(residents) < room and (workgroups := next(waiting, None)) is not None:
                    residents.appendleft(_Resident(launch, workgroups, code, observers, limit))
                elif idle >= len(residents):
                    break
                idle = 0 if residents[0].take_turn(partial(progress, ended)) else idle + 1
                if residents[0].has_ended:
                    ended += len(residents[0].batch.workgroups)
                    residents.popleft().finish()
                    progress(ended)
                elif not residents[0].is_independent:
                    residents.rotate(-1)
            for resident in residents:
                resident.report_standstill()
        except _Stopped:
            pass
        for resident in residents:
            resident.finish()
        for observer in observers:
            observer.ended()
