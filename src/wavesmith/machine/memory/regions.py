"""Stretches of bytes, and where those of global memory lie."""

from __future__ import annotations

from enum import Enum
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from wavesmith.errors import Error

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]

# Each global region lies alone in the middle of a slot, so a stray address meets no other and shows its origin.
SLOT_BITS: Final = 38
_MOST_SLOTS: Final = 1 << 47 - SLOT_BITS  # a buffer resource holds 48 bits, and the highest is a sign
_PLACE_IN_SLOT: Final = (1 << SLOT_BITS - 1) + (1 << 28)
# An array starts one page below a multiple of 4 GiB. So a lost carry or a sign extension goes astray.
_PLACE_OF_ARRAY: Final = (1 << SLOT_BITS - 1) - 4096
# Flat addresses with these high words lie in LDS and in scratch.
SHARED_APERTURE, PRIVATE_APERTURE = 1 << 60, 2 << 60


class Space(Enum):
    GLOBAL = "memory"
    LDS = "LDS"
    SCRATCH = "scratch"


class Region:
    """A batch has all its LDS in one region, and all its scratch in another. `share` is the size of each one's part."""

    def __init__(self, name: str, data: Bytes, space: Space = Space.GLOBAL, share: int = 0) -> None:
        self.name, self.data, self.space, self.share = name, data, space, share
        self.address = 0  # in global memory
        self.is_writable = bool(data.flags.writeable)  # all of it
        self.writable = [range(len(data))] * self.is_writable
        self._cells: dict[int, NDArray[Any]] = {}

    def allow_writes_only_in(self, parts: list[range]) -> None:
        self.is_writable, self.writable = False, parts

    def allows_writes(self, offsets: Offsets, size: int) -> NDArray[np.bool_]:
        allowed = np.zeros(offsets.shape, np.bool_)
        for part in self.writable:
            allowed |= (offsets >= part.start) & (offsets <= part.stop - size)
        return allowed

    @property
    def refusal(self) -> str:
        """Of a write that it does not allow."""
        return f"a read-only part of {self.name}" if self.writable else f"{self.name}, which is read-only"

    def cells(self, size: int) -> NDArray[Any]:
        """An element of `size` bytes at every offset, so that one index moves all of a lane's data."""
        if size not in self._cells:
            kind = np.dtype(f"u{size}" if size in (1, 2, 4, 8) else f"V{size}")
            count = max(len(self.data) - size + 1, 0)
            self._cells[size] = np.ndarray(count, kind, self.data, strides=1)
        return self._cells[size]


class GlobalMemory:
    def __init__(self) -> None:
        self.regions: dict[int, Region] = {}  # by slot

    @property
    def next_address(self) -> int:
        return (len(self.regions) + 1 << SLOT_BITS) + _PLACE_IN_SLOT

    def add(self, name: str, data: Bytes, *, is_array: bool = False) -> Region:
        if len(self.regions) + 1 >= _MOST_SLOTS or len(data) > (1 << SLOT_BITS) - _PLACE_IN_SLOT:
            raise Error(f"there is no room for {name}: a launch takes {_MOST_SLOTS - 8} arrays of up to 127 GiB each")
        region = Region(name, data)
        region.address = self.next_address + (_PLACE_OF_ARRAY - _PLACE_IN_SLOT) * is_array
        self.regions[region.address >> SLOT_BITS] = region
        return region

    def describe(self, address: int, size: int) -> str:
        """Of an access that lies in no region."""
        near = min(
            self.regions.values(), key=lambda one: max(one.address - address, address - one.address - len(one.data))
        )
        if address < 1 << SLOT_BITS - 1:
            return f"{address:,} bytes from a null pointer" if address else "through a null pointer"
        if address >= 2**64 - (1 << SLOT_BITS - 1):
            return f"{2**64 - address:,} bytes before a null pointer"
        if address < near.address:
            return f"{near.address - address:,} bytes before {near.name}"
        beyond = address + size - near.address - len(near.data)
        return f"up to {beyond:,} bytes past the end of {near.name}, which has {len(near.data):,}"
