"""Products of the narrow elements of a register: dot products, and the FMAs that mix formats.

Their factors are raw arguments, such as `src0:halves_f16`, since they give op_sel and neg meanings of their own.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.codec.constants import inline_float
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.isa.operations import Operation
from wavesmith.semantics.arrays import Words, constant
from wavesmith.semantics.numeric.call import Call, Formula
from wavesmith.semantics.numeric.floats import exact
from wavesmith.semantics.numeric.floats.arithmetic import unfused
from wavesmith.semantics.numeric.floats.operands import number_of, without_denormals, words_of
from wavesmith.semantics.numeric.formats import BF8, BF16, F16, F32, FP8, Floats, Format, Rounding, encode
from wavesmith.semantics.numeric.modes import Rules, finish, result_rules, rules_of
from wavesmith.semantics.sources import has_wide_bf16_constants

_ELEMENTS: Final = {"halves_f16": F16, "halves_bf16": BF16, "bytes_fp8": FP8, "bytes_bf8": BF8}


class _Element(NamedTuple):
    form: Format
    offset: int
    has_abs: bool = False
    has_neg: bool = False
    inline: Words | None = None  # the bits of an inline float, which takes the element's format

    def number(self, word: Words, rules: Rules) -> Floats:
        mask = self.form.magnitude if self.has_abs else self.form.magnitude | self.form.sign
        bits = (word >> self.offset if self.inline is None else self.inline) & mask
        if self.has_neg:
            bits = bits ^ self.form.sign
        return number_of([bits.astype(np.uint32, copy=False)], rules._replace(form=self.form))


def _inline(instruction: Instruction, name: str, form: Format) -> Words | None:
    operand = instruction.operand(name)
    if operand is None or operand.kind is not OperandKind.INLINE or operand.value is None:
        return None
    return (
        None if (number := inline_float(operand.value)) is None else constant(encode(np.array([number]), form).item())
    )


def _abs_and_neg(instruction: Instruction, name: str) -> tuple[bool, bool]:
    _, has_abs, has_neg = instruction.opcode.slots[instruction.opcode.positions[name]].source_modifiers(
        instruction.bits
    )
    return bool(has_abs), bool(has_neg)


def _bit(instruction: Instruction, modifier: str, index: int) -> bool:
    return bool(instruction.field(modifier) >> index & 1)


@lru_cache(4096)
def _mixed_elements(instruction: Instruction, operation: Operation) -> list[_Element]:
    """op_sel_hi makes a source narrow, and op_sel then picks its half."""
    elements = []
    for index, (name, _, kind) in enumerate(operation.arguments[:3]):
        form = _ELEMENTS[kind] if _bit(instruction, "op_sel_hi", index) else F32
        offset = 16 * (form is not F32 and _bit(instruction, "op_sel", index))
        inline = _inline(instruction, name, form)
        empty_half = 0 if form is BF16 and has_wide_bf16_constants(instruction) else 16
        if inline is not None and form is not F32 and offset == empty_half:
            inline = constant(0)
        elements.append(_Element(form, offset, *_abs_and_neg(instruction, name), inline))
    return elements


def _mixed(compute: Callable[[Rules, Floats, Floats, Floats], Floats], offset: int | None) -> Formula:
    """With an offset, the f32 result is rounded again, into that half of the destination."""

    def formula(call: Call, inputs: list[list[Words]]) -> list[Words]:
        rules, elements = rules_of(call.instruction, call.mode, F32), _mixed_elements(call.instruction, call.operation)
        has_inline_bf16 = any(one.form is BF16 and one.inline is not None for one in elements)
        if has_inline_bf16 and has_wide_bf16_constants(call.instruction):  # LLVM expects it in the other half
            call.note_inexact()
        operands = [
            element.number(words[0], rules_of(call.instruction, call.mode, element.form))
            for element, words in zip(elements, inputs, strict=False)
        ]
        (word,) = words_of(
            compute(rules, *operands), without_denormals(rules) if compute is unfused else rules, operands
        )
        if offset is None:
            return [word]
        narrow = rules_of(call.instruction, call.mode, _ELEMENTS[call.operation.arguments[0].type])
        (half,) = finish(word.view(np.float32), narrow)
        return [(half << offset | inputs[3][0] & 0xFFFF0000 >> offset).astype(np.uint32)]

    return formula


@lru_cache(4096)
def _factors(instruction: Instruction, operation: Operation, index: int) -> list[_Element]:
    name, _, kind = operation.arguments[index]
    form = _ELEMENTS[kind]
    if form.width == 8:
        return [_Element(form, offset) for offset in range(0, 32, 8)]
    inline = _inline(instruction, name, form)
    if instruction.traits & traits.PACKED:
        offsets = [0, 16]
        if "op_sel_hi" in instruction.opcode.modifiers.masks:
            offsets = [16 * _bit(instruction, select, index) for select in ("op_sel", "op_sel_hi")]
        return [
            _Element(
                form,
                offset,
                has_neg=_bit(instruction, negate, index),
                inline=constant(0) if inline is not None and offset and form is F16 else inline,
            )
            for offset, negate in zip(offsets, ("neg_lo", "neg_hi"), strict=True)
        ]
    has_abs, has_neg = _abs_and_neg(instruction, name)
    if operation.arguments[2].name == "vdst":  # the forms that accumulate take abs as neg_hi
        return [_Element(form, 0, False, has_neg, inline), _Element(form, 16, False, has_abs, inline)]
    return [_Element(form, offset, has_abs, has_neg, inline) for offset in (0, 16)]


def _dot(call: Call, inputs: list[list[Words]]) -> list[Words]:
    """No manual says how the hardware rounds the partial sums. We add in float64, and round to nearest."""
    call.note_inexact()
    instruction, rules = call.instruction, result_rules(call)
    target = instruction.opcode.target
    flushes = rules.form is BF16 or (target is not None and target.has(Feature.FLUSHING_DOT_PRODUCTS))
    rules = rules._replace(rounding=Rounding.NEAREST_EVEN, flushes_inputs=flushes, flushes_results=flushes)
    left, right = (
        [element.number(inputs[index][0], rules) for element in _factors(instruction, call.operation, index)]
        for index in (0, 1)
    )
    addend = number_of(inputs[2], rules)
    if len(left) == 4 and _bit(instruction, "neg_hi", 2):
        addend = np.abs(addend)
    total = (-addend if _bit(instruction, "neg_lo", 2) else addend).astype(np.float64)
    for a, b in zip(left, right, strict=True):
        total = total + a.astype(np.float64) * b
    return words_of(total, rules, [*left, *right, addend])


FORMULAS: dict[str, Formula] = {
    "dot_floats": _dot,
    **{
        f"{name}_mixed{half}": _mixed(compute, offset)
        for name, compute in (("fma", exact.fma), ("mad", unfused))
        for half, offset in (("", None), ("_lo", 0), ("_hi", 16))
    },
}
