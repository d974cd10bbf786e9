"""From the words of a call to numbers, and back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from wavesmith.semantics.arrays import Words
from wavesmith.semantics.numeric.call import Call, Formula
from wavesmith.semantics.numeric.formats import F32, FORMATS, Bits, Floats, decode_narrow, flushed, joined
from wavesmith.semantics.numeric.modes import Rules, finish, result_rules, rules_of

INVALID: Final = float(np.copysign(np.nan, -1))  # the manuals' examples give 0xffc00000 for an invalid operation


def source_rules(call: Call) -> Rules:
    """For an operation whose result is no float."""
    return rules_of(call.instruction, call.mode, FORMATS[call.operation.arguments[0].type])


def without_denormals(rules: Rules) -> Rules:
    return rules._replace(flushes_inputs=True, flushes_results=True)


def bits_of(words: list[Words], rules: Rules) -> Bits:
    return flushed(joined(words), rules.form) if rules.flushes_inputs else joined(words)


def number_of(words: list[Words], rules: Rules) -> Floats:
    return decode_narrow(bits_of(words, rules), rules.form)


def words_of(result: Floats, rules: Rules, operands: Sequence[Floats]) -> list[Words]:
    """A NaN is that of the first operand that has one. CPUs differ in which they give, so theirs is never kept."""
    if (is_nan := np.isnan(result)).any():
        result = np.where(is_nan, INVALID, result)
        for operand in reversed(operands):
            result = np.where(is_nan & np.isnan(operand), operand, result)
    elif rules.form is F32 and not (rules.rounding or rules.flushes_results or rules.is_clamped):
        return [result.astype(np.float32, copy=False).view(np.uint32)]  # omod would have set flushes_results
    return finish(result, rules)


def on_numbers(compute: Callable[..., Floats], adjusted: Callable[[Rules], Rules] | None = None) -> Formula:
    """`compute` takes the rules and each argument, all in the format of the result."""

    def formula(call: Call, inputs: list[list[Words]]) -> list[Words]:
        rules = adjusted(result_rules(call)) if adjusted else result_rules(call)
        operands = [number_of(words, rules) for words in inputs]
        return words_of(compute(rules, *operands), rules, operands)

    return formula
