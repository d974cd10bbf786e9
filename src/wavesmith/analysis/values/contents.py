"""The term that each scalar register holds, in single-assignment form. Only what is asked for is worked out."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter
from typing import Final

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.dataflow import solve_sets
from wavesmith.analysis.dominators import Dominators
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.values.ranges import ANY, BOOLEAN, Range
from wavesmith.analysis.values.terms import Term, Terms
from wavesmith.analysis.values.writes import Write, Writes, inputs_of
from wavesmith.isa import registers, traits
from wavesmith.semantics import scalar

Held = dict[int, Term]  # by the register's bit
_POSITION: Final = attrgetter("position")
_SCC: Final = registers.SCC.bit_length() - 1
_LARGEST_TERM: Final = 48  # a larger one becomes an unknown with the same range


class Contents:
    """`at` has the registers that the instructions at the `readers` read.

    Where paths bring different values, a register holds a new unknown, which `merged` lists. An unknown stands for the
    value from the latest run of the block that makes it. `trusts_callees` takes functions to restore what they save,
    and an unknown one to keep all, which is how a function pointer must survive in any code that works.
    """

    def __init__(self, graph: Graph, readers: Iterable[int], trusts_callees: bool = False) -> None:
        self._instructions, self._addresses = graph.program.instructions, graph.program.addresses
        self.view = view = graph.derived(CallView)
        self.terms = Terms()
        writes = graph.derived(Writes)
        self._steps = {block: list(writes.in_block[block]) for block in view.blocks}
        written = dict(writes.by_block)
        for comeback, mask in writes.by_calls(view, trusts_callees).items():
            self._steps[comeback], written[comeback] = [Write(-1, mask, 0)] if mask else [], mask
        for position in graph.unknown_jumps if not trusts_callees else ():
            if self._instructions[position].traits & traits.CALL:
                self._steps[graph.block_of(position)].append(Write(position + 1, -1, 0))
                written[graph.block_of(position)] = -1
        for position in sorted(readers):
            if (steps := self._steps.get(graph.block_of(position))) is not None:
                index = bisect_left(steps, position, key=_POSITION)
                steps.insert(index, Write(position, 0, inputs_of(self._instructions[position])))

        self.at: dict[int, Held] = {}
        self.return_addresses: set[Term] = set()  # what calls leave in their link registers
        self.merged: dict[Block, Held] = {}
        self.entering: dict[Block, Held] = {}
        self.leaving: dict[Block, Held] = {}
        needs = _Needs(writes, self._steps, written)
        solve_sets(view, needs.run, backward=True)
        dominators = graph.derived(_dominators)
        merges = dominators.merges(written)
        for block in view.blocks:
            parent, needed = dominators.parent(block), needs.entering[block]
            new = needed & merges[block]
            merged = {bit: self._unknown(bit) for bit in registers.members(new)}
            inherited = {} if parent is None else self.leaving[parent]
            held = {bit: inherited[bit] for bit in registers.members(needed ^ new)}
            held.update(merged)
            self.merged[block], self.entering[block] = merged, held
            self.leaving[block] = held = held.copy()
            for write, wanted in needs.steps[block]:
                self._apply(write, wanted, held)

    def _unknown(self, bit: int, range: Range = ANY) -> Term:
        return self.terms.unknown(BOOLEAN if bit == _SCC else range)

    def _apply(self, write: Write, wanted: int, held: Held) -> None:
        if not write.registers:
            self.at[write.position] = {bit: held[bit] for bit in registers.members(write.inputs)}
            return
        results: Held = {}
        if write.is_copy and write.inputs:
            results[wanted.bit_length() - 1] = held[write.inputs.bit_length() - 1]
        elif write.registers > 0 and write.position >= 0:
            instruction = self._instructions[write.position]
            following = self._addresses[write.position] + instruction.size
            if instruction.traits & traits.CALL:  # as a label, it would make a jump of the return
                results = {bit: self._unknown(bit) for bit in registers.members(wanted)}
                self.return_addresses.update(results.values())
            else:
                wants_flag = wanted & registers.SCC != 0
                results = dict(scalar.execute(instruction, self.terms, held.__getitem__, following, wants_flag) or ())
        for bit in registers.members(wanted):
            term = results.get(bit)
            if term is None or term.size > _LARGEST_TERM * (4 if bit == _SCC else 1):
                term = self._unknown(bit, ANY if term is None else term.range)
            held[bit] = term


def _dominators(graph: Graph) -> Dominators:
    return Dominators(graph.derived(CallView))


class _Needs:
    """The registers whose values go into what a reader reads, and the writes that they come from."""

    def __init__(self, writes: Writes, changes: dict[Block, list[Write]], written: dict[Block, int]) -> None:
        self._writes, self._changes, self._written = writes, changes, written
        self._followed: dict[Block, int] = {}  # of the registers that the block writes
        self._inner: dict[Block, int] = {}  # what those need, and its readers
        self.entering: dict[Block, int] = {}
        self.steps: dict[Block, list[tuple[Write, int]]] = {}  # with those of its registers that are needed

    def run(self, block: Block, state: int) -> int:
        """In a loop, the registers that are new in a later run are seldom among those that the block writes."""
        written = self._written[block]
        wanted = state & written
        if self._followed.get(block) != wanted:
            needed, steps = wanted, []
            for change in reversed(self._changes[block]):
                if found := needed & change.registers:
                    needed ^= found
                if found or not change.registers:
                    steps.append((self._writes.explained(change), found))
                    needed |= change.inputs
            steps.reverse()
            self._followed[block], self._inner[block], self.steps[block] = wanted, needed, steps
        entering = self.entering[block] = state ^ wanted | self._inner[block]
        return entering
