"""Conversions between integers and the floats of 16 bits and more."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final

import numpy as np

from wavesmith.semantics.arrays import Words
from wavesmith.semantics.numeric.call import Call, Formula
from wavesmith.semantics.numeric.formats import (
    BF16,
    FORMATS,
    Bits,
    Doubles,
    Floats,
    Format,
    Rounding,
    decode_narrow,
    flushed,
    joined,
)
from wavesmith.semantics.numeric.modes import Rules, finish, result_rules, rules_of
from wavesmith.semantics.numeric.packing import elements_of, packed, with_byte
from wavesmith.semantics.numeric.stochastic import half_seeds, next_random, rounded_at_random

_RANGES: Final = {
    "i16": (-(2**15), 2**15 - 1),
    "u16": (0, 2**16 - 1),
    "i32": (-(2**31), 2**31 - 1),
    "u32": (0, 2**32 - 1),
}


def floats_in(call: Call, bits: Bits, form: Format) -> Floats:
    """Of a source, with its denormals flushed if MODE says so."""
    flushes = rules_of(call.instruction, call.mode, form).flushes_inputs
    return decode_narrow(flushed(bits, form) if flushes else bits, form)


def element_rules(call: Call, rounding: Rounding = Rounding.NEAREST_EVEN) -> Rules:
    """For each float of the result, where the opcode has a rounding of its own."""
    form = FORMATS[elements_of(call.operation.result.type)[0]]
    rules = rules_of(call.instruction, call.mode, form)
    return rules if rules.rounding is rounding else rules._replace(rounding=rounding)


def _number(call: Call, words: list[Words]) -> Floats:
    """Exactly. All the numbers that one instruction converts have the type of its first."""
    argument = call.operation.arguments[0]
    if form := FORMATS.get(argument.type):
        return floats_in(call, joined(words), form)
    return (words[0].view(np.int32) if argument.part.is_signed else words[0]).astype(np.float64)


def _convert(call: Call, inputs: list[list[Words]]) -> list[Words]:
    return finish(_number(call, inputs[0]), result_rules(call))


def _sixteenths(call: Call, inputs: list[list[Words]]) -> list[Words]:
    return finish(_number(call, inputs[0]) / 16, result_rules(call))


def _widen_bf16(call: Call, inputs: list[list[Words]]) -> list[Words]:
    """It only moves the bits, so denormals and signalling NaNs stay."""
    bits, rules = inputs[0][0] << np.uint32(16), result_rules(call)
    return finish(bits.view(np.float32), rules) if rules.is_clamped or rules.scale != 1 else [bits]


def _convert_pair(rounding: Rounding, call: Call, inputs: list[list[Words]]) -> list[Words]:
    rules = element_rules(call, rounding)
    return packed([finish(_number(call, words), rules)[0] for words in inputs], 16)


def _convert_stochastic(call: Call, inputs: list[list[Words]]) -> list[Words]:
    call.note_inexact()
    rules = element_rules(call)
    return finish(rounded_at_random(_number(call, inputs[0]), inputs[1][0], rules.form), rules)


def _convert_pair_stochastic(call: Call, inputs: list[list[Words]]) -> list[Words]:
    rules, seeds = element_rules(call), half_seeds(inputs[2][0], 2)
    if rules.form is not BF16:  # the manual adds 16 random bits where f16 drops 13
        call.note_inexact()
    halves = [rounded_at_random(_number(call, inputs[at]), seed, rules.form) for at, seed in enumerate(seeds)]
    return packed([finish(half, rules)[0] for half in halves], 16)


def _saturated(values: Doubles, low: int, high: int) -> Words:
    """Cuts off any fraction. A NaN gives 0."""
    return np.where(np.isnan(values), 0, values.clip(low, high)).astype(np.int64).astype(np.uint32)


def _to_integer(prepare: Callable[[Doubles, int], Doubles], call: Call, inputs: list[list[Words]]) -> list[Words]:
    low, high = _RANGES[elements_of(call.operation.result.type)[0]]
    results = [_saturated(prepare(_number(call, words).astype(np.float64), high), low, high) for words in inputs]
    return results if len(results) == 1 else packed([result & np.uint32(0xFFFF) for result in results], 16)


def _insert_as_byte(call: Call, inputs: list[list[Words]]) -> list[Words]:
    number = _number(call, inputs[0]).astype(np.float64)
    byte = _saturated(np.rint(number), 0, 255)
    if (byte != _saturated(number, 0, 255)).any():  # no manual says how it rounds
        call.note_inexact()
    return [with_byte(inputs[2][0], inputs[1][0], byte)]


FORMULAS: dict[str, Formula] = {
    "convert": _convert,
    "sixteenths": _sixteenths,
    "widen_bf16": _widen_bf16,
    "convert_to_even": partial(_convert_pair, Rounding.NEAREST_EVEN),
    "convert_to_zero": partial(_convert_pair, Rounding.TO_ZERO),
    "convert_stochastic": _convert_stochastic,
    "convert_pair_stochastic": _convert_pair_stochastic,
    "to_integer": partial(_to_integer, lambda x, _: x),
    "to_integer_below": partial(_to_integer, lambda x, _: np.floor(x)),
    "to_nearest_integer": partial(_to_integer, lambda x, _: np.floor(x + 0.5)),
    "to_normalized": partial(_to_integer, lambda x, high: np.rint(x.clip(-1, 1) * high)),
    "insert_as_byte": _insert_as_byte,
    "next_random": lambda _, inputs: [next_random(inputs[0][0])],
}
