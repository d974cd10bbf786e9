"""The instructions that go into some values, which are mostly few among all."""

from __future__ import annotations

from collections.abc import Callable

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph, within
from wavesmith.analysis.union import Union
from wavesmith.codec import Instruction


class Slice(Union):
    """For each block: the registers that matter at its start, and the positions that compute or use those that do.

    `uses` has the registers that are asked about, by position. `hidden` has writes that an instruction does not name.
    """

    def __init__(
        self, graph: Graph, uses: dict[int, int], sources_of: Callable[[Instruction], int], hidden: dict[int, int]
    ) -> None:
        self._graph, self._uses, self._sources_of, self._hidden = graph, uses, sources_of, hidden
        self._users, self._hiders = sorted(uses), sorted(hidden)
        self._followed: dict[Block, int] = {}  # from its end
        self.needed: dict[Block, int] = {}
        self.steps: dict[Block, set[int]] = {}
        solve(graph, self, backward=True)

    def run(self, block: Block, state: list[int]) -> list[int]:
        """A later run follows only the registers that are new, and in a loop it seldom writes those."""
        needed, users = state[0], list[int]()
        if block in self._followed:
            needed &= ~self._followed[block]
        else:
            users = within(block, self._users)
            self.needed[block], self.steps[block] = 0, set(users)
        self._followed[block] = state[0]
        if users or (needed and (needed & self._graph.usage(block).writes or within(block, self._hiders))):
            needed = self._follow(block, needed, users)
        self.needed[block] |= needed
        return [self.needed[block]]

    def _follow(self, block: Block, needed: int, users: list[int]) -> int:
        code, steps, uses = self._graph.program.instructions, self.steps[block], self._uses
        hidden, written = self._hidden, self._graph.usage(block).writes
        stops = sorted({*users, *within(block, self._hiders)}) if hidden else users
        end = block.end
        for stop in reversed([block.start - 1, *stops]):
            if needed & written:
                for position in range(end - 1, stop, -1):
                    if code[position].writes & needed:
                        needed = needed & ~code[position].writes | self._sources_of(code[position])
                        steps.add(position)
                        if not needed & written:
                            break
            if stop >= block.start:
                writes = code[stop].writes | hidden[stop] if stop in hidden else code[stop].writes
                if writes & needed:
                    needed = needed & ~writes | self._sources_of(code[stop])
                    steps.add(stop)
                needed |= uses.get(stop, 0)
            end = stop
        return needed
