"""The observer that shows registers whenever chosen waves pass a place."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from wavesmith.isa import registers
from wavesmith.machine.batch import FIRST_VECTOR
from wavesmith.machine.events import Observer
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arrays import Words

_COLUMNS: Final = 8


class Shown(NamedTuple):
    rows: range  # of consecutive registers, by their bit numbers
    type: np.dtype[Any] | None = None  # None for hex

    @property
    def words(self) -> int:
        """That make one value."""
        return 2 if self.type is not None and self.type.itemsize == 8 else 1


class Point(NamedTuple):
    title: str
    shown: Sequence[Shown]


class Chosen(NamedTuple):
    workgroups: Container[int]  # counted along x, then y, then z
    waves: Container[int]  # within each
    lanes: Container[int]


Points = Mapping[int, Sequence[Point]]  # by position


class Watch(Observer):
    def __init__(self, before: Points, after: Points, chosen: Chosen, write: Callable[[str], None]) -> None:
        self._before, self._after, self._chosen, self._write = before, after, chosen, write

    def before(self, waves: Waves) -> None:
        for point in self._before.get(waves.position, ()):
            self._show(point, waves)

    def after(self, waves: Waves) -> None:
        for point in self._after.get(waves.position, ()):
            self._show(point, waves)

    def _show(self, point: Point, waves: Waves) -> None:
        shape, chosen = waves.launch.shape, self._chosen
        for row, number in enumerate(waves.numbers.tolist()):
            group, wave = waves.batch.workgroups[number // shape.waves], number % shape.waves
            if group in chosen.workgroups and wave in chosen.waves:
                self._write(f"{point.title}: workgroup {','.join(map(str, shape.workgroup_id(group)))}, wave {wave}")
                for shown in point.shown:
                    for line in self._lines(shown, waves, row):
                        self._write(f"  {line}")

    def _lines(self, shown: Shown, waves: Waves, row: int) -> Iterator[str]:
        lanes = [lane for lane in range(waves.width) if lane in self._chosen.lanes]
        for first in shown.rows[:: shown.words]:
            name = registers.describe((1 << shown.words) - 1 << first)
            texts = _texts(waves.block(first, shown.words)[:, row], shown.type)
            if first < FIRST_VECTOR:
                yield f"{name:7} {texts[0]}"
                continue
            cells = [texts[at] if waves.active is None or waves.active[row, at] else f"({texts[at]})" for at in lanes]
            width = max(map(len, cells), default=0)
            for at in range(0, len(lanes), _COLUMNS):
                values = " ".join(cell.rjust(width) for cell in cells[at : at + _COLUMNS])
                yield f"{'' if at else name:7} lane {lanes[at]:2}: {values}"


def _texts(words: Words, kind: np.dtype[Any] | None) -> list[str]:
    """For each lane. A word of a narrower type shows all its values, the lowest first."""
    if kind is None:
        return [f"{word:#010x}" for word in words[0].tolist()]
    return ["|".join(map(str, values)) for values in np.ascontiguousarray(words.T).view(kind)]
