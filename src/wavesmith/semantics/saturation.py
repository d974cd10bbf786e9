"""Results that stop at the end of their range, as with `clamp`. `a` is the arithmetic."""

from __future__ import annotations

from wavesmith.semantics import integer
from wavesmith.semantics.arithmetic import ONES, SIGN, Arithmetic, Word
from wavesmith.semantics.bitwise import field, is_zero, join, not_, shift_right_signed, sign_word


def to_width(a: Arithmetic[Word], x: Word, width: int, is_signed: bool, is_from_signed: bool) -> Word:
    """Gives the nearest number of that width, still widened to a word."""
    highest = (1 << width - is_signed) - 1
    if not is_from_signed:
        return integer.minimum(a, x, a.constant(highest))
    lowest = ONES ^ highest if is_signed else 0
    return integer.minimum_signed(a, integer.maximum_signed(a, x, a.constant(lowest)), a.constant(highest))


def packed(a: Arithmetic[Word], words: list[Word], width: int, is_signed: bool, is_from_signed: bool) -> Word:
    return join(a, [field(a, to_width(a, x, width, is_signed, is_from_signed), 0, width) for x in words], width)


def shifted_bytes(a: Arithmetic[Word], x: Word, y: Word, count: Word, *, is_signed: bool) -> Word:
    return packed(a, [shift_right_signed(a, one, count) for one in (x, y)], 8, is_signed, True)


def to_word(a: Arithmetic[Word], low: Word, high: Word, is_signed: bool) -> Word:
    if is_signed:
        return a.select(a.equal(high, sign_word(a, low)), low, _end_towards(a, high))
    return a.select(is_zero(a, high), low, a.constant(ONES))


def _end_towards(a: Arithmetic[Word], sign: Word) -> Word:
    return a.xor(sign_word(a, sign), a.constant(SIGN - 1))


def add(a: Arithmetic[Word], x: Word, y: Word) -> Word:
    total = a.add(x, y)
    return a.select(integer.carry(a, total, x, y), a.constant(ONES), total)


def add_signed(a: Arithmetic[Word], x: Word, y: Word) -> Word:
    total = a.add(x, y)
    return a.select(integer.sum_overflows(a, total, x, y), _end_towards(a, x), total)


def subtract(a: Arithmetic[Word], x: Word, y: Word) -> Word:
    return a.select(a.less(x, y), a.constant(0), a.subtract(x, y))


def subtract_signed(a: Arithmetic[Word], x: Word, y: Word) -> Word:
    difference = a.subtract(x, y)
    return a.select(integer.difference_overflows(a, difference, x, y), _end_towards(a, x), difference)


def add64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> tuple[Word, Word]:
    low, high = integer.add64(a, x, x_high, y, y_high)
    is_over, ones = integer.less64(a, low, high, x, x_high), a.constant(ONES)
    return a.select(is_over, ones, low), a.select(is_over, ones, high)


def subtract64(a: Arithmetic[Word], x: Word, x_high: Word, y: Word, y_high: Word) -> tuple[Word, Word]:
    low, high = integer.subtract64(a, x, x_high, y, y_high)
    is_under, zero = integer.less64(a, x, x_high, y, y_high), a.constant(0)
    return a.select(is_under, zero, low), a.select(is_under, zero, high)


def multiply_add64(a: Arithmetic[Word], x: Word, y: Word, z: Word, z_high: Word) -> tuple[Word, Word]:
    return add64(a, *integer.product(a, x, y, False), z, z_high)


def multiply_add_signed64(a: Arithmetic[Word], x: Word, y: Word, z: Word, z_high: Word) -> tuple[Word, Word]:
    low, high = integer.multiply_add_signed64(a, x, y, z, z_high)
    is_negative = integer.signed_product_carry(a, low, high, x, y, z, z_high)
    fits, end = a.equal(is_negative, field(a, high, 31, 1)), _end_towards(a, z_high)
    return a.select(fits, low, not_(a, sign_word(a, z_high))), a.select(fits, high, end)


def sum_of_products(a: Arithmetic[Word], pairs: list[tuple[Word, Word]], addend: Word, is_signed: bool) -> Word:
    """Only the whole sum is limited."""
    total = addend, sign_word(a, addend) if is_signed else a.constant(0)
    for x, y in pairs:
        total = integer.add64(a, *total, *integer.product(a, x, y, is_signed))
    return to_word(a, *total, is_signed)
