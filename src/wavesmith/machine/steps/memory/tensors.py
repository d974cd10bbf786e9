"""Copies a tile of a tensor between memory and LDS, as a descriptor in scalar registers says."""

from __future__ import annotations

from math import gcd, prod
from typing import NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa.bit_fields import BitField
from wavesmith.isa.operations import Operation
from wavesmith.isa.transfers import WORD
from wavesmith.machine.memory import spaces
from wavesmith.machine.memory.access import Route, Transfer, Verb
from wavesmith.machine.memory.ports import OUT_OF_BOUNDS
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.memory import addresses
from wavesmith.machine.steps.memory.atomics import arrive
from wavesmith.machine.steps.memory.moves import carry_out
from wavesmith.machine.steps.memory.operands import registers_of
from wavesmith.machine.steps.step import Step
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arrays import Flags
from wavesmith.semantics.lds import TILE_FIELDS

_GROUPS = {"group0": 4, "group1": 8, "group2": 4, "group3": 4}  # with their words
_SECOND, _THIRD, _FOURTH = 128, 384, 512  # where those groups begin, in bits
_FIELDS = {name: BitField(_SECOND + 32 * word + part.offset, part.width) for name, (word, part) in TILE_FIELDS.items()}
_FIELDS |= {
    "is_valid": BitField(0, 2), "has_wide_rows": BitField(30, 1), "gathers": BitField(31, 1),
    "lds": BitField(32, 32), "address": BitField(64, 57), "type": BitField(126, 2),
    "arrives": BitField(_SECOND + 18, 1), "barrier": BitField(_SECOND + 32, 16),
    "extent0": BitField(_SECOND + 48, 32), "extent1": BitField(_SECOND + 80, 32), "extent2": BitField(_THIRD, 32),
    "extent3": BitField(_THIRD + 32, 32), "extent4": BitField(_FOURTH + 48, 32),
    "stride1": BitField(_SECOND + 160, 48), "stride2": BitField(_SECOND + 208, 48),
    "stride3": BitField(_THIRD + 64, 48), "stride4": BitField(_FOURTH, 48),
    "count3": BitField(_THIRD + 112, 16), "count4": BitField(_FOURTH + 80, 16),
}  # fmt: skip
_IMAGE = 2  # a descriptor of another type is ignored, which kernels use to cancel a load past their last tile
_LARGEST_CELL = 16
_MOST_CELLS = 1 << 20  # in one move, which bounds the memory that its addresses take


class _Tile(NamedTuple):
    """What waves must agree in to be served together."""

    element: int  # bytes
    counts: tuple[int, ...]  # of elements, from the innermost dimension on
    interval: int  # the bytes after which LDS is padded, or 0
    padding: int
    repeats_at: int | None  # the elements between repetitions in LDS, if the fourth dimension counts those
    row_bits: int  # of each of the rows' numbers, if it gathers


