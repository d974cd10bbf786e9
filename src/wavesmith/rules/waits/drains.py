"""What a block does to each queue: how far an earlier operation stays in flight, and which of its own it leaves."""

from __future__ import annotations

from bisect import bisect_left
from typing import Final

from wavesmith.analysis.graph import Block
from wavesmith.rules.waits.effects import RunEffects


class Issue:
    """An operation, with its number in the queue."""

    __slots__ = ("number", "position")

    def __init__(self, number: int, position: int) -> None:
        self.number: Final = number
        self.position: Final = position


class Drain:
    """One queue in one block, as far as the scan has come. `younger` counts the operations behind one."""

    __slots__ = ("awaited", "flights", "guarded", "is_ordered", "issued", "issues", "limit", "waits")

    def __init__(self, limit: int, is_ordered: bool) -> None:
        self.limit: Final = limit
        self.is_ordered: Final = is_ordered
        # The block's own, by what they guard. Of two that guard the same registers only the younger matters, which
        # bounds the state however long the block is.
        self.flights: dict[int, Issue] = {}
        self.guarded = 0  # by those, and maybe by some that have finished
        self.issued = 0  # in an unordered queue, none counts as younger than another
        self.issues: list[int] = []  # their positions
        self.awaited = 0  # the number up to which all have finished
        # A position, and the `younger` at the block's start from which on it ends an operation. Each ends more.
        self.waits: list[tuple[int, int]] = []

    def issue(self, position: int, mask: int) -> None:
        if self.is_ordered:
            self.issued += 1
            self.issues.append(position)
        if mask:
            self.flights[mask] = Issue(self.issued if self.is_ordered else position + 1, position)
            self.guarded = self.guarded | mask if self.guarded else mask

    def wait(self, position: int, count: int) -> None:
        self.end_earlier(position, count - self.issued)
        if not count:
            self.flights, self.guarded = {}, 0
        elif self.issued - count > self.awaited:
            self.awaited = self.issued - count

    def end_earlier(self, position: int, least: int) -> None:
        if not self.waits or least < self.waits[-1][1]:
            self.waits.append((position, least))

    @property
    def finished(self) -> int:
        """The number up to which all operations have. A full counter stalls the next one."""
        return max(self.awaited, self.issued - self.limit) if self.is_ordered else 0

    def younger(self, issue: Issue) -> int:
        return self.issued - issue.number if self.is_ordered else 0

    def trim(self) -> None:
        """Drop what has finished."""
        done, guarded, finished = self.finished, 0, []
        for mask, issue in self.flights.items():
            if issue.number > done:
                guarded |= mask
            else:
                finished.append(mask)
        for mask in finished:
            del self.flights[mask]
        self.guarded = guarded

    @property
    def least(self) -> int:
        """An earlier operation with fewer behind it outlasts the block."""
        return min(self.limit - self.issued, self.waits[-1][1]) if self.waits else self.limit - self.issued

    def end(self, block: Block, younger: int) -> int:
        """The position at which an earlier one has finished, which lies beyond the block's end if it outlasts that."""
        room = self.limit - younger
        if younger < self.least:
            return block.end + 1
        if room <= 0:
            return block.start
        end = self.issues[room - 1] + 1 if room <= self.issued else block.end
        for position, least in self.waits:
            if younger >= least:
                return min(position, end)
        return end

    def issued_before(self, position: int) -> int:
        return bisect_left(self.issues, position)


class Passing:
    """A block, with a drain for each queue."""

    def __init__(self, block: Block, runs: list[RunEffects], idle: list[Drain]) -> None:
        self.block: Final = block
        self.runs: Final = runs
        self.drains: Final = idle.copy()
        self._idle = idle
        self._ends = [block.start]  # of the runs so far, and what all up to there touch
        self._unions = [0]

    def own(self, queue: int) -> Drain:
        """One that may be changed. Blocks share those of the queues that they leave alone."""
        drain = self.drains[queue]
        if drain is self._idle[queue]:
            drain = self.drains[queue] = Drain(drain.limit, drain.is_ordered)
        return drain

    def touched_before(self, end: int) -> int:
        """And maybe more, up to the end of a run."""
        ends, unions = self._ends, self._unions
        while ends[-1] < end and len(ends) <= len(self.runs):
            run = self.runs[len(ends) - 1]
            ends.append(ends[-1] + run.size)
            unions.append(unions[-1] | run.touches)
        return unions[-1] if ends[-1] <= end else unions[bisect_left(ends, end)]
