"""Finds the regions that addresses reach. A lane that reaches nothing is a fault.

Addresses have the three axes of `access`. Lanes are anything that broadcasts to them.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from wavesmith.isa.features import Feature
from wavesmith.isa.transfers import WORD
from wavesmith.machine.memory import scratch
from wavesmith.machine.memory.access import Place, Reach, Verb
from wavesmith.machine.memory.ports import OUT_OF_BOUNDS
from wavesmith.machine.memory.regions import PRIVATE_APERTURE, SHARED_APERTURE, SLOT_BITS, Offsets, Region
from wavesmith.machine.waves import Waves, lane_numbers
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import Flags


def both(lanes: Flags | None, others: Flags) -> Flags:
    return others if lanes is None else lanes & others


def word_steps(size: int) -> Offsets:
    """Splits an access into parts of a word."""
    return np.arange(0, size, WORD)[:, None, None]


def _report(waves: Waves, verb: Verb, guilty: Flags, addresses: Offsets, describe: Callable[[int], str]) -> None:
    if guilty.any():
        first = np.take_along_axis(addresses, guilty.argmax(0)[None], 0)[0]
        lanes = np.asarray(guilty.any(0))
        waves.report(OUT_OF_BOUNDS, f"it {verb.value} {describe(int(first[lanes][0]))}", lanes, first, verb.value)


def _places(region: Region, offsets: Offsets, lanes: Flags) -> list[Place]:
    return [Place(region, offsets * lanes, lanes)] if lanes.any() else []


def in_global(waves: Waves, verb: Verb, addresses: Offsets, lanes: Flags | None, size: int) -> Reach:
    if lanes is not None:
        lanes = np.broadcast_to(lanes, addresses.shape)
    memory, used = waves.launch.memory, addresses if lanes is None else addresses[lanes]
    if not used.size:
        return Reach([], addresses.shape, size)
    lowest, highest = int(used.min()), int(used.max())
    region = memory.regions.get(lowest >> SLOT_BITS)
    is_inside = region and region.address <= lowest and highest + size <= region.address + len(region.data)
    if region and is_inside and (verb is Verb.LOAD or region.is_writable):
        offsets = addresses - region.address
        return Reach([Place(region, offsets if lanes is None else offsets * lanes, lanes)], addresses.shape, size)

    stray, places = np.ones(addresses.shape, np.bool_) if lanes is None else lanes.copy(), []
    if (private := stray & scratch.is_in_window(addresses)).any():
        if size > WORD and len(addresses) == 1 and verb is not Verb.ATOMIC:
            return in_global(waves, verb, addresses + word_steps(size), lanes, WORD)
        owners, offsets = scratch.from_window(waves.batch, waves.numbers, addresses)
        places += in_scratch(waves, verb, offsets, private, size, owners).places
        stray &= ~private
    for region in filter(None, map(memory.regions.get, np.unique(addresses[stray] >> SLOT_BITS).tolist())):
        offsets = addresses - region.address
        inside = stray & (offsets >= 0) & (offsets <= len(region.data) - size)
        stray &= ~inside
        allowed = inside if verb is Verb.LOAD else inside & region.allows_writes(offsets, size)
        places += _places(region, offsets, allowed)
        _report(waves, verb, inside & ~allowed, addresses, lambda at: memory.regions[at >> SLOT_BITS].refusal)
    _report(waves, verb, stray, addresses, lambda address: memory.describe(address % 2**64, size))
    return Reach(places, addresses.shape, size)


def _in_share(
    waves: Waves, verb: Verb, region: Region, owners: Offsets, addresses: Offsets, lanes: Flags | None, size: int
) -> Reach:
    """Each owner has a share of the region, and its addresses count from there."""
    offsets = addresses + owners * region.share
    last, unsigned = region.share - size, addresses.view(f"u{addresses.itemsize}")
    if int(unsigned.max()) <= last:
        lanes = None if lanes is None else np.broadcast_to(lanes, offsets.shape)
        return Reach([Place(region, offsets, lanes)] if lanes is None or lanes.any() else [], offsets.shape, size)
    addresses = np.broadcast_to(addresses, offsets.shape)
    inside = (addresses >= 0) & (addresses <= last)

    def describe(address: int) -> str:
        whose = f"the {'workgroup' if region is waves.batch.lds else 'lane'}'s {region.name}"
        if (address := (address + 2**31 & ONES) - 2**31 if address <= ONES else address) < 0:
            return f"{-address:,} bytes before {whose}"
        return f"up to {address - last:,} bytes past the end of {whose}, which has {region.share:,}"

    _report(waves, verb, both(lanes, ~inside), addresses, describe)
    return Reach(_places(region, offsets, both(lanes, inside)), offsets.shape, size)


def in_lds(waves: Waves, verb: Verb, addresses: Offsets, lanes: Flags | None, size: int) -> Reach:
    return _in_share(waves, verb, waves.batch.lds, waves.batch.group_of[waves.rows, None], addresses, lanes, size)


def in_scratch(
    waves: Waves, verb: Verb, addresses: Offsets, lanes: Flags | None, size: int, owners: Offsets | None = None
) -> Reach:
    """The owners are lanes, numbered through the batch. Unless they are given, each lane reaches its own scratch."""
    if owners is None:
        owners = waves.numbers[:, None] * waves.width + lane_numbers(waves.width)
    return _in_share(waves, verb, waves.batch.scratch, owners, addresses, lanes, size)


def in_flat(waves: Waves, verb: Verb, addresses: Offsets, lanes: Flags | None, size: int) -> Reach:
    if int(addresses.max()) < min(SHARED_APERTURE, PRIVATE_APERTURE):
        return in_global(waves, verb, addresses, lanes, size)
    owners, low = None, addresses & ONES
    is_shared, is_private = addresses - low == SHARED_APERTURE, addresses - low == PRIVATE_APERTURE
    if waves.launch.target.has(Feature.GLOBALLY_ADDRESSED_SCRATCH):
        is_private, owners = scratch.from_aperture(waves.batch, addresses)
    reach = in_global(waves, verb, addresses, both(lanes, ~(is_shared | is_private)), size)
    if reach.size != size:  # it went word by word
        low, size = low + word_steps(size), WORD
    if is_shared.any():
        reach.places.extend(in_lds(waves, verb, low, both(lanes, is_shared), size).places)
    if is_private.any():
        low = low + scratch.displacement(waves.batch, waves.numbers)
        reach.places.extend(in_scratch(waves, verb, low, both(lanes, is_private), size, owners).places)
    return reach
