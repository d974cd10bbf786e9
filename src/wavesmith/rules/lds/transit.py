"""Follows operations in LDS from their issue until all waves may rely on them: a wait, and after that a barrier.

`Overlaps` has compared the addresses. What is left is whether a path that can be taken leads to a clash, and that is
asked of blocks alone.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable
from typing import NamedTuple

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search, Trail, can_run, route_of
from wavesmith.rules.lds.events import Events, Kind
from wavesmith.rules.lds.overlaps import Clash, runs_out

_Place = tuple[int, bool, Kind, int]


class Stage(NamedTuple):
    """An operation in flight, or one that was in flight at the last `barrier`, with the younger ones that it had there.

    The count tells the rounds of a loop apart, which use other words. So a lower one does not stand for a higher.
    """

    producer: int
    barrier: int | None
    younger: int


def worst_that_can_happen(graph: Graph, events: Events, clashes: list[Clash]) -> list[Clash]:
    """For each place. Its clashes are tried from the worst on, so most are never followed."""
    untried: dict[_Place, dict[tuple[int, bool], list[Clash]]] = {}
    for clash in clashes:
        untried.setdefault(_place(events, clash), {}).setdefault((clash.most, clash.words is None), []).append(clash)
    found: list[Clash] = []
    while untried:
        worst = [clash for ranks in untried.values() for clash in ranks.pop(min(ranks))]
        found += (shown := _Transit(graph, events, worst).shown())
        settled = {_place(events, clash) for clash in shown}
        untried = {place: ranks for place, ranks in untried.items() if ranks and place not in settled}
    return found


def _place(events: Events, clash: Clash) -> _Place:
    return clash.position, clash.position == clash.user, clash.kind, events.producers[clash.producer]


def _stage(clash: Clash) -> Stage:
    return Stage(clash.producer, None if clash.position == clash.user else clash.position, clash.most)


class _Transit:
    """Follows only the stages that can still come to one of the clashes."""

    ends_at_unknown_calls = True

    def __init__(self, graph: Graph, events: Events, clashes: list[Clash]) -> None:
        self._graph, self._events = graph, events
        self._wanted: dict[Stage, dict[int | None, Clash]] = {}  # by the user
        self._oldest: dict[int, int] = {}  # the most younger operations with which each producer clashes
        for clash in clashes:
            self._wanted.setdefault(_stage(clash), {})[clash.user] = clash
            self._oldest[clash.producer] = max(clash.most, self._oldest.get(clash.producer, 0))
        self._passages: dict[tuple[Block, Stage], tuple[list[Stage], list[Clash]]] = {}

    def shown(self) -> list[Clash]:
        graph, events, found = self._graph, self._events, list[Clash]()
        opened: list[Opened] = []
        for producer in self._oldest:
            block = graph.block_of(producer)
            first = bisect_right(events.of[block], producer, key=lambda event: event.position)
            left, clashes = self._run(block, Stage(producer, None, 0), first)
            found += clashes if clashes and can_run(graph, producer) else []
            opened += [(block, stage, (), producer) for stage in left]
        # A clash within one block needs no search, and neither do the others at its place.
        settled = {_place(events, clash) for clash in found}
        self._wanted = {
            stage: users
            for stage, users in self._wanted.items()
            if any(_place(events, clash) not in settled for clash in users.values())
        }
        producers = {stage.producer for stage in self._wanted}
        opened = [one for one in opened if one[3] in producers]
        return found + Search(graph, self, opened).faults(self._on, lambda _: False)

    def kin(self, thing: Stage) -> Hashable:
        return thing.producer

    def through(self, block: Block, thing: Stage, distance: Distance) -> list[tuple[Stage, Distance]]:
        return [(stage, distance) for stage in self._passage(block, thing)[0]]

    def _on(self, trail: Trail) -> list[Clash]:
        return [clash._replace(branches=route_of(trail)) for clash in self._passage(trail.block, trail.thing)[1]]

    def _passage(self, block: Block, stage: Stage) -> tuple[list[Stage], list[Clash]]:
        if (block, stage) not in self._passages:
            self._passages[block, stage] = self._run(block, stage)
        return self._passages[block, stage]

    def _run(self, block: Block, stage: Stage, first: int = 0) -> tuple[list[Stage], list[Clash]]:
        producer, wanted, clashes = stage.producer, self._wanted, list[Clash]()
        queue, oldest = self._events.producers[producer], self._oldest[producer]
        flying, passed = (stage, None) if stage.barrier is None else (None, stage)
        for position, waits, joins, is_barrier, kind, _ in self._events.of[block][first:]:
            if flying and waits and flying.younger >= self._events.left_by(waits)[queue]:
                flying = None
            if is_barrier:
                passed = flying and flying._replace(barrier=position)
                passed = passed if passed in wanted else None
            if not flying and not passed:
                break
            if kind is not None:
                clashes += [
                    wanted[one][position] for one in (flying, passed) if one and position in wanted.get(one, ())
                ]
            if flying and queue in joins:
                flying = Stage(producer, None, flying.younger + 1) if flying.younger < oldest else None
        if passed and runs_out(self._graph, block) and None in wanted.get(passed, ()):
            clashes.append(wanted[passed][None])
        return [one for one in (flying, passed) if one], clashes
