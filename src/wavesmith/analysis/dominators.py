"""Which blocks lie on every path to another, and where writes on different paths meet."""

from __future__ import annotations

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.graph import Block

_ABOVE_ROOTS = -1


class Dominators:
    """By the iteration of Cooper, Harvey and Kennedy. Blocks go by their rank, and a dominator has a lower one."""

    def __init__(self, view: CallView) -> None:
        self._view = view
        # The latest come first, so that the walks up from all of a join's predecessors add up to one.
        self._earlier = [
            sorted([view.ranks[one] for one in view.predecessors[block]], reverse=True) for block in view.blocks
        ]
        self._parents = {view.ranks[root]: _ABOVE_ROOTS for root in view.roots}
        others = [rank for rank, block in enumerate(view.blocks) if block not in view.roots]
        while [rank for rank in others if self._improve(rank)] and view.loop_heads:
            pass

    def _improve(self, rank: int) -> bool:
        parents = self._parents
        parent, *others = [one for one in self._earlier[rank] if one in parents]
        for other in others:
            while parent != other:
                parent, other = (parents[parent], other) if parent > other else (parent, parents[other])
        changed, parents[rank] = parents.get(rank) != parent, parent
        return changed

    def parent(self, block: Block) -> Block | None:
        """The nearest block that lies on every path to it."""
        parent = self._parents[self._view.ranks[block]]
        return None if parent == _ABOVE_ROOTS else self._view.blocks[parent]

    def merges(self, writes: dict[Block, int]) -> dict[Block, int]:
        """For each block, the registers that may have been last written in different places, on the paths to it."""
        blocks, parents = self._view.blocks, self._parents
        frontiers: list[list[int]] = [[] for _ in blocks]
        for join, earlier in enumerate(self._earlier):
            for rank in earlier:
                while rank != parents[join] and frontiers[rank][-1:] != [join]:
                    frontiers[rank].append(join)
                    rank = parents[rank]
        merged = [-1 if parents[rank] == _ABOVE_ROOTS else 0 for rank in range(len(blocks))]
        pending = list(range(len(blocks)))
        while pending:
            rank = pending.pop()
            written = writes[blocks[rank]] | merged[rank]
            for join in frontiers[rank]:
                if written & ~merged[join]:
                    merged[join] |= written
                    pending.append(join)
        return dict(zip(blocks, merged, strict=True))
