"""Floats as exact fractions, rounded by searching the bit patterns. It shares nothing with the product."""

from bisect import bisect_right
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

NEAREST, UP, DOWN, TO_ZERO = range(4)


class Kind(NamedTuple):
    name: str
    exponent_bits: int
    fraction_bits: int

    @property
    def sign(self):
        return 1 << self.exponent_bits + self.fraction_bits

    @property
    def infinity(self):
        return self.sign - (1 << self.fraction_bits)

    def value(self, bits):
        """Infinity counts as the power of two after the largest number."""
        exponent, fraction = divmod(bits % self.sign, 1 << self.fraction_bits)
        power = max(exponent, 1) - (2 ** (self.exponent_bits - 1) - 1) - self.fraction_bits
        size = (fraction + (bool(exponent) << self.fraction_bits)) * Fraction(2) ** power
        return -size if bits & self.sign else size

    def bits(self, value, rounding=NEAREST):
        size, sign = abs(value), self.sign * (value < 0)
        below = bisect_right(range(self.infinity), size, key=self.value) - 1
        under, over = size - self.value(below), self.value(below + 1) - size
        if rounding == NEAREST:
            return sign | below + (under > over or (under == over and below % 2))
        return sign | below + (under > 0 and rounding == (DOWN if sign else UP))

    def finite(self):
        """Bits that favour the ends of the range, the neighbourhood of one, and fractions that lead to ties."""
        top, width = 2**self.exponent_bits - 2, self.fraction_bits
        exponents = st.integers(0, top) | st.integers(top // 2 - 3, top // 2 + 3) | st.sampled_from([0, 1, top])
        sparse = st.builds(lambda a, b: 1 << a | 1 << b, st.integers(0, width - 1), st.integers(0, width - 1))
        fractions = st.integers(0, 2**width - 1) | sparse | st.sampled_from([0, 2**width - 1])
        return st.builds(lambda s, e, f: s * self.sign | e << width | f, st.booleans(), exponents, fractions)


F16, BF16, F32, F64 = Kind("f16", 5, 10), Kind("bf16", 8, 7), Kind("f32", 8, 23), Kind("f64", 11, 52)
