"""Which values reach a store, an address or a branch. One backward analysis answers for all the reads of a kernel."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.dataflow import Worklist
from wavesmith.analysis.graph import Block, Graph, within
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.rules.values.flows import FLOWS, OUTSIDE, Flow
from wavesmith.rules.values.written import Body, Summaries, may_write


class _Step:
    __slots__ = ("flows", "plain", "reached", "writes")

    def __init__(self, instruction: Instruction) -> None:
        self.flows: Final = FLOWS.one(instruction)
        self.writes: Final = may_write(instruction)
        reached = sources = 0
        for flow in self.flows:
            reached, sources = reached | flow.results, sources | flow.sources
        is_plain = all(flow.results == reached and not flow.is_tolerant and not flow.is_copy for flow in self.flows)
        self.reached: Final = reached  # by any of the flows
        self.plain: Final = sources if is_plain else 0  # the sources, if all of them simply go into all the results


_STEPS: Final = Memo(_Step)


class Demand:
    """Two sets at each place: where a wrong result would do harm, and where a copy of an unset register would."""

    def __init__(self, graph: Graph, body: Body, positions: set[int]) -> None:
        self._graph, self._positions = graph, positions
        self._starts = sorted(positions)
        # The flows at each of the positions that must not be unset.
        self.harmful: dict[int, list[Flow]] = {position: [] for position in positions}
        after = dict.fromkeys(body.blocks, (0, 0))
        news = dict.fromkeys(body.blocks, (OUTSIDE, 0))  # a later run of a block follows only what is new
        work = Worklist(body.blocks[::-1])
        for block in body.blocks:
            work.add(block)
        while (current := work.take()) is not None:
            results, copies = self._run(current, *news.pop(current))
            for block in body.predecessors[current]:
                known, known_copies = after[block]
                more_copies = copies ^ copies & known_copies
                if more := results ^ results & known | more_copies:
                    after[block], due = (known | results, known_copies | copies), news.get(block, (0, 0))
                    news[block] = due[0] | more, due[1] | more_copies
                    work.add(block)

    def _run(self, block: Block, results: int, copies: int) -> tuple[int, int]:
        """`spared` has the results that are no copies, which are seldom any."""
        kept = ~self._graph.derived(Summaries).by_call(block)
        is_first, end = results & OUTSIDE != 0, block.end
        results, spared = results & (kept | OUTSIDE), (results ^ copies) & kept & ~OUTSIDE
        has_positions = bool(within(block, self._starts))
        for run in reversed(self._graph.usage(block).runs):
            start = end - run.size if is_first or run.hides_writes or run.writes & results else end
            for position in range(end - 1, start - 1, -1):
                step = _STEPS.one(run.instructions[position - end])
                is_reached = step.reached & results != 0
                if is_reached and (not step.plain or (has_positions and position in self._positions)):
                    results, spared = self._by_flows(position, step, results, spared)
                    continue
                if step.writes:
                    results ^= results & step.writes
                if is_reached:
                    results |= step.plain
                if spared and (ended := spared & (step.writes | step.plain if is_reached else step.writes)):
                    spared ^= ended
            end -= run.size
        results &= ~OUTSIDE
        return results, results ^ spared

    def _by_flows(self, position: int, step: _Step, results: int, spared: int) -> tuple[int, int]:
        copies = results ^ spared if spared else results
        used = harmful = 0
        for flow in step.flows:
            if flow.results & results:
                used |= flow.sources
                if not flow.is_tolerant and (not flow.is_copy or flow.results & copies):
                    harmful |= flow.sources
                    if position in self._positions and flow not in self.harmful[position]:
                        self.harmful[position].append(flow)
        results, copies = results ^ results & step.writes | used, copies ^ copies & step.writes | harmful
        return results, results ^ copies
