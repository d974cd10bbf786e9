"""Takes trails along the edges of the graph, into functions and back, until nothing worse arrives anywhere."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from typing import Final

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.dataflow import Worklist
from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.analysis.paths.cases import MOST_CASES, Cases
from wavesmith.analysis.paths.trail import Call, Distance, Edge, Opened, Thing, Tracker, Trail
from wavesmith.analysis.values.conditions import Conditions, Labels
from wavesmith.analysis.values.facts import Facts

_MOST_LABELS: Final = 64  # that keep the cases of one thing at one block apart


class Walk:
    """With `conditions` it keeps to the paths that can be taken, and `starts` has the facts under which blocks run."""

    def __init__(
        self,
        graph: Graph,
        tracker: Tracker,
        conditions: Conditions | None,
        starts: Mapping[Block, list[Facts]],
        severed: Container[Edge] = (),
    ) -> None:
        self._graph, self._tracker, self._severed = graph, tracker, severed
        self._conditions, self._starts = conditions, starts
        self._view = graph.derived(CallView)
        self._work = Worklist(graph.blocks)
        self._cases: dict[tuple[Block, Thing, Call | None, Labels | None], Cases] = {}
        self._labels: dict[tuple[Block, Thing, Call | None], set[Labels]] = {}
        self._fresh: dict[Block, list[tuple[Cases, Trail]]] = {}
        self._calls: dict[tuple[Block, Thing, Distance], dict[Facts | None, Call]] = {}  # None for all further facts
        self._comebacks: dict[Block, list[Block]] = {}

    def follow(self, opened: Iterable[Opened]) -> list[Trail]:
        for block, thing, distance, origin in opened:
            for facts in self._facts_at(block):
                self._leave(Trail(block, thing, distance, origin, self._branch_of(block), facts), block)
        run = 0
        while (current := self._work.take()) is not None:
            run, branch = run + 1, self._branch_of(current)
            for cases, trail in self._fresh.pop(current):
                if trail.is_current:
                    cases.count_run(run)
                    for thing, distance in self._tracker.through(current, trail.thing, trail.distance):
                        leaving = Trail(current, thing, distance, trail.origin, trail.route + branch, trail.facts)
                        leaving.call = trail.call
                        self._leave(leaving, trail)
        return [trail for cases in self._cases.values() for trail in cases.trails]

    def arrive(self, trail: Trail) -> None:
        block, key = trail.block, (trail.block, trail.thing, trail.call, self._labels_of(trail))
        if (cases := self._cases.get(key)) is None:
            cases, added = self._cases.setdefault(key, Cases(trail)), [trail]
        else:
            added = cases.add(trail, self._conditions, block in self._view.loop_heads)
        for one in added:
            if (fresh := self._fresh.get(block)) is None:
                fresh = self._fresh[block] = []
                self._work.add(block)
            fresh.append((cases, one))

    def _labels_of(self, trail: Trail) -> Labels | None:
        """Trails that will jump to different places are not merged, or each would go on to the others' places too."""
        conditions = self._conditions
        if conditions is None or not conditions.has_computed_jumps or trail.facts is None:
            return None
        labels, seen = (
            conditions.labels(trail.facts),
            self._labels.setdefault((trail.block, trail.thing, trail.call), set()),
        )
        if len(seen) < _MOST_LABELS:
            seen.add(labels)
        return labels if labels in seen else None

    def _facts_at(self, block: Block) -> list[Facts] | list[None]:
        return [None] if self._conditions is None else self._starts.get(block, [])

    def _branch_of(self, block: Block) -> tuple[int, ...]:
        last = block.end - 1
        return (last,) if block.start <= last and self._graph.program.instructions[last].traits & CONTROL else ()

    def _leave(self, trail: Trail, previous: Trail | Block) -> None:
        """From the end of its block, to each successor."""
        block = trail.block
        is_lost = block.start < block.end and block.end - 1 in self._graph.unknown_jumps
        for successor in block.successors:
            if successor.gathers_returns:
                self._return(successor, trail)
            elif block.comeback is not None and successor.start in self._graph.destinations[block.end - 1]:
                self._enter(successor, trail)
            elif is_lost and successor.start == block.end and self._tracker.ends_at_unknown_calls:
                continue
            elif (block, successor) not in self._severed and (moved := self._moved(trail, successor, successor)):
                moved.previous = previous
                self.arrive(moved)

    def _moved(self, trail: Trail, chosen: Block, arrival: Block) -> Trail | None:
        facts = trail.facts
        if facts is not None and self._conditions is not None:
            facts = self._conditions.across(facts, trail.block, chosen, arrival)
            if facts is None:
                return None
        moved = Trail(arrival, trail.thing, trail.distance, trail.origin, trail.route, facts)
        moved.call = trail.call
        return moved

    def _enter(self, entry: Block, caller: Trail) -> None:
        if (moved := self._moved(caller, entry, entry)) is None:
            return
        calls = self._calls.setdefault((entry, caller.thing, caller.distance), {})
        key = moved.facts if moved.facts in calls or len(calls) < MOST_CASES else None
        if (call := calls.get(key)) is None:
            call = calls[key] = Call(entry)
        # The route within the function starts afresh, since it serves all the callers.
        moved.call, moved.route = call, ()
        call.callers.append(caller)
        self.arrive(moved)
        for result in call.results.values():
            self._resume(call, caller, result)

    def _return(self, returns: Block, trail: Trail) -> None:
        if (call := trail.call) is None:
            for comeback in self._comebacks_of(returns):
                for facts in self._facts_at(comeback):
                    self.arrive(Trail(comeback, trail.thing, trail.distance, trail.origin, trail.route, facts))
        elif call.results.setdefault((trail.thing, trail.distance), trail) is trail:
            for caller in call.callers:
                self._resume(call, caller, trail)

    def _resume(self, call: Call, caller: Trail, result: Trail) -> None:
        comeback = caller.block.comeback
        if comeback is not None and comeback in self._view.ranks:
            route = caller.route + result.route
            back = Trail(caller.block, result.thing, result.distance, caller.origin, route, caller.facts)
            back.call = caller.call
            if (moved := self._moved(back, call.entry, comeback)) is not None:
                self.arrive(moved)

    def _comebacks_of(self, returns: Block) -> list[Block]:
        """Of the function's calls, and of those of the functions that end in a jump to it."""
        if returns not in self._comebacks:
            found, pending = {returns: None}, [returns]
            while pending:
                for block in pending.pop().successors:
                    if block not in found:
                        found[block] = None
                        pending += [block] * block.gathers_returns
            self._comebacks[returns] = [block for block in found if not block.gathers_returns]
        return self._comebacks[returns]
