"""Moves the elements of matrices between registers and arrays."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from wavesmith.semantics.arrays import Words
from wavesmith.semantics.matrices.layouts import Indices
from wavesmith.semantics.matrices.plans import Items, Product, Span, Sum
from wavesmith.semantics.numeric.formats import Bits, joined, split

Read = Callable[[int, int], Words]  # so many registers from the first on, by register, wave and lane
_HALF, _SHIFT = np.uint32(0xFFFF), np.uint32(16)


def gathered(read: Read, registers: Span, words: Indices) -> Words:
    """By wave, and then as `words` is shaped."""
    by_wave = read(*registers).transpose(1, 0, 2)
    return by_wave.reshape(len(by_wave), -1).take(words, axis=1, mode="clip")


def small_numbers(read: Read, items: Items) -> Indices:
    return gathered(read, items.registers, items.words) >> items.shifts & items.mask


def fields(words: Words, bits: int) -> Bits:
    """Splits the last axis into elements."""
    if bits % 8 == 0:
        return words.view(f"u{bits // 8}")
    # Three bytes hold a whole number of elements of 6 bits, and one byte of 4.
    size = 3 if bits == 6 else 1
    octets = words.view(np.uint8).reshape(*words.shape[:-1], -1, size).astype(np.uint32)
    whole = sum((octets[..., at] << 8 * at for at in range(1, size)), octets[..., 0])
    parts: Bits = np.stack([whole >> at & (1 << bits) - 1 for at in range(0, 8 * size, bits)], -1)
    return parts.reshape(*words.shape[:-1], -1)


def items_of(words: Words, matrix: Sum) -> Bits:
    """By item, wave and lane."""
    if matrix.element.width == 32:
        return words
    if matrix.element.width == 64:
        return joined([words[0::2], words[1::2]])
    halves = words & _HALF, words >> _SHIFT
    return _interleaved(*halves) if matrix.half is None else halves[matrix.half]


def words_of(items: Bits, matrix: Sum, read: Read) -> Words:
    if matrix.element.width == 32:
        return items
    if matrix.element.width == 64:
        return _interleaved(*split(items))
    if matrix.half is None:
        low, high = items[0::2], items[1::2]
    else:
        kept = items_of(read(*matrix.registers), matrix._replace(half=1 - matrix.half))
        low, high = (kept, items) if matrix.half else (items, kept)
    return low | high << _SHIFT


def _interleaved(even: Words, odd: Words) -> Words:
    return np.stack([even, odd], 1).reshape(-1, *even.shape[1:])


def in_register_order(result: np.ndarray, product: Product, wave: int) -> np.ndarray:
    """From wave, block, row and column to item, wave and lane."""
    if product.order is not None:
        result = result.reshape(len(result), -1, result.shape[-1]).take(product.order, axis=1)
    return result.reshape(len(result), -1, wave).transpose(1, 0, 2)


def undefined_results(product: Product, read: Read) -> Words:
    """`read` gives masks of the undefined bits of registers, and this gives them for `product.d.registers`.

    An element is undefined if its C is, or anything in its row of A or its column of B, with their scales and indices.
    """
    lines: list[np.ndarray] = []
    for factor, indices in ((product.a, product.indices), (product.b, None)):
        line = np.logical_or.reduce(gathered(read, factor.registers, factor.words), -1)
        for items in filter(None, (factor.scales, indices)):
            line |= small_numbers(read, items).any(-1)
        lines.append(line)
    wave = read(*product.a.registers).shape[-1]
    is_undefined = in_register_order(lines[0][..., :, None] | lines[1][..., None, :], product, wave)
    if product.constant is None:
        is_undefined = is_undefined | (items_of(read(*product.c.registers), product.c) != 0)
    width = product.d.element.width
    return words_of(is_undefined * np.array((1 << width) - 1, np.uint64 if width == 64 else np.uint32), product.d, read)
