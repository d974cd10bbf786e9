"""Follows what an instruction leaves open, such as a load in flight, along the paths that can be taken.

Each open thing travels alone, with the facts of the paths on which it is still open. So it does not matter how many
other conditions the code has, and no finding bears on another.

Values cost time, so they come in three steps. A rule first follows its things along all paths, which rules out most.
For a thing that is at fault there, the one path that shows it is tried under the values. Only if that path cannot be
taken is the thing followed again, with its facts. After a launch, it is followed along the waves' traces instead.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Hashable, Iterable

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths.replay import Fault, Replay
from wavesmith.analysis.paths.trail import Distance, Edge, Opened, Thing, Tracker, Trail, route_of
from wavesmith.analysis.paths.walk import Walk
from wavesmith.analysis.values.conditions import Conditions
from wavesmith.analysis.values.facts import Facts
from wavesmith.isa import traits

__all__ = ["Distance", "Edge", "Endless", "Opened", "Search", "Trail", "can_run", "route_of"]


class Endless:
    """Tracks a thing that never ends, such as the wave itself."""

    ends_at_unknown_calls = False

    def through(self, block: Block, thing: Thing, distance: Distance) -> Iterable[tuple[Thing, Distance]]:
        return [(thing, distance)]

    def kin(self, thing: Thing) -> Hashable:
        return None


class Reach:
    """For each block that can run, the cases in which it does."""

    def __init__(self, graph: Graph, is_thorough: bool) -> None:
        self.conditions = conditions = Conditions(graph, True) if is_thorough else graph.derived(_quick_conditions)
        view, instructions = graph.derived(CallView), graph.program.instructions
        walk = Walk(graph, Endless(), conditions, {})
        for root, facts in _at_roots(graph, conditions).items():
            walk.arrive(Trail(root, None, (), root.start, (), facts))
        self.cases: dict[Block, list[Facts]] = {}
        for trail in walk.follow(()):
            self.cases.setdefault(trail.block, []).append(trail.facts or conditions.nothing)
        if any(not instructions[at].traits & traits.CALL for at in graph.unknown_jumps):  # it may land anywhere
            for block in view.blocks:
                self.cases.setdefault(block, [conditions.nothing])
        self._along: dict[Trail, list[Facts]] = {}

    def allows(self, trail: Trail) -> bool:
        """Whether the trail shows one path, and the values leave that path open."""
        steps = [trail]
        while steps[-1] not in self._along and isinstance(previous := steps[-1].previous, Trail):
            steps.append(previous)
        for step in reversed(steps):
            if step not in self._along:
                self._along[step] = self._step(step)
        return bool(self._along[trail])

    def _step(self, trail: Trail) -> list[Facts]:
        previous = trail.previous
        if previous is None:
            return []
        block = previous if isinstance(previous, Block) else previous.block
        before = self.cases.get(block, []) if isinstance(previous, Block) else self._along[previous]
        after = dict.fromkeys([self.conditions.across(facts, block, trail.block, trail.block) for facts in before])
        return [facts for facts in after if facts is not None]


def _quick_conditions(graph: Graph) -> Conditions:
    return Conditions(graph, is_thorough=False)


def _at_roots(graph: Graph, conditions: Conditions) -> dict[Block, Facts]:
    kernels = {entry.position for entry in graph.program.entries if entry.is_kernel}
    return {
        root: conditions.at_kernel_entry(root) if root.start in kernels else conditions.nothing
        for root in graph.derived(CallView).roots
    }


class _FirstPaths:
    """One short path that can be taken to each block, as far as anyone asks. It spares most code the whole `Reach`."""

    def __init__(self, graph: Graph) -> None:
        self._conditions = graph.derived(_quick_conditions)
        self._facts = _at_roots(graph, self._conditions)
        self._pending = deque(self._facts)

    def reaches(self, goal: Block) -> bool:
        while goal not in self._facts and self._pending:
            block = self._pending.popleft()
            for successor in block.successors:
                if successor not in self._facts:
                    facts = self._conditions.across(self._facts[block], block, successor, successor)
                    if facts is not None:
                        self._facts[successor] = facts
                        self._pending.append(successor)
        return goal in self._facts


def quick_reach(graph: Graph) -> Reach:
    return Reach(graph, is_thorough=False)


def thorough_reach(graph: Graph) -> Reach:
    return Reach(graph, is_thorough=True)


def _has_choices(graph: Graph) -> bool:
    return bool(graph.traits & (traits.BRANCH | traits.INDIRECT))


def can_run(graph: Graph, position: int) -> bool:
    if graph.traces is not None or not _has_choices(graph):
        return True
    block = graph.block_of(position)
    if not graph.traits & (traits.CALL | traits.INDIRECT) and graph.derived(_FirstPaths).reaches(block):
        return True
    return block in graph.derived(quick_reach).cases


class Search:
    """`on_any_path` has what is open at the start of each block if every branch may go either way."""

    def __init__(self, graph: Graph, tracker: Tracker, opened: list[Opened], severed: Container[Edge] = ()) -> None:
        self._graph, self._tracker, self._opened, self._severed = graph, tracker, opened, severed
        self.on_any_path = Walk(graph, tracker, None, {}, severed).follow(opened) if opened else []

    def faults(self, on: Callable[[Trail], list[Fault]], is_error: Callable[[Fault], bool]) -> list[Fault]:
        """Those that `on` gives for the trails on paths that can be taken."""
        found, taken = {trail: faults for trail in self.on_any_path if (faults := on(trail))}, []
        if found and (traces := self._graph.traces) is not None:
            doubtful = {self._tracker.kin(trail.thing) for trail in found}
            opened = [one for one in self._opened if self._tracker.kin(one[1]) in doubtful]
            return Replay(self._graph, traces, self._tracker, opened, on).faults()
        for errors in (True, False):
            suspects = [trail for trail, faults in found.items() if errors in map(is_error, faults)]
            for trail in self.on_taken_paths(suspects, is_thorough=errors):
                taken += [fault for fault in found.get(trail) or on(trail) if is_error(fault) == errors]
        return taken

    def on_taken_paths(self, suspects: list[Trail], is_thorough: bool) -> list[Trail]:
        """The suspects that can happen, and in place of the others, all the trails of their kin that can.

        Errors are worth a thorough search. A quick one leaves loop counters out, and keeps one case for each block.
        """
        graph, kin = self._graph, self._tracker.kin
        if not suspects or not _has_choices(graph):
            return suspects
        reach = graph.derived(thorough_reach if is_thorough else quick_reach)
        doubtful = {kin(trail.thing) for trail in suspects if not reach.allows(trail)}
        walk = Walk(graph, self._tracker, reach.conditions, reach.cases, self._severed)
        found = walk.follow([one for one in self._opened if kin(one[1]) in doubtful])
        return [trail for trail in suspects if kin(trail.thing) not in doubtful] + found
