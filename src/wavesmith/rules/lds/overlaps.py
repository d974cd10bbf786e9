"""Finds the accesses that use the words of an unfinished operation in LDS, if every branch may go either way.

All operations are followed at once, over the visits of the blocks. A set of them is an integer with a bit for each.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Final, NamedTuple

from wavesmith.analysis.dataflow import Worklist
from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.analysis.lds.footprints import Footprint
from wavesmith.analysis.lds.visits import Visit, Visits
from wavesmith.isa.registers import members
from wavesmith.rules.lds.events import COPIES, WRITERS, Events, Kind


class Clash(NamedTuple):
    """The wait for the `producer` belongs before `position`, which is the `user` itself or a barrier before it."""

    producer: int
    kind: Kind
    position: int
    user: int | None  # None where the code runs on out of the file
    most: int  # the younger operations in its queue at `position`
    words: int | None  # None if an address is not known
    branches: tuple[int, ...] = ()


class _Operation(NamedTuple):
    """One that is in flight at a barrier stays so, and also goes on as a second operation that names the barrier."""

    producer: int
    kind: Kind
    footprint: Footprint
    barrier: int | None = None
    younger: int = 0  # at the barrier


# Operations by their queue, the number of younger ones in it, and whether they are doubted: an access that only may
# overlap has been reported, and more of those would add nothing.
_Sets = dict[tuple[int, int, bool], int]
# Two more entries have those that name a barrier, which no wait or count concerns any more.
_PASSED: Final = -1, 0, False
_PASSED_AND_DOUBTED: Final = -1, 0, True
_REMEMBERED: Final = 1024


def runs_out(graph: Graph, block: Block) -> bool:
    return not block.successors and not graph.program.instructions[block.end - 1].traits & CONTROL


class Overlaps:
    def __init__(self, graph: Graph, events: Events) -> None:
        self._graph, self._events = graph, events
        self._operations: list[_Operation] = []  # by bit
        self._bits: dict[_Operation, int] = {}
        self._writers = self._copies = self._exact = 0
        self._words_of = lru_cache(_REMEMBERED)(self._work_out_words)
        self._passing = lru_cache(_REMEMBERED)(self._work_out_passing)
        self._meetings: dict[Footprint, tuple[int, int]] = {}  # the operations that were tried, and those that meet it
        self._found: dict[tuple[int | None, Footprint | None, int], int] = {}  # by user, its words, and younger ones
        visits = graph.derived(Visits)
        # These get the lowest bits, which keeps the many sets of operations in flight short.
        for block in graph.blocks:
            for event in [one for one in events.of[block] if one.position in events.producers]:
                for visit in visits.of[block]:
                    if event.kind and (used := visit.footprints.get(event.position)):
                        self._set_of(_Operation(event.position, event.kind, used))
        self._follow(visits)

    def clashes(self) -> list[Clash]:
        found: dict[tuple[int, int | None, int | None, int], Clash] = {}
        for (user, used, younger), operations in self._found.items():
            for bit in members(operations):
                one = self._operations[bit]
                position, most = (user or 0, younger) if one.barrier is None else (one.barrier, one.younger)
                if (earlier := found.get(key := (one.producer, position, user, most))) is None or earlier.words is None:
                    words = _shared(one, used) if used and used.is_exact and one.footprint.is_exact else None
                    found[key] = Clash(one.producer, one.kind, position, user, most, words)
        return list(found.values())

    def _follow(self, visits: Visits) -> None:
        """A visit issues its own operations in its first run. Later runs take only what has arrived since."""
        blocks, work = self._graph.blocks, Worklist(self._graph.blocks)
        due: dict[Block, dict[Visit, _Sets]] = {block: {visit: {} for visit in visits.of[block]} for block in blocks}
        seen: dict[Visit, _Sets] = {visit: {} for block in blocks for visit in visits.of[block]}
        started: set[Block] = set()
        for block in blocks:
            work.add(block)
        while (current := work.take()) is not None:
            producers = {} if current in started else self._events.producers
            started.add(current)
            for visit, sets in due.pop(current).items():
                left = self._run(visit, sets, producers)
                for onward in visit.onward:
                    known = seen[onward]
                    if new := [(key, more) for key, some in left.items() if (more := some & ~known.get(key, 0))]:
                        arrived = due.setdefault(onward.block, {}).setdefault(onward, {})
                        for key, operations in new:
                            _add(known, key, operations)
                            _add(arrived, key, operations)
                        work.add(onward.block)

    def _run(self, visit: Visit, flying: _Sets, producers: dict[int, int]) -> _Sets:
        """Within it, the counts in `flying` leave out what the block has `issued`."""
        events, is_last = self._events.of[visit.block], runs_out(self._graph, visit.block)
        if not events and not is_last:
            return flying
        issued, footprints = [0] * len(self._events.limits), visit.footprints
        passed, doubted = flying.pop(_PASSED, 0), flying.pop(_PASSED_AND_DOUBTED, 0)
        copies = _all(flying) & self._copies
        for position, waits, joins, is_barrier, kind, reads in events:
            if not (flying or passed or doubted or producers):
                break
            if flying and (waits or is_barrier):
                flying = self._unfinished(flying, issued, waits)
                copies = copies and _all(flying) & self._copies
            if is_barrier:
                before, flying, passed, doubted = flying, {}, 0, 0
                for (queue, count, _), operations in before.items():
                    _add(flying, (queue, count, False), operations)
                    passed |= self._passing(operations, position, count + issued[queue])
            used = None if kind is None else footprints.get(position)
            if used is not None and (copies or passed or doubted):
                rivals = (self._writers if reads else 0) | (~self._writers if kind in WRITERS else 0)
                exact = self._exact if used.is_exact else 0
                met = self._meeting((copies | passed | doubted & exact) & rivals, used)
                if met & copies:
                    flying = self._after_meeting(self._unfinished(flying, issued, []), met, position, used, issued)
                if blamed := met & ~copies:
                    # Later accesses would blame the same barrier. They can only add the bytes, if those are not known.
                    self._record(position, used, 0, blamed)
                    passed, doubted = passed & ~blamed, doubted & ~blamed | blamed & self._exact & ~exact
            for queue in joins:
                issued[queue] += 1
            if used is not None and kind is not None and position in producers:
                operation, queue = self._set_of(_Operation(position, kind, used)), producers[position]
                _add(flying, (queue, -issued[queue], False), operation)
                copies |= operation & self._copies
        if is_last:
            self._record(None, None, 0, passed | doubted)
        unfinished = self._unfinished(flying, issued, []).items()
        left = {(queue, count + issued[queue], is_doubted): some for (queue, count, is_doubted), some in unfinished}
        return left | {_PASSED: passed, _PASSED_AND_DOUBTED: doubted}

    def _unfinished(self, flying: _Sets, issued: list[int], waits: list[tuple[int, int]]) -> _Sets:
        left = self._events.left_by(waits)
        return {key: operations for key, operations in flying.items() if key[1] + issued[key[0]] < left[key[0]]}

    def _after_meeting(self, flying: _Sets, met: int, user: int, used: Footprint, issued: list[int]) -> _Sets:
        exact, after = self._exact if used.is_exact else 0, _Sets()
        for (queue, count, is_doubted), operations in flying.items():
            self._record(user, used, count + issued[queue], operations & met & (exact if is_doubted else -1))
            doubts = operations & met & ~exact
            _add(after, (queue, count, is_doubted), operations & ~doubts)
            _add(after, (queue, count, True), doubts)
        return after

    def _record(self, user: int | None, used: Footprint | None, younger: int, operations: int) -> None:
        if operations:
            self._found[user, used, younger] = self._found.get((user, used, younger), 0) | operations

    def _meeting(self, operations: int, used: Footprint) -> int:
        """Those of the operations that share a word with the access. All their words together rule out most."""
        tried, met = self._meetings.get(used, (0, 0))
        if untried := operations & ~tried:
            if self._words_of(untried) & used.whole:
                met |= sum([1 << bit for bit in members(untried) if _shared(self._operations[bit], used)])
            self._meetings[used] = tried | untried, met
        return operations & met

    def _work_out_words(self, operations: int) -> int:
        words = 0
        for bit in members(operations):
            words |= self._operations[bit].footprint.whole
        return words

    def _work_out_passing(self, operations: int, barrier: int, younger: int) -> int:
        every = [self._operations[bit] for bit in members(operations)]
        return sum([self._set_of(one._replace(barrier=barrier, younger=younger)) for one in every])

    def _set_of(self, operation: _Operation) -> int:
        if (bit := self._bits.get(operation)) is None:
            bit = self._bits[operation] = len(self._operations)
            self._operations.append(operation)
            self._writers |= (operation.kind in WRITERS) << bit
            self._copies |= (operation.kind in COPIES and operation.barrier is None) << bit
            self._exact |= operation.footprint.is_exact << bit
        return 1 << bit


def _shared(operation: _Operation, used: Footprint) -> int:
    words = operation.footprint.whole & used.whole
    return operation.footprint.shared_between_waves(used) if words and operation.barrier is not None else words


def _add(sets: _Sets, key: tuple[int, int, bool], operations: int) -> None:
    if operations:
        sets[key] = sets.get(key, 0) | operations


def _all(sets: _Sets) -> int:
    every = 0
    for operations in sets.values():
        every |= operations
    return every
