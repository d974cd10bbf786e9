"""Which values reach a store, an address or a branch. One backward analysis answers for all the reads of a kernel."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.dataflow import Worklist
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.isa import registers
from wavesmith.rules.values.flows import FLOWS, OUTSIDE, Flow
from wavesmith.rules.values.written import Body, Summaries, may_write


class _Step(NamedTuple):
    flows: list[Flow]
    kept: int  # the registers that it leaves alone
    reached: int  # by any of the flows
    plain: int  # the sources, if all of them simply go into all the results


def _step_of(instruction: Instruction) -> _Step:
    (flows,), reached, sources = FLOWS.of([instruction]), 0, 0
    for flow in flows:
        reached, sources = reached | flow.results, sources | flow.sources
    is_plain = all(flow.results == reached and not flow.is_tolerant and not flow.is_copy for flow in flows)
    return _Step(flows, _ALL & ~may_write(instruction), reached, sources * is_plain)


_ALL = (1 << registers.VECTOR.bit_length()) - 1
_STEPS = Memo(_step_of)


class Demand:
    """Two sets at each place: where a wrong result would do harm, and where a copy of an unset register would."""

    def __init__(self, graph: Graph, body: Body, positions: set[int]) -> None:
        self._graph, self._positions = graph, positions
        self.harmful: dict[int, list[Flow]] = {}  # the flows at each of the positions that must not be unset
        after = dict.fromkeys(body.blocks, (0, 0))
        work = Worklist(body.blocks[::-1])
        for block in body.blocks:
            work.add(block)
        while (current := work.take()) is not None:
            results, copies = self._run(current, *after[current])
            for block in body.predecessors[current]:
                joined = after[block][0] | results, after[block][1] | copies
                if joined != after[block]:
                    after[block] = joined
                    work.add(block)

    def _run(self, block: Block, results: int, copies: int) -> tuple[int, int]:
        code = self._graph.program.instructions[block.start : block.end]
        kept = ~self._graph.derived(Summaries).by_call(block)
        results, copies, position = results & kept | OUTSIDE, copies & kept, block.end
        for flows, kept, reached, plain in reversed(_STEPS.of(code)):
            position -= 1
            if position not in self._positions and (plain or not reached & results):
                sources = plain if reached & results else 0
                results, copies = results & kept | sources, copies & kept | sources
                continue
            used = [flow for flow in flows if flow.results & results]
            harmful = [flow for flow in used if not flow.is_tolerant and (not flow.is_copy or flow.results & copies)]
            if position in self._positions:
                self.harmful[position] = harmful
            results, copies = results & kept, copies & kept
            for flow in used:
                results |= flow.sources
            for flow in harmful:
                copies |= flow.sources
        return results, copies
