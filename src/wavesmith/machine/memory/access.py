"""An instruction's use of memory, as observers see it.

Offsets and lanes have three axes: the parts of a lane's access, the waves, and the lanes. An access has several parts
where its bytes need not lie together, as with two addresses, or words that a range check treats apart. A scalar or
tensor instruction has one lane. Bytes make a fourth axis. Words have the registers as their first axis.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

import numpy as np

from wavesmith.isa.transfers import WORD
from wavesmith.machine.memory.regions import Bytes, Offsets, Region
from wavesmith.semantics.arrays import Flags, Words

Twin = Callable[[Region], Region]  # gives the region that stands in for one, such as an observer's shadow of it


class Verb(Enum):
    LOAD = "reads"
    STORE = "writes"
    ATOMIC = "updates"


class Place(NamedTuple):
    """The lanes of an instruction that reach one region."""

    region: Region
    offsets: Offsets  # into the region's data. Those of the lanes that take no part lie in it too, and mean nothing
    lanes: Flags | None  # that take part, in the shape of the offsets. None for all


class Access(NamedTuple):
    """Of one instruction to one region. It begins as a `Place` does."""

    region: Region
    offsets: Offsets
    lanes: Flags | None
    verb: Verb
    size: int
    is_coherent: bool  # it is an atomic, or its cache bits or scope take it beyond the compute unit
    data: Bytes | None = None  # what a store is about to write, or an atomic's first operand
    operation: str = ""  # of an atomic, such as `add` or `compare_swap`


def _itself(region: Region) -> Region:
    return region


class Reach(NamedTuple):
    """Where an instruction's lanes go. A lane that is in no place reads 0, and its write is lost."""

    places: list[Place]
    shape: tuple[int, ...]
    size: int  # of each part

    def read(self, twin: Twin = _itself) -> Bytes:
        if len(self.places) == 1 and self.places[0].lanes is None:
            region, offsets, _ = self.places[0]
            return twin(region).cells(self.size)[offsets][..., None].view(np.uint8)
        result = np.zeros((*self.shape, self.size), np.uint8)
        for region, offsets, lanes in self.places:
            cells = twin(region).cells(self.size)
            np.copyto(result.view(cells.dtype)[..., 0], cells[offsets], where=True if lanes is None else lanes)
        return result

    def write(self, data: Bytes, twin: Twin = _itself) -> None:
        """Where lanes share an address, the last one wins."""
        for region, offsets, lanes in self.places:
            cells = twin(region).cells(self.size)
            values = data.view(cells.dtype)[..., 0]
            if lanes is None:
                cells[offsets.ravel()] = values.ravel()
            else:
                cells[offsets[lanes]] = values[lanes]

    def words_of(self, data: Bytes) -> Words:
        """Each part fills whole words, with zeros where it must."""
        if self.size % WORD:
            return data.view(f"u{self.size}")[..., 0].astype(np.uint32)
        return data.view(np.uint32).transpose(0, 3, 1, 2).reshape(-1, *self.shape[1:])

    def bytes_of(self, words: Words) -> Bytes:
        if self.size % WORD:
            return words.astype(f"u{self.size}")[..., None].view(np.uint8)
        count = self.size // WORD
        data = np.empty((*self.shape, count), np.uint32)
        for word in range(count):  # NumPy is slow to transpose into so short an axis
            data[..., word] = words[word::count]
        return data.view(np.uint8)


def _unchanged(words: Words) -> Words:
    return words


class Route(NamedTuple):
    """What happens to words between where they come from and where they go."""

    arrange: Callable[[Words], Words] = _unchanged  # a pure function
    kept: int = 0  # the bits of the last register that a load leaves as they were
    computes: bool = False  # else `arrange` only moves, repeats and clears bits, so it serves for masks of them too


class Transfer(NamedTuple):
    """All the way that an instruction's data takes: `route.arrange` of the source's words goes to the destination.

    Each end is memory, or registers by their bit numbers. An atomic makes two transfers: the old values go to its
    registers, if it has any, and then its operands to memory, on a route that computes.
    """

    source: Reach | tuple[int, ...]
    destination: Reach | tuple[int, ...]
    route: Route
    lanes: Flags | None  # in which registers are written. With three axes, each register has its own
    addressing: int  # the set of registers that formed the addresses
