"""What the rows of hazards need of one instruction, with all the others as they now are."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.rules.hazards import profiles_for
from wavesmith.rules.hazards.profiles import Profiles
from wavesmith.rules.hazards.scan import Flight, Probe
from wavesmith.rules.perf.bounds import Bounds, before
from wavesmith.rules.perf.lines import Line
from wavesmith.rules.perf.trial import NAMES


class Distances:
    """A hazard reaches only a few instructions far, so each question looks at no more than those."""

    def __init__(self, graph: Graph, bounds: Bounds, unreliable: Iterable[int]) -> None:
        self._graph, self.code = graph, list[Instruction | None](graph.program.instructions)
        links = _Links(graph, bounds)
        self._clocks = [_Clock(graph, links, one) for one in profiles_for(graph.program.target.processor, NAMES)]
        for position in unreliable:
            for clock in self._clocks:
                clock.put(position, None)

    def try_out(self, line: Line, new: Instruction | None) -> int:
        """The distance that the change would leave lacking. If that is none, the change is made."""
        old = self.code[line[0]]
        concerned = [clock for clock in self._clocks if clock.tells_apart(old, new)]
        self._put(line, new)
        if lack := max((clock.lack(line) for clock in concerned), default=0):
            self._put(line, old)
        return lack

    def _put(self, line: Line, new: Instruction | None) -> None:
        for position in line:
            self.code[position] = new
            for clock in self._clocks:
                clock.put(position, new)


class _Links:
    def __init__(self, graph: Graph, bounds: Bounds) -> None:
        self._graph, self.open_starts, self.open_ends = graph, bounds.open_starts, bounds.open_ends
        self.before, self.cuts = cache(partial(before, graph)), set(graph.cuts)
        self._after: dict[int, list[int]] = {}
        for block in graph.blocks:
            for earlier in self.before(block.start) if block.start < block.end else ():
                self._after.setdefault(earlier, []).append(block.start)

    def after(self, position: int) -> list[int]:
        return self._after.get(position, []) if position + 1 in self.cuts else [position + 1]


class _Clock:
    """The rows that count distance in one way."""

    def __init__(self, graph: Graph, links: _Links, profiles: Profiles) -> None:
        self._instructions, self._links, self._profiles = graph.program.instructions, links, profiles
        self._probe = Probe(graph, profiles)
        self._gone: set[int] = set()
        self._skips: dict[int, int] = {}  # from an instruction that plays no part, back over more of its like

    def tells_apart(self, old: Instruction | None, new: Instruction | None) -> bool:
        profiles = self._profiles.memo.of([one for one in (old, new) if one])
        steps = {one.wait_states for one in profiles} | ({0} if new is None else set())
        return len(steps) > 1 or any(one.part.marks for one in profiles)

    def put(self, position: int, new: Instruction | None) -> None:
        if new is None:
            self._gone.add(position)
        else:
            self._gone.discard(position)
            self._probe.put(position, new)
            if position in self._skips:
                self._skips.clear()

    def _step(self, position: int) -> int:
        return 0 if position in self._gone else self._probe.profile(position).wait_states

    def _skip(self, position: int) -> int:
        """The nearest position at or before this one that plays a part, or at which paths part or meet."""
        links, passed = self._links, []
        while position not in links.cuts and position not in links.open_starts and self._is_idle(position):
            passed.append(position)
            position = self._skips.get(position, position - 1)
        self._skips.update(dict.fromkeys(passed, position))
        return position

    def _is_idle(self, position: int) -> bool:
        profile = self._probe.profile(position)
        return position in self._gone or not (profile.wait_states or profile.openings or profile.part.marks)

    def lack(self, line: Line) -> int:
        """The most that a pair lacks which has one of these positions between its two."""
        firsts = {self._skip(at) if at in self._gone else at: at for at in reversed(line)}
        return max(map(self._lack_across, firsts.values()))

    def _lack_across(self, position: int) -> int:
        distances, leads, lack = self._look_back(position)
        arriving: dict[Flight, int] = {}
        for origin, distance in distances.items():
            for opening in self._probe.profile(origin).openings if origin not in self._gone else ():
                if distance < opening.reach:
                    flight = origin, opening, opening.registers, 0
                    if opening.producer.marker is None:
                        arriving[flight] = distance
                    else:
                        arriving.update(self._carry(flight, leads, position))
        return max([lack, *(self._lack_from(position, *pair) for pair in arriving.items())])

    def _look_back(self, goal: int) -> tuple[dict[int, int], dict[int, set[int]], int]:
        """The distances from the positions within reach, the ways from them, and what an unseen producer lacks."""
        reach, lack = self._profiles.reach, 0
        distances: dict[int, int] = {}
        leads: dict[int, set[int]] = {}
        pending = [(goal, 0)]
        while pending:
            position, distance = pending.pop()
            if position in self._links.open_starts or self._is_indexed(position - 1):
                lack = max(lack, reach - distance - self._step(goal))
            for earlier in map(self._skip, self._links.before(position)):
                leads.setdefault(earlier, set()).add(position)
                if distance < distances.get(earlier, reach):
                    distances[earlier] = distance
                    if distance + self._step(earlier) < reach:
                        pending.append((earlier, distance + self._step(earlier)))
        return distances, leads, lack

    def _is_indexed(self, position: int) -> bool:
        """Whether it may write a VGPR that it does not name."""
        return position in self._links.open_ends and bool(self._instructions[position].traits & traits.INDEXED)

    def _carry(self, first: Flight, leads: dict[int, set[int]], goal: int) -> dict[Flight, int]:
        """Takes a producer to the goal, past the instructions that mark its registers."""
        best: dict[tuple[int, Flight], int] = {}
        pending = [(at, first, 0) for at in leads[first[0]]]
        while pending:
            position, flight, distance = pending.pop()
            if distance < best.get((position, flight), first[1].reach):
                best[position, flight] = distance
                if left := self._pass(position, flight, distance)[0]:
                    pending += [(at, left, distance + self._step(position)) for at in leads.get(position, ())]
        return {flight: distance for (position, flight), distance in best.items() if position == goal}

    def _pass(self, position: int, flight: Flight, distance: int) -> tuple[Flight | None, int]:
        return (flight, 0) if position in self._gone else self._probe.meet(flight, position, distance)

    def _lack_from(self, start: int, first: Flight, distance: int) -> int:
        reach, worst = first[1].reach, 0
        best: dict[tuple[int, Flight], int] = {}
        pending = [(start, first, distance)]
        while pending:
            position, flight, distance = pending.pop()
            if distance >= best.get((position, flight), reach):
                continue
            best[position, flight] = distance
            left, lack = self._pass(position, flight, distance)
            if position in self._links.open_ends and left:
                is_unseen = self._is_indexed(position)  # it is the consumer itself
                lack = max(lack, reach - distance - (0 if is_unseen else self._step(position)))
            worst = max(worst, lack)
            if left:
                pending += [(at, left, distance + self._step(position)) for at in self._links.after(position)]
        return worst
