"""Logic, shifts and bit fields. `a` is the arithmetic, and a value of 64 bits is two words, the low one first."""

from __future__ import annotations

from wavesmith.semantics import functions
from wavesmith.semantics.arithmetic import ONES, Arithmetic, Word


def not_(a: Arithmetic[Word], x: Word) -> Word:
    return a.xor(x, a.constant(ONES))


def opposite(a: Arithmetic[Word], condition: Word) -> Word:
    return a.xor(condition, a.constant(1))


def is_zero(a: Arithmetic[Word], *words: Word) -> Word:
    return a.equal(words[0] if len(words) == 1 else a.or_(words[0], words[1]), a.constant(0))


def is_nonzero(a: Arithmetic[Word], *words: Word) -> Word:
    return opposite(a, is_zero(a, *words))


def masked(a: Arithmetic[Word], x: Word, mask: int) -> Word:
    return a.and_(x, a.constant(mask))


def field(a: Arithmetic[Word], x: Word, offset: int, width: int, is_signed: bool = False) -> Word:
    """One whose place is known, widened to a word."""
    if width == 32:
        return x
    if is_signed:
        return a.shift_right_signed(a.shift_left(x, a.constant(32 - offset - width)), a.constant(32 - width))
    if offset + width == 32:
        return a.shift_right(x, a.constant(offset))
    return masked(a, a.shift_right(x, a.constant(offset)) if offset else x, (1 << width) - 1)


def split(a: Arithmetic[Word], x: Word, width: int, is_signed: bool = False) -> list[Word]:
    """Into all its elements, the lowest first."""
    return [field(a, x, offset, width, is_signed) for offset in range(0, 32, width)]


def join(a: Arithmetic[Word], elements: list[Word], width: int) -> Word:
    """Each has no bit above its width."""
    word = elements[0]
    for place, element in enumerate(elements[1:], 1):
        word = a.or_(word, a.shift_left(element, a.constant(place * width)))
    return word


def sign_word(a: Arithmetic[Word], x: Word) -> Word:
    return a.shift_right_signed(x, a.constant(31))


def shift_left(a: Arithmetic[Word], x: Word, count: Word) -> Word:
    return a.shift_left(x, masked(a, count, 31))


def shift_right(a: Arithmetic[Word], x: Word, count: Word) -> Word:
    return a.shift_right(x, masked(a, count, 31))


def shift_right_signed(a: Arithmetic[Word], x: Word, count: Word) -> Word:
    return a.shift_right_signed(x, masked(a, count, 31))


def _in_high_word(a: Arithmetic[Word], position: Word) -> Word:
    return field(a, position, 5, 1)


def shift_left64(a: Arithmetic[Word], low: Word, high: Word, count: Word) -> tuple[Word, Word]:
    # In two steps, since one of 32 places is not allowed.
    crossing = shift_right(a, a.shift_right(low, a.constant(1)), not_(a, count))
    low, high = shift_left(a, low, count), a.or_(shift_left(a, high, count), crossing)
    is_far = _in_high_word(a, count)
    return a.select(is_far, a.constant(0), low), a.select(is_far, low, high)


def align(a: Arithmetic[Word], high: Word, low: Word, count: Word) -> Word:
    """The word that starts so many bits into the low one."""
    return a.or_(shift_right(a, low, count), shift_left(a, a.shift_left(high, a.constant(1)), not_(a, count)))


def _shift_right64(a: Arithmetic[Word], low: Word, high: Word, count: Word, is_signed: bool) -> tuple[Word, Word]:
    fill = sign_word(a, high) if is_signed else a.constant(0)
    low = align(a, high, low, count)
    high = shift_right_signed(a, high, count) if is_signed else shift_right(a, high, count)
    is_far = _in_high_word(a, count)
    return a.select(is_far, high, low), a.select(is_far, fill, high)


def shift_right64(a: Arithmetic[Word], low: Word, high: Word, count: Word) -> tuple[Word, Word]:
    return _shift_right64(a, low, high, count, False)


def shift_right_signed64(a: Arithmetic[Word], low: Word, high: Word, count: Word) -> tuple[Word, Word]:
    return _shift_right64(a, low, high, count, True)


