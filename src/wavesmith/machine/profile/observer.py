"""Follows a launch, and makes the rows of its profile."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.machine.events import Observer
from wavesmith.machine.launch import Launch
from wavesmith.machine.memory.access import Access, Verb
from wavesmith.machine.memory.regions import Space
from wavesmith.machine.profile import banks, caches
from wavesmith.machine.profile.rows import Collision, ProfileRow
from wavesmith.machine.waves import Waves
from wavesmith.semantics.matrices.plans import operations_of

_SCALAR = traits.SALU | traits.SMEM | traits.TENSOR


@dataclass(slots=True)
class _Counts:
    instruction: Instruction
    executions: int = 0
    idle_lanes: int = 0
    worst: int = 0
    collision: Collision | None = None
    turns: int = 0
    groups: int = 0
    cache_lines: int = 0
    memory_bytes: int = 0
    lds_bytes: int = 0


class Profiler(Observer):
    def __init__(self, launch: Launch) -> None:
        self._launch, self._paths = launch, launch.target.processor.resources.data_paths
        self._counts: dict[int, _Counts] = {}  # by position

    def before(self, waves: Waves) -> None:
        if (counts := self._counts.get(waves.position)) is None:
            counts = self._counts[waves.position] = _Counts(waves.instruction)
        counts.executions += waves.count
        if waves.active is not None:
            counts.idle_lanes += waves.active.size - int(np.count_nonzero(waves.active))

    def accessed(self, waves: Waves, access: Access) -> None:
        counts, shape = self._counts[waves.position], access.offsets.shape
        parts = prod(shape) if access.lanes is None else int(np.count_nonzero(np.broadcast_to(access.lanes, shape)))
        if not parts:
            return
        if access.region.space is Space.LDS:
            counts.lds_bytes += parts * access.size
            self._count_turns(counts, waves, access)
        else:
            line = self._paths.scalar_line if counts.instruction.traits & traits.SMEM else self._paths.vector_line
            counts.memory_bytes += parts * access.size
            counts.cache_lines += caches.lines_of(access, line, waves.width)

    def _count_turns(self, counts: _Counts, waves: Waves, access: Access) -> None:
        if access.offsets.shape[2] == 1:  # the whole wave has one address, or a tile whose order no manual gives
            counts.worst = max(counts.worst, 1)
            return
        addresses = access.offsets - waves.batch.group_of[waves.rows, None] * access.region.share
        if access.lanes is not None:
            addresses = np.where(access.lanes, addresses, -1)
        manner = access.size, self._paths.banking(access.size, access.verb is Verb.LOAD), access.verb is Verb.ATOMIC
        service = banks.service_of(addresses, *manner)
        counts.turns += service.turns
        counts.groups += service.groups
        if service.worst > max(counts.worst, 1):
            part, row, group = service.where
            bank, lanes = banks.busiest_bank(addresses[part, row], group, *manner)
            who, starts = waves.batch.witness(waves.position, int(waves.numbers[row])), addresses[part, row, lanes]
            counts.collision = Collision(who.workgroup, who.wave, bank, tuple(lanes.tolist()), tuple(starts.tolist()))
        counts.worst = max(counts.worst, service.worst)

    def rows(self) -> list[ProfileRow]:
        """In the order of the code."""
        return [self._row(position, self._counts[position]) for position in sorted(self._counts)]

    def _row(self, position: int, counts: _Counts) -> ProfileRow:
        program, instruction, executions = self._launch.program, counts.instruction, counts.executions
        origin, lanes = program.origin(position), executions * self._launch.shape.wave
        return ProfileRow(
            file=origin.file if origin else program.file,
            line=origin.line if origin else None,
            address=program.addresses[position],
            instruction=str(instruction),
            count=executions,
            active_lanes=None if instruction.traits & _SCALAR else (lanes - counts.idle_lanes) / lanes,
            bank_conflict=counts.worst,
            collision=counts.collision,
            lds_turns=counts.turns,
            lds_extra_turns=counts.turns - counts.groups,
            cache_lines=counts.cache_lines / executions,
            memory_bytes=counts.memory_bytes,
            lds_bytes=counts.lds_bytes,
            matrix_operations=executions * operations_of(instruction),
            author_line=program.author_line(position),
        )
