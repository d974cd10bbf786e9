"""The cache lines that an access touches."""

from __future__ import annotations

import numpy as np

from wavesmith.isa.transfers import WORD
from wavesmith.machine.memory.access import Access
from wavesmith.machine.memory.regions import Offsets, Space


def lines_of(access: Access, line: int, width: int) -> int:
    """Each wave's are counted apart."""
    ends = [access.offsets + step for step in _steps(access, line)]
    if access.region.space is Space.SCRATCH:
        ends = [_interleaved(offsets, access.region.share, width) for offsets in ends]
    lines = (np.stack(ends) + access.region.address) >> line.bit_length() - 1
    if access.lanes is not None:
        lines = np.where(access.lanes, lines, -1)
    lines = np.sort(lines.transpose(2, 0, 1, 3).reshape(lines.shape[2], -1))
    return int(np.count_nonzero(lines[:, 1:] != lines[:, :-1]) + np.count_nonzero(lines[:, 0] >= 0))


def _steps(access: Access, line: int) -> list[int]:
    """To bytes of a lane's access that lie in all its lines."""
    return [*range(0, access.size - 1, WORD if access.region.space is Space.SCRATCH else line), access.size - 1]


def _interleaved(offsets: Offsets, share: int, width: int) -> Offsets:
    """Our region keeps each lane's scratch together, and the hardware keeps the same word of all lanes together."""
    owners, own = np.divmod(offsets, share)
    return np.asarray((own // WORD * width + owners % width) * WORD)
