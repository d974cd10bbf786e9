"""D = A * B + C, for many waves at once.

Each wave's product is a BLAS call of its own, with one shape and one order of memory, so that its bits do not depend on
the waves beside it. Integers go the same way: float32 holds any sum of 128 products of bytes exactly.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache, lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from wavesmith.semantics.arrays import ARRAYS, Words
from wavesmith.semantics.matrices import operands
from wavesmith.semantics.matrices.operands import Read
from wavesmith.semantics.matrices.plans import Element, Factor, Integer, Product
from wavesmith.semantics.numeric import formats
from wavesmith.semantics.numeric.formats import Bits, Floats, Format
from wavesmith.semantics.sources import fetch

_KEEPS_F32_INPUTS, _SATURATES = 1 << 4, 1 << 23  # in MODE
_XF32_BITS: Final = 0xFFFFE000
_INT32: Final = np.iinfo(np.int32)


@cache
def _table(element: Element, flush: bool) -> NDArray[np.float32]:
    """The value of each pattern of a narrow element."""
    bits = np.arange(1 << element.width, dtype=np.uint32)
    if isinstance(element, Format):
        return formats.decode(bits, element, flush).astype(np.float32)
    sign = element.is_signed << element.width - 1
    return (bits ^ sign).astype(np.float32) - sign


def _decoded(product: Product, factor: Factor, read: Read, flush: bool) -> Floats:
    words, element = operands.gathered(read, factor.registers, factor.words), factor.element
    if factor.signs:
        words ^= np.resize(np.array(factor.signs, np.uint32), words.shape[-1])
    if isinstance(element, Format) and element.width >= 32:
        if product.is_reduced:
            words = np.where(np.isnan(words.view(np.float32)), words, words & _XF32_BITS)
        return formats.decode(operands.fields(words, element.width), element, flush)
    table, codes = _table(element, flush), operands.fields(words, element.width)
    # BLAS is twice as quick on a B that lies row by row in memory. "wrap" spares the check of the bounds.
    return table.take(codes.mT, mode="wrap").mT if factor is product.b else table.take(codes, mode="wrap")


class _Recent:
    """The bytes that a factor's registers held when it was last decoded, and its values."""

    found: tuple[bytes, Floats] | None = None


@lru_cache(16)
def _recent(_reading: Hashable, _flush: bool) -> _Recent:
    return _Recent()


def _factor(product: Product, factor: Factor, read: Read, mode: int) -> Floats:
    """By wave, block, row and k. Kernels use each factor in several products, and to decode costs more than those."""
    flush = product.flushes or (product.follows_denormal_mode and not mode & _KEEPS_F32_INPUTS)
    recent, held = _recent(factor.reading, flush), read(*factor.registers).tobytes()
    if (found := recent.found) is None or found[0] != held:
        found = recent.found = held, _decoded(product, factor, read, flush)
    values = found[1]
    if factor.scales is None:
        return values
    # Doubles, since the scale of one factor may leave the range of float32 and that of the other come back.
    scales = formats.values_of(factor.scale_format).take(operands.small_numbers(read, factor.scales)).astype(np.float64)
    return (values.reshape(*scales.shape, -1) * scales[..., None]).reshape(values.shape)


def _multiplied(product: Product, a: Floats, b: Floats, read: Read) -> Floats:
    """By wave, block, row and column."""
    if product.indices is None:
        return a @ b.swapaxes(-1, -2)
    # Each element of A picks its row of B. To fill A up with zeros would make a NaN of an infinity that nothing picks.
    waves, depth = len(a), b.shape[-1]
    picked = operands.small_numbers(read, product.indices) + np.arange(a.shape[-1]) // 2 * 4
    picked += np.arange(waves).reshape(-1, 1, 1, 1) * depth
    rows = b.swapaxes(-1, -2).reshape(waves * depth, -1).take(picked, axis=0)
    return (a[..., None, :] @ rows)[..., 0, :]


def _addend(product: Product, read: Read) -> Bits:
    """By item, wave and lane, or fit to be broadcast so."""
    if product.constant is None:
        return operands.items_of(read(*product.c.registers), product.c)
    bits = formats.joined(fetch(product.constant, ARRAYS, lambda register: read(register, 1)[0]))
    return bits & bits.dtype.type((1 << product.c.element.width) - 1)


def copies_differ(product: Product, read: Read) -> bool:
    """Whether the lanes that should repeat A and B fail to."""
    spans = (product.a.registers, product.b.registers) if product.is_replicated else ()
    return any((words[..., 16:] != words[..., :-16]).any() for words in (read(*span) for span in spans))


def multiply_add(product: Product, read: Read, mode: int, wave: int, room: Words | None = None) -> Words:
    """The words of `product.d.registers`. They may be put into `room`, even if that is one of the operands."""
    a, b = _factor(product, product.a, read, mode), _factor(product, product.b, read, mode)
    saturates = product.follows_overflow_mode and bool(mode & _SATURATES)
    if saturates:  # so that what overflows can be told from an infinity
        a = a.astype(np.float64)
    sums = operands.in_register_order(_multiplied(product, a, b, read), product, wave)
    bits, c, d = _addend(product, read), product.c.element, product.d.element
    if isinstance(c, Integer) or isinstance(d, Integer):
        if product.clamps or saturates:
            return (sums.astype(np.int64) + bits.view(np.int32)).clip(_INT32.min, _INT32.max).astype(np.uint32)
        return np.add(sums.astype(np.int32).view(np.uint32), bits, out=room)
    addend = formats.decode_narrow(formats.flushed(bits, c) if product.flushes else bits, c)
    addend = np.abs(addend) if product.takes_size_of_c else addend
    addend = -addend if product.negates_c else addend
    if d is formats.F32 and not saturates:
        if room is None:
            room = np.empty(sums.shape, np.uint32)
        np.add(sums, addend, out=room.view(np.float32))
        return formats.flushed(room, d) if product.flushes else room
    total = np.add(sums, addend, dtype=np.float64)
    return operands.words_of(formats.encode(total, d, saturate=saturates), product.d, read)
