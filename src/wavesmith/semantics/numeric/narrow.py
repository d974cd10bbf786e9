"""Conversions to and from the floats of 8, 6 and 4 bits."""

from __future__ import annotations

from enum import Enum
from functools import partial
from typing import Final

import numpy as np

from wavesmith.isa.features import Feature
from wavesmith.semantics.arrays import Words
from wavesmith.semantics.numeric import formats
from wavesmith.semantics.numeric.call import Call, Formula
from wavesmith.semantics.numeric.conversions import element_rules, floats_in
from wavesmith.semantics.numeric.formats import E5M3, E8M0, F32, FORMATS, Doubles, Floats, Format, Specials
from wavesmith.semantics.numeric.modes import finish, rules_of
from wavesmith.semantics.numeric.packing import elements_of, packed, unpacked, with_byte
from wavesmith.semantics.numeric.stochastic import half_seeds, rounded_at_random, whole_seeds

_ROW: Final = 16  # lanes
# By scale_sel without its lowest bit: the byte of the scale for the first row of lanes, and that for the second.
_SCALE_BYTES: Final = ((0, 1), (2, 3), (0, 2), (1, 3))
_SCALE_BYTES_OF_FP8: Final = ((0, 0), (2, 2), (1, 1), (3, 3), (0, 1))


class Scaling(Enum):
    """By what the operation's name ends in."""

    NONE = ""
    OWN = "_scaled"  # each lane has a float, whose exponent is the scale
    BLOCK = "_block"  # the forms of 8 or 16 elements, which take their scales from other lanes when they widen


def _format(name: str, call: Call, wide: str) -> Format:
    target = call.instruction.opcode.target
    assert target is not None
    if target.has(Feature.FP8_E5M3) and (name, wide) == ("fp8", "f32") and call.instruction.field("clamp"):
        return E5M3
    return formats.narrow_format(name, target)


def _own_scale(word: Words) -> Doubles:
    return formats.decode((word >> F32.fraction_bits).astype(np.uint8), E8M0)


def _block_scale(word: Words, select: int, form: Format) -> Doubles:
    """The lowest bit of scale_sel picks the row of lanes that holds the scales for both rows."""
    if form.width == 8:
        first, second = _SCALE_BYTES_OF_FP8[select >> 1]
    else:
        first, second = _SCALE_BYTES[select >> 1 & 3]
    row = np.broadcast_to(word, (len(word), 2 * _ROW))[:, (select & 1) * _ROW :][:, :_ROW]
    return formats.decode(np.hstack([row >> 8 * first, row >> 8 * second]).astype(np.uint8), E8M0)


def _widen(name: str, scaling: Scaling, call: Call, inputs: list[list[Words]]) -> list[Words]:
    wide, count = elements_of(call.operation.result.type)
    form, field, words = _format(name, call, wide), call.instruction.field, inputs[0]
    if count * form.width == 8:
        words = [words[0] >> np.uint32(8 * (field("byte_sel.source") | field("op_sel") & 3))]
    values = formats.decode_narrow(unpacked(words, form.width, count), form)
    if scaling is Scaling.OWN:
        values = values * _own_scale(inputs[1][0])
    elif scaling is Scaling.BLOCK:
        values = values * _block_scale(inputs[1][0], field("scale_sel"), form)
    rules = element_rules(call)
    if form is E5M3:
        rules = rules._replace(is_clamped=False)
    return packed(finish(values, rules)[0], rules.form.width)


def _elements(call: Call, inputs: list[list[Words]]) -> Floats:
    """Along the first axis. Those of two sources alternate."""
    argument = call.operation.arguments[0]
    wide, count = elements_of(argument.type)
    form = FORMATS[wide]
    sources = [words[0][None] if count == 1 else unpacked(words, form.width, count) for words in inputs]
    bits = np.stack(np.broadcast_arrays(*sources), 1)
    if argument.is_raw:
        opcode = call.instruction.opcode
        _, has_abs, has_neg = opcode.slots[opcode.positions[argument.name]].source_modifiers(call.instruction.bits)
        bits = bits & (form.magnitude if has_abs else form.magnitude | form.sign) ^ form.sign * has_neg
    return floats_in(call, bits.reshape(-1, *bits.shape[2:]), form)


def _codes(call: Call, values: Floats, form: Format, scaling: Scaling) -> Words:
    saturates = rules_of(call.instruction, call.mode, formats.F16).saturates
    if saturates and form.specials is not Specials.NONE:
        # Under FP16_OVFL an infinity saturates too, but the block forms make a NaN of it.
        values = np.where(np.isinf(values), np.sign(values) * (np.nan if scaling is Scaling.BLOCK else 1e30), values)
    has_no_nan = form.specials is Specials.NONE and np.isnan(values).any()
    if has_no_nan or (not form.is_signed and (values < 0).any()):
        call.note_inexact()
    return formats.encode(values, form, saturate=saturates)


def _narrow(name: str, scaling: Scaling, is_stochastic: bool, call: Call, inputs: list[list[Words]]) -> list[Words]:
    form, inputs = _format(name, call, call.operation.arguments[0].type), list(inputs)
    kept = inputs.pop()[0] if call.operation.result.type == "byte" else None
    scale = None if scaling is Scaling.NONE else _own_scale(inputs.pop()[0])
    seed = inputs.pop()[0] if is_stochastic else None
    values = _elements(call, inputs)
    if scale is not None:
        values = values / scale
    if seed is not None:
        call.note_inexact()
        seeds = (half_seeds if scaling is Scaling.BLOCK else whole_seeds)(seed, len(values))
        values = rounded_at_random(values, np.stack(seeds), form)
    words = packed(_codes(call, values, form, scaling), form.width)
    if kept is None:
        return words
    return [with_byte(kept, call.instruction.field("byte_sel") | call.instruction.field("op_sel") >> 2, words[0])]


FORMULAS: dict[str, Formula] = {
    operation: formula
    for name in formats.NARROW
    for scaling in Scaling
    for operation, formula in (
        (f"from_{name}{scaling.value}", partial(_widen, name, scaling)),
        (f"to_{name}{scaling.value}", partial(_narrow, name, scaling, False)),
        (f"to_{name}{scaling.value}_stochastic", partial(_narrow, name, scaling, True)),
    )
}
