"""Sums and products that are rounded once, in any mode, from a CPU that only rounds to nearest and has no FMA.

For f64 each function gives the rounded result. For the narrower formats it gives a value that rounds to it.
"""

from __future__ import annotations

import math
import sys
from fractions import Fraction
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from wavesmith.semantics.numeric.formats import F32, F64, Doubles, Floats, Rounding
from wavesmith.semantics.numeric.modes import Rules

Counts = NDArray[np.integer[Any]]
_BELOW_A_TIE: Final = (1 << F64.fraction_bits - F32.fraction_bits - 1) - 1  # bits that are 0 at any tie of f32
_SPLITTER: Final = 2.0**27 + 1
_SAFE: Final = 2.0**480  # between this and its inverse, no part of a product overflows or underflows
_UNSCALED: Final = np.zeros((), np.int32)


def add(rules: Rules, a: Floats, b: Floats) -> Floats:
    if _is_native(rules):
        return a + b
    if rules.form is F64:
        return fma(rules, a, np.ones(()), b)
    return _narrow_sum(a.astype(np.float64), b, rules.rounding)


def multiply(rules: Rules, a: Floats, b: Floats) -> Floats:
    if _is_native(rules):
        return a * b
    return fma(rules, a, b, _neutral(rules)) if rules.form is F64 else a.astype(np.float64) * b


def scaled(rules: Rules, a: Floats, count: Counts) -> Floats:
    """`a` times 2 to the `count`."""
    limit = 2200 if rules.form is F64 else 500  # enough to cross the whole range
    count = np.clip(count, -limit, limit).astype(np.int32)
    if rules.form is F64 and rules.rounding:
        return fma(rules, a, np.ones(()), _neutral(rules), count)
    return np.ldexp(a.astype(np.float64), count)


def fma(rules: Rules, a: Floats, b: Floats, c: Floats, count: Counts = _UNSCALED) -> Floats:
    """`a * b + c`, times 2 to the `count`."""
    if rules.form is F64:
        return _wide_fma(rules.rounding, *np.broadcast_arrays(a, b, c, count))
    total = _narrow_sum(np.multiply(a, b, dtype=np.float64), c, rules.rounding)
    return total if count is _UNSCALED else np.ldexp(total, count)


def _is_native(rules: Rules) -> bool:
    return not rules.rounding and (rules.form is F64 or (rules.form is F32 and rules.scale == 1))


def _neutral(rules: Rules) -> Doubles:
    """The zero that leaves the sign of any other as it is."""
    return np.array(0.0 if rules.rounding is Rounding.DOWN else -0.0)


def _nearest_sum(a: Floats, b: Floats, rounding: Rounding) -> Floats:
    """Terms that cancel give -0 when rounding down."""
    return -(-a - b) if rounding is Rounding.DOWN else a + b


def _narrow_sum(a: Floats, b: Floats, rounding: Rounding) -> Floats:
    total = _nearest_sum(a, b, rounding)
    is_clear_of_ties = (total.view(np.uint64).astype(np.uint32) & _BELOW_A_TIE).all()
    return total if is_clear_of_ties else _to_odd(total, _error_of_sum(a, b, total))


def _error_of_sum(a: Floats, b: Floats, total: Floats) -> Floats:
    """Knuth's TwoSum."""
    share = total - a
    return (a - (total - share)) + (b - share)


def _to_odd(total: Floats, error: Floats) -> Floats:
    """An inexact sum gets an odd last bit, which keeps it off every tie of a shorter format."""
    if not error.any():
        return total
    moves = (np.abs(error) > 0) & (total.view(np.uint64) & 1 == 0)
    return np.where(moves, np.nextafter(total, np.copysign(np.inf, error)), total)


def _halves(a: Floats) -> tuple[Floats, Floats]:
    spread = a * _SPLITTER
    high = spread - (spread - a)
    return high, a - high


def _is_safe(a: Floats) -> NDArray[np.bool_]:
    return (np.abs(a) < _SAFE) & (np.abs(a) > 1 / _SAFE)


def _wide_fma(rounding: Rounding, a: Floats, b: Floats, c: Floats, count: Counts) -> Floats:
    """Dekker's exact product, summed as Boldo and Melquiond do. Lanes for which that is not proved use fractions."""
    product, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    product_error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    head = _nearest_sum(product, c, rounding)
    head_error = _error_of_sum(product, c, head)
    tail = head_error + product_error
    result = head + _to_odd(tail, _error_of_sum(head_error, product_error, tail))
    is_proved = _is_safe(a) & _is_safe(b) & (np.abs(c) < _SAFE**2) & (count == 0) & (not rounding)
    if is_proved.all():
        return result
    has_finite_factors = np.isfinite(a) & np.isfinite(b)
    is_special = ~(has_finite_factors & np.isfinite(c)) | (((a == 0) | (b == 0)) & ((count == 0) | (c == 0)))
    result = np.where(is_special, np.where(has_finite_factors & np.isinf(c), c, head), result)
    rest = ~(is_proved | is_special)
    lanes = zip(*(one[rest].tolist() for one in (a, b, c, count)), strict=True)
    result[rest] = [
        _rounded((Fraction(x) * Fraction(y) + Fraction(z)) * Fraction(2) ** power, rounding) for x, y, z, power in lanes
    ]
    return result


def _rounded(value: Fraction, rounding: Rounding) -> float:
    if not value:
        return -0.0 if rounding is Rounding.DOWN else 0.0
    size = abs(value)
    nearest = float(size) if size < 2**sys.float_info.max_exp - 2**970 else math.inf  # half a step past the largest
    if rounding is (Rounding.UP if value > 0 else Rounding.DOWN):
        nearest = math.nextafter(nearest, math.inf) if nearest < size else nearest
    elif rounding and nearest > size:
        nearest = math.nextafter(nearest, 0)
    return nearest if value > 0 else -nearest
