"""The value of a small piece of the wave's state, which a few instructions set."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search
from wavesmith.codec import Instruction


class Modes:
    """`changes` gives the value after each instruction that sets one. It is 0 at every entry.

    `bits_used` gives those that an instruction depends on. Where paths differ in them, the values are consulted.
    """

    ends_at_unknown_calls = False

    def __init__(
        self, graph: Graph, changes: Mapping[int, int], bits_used: Callable[[Instruction], int] | None = None
    ) -> None:
        self._graph, self._changes, self._positions = graph, changes, sorted(changes)
        self._entries = {0, *(entry.position for entry in graph.program.entries)}
        self._before = solve(graph, self) if changes else {}
        if bits_used and (mixed := {block for block in self._before if self._is_mixed(block, bits_used)}):
            self._keep_to_taken_paths(mixed)

    def _is_mixed(self, block: Block, bits_used: Callable[[Instruction], int]) -> bool:
        values = self._entering(block, self._before[block])
        if len(values) < 2:
            return False
        end = min(self._within(block.start, block.end), default=block.end)
        masks = set(map(bits_used, self._graph.program.instructions[block.start : end]))
        return any(len({value & mask for value in values}) > 1 for mask in masks)

    def _keep_to_taken_paths(self, mixed: set[Block]) -> None:
        blocks = [block for block in self._graph.blocks if block.start < block.end]
        opened: list[Opened] = [(block, value, (), block.start) for block in blocks for value in self.run(block, set())]
        search = Search(self._graph, self, opened)
        taken: dict[Block, set[int]] = {}
        for trail in search.on_taken_paths([one for one in search.on_any_path if one.block in mixed], True):
            taken.setdefault(trail.block, set()).add(trail.thing)
        self._before |= {block: values for block, values in taken.items() if block in mixed}

    def kin(self, thing: int) -> int:
        return thing

    def through(self, block: Block, thing: int, distance: Distance) -> list[tuple[int, Distance]]:
        return [] if self._within(block.start, block.end) else [(thing, distance)]

    def clean(self) -> set[int]:
        return set()

    def join(self, state: set[int], incoming: set[int]) -> bool:
        count = len(state)
        state |= incoming
        return len(state) > count

    def run(self, block: Block, state: set[int]) -> set[int]:
        inside = self._within(block.start, block.end)
        return {self._changes[inside[-1]]} if inside else self._entering(block, state)

    def _entering(self, block: Block, state: set[int]) -> set[int]:
        is_entry = block.start < block.end and (block.start in self._entries or not self._graph.predecessors.get(block))
        return state | {0} if is_entry else state

    def _within(self, start: int, end: int) -> list[int]:
        return self._positions[bisect_left(self._positions, start) : bisect_left(self._positions, end)]

    def at(self, position: int) -> set[int]:
        """The values that it can have before the instruction."""
        block = self._graph.block_of(position)
        last = bisect_left(self._positions, position) - 1
        if last >= 0 and self._positions[last] >= block.start:
            return {self._changes[self._positions[last]]}
        return self._at_start(block)

    def _at_start(self, block: Block) -> set[int]:
        return self._entering(block, self._before.get(block, set())) or {0}

    def runs(self) -> Iterator[tuple[int, int, set[int]]]:
        """All the code, as stretches in which the values stay the same. A change is the last of its stretch."""
        for block in self._graph.blocks:
            start, values = block.start, self._at_start(block)
            for position in self._within(start, block.end):
                yield start, position + 1, values
                start, values = position + 1, {self._changes[position]}
            if start < block.end:
                yield start, block.end, values
