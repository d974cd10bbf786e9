"""Stochastic rounding: random bits are added below the last bit that is kept, and the sum is cut off there.

The manuals' text says so. Their pseudocode for fp8 drops the carry and then rounds to nearest, which would be biased.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.semantics.arrays import Words
from wavesmith.semantics.numeric.formats import Doubles, Floats, Format

_TAPS: Final = 197


def next_random(seed: Words) -> Words:
    """One step of the shift register of v_prng_b32."""
    following: Words = seed << 1 ^ (seed >> 31) * _TAPS
    return following


def whole_seeds(seed: Words, count: int) -> list[Words]:
    """One for each element, with a step between any two."""
    seeds = [seed]
    while len(seeds) < count:
        seeds.append(next_random(seeds[-1]))
    return seeds


def half_seeds(seed: Words, count: int) -> list[Words]:
    """Each word serves two elements, its low half first."""
    return [
        half
        for word in whole_seeds(seed, count // 2)
        for half in (word << np.uint32(16), word & np.uint32(0xFFFF_0000))
    ]


def rounded_at_random(values: Floats, seeds: Words, form: Format) -> Doubles:
    """To the format's precision, but not to its range. A seed is a fraction of the last place, from its top bit on."""
    size = np.abs(values.astype(np.float64))
    last_place = np.frexp(np.maximum(size, 2.0**form.least_exponent))[1] - 1 - form.fraction_bits
    steps = np.floor(np.ldexp(size, -last_place) + seeds * 2.0**-32)
    rounded: Doubles = np.copysign(np.ldexp(steps, last_place), values)
    return rounded
