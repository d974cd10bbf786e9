"""Numbers that lie side by side in words, the first in the lowest bits."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np

from wavesmith.semantics.arrays import Words


@cache
def elements_of(kind: str) -> tuple[str, int]:
    """The element type and the count of a type such as `f16x8`, or of a plain one."""
    element, _, count = kind.partition("x")
    return element, int(count or 1)


def unpacked(words: list[Words], width: int, count: int) -> Words:
    """The elements, along a new first axis. A constant is one word, which stands for all."""
    rows = np.stack(np.broadcast_arrays(*words))
    index, shift = np.divmod(np.arange(count, dtype=np.uint32) * width, 32)
    shift = shift.reshape(-1, *[1] * (rows.ndim - 1))
    elements: Words = rows.take(index, 0, mode="clip") >> shift
    if 32 % width:
        elements |= rows.take(index + 1, 0, mode="clip") << 32 - shift
    return elements & np.uint32((1 << width) - 1)


def packed(elements: Iterable[Words], width: int) -> list[Words]:
    """No element may have a bit set beyond its width."""
    words: list[Words] = []
    for position, element in enumerate(elements):
        shift = np.uint32(position * width % 32)
        if shift:
            words[-1] = words[-1] | element << shift
        else:
            words.append(element)
        if shift + width > 32:
            words.append(element >> np.uint32(32) - shift)
    return words


def with_byte(word: Words, index: Words | int, byte: Words) -> Words:
    shift = index * 8
    result: Words = word & ~(np.uint32(0xFF) << shift) | byte << shift
    return result
