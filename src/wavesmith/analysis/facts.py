"""What is known about scalar conditions along one path, so that a path which contradicts itself can be ruled out."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from wavesmith.analysis.graph import Block, Graph
from wavesmith.codec import Instruction, Operand
from wavesmith.codec.constants import signed
from wavesmith.isa import conditions
from wavesmith.isa.registers import SCALAR, SCC

_LONGEST_CHAIN = 8  # blocks


class _Question(NamedTuple):
    """A relation between two operands. With no relation, it asks for the value of a register."""

    registers: int
    relation: str = ""
    operands: tuple[str, ...] = ()


class Facts(NamedTuple):
    answers: frozenset[tuple[_Question, int]] = frozenset()
    in_scc: tuple[_Question, bool] | None = None  # the question that SCC answers, and whether inverted

    def after(self, instruction: Instruction) -> Facts:
        written = instruction.writes
        answers = {question: answer for question, answer in self.answers if not question.registers & written}
        in_scc = None if self.in_scc is None or written & (SCC | self.in_scc[0].registers) else self.in_scc
        if (
            instruction.opcode.base == conditions.MOVE
            and (value := _value(instruction.operands[1], answers)) is not None
        ):
            answers[_Question(written)] = value
        elif kind := conditions.comparison(instruction.opcode.base):
            relation, swaps, inverts, is_signed = kind
            operands = instruction.operands[:: -1 if swaps else 1]
            in_scc = (
                _Question(instruction.reads, f"{relation}{is_signed}", tuple(one.text for one in operands)),
                inverts,
            )
            left, right = (_value(one, answers) for one in operands)
            if left is not None and right is not None:
                is_less = signed(left, 32) < signed(right, 32) if is_signed else left < right
                answers[in_scc[0]] = left == right if relation == "eq" else is_less
        return Facts(frozenset(answers.items()), in_scc)

    def value_of(self, operand: Operand) -> int | None:
        return _value(operand, dict(self.answers))

    def given(self, register: int, is_set: bool) -> Facts | None:
        """With the outcome of a branch's test. None if that cannot be."""
        question, inverts = self.in_scc if register == SCC and self.in_scc else (_Question(register, "nonzero"), False)
        is_possible = (question, is_set == inverts) not in self.answers
        return self._replace(answers=self.answers | {(question, is_set != inverts)}) if is_possible else None


def _value(operand: Operand, answers: dict[_Question, int]) -> int | None:
    return answers.get(_Question(operand.registers)) if operand.value is None else operand.value & 0xFFFFFFFF


def through(graph: Graph, start: int, end: int, facts: Facts) -> Facts:
    for instruction in graph.program.instructions[start:end]:
        if instruction.writes & (SCALAR | SCC):
            facts = facts.after(instruction)
    return facts


def edges(graph: Graph, block: Block, facts: Facts) -> Iterator[tuple[Block, Facts]]:
    """The successors that can follow, given the facts at the end of the block. A loop forgets them all."""
    last = block.end - 1
    test = (
        conditions.BRANCH_TESTS.get(graph.program.instructions[last].opcode.base)
        if len(set(block.successors)) == 2
        else None
    )
    for successor in block.successors:
        known = (
            facts.given(test[0], test[1] == (successor.start != block.end)) if test and block.start <= last else facts
        )
        if known is not None:
            yield successor, known if successor.start > last else Facts()


def facts_at(graph: Graph, position: int) -> Facts:
    """From the blocks that are the only way to the position."""
    chain = [graph.block_of(position)]
    while (
        len(chain) < _LONGEST_CHAIN
        and len(before := graph.predecessors.get(chain[0], [])) == 1
        and before[0].end <= chain[0].start
    ):
        chain.insert(0, before[0])
    facts = Facts()
    for block, following in pairwise(chain):
        facts = dict(edges(graph, block, through(graph, block.start, block.end, facts))).get(following, Facts())
    return through(graph, chain[-1].start, position, facts)
