"""Finds the accesses that use the words of an unfinished operation in LDS, if every branch may go either way.

All operations are followed at once, over the visits of the blocks. A set of them is an integer with a bit for each.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from wavesmith.analysis.dataflow import Worklist
from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.analysis.lds.footprints import Footprint
from wavesmith.analysis.lds.visits import Visit, Visits
from wavesmith.isa.registers import members
from wavesmith.rules.lds.events import Events, Kind
from wavesmith.rules.lds.operations import Operations
from wavesmith.rules.lds.unfinished import Passage, Row, Unfinished


class Place(NamedTuple):
    """Where a wait belongs: before the access itself, or before a barrier ahead of it. Each gets one finding."""

    position: int
    is_at_use: bool
    kind: Kind
    queue: int


class Clash:
    def __init__(
        self, place: Place, producer: int, user: int | None, most: int, footprints: tuple[Footprint, Footprint] | None
    ) -> None:
        self.place, self.position, self.producer = place, place.position, producer
        self.user = user  # None where the code runs on out of the file
        self.most = most  # the younger operations in its queue at the place
        self.footprints = footprints  # of the producer and the user. None if an address is not known
        self.branches: tuple[int, ...] = ()
        self.rank = 2 * most + (footprints is None)  # among those at its place, the lowest is the worst

    def along(self, branches: tuple[int, ...]) -> Clash:
        clash = Clash(self.place, self.producer, self.user, self.most, self.footprints)
        clash.branches = branches
        return clash


_Meeting = tuple[int | None, Footprint | None, Row, int]  # the user, its words, a row, and what it meets in that


def runs_out(graph: Graph, block: Block) -> bool:
    return not block.successors and not graph.program.instructions[block.end - 1].traits & CONTROL


class Overlaps:
    def __init__(self, graph: Graph, events: Events) -> None:
        self._graph, self._events = graph, events
        visits = graph.derived(Visits)
        self._operations = Operations(graph, events, visits)
        self._passages: list[Passage] = []
        self._found: dict[tuple[int, bool], list[_Meeting]] = {}  # by the first two fields of a place
        self._follow(visits)

    def clashes(self) -> dict[Place, Iterator[list[Clash]]]:
        """For each place, in ranks from the worst on. A rank is made when it is asked for, and most never are."""
        places: dict[Place, Iterator[list[Clash]]] = {}
        for (position, is_at_use), meetings in self._found.items():
            for (kind, queue), sort in self._operations.of_sort.items():
                if own := [(user, used, row, met & sort) for user, used, row, met in meetings if met & sort]:
                    place = Place(position, is_at_use, kind, queue)
                    places[place] = self._ranks(place, own)
        return places

    def _ranks(self, place: Place, meetings: list[_Meeting]) -> Iterator[list[Clash]]:
        operations = self._operations
        by_count = [
            (most, user, used, some & met)
            for user, used, row, met in meetings
            for most, some in enumerate(row)
            if some & met
        ]
        for most, group in groupby(sorted(by_count, key=itemgetter(0)), itemgetter(0)):
            own, found = list(group), set[tuple[int, int | None]]()
            for is_exact in (True, False):
                rank = []
                for _, user, used, some in own:
                    exact = some & operations.exact if used and used.is_exact else 0
                    for bit in members(exact if is_exact else some ^ exact):
                        if ((producer := operations.producers[bit]), user) not in found:
                            found.add((producer, user))
                            both = (operations.footprints[bit], used) if used and is_exact else None
                            rank.append(Clash(place, producer, user, most, both))
                if rank:
                    yield rank

    def _follow(self, visits: Visits) -> None:
        """A visit issues its own operations in its first run. Later runs take only what has arrived since."""
        blocks, work = self._graph.blocks, Worklist(self._graph.blocks)
        seen = {visit: Unfinished() for block in blocks for visit in visits.of[block]}
        news = {visit: Unfinished() for visit in seen}
        started: set[Block] = set()
        for block in blocks:
            work.add(block)
        while (current := work.take()) is not None:
            is_first = current not in started
            started.add(current)
            for visit in visits.of[current]:
                state, own = news[visit], self._operations.of_visit[visit] if is_first else {}
                if own or not state.is_empty:
                    news[visit] = Unfinished()
                    self._run(visit, state, own)
                    for onward in visit.onward:
                        if seen[onward].take_in(state, news[onward]):
                            work.add(onward.block)

    def _run(self, visit: Visit, state: Unfinished, own: dict[int, int]) -> None:
        """The rows are brought up to date only where they are used. `aged` is the position that they stand at."""
        block, events, operations, footprints = visit.block, self._events, self._operations, visit.footprints
        aged, flying, passed = block.start, state.all_flying(), state.all_passed()
        for position in events.of[block]:
            if not own and state.is_empty:
                return
            event = events.at[position]
            if event.waits and any(queue in event.waits for queue, _ in state.flying):
                aged = self._age(state, aged, position, event.waits)
                flying = state.all_flying()
            if event.is_barrier:
                aged = self._age(state, aged, position, {})
                state.pass_barrier(position, self._passages)
                flying, passed = state.all_passed(), state.all_passed()
            if event.kind is None or (used := footprints.get(position)) is None:
                continue
            rivals = (operations.writers if event.reads else 0) | (operations.readers if event.writes else 0)
            exact = operations.exact if used.is_exact else 0
            copies = (flying[0] | flying[1] & exact) & operations.copies & rivals
            if copies and (met := operations.meeting(copies, used, False)):
                aged = self._age(state, aged, position, {})
                meetings = self._found.setdefault((position, True), [])
                meetings += [(position, used, row, met & exact if key[1] else met) for key, row in state.flying.items()]
                if met & ~exact:
                    state.doubt(met & ~exact)
                    flying = state.all_flying()
            suspects = (passed[0] | passed[1] & exact) & rivals
            if suspects and (met := operations.meeting(suspects, used, True)):
                self._blame(state, met, position, used, exact)
                passed = state.all_passed()
            if position in own:
                aged = self._age(state, aged, position + 1, {})
                row = state.flying.get((event.queue, False), [0])
                state.flying[event.queue, False] = [row[0] | own[position], *row[1:]]
                flying[0] |= own[position]
        self._age(state, aged, block.end, {})
        if not state.is_empty and runs_out(self._graph, block):
            self._blame(state, -1, None, None, -1)

    def _age(self, state: Unfinished, start: int, end: int, waits: dict[int, int]) -> int:
        """A full counter stalls the next operation, so it too finishes the oldest."""
        events = self._events
        for key, row in list(state.flying.items()):
            queue, limit = key[0], events.limits[key[0]]
            if (younger := events.issued(queue, end) - events.issued(queue, start)) or queue in waits:
                state.keep_youngest(key, [0] * younger + row, min(limit, waits.get(queue, limit)))
        return end

    def _blame(self, state: Unfinished, met: int, user: int | None, used: Footprint | None, exact: int) -> None:
        """Later accesses would blame the same barrier. They can only add the bytes, if those are not known."""
        state.single_out(met, self._passages)
        passed, state.passed = state.passed, {}
        for (passage, is_doubted), some in passed.items():
            if blamed := some & met & exact if is_doubted else some & met:
                self._found.setdefault((passage.barrier, False), []).append((user, used, passage.row, blamed))
                state.add_passed((passage, True), blamed & self._operations.exact & ~exact)
            state.add_passed((passage, is_doubted), some ^ blamed)
