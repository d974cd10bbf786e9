"""Sets of 32-bit words, as intervals, known bits and a remainder. A result may hold too many, never too few."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Final, NamedTuple

WORD: Final = 0xFFFFFFFF
SIGN: Final = 0x80000000
_MOST_SPANS: Final = 16
_FEW_BITS: Final = 3  # with no more unknown bits than this, every value is listed
CACHED: Final = 1 << 13

Span = tuple[int, int]  # the first and the last value


class Arc(NamedTuple):
    """The words `x` with `(x - first) & mask <= extra`, such as those from 33 to 64 modulo 64."""

    mask: int
    first: int
    extra: int

    def holds(self, other: Arc) -> bool:
        return (other.first - self.first & self.mask) + other.extra <= self.extra


class Range:
    """The words that lie in one of the spans and on the arc, and have those bits. Only `make` builds one.

    Ranges are the keys of many caches, so each knows its hash.
    """

    __slots__ = ("_hash", "arc", "ones", "only", "spans", "zeros")

    def __init__(self, spans: tuple[Span, ...], zeros: int, ones: int, arc: Arc | None = None) -> None:
        self.spans: Final = spans
        self.zeros: Final = zeros
        self.ones: Final = ones
        self.arc: Final = arc
        self.only: Final[int | None] = ones if zeros ^ ones == WORD else None
        self._hash = hash((spans, zeros, ones)) >> 8

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Range) or self._hash != other._hash:
            return False
        return self is other or (
            self.zeros == other.zeros
            and self.ones == other.ones
            and self.spans == other.spans
            and self.arc == other.arc
        )

    def __repr__(self) -> str:
        return f"Range({self.spans}, {self.zeros:#x}, {self.ones:#x}, {self.arc})"

    @property
    def lowest(self) -> int:
        return self.spans[0][0]

    @property
    def highest(self) -> int:
        return self.spans[-1][1]

    def has(self, word: int) -> bool:
        if word & self.zeros or ~word & self.ones:
            return False
        if self.arc is not None and word - self.arc.first & self.arc.mask > self.arc.extra:
            return False
        return any(first <= word <= last for first, last in self.spans)

    def listed(self, most: int) -> list[int] | None:
        """Its words, unless there are more than that many."""
        for first, last in self.spans:
            if last - first >= most and self._rank(last) - self._rank(first) >= most:
                return None
        words: list[int] = []
        for word, last in self.spans:
            while word <= last:
                if len(words) == most:
                    return None
                words.append(word)
                word = _at_least(word + 1, self.zeros, self.ones)
        return words

    def _rank(self, word: int) -> int:
        """Its unknown bits, side by side. That counts the lower words which have the known ones."""
        rank, known = 0, self.zeros | self.ones
        for bit in range(word.bit_length() - 1, -1, -1):
            if not known >> bit & 1:
                rank = rank << 1 | word >> bit & 1
        return rank

    def modulo(self, mask: int) -> Arc:
        """The shortest arc that we can tell holds it."""
        first = self.ones & mask
        extra = (~self.zeros & mask) - first
        previous = self.highest
        for start, last in self.spans:
            if previous - start & WORD < extra:
                first, extra = start & mask, previous - start & WORD
            previous = last
        if self.arc is not None and self.arc.mask >= mask and self.arc.extra < extra:
            first, extra = self.arc.first & mask, self.arc.extra
        return Arc(mask, first, extra)


EMPTY: Final = Range((), WORD, WORD)
ANY: Final = Range(((0, WORD),), 0, 0)


@lru_cache(CACHED)
def exactly(word: int) -> Range:
    return Range(((word, word),), word ^ WORD, word)


@lru_cache(CACHED)
def between(first: int, last: int) -> Range:
    """Counting up from `first`, and on from 0 if that passes the highest word."""
    return make(around(first, last - first & WORD))


def one_of(words: Iterable[int]) -> Range:
    return make([(word, word) for word in words])


def with_bits(zeros: int, ones: int) -> Range:
    return make(ANY.spans, zeros & WORD, ones & WORD)


def around(first: int, extra: int) -> list[Span]:
    first &= WORD
    if extra >= WORD:
        return [(0, WORD)]
    return [(first, first + extra)] if first + extra <= WORD else [(first, WORD), (0, first + extra & WORD)]


def make(spans: Iterable[Span], zeros: int = 0, ones: int = 0, arc: Arc | None = None) -> Range:
    """Lets each of the descriptions sharpen the others."""
    if arc is not None and arc.extra >= arc.mask:
        arc = None
    if arc is not None and arc.first + arc.extra <= arc.mask:
        shared = _shared_bits(arc.first, arc.first + arc.extra) & arc.mask
        zeros, ones = zeros | ~arc.first & shared, ones | arc.first & shared
    if zeros & ones:
        return EMPTY
    trimmed = [(_at_least(first, zeros, ones), WORD - _at_least(WORD - last, ones, zeros)) for first, last in spans]
    merged = _merged(trimmed)
    if (WORD ^ zeros ^ ones).bit_count() <= _FEW_BITS:
        found = Range(merged, zeros, ones, arc)
        words = found.listed(1 << _FEW_BITS) or []
        merged, arc = _merged([(word, word) for word in words if found.has(word)]), None
    if not merged:
        return EMPTY
    all_zeros = all_ones = WORD
    for first, last in merged:
        shared = _shared_bits(first, last)
        all_zeros, all_ones = all_zeros & ~first & shared, all_ones & first & shared
    zeros, ones = zeros | all_zeros, ones | all_ones
    return Range(merged, zeros, ones, None if zeros | ones == WORD else arc)


def _shared_bits(first: int, last: int) -> int:
    return WORD & -1 << (first ^ last).bit_length()


def _at_least(word: int, zeros: int, ones: int) -> int:
    """The first word from this one on that has those bits. It is above WORD if there is none."""
    wrong = word & zeros | ~word & ones
    if not wrong or word > WORD:
        return word
    bit = 1 << wrong.bit_length() - 1
    if not ones & bit:
        free = ~word & ~zeros & -2 * bit
        bit = free & -free
    return word & -bit | bit | ones & bit - 1


def _merged(spans: list[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for first, last in sorted(spans):
        if first > last:
            continue
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    while len(merged) > _MOST_SPANS:
        gaps = [merged[at + 1][0] - merged[at][1] for at in range(len(merged) - 1)]
        at = gaps.index(min(gaps))
        merged[at : at + 2] = [(merged[at][0], merged[at + 1][1])]
    return tuple(merged)


def _gaps(spans: Iterable[Span]) -> list[Span]:
    gaps, start = [], 0
    for first, last in spans:
        gaps.append((start, first - 1))
        start = last + 1
    return [(first, last) for first, last in [*gaps, (start, WORD)] if first <= last]


@lru_cache(CACHED)
def outside(spans: Range) -> Range:
    """The words in none of its spans."""
    return make(_gaps(spans.spans))


@lru_cache(CACHED)
def meet(one: Range, other: Range) -> Range:
    spans = [(max(a, c), min(b, d)) for a, b in one.spans for c, d in other.spans if a <= d and c <= b]
    arc = one.arc or other.arc
    if one.arc and other.arc:
        mask = min(one.arc.mask, other.arc.mask)
        x, y = one.modulo(mask), other.modulo(mask)
        if y.first - x.first & mask > x.extra and x.first - y.first & mask > y.extra:
            return EMPTY
        arc = min(one.arc, other.arc, key=lambda each: each.extra / each.mask)
    return make(spans, one.zeros | other.zeros, one.ones | other.ones, arc)


@lru_cache(CACHED)
def join(one: Range, other: Range) -> Range:
    if not one.spans or not other.spans:
        return one if one.spans else other
    arc = None
    if masks := [each.arc.mask for each in (one, other) if each.arc]:
        mask = min(masks)
        a, b = one.modulo(mask), other.modulo(mask)
        extras = max(a.extra, (b.first - a.first & mask) + b.extra), max(b.extra, (a.first - b.first & mask) + a.extra)
        arc = Arc(mask, a.first, extras[0]) if extras[0] <= extras[1] else Arc(mask, b.first, extras[1])
    return make(one.spans + other.spans, one.zeros & other.zeros, one.ones & other.ones, arc)


@lru_cache(CACHED)
def covers(wide: Range, narrow: Range) -> bool:
    if not narrow.spans:
        return True
    if wide.zeros & ~narrow.zeros or wide.ones & ~narrow.ones:
        return False
    if wide.arc is not None and not wide.arc.holds(narrow.modulo(wide.arc.mask)):
        return False
    # A gap in which the known bits allow no word is no gap.
    return not any(
        _at_least(max(a, c), narrow.zeros, narrow.ones) <= min(b, d)
        for a, b in _gaps(wide.spans)
        for c, d in narrow.spans
    )


@lru_cache(CACHED)
def widen(old: Range, new: Range) -> Range:
    """A join that gives up whatever has begun to change, so that a loop is run only a few times."""
    lost = old.zeros & ~new.zeros | old.ones & ~new.ones
    kept = (lost & -lost) - 1 & WORD
    # The sign is given up apart from the rest, since a counter that is compared as a signed number keeps it.
    halves = [(max(a, c), min(b, d)) for a, b in _gaps(old.spans) for c, d in ((0, SIGN - 1), (SIGN, WORD))]
    entered = [(a, b) for a, b in halves if any(max(a, c) <= min(b, d) for c, d in new.spans)]
    arc = old.arc if old.arc is not None and old.arc.holds(new.modulo(old.arc.mask)) else None
    return make([*old.spans, *entered], old.zeros & kept, old.ones & kept, arc)


ZERO: Final = exactly(0)
ONE: Final = exactly(1)
BOOLEAN: Final = between(0, 1)
NONZERO: Final = between(1, WORD)
