"""Which lane holds each element of a matrix, and where in that lane's registers.

A lane's registers are one little-endian string of items, each as wide as an element. B is described by its columns, so
that A and B have the same layouts.
"""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]

_MFMA_LANES: Final = 64
_GROUP: Final = 16  # lanes, one for each column of a WMMA
_EVEN_GROUPS_FIRST: Final = np.array([0, 2, 1, 3])  # in wave64, the upper lanes take over half of what wave32 holds


class Layout(NamedTuple):
    """Both arrays go by block, row and column. The column of a factor is k."""

    item: Indices
    lane: Indices

    def words(self, bits: int, wave: int) -> Indices:
        """The words that make up each row, as register times `wave` plus lane. No word is shared by two rows."""
        k, within = np.divmod(np.arange(0, self.item.shape[2] * bits, 32), bits)
        return (self.item[..., k] * bits + within) // 32 * wave + self.lane[..., k]


def _in_runs(blocks: int, rows: int, depth: int, run: int, groups: int) -> Layout:
    """Groups of lanes take turns along k, each with `run` elements."""
    block, row, k = np.indices((blocks, rows, depth))
    turn, within = np.divmod(k, run)
    return Layout(turn // groups * run + within, row + rows * (block + blocks * (turn % groups)))


def mfma_factor(blocks: int, rows: int, depth: int, bits: int) -> Layout:
    groups = _MFMA_LANES // (blocks * rows)
    longest = 32 if bits == 6 else 128 // bits
    return _in_runs(blocks, rows, depth, min(depth // groups, longest), groups)


def mfma_sum(blocks: int, size: int, bits: int) -> Layout:
    block, row, column = np.indices((blocks, size, size))
    groups = _MFMA_LANES // size
    # With doubles, rows change more slowly than blocks. Otherwise four rows stay together in a lane.
    if bits == 64:
        item, group = np.divmod(row * blocks + block, groups)
    else:
        quad, group = np.divmod((block * size + row) // 4, groups)
        item = 4 * quad + row % 4
    return Layout(item, group * size + column)


def mfma_scales(rows: int, count: int, byte: int) -> Layout:
    _, row, k = np.indices((1, rows, count))
    return Layout(np.full_like(k, byte), row + rows * k)


def with_block_broadcast(layout: Layout, cbsz: int, abid: int) -> Layout:
    """Each set of 2**cbsz blocks takes its A from the block at `abid` in that set."""
    chosen = np.arange(len(layout.lane)) >> cbsz << cbsz | abid
    return layout._replace(lane=layout.lane[chosen])


def with_lane_pattern(layout: Layout, blgp: int) -> Layout:
    """Each pattern names the group of 16 lanes from which each such group takes its B."""
    patterns = [(0, 1, 2, 3), (0, 1, 0, 1), (2, 3, 2, 3), (1, 2, 3, 0), *[(group,) * 4 for group in range(4)]]
    group, within = np.divmod(layout.lane, _GROUP)
    return layout._replace(lane=np.array(patterns[blgp])[group] * _GROUP + within)


def replicated_factor(wave: int, depth: int, is_a: bool) -> Layout:
    """Every 16 lanes hold a copy. We take them as a block, which makes its own rows of the result from its own copy."""
    copies = wave // _GROUP
    block, row, k = np.indices((copies, _GROUP // copies if is_a else _GROUP, depth))
    return Layout(k, block * _GROUP + (row * copies + block if is_a else row))


def replicated_sum(wave: int) -> Layout:
    copies = wave // _GROUP
    block, row, column = np.indices((copies, _GROUP // copies, _GROUP))
    return Layout(row, block * _GROUP + column)


def wmma_run(depth: int, bits: int, has_formats: bool) -> int:
    """How many elements along k stay together in a lane of wave32. A sparse A counts as packed."""
    if has_formats:
        return 16 if bits == 8 else 32
    return {32: depth // 2, 16: depth // 4, 8: 8, 4: min(depth // 2, 32)}[bits]


def wmma_factor(wave: int, rows: int, depth: int, bits: int, run: int) -> Layout:
    """Rows beyond the sixteenth follow in further registers."""
    if wave == 32 or depth * bits < 128:  # too little to give every lane of wave64 a word
        item, lane = _in_runs(1, _GROUP, depth, run, 2)
    else:
        item, lane = _in_runs(1, _GROUP, depth, depth // 4, 4)
        if run > depth // 4:
            lane = _EVEN_GROUPS_FIRST[lane // _GROUP] * _GROUP + lane % _GROUP
    tiles = range(rows // _GROUP)
    return Layout(np.hstack([item + tile * depth // 2 for tile in tiles]), np.hstack([lane for _ in tiles]))


def wmma_sum(wave: int, rows: int) -> Layout:
    _, row, column = np.indices((1, rows, _GROUP))
    height = _GROUP * _GROUP // wave
    group = row % _GROUP // height
    return Layout(
        row // _GROUP * height + row % height, (_EVEN_GROUPS_FIRST[group] if wave == 64 else group) * _GROUP + column
    )


def wmma_scales(rows: int, count: int, half: int) -> Layout:
    _, row, k = np.indices((1, rows, count))
    return Layout(k, row + _GROUP * half if rows == _GROUP else row)
