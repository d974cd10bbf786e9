"""The last accesses to each cell of a region. A cell is as large as all the accesses so far allow."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.machine.memory.regions import Offsets
from wavesmith.rules.launches.races.stamps import TIME_SHIFT, WAVE_SHIFT, Role, Stamps, wave_of
from wavesmith.semantics.arrays import Flags

_LARGEST_CELL: Final = 4  # as a shift
_PAGE: Final = 8


class Shadow:
    """`records` has a table for each role that has been seen, with a column for each cell. A write has one row."""

    def __init__(self, size: int, waves: int) -> None:
        self.shift, self._size, self._waves = _LARGEST_CELL, size, waves
        self.records: dict[Role, Stamps] = {}
        self.queues: set[int] = set()  # of all its accesses

    def cells(self, offsets: Offsets, size: int) -> Offsets:
        """Those of one offset follow each other."""
        spread = int(np.bitwise_or.reduce(offsets)) | size
        if (shift := (spread & -spread).bit_length() - 1) < self.shift:
            self.records = {role: np.repeat(one, 1 << self.shift - shift, 1) for role, one in self.records.items()}
            self.shift = shift
        if size > 1 << self.shift:
            offsets = (offsets[:, None] + np.arange(0, size, 1 << self.shift)).ravel()
        return self._placed(offsets) >> self.shift

    def _placed(self, offsets: Offsets) -> Offsets:
        return offsets

    def table(self, role: Role) -> Stamps:
        if role not in self.records:
            rows = 1 if role is Role.WRITE else self._rows
            self.records[role] = np.zeros(
                (rows, -(-self._size >> _LARGEST_CELL) << _LARGEST_CELL - self.shift), np.int64
            )
        return self.records[role]

    @property
    def _rows(self) -> int:
        return self._waves

    def note(self, role: Role, cells: Offsets, stamps: Stamps, members: Offsets) -> None:
        """Of accesses that do not race with their like. Each wave of a workgroup has a row, so none is forgotten."""
        table = self.table(role)
        table.reshape(-1)[members * table.shape[1] + cells] = stamps

    def has_own_copy(self, cells: Offsets, stamps: Stamps, members: Offsets) -> Flags:
        """Whether a wave is among those that wrote the same bytes as these writes."""
        copies: Stamps = self.table(Role.READ)[members, cells]
        return copies >> TIME_SHIFT >= stamps >> TIME_SHIFT


class PagedShadow(Shadow):
    """For global memory, where an array may be huge and little of it be used, and any wave may use it.

    Three accesses stand for all of a role: the last, one of another wave, and one of another workgroup.
    """

    def __init__(self, size: int, waves: int) -> None:
        super().__init__(1 << _PAGE, waves)
        self._pages, self._used = np.zeros((size >> _PAGE) + 1, np.int32), 1  # the first stands for none

    @property
    def _rows(self) -> int:
        return 3

    def _placed(self, offsets: Offsets) -> Offsets:
        wanted = offsets >> _PAGE
        if not (pages := self._pages[wanted]).all():
            fresh = np.unique(wanted[pages == 0])
            self._pages[fresh] = np.arange(self._used, self._used + len(fresh))
            self._used += len(fresh)
            pages = self._pages[wanted]
            if self._used << _PAGE > self._size:
                self._grow(min(2 * self._used, len(self._pages) + 1) << _PAGE)
        placed: Offsets = pages.astype(np.int64) << _PAGE | offsets & (1 << _PAGE) - 1
        return placed

    def _grow(self, size: int) -> None:
        self._size, old = size, self.records
        self.records = {}
        for role, table in old.items():
            self.table(role)[:, : table.shape[1]] = table

    def note(self, role: Role, cells: Offsets, stamps: Stamps, members: Offsets) -> None:
        last, by_wave, by_group = self.table(role)
        before = last[cells]
        last[cells] = stamps
        now = last[cells]
        for earlier in (before, stamps):
            if len(others := np.flatnonzero(((earlier ^ now) >> WAVE_SHIFT != 0) & (earlier != 0))):
                own, theirs = wave_of(now[others]), wave_of(earlier[others])
                for row, unit in ((by_wave, 1), (by_group, self._waves)):
                    differing = others[own // unit != theirs // unit]
                    row[cells[differing]] = earlier[differing]

    def has_own_copy(self, cells: Offsets, stamps: Stamps, members: Offsets) -> Flags:
        return np.ones(len(cells), np.bool_)
