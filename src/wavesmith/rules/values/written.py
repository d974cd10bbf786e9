"""Which registers may still be unset at each block of a kernel. All kernels pay for this, so it is only bit masks."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.dataflow import Worklist
from wavesmith.analysis.graph import Block, Graph, reverse_postorder, within
from wavesmith.analysis.runs import HIDES_WRITES
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits

EVERYTHING: Final = registers.VECTOR | registers.SCALAR | registers.SCC


def may_write(instruction: Instruction) -> int:
    kind = instruction.traits
    if not kind & HIDES_WRITES:
        return instruction.writes
    if kind & traits.UNKNOWN:
        return EVERYTHING
    return instruction.writes | (registers.VECTOR if kind & (traits.VALU | traits.INDEX_MODE) else registers.SGPRS)


class Summaries:
    """What each block writes. A call writes all that its functions may."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_callees: dict[tuple[int, ...], int] = {}
        self.writes: dict[Block, int] = {}
        code, hiders = graph.program.instructions, graph.positions_with(HIDES_WRITES)
        for block in graph.blocks:
            writes = graph.usage(block).writes
            for position in within(block, hiders) if hiders else ():
                writes |= may_write(code[position])
            self.writes[block] = writes

    def by_call(self, block: Block) -> int:
        graph, last = self._graph, block.end - 1
        if block.start > last or not graph.program.instructions[last].traits & traits.CALL:
            return 0
        if last in graph.unknown_jumps or last not in graph.destinations:
            return EVERYTHING
        callees = graph.destinations[last]
        if callees not in self._by_callees:
            writes = 0
            for one in graph.reachable(callees):
                writes |= EVERYTHING if one.end - 1 in graph.unknown_jumps else self.writes[one]
            self._by_callees[callees] = writes
        return self._by_callees[callees]


class Body:
    """A kernel without its functions. `never` has what no path to a block writes, and `maybe` what some path does not.

    A write under EXEC counts for all lanes. So does one that is skipped because EXEC is empty: `skips` has those edges.
    """

    def __init__(self, graph: Graph, first: Block, unset: int) -> None:
        self._graph, self._summaries = graph, graph.derived(Summaries)
        self.first = first
        self.blocks = reverse_postorder([first], set(), successors_of)
        self.writes = {one: self._summaries.writes[one] | self._summaries.by_call(one) for one in self.blocks}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in successors_of(block):
                self.predecessors[successor].append(block)
        self.skips = {(block, to) for block in self.blocks if (to := self._with_no_lanes(block)) is not None}
        self.never, self.maybe = {first: unset}, {first: unset}
        self._solve()

    def suspects(self) -> list[tuple[int, int, int]]:
        """The position of each read of what may be unset, with `never` and `maybe` there."""
        found = []
        for block in self.blocks:
            never, usage = self.never[block], self._graph.usage(block)
            left, start = (self.maybe[block] | never) & usage.touches, block.start
            for run in usage.runs if left else []:
                if run.hides_writes or left & run.touches:
                    for offset, one in enumerate(run.instructions):
                        if (touched := one.touches & left) or run.hides_writes:
                            if one.reads_any(touched):
                                found.append((start + offset, never & left, left))
                            left ^= left & may_write(one)
                start += run.size
        return found

    def _with_no_lanes(self, block: Block) -> Block | None:
        """The join to which the block goes only if EXEC is empty."""
        last = self._graph.program.instructions[block.end - 1]
        if not last.traits & traits.BRANCH or not last.reads & registers.EXEC or len(block.successors) != 2:
            return None
        taken, following = block.successors
        chosen = taken if getattr(last.opcode.operation, "name", "") == "zero" else following
        return chosen if len(self.predecessors[chosen]) > 1 else None

    def _solve(self) -> None:
        graph, work = self._graph, Worklist(self.blocks)
        work.add(self.first)
        while (block := work.take()) is not None:
            never, maybe, writes = self.never[block], self.maybe[block], self.writes[block]
            never, maybe = never ^ never & writes, maybe ^ maybe & writes
            for to in successors_of(block):
                before = self.never.get(to), self.maybe.get(to)
                self.never[to] = self.never.get(to, never) & never
                self.maybe[to] = self.maybe.get(to, 0) | (0 if (block, to) in self.skips else maybe)
                if before != (self.never[to], self.maybe[to]):
                    work.add(to)
        lost = [one for one in self.blocks if one.end - 1 in graph.unknown_jumps]
        if any(not graph.program.instructions[one.end - 1].traits & traits.CALL for one in lost):
            # Such a jump may run any code and then come to any block.
            written = 0
            for writes in self._summaries.writes.values():
                written |= writes
            self.never = {one: mask if one is self.first else mask & ~written for one, mask in self.never.items()}


def successors_of(block: Block) -> list[Block]:
    """Past a call, and not into it."""
    return [one for one in (block.comeback or block).successors if one.start < one.end]
