"""The steps around Newton's iteration that make a quotient correctly rounded.

As the manuals print them they give wrong quotients at the ends of the range. docs/emulation.md lists where we differ.
"""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np

from wavesmith.semantics.arrays import Words
from wavesmith.semantics.numeric.call import Call, Formula
from wavesmith.semantics.numeric.floats import exact
from wavesmith.semantics.numeric.floats.operands import INVALID, number_of, words_of
from wavesmith.semantics.numeric.formats import F32, F64, Floats
from wavesmith.semantics.numeric.modes import result_rules


class _Limits(NamedTuple):
    """All are exponents."""

    step: int  # by which an operand is scaled
    huge_quotient: int
    tiny_numerator: int
    vanishing_quotient: int


_LIMITS: Final = {F32: _Limits(64, 96, 23 - F32.bias, -150), F64: _Limits(128, 768, 53 - F64.bias, -1075)}
_OUT_OF_RANGE: Final = 5000  # an exponent


def _exponent(a: Floats) -> exact.Counts:
    exponent: exact.Counts = np.frexp(a)[1] - 1
    return exponent


def _scale(call: Call, inputs: list[list[Words]]) -> list[Words]:
    """The flag says that only one side of the fraction is scaled, which `_fma_and_unscale` has to undo."""
    rules = result_rules(call)
    a, denominator, numerator = (number_of(words, rules) for words in inputs)
    limits, least = _LIMITS[rules.form], rules.form.least_exponent
    gap = _exponent(numerator) - _exponent(denominator)
    is_huge, is_tiny = gap >= limits.huge_quotient, gap <= least
    has_tiny_inverse = np.abs(denominator) > 2.0**-least
    cases = [
        (is_huge, a == denominator),
        (is_tiny & has_tiny_inverse, -1 * (a == denominator)),
        (has_tiny_inverse, -1),
        (is_tiny, a == numerator),
        ((_exponent(denominator) < least) | (_exponent(numerator) <= limits.tiny_numerator), 1),
    ]
    steps = np.select([case for case, _ in cases], [np.asarray(step, np.int32) for _, step in cases])
    has_zero = (numerator == 0) | (denominator == 0)
    result = np.where(has_zero, INVALID, exact.scaled(rules, a, steps * limits.step))
    return [*words_of(result, rules, [a]), (is_huge | is_tiny | has_zero).astype(np.uint32)]


def _fma_and_unscale(call: Call, inputs: list[list[Words]]) -> list[Words]:
    """The addend is the scaled quotient, so its size tells which way it was scaled."""
    rules = result_rules(call)._replace(flushes_inputs=False)
    a, b, c = (number_of(words, rules) for words in inputs[:3])
    step = _LIMITS[rules.form].step
    count = np.where(inputs[3][0], np.where(np.abs(c) >= 2, step, -step), 0).astype(np.int32)
    return words_of(exact.fma(rules, a, b, c, count), rules, [a, b, c])


def _fix_up(call: Call, inputs: list[list[Words]]) -> list[Words]:
    rules = result_rules(call)
    estimate, denominator, numerator = (number_of(words, rules) for words in inputs)
    sign = np.where(np.signbit(numerator) ^ np.signbit(denominator), -1.0, 1.0)
    quotient: Floats = np.copysign(estimate, sign)
    if limits := _LIMITS.get(rules.form):
        vanishes = _exponent(numerator) - _exponent(denominator) < limits.vanishing_quotient
        if (is_beyond := vanishes | ~np.isfinite(estimate)).any():
            beyond = exact.scaled(rules, sign, np.where(vanishes, -_OUT_OF_RANGE, _OUT_OF_RANGE))
            quotient = np.where(is_beyond, beyond, quotient)
    is_ordinary = np.isfinite(numerator) & np.isfinite(denominator) & (numerator != 0) & (denominator != 0)
    return words_of(np.where(is_ordinary, quotient, numerator / denominator), rules, [numerator, denominator])


FORMULAS: dict[str, Formula] = {"div_scale": _scale, "div_fmas": _fma_and_unscale, "div_fixup": _fix_up}
