"""One instruction's use of one region, as observers see it."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from wavesmith.machine.memory.regions import Bytes, Offsets, Region
from wavesmith.semantics.arrays import Flags


class Verb(Enum):
    LOAD = "reads"
    STORE = "writes"
    ATOMIC = "updates"


class Access(NamedTuple):
    """Of one instruction to one region. The arrays have a row for each of the waves, and a column for each lane."""

    verb: Verb
    region: Region
    offsets: Offsets  # into the region's data. Those of the lanes that take no part lie in it too, and mean nothing
    lanes: Flags | None  # that take part. None for all
    size: int
    data: Bytes | None = None  # what a store is about to write
