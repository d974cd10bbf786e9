"""The arithmetic of `semantics` on arrays of words, with a row for each wave and a column for each lane.

A scalar register has one column and a constant one element, and NumPy broadcasts them. No result may be changed in
place, since it can be a register itself.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final, cast

import numpy as np
from numpy.typing import NDArray

from wavesmith.semantics import elements, functions
from wavesmith.semantics.arithmetic import INTEGERS, ONES, Arithmetic

Words = NDArray[np.uint32]
Flags = NDArray[np.bool_]


@lru_cache(4096)
def constant(number: int) -> Words:
    words = np.full((1, 1), number, np.uint32)
    words.flags.writeable = False
    return words


def _joined(words: tuple[Words, ...]) -> NDArray[Any]:
    return words[0] if len(words) == 1 else np.bitwise_or(words[1].astype(np.uint64) << 32, words[0])


def _count_ones(*words: Words) -> NDArray[Any]:
    return np.asarray(np.bitwise_count(_joined(words)))


def _lowest_one(*words: Words) -> NDArray[Any]:
    number = _joined(words)
    return np.where(number, np.bitwise_count(~number & number - 1), constant(ONES))


def _leading_zeros(*words: Words) -> NDArray[Any]:
    count = constant(ONES)
    for above, word in enumerate(words, 1):
        count = np.where(word, 32 * (len(words) - above + 1) - np.frexp(word.astype(np.float64))[1], count)
    return count


def _leading_signs(*words: Words) -> NDArray[Any]:
    flip = (words[-1] >> 31) * np.uint32(ONES)
    return _leading_zeros(*[word ^ flip for word in words])


def _reverse_bits(x: Words) -> Words:
    for distance, mask in ((1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F)):
        x = np.bitwise_or(x >> distance & mask, (x & mask) << distance)
    return x.byteswap()


def _permute_bytes(high: Words, low: Words, selectors: Words) -> NDArray[Any]:
    if (selectors == (first := selectors.item(0))).all():
        return elements.permute_bytes(ARRAYS, high, low, first)
    as_written: Callable[..., Any] = functions.permute_bytes
    return np.asarray(as_written(*[word.astype(np.uint64) for word in (high, low, selectors)]))


# The other functions are of rare scalar instructions, and are called for each wave.
_ON_ARRAYS: Final[dict[Callable[..., int], Callable[..., NDArray[Any]]]] = {
    functions.high_product: lambda x, y: np.multiply(x, y, dtype=np.uint64) >> 32,
    functions.high_product_signed: lambda x, y: np.multiply(x.view(np.int32), y.view(np.int32), dtype=np.int64) >> 32,
    functions.count_ones: _count_ones,
    functions.lowest_one: _lowest_one,
    functions.leading_zeros: _leading_zeros,
    functions.leading_signs: _leading_signs,
    functions.reverse_bits: _reverse_bits,
    functions.permute_bytes: _permute_bytes,
}


class Arrays:
    constant = staticmethod(constant)
    add = np.add
    subtract = np.subtract
    multiply = np.multiply
    and_ = np.bitwise_and
    or_ = np.bitwise_or
    xor = np.bitwise_xor
    shift_left = np.left_shift
    shift_right = np.right_shift

    def address(self, address: int) -> tuple[Words, Words]:
        low, high = INTEGERS.address(address)
        return constant(low), constant(high)

    def shift_right_signed(self, a: Words, count: Words) -> Words:
        return (a.view(np.int32) >> count.view(np.int32)).view(np.uint32)

    def equal(self, a: Words, b: Words) -> Words:
        return np.equal(a, b).astype(np.uint32)

    def less(self, a: Words, b: Words) -> Words:
        return np.less(a, b).astype(np.uint32)

    def less_signed(self, a: Words, b: Words) -> Words:
        return np.less(a.view(np.int32), b.view(np.int32)).astype(np.uint32)

    def select(self, condition: Words, if_one: Words, if_zero: Words) -> Words:
        return np.where(condition, if_one, if_zero)

    def apply(self, function: Callable[..., int], *words: Words) -> Words:
        if on_arrays := _ON_ARRAYS.get(function):
            return on_arrays(*words).astype(np.uint32, copy=False)
        return np.asarray(np.frompyfunc(function, len(words), 1)(*words)).astype(np.uint32)


ARRAYS: Final = cast("Arithmetic[Words]", Arrays())  # a ufunc has no signature that fits
