"""The arithmetic of `semantics` on words that know which of their bits are undefined.

A bit of a result is defined if no choice of the undefined bits could change it, as far as one step can tell.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np

from wavesmith.rules.launches.undefined.origins import NO_ORIGIN, Origins
from wavesmith.semantics import functions
from wavesmith.semantics.arithmetic import ONES, SIGN
from wavesmith.semantics.arrays import ARRAYS, Flags, Words, constant

NONE: Final = constant(0)  # a word that has this very array for its undefined bits needs no work
# Setting a bit of a source can only set bits of the result.
_BIT_BY_BIT: Final = {
    functions.reverse_bits, functions.double_bits, functions.quad_mask, functions.whole_quads, functions.permute_bytes,
}  # fmt: skip
# Setting a bit of a source moves the result one way only.
_MONOTONE: Final = {
    functions.high_product, functions.count_ones, functions.count_zeros, functions.lowest_one, functions.lowest_zero,
    functions.leading_zeros,
}  # fmt: skip


class Word(NamedTuple):
    value: Words
    undefined: Words = NONE
    origins: Origins = NO_ORIGIN  # they mean nothing in the lanes that are defined

    @property
    def least(self) -> Words:
        return self.value if self.undefined is NONE else self.value & ~self.undefined

    @property
    def most(self) -> Words:
        return self.value if self.undefined is NONE else self.value | self.undefined


def all_bits(lanes: Flags) -> Words:
    return lanes * np.uint32(ONES)


def whole_elements(bits: Words, size: int = 1) -> Words:
    """Sets all the bits of each element of so many bytes that has one set."""
    elements = np.ascontiguousarray(bits).view(f"u{size}")
    return np.asarray(-np.sign(elements)).view(np.uint32)


def derived(value: Words, undefined: Callable[[], Words], *sources: Word) -> Word:
    """In each lane, the first source that is undefined gives the origin."""
    suspects = [source for source in sources if source.undefined is not NONE]
    if not suspects or not (bits := undefined()).any():
        return Word(value)
    origins = suspects.pop().origins
    for source in reversed(suspects):
        origins = np.where(source.undefined, source.origins, origins)
    return Word(value, bits, origins)


def spoilt_by(*sources: Word) -> Word:
    """Wholly undefined in the lanes where any bit of a source is. Its value is not worked out."""
    return derived(NONE, lambda: all_bits(sum((one.undefined != 0 for one in sources), NONE != 0)), *sources)


def either(a: Word, b: Word) -> Word:
    """Undefined in the bits where one of them is. Its value is not worked out."""
    return derived(NONE, lambda: a.undefined | b.undefined, a, b)


def _lowest_bit(words: Words) -> Words:
    return words & -words


def _shifted(shift: Callable[[Words, Words], Words], a: Word, count: Word) -> Word:
    def undefined() -> Words:
        moved = shift(a.undefined, count.value)
        return moved if count.undefined is NONE else moved | all_bits((count.undefined != 0) & (a.most != 0))

    return derived(shift(a.value, count.value), undefined, count, a)


class _Arithmetic:
    def constant(self, number: int) -> Word:
        return Word(constant(number))

    def address(self, address: int) -> tuple[Word, Word]:
        low, high = ARRAYS.address(address)
        return Word(low), Word(high)

    def add(self, a: Word, b: Word) -> Word:
        return derived(a.value + b.value, lambda: a.undefined | b.undefined | a.least + b.least ^ a.most + b.most, a, b)

    def subtract(self, a: Word, b: Word) -> Word:
        if a is b:
            return Word(NONE)
        return derived(a.value - b.value, lambda: a.undefined | b.undefined | a.least - b.most ^ a.most - b.least, a, b)

    def multiply(self, a: Word, b: Word) -> Word:
        def spread(one: Word, other: Word) -> Words:
            return -(_lowest_bit(one.undefined) * _lowest_bit(other.most))

        return derived(a.value * b.value, lambda: spread(a, b) | spread(b, a), a, b)

    def and_(self, a: Word, b: Word) -> Word:
        return derived(a.value & b.value, lambda: a.undefined & b.most | b.undefined & a.most, a, b)

    def or_(self, a: Word, b: Word) -> Word:
        return derived(a.value | b.value, lambda: a.undefined & ~b.least | b.undefined & ~a.least, a, b)

    def xor(self, a: Word, b: Word) -> Word:
        return Word(NONE) if a is b else derived(a.value ^ b.value, lambda: a.undefined | b.undefined, a, b)

    def shift_left(self, a: Word, count: Word) -> Word:
        return _shifted(ARRAYS.shift_left, a, count)

    def shift_right(self, a: Word, count: Word) -> Word:
        return _shifted(ARRAYS.shift_right, a, count)

    def shift_right_signed(self, a: Word, count: Word) -> Word:
        return _shifted(ARRAYS.shift_right_signed, a, count)

    def equal(self, a: Word, b: Word) -> Word:
        def undefined() -> Words:
            unknown = a.undefined | b.undefined
            return ARRAYS.equal((a.value ^ b.value) & ~unknown, NONE) & ARRAYS.less(NONE, unknown)

        return self.constant(1) if a is b else derived(ARRAYS.equal(a.value, b.value), undefined, a, b)

    def less(self, a: Word, b: Word) -> Word:
        if a is b:
            return Word(NONE)
        less = ARRAYS.less
        return derived(less(a.value, b.value), lambda: less(a.least, b.most) ^ less(a.most, b.least), a, b)

    def less_signed(self, a: Word, b: Word) -> Word:
        return Word(NONE) if a is b else self.less(*(one._replace(value=one.value ^ constant(SIGN)) for one in (a, b)))

    def select(self, condition: Word, if_one: Word, if_zero: Word) -> Word:
        value = ARRAYS.select(condition.value, if_one.value, if_zero.value)
        chosen = Word(value)
        if if_one.undefined is not NONE or if_zero.undefined is not NONE:
            chosen = Word(
                value,
                ARRAYS.select(condition.value, if_one.undefined, if_zero.undefined),
                np.where(condition.value, if_one.origins, if_zero.origins),
            )

        def undefined() -> Words:
            if condition.undefined is NONE:
                return chosen.undefined
            either = if_one.value ^ if_zero.value | if_one.undefined | if_zero.undefined
            return ARRAYS.select(condition.undefined, either, chosen.undefined)

        return derived(value, undefined, condition, chosen)

    def apply(self, function: Callable[..., int], *words: Word) -> Word:
        def undefined() -> Words:
            if function is functions.high_product_signed:
                return spoilt_by(*words).undefined & all_bits((words[0].most != 0) & (words[1].most != 0))
            if function not in _BIT_BY_BIT and function not in _MONOTONE:
                return spoilt_by(*words).undefined
            least, most, unchosen = [one.least for one in words], [one.most for one in words], NONE
            if function is functions.permute_bytes:
                most[-1], unchosen = least[-1], whole_elements(words[-1].undefined)
            changed = ARRAYS.apply(function, *least) ^ ARRAYS.apply(function, *most) | unchosen
            return changed if function in _BIT_BY_BIT else all_bits(changed != 0)

        return derived(ARRAYS.apply(function, *(word.value for word in words)), undefined, *words)


SHADOWED: Final = _Arithmetic()
