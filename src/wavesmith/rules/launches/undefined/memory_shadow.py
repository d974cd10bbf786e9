"""Which bits of a batch's LDS and scratch are undefined."""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np

from wavesmith.isa.transfers import WORD
from wavesmith.machine.batch import Batch
from wavesmith.machine.memory.access import Place, Reach
from wavesmith.machine.memory.regions import Offsets, Region, Space
from wavesmith.machine.waves import Waves
from wavesmith.rules.launches.undefined.origins import Origins, read_here
from wavesmith.semantics.arrays import Words

_MOST_REMEMBERED: Final = 1 << 21  # offsets


class Cargo(NamedTuple):
    """Words on their way, by register, wave and lane. Where all are defined, None stands for it."""

    undefined: Words
    origins: Origins


def _words_at(reach: Reach, place: Place) -> Offsets:
    """The offset of each word, along a fourth axis."""
    return place.offsets[..., None] + np.arange(0, reach.size, WORD)


class MemoryShadow:
    """A set bit is a defined one, so the system gives no memory to the parts that nothing writes."""

    def __init__(self, batch: Batch) -> None:
        regions = batch.lds, batch.scratch
        self._twins = {one: Region(one.name, np.zeros(len(one.data), np.uint8)) for one in regions}
        self._origins = {one: np.zeros(len(one.data) // WORD + 1, np.uint64) for one in regions}  # by word
        # A loop uses the same bytes again and again, and to compare offsets is far quicker than to follow them.
        self._defined: dict[tuple[Region, int, int, int], Offsets] = {}
        self._remembered = 0

    def _is_known(self, place: Place, size: int) -> bool:
        known = self._defined.get(self._key(place, size))
        return known is not None and known.shape == place.offsets.shape and bool((known == place.offsets).all())

    @staticmethod
    def _key(place: Place, size: int) -> tuple[Region, int, int, int]:
        return place.region, size, place.offsets.item(0), place.offsets.item(-1)

    def _remember(self, place: Place, size: int) -> None:
        """That all of it is defined."""
        if self._remembered > _MOST_REMEMBERED:
            self._forget()
        if place.lanes is None:
            self._defined[self._key(place, size)] = place.offsets
            self._remembered += place.offsets.size

    def _forget(self) -> None:
        self._defined, self._remembered = {}, 0

    def load(self, waves: Waves, reach: Reach) -> Cargo | None:
        cargo = None
        for place in reach.places:
            if place.region.space is Space.GLOBAL or self._is_known(place, reach.size):
                continue
            undefined = ~Reach([place._replace(lanes=None)], reach.shape, reach.size).read(self._twins.__getitem__)
            if place.lanes is not None:
                undefined *= place.lanes[..., None]
            if not undefined.any():
                self._remember(place, reach.size)
                continue
            offsets = _words_at(reach, place).transpose(0, 3, 1, 2).reshape(-1, *reach.shape[1:])
            origins, words = self._origins[place.region][offsets // WORD], reach.words_of(undefined)
            here = read_here(waves, place.region.space, offsets % place.region.share, reach.shape[-1])
            origins = np.where(origins, origins, here)
            if cargo:
                words, origins = words | cargo.undefined, np.where(words, origins, cargo.origins)
            cargo = Cargo(words, origins)
        return cargo

    def store(self, reach: Reach, cargo: Cargo | None) -> None:
        for place in reach.places:
            if place.region.space is Space.GLOBAL or (cargo is None and self._is_known(place, reach.size)):
                continue
            one = Reach([place], reach.shape, reach.size)
            if cargo is None:
                one.write(np.full((*reach.shape, reach.size), 0xFF, np.uint8), self._twins.__getitem__)
                self._remember(place, reach.size)
                continue
            self._forget()
            one.write(~reach.bytes_of(cargo.undefined), self._twins.__getitem__)
            offsets = _words_at(reach, place)
            undefined, origins = (
                words.reshape(len(offsets), -1, *reach.shape[1:]).transpose(0, 2, 3, 1) for words in cargo
            )
            chosen = undefined != 0 if place.lanes is None else (undefined != 0) & place.lanes[..., None]
            self._origins[place.region][offsets[chosen] // WORD] = origins[chosen]
