"""A view of the graph in which a call leads both into its functions and past them, and returns lead nowhere.

Each function then sees all its callers, and no caller sees another.
"""

from __future__ import annotations

from wavesmith.analysis.graph import Block, Graph, reverse_postorder


class CallView:
    """`roots` are the blocks where anything may hold: the entries, and the starts of code that nothing reaches."""

    def __init__(self, graph: Graph) -> None:
        self._kept = {block for block in graph.blocks if not block.gathers_returns}
        self.successors = {block: self._successors(block) for block in self._kept}
        program, seen = graph.program, set[Block]()
        starts = sorted({0, *(entry.position for entry in program.entries)} - {len(program.instructions)})
        self.roots = {graph.block_of(start): None for start in starts}
        parts = [reverse_postorder(self.roots, seen, self.successors.__getitem__)]
        for block in graph.blocks:
            if block not in seen and block in self._kept:
                self.roots[block] = None
                parts.append(reverse_postorder([block], seen, self.successors.__getitem__))
        self.blocks = [block for part in reversed(parts) for block in part]
        self.ranks = {block: rank for rank, block in enumerate(self.blocks)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        self.loop_heads: set[Block] = set()
        for block in self.blocks:
            for successor in self.successors[block]:
                self.predecessors[successor].append(block)
                if self.ranks[successor] <= self.ranks[block]:
                    self.loop_heads.add(successor)

    def _successors(self, block: Block) -> list[Block]:
        every = block.successors if block.comeback is None else [*block.successors, block.comeback]
        return [one for one in dict.fromkeys(every) if one in self._kept]
