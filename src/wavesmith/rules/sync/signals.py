"""A split barrier that is signalled twice with no wait between."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search, Trail, can_run, route_of
from wavesmith.isa import traits
from wavesmith.rules.rule import Violation
from wavesmith.rules.sync.barriers import CLUSTER, WORKGROUP, barrier_of
from wavesmith.rules.sync.pages import SIGNALLED_TWICE

_NAMES = {WORKGROUP: "workgroup", CLUSTER: "cluster"}


class _Signals:
    """A thing is a barrier that the wave has signalled. Its next signal or wait ends it."""

    ends_at_unknown_calls = True

    def __init__(self, graph: Graph) -> None:
        self.uses: dict[tuple[Block, int], list[int]] = {}
        split = [one for one in graph.distinct_with(traits.BARRIER | traits.BARRIER_WAIT) if one.operands]
        for position in graph.positions_of({one for one in split if barrier_of(one) in _NAMES}):
            barrier = barrier_of(graph.program.instructions[position]) or 0
            self.uses.setdefault((graph.block_of(position), barrier), []).append(position)

    def through(self, block: Block, thing: int, distance: Distance) -> list[tuple[int, Distance]]:
        return [] if (block, thing) in self.uses else [(thing, distance)]

    def kin(self, thing: int) -> int:
        return thing


def check(graph: Graph) -> Iterator[Violation]:
    signals, instructions, blocks = _Signals(graph), graph.program.instructions, set(graph.blocks)

    def again(barrier: int, first: int, second: int, route: tuple[int, ...] = ()) -> list[Violation]:
        if not instructions[first].traits & instructions[second].traits & traits.BARRIER:
            return []
        message = f"the {_NAMES[barrier]} barrier is signalled again, with no wait for it since the last signal"
        return [Violation(SIGNALLED_TWICE, second, message, "signals it again", first, "signals it", branches=route)]

    def on(trail: Trail) -> list[Violation]:
        uses = signals.uses.get((trail.block, trail.thing))
        return again(trail.thing, trail.origin, uses[0], route_of(trail)) if uses else []

    found: list[Violation] = []
    opened: list[Opened] = []
    for (block, barrier), uses in signals.uses.items():
        if block in blocks:
            for first, second in pairwise(uses):
                found += [one for one in again(barrier, first, second) if can_run(graph, second)]
            if instructions[uses[-1]].traits & traits.BARRIER:
                opened.append((block, barrier, (), uses[-1]))
    found += Search(graph, signals, opened).faults(on, lambda _: True)
    yield from {one.position: one for one in found}.values()
