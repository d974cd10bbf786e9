"""Operations that are in flight from one block into others."""

from __future__ import annotations

from typing import Final, NamedTuple

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search, Trail, route_of
from wavesmith.analysis.timing import Moment, just_after, later
from wavesmith.rules.waits.effects import Effects, in_every_range
from wavesmith.rules.waits.flights import Early, conflict, supersedes, takes_its_turn
from wavesmith.rules.waits.pages import horizon_of
from wavesmith.rules.waits.scan import Leftover, Scan

_NO_TIME: Final = (0, 0)


class _Flight:
    """Operations that are alike, wherever they were issued.

    The distance of one is its younger operations in each of `queues`, and then the `Moment` since its issue.
    """

    __slots__ = ("guarded", "kind", "queues", "whole")

    def __init__(self, guarded: int, kind: int, queues: tuple[int, ...], whole: _Flight | None) -> None:
        self.guarded, self.kind, self.queues = guarded, kind, queues
        self.whole: _Flight = whole or self  # as it was issued, before VALUs took over some of its registers


class _Stage(NamedTuple):
    """An operation that enters the block with at least `younger` others behind it has finished at `end`."""

    younger: int
    end: int
    touched: int  # by the instructions before that


class _Drain(NamedTuple):
    """How a block empties one queue."""

    stages: list[_Stage]  # the last is for the operations that outlast the block, and lies beyond it
    issued: int


class _Passage(NamedTuple):
    conflicts: list[tuple[int, int, int]]  # a position, what is shared, and the younger operations by then
    flight: _Flight | None  # what is left
    younger: tuple[int, ...]


class Crossings:
    ends_at_unknown_calls = True

    def __init__(self, graph: Graph, effects: Effects, scan: Scan) -> None:
        self._graph, self._scan, self._effects = graph, scan, scan.effects
        self._instructions = graph.program.instructions
        self._queues, self._limits = effects.queues, effects.limits
        self._flights: dict[tuple[int, int, tuple[int, ...], _Flight | None], _Flight] = {}
        self._drains: dict[tuple[Block, int], _Drain] = {}
        self._passages: dict[tuple[Block, _Flight, tuple[int, ...]], _Passage] = {}
        self._keeps_time = False

    def search(self) -> Search:
        leftovers = [(one, self._issued_as(one)) for one in self._scan.leftovers]
        # Most operations are awaited on every path. The clock is only wound for the others.
        unsafe = {
            trail.thing.whole
            for trail in self._search(leftovers).on_any_path
            if self._passage(trail.block, trail.thing, trail.distance[:-2]).conflicts
        }
        self._keeps_time = True
        return self._search([pair for pair in leftovers if pair[1] in unsafe])

    def _issued_as(self, leftover: Leftover) -> _Flight:
        return self._flight(leftover.guarded, self._instructions[leftover.position].traits, leftover.queues, None)

    def _flight(self, guarded: int, kind: int, queues: tuple[int, ...], whole: _Flight | None) -> _Flight:
        key = guarded, kind, queues, whole
        if (flight := self._flights.get(key)) is None:
            flight = self._flights[key] = _Flight(guarded, kind, queues, whole)
        return flight

    def _search(self, leftovers: list[tuple[Leftover, _Flight]]) -> Search:
        opened: list[Opened] = []
        for one, flight in leftovers:
            time = self._later(just_after(self._instructions[one.position]), flight, one.position + 1, one.block.end)
            opened.append((one.block, flight, one.younger + time, one.position))
        return Search(self._graph, self, opened)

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
        if not self._keeps_time:
            return _NO_TIME
        return later(moment, self._instructions, start, end, horizon_of(self._queues[flight.queues[0]]))

    def through(self, block: Block, thing: _Flight, distance: Distance) -> list[tuple[_Flight, Distance]]:
        passage = self._passage(block, thing, distance[:-2])
        if passage.flight is None:
            return []
        time = self._later(Moment(*distance[-2:]), thing, block.start, block.end) if self._keeps_time else _NO_TIME
        return [(passage.flight, passage.younger + time)]

    def _passage(self, block: Block, flight: _Flight, younger: tuple[int, ...]) -> _Passage:
        if (known := self._passages.get((block, flight, younger))) is not None:
            return known
        stages, after = [], []
        for queue, count in zip(flight.queues, younger, strict=True):
            drain = self._drain(block, queue)
            stages.append(next(stage for stage in drain.stages if count >= stage.younger))
            after.append(count + drain.issued if stages[-1].end > block.end else self._limits[queue])
        end = min(stages[0].end, max([stage.end for stage in stages[1:]], default=stages[0].end))
        passage = _Passage([], flight if end > block.end else None, tuple(after))
        if stages[0].touched & flight.guarded:
            passage = self._meetings(block.start, min(end, block.end), flight, younger[0], passage)
        self._passages[block, flight, younger] = passage
        return passage

    def _meetings(self, start: int, end: int, flight: _Flight, younger: int, untouched: _Passage) -> _Passage:
        index, guarded = flight.queues[0], flight.guarded
        conflicts: list[tuple[int, int, int]] = []
        queue, target = self._queues[index], self._graph.program.target
        for position in range(start, end):
            effect = self._effects[position]
            if effect.touches & guarded:
                instruction = self._instructions[position]
                if supersedes(queue, instruction):
                    guarded &= ~in_every_range(instruction.writes)
                elif shared := conflict(target, queue, guarded, flight.kind, instruction, effect.touches):
                    if takes_its_turn(queue, instruction):
                        return _Passage(conflicts, None, ())
                    conflicts.append((position, shared, younger))
            for joined, _ in effect.issues:
                younger += joined == index and queue.ordered
        if untouched.flight is None or not guarded:
            return _Passage(conflicts, None, ())
        left = flight if guarded == flight.guarded else self._flight(guarded, flight.kind, flight.queues, flight.whole)
        return _Passage(conflicts, left, untouched.younger)

    def _drain(self, block: Block, queue: int) -> _Drain:
        if (drain := self._drains.get((block, queue))) is None:
            drain = self._drains[block, queue] = self._work_out_drain(block, queue)
        return drain

    def _work_out_drain(self, block: Block, queue: int) -> _Drain:
        limit, is_ordered = self._limits[queue], self._queues[queue].ordered
        stages, least, issued, touched = [_Stage(limit, block.start, 0)], limit, 0, 0
        for position in range(block.start, block.end):
            effect = self._effects[position]
            if not effect.is_event:
                touched |= effect.touches
                continue
            counts = [count - issued for awaited, count in effect.waits if awaited == queue]
            if self._scan.implied_waits.get(position, 0) >> queue & 1:
                counts.append(0)
            if counts and min(counts) < least:
                least = min(counts)
                stages.append(_Stage(least, position, touched))
            touched |= effect.touches
            for joined, _ in effect.issues:
                issued += joined == queue and is_ordered
            if limit - issued < least:
                least = limit - issued
                stages.append(_Stage(least, position + 1, touched))
            if least <= 0:
                break
        return _Drain([*stages, _Stage(0, block.end + 1, touched)], issued)
