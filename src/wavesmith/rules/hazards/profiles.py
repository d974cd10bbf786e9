"""The part that an instruction can play in a target's hazards, worked out once for each distinct instruction."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction, Opcode
from wavesmith.isa import registers
from wavesmith.isa.processors import Processor
from wavesmith.rules.hazards.row import WAIT_STATES, Always, Clock, Hazard, Producer, Select, Side, writes

_MOST_OPENINGS: Final = 4096
# A side may take a use of any other register, such as VCCZ, for a use of a scalar one that it does not name.
_SPECIAL: Final = registers.NO_VECTOR & ~(registers.SGPRS | registers.EXEC | registers.SCC)


class Opening:
    """Instructions with one number of passes and one set of registers, in the part of one producer."""

    __slots__ = ("distances", "is_frequent", "number", "producer", "reach", "registers")

    def __init__(self, producer: Producer, number: int, mask: int, distances: list[int]) -> None:
        self.producer, self.number = producer, number
        self.is_frequent = producer.frequent
        self.registers = mask
        self.distances = distances  # for each of the producer's rows
        self.reach = max(distances)


class Source:
    """A producer on one processor."""

    def __init__(self, producer: Producer, number: int, rows: list[Hazard], processor: Processor) -> None:
        self.producer, self.number, self.rows = producer, number, rows
        self.select, self.within, self.is_frequent = producer.side.select, producer.side.within, producer.frequent
        self.selects_writes = self.select is writes
        self.is_of_scalar_results = self.selects_writes and not self.within & registers.VECTOR
        self._is_narrowed = self.within != -1
        self._figures = [row.figures_on(processor) for row in rows]
        self._distances: dict[int, list[int]] = {}  # by passes
        self._reaches: dict[int, int] = {}
        # Instructions that write the same registers share an opening: by passes, then by registers.
        self._openings: dict[int, dict[int, Opening]] = {}

    def takes(self, opcode: Opcode) -> bool:
        return self.producer.only is None or bool(self.producer.only(opcode))

    def mask_of(self, instruction: Instruction) -> int:
        mask = instruction.writes if self.selects_writes else self.select(instruction)
        return mask & self.within if self._is_narrowed and mask else mask

    def distances(self, passes: int) -> list[int]:
        """For each of its rows."""
        if (known := self._distances.get(passes)) is None:
            known = self._distances[passes] = [one if isinstance(one, int) else one[passes] for one in self._figures]
        return known

    def reach_after(self, passes: int) -> int:
        if (known := self._reaches.get(passes)) is None:
            known = self._reaches[passes] = max(self.distances(passes))
        return known

    def opening(self, mask: int, passes: int) -> Opening:
        known = self._openings.get(passes)
        if known is None:
            known = self._openings[passes] = {}
        opening = known.get(mask)
        if opening is None:
            if len(known) > _MOST_OPENINGS:
                known.clear()
            opening = known[mask] = Opening(self.producer, self.number, mask, self.distances(passes))
        return opening


class Meeting:
    """A side that a part plays after some producer: the consumer of a row or, with no row, the marker."""

    def __init__(self, row: Hazard | None, row_number: int, select_number: int, within: int) -> None:
        self.row, self.row_number, self.select_number, self.within = row, row_number, select_number, within


class Part:
    """The rows that concern instructions with one set of traits. Producers go by their number."""

    def __init__(self, kind: int, sources: list[Source]) -> None:
        self.sources = [source for source in sources if source.producer.side.admits(kind)]
        self.selects: list[Select] = []
        self.meetings: list[list[Meeting]] = []
        self.follows_frequent = self.marks = False
        # Of the registers of the other producers: those that it can meet, and those that it meets without naming them.
        self.within = self.implied = 0
        self.implied_after_frequent = 0
        for source in sources:
            producer = source.producer
            meetings = [
                self._meeting(producer, row.consumer, row, at)
                for at, row in enumerate(source.rows)
                if row.consumer.admits(kind)
            ]
            if producer.marker and producer.marker.admits(kind):
                meetings.append(self._meeting(producer, producer.marker, None, 0))
                self.marks = True
            self.meetings.append(meetings)
        self._after_special = self.implied | self.within & registers.NO_VECTOR

    def _meeting(self, producer: Producer, side: Side, row: Hazard | None, row_number: int) -> Meeting:
        within = side.within & producer.side.within
        if side.select not in self.selects:
            self.selects.append(side.select)
        implied = side.select.mask & within if isinstance(side.select, Always) else 0
        if producer.frequent:
            self.follows_frequent = True
            # The sides of a frequent producer may choose any register but a vector one, whatever they use.
            self.implied_after_frequent |= implied | within & registers.NO_VECTOR
        else:
            self.within |= within
            self.implied |= implied
        return Meeting(row, row_number, self.selects.index(side.select), within)

    def _implied_for(self, instruction: Instruction) -> int:
        return self._after_special if instruction.uses_scalars and instruction.touches & _SPECIAL else self.implied

    def implies(self, instruction: Instruction, registers: int) -> bool:
        """Whether it can meet one of these without touching it."""
        implied = self._implied_for(instruction)
        return implied != 0 and implied & registers != 0

    def probe_of(self, instruction: Instruction) -> int:
        if not self.within:
            return 0
        touched, implied = instruction.touches, self._implied_for(instruction)
        return touched | implied if implied else touched


class Profile:
    """A later instruction can only conflict with a producer if its `probe` meets that one's registers, or if that
    one is frequent and its part follows such."""

    __slots__ = ("_selected", "openings", "part", "probe", "wait_states")

    def __init__(self, instruction: Instruction, part: Part, wait_states: int, openings: list[Opening]) -> None:
        self.part = part
        self.wait_states = wait_states  # that it adds to the distance
        self.openings = openings
        self.probe = part.probe_of(instruction)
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
        self._sources = [
            Source(producer, number, [row for row in hazards if row.producer is producer], processor)
            for number, producer in enumerate(dict.fromkeys([row.producer for row in hazards]))
        ]
        self._parts: dict[int, Part] = {}  # by traits
        self.counts_wait_states = clock is WAIT_STATES
        self._consumers = 0  # their traits
        self.reach = self.frequent_reach = 0
        for row in hazards:
            self._consumers |= row.consumer.traits
            self.reach = max(self.reach, row.reach_on(processor))
            self.frequent_reach = max(self.frequent_reach, row.reach_on(processor) * row.producer.frequent)
        self.memo = Memo(self._compute)

    def may_conflict_in(self, graph: Graph) -> bool:
        """Whether it has instructions for both ends of a row."""
        if not self._consumers & graph.traits:
            return False
        sides = [source.producer.side for source in self._sources if source.producer.side.traits & graph.traits]
        if any(side.select is not writes or side.within == -1 for side in sides):
            return True
        return any(graph.usage(block).writes & side.within for side in sides for block in graph.blocks)

    def part_of(self, instruction: Instruction) -> Part:
        part = self._parts.get(instruction.traits)
        if part is None:
            part = self._parts[instruction.traits] = Part(instruction.traits, self._sources)
        return part

    def _compute(self, instruction: Instruction) -> Profile:
        part = self.part_of(instruction)
        openings: list[Opening] = []
        for source in part.sources:
            if mask := source.mask_of(instruction):
                openings.append(source.opening(mask, instruction.passes))
        return Profile(instruction, part, self._advance(instruction), openings)
