"""How far into a block an operation from an earlier one stays in flight, and what the block touches until then."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.graph import Block

_STRIDE: Final = 16  # instructions between the unions that are kept, which would otherwise be as many as they are


class Drain:
    """How a block empties one queue. `younger` counts the operations behind one as it enters the block."""

    __slots__ = ("_issues", "_limit", "_passing", "_touched", "_waits", "issued", "least")

    def __init__(self, passing: Passing, limit: int, waits: list[tuple[int, int]], issues: list[int]) -> None:
        """Each of the `waits` is a position, and the `younger` from which on it ends an operation."""
        self._passing, self._limit, self._waits, self._issues = passing, limit, waits, issues
        self.issued = len(issues)
        self.least = limit - self.issued  # an operation with fewer behind it outlasts the block
        if waits and waits[-1][1] < self.least:
            self.least = waits[-1][1]
        self._touched: dict[int, int] = {}

    def end(self, younger: int) -> int:
        """The position at which it has finished, which lies beyond the block's end if it outlasts that."""
        block, room = self._passing.block, self._limit - younger
        if younger < self.least:
            return block.end + 1
        if room <= 0:
            return block.start
        end = self._issues[room - 1] + 1 if room <= self.issued else block.end  # a full counter stalls the next one
        for position, least in self._waits:
            if younger >= least:
                return min(position, end)
        return end

    def touched(self, younger: int) -> int:
        """By the instructions that run while it is in flight."""
        key = younger if younger >= self.least else -1
        touched = self._touched.get(key)
        if touched is None:
            touched = self._touched[key] = self._passing.touched_before(self.end(younger))
        return touched


class Passing:
    """What the scan of a block has noted for the operations that pass into it. Queues go by their index."""

    def __init__(self, block: Block, touches: list[int], limits: list[int]) -> None:
        self.block, self._touches, self._limits = block, touches, limits
        self.issues: dict[int, list[int]] = {}  # the positions of the operations, in ordered queues
        self._waits: dict[int, list[tuple[int, int]]] = {}  # those that end more than the ones before them
        self._drains: dict[int, Drain] = {}
        self._unions = [0]  # of the instructions before each stride
        self._touched: dict[int, int] = {}

    def note_wait(self, queue: int, position: int, least: int) -> None:
        waits = self._waits.get(queue)
        if waits is None:
            self._waits[queue] = [(position, least)]
        elif least < waits[-1][1]:
            waits.append((position, least))

    def drain(self, queue: int) -> Drain:
        drain = self._drains.get(queue)
        if drain is None:
            waits, issues = self._waits.get(queue, []), self.issues.get(queue, [])
            drain = self._drains[queue] = Drain(self, self._limits[queue], waits, issues)
        return drain

    def touched_before(self, end: int) -> int:
        touched = self._touched.get(end)
        if touched is None:
            start, unions, stop = self.block.start, self._unions, min(end, self.block.end)
            strides = (stop - start) // _STRIDE
            for stride in range(len(unions), strides + 1):
                unions.append(self._with(unions[-1], start + (stride - 1) * _STRIDE, start + stride * _STRIDE))
            touched = self._touched[end] = self._with(unions[strides], start + strides * _STRIDE, stop)
        return touched

    def _with(self, touched: int, start: int, end: int) -> int:
        for one in self._touches[start:end]:
            touched |= one
        return touched
