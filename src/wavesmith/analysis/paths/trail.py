"""What an instruction leaves open, such as a load in flight, on its way through the graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, Final, Protocol, TypeVar

from wavesmith.analysis.graph import Block
from wavesmith.analysis.values.facts import Facts

Thing = Any  # hashable, and the tracker's own affair
Distance = tuple[int, ...]  # in as many measures as the rule needs. In each of them, less is worse
Edge = tuple[Block, Block]
Opened = tuple[Block, Thing, Distance, int]  # at the end of that block, by the instruction at that position

LONGEST_ROUTE: Final = 32  # branches that a finding lists: the first half and the last


class Meeting(Protocol):
    """An instruction that comes too early for another."""

    @property
    def position(self) -> int: ...

    @property
    def producer(self) -> int | None: ...


Fault = TypeVar("Fault", bound=Meeting)


class Tracker(Protocol):
    @property
    def ends_at_unknown_calls(self) -> bool: ...

    def through(self, block: Block, thing: Thing, distance: Distance) -> Iterable[tuple[Thing, Distance]]:
        """What is left of it at the end of the block."""

    def kin(self, thing: Thing) -> Hashable:
        """What stays the same about a thing, however `through` changes it."""


class Trail:
    """A thing at the start of a block. It was opened at `origin`, and came through the branches of `route`."""

    __slots__ = ("block", "call", "distance", "facts", "is_current", "origin", "previous", "route", "thing")

    def __init__(
        self, block: Block, thing: Thing, distance: Distance, origin: int, route: tuple[int, ...], facts: Facts | None
    ) -> None:
        self.block, self.thing, self.distance, self.origin = block, thing, distance, origin
        self.route = (
            route if len(route) <= LONGEST_ROUTE else route[: LONGEST_ROUTE // 2] + route[-LONGEST_ROUTE // 2 :]
        )
        self.facts = facts  # None where values are left out
        self.call: Call | None = None  # that it came into this function by; None if it was opened in there
        # The step before: a trail, or the block that opened it. None if no one path shows it.
        self.previous: Trail | Block | None = None
        self.is_current = True  # until a worse one takes its place


class Call:
    """A function, as entered with one thing, distance and facts. It is followed once for all the calls that do so."""

    def __init__(self, entry: Block) -> None:
        self.entry = entry
        self.callers: list[Trail] = []  # at the ends of their blocks, and so are the results
        self.results: dict[tuple[Thing, Distance], Trail] = {}


def route_of(trail: Trail) -> tuple[int, ...]:
    """From its origin on, through the calls that led to the function that it is in."""
    route, call = trail.route, trail.call
    while call is not None and len(route) < LONGEST_ROUTE:
        route, call = call.callers[0].route + route, call.callers[0].call
    return route
