"""Applies an atomic for many lanes as if one came after the other, in few passes over them."""

from __future__ import annotations

import numpy as np

from wavesmith.machine.memory.regions import Offsets
from wavesmith.semantics.atomics import Bits, Update


def in_turn(cells: Bits, offsets: Offsets, atomic: Update, operands: list[Bits]) -> tuple[Bits, bool]:
    """What each lane found, and whether memory is now other than it was."""
    order = offsets.argsort(kind="stable")
    # The lanes that share an address form a queue.
    addresses, heads, lengths = np.unique(offsets[order], return_index=True, return_counts=True)
    before = cells[addresses]
    serve = _by_prefixes if atomic.merge else _by_changes if atomic.mostly_fails else _by_rounds
    found, after = serve(atomic, before.copy(), heads, lengths, [operand[order] for operand in operands])
    cells[addresses] = after
    result = np.empty_like(found)
    result[order] = found
    return result, bool((before != after).any())


def _by_rounds(atomic: Update, now: Bits, heads: Offsets, lengths: Offsets, operands: list[Bits]) -> tuple[Bits, Bits]:
    """Each round serves one lane of every queue."""
    found, queues = np.empty_like(operands[0]), np.arange(len(heads))
    for rank in range(lengths.max(initial=0)):
        queues = queues[lengths[queues] > rank]
        lanes = heads[queues] + rank
        found[lanes] = old = now[queues]
        now[queues] = atomic.apply(old, *[operand[lanes] for operand in operands])
    return found, now


def _by_changes(atomic: Update, now: Bits, heads: Offsets, lengths: Offsets, operands: list[Bits]) -> tuple[Bits, Bits]:
    """Each round serves every queue up to the first lane that changes memory."""
    found, queue_of = np.empty_like(operands[0]), np.repeat(np.arange(len(heads)), lengths)
    lanes = np.arange(len(found))
    while len(lanes):
        queues = queue_of[lanes]
        found[lanes] = old = now[queues]
        new = atomic.apply(old, *[operand[lanes] for operand in operands])
        changers = np.flatnonzero(new != old)
        changed, firsts = np.unique(queues[changers], return_index=True)
        now[changed], last_served = new[changers[firsts]], np.full(len(heads), len(found))
        last_served[changed] = lanes[changers[firsts]]
        lanes = lanes[lanes > last_served[queues]]
    return found, now


def _by_prefixes(
    atomic: Update, now: Bits, heads: Offsets, lengths: Offsets, operands: list[Bits]
) -> tuple[Bits, Bits]:
    """Merges each lane's operand with all those ahead of it, doubling the distance in every pass."""
    assert atomic.merge
    (merged,), distance = operands, 1
    ranks = np.arange(len(merged)) - np.repeat(heads, lengths)
    while distance < lengths.max(initial=0):
        both = atomic.merge(merged[:-distance], merged[distance:])
        merged[distance:] = np.where(ranks[distance:] >= distance, both, merged[distance:])
        distance *= 2
    first = np.repeat(now, lengths)
    left = atomic.apply(first, merged)
    return np.where(ranks == 0, first, np.roll(left, 1)), left[heads + lengths - 1]
