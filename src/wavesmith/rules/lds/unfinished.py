"""The operations in LDS that are unfinished at one point, as sets with a bit for each.

An operation is *doubted* once an access that only may overlap it has been reported. More of those would add nothing.
"""

from __future__ import annotations

from functools import reduce
from itertools import zip_longest
from operator import or_

Row = list[int]  # the operations of one queue, by the number of younger ones. A row never changes


class Passage:
    """The operations of a queue that were in flight at a barrier. No later wait makes up for that."""

    __slots__ = ("barrier", "row")

    def __init__(self, barrier: int, row: Row) -> None:
        self.barrier, self.row = barrier, row


class Unfinished:
    """The second part of each key says whether the operations are doubted."""

    __slots__ = ("flying", "passed")

    def __init__(self) -> None:
        self.flying: dict[tuple[int, bool], Row] = {}  # by queue
        self.passed: dict[tuple[Passage, bool], int] = {}  # those of the last barrier that nothing has blamed yet

    def add_flying(self, key: tuple[int, bool], row: Row) -> None:
        if (known := self.flying.get(key)) is not None:
            row = [old | new for old, new in zip_longest(known, row, fillvalue=0)]
        self.flying[key] = row

    def add_passed(self, key: tuple[Passage, bool], operations: int) -> None:
        if operations:
            self.passed[key] = self.passed.get(key, 0) | operations

    def keep_youngest(self, key: tuple[int, bool], row: Row, count: int) -> None:
        if any(row := row[:count]):
            self.flying[key] = row
        else:
            del self.flying[key]

    def doubt(self, operations: int) -> None:
        for (queue, is_doubted), row in list(self.flying.items()):
            if not is_doubted and any(doubts := [some & operations for some in row]):
                self.add_flying((queue, True), doubts)
                self.keep_youngest(
                    (queue, False), [old ^ gone for old, gone in zip(row, doubts, strict=True)], len(row)
                )

    def pass_barrier(self, barrier: int) -> None:
        """They stay in flight too, and other accesses come into question."""
        flying, self.flying = self.flying, {}
        for (queue, _), row in flying.items():
            self.add_flying((queue, False), row)
        self.passed = {(Passage(barrier, row), False): reduce(or_, row) for row in self.flying.values()}

    def all_flying(self) -> list[int]:
        """Those that are not doubted, and those that are."""
        both = [0, 0]
        for (_, is_doubted), row in self.flying.items():
            both[is_doubted] = reduce(or_, row, both[is_doubted])
        return both

    def all_passed(self) -> list[int]:
        both = [0, 0]
        for (_, is_doubted), operations in self.passed.items():
            both[is_doubted] |= operations
        return both

    def take_in(self, incoming: Unfinished, news: Unfinished) -> bool:
        """Add what it lacks to itself and to the `news`, and say whether there was any."""
        has_grown = False
        for key, row in incoming.flying.items():
            if (known := self.flying.get(key)) is not None:
                row = [new ^ new & old for old, new in zip_longest(known, row, fillvalue=0)]
            if any(row):
                self.add_flying(key, row)
                news.add_flying(key, row)
                has_grown = True
        for passage, operations in incoming.passed.items():
            if more := operations ^ operations & self.passed.get(passage, 0):
                self.add_passed(passage, more)
                news.add_passed(passage, more)
                has_grown = True
        return has_grown
