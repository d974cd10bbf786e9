"""Where an undefined value came from, packed into a number that travels with it, and the finding that tells of it.

From the top, it has the position of the instruction that first read the value, the lane of the batch that did, the kind
of place that it read, and the register or the address. 0 stands for bits that nothing has read yet.
"""

from __future__ import annotations

from typing import Final

import numpy as np
from numpy.typing import NDArray

from wavesmith.isa import registers
from wavesmith.machine.batch import FIRST_VECTOR
from wavesmith.machine.faults import Fault
from wavesmith.machine.memory.regions import Offsets, Space
from wavesmith.machine.waves import Waves, lane_numbers
from wavesmith.semantics.arrays import Flags

Origins = NDArray[np.uint64]

UNDEFINED_VALUE: Final = "run/undefined-value"
NO_ORIGIN: Final[Origins] = np.zeros((1, 1), np.uint64)
_POSITION, _LANE, _KIND = 40, 24, 22  # where the fields begin
_KINDS: Final = (Space.GLOBAL, None, Space.LDS, Space.SCRATCH)  # None is a register, and global memory is all defined


def read_here(waves: Waves, space: Space | None, places: Offsets | int, width: int) -> Origins:
    lanes = waves.numbers[:, None] * waves.width + lane_numbers(width)
    fields = waves.position << _POSITION | _KINDS.index(space) << _KIND | lanes << _LANE | places % (1 << _KIND)
    return np.asarray(fields, np.uint64)


def one_of_wave(origins: Origins, undefined: NDArray[np.generic]) -> Origins:
    """For a result that draws on many lanes, and on many registers if there is an axis for those."""
    found = np.where(undefined, origins, NO_ORIGIN)
    return np.asarray(found.reshape(-1, *found.shape[-2:]).max((0, 2))[:, None])


def report(waves: Waves, use: str, guilty: Flags, origins: Origins, action: str, at: Offsets | None = None) -> None:
    """One fault for each instruction that the guilty lanes got their values from. `use` begins its message."""
    shape = np.broadcast_shapes(guilty.shape, origins.shape, (waves.count, 1))
    rows, lanes = np.nonzero(np.broadcast_to(guilty, shape))
    found = np.broadcast_to(origins, shape)[rows, lanes]
    _, firsts, counts = np.unique(found >> np.uint64(_POSITION), return_index=True, return_counts=True)
    for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
        row, lane, origin = int(rows[first]), int(lanes[first]), int(found[first])
        address = None if at is None else int(np.broadcast_to(at, shape)[row, lane])
        wave = int(waves.numbers[row])
        witness = waves.batch.witness(waves.position, wave, lane if shape[1] > 1 else None, address, action)
        position, space, place = origin >> _POSITION, _KINDS[origin >> _KIND & 3], origin % (1 << _KIND)
        reader, its_lane = divmod(origin % (1 << _POSITION) >> _LANE, waves.width)
        if space:
            name, other = space.value, waves.batch.witness(position, reader, its_lane, place, "reads")
        else:
            name = registers.name_of(place)
            other = waves.batch.witness(position, reader, its_lane if place >= FIRST_VECTOR else None, None, "reads")
        message = f"{use} comes from {name}{'' if space else ','} {'that' if space else 'which'} nothing wrote"
        is_own = position == waves.position and not space
        waves.launch.faults.add(Fault(UNDEFINED_VALUE, message, witness, None if is_own else other), count)
