"""The lines of some code, in runs that are printed once and shared by all the places that have them."""

from __future__ import annotations

from bisect import bisect_right
from typing import Final

from wavesmith.codec import Instruction
from wavesmith.codec.reader import Encoded


class Line(Encoded):
    """`notable` is its instruction, if that steers the flow or reads the PC."""

    __slots__ = ("is_final", "notable", "text")

    def __init__(self, size: int, text: str, is_final: bool, notable: Instruction | None) -> None:
        super().__init__(size)
        self.text, self.is_final, self.notable = text, is_final, notable


class Paragraph:
    __slots__ = ("lines", "notable", "size", "text")

    def __init__(self, lines: list[Line]) -> None:
        self.lines: Final = lines
        self.text: Final = "\n".join([line.text for line in lines])
        self.size = 0  # in bytes
        self.notable: list[tuple[int, Instruction]] = []  # with their offsets
        for offset, line in enumerate(lines):
            self.size += line.size
            if line.notable is not None:
                self.notable.append((offset, line.notable))


class Printed:
    """A line for each instruction. Few are ever asked for singly."""

    def __init__(self, address: int, paragraphs: list[Paragraph]) -> None:
        self._paragraphs = paragraphs
        self._firsts, self._starts = [0], [address]  # the position and the address of each, and then of the end
        self._replaced: dict[int, dict[int, str]] = {}  # by paragraph, then by position
        self.notable: list[tuple[int, Instruction]] = []  # with their positions
        self.count = 0
        for one in paragraphs:
            for offset, instruction in one.notable:
                self.notable.append((self.count + offset, instruction))
            self.count, address = self.count + len(one.lines), address + one.size
            self._firsts.append(self.count)
            self._starts.append(address)

    def address_of(self, position: int) -> int:
        index = bisect_right(self._firsts, position) - 1
        address = self._starts[index]
        for offset in range(position - self._firsts[index]):
            address += self._paragraphs[index].lines[offset].size
        return address

    def position_of(self, address: int) -> int:
        """Of the instruction that has this byte."""
        index = bisect_right(self._starts, address) - 1
        position, left = self._firsts[index], address - self._starts[index]
        for line in self._paragraphs[index].lines:
            if (left := left - line.size) < 0:
                break
            position += 1
        return position

    def line(self, position: int) -> str:
        return self.between(position, position + 1)[0]

    def replace(self, position: int, text: str) -> None:
        self._replaced.setdefault(bisect_right(self._firsts, position) - 1, {})[position] = text

    def between(self, start: int, end: int) -> list[str]:
        """Each text may have several lines."""
        texts: list[str] = []
        index = bisect_right(self._firsts, start) - 1
        while start < end:
            paragraph, first, stop = self._paragraphs[index], self._firsts[index], min(self._firsts[index + 1], end)
            replaced = self._replaced.get(index)
            if replaced is None and stop - start == len(paragraph.lines):
                texts.append(paragraph.text)
            else:
                own = [paragraph.lines[at].text for at in range(start - first, stop - first)]
                for position, text in replaced.items() if replaced else ():
                    if start <= position < stop:
                        own[position - start] = text
                texts += own
            start, index = stop, index + 1
        return texts
