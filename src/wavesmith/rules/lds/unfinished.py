"""The operations in LDS that are unfinished at one point, as sets with a bit for each.

An operation is *doubted* once an access that only may overlap it has been reported. More of those would add nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import or_, xor

from wavesmith.isa.registers import members

Row = list[int]  # the operations of one queue, by the number of younger ones. A row never changes


def _combined(operator: Callable[[int, int], int], one: Row, other: Row) -> Row:
    return list(map(operator, one, other)) + one[len(other) :] + other[len(one) :]


class Passage:
    """The operations of a queue that were in flight at a barrier. No later wait makes up for that."""

    __slots__ = ("barrier", "operations", "row")

    def __init__(self, barrier: int, row: Row) -> None:
        self.barrier, self.row = barrier, row
        self.operations: int = reduce(or_, row)


class Unfinished:
    """The second part of each key says whether the operations are doubted."""

    __slots__ = ("flying", "intact", "intact_operations", "passed")

    def __init__(self) -> None:
        self.flying: dict[tuple[int, bool], Row] = {}  # by queue
        # Of the last barrier, on each path. Paths may bring very many, so those that nothing has blamed are one set.
        self.intact = 0  # with a bit for each passage
        self.intact_operations = 0  # all that they hold, and maybe more
        self.passed: dict[tuple[Passage, bool], int] = {}  # what is left of the others

    @property
    def is_empty(self) -> bool:
        return not (self.flying or self.intact or self.passed)

    def add_flying(self, key: tuple[int, bool], row: Row) -> None:
        known = self.flying.get(key)
        self.flying[key] = row if known is None else _combined(or_, known, row)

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
                self.keep_youngest((queue, False), _combined(xor, row, doubts), len(row))

    def pass_barrier(self, barrier: int, passages: list[Passage]) -> None:
        """They stay in flight too, and other accesses come into question."""
        flying, self.flying = self.flying, {}
        for (queue, _), row in flying.items():
            self.add_flying((queue, False), row)
        self.intact, self.intact_operations, self.passed = 0, 0, {}
        for row in self.flying.values():
            self.intact |= 1 << len(passages)
            passages.append(Passage(barrier, row))
            self.intact_operations |= passages[-1].operations

    def single_out(self, operations: int, passages: list[Passage]) -> None:
        """Put the passages that hold any of them in `passed`."""
        if self.intact_operations & operations:
            self.intact_operations = 0
            for bit in members(self.intact):
                if (passage := passages[bit]).operations & operations:
                    self.intact ^= 1 << bit
                    self.add_passed((passage, False), passage.operations)
                else:
                    self.intact_operations |= passage.operations

    def all_flying(self) -> list[int]:
        """Those that are not doubted, and those that are."""
        both = [0, 0]
        for (_, is_doubted), row in self.flying.items():
            both[is_doubted] = reduce(or_, row, both[is_doubted])
        return both

    def all_passed(self) -> list[int]:
        both = [self.intact_operations, 0]
        for (_, is_doubted), operations in self.passed.items():
            both[is_doubted] |= operations
        return both

    def take_in(self, incoming: Unfinished, news: Unfinished) -> bool:
        """Add what it lacks to itself and to the `news`, and say whether there was any."""
        has_grown = False
        for key, row in incoming.flying.items():
            known = self.flying.get(key, [])
            merged = _combined(or_, known, row)
            if merged != known and any(row := _combined(xor, known, merged)):
                self.flying[key] = merged
                news.add_flying(key, row)
                has_grown = True
        if more := incoming.intact & ~self.intact:
            self.intact, news.intact = self.intact | more, news.intact | more
            news.intact_operations |= incoming.intact_operations
            has_grown = True
        for passage, operations in incoming.passed.items():
            if more := operations ^ operations & self.passed.get(passage, 0):
                self.add_passed(passage, more)
                news.add_passed(passage, more)
                has_grown = True
        return has_grown
