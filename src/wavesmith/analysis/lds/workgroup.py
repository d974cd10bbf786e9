"""The value of a register in all the work-items of a workgroup at once."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import repeat
from typing import Final, NamedTuple

from wavesmith.analysis.values import bounds, ranges
from wavesmith.analysis.values.ranges import ANY, BOOLEAN, WORD, ZERO, Range
from wavesmith.semantics.arithmetic import INTEGERS

_SLOT: Final = 64  # bits, which leaves each word room for a carry or a product
_REMEMBERED: Final = 2048


class Items(NamedTuple):
    """A word for each work-item, side by side in one integer, so that one operation on it serves them all."""

    packed: int
    size: int


Value = int | Items | Range  # known and the same everywhere, known, or only bounded


def items(words: Iterable[int]) -> Value:
    listed = list(words)
    return _simplest(int.from_bytes(struct.pack(f"<{len(listed)}Q", *listed), "little"), len(listed))


def words_of(value: Items) -> tuple[int, ...]:
    return struct.unpack(f"<{value.size}Q", value.packed.to_bytes(value.size * _SLOT // 8, "little"))


@lru_cache(_REMEMBERED)
def range_of(value: Value) -> Range:
    if isinstance(value, Range):
        return value
    if isinstance(value, int):
        return ranges.exactly(value)
    words, anywhere, everywhere = set(words_of(value)), 0, WORD
    for word in words:
        anywhere, everywhere = anywhere | word, everywhere & word
    return ranges.make([(min(words), max(words))], anywhere ^ WORD, everywhere)


@lru_cache(_REMEMBERED)
def first_lanes(value: Value, wave: int) -> Value:
    """What each wave's first lane holds, in all of its lanes."""
    if not isinstance(value, Items):
        return value
    words = words_of(value)
    return items([words[item - item % wave] for item in range(value.size)])


@lru_cache(64)
def _units(size: int) -> int:
    return ((1 << _SLOT * size) - 1) // ((1 << _SLOT) - 1)


def _simplest(packed: int, size: int) -> Value:
    first = packed & WORD
    return first if packed == first * _units(size) else Items(packed, size)


def _bounded(found: Range) -> Value:
    only = found.only
    return found if only is None else only


@lru_cache(_REMEMBERED)
def _each(function: Callable[..., int], *values: int | Items) -> Value:
    return items(map(function, *[words_of(one) if isinstance(one, Items) else repeat(one) for one in values]))


def _equal(one: Range, other: Range) -> Range:
    return BOOLEAN if ranges.meet(one, other).spans else ZERO


def _primitive(
    on_words: Callable[[int, int], int],
    on_ranges: Callable[[Range, Range], Range],
    on_packed: Callable[[int, int, int], int] | None = None,
    by_word: Callable[[int, int], int] | None = None,
) -> Callable[[object, Value, Value], Value]:
    """`on_packed` takes two packed values and a packed 1, and `by_word` a packed value and one word."""

    def apply(_: object, a: Value, b: Value) -> Value:
        if isinstance(a, int) and isinstance(b, int):
            return on_words(a, b)
        if isinstance(a, Range) or isinstance(b, Range):
            return _bounded(on_ranges(range_of(a), range_of(b)))
        size = a.size if isinstance(a, Items) else b.size if isinstance(b, Items) else 1
        units = _units(size)
        left, right = (one.packed if isinstance(one, Items) else one * units for one in (a, b))
        if by_word and isinstance(b, int):
            return _simplest(by_word(left, b) & WORD * units, size)
        return _simplest(on_packed(left, right, units) & WORD * units, size) if on_packed else _each(on_words, a, b)

    return apply


class Workgroup:
    """The arithmetic of `semantics` on such values."""

    add = _primitive(INTEGERS.add, bounds.add, lambda a, b, _: a + b)
    subtract = _primitive(INTEGERS.subtract, bounds.subtract, lambda a, b, units: (a | units << 32) - b)
    multiply = _primitive(INTEGERS.multiply, bounds.multiply, by_word=lambda a, word: a * word)
    and_ = _primitive(INTEGERS.and_, bounds.and_, lambda a, b, _: a & b)
    or_ = _primitive(INTEGERS.or_, bounds.or_, lambda a, b, _: a | b)
    xor = _primitive(INTEGERS.xor, bounds.xor, lambda a, b, _: a ^ b)
    shift_left = _primitive(INTEGERS.shift_left, bounds.shift_left, by_word=lambda a, count: a << count)
    shift_right = _primitive(INTEGERS.shift_right, bounds.shift_right, by_word=lambda a, count: a >> count)
    shift_right_signed = _primitive(INTEGERS.shift_right_signed, bounds.shift_right_signed)
    equal = _primitive(INTEGERS.equal, _equal)
    less = _primitive(INTEGERS.less, bounds.less)
    less_signed = _primitive(INTEGERS.less_signed, bounds.less_signed)

    def constant(self, number: int) -> Value:
        return number

    def address(self, address: int) -> tuple[Value, Value]:
        return ANY, ANY

    def select(self, condition: Value, if_one: Value, if_zero: Value) -> Value:
        if isinstance(condition, int) or if_one == if_zero:
            return if_one if condition else if_zero
        if isinstance(condition, Range) or isinstance(if_one, Range) or isinstance(if_zero, Range):
            return ranges.join(range_of(if_one), range_of(if_zero))
        return _each(INTEGERS.select, condition, if_one, if_zero)

    def apply(self, function: Callable[..., int], *words: Value) -> Value:
        if all(isinstance(word, int) for word in words):
            return function(*words)
        return ANY if any(isinstance(word, Range) for word in words) else _each(function, *words)


WORKGROUP: Final = Workgroup()
