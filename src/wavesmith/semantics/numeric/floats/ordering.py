"""Compares, classes, and the operations that pick one of their arguments."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Final

import numpy as np

from wavesmith.semantics.arrays import Flags, Words
from wavesmith.semantics.numeric.call import Call, Formula
from wavesmith.semantics.numeric.floats.operands import bits_of, number_of, source_rules
from wavesmith.semantics.numeric.formats import Bits, Floats, Format, decode_narrow, encode, joined, split
from wavesmith.semantics.numeric.modes import Rules, finish, result_rules

_RELATIONS: Final[dict[str, Callable[[Floats, Floats], Flags]]] = {
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ge": np.greater_equal,
    "gt": np.greater,
    "lg": lambda a, b: (a < b) | (a > b),
    "ordered": lambda a, b: (a <= b) | (a > b),
    "false": lambda a, _: np.zeros(a.shape, np.bool_),
}


class NanRule(Enum):
    """What a minimum or maximum of a number and a NaN is. The values end the names of the operations."""

    BY_MODE = ""  # the number, unless the NaN signals and MODE.IEEE is set
    NUMBER = "_num"  # IEEE 754's minimumNumber
    NAN = "imum"  # and its minimum


def _compare(relation: Callable[[Floats, Floats], Flags], is_negated: bool) -> Formula:
    def formula(call: Call, inputs: list[list[Words]]) -> list[Words]:
        rules = source_rules(call)
        holds = relation(number_of(inputs[0], rules), number_of(inputs[1], rules))
        return [(~holds if is_negated else holds).astype(np.uint32)]

    return formula


def _is_in_class(call: Call, inputs: list[list[Words]]) -> list[Words]:
    """The mask has the two kinds of NaN, and then the classes from -infinity to +infinity. Nothing is flushed."""
    form, bits = source_rules(call).form, joined(inputs[0])
    starts = np.array([1, 1 << form.fraction_bits, form.infinity, form.infinity + 1, form.nan], bits.dtype)
    rank = np.searchsorted(starts, bits & form.magnitude, "right")  # zero, denormal, normal, infinite, and the NaNs
    place = np.where(rank > 3, rank - 4, np.where(bits & form.sign, 5 - rank, 6 + rank))
    return [(inputs[1][0] >> place & 1).astype(np.uint32)]


def _is_nan(bits: Bits, form: Format) -> Flags:
    return bits & form.magnitude > form.infinity


def _extreme(rule: NanRule, rules: Rules, a: Bits, b: Bits, is_max: bool) -> Bits:
    form = rules.form
    x, y = decode_narrow(a, form), decode_narrow(b, form)
    best = np.maximum(x, y) if is_max else np.minimum(x, y)
    bits = best.view(a.dtype) if form.width >= 32 else encode(best, form)
    if (np.abs(best) > 0).all():
        return bits
    bits = np.where(x == y, a & b if is_max else a | b, bits)  # -0 is less than +0
    if not np.isnan(best).any():
        return bits
    a_is_nan, b_is_nan = _is_nan(a, form), _is_nan(b, form)
    if rule is NanRule.NAN:
        bits = np.where(a_is_nan, a, np.where(b_is_nan, b, bits))
    else:
        bits = np.where(b_is_nan, a, np.where(a_is_nan, b, bits))
    if rule is NanRule.NUMBER:
        return np.where(a_is_nan & b_is_nan, a | form.quiet, bits)
    if rule is NanRule.NAN or rules.is_ieee:
        for one, is_nan in ((b, b_is_nan), (a, a_is_nan)):
            bits = np.where(is_nan & (one & form.quiet == 0), one | form.quiet, bits)
    return bits


def _chain(maxima: tuple[bool, ...], rule: NanRule, rules: Rules, bits: Bits, *others: Bits) -> Bits:
    for other, is_max in zip(others, maxima, strict=True):
        bits = _extreme(rule, rules, bits, other, is_max)
    return bits


def _median(rule: NanRule, rules: Rules, a: Bits, b: Bits, c: Bits) -> Bits:
    """The larger of the two that remain without the first of the largest. With a NaN, it is the minimum."""
    x, y, z = (decode_narrow(one, rules.form) for one in (a, b, c))
    top = np.maximum(np.maximum(x, y), z)
    bits = _extreme(rule, rules, np.where(x == top, b, a), np.where((x == top) | (y == top), c, b), True)
    has_nan = np.isnan(top)
    return np.where(has_nan, _chain((False, False), rule, rules, a, b, c), bits) if has_nan.any() else bits


def _picking(pick: Callable[..., Bits], rule: NanRule) -> Formula:
    """Only the mode for denormal inputs counts."""

    def formula(call: Call, inputs: list[list[Words]]) -> list[Words]:
        rules = result_rules(call)
        bits = pick(rule, rules, *[bits_of(words, rules) for words in inputs])
        if rules.is_clamped or rules.scale != 1:
            return finish(decode_narrow(bits, rules.form), rules._replace(flushes_results=rules.scale != 1))
        return split(bits)

    return formula


_PICKS: Final[dict[str, Callable[..., Bits]]] = {
    "min": partial(_chain, (False,)),
    "max": partial(_chain, (True,)),
    "min_min": partial(_chain, (False, False)),
    "max_max": partial(_chain, (True, True)),
    "min_max": partial(_chain, (False, True)),
    "max_min": partial(_chain, (True, False)),
    "median": _median,
}
FORMULAS: dict[str, Formula] = {
    **{f"is_{name}": _compare(relation, False) for name, relation in _RELATIONS.items()},
    **{f"is_not_{name}": _compare(relation, True) for name, relation in _RELATIONS.items()},
    "is_in_class": _is_in_class,
    **{name + rule.value: _picking(pick, rule) for name, pick in _PICKS.items() for rule in NanRule},
}
