"""Sets of LDS words, one for each wave. A set is an integer with a bit for each word."""

from __future__ import annotations

from functools import cache, lru_cache, reduce
from operator import and_, or_
from typing import Final

from wavesmith.analysis.lds.workgroup import (
    BIAS,
    WORKGROUP,
    Items,
    Value,
    from_first,
    items,
    range_of,
    waves_of,
    words_of,
)
from wavesmith.analysis.values.ranges import WORD, Range

WORD_BYTES: Final = 4
_LISTED: Final = 1024  # a range with no more addresses than this has its gaps kept


class Shape:
    """Of a workgroup. `shape_of` gives equal ones as one object."""

    def __init__(self, items: int, wave: int, lds: int) -> None:
        self.items: Final = items
        self.wave: Final = wave
        self.waves: Final = -(-items // wave)
        self.lds: Final = lds  # the most bytes that it can have


shape_of = cache(Shape)


class Form:
    """A lane uses `size` bytes at each of the `offsets` from `base + lane * stride`, whatever the base is."""

    def __init__(self, offsets: tuple[int, ...], size: int, stride: int) -> None:
        self.offsets: Final = offsets
        self.size: Final = size
        self.stride: Final = stride
        self.latest: Footprint | None = None


form_of = lru_cache(4096)(Form)


@lru_cache(64)
def lane_numbers(shape: Shape) -> Value:
    return items([item % shape.wave for item in range(shape.items)])


class _Pattern:
    """The words around a base. Instructions mostly differ in their offsets alone, and those move the whole set."""

    __slots__ = ("by_wave", "is_even", "is_exact", "whole")

    def __init__(self, shape: Shape, base: Value, stride: int, offset: int, size: int) -> None:
        if stride:
            base = WORKGROUP.add(base, WORKGROUP.multiply(lane_numbers(shape), stride))
        if isinstance(base, Items):
            self.by_wave = [_of_wave(one, offset, size, shape.lds) for one in waves_of(base, shape.wave)]
        else:
            bounded = range_of(base)
            listed = bounded.listed(_LISTED)
            spans = list(bounded.spans) if listed is None else [(one, one) for one in listed]
            self.by_wave = [_covering(spans, offset, size, shape.lds)] * shape.waves
        self.is_exact, self.is_even = not isinstance(base, Range), not isinstance(base, Items)  # in all waves
        self.whole: int = self.by_wave[0] if self.is_even else reduce(or_, self.by_wave)


_pattern = lru_cache(1024)(_Pattern)


class Footprint:
    """Equal ones are mostly one object, so they are compared by identity. Few are ever asked about their waves."""

    __slots__ = ("_by_others", "_by_wave", "_parts", "base", "is_exact", "shape", "whole")

    def __init__(self, shape: Shape, base: Value, form: Form, is_exact: bool) -> None:
        self.shape, self.base, self.whole = shape, base, 0
        self._parts: list[tuple[_Pattern, int]] = []
        for offset in form.offsets:
            pattern = _pattern(shape, base, form.stride, offset % WORD_BYTES, form.size)
            self._parts.append((pattern, offset // WORD_BYTES))
            self.whole |= _moved(pattern.whole, offset // WORD_BYTES, shape)
        self.is_exact = is_exact and self._parts[0][0].is_exact
        self._by_wave: list[int] = []
        self._by_others: list[int] = []

    def meets_in_another_wave(self, other: Footprint) -> bool:
        """Given that they share a word."""
        is_even = self._parts[0][0].is_even or other._parts[0][0].is_even
        if is_even and self.shape.waves == other.shape.waves > 1:
            return True
        return any(map(and_, self._of_other_waves(), other._waves()))

    def shared_between_waves(self, other: Footprint) -> int:
        shared: int = reduce(or_, map(and_, self._of_other_waves(), other._waves()))
        return shared

    def _of_other_waves(self) -> list[int]:
        if not self._by_others:
            once = twice = 0
            for words in self._waves():
                once, twice = once | words, twice | once & words
            self._by_others = [once ^ words | twice for words in self._waves()]
        return self._by_others

    def _waves(self) -> list[int]:
        if not self._by_wave:
            self._by_wave = [0] * self.shape.waves
            for pattern, distance in self._parts:
                for wave, words in enumerate(pattern.by_wave):
                    self._by_wave[wave] |= _moved(words, distance, self.shape)
        return self._by_wave


_footprint = lru_cache(4096)(Footprint)


def footprint(shape: Shape, base: Value, form: Form, is_exact: bool) -> Footprint:
    latest = form.latest
    if latest is None or latest.base is not base or latest.shape is not shape or not is_exact:
        latest = _footprint(shape, base, form, is_exact)
        form.latest = latest if is_exact else None
    return latest


def _moved(words: int, distance: int, shape: Shape) -> int:
    words, most = words << distance if distance >= 0 else words >> -distance, shape.lds // WORD_BYTES
    return words if words >= 0 and words.bit_length() <= most else words & (1 << most) - 1


def _of_wave(addresses: Items, offset: int, size: int, limit: int) -> int:
    """Waves and buffers mostly differ only in where they start."""
    relative, start = from_first(addresses)
    least, most = _extent(relative)
    if start + least < 0 or start + most >= limit:
        return _of_lanes(addresses, offset, size, limit)
    return _of_spread(relative, offset + (start + least) % WORD_BYTES, size) << (start + least) // WORD_BYTES


@lru_cache(1024)
def _extent(relative: Items) -> tuple[int, int]:
    words = words_of(relative)
    return min(words) - BIAS, max(words) - BIAS


@lru_cache(1024)
def _of_spread(relative: Items, offset: int, size: int) -> int:
    words = sorted(set(words_of(relative)))
    return _covering([(one - words[0], one - words[0]) for one in words], offset, size, words[-1] - words[0] + 1)


@lru_cache(1024)
def _of_lanes(addresses: Items, offset: int, size: int, limit: int) -> int:
    return _covering([(one, one) for one in sorted(set(words_of(addresses)))], offset, size, limit)


def _covering(spans: list[tuple[int, int]], offset: int, size: int, limit: int) -> int:
    """The spans ascend. They are marked in text, since each change of a long integer would copy it."""
    if any(first == last and first > WORD - limit for first, last in spans):
        return -1  # a negative base, which an offset may bring back anywhere
    digits, lowest = bytearray(), (spans[0][0] + offset) // WORD_BYTES if spans else 0
    for first, last in spans:
        if first < limit:
            start, end = (first + offset) // WORD_BYTES, (min(last, limit) + offset + size - 1) // WORD_BYTES + 1
            if len(spans) == 1:
                return (1 << end - start) - 1 << start
            digits += b"0" * (start - lowest - len(digits))
            digits += b"1" * (end - lowest - len(digits))
    return int(digits[::-1], 2) << lowest if digits else 0


def describe(words: int) -> str:
    first, last = (words & -words).bit_length() - 1, words.bit_length() - 1
    span = f"{first * WORD_BYTES} to {(last + 1) * WORD_BYTES - 1}"
    return f"bytes {span}" if words.bit_count() == last + 1 - first else f"some of bytes {span}"
