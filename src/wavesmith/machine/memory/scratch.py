"""The ways in which addresses name scratch. The region itself holds each lane's bytes together.

The hardware interleaves the words of a wave's lanes. A kernel sees that only through the pointer that it gets for
a buffer resource or for flat_scratch. That pointer leads to a window, in which the waves of a batch follow each other.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.isa import registers
from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Target
from wavesmith.isa.transfers import WORD
from wavesmith.machine.batch import Batch
from wavesmith.machine.memory.regions import PRIVATE_APERTURE, SLOT_BITS, Offsets
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import Flags

_WINDOW_BITS: Final = SLOT_BITS - 2
WINDOW: Final = 7 << _WINDOW_BITS - 1  # in the middle of the last quarter of the slot that no region has
_SWIZZLED, _ADDS_LANE, _UNCHECKED, _NO_RANGE_CHECK = 1 << 31, 1 << 23, ONES, 2 << 28
_FLAT_SCRATCH: Final = registers.lowest(registers.FLAT_SCRATCH)
# Where scratch is addressed globally, the bits of a flat address are: 6 of the aperture, a 0, 5 of the lane, 20 that we
# use for the wave, and 32 of the offset.
_APERTURE_SHIFT, _LANE_SHIFT, _WAVE_MASK = 58, 52, (1 << 20) - 1


def resource(target: Target, width: int) -> list[int]:
    """The private segment buffer."""
    flags = _ADDS_LANE | width.bit_length() - 4 << 21 | _NO_RANGE_CHECK * target.has(Feature.SELECTED_RANGE_CHECKS)
    return [WINDOW & ONES, WINDOW >> 32 | _SWIZZLED, _UNCHECKED, flags]


def wave_offsets(batch: Batch, numbers: Offsets) -> Offsets:
    return numbers[:, None] * (batch.launch.shape.wave * batch.scratch.share)


def is_in_window(addresses: Offsets) -> Flags:
    return np.asarray(addresses >> _WINDOW_BITS == WINDOW >> _WINDOW_BITS)


def from_window(batch: Batch, numbers: Offsets, addresses: Offsets) -> tuple[Offsets, Offsets]:
    """The lane of these waves that owns each address, and the offset in its scratch."""
    width = batch.launch.shape.wave
    words, within = np.divmod(addresses - (WINDOW + wave_offsets(batch, numbers)), WORD)
    rows, lanes = np.divmod(words, width)
    return numbers[:, None] * width + lanes, rows * WORD + within


def displacement(batch: Batch, numbers: Offsets) -> Offsets | int:
    """What flat_scratch adds to a lane's offset. It is 0 if the kernel has set that register as the ABI says."""
    if batch.launch.target.has(Feature.ARCHITECTED_FLAT_SCRATCH):
        return 0
    low, high = batch.scalars[_FLAT_SCRATCH : _FLAT_SCRATCH + 2, numbers].astype(np.int64)
    base: Offsets = high << 32 | low
    return (base - WINDOW - wave_offsets(batch, numbers)) // batch.launch.shape.wave


def _first_wave(batch: Batch) -> int:
    return batch.workgroups.start * batch.launch.shape.waves


def flat_bases(batch: Batch) -> Offsets:
    """What each wave reads as src_flat_scratch_base."""
    return PRIVATE_APERTURE + ((_first_wave(batch) + np.arange(batch.size)[:, None] & _WAVE_MASK) << 32)


def from_aperture(batch: Batch, addresses: Offsets) -> tuple[Flags, Offsets]:
    """Which of these flat addresses lie in the scratch of the batch, and the lanes that own them."""
    width, waves = batch.launch.shape.wave, (addresses >> 32) - _first_wave(batch) & _WAVE_MASK
    is_private = (addresses >> _APERTURE_SHIFT == PRIVATE_APERTURE >> _APERTURE_SHIFT) & (waves < batch.size)
    return is_private, (waves * width + (addresses >> _LANE_SHIFT) % width) * is_private
