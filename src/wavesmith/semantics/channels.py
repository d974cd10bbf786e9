"""Converts between the formats of buffer elements and the channels that registers hold."""

from __future__ import annotations

import re
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavesmith.semantics.arrays import Words

Numbers = NDArray[Any]
_ONE, _FIRST_CHANNEL = 1, 4  # as selects
_HALF_BITS = 15  # of f16 without its sign. The floats of 10 and 11 bits are its highest ones


class Held(NamedTuple):
    """How the registers hold the channels."""

    channels: int
    bits: int  # of each
    is_high: bool  # the only one is the high half


class Format(NamedTuple):
    widths: tuple[int, ...]  # of the channels, from the lowest bits on
    kind: str

    @property
    def size(self) -> int:
        return sum(self.widths) // 8

    @property
    def is_integer(self) -> bool:
        return self.kind.endswith("INT")

    def rounds(self, held: Held, is_load: bool) -> bool:
        """Whether a value may change on its way, for which the manuals give no rule."""
        source, destination = (max(self.widths), held.bits) if is_load else (held.bits, min(self.widths))
        return source > destination or self.kind.endswith(("NORM", "SCALED"))

    def fields(self) -> list[tuple[int, int]]:
        return list(zip(accumulate(self.widths, initial=0), self.widths, strict=False))


@cache
def format_of(name: str) -> Format | None:
    """Such as `2_10_10_10_UNORM`, which names the highest bits first."""
    if not (found := re.fullmatch(r"((?:\d+_)+)([US](?:NORM|SCALED|INT)|FLOAT)", name)):
        return None
    widths = tuple(map(int, found[1].split("_")[-2::-1]))
    return None if found[2] == "FLOAT" and min(widths) < 10 else Format(widths, found[2])


def _range(kind: str, width: int) -> tuple[int, int]:
    return (-(1 << width - 1), (1 << width - 1) - 1) if kind.startswith("S") else (0, (1 << width) - 1)


def _signed(bits: Numbers, width: int) -> Numbers:
    return (bits ^ 1 << width - 1) - (1 << width - 1)


def _float(bits: Numbers, width: int) -> Numbers:
    if width == 32:
        return bits.astype(np.uint32).view(np.float32)
    return (bits << max(_HALF_BITS - width, 0)).astype(np.uint16).view(np.float16)


def _float_bits(values: Numbers, width: int) -> Numbers:
    if width == 32:
        return values.astype(np.float32).view(np.uint32).astype(np.int64)
    bits = values.astype(np.float16).view(np.uint16).astype(np.int64)
    return bits if width == 16 else np.where(values < 0, 0, bits & 0x7FFF) >> _HALF_BITS - width


def _decoded(bits: Numbers, kind: str, width: int) -> Numbers:
    if kind == "FLOAT":
        return _float(bits, width)
    values = _signed(bits, width) if kind.startswith("S") else bits
    return np.maximum(values / _range(kind, width)[1], -1) if kind.endswith("NORM") else values


def _encoded(values: Numbers, kind: str, width: int) -> Numbers:
    if kind == "FLOAT":
        return _float_bits(values, width)
    lowest, highest = _range(kind, width)
    values = np.nan_to_num(values.astype(np.float64))
    values = np.rint(np.clip(values, -1, 1) * highest) if kind.endswith("NORM") else values
    return np.asarray(np.clip(values, lowest, highest).astype(np.int64) & (1 << width) - 1)


def _packed(fields: list[tuple[int, Numbers]]) -> Words:
    words = np.zeros((fields[-1][0] // 32 + 1, *fields[0][1].shape), np.uint32)
    for offset, bits in fields:
        words[offset // 32] |= (bits << offset % 32).astype(np.uint32)
    return words


def _field(words: Words, offset: int, width: int) -> Numbers:
    return np.asarray(words[offset // 32].astype(np.int64) >> offset % 32 & (1 << width) - 1)


def loaded(form: Format, selects: tuple[int, ...], held: Held, words: Words) -> Words:
    zero = np.zeros(words.shape[1:], np.int64)
    present = [_decoded(_field(words, offset, width), form.kind, width) for offset, width in form.fields()]
    values = {_ONE: zero + 1, _FIRST_CHANNEL + 3: zero + 1} | dict(enumerate(present, _FIRST_CHANNEL))
    picked = [values.get(select, zero) for select in selects[: held.channels]]
    bits = [one & (1 << held.bits) - 1 if form.is_integer else _float_bits(one, held.bits) for one in picked]
    return _packed([((at + held.is_high) * held.bits, one) for at, one in enumerate(bits)])


def stored(form: Format, selects: tuple[int, ...], held: Held, words: Words) -> Words:
    """A channel that no register is selected for is written as 0."""
    bits = [_field(words, (at + held.is_high) * held.bits, held.bits) for at in range(held.channels)]
    given = [_decoded(one, form.kind if form.is_integer else "FLOAT", held.bits) for one in bits]
    values, zero = dict(zip(selects, given, strict=False)), np.zeros(words.shape[1:], np.int64)
    fields = enumerate(form.fields(), _FIRST_CHANNEL)
    return _packed([(offset, _encoded(values.get(at, zero), form.kind, width)) for at, (offset, width) in fields])
