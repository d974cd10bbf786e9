"""The paths that the waves of a launch took. A graph that has them knows no others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Trace(NamedTuple):
    legs: Sequence[int]  # by their index in `Traces.legs`
    waves: int  # that took it


class Traces(NamedTuple):
    """A block goes by its first position. Each ends in a branch, jump, call or end, and the first is the entry."""

    successors: dict[int, list[int]]  # of every block
    legs: list[tuple[int, ...]]  # blocks that ran in a row. Loops repeat a few of them
    taken: list[Trace]
    # What only running an instruction shows, by its position:
    scheduling_modes: dict[int, int]  # after a write to that register
    flat_in_lds: set[int]
