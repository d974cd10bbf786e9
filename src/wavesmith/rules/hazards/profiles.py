"""The part that an instruction can play in a target's hazards, worked out once for each distinct instruction."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.isa import registers
from wavesmith.isa.processors import Processor
from wavesmith.rules.hazards.row import Always, Clock, Hazard, Producer, Select, Side

_MOST_OPENINGS: Final = 4096
# A side may take a use of any other register, such as VCCZ, for a use of one that the instruction does not name.
_SPECIAL: Final = ~(registers.VECTOR | registers.SGPRS | registers.EXEC | registers.SCC) & (1 << 256) - 1


class Opening:
    """Instructions with one number of passes and one set of registers, in the part of one producer."""

    __slots__ = ("distances", "is_frequent", "number", "producer", "reach", "registers")

    def __init__(self, producer: Producer, number: int, mask: int, distances: list[int]) -> None:
        self.producer, self.number = producer, number
        self.is_frequent = producer.frequent
        self.registers = mask
        self.distances = distances  # for each of the producer's rows
        self.reach = max(distances)


class Meeting:
    """A side that a part plays after some producer: the consumer of a row or, with no row, the marker."""

    def __init__(self, row: Hazard | None, row_number: int, select_number: int, within: int) -> None:
        self.row, self.row_number, self.select_number, self.within = row, row_number, select_number, within


class Part:
    """The rows that concern instructions with one set of traits. Producers go by their number."""

    def __init__(self, kind: int, producers: list[Producer], rows: list[list[Hazard]]) -> None:
        self.opens = [number for number, producer in enumerate(producers) if producer.side.admits(kind)]
        self.selects: list[Select] = []
        self.meetings: list[list[Meeting]] = []
        self.follows_frequent = self.marks = False
        # Of the registers of the other producers: those that it can meet, and those that it meets without naming them.
        self.within = self.implied = 0
        for producer, own in zip(producers, rows, strict=True):
            meetings = [
                self._meeting(producer, row.consumer, row, at)
                for at, row in enumerate(own)
                if row.consumer.admits(kind)
            ]
            if producer.marker and producer.marker.admits(kind):
                meetings.append(self._meeting(producer, producer.marker, None, 0))
                self.marks = True
            self.meetings.append(meetings)

    def _meeting(self, producer: Producer, side: Side, row: Hazard | None, row_number: int) -> Meeting:
        within = side.within & producer.side.within
        if side.select not in self.selects:
            self.selects.append(side.select)
        if producer.frequent:
            self.follows_frequent = True
        else:
            self.within |= within
            self.implied |= side.select.mask & within if isinstance(side.select, Always) else 0
        return Meeting(row, row_number, self.selects.index(side.select), within)


class Profile:
    """A later instruction can only conflict with a producer if its `probe` meets that one's registers, or if that
    one is frequent and its part follows such."""

    __slots__ = ("_selected", "openings", "part", "probe", "wait_states")

    def __init__(self, instruction: Instruction, part: Part, wait_states: int, openings: list[Opening]) -> None:
        self.part = part
        self.wait_states = wait_states  # that it adds to the distance
        self.openings = openings
        touched = instruction.touches
        if touched & _SPECIAL or not part.within:
            self.probe = part.within
        else:
            self.probe = touched | part.implied if part.implied else touched
        self._selected: list[int] | None = None

    def selected(self, instruction: Instruction) -> list[int]:
        """What each of the part's selects gives. Most instructions are never asked."""
        if self._selected is None:
            self._selected = [select(instruction) for select in self.part.selects]
        return self._selected


class Profiles:
    def __init__(self, clock: Clock, hazards: list[Hazard], processor: Processor) -> None:
        self.processor = processor
        self._advance = clock.advance
        self._producers = list(dict.fromkeys([row.producer for row in hazards]))
        self._rows = [[row for row in hazards if row.producer is producer] for producer in self._producers]
        self._figures = [[row.figures_on(processor) for row in own] for own in self._rows]
        self._parts: dict[int, Part] = {}  # by traits
        # Instructions that write the same registers share an opening: by producer, then by passes and registers.
        self._openings: list[dict[int, dict[int, Opening]]] = [{} for _ in self._producers]
        self.consumers = 0  # traits, without which a program needs no scan
        self.reach = 0
        for row in hazards:
            self.consumers |= row.consumer.traits
            self.reach = max(self.reach, row.reach_on(processor))
        self.memo = Memo(self._compute)

    def _compute(self, instruction: Instruction) -> Profile:
        part = self._parts.get(instruction.traits)
        if part is None:
            part = self._parts[instruction.traits] = Part(instruction.traits, self._producers, self._rows)
        openings: list[Opening] = []
        for number in part.opens:
            side = self._producers[number].side
            mask = side.select(instruction)
            if mask and (side.within == -1 or (mask := mask & side.within)):
                openings.append(self._opening(number, mask, instruction))
        return Profile(instruction, part, self._advance(instruction), openings)

    def _opening(self, number: int, mask: int, instruction: Instruction) -> Opening:
        known = self._openings[number].get(instruction.passes)
        if known is None:
            known = self._openings[number][instruction.passes] = {}
        opening = known.get(mask)
        if opening is None:
            if len(known) > _MOST_OPENINGS:
                known.clear()
            distances = [one if isinstance(one, int) else one[instruction.passes] for one in self._figures[number]]
            opening = known[mask] = Opening(self._producers[number], number, mask, distances)
        return opening
