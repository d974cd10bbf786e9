"""What each edge of the graph tests, and what becomes of a path's facts along it."""

from __future__ import annotations

from enum import IntEnum, auto
from typing import Final

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.values.contents import Contents
from wavesmith.analysis.values.counters import counters_in
from wavesmith.analysis.values.facts import COMPARISONS, Facts
from wavesmith.analysis.values.ranges import NONZERO, ONE, ZERO, Range, meet
from wavesmith.analysis.values.terms import Kind, Term
from wavesmith.isa import registers, traits
from wavesmith.semantics import scalar

_MOST_FACTS: Final = 256  # on one path. Facts go with their registers, so only contrived code has more
_MOST_ORDERS: Final = 16  # between the same two values. Each step of an unrolled counter adds one, at a new offset
_EXEC: Final = tuple(registers.members(registers.EXEC))

Labels = frozenset[tuple[Term, int]]


class Merge(IntEnum):
    JOIN = auto()
    WIDEN_COUNTERS = auto()
    WIDEN = auto()


def _tested_contents(graph: Graph) -> Contents:
    choices = [at for at, destinations in graph.destinations.items() if len(destinations) > 1]
    return Contents(graph, [*graph.positions_with(traits.BRANCH), *choices])


def _with_few_orders(known: dict[Term, Range]) -> dict[Term, Range]:
    """Keeps the oldest and the newest, since each order is weighed against every other."""
    orders: dict[tuple[Term, Term], list[Term]] = {}
    for term in known:
        if term.kind in COMPARISONS:
            orders.setdefault((term.inputs[0].base, term.inputs[1].base), []).append(term)
    dropped = {term for terms in orders.values() for term in terms[_MOST_ORDERS // 2 : -_MOST_ORDERS // 2]}
    return {term: range for term, range in known.items() if term not in dropped}


class Conditions:
    """Equal facts are one object, so that each edge is worked out once for all the paths that share them.

    Unless it is thorough, it learns nothing about loop counters, and so a loop settles in a round or two.
    """

    def __init__(self, graph: Graph, is_thorough: bool) -> None:
        self._graph, self.is_thorough = graph, is_thorough
        self.contents = graph.derived(_tested_contents)
        self._counters = counters_in(self.contents)
        self._ignored = frozenset() if is_thorough else self._counters
        self._terms = self.contents.terms
        self._interned: dict[frozenset[tuple[Term, Range]], Facts] = {}
        self._tested: dict[tuple[Facts, Term], Facts | None] = {}
        self._forgotten: dict[tuple[Facts, frozenset[int]], Facts] = {}
        self._crossed: dict[tuple[Facts, Block, Block], Facts | None] = {}
        self._covered: dict[tuple[Facts, Facts], bool] = {}
        self._merged: dict[tuple[Facts, Facts, Merge], Facts] = {}
        self._contradictions: dict[tuple[Facts, Facts], int] = {}
        self._tests: dict[tuple[Block, Block], Term] = {}
        self._lasting: dict[Block, frozenset[int]] = {}
        self._labels: dict[Facts, Labels] = {}
        # Such as the jump back from shared code, to an address that each of its users leaves in a register.
        self.has_computed_jumps = any(
            len(destinations) > 1 and not graph.program.instructions[at].traits & traits.CALL
            for at, destinations in graph.destinations.items()
        )
        self.nothing = self._intern({})

    def _intern(self, known: dict[Term, Range]) -> Facts:
        if len(known) > _MOST_ORDERS:
            known = _with_few_orders(known)
        if len(known) > _MOST_FACTS:
            facts = list(known.items())
            known = dict(facts[: _MOST_FACTS // 2] + facts[-_MOST_FACTS // 2 :])
        key = frozenset(known.items())
        if key not in self._interned:
            self._interned[key] = Facts(self._terms, known)
        return self._interned[key]

    def at_kernel_entry(self, block: Block) -> Facts:
        """A wave starts with some lane active."""
        facts, held = Facts(self._terms, {}), self.contents.entering[block]
        halves = [held.get(bit) for bit in _EXEC[: self._graph.program.target.wave // 32]]
        if halves[0] is not None and halves[-1] is not None:
            facts.learn(self._terms.or_(halves[0], halves[-1]), NONZERO)
        return self._intern(facts.known)

    def labels(self, facts: Facts) -> Labels:
        """The addresses in the code that the path is known to hold for a later jump."""
        if facts not in self._labels:
            base = self._terms.code_base
            known = [(term, range.only) for term, range in facts.known.items() if base in term.inputs]
            self._labels[facts] = frozenset([(term, word) for term, word in known if word is not None])
        return self._labels[facts]

    def covers(self, wide: Facts, narrow: Facts) -> bool:
        if wide is narrow or wide is self.nothing:
            return True
        if (wide, narrow) not in self._covered:
            self._covered[wide, narrow] = wide.covers(narrow)
        return self._covered[wide, narrow]

    def contradictions(self, one: Facts, other: Facts) -> int:
        """The terms, other than counters, that have no value in common under the two."""
        if (one, other) not in self._contradictions:
            shared = [term for term in one.known if term in other.known and self._counters.isdisjoint(term.unknowns)]
            self._contradictions[one, other] = sum([not meet(one.known[at], other.known[at]).spans for at in shared])
        return self._contradictions[one, other]

    def merged(self, old: Facts, new: Facts, how: Merge) -> Facts:
        if (old, new, how) not in self._merged:
            changing = self._counters if how is Merge.WIDEN_COUNTERS else frozenset()
            self._merged[old, new, how] = self._intern(
                old.widened(new) if how is Merge.WIDEN else old.joined(new, changing)
            )
        return self._merged[old, new, how]

    def across(self, facts: Facts, block: Block, chosen: Block, arrival: Block) -> Facts | None:
        """The facts at `arrival`, or None if the block cannot go on to `chosen`.

        The two differ where a call comes back. Which of its functions it went to is forgotten by then.
        """
        key = facts, self._test(block, chosen)
        if key not in self._tested:
            self._tested[key] = self._given(*key)
        if (tested := self._tested[key]) is None:
            return None
        edge = tested if chosen is arrival else facts, block, arrival
        if edge not in self._crossed:
            self._crossed[edge] = self._carried(*edge)
        return self._crossed[edge]

    def _test(self, block: Block, successor: Block) -> Term:
        """The term that is 1 where the edge is taken."""
        if (block, successor) not in self._tests:
            self._tests[block, successor] = self._work_out_test(block, successor) or self._terms.one
        return self._tests[block, successor]

    def _work_out_test(self, block: Block, successor: Block) -> Term | None:
        graph, terms, last = self._graph, self._terms, block.end - 1
        if block.start > last or last not in self.contents.at:
            return None
        instruction, read = graph.program.instructions[last], self.contents.at[last].__getitem__
        is_destination = successor.start in graph.destinations.get(last, ())
        if not instruction.traits & traits.BRANCH:
            address = scalar.destination(instruction, terms, read, graph.program.addresses[last] + instruction.size)
            if address is None or not is_destination:
                return None
            return terms.equal(address[0], terms.address(graph.program.addresses[successor.start])[0])
        taken = scalar.is_taken(instruction, terms, read)
        if taken is None or (is_destination and successor.start == block.end):
            return None
        return taken if is_destination else terms.within(taken, ZERO)

    def _given(self, facts: Facts, test: Term) -> Facts | None:
        if test.kind is Kind.CONSTANT:
            return facts if test is self._terms.one else None
        if not self._ignored.isdisjoint(test.unknowns):
            return facts
        learnt, simpler = Facts(self._terms, dict(facts.known)), facts.simplified(test)
        is_possible = (
            learnt.learn(test, ONE) and (simpler is test or learnt.learn(simpler, ONE)) and learnt.settle(facts)
        )
        return self._intern(learnt.known) if is_possible else None

    def _lasting_into(self, block: Block) -> frozenset[int]:
        """The unknowns from before the block on which a later test may still depend."""
        if block not in self._lasting:
            merged, lasting = self.contents.merged[block], set(self._terms.code_base.unknowns)
            for bit, term in self.contents.entering[block].items():
                if bit not in merged:
                    lasting |= term.unknowns
            self._lasting[block] = frozenset(lasting)
        return self._lasting[block]

    def _carried(self, facts: Facts, block: Block, arrival: Block) -> Facts | None:
        """Forget what no later test can use, and say in the unknowns that `arrival` makes what flows into them."""
        terms, lasting = self._terms, self._lasting_into(arrival)
        if (kept := self._forgotten.get((facts, lasting))) is None:
            known = {term: range for term, range in facts.known.items() if term.unknowns <= lasting}
            kept = self._forgotten[facts, lasting] = self._intern(known)
        if not self.contents.merged[arrival]:
            return kept
        carried = Facts(terms, dict(kept.known))
        names: dict[Term, Term] = {}
        lessons: list[tuple[Term, Range]] = []
        for bit, merged in self.contents.merged[arrival].items():
            incoming = self.contents.leaving[block][bit]
            if not self._ignored.isdisjoint(merged.unknowns | incoming.unknowns):
                continue
            lessons.append((merged, facts.range_of(incoming)))
            if incoming.kind is Kind.CONSTANT:
                continue
            name = terms.plus(merged, -incoming.offset)
            if incoming.unknowns <= lasting:
                lessons.append((terms.subtract(merged, incoming), ZERO))
            if names.setdefault(incoming.base, name) is not name:
                lessons.append((terms.subtract(name, names[incoming.base]), ZERO))
        for term, range in facts.known.items() if names else ():
            if term.inputs and (renamed := self._renamed(term, names, lasting)) is not None:
                lessons.append((renamed, range))
        return self._intern(carried.known) if all(carried.learn(*lesson) for lesson in lessons) else None

    def _renamed(self, term: Term, names: dict[Term, Term], lasting: frozenset[int]) -> Term | None:
        if term in names:
            return names[term]
        if not term.inputs:
            return term if term.unknowns <= lasting else None
        inputs = [renamed for one in term.inputs if (renamed := self._renamed(one, names, lasting)) is not None]
        return self._terms.rebuilt(term, inputs) if len(inputs) == len(term.inputs) else None
