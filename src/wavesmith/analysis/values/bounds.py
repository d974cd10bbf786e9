"""The range of a result, given the ranges of its inputs, for the primitives of `semantics.arithmetic`."""

from __future__ import annotations

from functools import lru_cache

from wavesmith.analysis.values.ranges import (
    ANY,
    BOOLEAN,
    CACHED,
    ONE,
    SIGN,
    WORD,
    ZERO,
    Arc,
    Range,
    around,
    exactly,
    make,
    with_bits,
)


def _known_low_bits(one: Range) -> int:
    unknown = ~(one.zeros | one.ones)
    return (unknown & -unknown) - 1


@lru_cache(CACHED)
def add(one: Range, other: Range) -> Range:
    spans = [span for a, b in one.spans for c, d in other.spans for span in around(a + c, b - a + d - c)]
    # A bit of the sum is known where both inputs are, and the least and the greatest inputs carry alike into it.
    least, most = one.ones + other.ones, (one.zeros ^ WORD) + (other.zeros ^ WORD)
    known = (one.zeros | one.ones) & (other.zeros | other.ones) & ~(least ^ most)
    arc = None
    for mask in {each.arc.mask if each.arc else _known_low_bits(each) for each in (one, other)} - {0, WORD}:
        x, y = one.modulo(mask), other.modulo(mask)
        if 0 < x.extra + y.extra < mask and (arc is None or mask > arc.mask):
            arc = Arc(mask, x.first + y.first & mask, x.extra + y.extra)
    return make(spans, ~least & known, least & known, arc)


@lru_cache(CACHED)
def negate(one: Range) -> Range:
    arc = one.arc and Arc(one.arc.mask, ~(one.arc.first + one.arc.extra) & one.arc.mask, one.arc.extra)
    return add(make([(WORD - last, WORD - first) for first, last in one.spans], one.ones, one.zeros, arc), ONE)


def subtract(one: Range, other: Range) -> Range:
    return add(one, negate(other))


def multiply(one: Range, other: Range) -> Range:
    fits = one.highest * other.highest <= WORD
    spans = [(one.lowest * other.lowest, one.highest * other.highest)] if fits else ANY.spans
    known = min(_known_low_bits(one), _known_low_bits(other))
    steps = (~one.zeros & one.zeros + 1) * (~other.zeros & other.zeros + 1)  # the product is a multiple of this
    low = one.ones * other.ones
    return make(spans, (~low & known | steps - 1) & WORD, low & known)


def and_(one: Range, other: Range) -> Range:
    for value, mask in ((one, other.only), (other, one.only)):
        if mask is not None and not mask & mask + 1:
            arc = value.modulo(mask)
            last = arc.first + arc.extra
            spans = [(arc.first, last)] if last <= mask else [(0, last & mask), (arc.first, mask)]
            return make(value.spans if value.highest <= mask else spans, value.zeros | WORD ^ mask, value.ones & mask)
    return make([(0, min(one.highest, other.highest))], one.zeros | other.zeros, one.ones & other.ones)


def or_(one: Range, other: Range) -> Range:
    return make([(max(one.lowest, other.lowest), WORD)], one.zeros & other.zeros, one.ones | other.ones)


def xor(one: Range, other: Range) -> Range:
    return with_bits(one.zeros & other.zeros | one.ones & other.ones, one.zeros & other.ones | one.ones & other.zeros)


def shift_left(one: Range, by: Range) -> Range:
    if (count := by.only) is None:
        return with_bits((~one.zeros & one.zeros + 1) - 1, 0)
    fits = one.highest << count <= WORD
    spans = [(first << count, last << count) for first, last in one.spans] if fits else ANY.spans
    return make(spans, (one.zeros + 1 << count) - 1 & WORD, one.ones << count & WORD)


def shift_right(one: Range, by: Range) -> Range:
    if (count := by.only) is None:
        return make([(0, one.highest)])
    spans = [(first >> count, last >> count) for first, last in one.spans]
    return make(spans, one.zeros >> count | WORD ^ WORD >> count, one.ones >> count)


def shift_right_signed(one: Range, by: Range) -> Range:
    if (count := by.only) is None:
        return ANY
    return subtract(shift_right(unsigned_order(one), by), exactly(SIGN >> count))


def unsigned_order(one: Range) -> Range:
    """Moved so that words compare as they did when taken as signed. It is its own inverse."""
    return add(one, exactly(SIGN))


def less(one: Range, other: Range) -> Range:
    return ONE if one.highest < other.lowest else ZERO if one.lowest >= other.highest else BOOLEAN


def less_signed(one: Range, other: Range) -> Range:
    return less(unsigned_order(one), unsigned_order(other))
