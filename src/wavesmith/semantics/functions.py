"""What operations hand to `Arithmetic.apply`. A value of 64 bits comes as two words, the low one first."""

from __future__ import annotations

from wavesmith.codec.constants import signed
from wavesmith.semantics.arithmetic import ONES


def high_product(x: int, y: int) -> int:
    return x * y >> 32


def high_product_signed(x: int, y: int) -> int:
    return signed(x, 32) * signed(y, 32) >> 32 & ONES


def count_ones(*words: int) -> int:
    return sum(word.bit_count() for word in words)


def count_zeros(*words: int) -> int:
    return 32 * len(words) - count_ones(*words)


def lowest_one(*words: int) -> int:
    """This and the next three give -1 where there is no such bit."""
    number = _joined(words)
    return (number & -number).bit_length() - 1 & ONES


def lowest_zero(*words: int) -> int:
    return lowest_one(*[word ^ ONES for word in words])


def leading_zeros(*words: int) -> int:
    return 32 * len(words) - _joined(words).bit_length() if any(words) else ONES


def leading_signs(*words: int) -> int:
    flip = ONES if words[-1] >> 31 else 0
    return leading_zeros(*[word ^ flip for word in words])


def reverse_bits(x: int) -> int:
    return int(f"{x:032b}"[::-1], 2)


def double_bits(x: int) -> int:
    """Each bit of the low half, twice."""
    return sum(3 << 2 * bit for bit in range(16) if x >> bit & 1)


def quad_mask(*words: int) -> int:
    """A bit for each four lanes, set if one of them is."""
    number = _joined(words)
    return sum(1 << quad for quad in range(16) if number >> 4 * quad & 15)


def whole_quads(x: int) -> int:
    return sum(15 << lane for lane in range(0, 32, 4) if x >> lane & 15)


def permute_bytes(high: int, low: int, selectors: int) -> int:
    """Selectors 0 to 7 pick a byte, 8 to 11 spread the sign of a half, 12 gives zeros and the rest ones."""
    both, result = high << 32 | low, 0
    for offset in range(0, 32, 8):
        selector = selectors >> offset & 255
        byte, sign = both >> 8 * (selector & 7) & 255, both >> 16 * (selector & 3) + 15 & 1
        result = result | byte * (selector < 8) + 255 * (sign * (selector >> 2 == 2) + (selector > 12)) << offset
    return result


def _joined(words: tuple[int, ...]) -> int:
    return sum(word << 32 * index for index, word in enumerate(words))
