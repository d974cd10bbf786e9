"""The scan that runs every row of hazards at once: each block by itself, and then what it leaves open."""

from __future__ import annotations

from collections.abc import Container

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Edge, Opened, Search, Trail, can_run, route_of
from wavesmith.analysis.timing import Moment, just_after, later
from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.opcode import Opcode
from wavesmith.isa.processors import Processor
from wavesmith.rules.hazards.profiles import Opening, Profile, Profiles
from wavesmith.rules.hazards.row import Hazard
from wavesmith.rules.hazards.sieve import Sieve
from wavesmith.rules.hazards.sketches import sketches_for

# A producer between blocks: its opening, its opcode for the pairings, and its registers without and with a mark.
# Its distance is what the rows' clock has counted, 1 if any instruction has come since, and the `Moment`.
_Open = tuple[Opening, Opcode, int, int]
Flight = tuple[int, Opening, int, int]  # a producer's position, its opening, and its registers without and with a mark


class _Live:
    """A producer that is within reach until the clock comes to `expiry`."""

    __slots__ = ("expiry", "marked", "opening", "position", "unmarked")

    def __init__(self, expiry: int, position: int, opening: Opening, unmarked: int, marked: int) -> None:
        self.expiry = expiry
        self.position = position
        self.opening = opening
        self.unmarked = unmarked
        self.marked = marked

    def after_mark(self, registers: int) -> _Live | None:
        producer, newly = self.opening.producer, self.unmarked & registers
        if newly == self.unmarked and not producer.outlives_marks:
            return None
        marked = newly if producer.second_mark_ends else self.marked | newly
        return _Live(self.expiry, self.position, self.opening, self.unmarked ^ newly, marked)


class Conflict:
    """A consumer that comes too early."""

    def __init__(self, hazard: Hazard, position: int, live: _Live, shared: int, found: int, needed: int) -> None:
        self.hazard, self.position, self.shared = hazard, position, shared
        self.producer, self.produced = live.position, live.opening.registers
        self.found, self.needed = found, needed
        self.branches: tuple[int, ...] = ()
        self.is_adjacent = position == live.position + 1
        self.is_error = hazard.rule.doubt is None
        self.time = 0  # the least that lies between the two


def conflicts_in(graph: Graph, profiles: Profiles, severed: Container[Edge]) -> list[Conflict]:
    """On all the paths that can be taken."""
    scan = _Scan(graph, profiles)
    within = [one for one in scan.within_blocks() if can_run(graph, one.position)]
    return within + scan.across_blocks(severed)


def _as_run_by(processor: Processor, graph: Graph) -> list[Instruction]:
    """A matrix instruction of a generic target may take more passes on one member than on another."""
    target, instructions = graph.program.target, graph.program.instructions
    if processor.opcodes == target.processor.opcodes:
        return instructions
    decode = codec_for(target._replace(processor=processor)).decode
    own = {one: decode(one.code)[0] for one in graph.distinct if one.passes}
    return [own.get(one, one) for one in instructions] if own else instructions


