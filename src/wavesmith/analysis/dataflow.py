"""The one driver of dataflow analyses."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Protocol, TypeVar

from wavesmith.analysis.graph import Block, Graph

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


def solve(graph: Graph, analysis: Analysis[State], backward: bool = False) -> dict[Block, State]:
    """The state before each block, or after it going backward, over all paths. A block's last run is on that state."""
    blocks = graph.blocks[::-1] if backward else graph.blocks
    ranks = {block: rank for rank, block in enumerate(blocks)}
    states = {block: analysis.clean() for block in blocks}
    # A change that flows backwards waits for the next sweep, so that many branches to one loop head cost one run.
    queue = [(0, rank) for rank in range(len(blocks))]
    queued = set(blocks)
    while queue:
        sweep, rank = heappop(queue)
        block = blocks[rank]
        queued.remove(block)
        after = analysis.run(block, states[block])
        for successor in graph.predecessors[block] if backward else block.successors:
            if analysis.join(states[successor], after) and successor not in queued:
                queued.add(successor)
                heappush(queue, (sweep + (ranks[successor] <= rank), ranks[successor]))
    return states
