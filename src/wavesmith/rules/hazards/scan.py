"""The forward scan that runs every row of hazards at once."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.rules.hazards.profiles import Opening, Profiles
from wavesmith.rules.hazards.row import Hazard

# The calls that a path has entered and not left, and all its branches.
_Route = tuple[tuple[int, ...], tuple[int, ...]]
_STRAIGHT: _Route = ((), ())
# A producer that is still within reach: the clock at which it no longer is, its position, its opening, its
# unmarked and its marked registers, and the route from it. A plain tuple, since most instructions make one.
_Live = tuple[int, int, Opening, int, int, _Route]
# Between blocks the clock stands at 0, and producers are kept by position, opening and open calls.
_State = dict[tuple[int, Opening, tuple[int, ...]], _Live]


class Conflict(NamedTuple):
    """A consumer that comes too early."""

    hazard: Hazard
    position: int
    producer: int
    produced: int  # the registers of the producer
    shared: int
    found: int
    needed: int
    branches: tuple[int, ...]


def conflicts_in(graph: Graph, profiles: Profiles) -> list[Conflict]:
    """For each instruction and rule, the conflict that lacks the most wait states."""
    scan = _Scan(graph, profiles)
    solve(graph, scan)
    return list(scan.worst.values())


class _Scan:
    def __init__(self, graph: Graph, profiles: Profiles) -> None:
        self.worst: dict[tuple[int, str], Conflict] = {}
        self._instructions = graph.program.instructions
        self._followed_calls = graph.followed_calls
        self._profiles = profiles.of(self._instructions)
        self._role_of = profiles.role_of
        self._reach = profiles.reach
        self._exits: dict[Block, _State] = {}

    def clean(self) -> _State:
        return {}

    def join(self, state: _State, incoming: _State) -> bool:
        """The nearest path to a producer decides."""
        changed = False
        for key, new in incoming.items():
            old = state.get(key)
            if old is not None:
                nearest = new if new[0] > old[0] else old
                new = (*nearest[:3], old[3] | new[3], old[4] | new[4], nearest[5])
            if new != old:
                state[key] = new
                changed = True
        return changed

    def run(self, block: Block, state: _State) -> _State:
        live = list(state.values()) if block.after_call is None else _returning(state, block.after_call)
        if block in self._exits and (horizon := self._horizon(block)) < block.end:
            # What flows in has expired by the horizon, so the rest of the block goes as it did before.
            self._walk(block.start, horizon, live)
            return self._exits[block]
        live, clock = self._walk(block.start, block.end, live)
        last = block.end - 1
        branch = (last,) if block.start <= last and self._instructions[last].traits & CONTROL else ()
        call = branch if last in self._followed_calls else ()
        after: _State = {}
        for expiry, position, opening, unmarked, marked, (calls, branches) in live:
            if expiry > clock:
                route = calls + call, branches + branch
                producer = expiry - clock, position, opening, unmarked, marked, route
                self.join(after, {(position, opening, route[0]): producer})
        self._exits[block] = after
        return after

    def _horizon(self, block: Block) -> int:
        position, clock = block.start, 0
        while position < block.end and clock < self._reach:
            clock += self._profiles[position].wait_states
            position += 1
        return position

    def _walk(self, start: int, end: int, live: list[_Live]) -> tuple[list[_Live], int]:
        """The hot loop. `pending` covers the filters of all live producers, and is only trimmed when it is hit."""
        clock = pending = 0
        for producer in live:
            pending |= producer[2].filter
        for position, profile in enumerate(self._profiles[start:end], start):
            probe = profile.probe
            if probe & pending:
                earlier, live, pending = live, [], 0
                for producer in earlier:
                    if producer[0] > clock:
                        if producer[2].filter & probe:
                            if (remaining := self._meet(producer, position, clock)) is None:
                                continue
                            producer = remaining
                        live.append(producer)
                        pending |= producer[2].filter
            clock += profile.wait_states
            for opening in profile.openings:
                live.append((clock + opening.reach, position, opening, opening.registers, 0, _STRAIGHT))
                pending |= opening.filter
        return live, clock

    def _meet(self, live: _Live, position: int, clock: int) -> _Live | None:
        """Record the conflicts of an instruction with a live producer, and give what is left of the producer."""
        expiry, origin, opening, unmarked, marked, route = live
        first, second = self._instructions[origin], self._instructions[position]
        role = self._role_of(second.traits)
        found = clock - (expiry - opening.reach)
        for row in role.consumes[opening.producer]:
            shared = (marked if row.marked else unmarked) & row.consumer.registers(second)
            if not shared or (row.pairing and not row.pairing.holds(first, second)):
                continue
            needed = min(row.distance_from(first), row.at_most(second)) if row.at_most else row.distance_from(first)
            if row.if_apart and position != origin + 1:
                row = row._replace(rule=row.if_apart)
            known = self.worst.get((position, row.rule.name))
            if needed - found > (known.needed - known.found if known else 0):
                conflict = Conflict(row, position, origin, opening.registers, shared, found, needed, route[1])
                self.worst[position, row.rule.name] = conflict
        if marker := role.marks.get(opening.producer):
            newly = unmarked & marker.registers(second)
            if newly == unmarked and not opening.producer.outlives_marks:
                return None
            marked = newly if opening.producer.second_mark_ends else marked | newly
            return expiry, origin, opening, unmarked ^ newly, marked, route
        return live


def _returning(state: _State, call: int) -> list[_Live]:
    """A function returns to the call that entered it, so a path through another call does not come back here."""
    live = []
    for expiry, position, opening, unmarked, marked, (calls, branches) in state.values():
        if not calls or calls[-1] == call:
            live.append((expiry, position, opening, unmarked, marked, (calls[:-1], branches)))
    return live