class _Scan:
    ends_at_unknown_calls = False

    def __init__(self, graph: Graph, profiles: Profiles) -> None:
        self._graph, self._instructions = graph, _as_run_by(profiles.processor, graph)
        self._profiles, self._memo, self._reach = profiles, profiles.memo, profiles.reach
        self._found: list[Conflict] = []
        self._opened: list[Opened] = []

    def within_blocks(self) -> list[Conflict]:
        instructions, profiles = self._instructions, self._profiles
        sieve = Sieve(instructions, sketches_for(profiles)) if profiles.counts_wait_states else None
        for block in self._graph.blocks:
            for start, end in [(block.start, block.end)] if sieve is None else sieve.stretches_of(block):
                live, clock = self._walk(start, end)
                if end == block.end and block.successors:
                    self._leave(block, live, clock)
        found, self._found = self._found, []
        for conflict in found:
            if conflict.is_error:  # time softens nothing else
                self._time(conflict, just_after(instructions[conflict.producer]), conflict.producer + 1)
        return found

    def _leave(self, block: Block, live: list[_Live], clock: int) -> None:
        for one in live:
            if one.expiry > clock:
                position, first = one.position, self._instructions[one.position]
                time = later(just_after(first), self._instructions, position + 1, block.end, self._reach)
                distance = clock - one.expiry + one.opening.reach, int(position + 1 < block.end), *time
                self._opened.append((block, (one.opening, first.opcode, one.unmarked, one.marked), distance, position))

    def across_blocks(self, severed: Container[Edge]) -> list[Conflict]:
        return Search(self._graph, self, self._opened, severed).faults(self._conflicts_on, lambda one: one.is_error)

    def _conflicts_on(self, trail: Trail) -> list[Conflict]:
        block = trail.block
        self._pass(block, trail.thing, trail.distance, trail.origin)
        found, self._found = self._found, []
        for conflict in found:
            conflict.branches = route_of(trail)
            conflict.is_adjacent = conflict.position == block.start and not trail.distance[1]
            self._time(conflict, Moment(*trail.distance[2:]), block.start)
        return found

    def kin(self, thing: _Open) -> Opening:
        return thing[0]

    def through(self, block: Block, thing: _Open, distance: Distance) -> list[tuple[_Open, Distance]]:
        if (left := self._pass(block, thing, distance, None)) is None:
            return []
        live, clock = left
        time = later(Moment(*distance[2:]), self._instructions, block.start, block.end, self._reach)
        is_apart = max(distance[1], block.start < block.end)
        return [((thing[0], thing[1], live.unmarked, live.marked), (distance[0] + clock, is_apart, *time))]

    def _pass(self, block: Block, thing: _Open, distance: Distance, origin: int | None) -> tuple[_Live, int] | None:
        """Take one producer through the block. With its origin, note its conflicts."""
        opening, clock = thing[0], 0
        live = _Live(opening.reach - distance[0], -1 if origin is None else origin, opening, thing[2], thing[3])
        for position in range(block.start, block.end):
            profile = self._memo.one(self._instructions[position])
            if profile.part.meetings[opening.number] and (opening.is_frequent or opening.registers & profile.probe):
                remaining = self._meet(live, profile, position, clock)
                if remaining is None:
                    return None
                live = remaining
            clock += profile.wait_states
            if clock >= live.expiry:
                return None
        return live, clock

    def _time(self, conflict: Conflict, moment: Moment, start: int) -> None:
        first, second = self._instructions[conflict.producer], self._instructions[conflict.position]
        # A figure that the producer's own hold on the pipe would always cover cannot be a measure of time.
        if not second.passes or conflict.needed >= first.passes:
            conflict.time = later(moment, self._instructions, start, conflict.position, self._reach).start_of(second)

    def _walk(self, start: int, end: int) -> tuple[list[_Live], int]:
        """The hot loop. `pending` covers all live producers but the frequent, and is only trimmed when it is hit."""
        clock = horizon = frequent_horizon = pending = 0  # from a horizon on, no producer of that kind is live
        live: list[_Live] = []
        profiles = self._memo.of(self._instructions[start:end])
        for position in range(start, end):
            profile = profiles[position - start]
            part = profile.part
            if (part.follows_frequent and clock < frequent_horizon) or (clock < horizon and profile.probe & pending):
                earlier, live, pending, probe = live, [], 0, profile.probe
                for producer in earlier:
                    if producer.expiry > clock:
                        opening = producer.opening
                        if part.meetings[opening.number] and (opening.is_frequent or opening.registers & probe):
                            remaining = self._meet(producer, profile, position, clock)
                            if remaining is None:
                                continue
                            producer = remaining
                        live.append(producer)
                        if not opening.is_frequent:
                            pending = pending | opening.registers if pending else opening.registers
            clock += profile.wait_states
            for opening in profile.openings:
                expiry = clock + opening.reach
                live.append(_Live(expiry, position, opening, opening.registers, 0))
                if opening.is_frequent:
                    frequent_horizon = max(frequent_horizon, expiry)
                else:
                    horizon = max(horizon, expiry)
                    pending |= opening.registers
        return live, clock

    def _meet(self, live: _Live, profile: Profile, position: int, clock: int) -> _Live | None:
        """Record the conflicts of an instruction with a live producer, and give what is left of the producer."""
        opening = live.opening
        found = clock - (live.expiry - opening.reach)
        selections = profile.selected(self._instructions[position])
        for meeting in profile.part.meetings[opening.number]:
            row, selected = meeting.row, selections[meeting.select_number]
            if row is None:
                marks = selected if meeting.within == -1 else selected & meeting.within
                return live.after_mark(marks) if marks & opening.registers else live
            needed = opening.distances[meeting.row_number]
            if needed > found and (shared := (live.marked if row.marked else live.unmarked) & selected):
                self._note(row, live, position, shared & meeting.within, found, needed)
        return live

    def _note(self, row: Hazard, live: _Live, position: int, shared: int, found: int, needed: int) -> None:
        if not shared or live.position < 0:
            return
        first, second = self._instructions[live.position], self._instructions[position]
        if row.at_most is not None:
            needed = min(needed, row.at_most(second))
        if needed > found and (row.pairing is None or row.pairing.holds(first, second)):
            self._found.append(Conflict(row, position, live, shared, found, needed))


class Probe(_Scan):
    """Takes single producers past single instructions, in code that its user changes."""

    def __init__(self, graph: Graph, profiles: Profiles) -> None:
        super().__init__(graph, profiles)
        self._instructions = list(self._instructions)

    def put(self, position: int, instruction: Instruction) -> None:
        self._instructions[position] = instruction

    def profile(self, position: int) -> Profile:
        return self._memo.one(self._instructions[position])

    def meet(self, flight: Flight, position: int, distance: int) -> tuple[Flight | None, int]:
        """What is left of the producer, and the distance that the instruction lacks."""
        origin, opening, unmarked, marked = flight
        profile = self.profile(position)
        if not (profile.part.meetings[opening.number] and (opening.is_frequent or opening.registers & profile.probe)):
            return flight, 0
        left = self._meet(_Live(opening.reach, origin, opening, unmarked, marked), profile, position, distance)
        found, self._found = self._found, []
        lack = max([one.needed - one.found for one in found], default=0)
        return None if left is None else (origin, opening, left.unmarked, left.marked), lack