def _field(words: Offsets, part: BitField) -> Offsets:
    value, first = np.zeros_like(words[0]), part.offset // 32
    for word in range(first, (part.offset + part.width + 31) // 32):
        shift = 32 * word - part.offset
        value |= words[word] << shift if shift >= 0 else words[word] >> -shift
    return np.asarray(value & (1 << part.width) - 1)


def _tile(fields: dict[str, int], is_load: bool) -> _Tile:
    counts: tuple[int, ...] = fields["width"], fields["height"]
    interval = 2 * WORD << fields["interval"] if fields["pads"] and is_load else 0
    tile = _Tile(1 << fields["element"], counts, interval, WORD * (fields["padding"] + 1), None, 0)
    if fields["gathers"]:
        row_bits = 16 << fields["has_wide_rows"]
        return tile._replace(counts=(counts[0], min(counts[1], 256 // row_bits)), row_bits=row_bits)
    # A count of 0 says that the tile lacks the dimension, and then its extent means nothing.
    counts += (fields["depth"], fields["count3"], fields["count4"])
    if fields["iterates"]:
        return tile._replace(counts=(*counts[:3], fields["count3"] + 1), repeats_at=fields["extent3"])
    return tile._replace(counts=counts)


def _copy(waves: Waves, words: Offsets, fields: dict[str, Offsets], tile: _Tile, chosen: Flags, is_load: bool) -> None:
    counts, row = [max(count, 1) for count in tile.counts[1:]], tile.counts[0] * tile.element
    if row * prod(counts) > waves.launch.shape.lds:
        message = f"its tile has {row * prod(counts):,} bytes, and the workgroup's LDS {waves.launch.shape.lds:,}"
        waves.report(OUT_OF_BOUNDS, message, chosen, fields["lds"], (Verb.STORE if is_load else Verb.LOAD).value)
        return
    ends = np.minimum(fields["extent0"] * tile.element, row)
    cell = gcd(_LARGEST_CELL, row, tile.interval, *ends[chosen].tolist())
    total, chunk = row * prod(counts) // cell, max(_MOST_CELLS // waves.count, 1)
    for first in range(0, total, chunk):
        linear = cell * np.arange(first, min(first + chunk, total))[:, None, None]
        rest, column = np.divmod(linear, row)
        inside, elements = chosen & (column < ends), np.zeros_like(ends)
        for dimension, count in enumerate(counts, 1):
            rest, index = np.divmod(rest, count)
            if tile.row_bits:
                numbers = np.stack(
                    [_field(words, BitField(_THIRD + at * tile.row_bits, tile.row_bits)) for at in range(count)]
                )
                index = numbers[index[:, 0, 0]]
            elements = elements + index * fields[f"stride{dimension}"]
            if dimension == 3 and tile.repeats_at is not None:
                linear = linear + index * (tile.repeats_at * tile.element - row * prod(counts[:2]))
            elif tile.counts[dimension] or tile.row_bits:
                inside = inside & (index < fields[f"extent{dimension}"])
        in_memory = fields["address"] + elements * tile.element + column
        in_lds = fields["lds"] + linear + (linear // tile.interval * tile.padding if tile.interval else 0)
        if is_load:
            source = spaces.in_global(waves, Verb.LOAD, in_memory, inside, cell)
            destination = spaces.in_lds(waves, Verb.STORE, in_lds, chosen, cell)
        else:
            source = spaces.in_lds(waves, Verb.LOAD, in_lds, inside, cell)
            destination = spaces.in_global(waves, Verb.STORE, in_memory, inside, cell)
        carry_out(waves, Transfer(source, destination, Route(), None, addresses.addressing(waves.instruction)))


def plan(instruction: Instruction, operation: Operation) -> Step:
    groups = [(registers_of(instruction, name), count) for name, count in _GROUPS.items()]
    is_load = operation.name == "load_tile"
    shaping = [*TILE_FIELDS, "gathers", "has_wide_rows", "count3", "count4", "extent3"]

    def step(waves: Waves) -> None:
        absent = np.zeros((4, waves.count, 1), np.uint32)
        words = np.concatenate([waves.block(held[0], count) if held else absent for held, count in groups])
        words = words.astype(np.int64)
        fields = {name: _field(words, part) for name, part in _FIELDS.items()}
        is_valid, tiles = (fields["is_valid"] != 0) & (fields["type"] == _IMAGE), dict[_Tile, Flags]()
        shapes = np.hstack([fields[name] for name in shaping])
        for shape in np.unique(shapes[is_valid[:, 0]], axis=0):
            tile = _tile(dict(zip(shaping, shape.tolist(), strict=True)), is_load)
            tiles[tile] = tiles.get(tile, False) | is_valid & (shapes == shape).all(1, keepdims=True)
        for tile, chosen in tiles.items():
            if tile.counts[0] and (tile.counts[1] or not tile.row_bits):
                _copy(waves, words, fields, tile, chosen, is_load)
        if (arriving := is_valid & (fields["arrives"] != 0)).any():
            arrive(waves, spaces.in_lds(waves, Verb.ATOMIC, 8 * fields["barrier"][None], arriving, 8))

    return step
