"""A code object's table from addresses to the author's lines. Nothing of it is read until an address is asked for."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from operator import attrgetter

from wavesmith.program import AuthorLine
from wavesmith.records import Record


class Span(Record):
    start: int
    end: int
    line: AuthorLine


class LineTable:
    def __init__(self, read: Callable[[Callable[[str], None]], list[Span]]) -> None:
        self._read = read
        self.tell: Callable[[str], None] = lambda _: None  # of damage, which costs lines and nothing else

    @cached_property
    def _spans(self) -> list[Span]:
        return sorted(self._read(self.tell), key=attrgetter("start"))

    def at(self, address: int) -> AuthorLine | None:
        """Once the image is placed."""
        index = bisect_right(self._spans, address, key=attrgetter("start")) - 1
        return self._spans[index].line if index >= 0 and address < self._spans[index].end else None
