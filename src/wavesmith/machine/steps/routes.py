"""The way that words take between lanes, and the patterns that an instruction's bits choose.

A route is a function of the registers and changes none, so an observer can send its own words along the same one.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Final, NamedTuple, TypeVar

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.step import UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arrays import Flags, Words
from wavesmith.semantics.sources import SHUFFLED

LANES: Final = np.arange(64, dtype=np.int64)[None, :]
ROW: Final = 16  # lanes
_OUTSIDE: Final = -1
Element = TypeVar("Element", bound=np.generic)


class Route(NamedTuple):
    sources: Offsets  # the lane that each reads. A single row holds for all waves
    fetched: Flags | None  # the lanes that get their source's word, where the others get 0. None if all do
    written: Flags | None  # None if all are

    def carry(self, words: Words) -> Words:
        moved = gather(words, self.sources)
        return moved if self.fetched is None else moved * self.fetched

    def reader(self, read: Callable[[int], Words]) -> Callable[[int], Words]:
        """Like `read`, and it knows the registers that a plan marks as shuffled."""
        return lambda register: self.carry(read(register - SHUFFLED)) if register >= SHUFFLED else read(register)


Router = Callable[[Waves], Route]


def gather(values: np.typing.NDArray[Element], sources: Offsets) -> np.typing.NDArray[Element]:
    if values.shape[1] == 1:
        return values
    return values.take(sources[0], axis=1) if len(sources) == 1 else np.take_along_axis(values, sources, 1)


def both(one: Flags | None, other: Flags | None) -> Flags | None:
    return one if other is None else other if one is None else one & other


def from_any(waves: Waves, sources: Offsets) -> Route:
    """Inactive lanes give their words too."""
    return Route(sources, None, waves.active)


def from_active(waves: Waves, sources: Offsets, zeroes: bool = True) -> Route:
    """A lane whose source is inactive reads 0 or, without `zeroes`, is not written."""
    if waves.active is None:
        return Route(sources, None, None)
    valid = gather(waves.active, sources)
    return Route(sources, valid, waves.active) if zeroes else Route(sources, None, waves.active & valid)


def _in_groups(selects: int, size: int) -> Offsets:
    """Each lane of a group of 4 or 8 has a field that names another."""
    return LANES & -size | selects >> (size.bit_length() - 1) * (LANES % size) & size - 1


def _dpp_sources(control: int) -> Offsets:
    if control < 0x100:
        return _in_groups(control, 4)
    count, row, place = control % ROW, LANES & -ROW, LANES % ROW
    with_count = {
        0x100: np.where(place + count < ROW, LANES + count, _OUTSIDE),  # row_shl
        0x110: np.where(place >= count, LANES - count, _OUTSIDE),  # row_shr
        0x120: row | (place - count) % ROW,  # row_ror
        0x150: row | count,  # row_share and row_newbcast
        0x160: LANES ^ count,  # row_xmask
    }
    fixed = {
        0x130: np.where(LANES < 63, LANES + 1, _OUTSIDE),  # wave_shl
        0x134: (LANES + 1) % 64,  # wave_rol
        0x138: LANES - 1,  # wave_shr
        0x13C: (LANES - 1) % 64,  # wave_ror
        0x140: LANES ^ 15,  # row_mirror
        0x141: LANES ^ 7,  # row_half_mirror
        0x142: row - 1,  # row_bcast:15
        0x143: (LANES & 32) - 1,  # row_bcast:31
    }
    if (sources := fixed.get(control, with_count.get(control - count))) is None:
        raise UnrunnableError("its DPP control is reserved")
    return sources


@lru_cache(4096)
def dpp(instruction: Instruction) -> Router:
    """Of src0."""
    if "dpp8" in instruction.opcode.modifiers.masks:
        eights = _in_groups(instruction.field("dpp8"), 8)
        route = from_any if instruction.field("fi") == 2 else from_active
        return lambda waves: route(waves, eights[:, : waves.width])
    assert instruction.opcode.target is not None
    lanes = LANES[:, : instruction.opcode.target.wave]
    sources = _dpp_sources(instruction.field("dpp_ctrl"))[:, : lanes.size]
    inside = None if (sources != _OUTSIDE).all() else sources != _OUTSIDE
    chosen = instruction.field("row_mask") >> lanes // ROW & instruction.field("bank_mask") >> lanes // 4 % 4 & 1
    enabled = None if chosen.all() else chosen != 0
    zeroes, takes_inactive = instruction.field("bound_ctrl"), instruction.field("fi")

    def router(waves: Waves) -> Route:
        valid, written = inside, both(enabled, waves.active)
        if waves.active is not None and not takes_inactive:
            valid = both(inside, gather(waves.active, sources))
        elif takes_inactive and inside is not None:
            waves.note_inexact()  # the manuals' table for this case contradicts their text on bound_ctrl
        return Route(sources, valid, written) if zeroes else Route(sources, None, both(written, valid))

    return router


def swizzle_sources(offset: int) -> Offsets:
    """Of ds_swizzle, which never crosses a group of 32 lanes."""
    low, middle, high = (offset >> shift & 31 for shift in (0, 5, 10))
    if offset >= 0xE000:  # the order of an FFT
        place = sum((LANES >> bit & 1) << 4 - bit for bit in range(5)) >> low.bit_count() | LANES & low
    elif offset >= 0xC000:  # a rotation
        place = LANES & low | LANES + (-middle if high & 1 else middle) & ~low
    elif offset >= 0x8000:
        place = _in_groups(offset, 4)
    else:
        place = (LANES & low | middle) ^ high
    return LANES & 32 | place & 31
