"""The forward scan that runs every row of hazards at once."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.rules.hazards.profiles import Opening, Profile, Profiles
from wavesmith.rules.hazards.row import Hazard


class _Route:
    """The calls that a path has entered and not left, and all its branches."""

    __slots__ = ("branches", "calls")

    def __init__(self, calls: tuple[int, ...], branches: tuple[int, ...]) -> None:
        self.calls, self.branches = calls, branches


_STRAIGHT: Final = _Route((), ())


class _Live:
    """A producer that is within reach until the clock comes to `expiry`. States share it, so it never changes."""

    __slots__ = ("expiry", "marked", "opening", "position", "route", "unmarked")

    def __init__(self, expiry: int, position: int, opening: Opening, unmarked: int, marked: int, route: _Route) -> None:
        self.expiry = expiry
        self.position = position
        self.opening = opening
        self.unmarked = unmarked
        self.marked = marked
        self.route = route

    def moved(self, expiry: int, route: _Route) -> _Live:
        return _Live(expiry, self.position, self.opening, self.unmarked, self.marked, route)

    def after_mark(self, registers: int) -> _Live | None:
        producer, newly = self.opening.producer, self.unmarked & registers
        if newly == self.unmarked and not producer.outlives_marks:
            return None
        marked = newly if producer.second_mark_ends else self.marked | newly
        return _Live(self.expiry, self.position, self.opening, self.unmarked ^ newly, marked, self.route)


# Between blocks the clock stands at 0, and producers are kept by position, opening and open calls.
_State = dict[tuple[int, Opening, tuple[int, ...]], _Live]


class Conflict:
    """A consumer that comes too early."""

    def __init__(self, hazard: Hazard, position: int, live: _Live, shared: int, found: int, needed: int) -> None:
        self.hazard, self.position, self.shared = hazard, position, shared
        self.producer, self.branches = live.position, live.route.branches
        self.produced = live.opening.registers
        self.found, self.needed = found, needed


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
        self._profiles = profiles.memo.of(self._instructions)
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
                nearest = new if new.expiry > old.expiry else old
                unmarked, marked = old.unmarked | new.unmarked, old.marked | new.marked
                if nearest is old and unmarked == old.unmarked and marked == old.marked:
                    continue
                new = _Live(nearest.expiry, old.position, old.opening, unmarked, marked, nearest.route)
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
        branch: tuple[int, ...] = (last,) if block.start <= last and self._instructions[last].traits & CONTROL else ()
        call: tuple[int, ...] = branch if last in self._followed_calls else ()
        after: _State = {}
        for one in live:
            if one.expiry > clock:
                route = _Route(one.route.calls + call, one.route.branches + branch)
                self.join(after, {(one.position, one.opening, route.calls): one.moved(one.expiry - clock, route)})
        self._exits[block] = after
        return after

    def _horizon(self, block: Block) -> int:
        position, clock = block.start, 0
        while position < block.end and clock < self._reach:
            clock += self._profiles[position].wait_states
            position += 1
        return position

    def _walk(self, start: int, end: int, live: list[_Live]) -> tuple[list[_Live], int]:
        """The hot loop. `pending` covers all live producers but the frequent, and is only trimmed when it is hit."""
        clock = horizon = frequent_horizon = pending = 0  # from a horizon on, no producer of that kind is live
        for producer in live:
            pending |= producer.opening.registers
            horizon = frequent_horizon = max(horizon, producer.expiry)
        profiles = self._profiles
        for position in range(start, end):
            profile = profiles[position]
            role = profile.role
            if (role.follows_frequent and clock < frequent_horizon) or (clock < horizon and profile.probe & pending):
                earlier, live, pending, probe = live, [], 0, profile.probe
                for producer in earlier:
                    if producer.expiry > clock:
                        opening = producer.opening
                        if role.parts[opening.number] and (opening.is_frequent or opening.registers & probe):
                            remaining = self._meet(producer, profile, position, clock)
                            if remaining is None:
                                continue
                            producer = remaining
                        live.append(producer)
                        if not opening.is_frequent:
                            pending = pending | opening.registers if pending else opening.registers
            clock += profile.wait_states
            for opening in profile.openings:
                expiry = clock + opening.reach
                live.append(_Live(expiry, position, opening, opening.registers, 0, _STRAIGHT))
                if opening.is_frequent:
                    frequent_horizon = max(frequent_horizon, expiry)
                else:
                    horizon = max(horizon, expiry)
                    pending |= opening.registers
        return live, clock

    def _meet(self, live: _Live, profile: Profile, position: int, clock: int) -> _Live | None:
        """Record the conflicts of an instruction with a live producer, and give what is left of the producer."""
        opening = live.opening
        found = clock - (live.expiry - opening.reach)
        selections = profile.selected(self._instructions[position])
        for part in profile.role.parts[opening.number]:
            row, selected = part.row, selections[part.select_number]
            if row is None:
                marks = selected if part.within == -1 else selected & part.within
                return live.after_mark(marks) if marks & opening.registers else live
            needed = opening.distances[part.row_number]
            if needed > found and (shared := (live.marked if row.marked else live.unmarked) & selected):
                self._note(row, live, position, shared if part.within == -1 else shared & part.within, found, needed)
        return live

    def _note(self, row: Hazard, live: _Live, position: int, shared: int, found: int, needed: int) -> None:
        first, second = self._instructions[live.position], self._instructions[position]
        if not shared or (row.pairing is not None and not row.pairing.holds(first, second)):
            return
        if row.at_most is not None:
            needed = min(needed, row.at_most(second))
        if row.if_apart is not None and position != live.position + 1:
            row = row._replace(rule=row.if_apart)
        known = self.worst.get((position, row.rule.name))
        if needed - found > (known.needed - known.found if known else 0):
            self.worst[position, row.rule.name] = Conflict(row, position, live, shared, found, needed)


def _returning(state: _State, call: int) -> list[_Live]:
    """A function returns to the call that entered it, so a path through another call does not come back here."""
    return [
        one.moved(one.expiry, _Route(one.route.calls[:-1], one.route.branches))
        for one in state.values()
        if not one.route.calls or one.route.calls[-1] == call
    ]
