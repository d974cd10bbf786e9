"""The instructions that bear on operations in LDS: the operations themselves, waits and barriers."""

from __future__ import annotations

from collections.abc import Container
from enum import IntEnum, auto
from typing import Final, NamedTuple

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.isa import traits
from wavesmith.isa.counters import Guards
from wavesmith.rules.waits.effects import effects_for
from wavesmith.semantics.lds import uses_lds


class Kind(IntEnum):
    LOAD_TO_LDS = auto()
    STORE_FROM_LDS = auto()
    WRITE = auto()  # an atomic too
    READ = auto()


COPIES: Final = (Kind.LOAD_TO_LDS, Kind.STORE_FROM_LDS)
WRITERS: Final = (Kind.LOAD_TO_LDS, Kind.WRITE)
_MATTERS: Final = traits.BARRIER | traits.DS | traits.LDS_DMA


class Event(NamedTuple):
    position: int
    waits: list[tuple[int, int]]  # a queue, and its count
    joins: list[int]  # queues
    is_barrier: bool
    kind: Kind | None
    reads: bool


class Events:
    """`producers` has the queue of each operation that is worth following, by its position.

    Those are the copies, and the LDS instructions that can be in flight at a barrier. A wave's own LDS instructions
    stay in order, so the rest concern nobody.
    """

    def __init__(self, graph: Graph, kinds: Container[Kind]) -> None:
        effects = effects_for(graph.program.target.processor, False, False)
        self.queues, self.limits, self._kinds = effects.queues, effects.limits, kinds
        self._instructions = instructions = graph.program.instructions
        self._effects = own = effects.memo.of(instructions)
        self.of = {
            block: [
                self._event(at)
                for at in range(block.start, block.end)
                if own[at].is_event or instructions[at].traits & _MATTERS
            ]
            for block in graph.blocks
        }
        self.producers: dict[int, int] = {}
        self._lds = next((at for at, queue in enumerate(self.queues) if queue.traits == traits.DS), 0)
        solve(graph, self, backward=True)

    def _event(self, position: int) -> Event:
        effect, own = self._effects[position], self._instructions[position].traits
        kind, reads = None, bool(own & traits.STORE) == bool(own & traits.LDS_DMA)
        if uses_lds(own):
            kinds = COPIES if own & traits.LDS_DMA else (Kind.READ, Kind.WRITE)
            kind = kinds[not own & traits.LOAD]
        joins = [queue for queue, _ in effect.issues]
        return Event(position, effect.waits, joins, bool(own & traits.BARRIER), kind, reads)

    def left_by(self, waits: list[tuple[int, int]]) -> list[int]:
        """The most operations that each queue holds after the waits. A full counter stalls the next operation."""
        left = self.limits.copy()
        for queue, count in waits:
            left[queue] = min(count, left[queue])
        return left

    def clean(self) -> list[int]:
        """An LDS instruction with fewer younger ones than this is still in flight at a barrier."""
        return [0]

    def join(self, state: list[int], incoming: list[int]) -> bool:
        before, state[0] = state[0], max(state[0], incoming[0])
        return state[0] > before

    def run(self, block: Block, state: list[int]) -> list[int]:
        room, lds = state[0], self._lds
        for position, waits, joins, is_barrier, kind, _ in reversed(self.of[block]):
            if kind in self._kinds and (room or kind in COPIES):
                guards = Guards.LDS_SOURCE if kind is Kind.STORE_FROM_LDS else Guards.RESULTS
                self.producers[position] = next(queue for queue in joins if self.queues[queue].guards is guards)
            if is_barrier:
                room = self.limits[lds]
            elif room:
                room = min([room - (lds in joins), *[count for queue, count in waits if queue == lds]])
        return [room]
