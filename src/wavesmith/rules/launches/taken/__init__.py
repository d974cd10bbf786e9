"""The rules about waits and hazards, on the paths that the waves took."""

from __future__ import annotations

from array import array
from typing import Final

import numpy as np

from wavesmith.analysis.hardware_registers import SCHEDULING_MODE, write_to
from wavesmith.isa import registers, traits
from wavesmith.machine.batch import Batch
from wavesmith.machine.events import Observer, Run
from wavesmith.machine.faults import Fault, Witness
from wavesmith.machine.launch import Launch
from wavesmith.machine.memory.access import Access
from wavesmith.machine.memory.regions import Offsets, Space
from wavesmith.machine.waves import Waves
from wavesmith.rules.launches.taken.layout import Layout, Turn
from wavesmith.rules.launches.taken.verdicts import Verdicts

_MOST_KEPT: Final = 1 << 20  # turns and their runs, beyond which those of finished waves are judged and forgotten


class _Log:
    """Who ran what in a batch. Sets of waves and turns repeat, so each entry is two numbers."""

    def __init__(self) -> None:
        self.groups: dict[bytes, int] = {}
        self.turns: dict[Turn, int] = {}
        self.entries = array("i")

    def add(self, waves: Offsets, turn: Turn) -> None:
        self.entries.append(self.groups.setdefault(waves.astype(np.int16).tobytes(), len(self.groups)))
        self.entries.append(self.turns.setdefault(turn, len(self.turns)))


class TakenPaths(Observer):
    def __init__(self, launch: Launch) -> None:
        self._launch, self._instructions = launch, launch.program.instructions
        self._logs: dict[Batch, _Log] = {}
        self._observed: dict[int, Offsets] = {}  # in the current turn: by step, a value for each wave of the batch
        self._verdicts = Verdicts(launch.target)
        self._turns: dict[Turn, int] = {}
        self._paths: dict[bytes, tuple[Witness, int]] = {}  # by their turns: the first wave, and how many
        self._kept = 0

    def started(self, batch: Batch) -> None:
        self._logs[batch] = _Log()

    def accessed(self, waves: Waves, access: Access) -> None:
        if access.region.space is Space.LDS and self._instructions[waves.position].traits & traits.FLAT:
            self._observe(waves, 1 if access.lanes is None else access.lanes.any(axis=(0, 2)))

    def _observe(self, waves: Waves, values: np.typing.ArrayLike) -> None:
        self._observed.setdefault(waves.steps, np.zeros(waves.batch.size, np.int64))[waves.numbers] |= np.asarray(
            values, np.int64
        )

    def ran(self, waves: Waves, runs: list[Run]) -> None:
        last, log = self._instructions[waves.position], self._logs[waves.batch]
        if write_to(SCHEDULING_MODE, last):
            self._observe(waves, waves.read(registers.FILE_BASES["hwreg"] + SCHEDULING_MODE).ravel() & 3)
        if not self._observed:
            log.add(waves.numbers, Turn(tuple(runs), ()))
            return
        values = np.stack([one[waves.numbers] for one in self._observed.values()], axis=1)
        distinct, which = np.unique(values, axis=0, return_inverse=True)
        for number, own in enumerate(distinct.tolist()):
            observed = tuple(zip(self._observed, own, strict=True))
            log.add(waves.numbers[which.ravel() == number], Turn(tuple(runs), observed))
        self._observed = {}

    def finished(self, batch: Batch) -> None:
        if self._kept > _MOST_KEPT:
            self._judge()
        log = self._logs.pop(batch)
        self._kept += sum(len(turn.runs) for turn in log.turns if turn not in self._turns)
        numbers = np.array([self._turns.setdefault(turn, len(self._turns)) for turn in log.turns], np.intc)
        groups, turns = np.frombuffer(log.entries, np.intc).reshape(-1, 2).T
        is_member = np.zeros((batch.size, len(log.groups)), np.bool_)
        for waves, group in log.groups.items():
            is_member[np.frombuffer(waves, np.int16), group] = True
        alike: dict[bytes, list[int]] = {}
        for wave, row in enumerate(is_member):
            alike.setdefault(row.tobytes(), []).append(wave)
        for wave, *others in alike.values():
            path = numbers[turns[is_member[wave][groups]]]
            witness, count = self._paths.get(path.tobytes()) or (batch.witness(0, wave), 0)
            self._paths[path.tobytes()] = witness, count + 1 + len(others)
            self._kept += 0 if count else len(path)

    def ended(self) -> None:
        self._judge()
        for violation, witness, count in self._verdicts.found():
            other = None if violation.producer is None else witness._replace(position=violation.producer)
            witness = witness._replace(position=violation.position)
            self._launch.faults.add(Fault(violation.rule.name, violation.message, witness, other, violation), count)

    def _judge(self) -> None:
        layout = Layout(self._launch, list(self._turns))
        for path, (_, count) in self._paths.items():
            layout.add(array("i", path), count)
        self._verdicts.add(layout, [witness for witness, _ in self._paths.values()])
        self._turns, self._paths, self._kept = {}, {}, 0
