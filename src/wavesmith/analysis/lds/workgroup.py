"""The value of a register in all the work-items of a workgroup at once."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from itertools import repeat
from operator import and_, or_
from typing import Final

from wavesmith.analysis.values import bounds, ranges
from wavesmith.analysis.values.ranges import ANY, BOOLEAN, WORD, ZERO, Range
from wavesmith.semantics.arithmetic import INTEGERS, SIGN

_SLOT: Final = 64  # bits, which leaves each word room for a carry or a product
BIAS: Final = 1 << 32
_REMEMBERED: Final = 2048


class Items:
    """A word for each work-item, side by side in one integer, so that one operation on it serves them all."""

    __slots__ = ("_hash", "packed", "size")

    def __init__(self, packed: int, size: int) -> None:
        self.packed, self.size = packed, size
        self._hash = 0  # until it is asked for: an integer works its own out anew each time

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = hash(self.packed)
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Items) and self.packed == other.packed and self.size == other.size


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
    words = set(words_of(value))
    anywhere, everywhere = reduce(or_, words), reduce(and_, words)
    return ranges.make([(min(words), max(words))], anywhere ^ WORD, everywhere)


@lru_cache(_REMEMBERED)
def first_lanes(value: Value, wave: int) -> Value:
    """What each wave's first lane holds, in all of its lanes."""
    if not isinstance(value, Items):
        return value
    firsts = value.packed & _packed(WORD, -(-value.size // wave), _SLOT * wave)
    return _simplest(firsts * _packed(1, wave) & _packed(WORD, value.size), value.size)


@lru_cache(256)
def _packed(word: int, count: int, slot: int = _SLOT) -> int:
    return int.from_bytes(word.to_bytes(slot // 8, "little") * count, "little")


def _spread(value: int | Items, size: int) -> int:
    return value.packed if isinstance(value, Items) else _packed(value, size)


def waves_of(value: Items, wave: int) -> list[Items]:
    sizes = [(first, min(wave, value.size - first)) for first in range(0, value.size, wave)]
    return [Items(value.packed >> _SLOT * first & _packed(WORD, size), size) for first, size in sizes]


def from_first(value: Items) -> tuple[Items, int]:
    """How far each word lies above the first, plus `BIAS`. And the first."""
    first = value.packed & WORD
    return Items(value.packed + _packed(BIAS - first, value.size), value.size), first


def _simplest(packed: int, size: int) -> Value:
    first = packed & WORD
    is_even = packed.bit_length() in (0, _SLOT * (size - 1) + first.bit_length())  # the last is as long as the first
    return first if is_even and packed == _packed(first, size) else Items(packed, size)


def _bounded(found: Range) -> Value:
    only = found.only
    return found if only is None else only


@lru_cache(_REMEMBERED)
def _each(function: Callable[..., int], *values: int | Items) -> Value:
    return items(map(function, *[words_of(one) if isinstance(one, Items) else repeat(one) for one in values]))


def _equal(one: Range, other: Range) -> Range:
    return BOOLEAN if ranges.meet(one, other).spans else ZERO


# These take two packed values, or one and a word, and then their size. They may leave anything above each word.
def _subtract(a: int, b: int, size: int) -> int:
    return (a | _packed(WORD + 1, size)) - b


def _less(a: int, b: int, size: int) -> int:
    return _subtract(a, b, size) >> 32 & _packed(1, size) ^ _packed(1, size)


def _less_signed(a: int, b: int, size: int) -> int:
    return _less(a ^ _packed(SIGN, size), b ^ _packed(SIGN, size), size)


def _shift_right_signed(a: int, count: int, size: int) -> int:
    return _subtract((a ^ _packed(SIGN, size)) >> count & _packed(WORD, size), _packed(SIGN >> count, size), size)


class _Primitive:
    def __init__(
        self,
        on_words: Callable[[int, int], int],
        on_ranges: Callable[[Range, Range], Range],
        on_packed: Callable[[int, int, int], int] | None = None,
        by_word: Callable[[int, int, int], int] | None = None,
    ) -> None:
        self._on_words, self._on_ranges, self._on_packed, self._by_word = on_words, on_ranges, on_packed, by_word
        self._bounded = lru_cache(_REMEMBERED)(self._on_any)

    def _on_any(self, a: Value, b: Value) -> Value:
        return _bounded(self._on_ranges(range_of(a), range_of(b)))

    def __call__(self, a: Value, b: Value) -> Value:
        if isinstance(a, int) and isinstance(b, int):
            return self._on_words(a, b)
        if isinstance(a, Range) or isinstance(b, Range):
            return self._bounded(a, b)
        size = a.size if isinstance(a, Items) else b.size if isinstance(b, Items) else 1
        if self._on_packed is not None:
            packed = self._on_packed(_spread(a, size), _spread(b, size), size)
        elif self._by_word is not None and isinstance(b, int):
            packed = self._by_word(_spread(a, size), b, size)
        else:
            return _each(self._on_words, a, b)
        return _simplest(packed & _packed(WORD, size), size)


class Workgroup:
    """The arithmetic of `semantics` on such values."""

    def __init__(self) -> None:
        self.add = _Primitive(INTEGERS.add, bounds.add, lambda a, b, _: a + b)
        self.subtract = _Primitive(INTEGERS.subtract, bounds.subtract, _subtract)
        self._multiply = _Primitive(INTEGERS.multiply, bounds.multiply, by_word=lambda a, word, _: a * word)
        self.and_ = _Primitive(INTEGERS.and_, bounds.and_, lambda a, b, _: a & b)
        self.or_ = _Primitive(INTEGERS.or_, bounds.or_, lambda a, b, _: a | b)
        self.xor = _Primitive(INTEGERS.xor, bounds.xor, lambda a, b, _: a ^ b)
        self.shift_left = _Primitive(INTEGERS.shift_left, bounds.shift_left, by_word=lambda a, count, _: a << count)
        self.shift_right = _Primitive(INTEGERS.shift_right, bounds.shift_right, by_word=lambda a, count, _: a >> count)
        self.shift_right_signed = _Primitive(
            INTEGERS.shift_right_signed, bounds.shift_right_signed, by_word=_shift_right_signed
        )
        self.equal = _Primitive(INTEGERS.equal, _equal, lambda a, b, size: _less(a ^ b, _packed(1, size), size))
        self.less = _Primitive(INTEGERS.less, bounds.less, _less)
        self.less_signed = _Primitive(INTEGERS.less_signed, bounds.less_signed, _less_signed)

    def multiply(self, a: Value, b: Value) -> Value:
        return self._multiply(b, a) if isinstance(a, int) else self._multiply(a, b)

    def constant(self, number: int) -> Value:
        return number

    def address(self, address: int) -> tuple[Value, Value]:
        return ANY, ANY

    def select(self, condition: Value, if_one: Value, if_zero: Value) -> Value:
        if isinstance(condition, int) or if_one == if_zero:
            return if_one if condition else if_zero
        if isinstance(condition, Range) or isinstance(if_one, Range) or isinstance(if_zero, Range):
            return ranges.join(range_of(if_one), range_of(if_zero))
        one, zero = _spread(if_one, condition.size), _spread(if_zero, condition.size)
        return _simplest(zero ^ (zero ^ one) & condition.packed * WORD, condition.size)

    def apply(self, function: Callable[..., int], *words: Value) -> Value:
        if all(isinstance(word, int) for word in words):
            return function(*words)
        return ANY if any(isinstance(word, Range) for word in words) else _each(function, *words)


WORKGROUP: Final = Workgroup()
