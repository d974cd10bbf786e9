"""Under which facts each block runs: on one path that can be taken, or on all of them."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths.trail import Distance, Thing, Trail
from wavesmith.analysis.paths.walk import Walk
from wavesmith.analysis.values.conditions import Conditions
from wavesmith.analysis.values.facts import Facts
from wavesmith.isa import traits


class Endless:
    """Tracks a thing that never ends, such as the wave itself."""

    ends_at_unknown_calls = False

    def through(self, block: Block, thing: Thing, distance: Distance) -> Iterable[tuple[Thing, Distance]]:
        return [(thing, distance)]

    def kin(self, thing: Thing) -> Hashable:
        return None


class Reach:
    """One short path to a block answers most questions with a yes. Only a no takes all the paths."""

    def __init__(self, graph: Graph, is_thorough: bool) -> None:
        self._graph, self._view = graph, graph.derived(CallView)
        self.conditions = conditions = Conditions(graph, is_thorough)
        kernels = {entry.position for entry in graph.program.entries if entry.is_kernel}
        self._roots = {
            root: conditions.at_kernel_entry(root) if root.start in kernels else conditions.nothing
            for root in self._view.roots
        }
        self._first = {root: [facts] for root, facts in self._roots.items()}
        # What comes back from a call is known only to the walk.
        self._frontier = deque([] if graph.traits & (traits.CALL | traits.INDIRECT) else self._roots)
        self._cases: dict[Block, list[Facts]] | None = None
        self._along_first: dict[Trail, list[Facts]] = {}
        self._along_all: dict[Trail, list[Facts]] = {}

    def can_run(self, block: Block) -> bool:
        return bool(self._on_first_path(block)) or block in self.cases()

    def allows(self, trail: Trail) -> bool:
        """Whether the trail shows one path, and the values leave that path open."""
        return self._allows(trail, on_first_path=True) or self._allows(trail, on_first_path=False)

    def cases(self) -> dict[Block, list[Facts]]:
        """For each block that can run, the cases in which it does."""
        if self._cases is None:
            graph, nothing = self._graph, self.conditions.nothing
            walk = Walk(graph, Endless(), self.conditions, {})
            for root, facts in self._roots.items():
                walk.arrive(Trail(root, None, (), root.start, (), facts))
            self._cases = {}
            for trail in walk.follow(()):
                self._cases.setdefault(trail.block, []).append(trail.facts or nothing)
            if any(not graph.program.instructions[at].traits & traits.CALL for at in graph.unknown_jumps):
                for block in self._view.blocks:  # it may land anywhere
                    self._cases.setdefault(block, [nothing])
        return self._cases

    def cases_for(self, blocks: list[Block]) -> dict[Block, list[Facts]]:
        """Enough of them to set out from these blocks. An entry that nothing leads to has only its own."""
        graph = self._graph
        has_calls = graph.traits & (traits.CALL | traits.INDIRECT)
        if has_calls or any(one not in self._roots or graph.predecessors.get(one) for one in blocks):
            return self.cases()
        return {block: [self._roots[block]] for block in blocks}

    def _on_first_path(self, goal: Block) -> list[Facts]:
        while goal not in self._first and self._frontier:
            block = self._frontier.popleft()
            for successor in block.successors:
                if successor not in self._first:
                    facts = self.conditions.across(self._first[block][0], block, successor, successor)
                    if facts is not None:
                        self._first[successor] = [facts]
                        self._frontier.append(successor)
        return self._first.get(goal, [])

    def _allows(self, trail: Trail, on_first_path: bool) -> bool:
        along, steps = self._along_first if on_first_path else self._along_all, [trail]
        while steps[-1] not in along and isinstance(previous := steps[-1].previous, Trail):
            steps.append(previous)
        for step in reversed(steps):
            if step in along:
                continue
            earlier = step.previous
            if earlier is None:
                along[step] = []
            elif isinstance(earlier, Trail):
                along[step] = self._across(along[earlier], earlier.block, step.block)
            else:
                before = self._on_first_path(earlier) if on_first_path else self.cases_for([earlier]).get(earlier, [])
                along[step] = self._across(before, earlier, step.block)
        return bool(along[trail])

    def _across(self, before: list[Facts], block: Block, successor: Block) -> list[Facts]:
        after = dict.fromkeys([self.conditions.across(facts, block, successor, successor) for facts in before])
        return [facts for facts in after if facts is not None]


def quick_reach(graph: Graph) -> Reach:
    return Reach(graph, is_thorough=False)


def thorough_reach(graph: Graph) -> Reach:
    return Reach(graph, is_thorough=True)


def has_choices(graph: Graph) -> bool:
    return graph.traits & (traits.BRANCH | traits.INDIRECT) != 0


def can_run(graph: Graph, position: int) -> bool:
    if graph.traces is not None or not has_choices(graph):
        return True
    return graph.derived(quick_reach).can_run(graph.block_of(position))
