"""Follows one word that a kernel gets at its entry, such as the low half of a pointer, through copies and sums."""

from __future__ import annotations

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.values.terms import Kind, Term, Terms
from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import registers, traits
from wavesmith.semantics import scalar

Offsets = dict[int, int]  # by the bit of each register that holds the word, the constant that was added to it
_LOOK_BACK = 32  # instructions, for the move that sets a constant


def constant_in(graph: Graph, position: int, register: int) -> int | None:
    """What an SGPR holds before that instruction, if a move of a constant shortly before it in its block shows it."""
    instructions = graph.program.instructions
    for at in range(position - 1, max(graph.block_of(position).start, position - _LOOK_BACK) - 1, -1):
        if instructions[at].writes & register:
            terms = Terms()
            results = dict(scalar.execute(instructions[at], terms, lambda _: terms.unknown(), 0) or ())  # noqa: B023
            term = None if instructions[at].traits & traits.GET_PC else results.get(register.bit_length() - 1)
            return term.offset if term is not None and term.kind is Kind.CONSTANT else None
    return None


class Holders:
    """`at` has, for each memory instruction that reads the word, the registers that hold it there on every path.

    It is not followed into a call, nor past one.
    """

    def __init__(self, graph: Graph, start: int, register: int) -> None:
        self._graph, self._terms = graph, Terms()
        self._word = self._terms.unknown()
        self.at: dict[int, Offsets] = {}
        first = graph.block_of(start)
        entering, pending = {first: {register.bit_length() - 1: 0}}, [first]
        uses: dict[Block, dict[int, Offsets]] = {}
        while pending:
            block = pending.pop()
            uses[block] = {}
            leaving = self._through(block, entering[block], uses[block])
            for successor in block.comeback.successors if block.comeback else block.successors:
                known = entering.get(successor)
                common = leaving if known is None else dict(known.items() & leaving.items())
                if common != known and successor.start < successor.end:
                    entering[successor] = common
                    pending.append(successor)
        for own in uses.values():
            self.at.update(own)

    def _through(self, block: Block, held: Offsets, uses: dict[int, Offsets]) -> Offsets:
        instructions, mask = self._graph.program.instructions, sum([1 << bit for bit in held])
        for position in range(block.start, block.end) if mask & self._graph.usage(block).touches else ():
            if not mask:
                break
            instruction = instructions[position]
            if instruction.touches & mask:
                if instruction.traits & (traits.SMEM | traits.VMEM) and instruction.reads & mask:
                    uses[position] = held
                if instruction.writes & registers.SCALAR:
                    is_sum = instruction.reads & mask and instruction.traits & traits.SALU
                    made = self._results(position, instruction, held) if is_sum else {}
                    held = {bit: offset for bit, offset in held.items() if not instruction.writes >> bit & 1} | made
                    mask = sum([1 << bit for bit in held])
        return {} if instructions[block.end - 1].traits & traits.CALL else held

    def _results(self, position: int, instruction: Instruction, held: Offsets) -> Offsets:
        terms = self._terms

        def read(bit: int) -> Term:
            if bit in held:
                return terms.plus(self._word, held[bit] % (1 << 32))
            constant = constant_in(self._graph, position, 1 << bit)
            return terms.unknown() if constant is None else terms.constant(constant)

        results = scalar.execute(instruction, terms, read, 0, wants_flag=False) or ()
        return {bit: signed(term.offset, 32) for bit, term in results if term.base is self._word}
