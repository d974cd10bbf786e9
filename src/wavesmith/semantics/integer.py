"""Sums, products and their flags. `a` is the arithmetic, and a value of 64 bits is two words, the low one first.

A flag takes the result, and then the sources.
"""

from __future__ import annotations

from wavesmith.semantics import functions
from wavesmith.semantics.arithmetic import Arithmetic, Word
from wavesmith.semantics.bitwise import is_nonzero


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


def absolute(a: Arithmetic[Word], x: Word) -> Word:
    zero = a.constant(0)
    return a.select(a.less_signed(x, zero), a.subtract(zero, x), x)


def equal64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> Word:
    return a.and_(a.equal(x, y), a.equal(x_high, y_high))
