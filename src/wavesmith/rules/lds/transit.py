"""Follows operations in LDS from their issue until all waves may rely on them: a wait, and after that a barrier.

`Overlaps` has compared the addresses. What is left is whether a path that can be taken leads to a clash, and that is
asked of blocks alone.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import NamedTuple

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search, Trail, can_run, route_of
from wavesmith.rules.lds.events import Events
from wavesmith.rules.lds.overlaps import Clash, Place, runs_out


class Stage(NamedTuple):
    """An operation in flight, or one that was in flight at the last `barrier`, with the younger ones that it had there.

    The count tells the rounds of a loop apart, which use other words. So a lower one does not stand for a higher.
    """

    producer: int
    barrier: int | None
    younger: int


def worst_that_can_happen(graph: Graph, events: Events, untried: dict[Place, Iterator[list[Clash]]]) -> list[Clash]:
    """For each place. Its clashes are tried from the worst on, so most are never followed.

    Each round takes twice as many ranks, or a path that cannot be taken would be searched again for every count.
    """
    found: list[Clash] = []
    batch = 1
    while worst := [clash for ranks in untried.values() for rank in islice(ranks, batch) for clash in rank]:
        found += (shown := _Transit(graph, events, worst).shown())
        settled = {clash.place for clash in shown}
        untried = {clash.place: untried[clash.place] for clash in worst if clash.place not in settled}
        batch *= 2
    return found


class _Transit:
    """Follows only the stages that can still come to one of the clashes."""

    ends_at_unknown_calls = True

    def __init__(self, graph: Graph, events: Events, clashes: list[Clash]) -> None:
        self._graph, self._events = graph, events
        # By the producer and the barrier of a stage, and then by the block of the user.
        self._wanted: dict[tuple[int, int | None], dict[Block | None, list[Clash]]] = {}
        self._passing: set[Stage] = set()
        self._oldest: dict[int, int] = {}  # the most younger operations with which each producer clashes
        for clash in sorted(clashes, key=lambda one: one.user or 0):
            barrier = None if clash.place.is_at_use else clash.place.position
            block = None if clash.user is None else graph.block_of(clash.user)
            self._wanted.setdefault((clash.producer, barrier), {}).setdefault(block, []).append(clash)
            if barrier is not None:
                self._passing.add(Stage(clash.producer, barrier, clash.most))
            self._oldest[clash.producer] = max(clash.most, self._oldest.get(clash.producer, 0))
        self._clashes = clashes
        self._settled: dict[Place, int] = {}  # the lowest rank that is known to happen there
        self._passages: dict[tuple[Block, Stage], tuple[list[Stage], list[Clash]]] = {}

    def shown(self) -> list[Clash]:
        graph, found = self._graph, list[Clash]()
        opened: list[Opened] = []
        for producer in self._oldest:
            block = graph.block_of(producer)
            left, clashes = self._run(block, Stage(producer, None, 0), producer + 1)
            found += clashes if clashes and can_run(graph, producer) else []
            opened += [(block, stage, (), producer) for stage in left]
        # A clash within one block needs no search, and neither do those at its place that are no worse.
        for clash in found:
            if self._is_unsettled(clash):
                self._settled[clash.place] = clash.rank
        unsettled = [clash for clash in self._clashes if self._is_unsettled(clash)]
        self._passing &= {Stage(clash.producer, clash.place.position, clash.most) for clash in unsettled}
        producers = {clash.producer for clash in unsettled}
        opened = [one for one in opened if one[3] in producers]
        return found + Search(graph, self, opened).faults(self._on, lambda _: False)

    def _is_unsettled(self, clash: Clash) -> bool:
        return clash.rank < self._settled.get(clash.place, clash.rank + 1)

    def kin(self, thing: Stage) -> Hashable:
        return thing.producer

    def through(self, block: Block, thing: Stage, distance: Distance) -> list[tuple[Stage, Distance]]:
        return [(stage, distance) for stage in self._passage(block, thing)[0]]

    def _on(self, trail: Trail) -> list[Clash]:
        return [clash.along(route_of(trail)) for clash in self._passage(trail.block, trail.thing)[1]]

    def _passage(self, block: Block, stage: Stage) -> tuple[list[Stage], list[Clash]]:
        if (block, stage) not in self._passages:
            self._passages[block, stage] = self._run(block, stage, block.start)
        return self._passages[block, stage]

    def _run(self, block: Block, stage: Stage, start: int) -> tuple[list[Stage], list[Clash]]:
        producer, events = stage.producer, self._events
        queue = events.producers[producer].queue
        stops = events.stops(queue)
        stops = stops[bisect_left(stops, start) : bisect_left(stops, block.end)]
        clashes: list[Clash] = []
        # Its younger ones at any position are this and all that are issued before there.
        younger, end = stage.younger - events.issued(queue, start), start
        is_flying, passed, since = stage.barrier is None, stage if stage.barrier is not None else None, start
        for position in stops:
            event, count = events.at[position], younger + events.issued(queue, position) if is_flying else 0
            if is_flying and (count > self._oldest[producer] or count >= event.waits.get(queue, count + 1)):
                is_flying, end = False, position
            if event.is_barrier:
                clashes += self._after(passed, block, since, position) if passed else []
                passed, since = Stage(producer, position, count), position
                passed = passed if is_flying and passed in self._passing else None
            if not is_flying and not passed:
                break
        left = []
        if is_flying:
            end = block.end
            if (count := younger + events.issued(queue, end)) <= self._oldest[producer]:
                left.append(Stage(producer, None, count))
        for clash in self._wanted.get((producer, None), {}).get(block, ()):
            user = clash.place.position
            if start <= user < end and clash.most == younger + events.issued(queue, user):
                clashes += [clash] if self._is_unsettled(clash) else []
        if passed:
            left.append(passed)
            clashes += self._after(passed, block, since, block.end)
            if runs_out(self._graph, block):
                clashes += self._after(passed, None, 0, 1)
        return left, clashes

    def _after(self, passed: Stage, block: Block | None, start: int, end: int) -> list[Clash]:
        wanted = self._wanted[passed.producer, passed.barrier].get(block, ())
        return [one for one in wanted if one.most == passed.younger and start <= (one.user or 0) < end]
