"""A second look at a use that comes too early, along single paths, to tell how sure the fault is."""

from __future__ import annotations

from wavesmith.analysis.facts import Facts, edges, facts_at, through
from wavesmith.analysis.graph import Block, Graph
from wavesmith.isa import traits
from wavesmith.rules.rule import Rule
from wavesmith.rules.waits import pages
from wavesmith.rules.waits.effects import Effects
from wavesmith.rules.waits.scan import Early

_MOST_STEPS = 20_000  # instructions for one use, and four times the program's length for all, which keeps this linear


class Judge:
    def __init__(self, graph: Graph, effects: Effects) -> None:
        self._graph = graph
        self._effects = effects
        self._budget = 10 * _MOST_STEPS + 4 * len(graph.program.instructions)

    def rule_for(self, early: Early) -> Rule:
        if early.rule is pages.UNFINISHED_VALU:
            return self._rule_after_valu(early)
        if early.rule not in (pages.READ, pages.WRITE):
            return early.rule
        graph = self._graph
        if graph.block_of(early.producer) is graph.block_of(early.position) and early.producer < early.position:
            is_lds = graph.program.instructions[early.producer].traits & traits.DS
            is_distant = early.position - early.producer > pages.DISTANT and early.most >= pages.MANY_YOUNGER
            return pages.DISTANT_LDS if is_lds and is_distant else early.rule
        return early.rule if self._budget <= 0 or self._may_happen(early) else pages.UNTAKEN_PATH

    def _rule_after_valu(self, early: Early) -> Rule:
        instructions = self._graph.program.instructions
        first, second = instructions[early.producer], instructions[early.position]
        if first.traits & traits.WMMA and not first.writes & early.shared:
            return pages.LOAD_INTO_WMMA_SOURCE
        is_near = self._is_within(early.producer, early.position, pages.DISTANT_VALUS)
        return early.rule if is_near and not second.traits & traits.PREFETCH else pages.DISTANT_VALU

    def _is_within(self, first: int, second: int, distance: int) -> bool:
        """Whether some path has fewer instructions than that between the two."""
        positions = {second}
        for _ in range(distance):
            positions = {earlier for position in positions for earlier in self._graph.before(position)}
            if first in positions:
                return True
        return False

    def _may_happen(self, early: Early) -> bool:
        """Search from every load of those registers, since the scan kept only one. In doubt, it may."""
        graph, queue = self._graph, self._effects.queues.index(early.queue)
        loads = {one for one in graph.distinct if one.writes & early.shared and early.queue.admits(one.traits)}
        origins = graph.positions_of(loads)
        stop = self._budget - _MOST_STEPS
        self._budget -= len(graph.distinct) // 20 + len(graph.program.instructions) // 20
        pending: list[tuple[Block, int, int, Facts | None]] = [(graph.block_of(at), at + 1, 0, None) for at in origins]
        seen = set()
        while pending:
            block, start, younger, facts = pending.pop()
            is_goal = start <= early.position < block.end
            self._budget -= block.end - start + 1
            after = self._still_in_flight(queue, start, early.position if is_goal else block.end, younger)
            if self._budget < stop or (is_goal and after is not None):
                return True
            if after is not None and block in graph.predecessors:
                if facts is None:
                    facts = facts_at(graph, start - 1)
                for successor, known in edges(graph, block, through(graph, start, block.end, facts)):
                    if (step := (successor, successor.start, after, known)) not in seen:
                        seen.add(step)
                        pending.append(step)
        return False

    def _still_in_flight(self, queue: int, start: int, end: int, younger: int) -> int | None:
        """With how many younger operations, or None if it has finished."""
        for effect in self._effects.memo.of(self._graph.program.instructions[start:end]):
            if effect.is_event:
                if any(index == queue and count <= younger for index, count in effect.waits):
                    return None
                younger += self._effects.queues[queue].ordered and any(index == queue for index, _ in effect.issues)
        return younger if younger < self._effects.limits[queue] else None
