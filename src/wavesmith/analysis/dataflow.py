"""The one driver of dataflow analyses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
        self._blocks = list(blocks)
        self._ranks = {block: rank for rank, block in enumerate(blocks)}
        self._is_queued = bytearray(len(blocks))
        self._next = 0  # the rank at which the sweep goes on

    def add(self, block: Block) -> None:
        self._is_queued[self._ranks[block]] = 1

    def take(self) -> Block | None:
        rank = self._next
        if rank == len(self._blocks) or not self._is_queued[rank]:
            rank = self._is_queued.find(1, rank)
            if rank < 0 and (rank := self._is_queued.find(1)) < 0:
                return None
        self._is_queued[rank], self._next = 0, rank + 1
        return self._blocks[rank]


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


def solve_sets(flow: Flow, run: Callable[[Block, int], int], backward: bool = False) -> dict[Block, int]:
    """As `solve`, where the state is one set of registers, or of anything else that has a bit each, and joins add."""
    blocks = flow.blocks[::-1] if backward else flow.blocks
    states, predecessors = dict.fromkeys(blocks, 0), flow.predecessors if backward else {}
    work = Worklist(blocks)
    for block in blocks:
        work.add(block)
    while (current := work.take()) is not None:
        if after := run(current, states[current]):
            for successor in predecessors[current] if backward else current.successors:
                before = states[successor]
                if (joined := before | after) != before:
                    states[successor] = joined
                    work.add(successor)
    return states
