"""What the MODE register and an instruction's output modifiers do to floats."""

from __future__ import annotations

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.semantics.arrays import Words
from wavesmith.semantics.numeric.call import Call
from wavesmith.semantics.numeric.formats import BF16, F16, F32, FORMATS, Floats, Format, Rounding, encode, split

_SCALES: Final = (1.0, 2.0, 4.0, 0.5)  # by omod
_DX10_CLAMP, _IEEE, _FP16_OVERFLOW = 1 << 8, 1 << 9, 1 << 23


class Rules(NamedTuple):
    """For one instruction's numbers of one format. An opcode that ignores a field of MODE replaces it here."""

    form: Format
    rounding: Rounding
    flushes_inputs: bool
    flushes_results: bool
    saturates: bool  # FP16_OVFL, for formats of 16 bits and fewer
    is_ieee: bool  # signalling NaNs are told from quiet ones
    scale: float  # omod, where it has an effect
    is_clamped: bool
    clamps_nan: bool  # to zero


@lru_cache(16_384)
def rules_of(instruction: Instruction, mode: int, form: Format) -> Rules:
    """f32 has its own fields, and the rest share those of f16 and f64. bf16 keeps its denormals and rounds to even."""
    fields = 0x30 if form is BF16 else mode if form is F32 else mode >> 2
    flushes_inputs, flushes_results = not fields & 0x10, not fields & 0x20
    target = instruction.opcode.target
    has_switches = target is not None and target.has(Feature.IEEE_MODE)
    is_ieee = not has_switches or bool(mode & _IEEE)
    scale = _SCALES[instruction.field("omod")]
    if instruction.traits & traits.PACKED or (has_switches and (is_ieee or not flushes_results)):
        scale = 1.0
    return Rules(
        form,
        Rounding(fields & 3),
        flushes_inputs,
        flushes_results or scale != 1,
        bool(mode & _FP16_OVERFLOW) and form.width <= F16.width,
        is_ieee,
        scale,
        bool(instruction.field("clamp")),
        not has_switches or bool(mode & _DX10_CLAMP),
    )


def result_rules(call: Call) -> Rules:
    return rules_of(call.instruction, call.mode, FORMATS[call.operation.result.type])


def finish(values: Floats, rules: Rules) -> list[Words]:
    """The words of a result, after omod, clamp, rounding, flushing and FP16_OVFL.

    The values are exact, or rounded in a way that a second rounding cannot show. Those of f64 are rounded already.
    """
    if rules.scale != 1:
        values = values.astype(np.float64) * rules.scale
    if rules.is_clamped:
        values = np.where(values > 0, np.minimum(values, 1), 0 if rules.clamps_nan else _nan_or_zero(values))
    bits = encode(values, rules.form, rules.rounding, rules.flushes_results, rules.saturates)
    return split(bits if rules.scale == 1 else np.where(bits == rules.form.sign, 0, bits))


def _nan_or_zero(values: Floats) -> Floats:
    return np.where(np.isnan(values), values, 0)
