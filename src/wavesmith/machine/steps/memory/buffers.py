"""Addresses that come from a buffer resource, and its range check."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Target
from wavesmith.isa.transfers import WORD
from wavesmith.machine.memory import spaces
from wavesmith.machine.memory.access import Reach, Verb
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.memory.operands import Where, number_reader, registers_of, target_of
from wavesmith.machine.waves import Waves, lane_numbers
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import Flags

_UNLIMITED = 1 << 62


class _Resources(NamedTuple):
    """Each field has a row for each wave."""

    base: Offsets
    stride: Offsets
    records: Offsets
    element: Offsets  # the bytes of a record that stay together when it is swizzled. 0 if it is not
    interleaved: Offsets  # how many records are swizzled together
    adds_lane: Offsets
    check: Offsets  # selects among the target's range checks


class _Limits(NamedTuple):
    """An access is in range while its index, and the end of its offset, do not exceed these."""

    last_index: Offsets | int
    end: Offsets


def _bits(word: Offsets, low: int, count: int) -> Offsets:
    return word >> low & (1 << count) - 1


def _gcn_fields(words: Offsets, is_formatted: bool) -> _Resources:
    adds_lane = _bits(words[3], 23, 1)
    # With the lane as its index, a plain access takes the data format as more bits of the stride.
    stride = _bits(words[1], 16, 14) | _bits(words[3], 15, 4) * adds_lane * (not is_formatted) << 14
    base, interleaved = _bits(words[1], 0, 16) << 32 | words[0], 8 << _bits(words[3], 21, 2)
    return _Resources(base, stride, words[2], _bits(words[1], 31, 1) * WORD, interleaved, adds_lane, adds_lane)


def _checking_fields(words: Offsets, _: bool) -> _Resources:
    return _gcn_fields(words, True)._replace(check=_bits(words[3], 28, 2))


def _selecting_fields(words: Offsets, is_formatted: bool) -> _Resources:
    element = np.array([0, 4, 8, 16])[_bits(words[1], 30, 2)]
    return _checking_fields(words, is_formatted)._replace(element=element)


def _wide_fields(words: Offsets, _: bool) -> _Resources:
    base = _bits(words[1], 0, 25) << 32 | words[0]
    records = _bits(words[3], 0, 6) << 39 | words[2] << 7 | words[1] >> 25
    stride = _bits(words[3], 12, 14) * np.array([1, 4, 8, 32])[_bits(words[3], 26, 2)]
    element, none = _bits(words[3], 28, 1) * 16, np.zeros_like(base)
    return _Resources(base, stride, records, element, none + 32, none, _bits(words[3], 29, 1))


def _gcn_limits(one: _Resources, index: Offsets | None, scalar: Offsets | int) -> _Limits:
    """The manuals leave out the scalar offset and the size, but the hardware counts both. Scratch is not checked."""
    end = np.where(one.adds_lane | one.element, _UNLIMITED, one.records - scalar)
    if index is None:
        return _Limits(_UNLIMITED, end)
    is_structured = (one.stride != 0) & (one.adds_lane == 0)
    return _Limits(np.where(is_structured, one.records - 1, _UNLIMITED), np.where(is_structured, _UNLIMITED, end))


def _selecting_limits(one: _Resources, _: Offsets | None, scalar: Offsets | int) -> _Limits:
    check = np.where((one.check == 3) & (one.element != 0) & (one.stride != 0), 0, one.check)
    unless_empty = np.where(one.records, _UNLIMITED, -1)
    end = np.choose(check, [one.stride, unless_empty, unless_empty, one.records - scalar])
    return _Limits(np.where(check < 2, one.records - 1, _UNLIMITED), end)


def _wide_limits(one: _Resources, index: Offsets | None, scalar: Offsets | int) -> _Limits:
    end = one.records if index is None else one.records - index * one.stride
    end = np.where(one.check, np.minimum(end, one.stride), end) - scalar
    return _Limits(_UNLIMITED, np.where(one.element, _UNLIMITED, end))


class _Layout(NamedTuple):
    fields: Callable[[Offsets, bool], _Resources]
    limits: Callable[[_Resources, Offsets | None, Offsets | int], _Limits]
    is_wide: bool = False  # it counts records in bytes whatever the stride, and swizzles the scalar offset too


def _layout_of(target: Target) -> _Layout:
    if target.has(Feature.WIDE_BUFFER_RESOURCES):
        return _Layout(_wide_fields, _wide_limits, True)
    if target.has(Feature.SELECTED_RANGE_CHECKS):
        return _Layout(_checking_fields if target.has(Feature.SWIZZLED_WORDS) else _selecting_fields, _selecting_limits)
    return _Layout(_gcn_fields, _gcn_limits)


@lru_cache(64)
def _decoded(layout: _Layout, words: bytes, is_formatted: bool) -> tuple[_Resources, bool, bool]:
    """With whether any adds the lane, and whether any is swizzled."""
    one = layout.fields(np.frombuffer(words, np.uint32).reshape(4, -1, 1).astype(np.int64), is_formatted)
    return one, bool(one.adds_lane.any()), bool(one.element.any())


def _swizzled(one: _Resources, index: Offsets, offsets: Offsets) -> Offsets:
    group, member = np.divmod(index, one.interleaved)
    piece, within = np.divmod(offsets, np.maximum(one.element, 1))
    mixed = (group * one.stride + piece * one.element) * one.interleaved + member * one.element + within
    return np.where(one.element, mixed, index * one.stride + offsets)


def _checked(waves: Waves, verb: Verb, lanes: Flags | None, inside: Flags) -> Flags:
    if verb is not Verb.LOAD:
        waves.launch.dropped_stores += int(spaces.both(lanes, ~inside).any(0).sum())
    return spaces.both(lanes, inside)


def where_of(instruction: Instruction, size: int, *, is_formatted: bool = False) -> Where:
    """A formatted access or an atomic is in range or out of it as a whole, and any other word by word."""
    target, (resource, *_) = target_of(instruction), registers_of(instruction, "srsrc")
    layout, address = _layout_of(target), registers_of(instruction, "vaddr")
    index_register = address[0] if instruction.field("idxen") else None
    offset_register = address[-1] if instruction.field("offen") else None
    immediate, scalar_of = instruction.field("offset"), number_reader(instruction, "soffset")

    def where(waves: Waves, verb: Verb, lanes: Flags | None) -> Reach:
        one, adds_lane, is_swizzled = _decoded(layout, waves.block(resource, 4).tobytes(), is_formatted)
        index = None if index_register is None else waves.read(index_register).astype(np.int64)
        if offset_register is None:
            offsets = np.full((1, waves.count, waves.width), immediate)
        else:
            offsets = waves.read(offset_register).astype(np.int64)[None]
            offsets += immediate
        scalar, part = scalar_of(waves), size if is_formatted or verb is Verb.ATOMIC else min(size, WORD)
        limits = layout.limits(one, index, scalar)
        if adds_lane:
            index = one.adds_lane * lane_numbers(waves.width) + (0 if index is None else index)
        inside = offsets <= limits.end - size
        is_ragged = size > part and not inside.all() and (inside != (offsets <= limits.end - part)).any()
        moved = size
        if is_ragged or (is_swizzled and size > part and ((one.element > 0) & (one.element < size)).any()):
            offsets, moved = offsets + spaces.word_steps(size), part
            inside = offsets <= limits.end - part
        if not isinstance(limits.last_index, int):
            inside &= (0 if index is None else index) <= limits.last_index
        if not inside.all():
            lanes = _checked(waves, verb, lanes, inside)
        if is_swizzled:
            # A frame index may be negative until the immediate is added.
            offsets, scalar = (offsets + scalar, 0) if layout.is_wide else (offsets & ONES, scalar)
            offsets = _swizzled(one, np.zeros_like(one.base) if index is None else index, offsets)
        elif index is not None:
            offsets += index * one.stride
        offsets += one.base + scalar
        return spaces.in_global(waves, verb, offsets, lanes, moved)

    return where


def scalar_reach(waves: Waves, verb: Verb, resource: int, offsets: Offsets, size: int) -> Reach:
    layout = _layout_of(waves.launch.target)
    one, _, _ = _decoded(layout, waves.block(resource, 4).tobytes(), True)
    end, lanes = one.records if layout.is_wide else one.records * np.maximum(one.stride, 1), None
    if (offsets + size > end).any():
        if size > WORD and verb is not Verb.ATOMIC:
            offsets, size = offsets + spaces.word_steps(size), WORD
        lanes = _checked(waves, verb, None, offsets < end)
    return spaces.in_global(waves, verb, (one.base & -min(size, WORD)) + offsets, lanes, size)
