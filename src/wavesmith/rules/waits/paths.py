"""Operations that are in flight from one block into others."""

from __future__ import annotations

from heapq import heappop, heappush

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search, Trail, route_of
from wavesmith.analysis.timing import Moment, just_after, later
from wavesmith.rules.waits.drains import Passing
from wavesmith.rules.waits.effects import Effects, in_every_range
from wavesmith.rules.waits.flights import Early, conflict, supersedes, takes_its_turn
from wavesmith.rules.waits.leftovers import Leftover, doubtful_leftovers
from wavesmith.rules.waits.scan import Scan


class _Flight:
    """Operations that are alike, wherever they were issued.

    The distance of one is its younger operations in each of `queues`, and then the `Moment` since its issue.
    """

    __slots__ = ("guarded", "kind", "queues", "whole")

    def __init__(self, guarded: int, kind: int, queues: tuple[int, ...], whole: _Flight | None) -> None:
        self.guarded, self.kind, self.queues = guarded, kind, queues
        self.whole: _Flight = whole or self  # as it was issued, before VALUs took over some of its registers


class _Passage:
    def __init__(self, conflicts: list[tuple[int, int, int]], flight: _Flight | None, younger: tuple[int, ...]) -> None:
        self.conflicts = conflicts  # a position, what is shared, and the younger operations by then
        self.flight, self.younger = flight, younger  # what is left


class Crossings:
    ends_at_unknown_calls = True

    def __init__(self, graph: Graph, effects: Effects, scan: Scan) -> None:
        self._graph, self._scan, self._passings = graph, scan, scan.passings
        self._instructions = graph.program.instructions
        self._effects, self._queues, self._limits = effects, effects.queues, effects.limits
        self._flights: dict[tuple[int, int, tuple[int, ...], _Flight | None], _Flight] = {}
        self._passages: dict[tuple[Block, _Flight, tuple[int, ...]], _Passage] = {}
        self._ranks = {block: rank for rank, block in enumerate(graph.blocks)}

    def search(self) -> Search:
        leftovers = [(one, self._issued_as(one)) for one in doubtful_leftovers(self._scan)]
        by_flight: dict[_Flight, list[Leftover]] = {}
        for one, flight in leftovers:
            by_flight.setdefault(flight, []).append(one)
        # Routes and times are only kept for those that some path does use early.
        unsafe = {flight for flight, own in by_flight.items() if self._may_conflict(flight, own)}
        opened: list[Opened] = []
        for one, flight in leftovers:
            if flight in unsafe:
                start = just_after(self._instructions[one.position])
                time = self._later(start, flight, one.position + 1, one.block.end)
                opened.append((one.block, flight, one.younger + time, one.position))
        return Search(self._graph, self, opened)

    def _may_conflict(self, flight: _Flight, leftovers: list[Leftover]) -> bool:
        """Visits each block once, with the fewest younger operations that any path brings. A return goes anywhere."""
        blocks, ranks, queue, guarded = self._graph.blocks, self._ranks, flight.queues[0], flight.guarded
        completions = (0,) * (len(flight.queues) - 1)
        best: dict[Block, int] = {}
        pending: list[int] = []  # a heap, of the younger operations and the block's rank in one number
        leaving = [(one.block, one.younger[0]) for one in leftovers]
        while leaving:
            block, younger = leaving.pop()
            for successor in block.successors:
                if younger < best.get(successor, younger + 1):
                    best[successor] = younger
                    heappush(pending, younger * len(blocks) + ranks[successor])
            while pending and not leaving:
                entry = heappop(pending)
                block, younger = blocks[entry % len(blocks)], entry // len(blocks)
                if younger > best[block]:
                    continue
                passing = self._passings[block]
                drain = passing.drains[queue]
                outlasts = younger < drain.least
                if completions or passing.touched_before(drain.end(block, younger)) & guarded:
                    passage = self._passage(block, flight, (younger, *completions))
                    if passage.conflicts:
                        return True
                    outlasts = passage.flight is not None
                if outlasts:
                    leaving.append((block, younger + drain.issued))
        return False

    def _issued_as(self, leftover: Leftover) -> _Flight:
        return self._flight(leftover.guarded, self._instructions[leftover.position].traits, leftover.queues, None)

    def _flight(self, guarded: int, kind: int, queues: tuple[int, ...], whole: _Flight | None) -> _Flight:
        key = guarded, kind, queues, whole
        if (flight := self._flights.get(key)) is None:
            flight = self._flights[key] = _Flight(guarded, kind, queues, whole)
        return flight

    def early_on(self, trail: Trail) -> list[Early]:
        block, flight, found = trail.block, trail.thing, []
        for position, shared, most in self._passage(block, flight, trail.distance[:-2]).conflicts:
            time = Moment(*self._later(Moment(*trail.distance[-2:]), flight, block.start, position))
            start, queue = time.start_of(self._instructions[position]), self._queues[flight.queues[0]]
            found.append(Early(position, trail.origin, queue, shared, most, start, route_of(trail)))
        return found

    def kin(self, thing: _Flight) -> _Flight:
        return thing.whole

    def _later(self, moment: Moment, flight: _Flight, start: int, end: int) -> tuple[int, int]:
        return later(moment, self._instructions, start, end, self._effects.horizons[flight.queues[0]])

    def through(self, block: Block, thing: _Flight, distance: Distance) -> list[tuple[_Flight, Distance]]:
        passage = self._passage(block, thing, distance[:-2])
        if passage.flight is None:
            return []
        time = self._later(Moment(*distance[-2:]), thing, block.start, block.end)
        return [(passage.flight, passage.younger + time)]

    def _passage(self, block: Block, flight: _Flight, younger: tuple[int, ...]) -> _Passage:
        if (known := self._passages.get((block, flight, younger))) is not None:
            return known
        passing, ends, after = self._passings[block], [], []
        for queue, count in zip(flight.queues, younger, strict=True):
            drain = passing.drains[queue]
            ends.append(drain.end(block, count))
            after.append(count + drain.issued if count < drain.least else self._limits[queue])
        end = ends[0] if len(ends) == 1 else min(ends[0], max(ends[1:]))
        passage = _Passage([], flight if end > block.end else None, tuple(after))
        if passing.touched_before(end) & flight.guarded:
            passage = self._meetings(passing, min(end, block.end), flight, younger[0], passage)
        self._passages[block, flight, younger] = passage
        return passage

    def _meetings(self, passing: Passing, end: int, flight: _Flight, younger: int, untouched: _Passage) -> _Passage:
        index, guarded = flight.queues[0], flight.guarded
        conflicts: list[tuple[int, int, int]] = []
        queue, target = self._queues[index], self._graph.program.target
        start = passing.block.start
        for run in passing.runs:
            if start >= end:
                break
            for position in range(start, min(start + run.size, end) if run.touches & guarded else start):
                instruction = self._instructions[position]
                if (touches := self._effects.touches_of(instruction)) & guarded:
                    if supersedes(queue, instruction):
                        guarded ^= guarded & in_every_range(instruction.writes)
                    elif shared := conflict(target, queue, guarded, flight.kind, instruction, touches):
                        if takes_its_turn(queue, instruction):
                            return _Passage(conflicts, None, ())
                        conflicts.append((position, shared, younger + passing.drains[index].issued_before(position)))
            start += run.size
        if untouched.flight is None or not guarded:
            return _Passage(conflicts, None, ())
        left = flight if guarded == flight.guarded else self._flight(guarded, flight.kind, flight.queues, flight.whole)
        return _Passage(conflicts, left, untouched.younger)
