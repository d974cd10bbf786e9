"""Sets of LDS words, one for each wave. A set is an integer with a bit for each word."""

from __future__ import annotations

from functools import lru_cache
from typing import Final, NamedTuple

from wavesmith.analysis.lds.workgroup import Items, Value, range_of, words_of
from wavesmith.analysis.values.ranges import WORD, Range

WORD_BYTES: Final = 4
_LISTED: Final = 1024  # a range with no more addresses than this has its gaps kept


class Shape(NamedTuple):
    """Of a workgroup."""

    items: int
    wave: int
    lds: int  # the most bytes that it can have

    @property
    def waves(self) -> int:
        return -(-self.items // self.wave)


class Footprint:
    """Equal ones are mostly one object, so they are compared by identity."""

    __slots__ = ("by_others", "by_wave", "is_exact", "whole")

    def __init__(self, by_wave: list[int], is_exact: bool) -> None:
        once = twice = 0
        for words in by_wave:
            once, twice = once | words, twice | once & words
        self.by_wave, self.whole, self.is_exact = by_wave, once, is_exact
        self.by_others = [once & ~words | twice for words in by_wave]

    def shared_between_waves(self, other: Footprint) -> int:
        shared = 0
        for others, own in zip(self.by_others, other.by_wave, strict=False):
            shared |= others & own
        return shared


@lru_cache(4096)
def footprint(shape: Shape, base: Value, offsets: tuple[int, ...], size: int, is_exact: bool) -> Footprint:
    """Each work-item uses `size` bytes at each of the offsets from its base."""
    by_wave, everything = [0] * shape.waves, (1 << shape.lds // WORD_BYTES) - 1
    for offset in offsets:
        # Instructions mostly differ in their offsets alone, so those are applied to the whole set.
        whole_words, rest = divmod(offset, WORD_BYTES)
        for wave, words in enumerate(_around(shape, base, rest, size)):
            by_wave[wave] |= (words << whole_words if offset >= 0 else words >> -whole_words) & everything
    return Footprint(by_wave, is_exact and not isinstance(base, Range))


@lru_cache(256)
def _around(shape: Shape, base: Value, offset: int, size: int) -> list[int]:
    if isinstance(base, Items):
        addresses = words_of(base)
        waves = [addresses[first : first + shape.wave] for first in range(0, shape.items, shape.wave)]
        return [_covering([(one, one) for one in set(wave)], offset, size, shape.lds) for wave in waves]
    bounded = range_of(base)
    listed = bounded.listed(_LISTED)
    spans = list(bounded.spans) if listed is None else [(one, one) for one in listed]
    return [_covering(spans, offset, size, shape.lds)] * shape.waves


def _covering(spans: list[tuple[int, int]], offset: int, size: int, limit: int) -> int:
    words = 0
    for first, last in spans:
        if first == last and first > WORD - limit:
            return -1  # a negative base, which an offset may bring back anywhere
        if first < limit:
            words |= (2 << (min(last, limit) + offset + size - 1) // WORD_BYTES) - (1 << (first + offset) // WORD_BYTES)
    return words


def describe(words: int) -> str:
    first, last = (words & -words).bit_length() - 1, words.bit_length() - 1
    span = f"{first * WORD_BYTES} to {(last + 1) * WORD_BYTES - 1}"
    return f"bytes {span}" if words.bit_count() == last + 1 - first else f"some of bytes {span}"
