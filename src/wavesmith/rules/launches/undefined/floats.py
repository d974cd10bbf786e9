"""Undefined bits through the operations that have no definition on words: floats and conversions."""

from __future__ import annotations

from functools import cache, reduce

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa.operations import FLOATS, Argument, Operation
from wavesmith.rules.launches.undefined.words import NONE, Word, all_bits, derived, spoilt_by, whole_elements
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import Words, constant
from wavesmith.semantics.numeric import FORMULAS
from wavesmith.semantics.numeric.call import Call
from wavesmith.semantics.numeric.formats import FORMATS
from wavesmith.semantics.numeric.packing import elements_of
from wavesmith.semantics.vector_plans import Part

# Whatever the format and offset of a float, the probes make it 0, a NaN or the lowest number, and two small ones.
_ORDINARY = 0x40404040
_PROBES = (0, ONES, _ORDINARY, 0xC0C0C0C0)


@cache
def _uses_parts(operation: Operation) -> bool:
    """Whether it picks elements out of its sources, or puts several into its result, or can ignore a source."""
    has_elements = any(one.is_raw or one.type in ("b16", "b32") for one in (operation.result, *operation.arguments))
    return has_elements or operation.name.endswith("_legacy")


def _probe(call: Call, argument: Argument, word: Word, probe: int) -> Words:
    """Defined numbers become ordinary ones, since a NaN or a scale that saturates would hide a change."""
    undefined, value, held = word.undefined, word.value, (1 << min(argument.part.width, 32)) - 1
    if argument.type in FLOATS:
        undefined = all_bits(undefined != 0) & constant(held)
    elif argument.is_raw:
        undefined = _widened(undefined, argument.type)
    if (argument.type in FLOATS or argument.is_raw) and not call.operation.name.endswith("_legacy"):
        value = np.full_like(value, _ORDINARY & held)
    return value & ~undefined | undefined & constant(probe & held)


def _widened(bits: Words, kind: str) -> Words:
    """Bytes, unless the type is one of wider floats."""
    form = FORMATS.get(elements_of(kind)[0]) if kind.startswith(FLOATS) else None
    return whole_elements(bits, form.width // 8 if form else 1)


def _probed(call: Call, inputs: list[list[Word]]) -> list[Words]:
    """The elements of the result that change with the undefined bits. So no layout needs to be described again."""
    operation = call.operation
    pairs = list(zip(operation.arguments, inputs, strict=True))
    first, *others = (
        FORMULAS[operation.name](call, [[_probe(call, name, word, probe) for word in one] for name, one in pairs])
        for probe in _PROBES
    )
    changes = (reduce(np.bitwise_or, (word ^ other[at] for other in others)) for at, word in enumerate(first))
    return [_widened(bits.astype(np.uint32), operation.result.type) for bits in changes]


def numeric(mode: int, instruction: Instruction, part: Part, inputs: list[list[Word]]) -> list[Word]:
    """A float times 0 stays undefined, since it may be a NaN. No value is worked out, as nothing further needs one."""
    words = [word for one in inputs for word in one]
    spoilt = spoilt_by(*words)
    if spoilt.undefined is NONE or not _uses_parts(part.operation):
        return [spoilt] * (len(part.results) + (part.has_flag or part.operation.result.is_mask))
    clamp = instruction.opcode.modifiers.masks.get("clamp", 0)  # which would hide changes too
    unclamped = Instruction(instruction.opcode, instruction.bits & ~clamp, instruction.size)
    changed = _probed(Call(unclamped, part.operation, mode, lambda: None), inputs)
    # An integer after a float is a seed or a place. A few probes cannot show all that it does.
    first, *others = part.operation.arguments
    if first.type.startswith(FLOATS):
        steering = spoilt_by(*(one[0] for name, one in zip(others, inputs[1:], strict=True) if name.type[0] == "u"))
        changed = [bits | steering.undefined for bits in changed]
    # A lane may take its scale from another.
    own = spoilt.origins * (spoilt.undefined != 0)
    source = spoilt._replace(origins=np.where(own, own, own.max(1, keepdims=True)))
    return [derived(NONE, bits.copy, source) for bits in changed]
