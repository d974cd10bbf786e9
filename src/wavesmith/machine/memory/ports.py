"""Checks the addresses of an instruction, tells the observers, and moves the bytes. Nothing else touches a region."""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np

from wavesmith.machine.memory.access import Access, Verb
from wavesmith.machine.memory.regions import SLOT_BITS, Bytes, Offsets, Region
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arrays import Flags

OUT_OF_BOUNDS: Final = "run/out-of-bounds"


class Place(NamedTuple):
    """The lanes of an instruction that reach one region. See `Access`."""

    region: Region
    offsets: Offsets
    lanes: Flags | None


def in_global(waves: Waves, verb: Verb, addresses: Offsets, lanes: Flags | None, size: int) -> list[Place]:
    """A lane that reaches nothing is a fault. It reads 0, and its write is lost."""
    memory, used = waves.launch.memory, addresses if lanes is None else addresses[lanes]
    if not used.size:
        return []
    lowest, highest = int(used.min()), int(used.max())
    region = memory.regions.get(lowest >> SLOT_BITS)
    if region and region.address <= lowest and highest + size <= region.address + len(region.data):
        offsets = addresses - region.address
        places = [Place(region, offsets if lanes is None else offsets * lanes, lanes)]
    else:
        places, stray = [], np.ones(addresses.shape, np.bool_) if lanes is None else lanes.copy()
        for region in filter(None, map(memory.regions.get, np.unique(used >> SLOT_BITS).tolist())):
            offsets = addresses - region.address
            if (inside := stray & (offsets >= 0) & (offsets <= len(region.data) - size)).any():
                places.append(Place(region, offsets * inside, inside))
                stray &= ~inside
        if stray.any():
            message = f"it {verb.value} {memory.describe(int(addresses[stray][0]) % 2**64, size)}"
            waves.report(OUT_OF_BOUNDS, message, stray, addresses, verb.value)
    for place in places if verb is not Verb.LOAD else ():
        if not place.region.is_writable:
            guilty = np.ones(addresses.shape, np.bool_) if place.lanes is None else place.lanes
            message = f"it {verb.value} {place.region.name}, which is read-only"
            waves.report(OUT_OF_BOUNDS, message, guilty, addresses, verb.value)
    return [place for place in places if verb is Verb.LOAD or place.region.is_writable]


def load(waves: Waves, places: list[Place], shape: tuple[int, ...], size: int) -> Bytes:
    """The bytes of each lane make the last axis."""
    result = None if len(places) == 1 and places[0].lanes is None else np.zeros((*shape, size), np.uint8)
    for region, offsets, lanes in places:
        for observer in waves.observers:
            observer.accessed(waves, Access(Verb.LOAD, region, offsets, lanes, size))
        if result is None:
            return region.cells(size)[offsets].view(np.uint8).reshape(*shape, size)
        cells = result.view(region.cells(size).dtype)[..., 0]
        np.copyto(cells, region.cells(size)[offsets], where=True if lanes is None else lanes)
    assert result is not None
    return result


def store(waves: Waves, places: list[Place], data: Bytes) -> None:
    """Where lanes share an address, the last one wins."""
    size = data.shape[-1]
    for region, offsets, lanes in places:
        for observer in waves.observers:
            observer.accessed(waves, Access(Verb.STORE, region, offsets, lanes, size, data))
        cells = np.ascontiguousarray(data).view(region.cells(size).dtype)[..., 0]
        region.cells(size)[offsets if lanes is None else offsets[lanes]] = cells if lanes is None else cells[lanes]
        waves.launch.changes += 1
