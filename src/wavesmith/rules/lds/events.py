"""The instructions that bear on operations in LDS: the operations themselves, waits and barriers."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Container
from enum import IntEnum, auto
from functools import cache, partial
from typing import Final

from wavesmith.analysis.dataflow import solve_sets
from wavesmith.analysis.graph import Block, Graph, within
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.counters import Guards
from wavesmith.rules.waits.effects import Effects, effects_for
from wavesmith.semantics.lds import uses_lds


class Kind(IntEnum):
    LOAD_TO_LDS = auto()
    STORE_FROM_LDS = auto()
    WRITE = auto()  # an atomic too
    READ = auto()


COPIES: Final = (Kind.LOAD_TO_LDS, Kind.STORE_FROM_LDS)
WRITERS: Final = (Kind.LOAD_TO_LDS, Kind.WRITE)
_MATTERS: Final = traits.BARRIER | traits.DS | traits.LDS_DMA | traits.WAIT | traits.FULL_WAIT


class Event:
    """Queues are given by their index. `queue` is the one in which an operation of that `kind` is in flight."""

    __slots__ = ("is_barrier", "joins", "kind", "queue", "reads", "waits", "writes")

    def __init__(self, effects: Effects, instruction: Instruction) -> None:
        effect, own = effects.memo.one(instruction), instruction.traits
        self.waits: dict[int, int] = {}  # the most operations that it leaves in each queue
        for queue, count in effect.waits:
            self.waits[queue] = min(count, self.waits.get(queue, count))
        self.joins = [queue for queue, _ in effect.issues]
        self.is_barrier = bool(own & traits.BARRIER)
        self.kind: Kind | None = None
        self.queue = -1
        if uses_lds(own):
            self.kind = (COPIES if own & traits.LDS_DMA else (Kind.READ, Kind.WRITE))[not own & traits.LOAD]
            guards = Guards.LDS_SOURCE if self.kind is Kind.STORE_FROM_LDS else Guards.RESULTS
            self.queue = next((queue for queue in self.joins if effects.queues[queue].guards is guards), -1)
        self.reads, self.writes = bool(own & traits.STORE) == bool(own & traits.LDS_DMA), self.kind in WRITERS


@cache
def _memo_for(effects: Effects) -> Memo[Event]:
    return Memo(partial(Event, effects))


class Events:
    """`producers` has each operation that is worth following, by its position.

    Those are the copies, and the LDS instructions that can be in flight at a barrier. A wave's own LDS instructions
    stay in order, so the rest concern nobody. Other instructions that join a queue are only counted.
    """

    def __init__(self, graph: Graph, kinds: Container[Kind]) -> None:
        effects = effects_for(graph.program.target.processor, False, False)
        self._graph, self.queues, self.limits, self._kinds = graph, effects.queues, effects.limits, kinds
        self._lds = next((at for at, queue in enumerate(self.queues) if queue.traits == traits.DS), 0)
        matters = _MATTERS | self.queues[self._lds].passive
        for queue in self.queues:
            matters |= queue.drained_by
        code, positions = graph.program.instructions, graph.positions_with(matters)
        self.at = dict(zip(positions, _memo_for(effects).of([code[at] for at in positions]), strict=True))
        self.of = {block: within(block, positions) for block in graph.blocks}
        self._members: dict[int, list[int]] = {}
        self._issued: dict[int, int] = {}
        self._stops: dict[int, list[int]] = {}
        self.producers: dict[int, Event] = {}
        solve_sets(graph, self._run, backward=True)

    def issued(self, queue: int, position: int) -> int:
        """How many instructions before that position join the queue."""
        key = position * len(self.queues) + queue
        if (count := self._issued.get(key)) is None:
            if queue not in self._members:
                counts = self.queues[queue].counts
                self._members[queue] = self._graph.positions_where(lambda opcode: counts(opcode.traits))
            count = self._issued[key] = bisect_left(self._members[queue], position)
        return count

    def stops(self, queue: int) -> list[int]:
        """The positions of the barriers, and of the waits for the queue."""
        if queue not in self._stops:
            self._stops[queue] = [at for at, event in self.at.items() if event.is_barrier or queue in event.waits]
        return self._stops[queue]

    def _run(self, block: Block, state: int) -> int:
        """An LDS instruction with fewer younger ones than the state has bits is still in flight at a barrier."""
        room, lds = state.bit_length(), self._lds
        for position in reversed(self.of[block]):
            event = self.at[position]
            if event.kind is not None and (room or event.kind in COPIES) and event.kind in self._kinds:
                self.producers[position] = event
            if event.is_barrier:
                room = self.limits[lds]
            elif room:
                room = min(room - (lds in event.joins), event.waits.get(lds, room))
        return (1 << room) - 1
