"""Finds the accesses that use the words of an unfinished operation in LDS, if every branch may go either way.

All operations are followed at once, over the visits of the blocks. A set of them is an integer with a bit for each.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from wavesmith.analysis.dataflow import Worklist
from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.analysis.lds.footprints import Footprint
from wavesmith.analysis.lds.visits import Visit, Visits
from wavesmith.isa.registers import members
from wavesmith.rules.lds.events import Events, Kind
from wavesmith.rules.lds.operations import Operations


class Place(NamedTuple):
    """Where a wait belongs: before the access itself, or before a barrier ahead of it. Each gets one finding."""

    position: int
    is_at_use: bool
    kind: Kind
    queue: int


class Clash(NamedTuple):
    place: Place
    producer: int
    user: int | None  # None where the code runs on out of the file
    most: int  # the younger operations in its queue at the place
    footprints: tuple[Footprint, Footprint] | None  # of the producer and the user. None if an address is not known
    branches: tuple[int, ...] = ()

    @property
    def position(self) -> int:
        return self.place.position


# Operations by their queue, the number of younger ones in it, and whether they are doubted: an access that only may
# overlap has been reported, and more of those would add nothing.
# One that is in flight at a barrier stays so, and also goes on as one that has passed, which no wait concerns any more.
# That has the complement of the barrier's position for a queue, and the count that it had there.
_Sets = dict[tuple[int, int, bool], int]
# The user, its words, and the operations that it meets by their younger ones.
_Meeting = tuple[int | None, Footprint | None, list[tuple[int, int]]]


def runs_out(graph: Graph, block: Block) -> bool:
    return not block.successors and not graph.program.instructions[block.end - 1].traits & CONTROL


class Overlaps:
    def __init__(self, graph: Graph, events: Events) -> None:
        self._graph, self._events = graph, events
        visits = graph.derived(Visits)
        self._operations = Operations(graph, events, visits)
        self._queues = sorted({queue for _, queue in self._operations.of_sort})
        self._found: dict[tuple[int, bool], list[_Meeting]] = {}  # by the first two fields of a place
        self._follow(visits)

    def clashes(self) -> dict[Place, Iterator[list[Clash]]]:
        """For each place, in ranks from the worst on. A rank is made when it is asked for, and most never are."""
        places: dict[Place, Iterator[list[Clash]]] = {}
        for (position, is_at_use), meetings in self._found.items():
            for (kind, queue), sort in self._operations.of_sort.items():
                place = Place(position, is_at_use, kind, queue)
                places[place] = self._ranks(place, sort, meetings)
        return places

    def _ranks(self, place: Place, sort: int, meetings: list[_Meeting]) -> Iterator[list[Clash]]:
        operations = self._operations
        for most in sorted({younger for _, _, met in meetings for younger, some in met if some & sort}):
            own = [(user, used, some & sort) for user, used, met in meetings for count, some in met if count == most]
            found: dict[tuple[int, int | None], Clash] = {}
            for is_exact in (True, False):
                known = len(found)
                for user, used, some in own:
                    exact = operations.exact if used and used.is_exact else 0
                    for bit in members(some & exact if is_exact else some & ~exact):
                        both = (operations.footprints[bit], used) if used and is_exact else None
                        producer = operations.producers[bit]
                        found.setdefault((producer, user), Clash(place, producer, user, most, both))
                if len(found) > known:
                    yield list(found.values())[known:]

    def _follow(self, visits: Visits) -> None:
        """A visit issues its own operations in its first run. Later runs take only what has arrived since."""
        blocks, work = self._graph.blocks, Worklist(self._graph.blocks)
        due: dict[Block, dict[Visit, _Sets]] = {block: {visit: {} for visit in visits.of[block]} for block in blocks}
        seen: dict[Visit, _Sets] = {visit: {} for block in blocks for visit in visits.of[block]}
        started: set[Block] = set()
        for block in blocks:
            work.add(block)
        while (current := work.take()) is not None:
            is_first = current not in started
            started.add(current)
            for visit, sets in due.pop(current).items():
                own = self._operations.of_visit[visit] if is_first else {}
                left = self._run(visit, sets, own) if sets or own else sets
                for onward in visit.onward if left else ():
                    known = seen[onward]
                    if new := [(key, more) for key, some in left.items() if (more := some & ~known.get(key, 0))]:
                        arrived = due.setdefault(onward.block, {}).setdefault(onward, {})
                        for key, operations in new:
                            known[key] = known.get(key, 0) | operations
                            arrived[key] = arrived.get(key, 0) | operations
                        work.add(onward.block)

    def _run(self, visit: Visit, arrived: _Sets, own: dict[int, int]) -> _Sets:
        """Within it, the counts in `flying` leave out all that is `issued`, so that they need not change."""
        block, events, operations, footprints = visit.block, self._events, self._operations, visit.footprints
        issued = self._issued(block.start)
        flying = {(key[0], key[1] - issued[key[0]], key[2]): some for key, some in arrived.items() if key[0] >= 0}
        passed = {key: some for key, some in arrived.items() if key[0] < 0}
        copies, (fresh, doubted) = _all(flying) & operations.copies, _by_doubt(passed)
        for position in events.of[block]:
            if not (flying or passed or own):
                break
            event = events.at[position]
            if flying and (event.waits or event.is_barrier):
                for queue in self._queues:
                    if event.is_barrier or queue in event.waits:
                        flying = self._unfinished(flying, queue, position, event.waits)
                        copies = copies and _all(flying) & operations.copies
            if event.is_barrier:
                before, flying, passed, issued = flying, {}, {}, self._issued(position)
                for (queue, count, _), some in before.items():
                    _add(flying, (queue, count, False), some)
                    _add(passed, (~position, count + issued[queue], False), some)
                fresh, doubted = _all(passed), 0
            if event.kind is None or (used := footprints.get(position)) is None:
                continue
            if copies or passed:
                rivals = (operations.writers if event.reads else 0) | (operations.readers if event.writes else 0)
                exact = operations.exact if used.is_exact else 0
                if (some := copies & rivals) and (met := operations.meeting(some, used, False)):
                    self._meet_flying(flying, met, position, used, exact)
                if (some := (fresh | doubted & exact) & rivals) and (met := operations.meeting(some, used, True)):
                    passed = self._meet_passed(passed, met, position, used, exact)
                    fresh, doubted = _by_doubt(passed)
            if position in own:
                _add(flying, (event.queue, -1 - events.issued(event.queue, position), False), own[position])
                copies |= own[position] & operations.copies
        if passed and runs_out(self._graph, block):
            self._meet_passed(passed, -1, None, None, -1)
        issued = self._issued(block.end)
        for (queue, count, is_doubted), some in flying.items():
            if count + issued[queue] < events.limits[queue]:
                passed[queue, count + issued[queue], is_doubted] = some
        return passed

    def _issued(self, position: int) -> dict[int, int]:
        return {queue: self._events.issued(queue, position) for queue in self._queues}

    def _unfinished(self, flying: _Sets, queue: int, position: int, waits: dict[int, int]) -> _Sets:
        """A full counter stalls the next operation, so it too finishes the oldest."""
        limit = self._events.limits[queue]
        beyond = min(limit, waits.get(queue, limit)) - self._events.issued(queue, position)
        return {key: some for key, some in flying.items() if key[1] < beyond or key[0] != queue}

    def _meet_flying(self, flying: _Sets, met: int, user: int, used: Footprint, exact: int) -> None:
        issued, found = self._issued(user), list[tuple[int, int]]()
        for key in [key for key, some in flying.items() if some & met]:
            queue, count, is_doubted = key
            some = flying[key] & met
            if count + issued[queue] < self._events.limits[queue] and (some & exact or not is_doubted):
                found.append((count + issued[queue], some & exact if is_doubted else some))
            if not is_doubted and (doubts := some & ~exact):
                _add(flying, (queue, count, True), doubts)
                _add(flying, key, flying.pop(key) ^ doubts)
        if found:
            self._found.setdefault((user, True), []).append((user, used, found))

    def _meet_passed(self, passed: _Sets, met: int, user: int | None, used: Footprint | None, exact: int) -> _Sets:
        """Later accesses would blame the same barrier. They can only add the bytes, if those are not known."""
        after, found = _Sets(), dict[int, list[tuple[int, int]]]()
        for key, some in passed.items():
            barrier, count, is_doubted = key
            if blamed := some & met & exact if is_doubted else some & met:
                found.setdefault(~barrier, []).append((count, blamed))
                _add(after, (barrier, count, True), blamed & self._operations.exact & ~exact)
            _add(after, key, some ^ blamed)
        for barrier, counts in found.items():
            self._found.setdefault((barrier, False), []).append((user, used, counts))
        return after


def _add(sets: _Sets, key: tuple[int, int, bool], operations: int) -> None:
    if operations:
        sets[key] = sets.get(key, 0) | operations


def _all(sets: _Sets) -> int:
    every = 0
    for operations in sets.values():
        every |= operations
    return every


def _by_doubt(sets: _Sets) -> list[int]:
    both = [0, 0]
    for key, operations in sets.items():
        both[key[2]] |= operations
    return both
