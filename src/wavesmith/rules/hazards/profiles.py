"""The part that an instruction can play in a target's hazards, worked out once for each distinct instruction."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.isa import registers
from wavesmith.rules.hazards.row import Clock, Hazard, Producer, Select

# Frequent producers have bits of their own in the filters, above those of the others.
_FREQUENT_SHIFT = registers.VECTOR.bit_length()


class Opening:
    """An instruction in the part of one producer."""

    __slots__ = ("filter", "producer", "reach", "registers")

    def __init__(self, producer: Producer, mask: int, reach: int) -> None:
        self.producer = producer
        self.registers = mask
        self.reach = reach  # no consumer needs more wait states than these
        self.filter = mask << _FREQUENT_SHIFT if producer.frequent else mask


class Profile:
    """A later instruction can only conflict with an earlier one if its `probe` meets an opening's `filter`."""

    __slots__ = ("openings", "probe", "wait_states")

    def __init__(self, wait_states: int, openings: tuple[Opening, ...], probe: int) -> None:
        self.wait_states = wait_states  # that it adds to the distance
        self.openings = openings
        self.probe = probe


class Role:
    """The rows that concern instructions with one set of traits."""

    def __init__(self, kind: int, rows_of: dict[Producer, list[Hazard]]) -> None:
        self.producers = [producer for producer in rows_of if producer.side.admits(kind)]
        self.consumes = {
            producer: [row for row in rows if row.consumer.admits(kind)] for producer, rows in rows_of.items()
        }
        self.marks = {producer: side for producer in rows_of if (side := producer.marker) and side.admits(kind)}
        sides = [(producer, row.consumer) for producer, rows in self.consumes.items() for row in rows]
        probes: dict[tuple[Select, int], int] = {}
        for producer, side in [*sides, *self.marks.items()]:
            key = side.select, _FREQUENT_SHIFT if producer.frequent else 0
            probes[key] = probes.get(key, 0) | side.within & producer.side.within
        self.probes = [(select, within, shift) for (select, shift), within in probes.items()]


class Profiles(Memo[Profile]):
    def __init__(self, clock: Clock, hazards: Iterable[Hazard]) -> None:
        self._advance = clock.advance
        self.consumers = 0  # traits, without which a program needs no scan
        self._rows_of: dict[Producer, list[Hazard]] = {}
        for row in hazards:
            self._rows_of.setdefault(row.producer, []).append(row)
            self.consumers |= row.consumer.traits
        self._reaches: dict[tuple[Producer, int], int] = {}
        self.role_of = cache(lambda kind: Role(kind, self._rows_of))
        distances = [row.distance for rows in self._rows_of.values() for row in rows]
        self.reach = max((one if isinstance(one, int) else max(one.values()) for one in distances), default=0)

    def compute(self, instruction: Instruction) -> Profile:
        role = self.role_of(instruction.traits)
        openings = [
            Opening(producer, mask, self._reach(producer, instruction))
            for producer in role.producers
            if (mask := producer.side.select(instruction) & producer.side.within)
        ]
        probe = 0
        for select, within, shift in role.probes:
            probe |= (select(instruction) & within) << shift
        return Profile(self._advance(instruction), tuple(openings), probe)

    def _reach(self, producer: Producer, instruction: Instruction) -> int:
        key = producer, instruction.passes
        if key not in self._reaches:
            self._reaches[key] = max(row.distance_from(instruction) for row in self._rows_of[producer])
        return self._reaches[key]
