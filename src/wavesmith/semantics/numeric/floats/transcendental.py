"""The functions that the hardware approximates. We round the value that float64 gives, and say that bits may differ."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Final

import numpy as np

from wavesmith.semantics.arrays import Words
from wavesmith.semantics.numeric.call import Call, Formula
from wavesmith.semantics.numeric.floats import exact
from wavesmith.semantics.numeric.floats.operands import number_of, without_denormals, words_of
from wavesmith.semantics.numeric.formats import F32, F64, Doubles, Floats, Rounding
from wavesmith.semantics.numeric.modes import finish, result_rules

_STORED_BITS: Final = 1201  # of 2/pi
_SEGMENT: Final = F64.fraction_bits + 1
# Biased exponents of an angle. From the first on, leading bits of 2/pi give only whole turns. From the second on, a
# segment would be a denormal, and is scaled up.
_SKIPS_BITS, _IS_SCALED = 1077, 1968


def _approximated(function: Callable[[Doubles], Floats], flushes_f32: bool = True) -> Formula:
    def formula(call: Call, inputs: list[list[Words]]) -> list[Words]:
        call.note_inexact()
        rules = result_rules(call)._replace(rounding=Rounding.NEAREST_EVEN)
        if flushes_f32 and rules.form is F32:
            rules = without_denormals(rules)
        a = number_of(inputs[0], rules)
        return words_of(function(a.astype(np.float64)), rules, [a])

    return formula


def _power_of_two(a: Doubles) -> Floats:
    """Only an infinite argument gives an infinity, since FP16_OVFL tells it from an overflow."""
    power: Floats = np.exp2(np.clip(a, -1000, 1000))
    return np.where(is_infinite, a, power) if (is_infinite := a == np.inf).any() else power


def _sine(turns: Doubles) -> Floats:
    """The reduction to a quarter turn is exact, so each half turn gives zero."""
    part = turns - np.rint(turns)
    part = np.where(np.abs(part) > 0.25, np.copysign(0.5, part) - part, part)
    return np.where(turns == 0, turns, np.sin(2 * np.pi * part))


def _cosine(turns: Doubles) -> Floats:
    return _sine(0.25 - np.abs(turns - np.rint(turns)))


@cache
def _segments() -> Doubles:
    """The 53 bits of 2/pi that follow each number of skipped ones, as an integer. Pi is by Machin's formula."""
    one = 1 << _STORED_BITS + 64

    def arctangent_of_inverse(n: int) -> int:
        return sum((-1 if k % 2 else 1) * (one // n ** (2 * k + 1) // (2 * k + 1)) for k in range(_STORED_BITS // 4))

    stored = (2 * one << _STORED_BITS) // (16 * arctangent_of_inverse(5) - 4 * arctangent_of_inverse(239))
    return np.array(
        [(stored << skipped + _SEGMENT >> _STORED_BITS) % 2**_SEGMENT for skipped in range(_STORED_BITS + 1)], float
    )


def _segment_of_two_over_pi(call: Call, inputs: list[list[Words]]) -> list[Words]:
    rules = result_rules(call)
    exponent = (inputs[0][1] >> 20 & 0x7FF).astype(np.int32)
    skipped = inputs[1][0].astype(np.int32) * _SEGMENT + np.maximum(exponent - _SKIPS_BITS, 0)
    count = np.where(exponent >= _IS_SCALED, 128, 0) - _SEGMENT - skipped
    segment = _segments().take(skipped, mode="clip")
    # Bits below the smallest denormal are cut off first, which rounds toward zero.
    lost = np.clip(F64.least_exponent - F64.fraction_bits - count, 0, _SEGMENT)
    kept = np.floor(np.ldexp(segment, -lost))
    return finish(exact.scaled(rules._replace(rounding=Rounding.NEAREST_EVEN), kept, count + lost), rules)


FORMULAS: dict[str, Formula] = {
    "rcp": _approximated(lambda a: 1 / a),
    "rsq": _approximated(lambda a: 1 / np.sqrt(a)),
    "sqrt": _approximated(np.sqrt),
    "exp": _approximated(_power_of_two),
    "log": _approximated(np.log2),
    "sin": _approximated(_sine, flushes_f32=False),
    "cos": _approximated(_cosine, flushes_f32=False),
    "tanh": _approximated(np.tanh, flushes_f32=False),
    "trig_preop": _segment_of_two_over_pi,
}
