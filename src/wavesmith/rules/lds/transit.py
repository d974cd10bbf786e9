"""Follows operations in LDS from their issue until all waves may rely on them: a wait, and after that a barrier."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.analysis.lds.footprints import Footprint
from wavesmith.analysis.lds.visits import Visit, Visits
from wavesmith.analysis.paths import Distance, Opened, Search, Trail, can_run, route_of
from wavesmith.rules.lds.events import COPIES, WRITERS, Event, Events, Kind


class Operation(NamedTuple):
    kind: Kind
    queue: int
    footprint: Footprint
    is_awaited: bool = False
    barrier: tuple[int, int] | None = None  # the last that it passed in flight, and the count that it needed there
    is_doubted: bool = False  # an access that only may overlap has been reported, and more would add nothing


class Clash(NamedTuple):
    """The wait for the operation belongs before `position`, which is the `user` itself or a barrier before it."""

    operation: Operation
    position: int
    user: int | None  # None where the code runs on out of the file
    most: int
    words: int | None  # None if an address is not known
    producer: int = 0
    branches: tuple[int, ...] = ()


Open = dict[Operation, int]  # with the younger operations in its queue


class _Run:
    """Of one visit. `_numbers` counts in each queue from the start of the run, so what came before is negative."""

    def __init__(self, visit: Visit, entering: Open, limits: list[int]) -> None:
        self._visit, self._limits, self._issued = visit, limits, [0] * len(limits)
        self._numbers = {operation: -younger for operation, younger in entering.items()}
        self._unreadable = self._unwritable = 0  # all the words that are at stake, which rules out most accesses
        self.clashes: list[Clash] = []
        self._settle([])

    def through(self, events: list[Event], producers: dict[int, int]) -> Open:
        issued, footprints = self._issued, self._visit.footprints
        for position, waits, joins, is_barrier, kind, reads in events:
            if not self._numbers and not producers:
                break
            if self._numbers and (waits or is_barrier):
                self._settle(waits, position if is_barrier else None)
            if kind is not None and (used := footprints.get(position)) is not None:
                if reads and self._unreadable & used.whole:
                    self._meet(position, used, by_writers=True)
                if kind in WRITERS and self._unwritable & used.whole:
                    self._meet(position, used, by_writers=False)
            for queue in joins:
                issued[queue] += 1
            if kind is not None and position in producers and position in footprints:
                self._keep(Operation(kind, producers[position], footprints[position]), issued[producers[position]])
        self._settle([])
        return {one: 0 if one.is_awaited else issued[one.queue] - number for one, number in self._numbers.items()}

    def _keep(self, one: Operation, number: int) -> None:
        self._numbers[one] = max(number, self._numbers.get(one, number))
        if one.barrier is not None or one.kind in COPIES:
            if one.kind in WRITERS:
                self._unreadable |= one.footprint.whole
            else:
                self._unwritable |= one.footprint.whole

    def _settle(self, waits: list[tuple[int, int]], barrier: int | None = None) -> None:
        left = self._limits.copy()  # a full counter stalls the next operation
        for queue, count in waits:
            left[queue] = min(count, left[queue])
        before, self._numbers, self._unreadable, self._unwritable = self._numbers, {}, 0, 0
        for one, number in before.items():
            younger = self._issued[one.queue] - number
            if one.is_awaited or younger >= left[one.queue]:
                if one.barrier is not None and barrier is None:
                    self._keep(Operation(one.kind, one.queue, one.footprint, True, one.barrier, one.is_doubted), 0)
            elif barrier is None:
                self._keep(one, number)
            else:
                self._keep(Operation(one.kind, one.queue, one.footprint, False, (barrier, younger)), number)

    def _meet(self, position: int, used: Footprint, by_writers: bool) -> None:
        for one, number in list(self._numbers.items()):
            own, before = one.footprint, len(self.clashes)
            is_exact, younger = own.is_exact and used.is_exact, self._issued[one.queue] - number
            if (one.kind in WRITERS) != by_writers or (one.is_doubted and not is_exact) or not own.whole & used.whole:
                continue
            if one.kind in COPIES and not one.is_awaited and younger < self._limits[one.queue]:
                words = own.whole & used.whole if is_exact else None
                self.clashes.append(Clash(one, position, position, younger, words))
            if one.barrier is not None and (shared := own.shared_between_waves(used)):
                self.clashes.append(Clash(one, one.barrier[0], position, one.barrier[1], shared if is_exact else None))
            if len(self.clashes) > before and not is_exact:
                self._keep(one._replace(is_doubted=True), self._numbers.pop(one))


class Transit:
    """All operations are first followed together, on every path. Those that clash then go alone, with their facts."""

    ends_at_unknown_calls = True

    def __init__(self, graph: Graph, events: Events) -> None:
        self._graph, self._events, self._visits = graph, events, graph.derived(Visits)
        self._passages: dict[tuple[Visit, Operation, int], tuple[Open, list[Clash]]] = {}

    def clashes(self) -> list[Clash]:
        suspects, found = self._suspects(), []
        opened: list[Opened] = []
        for position, queue in self._events.producers.items() if suspects else ():
            block = self._graph.block_of(position)
            events = self._events.of[block]
            index = bisect_right(events, position, key=lambda event: event.position)
            kind = events[index - 1].kind
            for visit in self._visits.of[block]:
                if kind and (kind, used := visit.footprints.get(position)) in suspects and used:
                    left, clashes = self._run(visit, {Operation(kind, queue, used): 0}, {}, index)
                    found += [one._replace(producer=position) for one in clashes if can_run(self._graph, position)]
                    opened += [(block, (one, visit), (younger,), position) for one, younger in left.items()]
        return found + Search(self._graph, self, opened).faults(self._on, lambda _: False)

    def _suspects(self) -> set[tuple[Kind, Footprint]]:
        states: dict[Visit, Open] = {visit: {} for block in self._graph.blocks for visit in self._visits.of[block]}
        suspects, due = set(), set(states)
        while due:
            for visit, state in states.items():
                if visit in due:
                    due.remove(visit)
                    # A suspect goes alone later, so here it needs following no further.
                    state = {one: count for one, count in state.items() if (one.kind, one.footprint) not in suspects}
                    left, clashes = self._run(visit, state, self._events.producers)
                    suspects |= {(clash.operation.kind, clash.operation.footprint) for clash in clashes}
                    left = {one: count for one, count in left.items() if (one.kind, one.footprint) not in suspects}
                    for onward in visit.onward:
                        known = states[onward]
                        if worse := {one: count for one, count in left.items() if count < known.get(one, count + 1)}:
                            known.update(worse)
                            due.add(onward)
        return suspects

    def _run(self, visit: Visit, state: Open, producers: dict[int, int], first: int = 0) -> tuple[Open, list[Clash]]:
        block, run = visit.block, _Run(visit, state, self._events.limits)
        left = run.through(self._events.of[block][first:], producers)
        if not block.successors and not self._graph.program.instructions[block.end - 1].traits & CONTROL:
            run.clashes += [Clash(one, one.barrier[0], None, one.barrier[1], None) for one in left if one.barrier]
        return left, run.clashes

    def kin(self, thing: tuple[Operation, Visit]) -> Hashable:
        return thing[0].kind, thing[0].footprint

    def through(
        self, block: Block, thing: tuple[Operation, Visit], distance: Distance
    ) -> list[tuple[tuple[Operation, Visit], Distance]]:
        """The visit of a thing is that of the block which it has left."""
        runs = [(visit, self._passage(visit, thing[0], distance[0])[0]) for visit in _next_visits(thing[1], block)]
        return [((one, visit), (younger,)) for visit, left in runs for one, younger in left.items()]

    def _on(self, trail: Trail) -> list[Clash]:
        operation, earlier = trail.thing
        return [
            clash._replace(producer=trail.origin, branches=route_of(trail))
            for visit in _next_visits(earlier, trail.block)
            for clash in self._passage(visit, operation, trail.distance[0])[1]
        ]

    def _passage(self, visit: Visit, operation: Operation, younger: int) -> tuple[Open, list[Clash]]:
        if (key := (visit, operation, younger)) not in self._passages:
            self._passages[key] = self._run(visit, {operation: younger}, {})
        return self._passages[key]


def _next_visits(visit: Visit, block: Block) -> Iterator[Visit]:
    """A search steps over the blocks that gather a function's returns."""
    seen, pending = {visit}, [visit]
    while pending:
        for onward in pending.pop().onward:
            if onward.block is block:
                yield onward
            elif onward.block.gathers_returns and onward not in seen:
                seen.add(onward)
                pending.append(onward)
