"""Loads that transpose small matrices between the lanes of a wave."""

from __future__ import annotations

from functools import cache

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.operations import Operation
from wavesmith.isa.transfers import bytes_moved, number_in
from wavesmith.machine.memory.access import Route, Transfer, Verb
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.memory import addresses
from wavesmith.machine.steps.memory.moves import carry_out
from wavesmith.machine.steps.memory.operands import registers_of, target_of
from wavesmith.machine.steps.step import Step
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arrays import Words

_ROW, _WMMA_LANES = 16, 32
_RUNS = {16: 8, 8: 4, 6: 4, 4: 8}  # by the bits of an element. Those of 6 and 4 are as in AMD's rocjitsu


def _in_rows(count: int, width: int) -> Offsets:
    """Sixteen lanes load a matrix with rows of sixteen elements, in order, and each gets a column."""
    lane, element = np.ogrid[:width, :count]
    return np.asarray((lane - lane % _ROW) * count + element * _ROW + lane % _ROW)


def _in_runs(count: int, run: int, lanes: int) -> Offsets:
    """Each lane gets the same element of `count` lanes. Those lie in runs, and two such matrices take turns."""
    lane, element = np.ogrid[:lanes, :count]
    loader = lane - lane % (2 * count) + (element // run * 2 + lane // count % 2) * run + element % run
    return np.asarray(loader * count + lane % count)


def _origins(count: int, bits: int, width: int, is_for_mfma: bool) -> Offsets:
    """For each lane and each of its elements, which of all the wave's loaded elements it gets."""
    if is_for_mfma:
        return _in_runs(count, _RUNS[bits], width) if bits == 6 else _in_rows(count, width)
    # Only 32 lanes load. In wave64, the upper ones get the second half of what the lower ones would.
    return np.concatenate(np.split(_in_runs(count, _RUNS[bits], _WMMA_LANES), width // _WMMA_LANES, axis=1))


@cache
def _route(bits: int, size: int, width: int, is_for_mfma: bool) -> Route:
    origins = _origins(8 * size // bits, bits, width, is_for_mfma)
    if bits % 8:
        origins = origins[..., None] * bits + np.arange(bits)

    def arrange(words: Words) -> Words:
        loaded = np.ascontiguousarray(words.transpose(1, 2, 0)).reshape(words.shape[1], -1).view(np.uint8)
        if bits % 8:
            picked = np.unpackbits(loaded, axis=1, bitorder="little").take(origins.ravel(), axis=1)
            picked = np.packbits(picked, axis=1, bitorder="little")
        else:
            picked = loaded.view(f"u{bits // 8}").take(origins.ravel(), axis=1)
        return picked.view(np.uint32).reshape(len(loaded), width, -1).transpose(2, 0, 1)

    return Route(arrange)


def plan(instruction: Instruction, operation: Operation) -> Step:
    target, size, bits = target_of(instruction), bytes_moved(operation), number_in(operation)
    is_for_mfma = target.has(Feature.ACCUMULATOR_REGISTERS)
    where, route = addresses.where_of(instruction, size), _route(bits, size, target.wave, is_for_mfma)
    destinations, addressing = registers_of(instruction, "vdst"), addresses.addressing(instruction)
    loaders = None if is_for_mfma or target.wave == _WMMA_LANES else np.arange(target.wave) < _WMMA_LANES
    # The manuals draw no layout below 8 bits, and rocjitsu departs from the one that they draw for global memory.
    is_uncertain = bits < 8 or (bits == 8 and not instruction.traits & traits.DS)

    def step(waves: Waves) -> None:
        # All lanes take part, unless none does. Most manuals leave it open what a partial EXEC does.
        lanes, loading = None, loaders
        if waves.active is not None:
            lanes = np.asarray(waves.active.any(1, keepdims=True))
            loading = lanes if loaders is None else lanes & loaders
            if (waves.active != lanes).any():
                waves.note_inexact()
        if is_uncertain:
            waves.note_inexact()
        carry_out(waves, Transfer(where(waves, Verb.LOAD, loading), destinations, route, lanes, addressing))

    return step
