"""Tells the accesses to flags from those to data. Nothing in an instruction says which it is."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Operation
from wavesmith.machine.memory.access import Access
from wavesmith.program import Program
from wavesmith.semantics.arrays import Flags

_LONGEST_POLL: Final = 64  # instructions
_LONGEST_APPROACH: Final = 128  # instructions from a guess to its swap. Unoptimised code takes about 100
_WIDEST_FLAG: Final = 8  # bytes
_FEW_LANES: Final = 4
_WORK: Final = traits.STORE | traits.MFMA | traits.WMMA | traits.LDS_DMA


def polls_in(program: Program) -> dict[int, bool]:
    """The loads that a short loop repeats at one address, each with whether the loop invalidates a cache."""
    found: dict[int, bool] = {}
    for end, branch in enumerate(program.instructions):
        if (offset := branch.branch_offset) is not None and offset < 0:
            start = program.addresses.first_from(program.addresses[end] + branch.size + offset)
            body = program.instructions[start:end] if end - start <= _LONGEST_POLL else []
            if not any(one.traits & _WORK and not one.traits & traits.CACHE_CONTROL for one in body):
                written = 0
                for one in body:
                    written |= one.writes & ~registers.EXEC
                refreshes = any(one.traits & traits.CACHE_CONTROL for one in body)
                loads = [(at, one) for at, one in enumerate(body, start) if one.traits & traits.LOAD]
                found |= {at: refreshes for at, one in loads if not one.reads & written}
    return found


def guesses_in(program: Program) -> Flags:
    """For each position, whether a load there may fetch the first guess of a compare-and-swap loop.

    Compilers use a plain load for that. A stale value only costs the loop another round.
    """
    found, start = np.zeros(len(program.instructions), np.bool_), 0
    for position, one in enumerate(program.instructions):
        if one.traits & (traits.BARRIER | traits.END):
            start = position
        elif isinstance(operation := one.opcode.operation, Operation) and operation.name.endswith("compare_swap"):
            found[max(start, position - _LONGEST_APPROACH) : position] = True
    return found


def is_single(access: Access) -> bool:
    """Whether each wave goes to one small word, or has only a few lanes at work."""
    offsets, lanes = access.offsets, access.lanes
    if access.size * len(offsets) > _WIDEST_FLAG:
        return False
    if lanes is None:
        return bool((offsets == offsets[:, :, :1]).all())
    first = np.take_along_axis(offsets, lanes.argmax(2)[..., None], 2)
    return bool((((offsets == first) | ~lanes).all(2) | (lanes.sum(2) <= _FEW_LANES)).all())


def words_of(access: Access) -> list[list[int]]:
    """Each row of the waves with each offset that it uses, in the order in which they take effect."""
    keys = np.arange(access.offsets.shape[1])[:, None] << 40 | access.offsets
    distinct = np.unique(keys if access.lanes is None else keys[access.lanes])
    pairs: list[list[int]] = np.stack([distinct >> 40, distinct & (1 << 40) - 1], 1).tolist()
    return pairs
