"""Sums, products and their flags. `a` is the arithmetic, and a value of 64 bits is two words, the low one first.

A flag takes the result, and then the sources.
"""

from __future__ import annotations

from wavesmith.semantics import functions
from wavesmith.semantics.arithmetic import Arithmetic, Word
from wavesmith.semantics.bitwise import field_mask64, is_nonzero


def carry(a: Arithmetic[Word], total: Word, x: Word, y: Word) -> Word:
    return a.less(total, x)


def borrow(a: Arithmetic[Word], difference: Word, x: Word, y: Word) -> Word:
    return a.less(x, y)


def sum_overflows(a: Arithmetic[Word], total: Word, x: Word, y: Word) -> Word:
    return a.xor(a.less_signed(total, x), a.less_signed(y, a.constant(0)))


def difference_overflows(a: Arithmetic[Word], difference: Word, x: Word, y: Word) -> Word:
    return a.xor(a.less_signed(x, y), a.less_signed(difference, a.constant(0)))


def add_with_carry(a: Arithmetic[Word], x: Word, y: Word, carry_in: Word) -> Word:
    return a.add(a.add(x, y), carry_in)


def chained_carry(a: Arithmetic[Word], total: Word, x: Word, y: Word, carry_in: Word) -> Word:
    return a.or_(a.less(total, x), a.and_(carry_in, a.equal(total, x)))


def subtract_with_borrow(a: Arithmetic[Word], x: Word, y: Word, borrow_in: Word) -> Word:
    return a.subtract(a.subtract(x, y), borrow_in)


def chained_borrow(a: Arithmetic[Word], difference: Word, x: Word, y: Word, borrow_in: Word) -> Word:
    return a.or_(a.less(x, y), a.and_(borrow_in, a.equal(x, y)))


def shifted_carry(a: Arithmetic[Word], total: Word, x: Word, count: Word, y: Word) -> Word:
    """Bits that the shift pushes out count too. The count is not 0."""
    lost = a.shift_right(x, a.subtract(a.constant(32), count))
    return a.or_(is_nonzero(a, lost), a.less(total, y))


def add64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> tuple[Word, Word]:
    low = a.add(x, y)
    return low, add_with_carry(a, x_high, y_high, carry(a, low, x, y))


def subtract64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> tuple[Word, Word]:
    low = a.subtract(x, y)
    return low, subtract_with_borrow(a, x_high, y_high, borrow(a, low, x, y))


def multiply64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> tuple[Word, Word]:
    crossed = a.add(a.multiply(x, y_high), a.multiply(x_high, y))
    return a.multiply(x, y), a.add(a.apply(functions.high_product, x, y), crossed)


def shift_left_add64(
    a: Arithmetic[Word], x: Word, x_high: Word, count: Word, y: Word, y_high: Word
) -> tuple[Word, Word]:
    """The hardware takes a count above 4 for 0."""
    count = a.select(a.less(count, a.constant(5)), count, a.constant(0))
    crossing = a.shift_right(a.shift_right(x, a.constant(1)), a.xor(count, a.constant(31)))
    return add64(a, a.shift_left(x, count), a.or_(a.shift_left(x_high, count), crossing), y, y_high)


def product(a: Arithmetic[Word], x: Word, y: Word, is_signed: bool) -> tuple[Word, Word]:
    return a.multiply(x, y), a.apply(functions.high_product_signed if is_signed else functions.high_product, x, y)


def multiply_add64(a: Arithmetic[Word], x: Word, y: Word, z: Word, z_high: Word) -> tuple[Word, Word]:
    return add64(a, *product(a, x, y, False), z, z_high)


def multiply_add_signed64(a: Arithmetic[Word], x: Word, y: Word, z: Word, z_high: Word) -> tuple[Word, Word]:
    return add64(a, *product(a, x, y, True), z, z_high)


def product_carry(a: Arithmetic[Word], low: Word, high: Word, x: Word, y: Word, z: Word, z_high: Word) -> Word:
    return less64(a, low, high, z, z_high)


def signed_product_carry(a: Arithmetic[Word], low: Word, high: Word, x: Word, y: Word, z: Word, z_high: Word) -> Word:
    """Bit 64 of the exact sum, which is its sign."""
    signs = a.xor(a.apply(functions.high_product_signed, x, y), z_high)
    return a.xor(a.shift_right(signs, a.constant(31)), less64(a, low, high, z, z_high))


def count_low_lanes_add(a: Arithmetic[Word], mask: Word, lane: Word, addend: Word) -> Word:
    """Counts the mask's lanes that come before this one. It stands for lanes 0 to 31 here, and for the rest below."""
    earlier = field_mask64(a, lane, a.constant(0))[0]
    return a.add(a.apply(functions.count_ones, a.and_(mask, earlier)), addend)


def count_high_lanes_add(a: Arithmetic[Word], mask: Word, lane: Word, addend: Word) -> Word:
    earlier = field_mask64(a, lane, a.constant(0))[1]
    return a.add(a.apply(functions.count_ones, a.and_(mask, earlier)), addend)


def absolute(a: Arithmetic[Word], x: Word) -> Word:
    zero = a.constant(0)
    return a.select(a.less_signed(x, zero), a.subtract(zero, x), x)


def equal64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> Word:
    return a.and_(a.equal(x, y), a.equal(x_high, y_high))


def less64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> Word:
    return a.select(a.equal(x_high, y_high), a.less(x, y), a.less(x_high, y_high))


def less_signed64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> Word:
    return a.select(a.equal(x_high, y_high), a.less(x, y), a.less_signed(x_high, y_high))


def minimum(a: Arithmetic[Word], x: Word, y: Word) -> Word:
    return a.select(a.less(x, y), x, y)


def minimum_signed(a: Arithmetic[Word], x: Word, y: Word) -> Word:
    return a.select(a.less_signed(x, y), x, y)


def maximum(a: Arithmetic[Word], x: Word, y: Word) -> Word:
    return a.select(a.less(x, y), y, x)


def maximum_signed(a: Arithmetic[Word], x: Word, y: Word) -> Word:
    return a.select(a.less_signed(x, y), y, x)
