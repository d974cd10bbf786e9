"""Undefined bits through the operations that have no definition on words: floats and conversions."""

from __future__ import annotations

from functools import cache, reduce

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa.operations import Operation
from wavesmith.rules.launches.undefined.words import NONE, Word, derived, spoilt_by, whole_bytes
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import Words, constant
from wavesmith.semantics.numeric import FORMULAS
from wavesmith.semantics.numeric.call import Call
from wavesmith.semantics.vector_plans import Part

# In every float format and at every offset, these are a zero, a NaN or the lowest number, and a number near 2.
_PROBES = (0, ONES, 0x40404040)


@cache
def _uses_parts(operation: Operation) -> bool:
    """Whether it picks elements out of its sources, or puts several into its result, or can ignore a source."""
    has_elements = any(one.is_raw or one.type in ("b16", "b32") for one in (operation.result, *operation.arguments))
    return has_elements or operation.name.endswith("_legacy")


def _probed(call: Call, inputs: list[list[Word]]) -> list[Words]:
    """The bytes of the result that change with the undefined bits. So no layout needs to be described again."""
    first, *others = (
        FORMULAS[call.operation.name](
            call, [[word.least | word.undefined & constant(probe) for word in one] for one in inputs]
        )
        for probe in _PROBES
    )
    return [
        whole_bytes(reduce(np.bitwise_or, (word ^ other[at] for other in others)).astype(np.uint32))
        for at, word in enumerate(first)
    ]


def numeric(mode: int, instruction: Instruction, part: Part, inputs: list[list[Word]]) -> list[Word]:
    """A float times 0 stays undefined, since it may be a NaN. No value is worked out, as nothing further needs one."""
    words = [word for one in inputs for word in one]
    spoilt = spoilt_by(*words)
    if spoilt.undefined is NONE or not _uses_parts(part.operation):
        return [spoilt] * (len(part.results) + (part.has_flag or part.operation.result.is_mask))
    changed = _probed(Call(instruction, part.operation, mode, lambda: None), inputs)
    # A lane may take its scale from another.
    own = spoilt.origins * (spoilt.undefined != 0)
    source = spoilt._replace(origins=np.where(own, own, own.max(1, keepdims=True)))
    return [derived(NONE, bits.copy, source) for bits in changed]
