"""Follows what is open along the traces of a launch, where `Walk` would follow every edge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Final, Generic

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.paths.trail import (
    LONGEST_ROUTE,
    Distance,
    Fault,
    Meeting,
    Opened,
    Thing,
    Tracker,
    Trail,
    route_of,
)
from wavesmith.analysis.traces import Traces
from wavesmith.codec import Instruction

# A position and its producer. The producer may lie in several blocks, so it goes by its instruction.
Pair = tuple[int, Instruction | None]
_Item = tuple[Thing, Distance, int]  # with its origin
_State = frozenset[int]  # the numbers of the items that are open
_MOST_REMEMBERED: Final = 1 << 14


def pair_of(graph: Graph, fault: Meeting) -> Pair:
    return fault.position, None if fault.producer is None else graph.program.instructions[fault.producer]


class Sightings:
    """Of the faults that depend on more than one block: how often each happened, and the first trace that has it."""

    def __init__(self, _: Graph) -> None:
        self.counts: Counter[Pair] = Counter()
        self.traces: dict[tuple[int, int | None], dict[tuple[int, ...], int]] = {}  # by both positions, and the route


class Replay(Generic[Fault]):
    """What a block or a leg does to a state is remembered, so a loop costs little once its state repeats."""

    def __init__(
        self, graph: Graph, traces: Traces, tracker: Tracker, opened: list[Opened], on: Callable[[Trail], list[Fault]]
    ) -> None:
        self._graph, self._traces, self._tracker, self._on = graph, traces, tracker, on
        self._items: list[_Item] = []
        self._numbers: dict[_Item, int] = {}
        self._opened: dict[int, list[int]] = {}
        for block, thing, distance, origin in opened:
            self._opened.setdefault(block.start, []).append(self._number((thing, distance, origin)))
        self._passages: dict[tuple[int, int], tuple[list[int], list[Pair]]] = {}
        self._unreported: list[tuple[int, int]] = []  # a block and an item that is at fault there
        self._found: list[Fault] = []
        self._sightings = graph.derived(Sightings)

    def faults(self) -> list[Fault]:
        through_block, counts = lru_cache(_MOST_REMEMBERED)(self._through_block), Counter[Pair]()
        known: dict[tuple[_State, int], tuple[_State, Counter[Pair]]] = {}
        for number, trace in enumerate(self._traces.taken):
            state: _State = frozenset()
            for index, leg in enumerate(trace.legs):
                if (key := (state, leg)) not in known:
                    if len(known) > _MOST_REMEMBERED:
                        known.clear()
                    met = Counter[Pair]()
                    for offset, start in enumerate(self._traces.legs[leg]):
                        state, pairs = through_block(state, start)
                        if pairs:
                            met.update(pairs)
                            self._report(number, index, offset)
                    known[key] = state, met
                state, met = known[key]
                for pair, count in met.items():
                    counts[pair] += count * trace.waves
        self._sightings.counts |= counts  # two rules may have the same pair
        return self._found

    def _number(self, item: _Item) -> int:
        if item not in self._numbers:
            self._numbers[item] = len(self._items)
            self._items.append(item)
        return self._numbers[item]

    def _through_block(self, state: _State, start: int) -> tuple[_State, set[Pair]]:
        left, pairs = set(self._opened.get(start, ())), set[Pair]()
        for item in state:
            onward, met = self._passages.get((start, item)) or self._pass(start, item)
            left.update(onward)
            pairs.update(met)
        return frozenset(left), pairs

    def _pass(self, start: int, item: int) -> tuple[list[int], list[Pair]]:
        block, (thing, distance, origin) = self._graph.block_of(start), self._items[item]
        onward = [self._number((*one, origin)) for one in self._tracker.through(block, thing, distance)]
        if pairs := [pair_of(self._graph, one) for one in self._on(Trail(block, thing, distance, origin, (), None))]:
            self._unreported.append((start, item))
        self._passages[start, item] = onward, pairs
        return onward, pairs

    def _report(self, number: int, index: int, offset: int) -> None:
        """The faults that this place in this trace is the first to show."""
        while self._unreported:
            start, item = self._unreported.pop()
            thing, distance, origin = self._items[item]
            route = self._route(self._graph.block_of(origin).start, self._traces.taken[number].legs, index, offset)
            trail = Trail(self._graph.block_of(start), thing, distance, origin, route, None)
            for fault in self._on(trail):
                self._found.append(fault)
                pair = fault.position, fault.producer
                self._sightings.traces.setdefault(pair, {}).setdefault(route_of(trail), number)

    def _route(self, origin: int, legs: Sequence[int], index: int, offset: int) -> tuple[int, ...]:
        """The branches since that block last ran. `Trail` keeps the two ends of a long route."""
        parts = [self._traces.legs[legs[index]][:offset]]
        while origin not in parts[-1]:
            index -= 1
            parts.append(self._traces.legs[legs[index]])
        parts[-1] = parts[-1][len(parts[-1]) - 1 - parts[-1][::-1].index(origin) :]
        blocks: Iterable[int] = chain.from_iterable(reversed(parts))
        if sum(map(len, parts)) > 2 * LONGEST_ROUTE:
            last = [*islice(chain.from_iterable(map(reversed, parts)), LONGEST_ROUTE)]
            blocks = [*islice(blocks, LONGEST_ROUTE), *reversed(last)]
        return tuple(self._graph.block_of(start).end - 1 for start in blocks)
