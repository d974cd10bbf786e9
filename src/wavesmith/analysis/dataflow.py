"""The one driver of dataflow analyses."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Protocol, TypeVar

from wavesmith.analysis.graph import Block

State = TypeVar("State")


class Analysis(Protocol[State]):
    def clean(self) -> State:
        """A new state in which nothing is pending. Joining it to another changes nothing."""

    def run(self, block: Block, state: State) -> State:
        """The state after the block. `state` must stay as it is."""

    def join(self, state: State, incoming: State) -> bool:
        """Make `state` cover `incoming` too, and say whether that changed it.

        It works in place, so that a block with many predecessors costs no more than their states together.
        """


class Flow(Protocol):
    """A graph, or another view of its blocks."""

    @property
    def blocks(self) -> Sequence[Block]: ...

    @property
    def predecessors(self) -> dict[Block, list[Block]]: ...


class Worklist:
    """The blocks that have yet to be run, in sweeps over the code.

    A change that flows backwards waits for the next sweep, so that many branches to one loop head cost one run.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._ranks = {block: rank for rank, block in enumerate(blocks)}
        self._queue: list[tuple[int, int]] = []
        self._queued: set[Block] = set()
        self._sweep, self._rank = 0, -1

    def add(self, block: Block) -> None:
        if block not in self._queued:
            self._queued.add(block)
            rank = self._ranks[block]
            heappush(self._queue, (self._sweep + (rank <= self._rank), rank))

    def take(self) -> Block | None:
        if not self._queue:
            return None
        self._sweep, self._rank = heappop(self._queue)
        block = self._blocks[self._rank]
        self._queued.remove(block)
        return block


def solve(flow: Flow, analysis: Analysis[State], backward: bool = False) -> dict[Block, State]:
    """The state before each block, or after it going backward, over all paths. A block's last run is on that state."""
    blocks = flow.blocks[::-1] if backward else flow.blocks
    states = {block: analysis.clean() for block in blocks}
    work = Worklist(blocks)
    for block in blocks:
        work.add(block)
    while (current := work.take()) is not None:
        after = analysis.run(current, states[current])
        for successor in flow.predecessors[current] if backward else current.successors:
            if analysis.join(states[successor], after):
                work.add(successor)
    return states