def _low_ones(a: Arithmetic[Word], count: Word) -> Word:
    return a.subtract(shift_left(a, a.constant(1), count), a.constant(1))


def _truncate(a: Arithmetic[Word], x: Word, width: Word, is_signed: bool) -> Word:
    """To its low bits, and widened again. The width may be 0, or more than a word has."""
    if is_signed:
        spare = a.subtract(a.constant(32), width)
        part = a.select(is_zero(a, width), a.constant(0), shift_right_signed(a, shift_left(a, x, spare), spare))
    else:
        part = a.and_(x, _low_ones(a, width))
    return a.select(a.less(width, a.constant(32)), part, x)


def extract(a: Arithmetic[Word], x: Word, offset: Word, width: Word) -> Word:
    return _truncate(a, shift_right(a, x, offset), width, False)


def extract_signed(a: Arithmetic[Word], x: Word, offset: Word, width: Word) -> Word:
    return _truncate(a, shift_right_signed(a, x, offset), width, True)


def _truncate64(a: Arithmetic[Word], value: tuple[Word, Word], width: Word, is_signed: bool) -> tuple[Word, Word]:
    low = _truncate(a, value[0], width, is_signed)
    high = _truncate(a, value[1], a.subtract(width, a.constant(32)), is_signed)
    return low, a.select(a.less(a.constant(32), width), high, sign_word(a, low) if is_signed else a.constant(0))


def extract64(a: Arithmetic[Word], low: Word, high: Word, offset: Word, width: Word) -> tuple[Word, Word]:
    return _truncate64(a, shift_right64(a, low, high, offset), width, False)


def extract_signed64(a: Arithmetic[Word], low: Word, high: Word, offset: Word, width: Word) -> tuple[Word, Word]:
    return _truncate64(a, shift_right_signed64(a, low, high, offset), width, True)


def field_mask(a: Arithmetic[Word], width: Word, offset: Word) -> Word:
    return shift_left(a, _low_ones(a, width), offset)


def field_mask64(a: Arithmetic[Word], width: Word, offset: Word) -> tuple[Word, Word]:
    ones, is_wide = _low_ones(a, width), _in_high_word(a, width)
    return shift_left64(a, a.select(is_wide, a.constant(ONES), ones), a.select(is_wide, ones, a.constant(0)), offset)


def has_bit(a: Arithmetic[Word], x: Word, position: Word) -> Word:
    return is_nonzero(a, a.and_(x, shift_left(a, a.constant(1), position)))


def has_bit64(a: Arithmetic[Word], low: Word, high: Word, position: Word) -> Word:
    return has_bit(a, a.select(_in_high_word(a, position), high, low), position)


def set_bit(a: Arithmetic[Word], x: Word, position: Word) -> Word:
    return a.or_(x, shift_left(a, a.constant(1), position))


def clear_bit(a: Arithmetic[Word], x: Word, position: Word) -> Word:
    return a.and_(x, not_(a, shift_left(a, a.constant(1), position)))


def set_bit64(a: Arithmetic[Word], low: Word, high: Word, position: Word) -> tuple[Word, Word]:
    is_high = _in_high_word(a, position)
    return a.select(is_high, low, set_bit(a, low, position)), a.select(is_high, set_bit(a, high, position), high)


def clear_bit64(a: Arithmetic[Word], low: Word, high: Word, position: Word) -> tuple[Word, Word]:
    is_high = _in_high_word(a, position)
    return a.select(is_high, low, clear_bit(a, low, position)), a.select(is_high, clear_bit(a, high, position), high)


def pack(a: Arithmetic[Word], low_half: Word, high_half: Word) -> Word:
    return a.or_(low_half, a.shift_left(high_half, a.constant(16)))


def reverse_bits64(a: Arithmetic[Word], low: Word, high: Word) -> tuple[Word, Word]:
    return a.apply(functions.reverse_bits, high), a.apply(functions.reverse_bits, low)


def double_bits(a: Arithmetic[Word], x: Word) -> tuple[Word, Word]:
    return a.apply(functions.double_bits, x), a.apply(functions.double_bits, field(a, x, 16, 16))
