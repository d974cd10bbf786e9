"""Where each instruction of a piece of code lies."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Final

from wavesmith.codec.instruction import Instruction

_GROUP: Final = 8
_FAR: Final = 255


class Addresses:
    """Ascending. A list would have an object for each, and few are ever asked for. So most are one byte here."""

    def __init__(self, addresses: Iterable[int] = ()) -> None:
        self._bases: list[int] = []  # the first address of each group
        self._offsets = bytearray()  # from there
        self._far: dict[int, int] = {}  # by position, those that a byte cannot reach
        for address in addresses:
            self.append(address)

    def append(self, address: int) -> None:
        position = len(self._offsets)
        if position % _GROUP == 0:
            self._bases.append(address)
        offset = address - self._bases[-1]
        self._offsets.append(offset if 0 <= offset < _FAR else _FAR)
        if not 0 <= offset < _FAR:
            self._far[position] = address

    def extend(self, address: int, code: list[Instruction]) -> int:
        """With those of code that starts there. Gives its end."""
        head = min(-len(self._offsets) % _GROUP, len(code))
        for one in code[:head]:
            self.append(address)
            address += one.size
        offsets, offset = bytearray(len(code) - head), 0
        for index in range(len(offsets)):
            if not index & _GROUP - 1:
                address, offset = address + offset, 0
                self._bases.append(address)
            offsets[index] = offset
            offset += code[head + index].size
        self._offsets += offsets
        return address + offset

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, position: int) -> int:
        offset = self._offsets[position]
        if position < 0:
            position += len(self._offsets)
        return self._far[position] if offset == _FAR else self._bases[position // _GROUP] + offset

    def __iter__(self) -> Iterator[int]:
        return iter([self[position] for position in range(len(self._offsets))])

    def first_from(self, address: int) -> int:
        """The position of the first that is no lower, which may be the length."""
        position, end = max(bisect_left(self._bases, address) - 1, 0) * _GROUP, len(self._offsets)
        while position < end and self[position] < address:
            position += 1
        return position

    def position_at(self, address: int) -> int | None:
        position = self.first_from(address)
        return position if position < len(self._offsets) and self[position] == address else None
