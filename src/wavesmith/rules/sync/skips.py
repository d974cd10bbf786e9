"""A barrier that some waves branch around."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from heapq import heappop, heappush

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.graph import Block, Graph, within
from wavesmith.analysis.paths import can_run
from wavesmith.isa import registers, traits
from wavesmith.rules.rule import Violation
from wavesmith.rules.sync.barriers import is_arrival
from wavesmith.rules.sync.pages import SKIPPED_BARRIER


class _Arm:
    """The barriers on the paths from one side of a branch, with each loop taken once."""

    def __init__(self, fewest: int = 0, most: int = 0, last: int = -1, has_loop: bool = False) -> None:
        self.fewest, self.most, self.has_loop = fewest, most, has_loop
        self.last = last  # the position of one of them

    def either(self, other: _Arm | None) -> _Arm:
        if other is None:
            return self
        fewest, most = min(self.fewest, other.fewest), max(self.most, other.most)
        return _Arm(fewest, most, max(self.last, other.last), self.has_loop or other.has_loop)

    def exceeds(self, other: _Arm) -> bool:
        return self.most > 0 == other.most or (self.fewest > other.most and not self.has_loop and not other.has_loop)


class _Skip:
    def __init__(self, branch: int, join: Block, side: int, extra: int, barrier: int) -> None:
        self.branch, self.join, self.extra, self.barrier = branch, join, extra, barrier
        self.side = side  # the successor with more barriers


class _Arms:
    def __init__(self, graph: Graph) -> None:
        self._view = view = graph.derived(CallView)
        self._barriers: dict[Block, list[int]] = {}
        for position in graph.positions_of({one for one in graph.distinct_with(traits.BARRIER) if is_arrival(one)}):
            self._barriers.setdefault(graph.block_of(position), []).append(position)
        self.leads_to_barrier = self._leading_to(list(self._barriers))
        accesses = graph.positions_where(lambda opcode: opcode.traits & (traits.DS | traits.NO_LDS) == traits.DS)
        users = [block for block in view.blocks if block not in self.leads_to_barrier and within(block, accesses)]
        self._goes_on = self.leads_to_barrier | self._leading_to(users)

    def _leading_to(self, pending: list[Block]) -> set[Block]:
        found = set(pending)
        while pending:
            fresh = [one for one in self._view.predecessors.get(pending.pop(), ()) if one not in found]
            found.update(fresh)
            pending += fresh
        return found

    def skip_at(self, branch: Block) -> _Skip | None:
        """Takes both arms forward, in the order of the blocks, and compares them wherever they meet."""
        view, frontier, queue = self._view, dict[int, list[_Arm | None]](), list[int]()
        open_ends = [0, 0]

        def leave(block: Block, successor: Block, side: int, arm: _Arm) -> None:
            if (rank := view.ranks[successor]) > view.ranks[block] and successor in self._goes_on:
                if rank not in frontier:
                    frontier[rank] = [None, None]
                    heappush(queue, rank)
                open_ends[side] += frontier[rank][side] is None
                frontier[rank][side] = arm.either(frontier[rank][side])

        for side, successor in enumerate(view.successors[branch]):
            leave(branch, successor, side, _Arm())
        while all(open_ends):
            block = view.blocks[rank := heappop(queue)]
            arms = frontier.pop(rank)
            for side, arm in enumerate(arms):
                open_ends[side] -= arm is not None
                if arm is not None and (other := arms[1 - side]) is not None:
                    if arm.exceeds(other):
                        return _Skip(branch.end - 1, block, side, arm.most - other.most, arm.last)
                elif arm is not None and block.comeback is None:  # a function may hold any number of barriers
                    own, has_loop = self._barriers.get(block, []), arm.has_loop or block in view.loop_heads
                    after = _Arm(arm.fewest + len(own), arm.most + len(own), own[-1] if own else arm.last, has_loop)
                    for successor in view.successors[block]:
                        leave(block, successor, side, after)
        return None


def check(graph: Graph) -> Iterator[Violation]:
    arms, instructions = _Arms(graph), graph.program.instructions
    forks = [block for block in graph.blocks if block in arms.leads_to_barrier and len(set(block.successors)) == 2]
    skips = [skip for one in forks if instructions[one.end - 1].traits & traits.BRANCH and (skip := arms.skip_at(one))]
    if skips:
        from wavesmith.analysis.divergence import Divergence

        divergent = Divergence(graph, [one.branch for one in skips]).branches
        skips = [one for one in skips if one.branch in divergent and _both_run(graph, one)]
    for skip in {one.barrier: one for one in _not_paid_back(graph, skips)}.values():
        message = "some waves may branch around this barrier, and go on without waiting for the others"
        cause = "depends on the work-item id or the wave's number"
        yield Violation(SKIPPED_BARRIER, skip.barrier, message, "only some waves arrive", skip.branch, cause)


def _both_run(graph: Graph, skip: _Skip) -> bool:
    return can_run(graph, skip.barrier) and all(
        can_run(graph, one.start) for one in graph.block_of(skip.branch).successors
    )


def _not_paid_back(graph: Graph, skips: list[_Skip]) -> list[_Skip]:
    """Two skips of equal size cancel if one leads to the other, unless the same waves evidently take both."""
    paid: set[_Skip] = set()
    for skip in skips:
        if skip not in paid:
            later, test = set(graph.reachable([skip.join.start])), _test_of(graph, skip)
            for other in skips:
                if (
                    other.extra == skip.extra
                    and graph.block_of(other.branch) in later
                    and _test_of(graph, other) != test
                ):
                    paid |= {skip, other}
    return [one for one in skips if one not in paid]


def _test_of(graph: Graph, skip: _Skip) -> Hashable:
    """The branch and its side, with the instructions of its block that make its condition."""
    instructions = graph.program.instructions
    wanted, steps = instructions[skip.branch].reads, []
    for one in reversed(instructions[graph.block_of(skip.branch).start : skip.branch]):
        if one.writes & wanted:
            steps.append((one.opcode, *[operand.value for operand in one.operands]))
            if one.traits & traits.COMPARE or one.writes == registers.SCC:
                break
            wanted = wanted & ~one.writes | one.reads & ~registers.EXEC
    return instructions[skip.branch].opcode, skip.side, *steps
