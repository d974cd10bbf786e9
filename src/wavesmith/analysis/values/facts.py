"""What the branches on a path have shown about terms, and what follows from it."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

from wavesmith.analysis.values import bounds, ranges
from wavesmith.analysis.values.ranges import (
    ANY,
    CACHED,
    EMPTY,
    NONZERO,
    ONE,
    SIGN,
    WORD,
    ZERO,
    Range,
    between,
    exactly,
    make,
    meet,
    one_of,
    outside,
    with_bits,
)
from wavesmith.analysis.values.terms import FEW, Detail, Function, Kind, Term, Terms, function_of, result_of

COMPARISONS: Final = (Kind.LESS, Kind.LESS_SIGNED)


class Facts:
    """The ranges of some terms. Only `learn` and `settle` change it, and only before it is shared."""

    def __init__(self, terms: Terms, known: dict[Term, Range]) -> None:
        self._terms, self.known = terms, known
        self._worked_out: dict[Term, Range] = {}
        self._changed: set[int] = set()  # the unknowns about which it has learnt something

    def range_of(self, term: Term) -> Range:
        if not term.inputs:
            return self.known.get(term, term.range)
        if (found := self._worked_out.get(term)) is None:
            found = self._worked_out[term] = self._work_out(term)
        return found

    def _work_out(self, term: Term) -> Range:
        found, inputs = term.range, tuple([self.range_of(one) for one in term.inputs])
        if inputs != term.input_ranges:
            found = result_of(term.kind, term.detail, term.inputs, inputs)
        if (stored := self.known.get(term)) is not None:
            found = meet(found, stored)
        return self._by_order(term, found) if term.kind in COMPARISONS and found.only is None else found

    def _by_order(self, comparison: Term, found: Range) -> Range:
        """Of less, equal and greater, exactly one holds."""
        a, b = comparison.inputs
        reverse = self._terms.find(comparison.kind, b, a)
        is_greater = reverse and self.known.get(reverse)
        difference = self.range_of(self._terms.subtract(a, b)) if self._terms.has_difference(a, b) else ANY
        if is_greater == ONE or difference == ZERO:
            return meet(found, ZERO)
        return meet(found, ONE) if is_greater == ZERO and not difference.has(0) else found

    def simplified(self, term: Term) -> Term:
        """With constants in place of the unknowns that have just one value here."""
        if not term.inputs:
            only = self.range_of(term).only
            return term if only is None else self._terms.constant(only)
        inputs = [self.simplified(one) for one in term.inputs]
        return term if tuple(inputs) == term.inputs else self._terms.rebuilt(term, inputs)

    def learn(self, term: Term, wanted: Range) -> bool:
        """Take it that the term lies in the range. False if it cannot."""
        before = self.range_of(term)
        after = meet(before, wanted)
        if not after.spans:
            return False
        # An order is worth keeping even while the ranges imply it: in a loop it outlasts them.
        order = term.inputs[0] if term.kind is Kind.WITHIN else term
        if after == before and (order.kind not in COMPARISONS or order in self.known or after.only is None):
            return True
        if term.kind is Kind.OFFSET:
            return self.learn(term.base, bounds.subtract(after, exactly(term.offset)))
        if term.kind is Kind.NEGATE:
            return self.learn(term.inputs[0], bounds.negate(after))
        if isinstance(term.detail, Range):
            return self.learn(term.inputs[0], term.detail if after == ONE else outside(term.detail))
        self.known[term] = after
        self._worked_out.clear()
        self._changed |= term.unknowns
        return self._learn_inputs(term, after) and (term.kind not in COMPARISONS or self._learn_distance(term))

    def settle(self, earlier: Facts) -> bool:
        """Pass what is new through the relations that were known before. False on a contradiction."""
        changed, self._changed = self._changed, set()
        for term in earlier.known:
            if term.inputs and not changed.isdisjoint(term.unknowns):
                found = self.range_of(term)
                if not found.spans or not self._learn_inputs(term, found):
                    return False
        return True

    def _learn_inputs(self, term: Term, result: Range) -> bool:
        inputs = term.inputs
        found = tuple([self.range_of(one) for one in inputs])
        if EMPTY in found:
            return False
        if term.kind is Kind.SELECT:
            possible = [at for at in (0, 1) if found[0].has(at) and meet(found[2 - at], result).spans]
            if len(possible) != 1:
                return bool(possible)
            return self.learn(inputs[0], exactly(possible[0])) and self.learn(inputs[2 - possible[0]], result)
        if term.kind in COMPARISONS:
            return self._learn_order(term, result, found[0], found[1])
        wanted = _input_ranges(term.kind, term.detail, result, found)
        return all(map(self.learn, inputs, wanted))

    def _learn_order(self, comparison: Term, result: Range, a: Range, b: Range) -> bool:
        if (strict := result.only) is None:
            return True
        bias = SIGN * (comparison.kind is Kind.LESS_SIGNED)
        lower, upper = comparison.inputs if strict else comparison.inputs[::-1]
        least = bounds.add(a if strict else b, exactly(bias)).lowest
        most = bounds.add(b if strict else a, exactly(bias)).highest
        return (
            least + strict <= most
            and self.learn(lower, between(bias, most - strict ^ bias))
            and self.learn(upper, between(least + strict ^ bias, WORD ^ bias))
            and (
                not self._terms.has_difference(upper, lower)
                or self.learn(self._terms.subtract(upper, lower), between(strict, most - least))
            )
        )

    def _learn_distance(self, comparison: Term) -> bool:
        """From `i < n` and `n <= i + 32`, as at the exit of a loop, it follows that n is 1 to 32 above i."""
        orders = [self._order(one) for one in self.known if one.kind is comparison.kind]
        own = self._order(comparison)
        for first, second in [pair for other in orders for pair in ((own, other), (other, own))]:
            (start, middle, strict), (same, end, then_strict) = first, second
            if middle is same and start.base is end.base:
                extent = (end.offset - start.offset & WORD) - then_strict
                if extent < strict or not self.learn(middle, bounds.add(self.range_of(start), between(strict, extent))):
                    return False
        return True

    def _order(self, comparison: Term) -> tuple[Term, Term, int]:
        """The lower side, the upper one, and 1 if they cannot be equal."""
        a, b = comparison.inputs
        return (a, b, 1) if self.known[comparison] == ONE else (b, a, 0)

    def covers(self, other: Facts) -> bool:
        """Whether all that it says holds of the other too."""
        if other is self:
            return True
        for term, range in self.known.items():
            if other.known.get(term) != range and not ranges.covers(range, other.range_of(term)):
                return False
        return True

    def joined(self, other: Facts, changing: frozenset[int]) -> dict[Term, Range]:
        """What holds of both, widened where it has those unknowns. Each may imply what only the other has recorded."""
        both = {}
        for term in self.known | other.known:
            if (own := self.known.get(term)) is not None and own == other.known.get(term):
                both[term] = own
            else:
                merge = ranges.join if changing.isdisjoint(term.unknowns) else ranges.widen
                both[term] = merge(self.range_of(term), other.range_of(term))
        return _informative(both)

    def widened(self, other: Facts) -> dict[Term, Range]:
        return _informative({term: ranges.widen(range, other.range_of(term)) for term, range in self.known.items()})


def _informative(known: dict[Term, Range]) -> dict[Term, Range]:
    return {term: range for term, range in known.items() if not ranges.covers(range, term.range)}


@lru_cache(CACHED)
def _input_ranges(kind: Kind, detail: Detail, result: Range, inputs: tuple[Range, ...]) -> list[Range]:
    return [_input_range(kind, function_of(kind, detail), at, result, inputs) for at in range(len(inputs))]


def _input_range(kind: Kind, function: Function | None, at: int, result: Range, inputs: tuple[Range, ...]) -> Range:
    """What one input must be to give the result, whatever the others are within their ranges."""
    words = [one.only for one in inputs]
    if function is not None and None not in words[:at] + words[at + 1 :] and (listed := inputs[at].listed(FEW)):
        return one_of([word for word in listed if result.has(function(*words[:at], word, *words[at + 1 :]))])
    if kind is Kind.APPLY:
        return ANY
    other, nonzero = inputs[1 - at], ANY if result.has(0) else NONZERO
    if kind is Kind.ADD:
        return bounds.subtract(result, other)
    if kind is Kind.SUBTRACT:
        return bounds.subtract(other, result) if at else bounds.add(result, other)
    if kind is Kind.AND:
        return make(nonzero.spans, result.zeros & other.ones, result.ones)
    if kind is Kind.OR:
        return result if other == ZERO else make([(0, result.highest)], result.zeros, result.ones & other.zeros)
    if kind is Kind.XOR:
        return bounds.xor(result, other)
    if kind is Kind.MULTIPLY:
        return nonzero
    if at or (count := other.only) is None:
        return ANY if at else nonzero
    if kind is Kind.SHIFT_LEFT:
        if inputs[0].highest << count <= WORD:
            return bounds.shift_right(result, other)
        return make(nonzero.spans, result.zeros >> count, result.ones >> count)
    if kind is Kind.SHIFT_RIGHT_SIGNED and result.highest >= SIGN:
        return with_bits(result.zeros << count, result.ones << count)
    spans = [(first << count, min((last + 1 << count) - 1, WORD)) for first, last in result.spans]
    return make([span for span in spans if span[0] <= WORD], result.zeros << count & WORD, result.ones << count & WORD)
