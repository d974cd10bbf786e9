"""The arithmetic of `semantics` on arrays of words, with a row for each wave and a column for each lane.

A scalar register has one column and a constant one element, and NumPy broadcasts them. No result may be changed in
place, since it can be a register itself.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Final, cast

import numpy as np
from numpy.typing import NDArray

from wavesmith.semantics import functions
from wavesmith.semantics.arithmetic import INTEGERS, Arithmetic

Words = NDArray[np.uint32]
Flags = NDArray[np.bool_]
# The functions that work on whole arrays as they are written, given room for a product.
_WIDENED: Final = {functions.high_product: np.uint64, functions.high_product_signed: np.int64}


@lru_cache(4096)
def constant(number: int) -> Words:
    words = np.full((1, 1), number, np.uint32)
    words.flags.writeable = False
    return words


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
        if wide := _WIDENED.get(function):
            return np.asarray(function(*[word.astype(wide) for word in words])).astype(np.uint32)
        return np.asarray(np.frompyfunc(function, len(words), 1)(*words)).astype(np.uint32)


ARRAYS: Final = cast("Arithmetic[Words]", Arrays())  # a ufunc has no signature that fits
