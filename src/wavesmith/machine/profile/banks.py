"""Bank conflicts in LDS. Addresses have the axes of `memory.access`, and are -1 for lanes that take no part."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from wavesmith.isa.data_paths import Banking
from wavesmith.isa.transfers import WORD
from wavesmith.machine.memory.regions import Offsets


class Service(NamedTuple):
    """How LDS serves one instruction of some waves."""

    turns: int
    groups: int  # that have an active lane. Each takes one turn at least
    worst: int  # the most turns of a group
    where: tuple[int, int, int]  # the part, wave and group of the first such


@cache
def _groups(banking: Banking, width: int) -> Offsets:
    return np.array(banking.groups(width))


def _words(addresses: Offsets, size: int) -> Offsets:
    """Those that each lane needs make a new last axis. An address that is not aligned may need one more."""
    first, last = addresses // WORD, (addresses + (size - 1)) // WORD
    is_active = addresses >= 0
    words = first[..., None] + np.arange(((last - first) * is_active).max() + 1)
    return np.where(is_active[..., None] & (words <= last[..., None]), words, -1)


def service_of(addresses: Offsets, size: int, banking: Banking, is_atomic: bool) -> Service:
    """Moving all lanes by whole words only renames the banks, so a loop's accesses have few patterns."""
    pattern = np.where(addresses < 0, -1, addresses - _base(addresses)).astype(np.int32)
    return _service(pattern.tobytes(), pattern.shape, size, banking, is_atomic)


def _base(addresses: Offsets) -> Offsets:
    lowest: Offsets = (
        addresses.view(np.uint64).min(2, keepdims=True).view(np.int64)
    )  # without a sign, -1 is the highest
    return lowest & -WORD


@lru_cache(256)
def _service(pattern: bytes, shape: tuple[int, ...], size: int, banking: Banking, is_atomic: bool) -> Service:
    grouped = np.frombuffer(pattern, np.int32).reshape(shape)[..., _groups(banking, shape[2])].astype(np.int64)
    words = _words(grouped, size)
    words = np.sort(words.reshape(-1, words.shape[3] * words.shape[4]))
    needed = words >= 0
    if not is_atomic:  # lanes share one read or write of a word, but each atomic needs the result of the last
        needed[:, 1:] &= words[:, 1:] != words[:, :-1]
    slots = np.arange(len(words))[:, None] * banking.banks + words % banking.banks
    turns = np.bincount(slots[needed], minlength=len(words) * banking.banks).reshape(len(words), -1).max(1)
    part, wave, group = map(int, np.unravel_index(turns.argmax(), grouped.shape[:3]))
    return Service(int(turns.sum()), int(np.count_nonzero(turns)), int(turns.max()), (part, wave, group))


def busiest_bank(addresses: Offsets, group: int, size: int, banking: Banking, is_atomic: bool) -> tuple[int, Offsets]:
    """The bank and the lanes that need it, from the addresses of one part of one wave."""
    lanes = _groups(banking, len(addresses))[group]
    words = _words(addresses[lanes], size)
    needed = words[words >= 0]
    bank = int(np.bincount((needed if is_atomic else np.unique(needed)) % banking.banks).argmax())
    return bank, lanes[((words >= 0) & (words % banking.banks == bank)).any(1)]
