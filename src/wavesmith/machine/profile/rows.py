"""What a profile says. The fields are public."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.program import AuthorLine


class Collision(NamedTuple):
    """Lanes of one group that needed the same LDS bank."""

    workgroup: tuple[int, int, int]
    wave: int  # within the workgroup
    bank: int
    lanes: tuple[int, ...]
    addresses: tuple[int, ...]  # at which the access of each of those lanes begins


class ProfileRow(NamedTuple):
    """One instruction, over all its executions. Read the fields by name, since later versions add more."""

    file: str
    line: int | None  # None in a binary
    address: int
    instruction: str
    count: int  # type: ignore[assignment]  # of executions, one for each wave. It hides tuple's method
    active_lanes: float | None  # the mean share that EXEC enabled. None for a scalar instruction
    bank_conflict: int  # the most accesses that one bank served in turn: 1 with no conflict, 0 with no LDS access
    collision: Collision | None  # the first that was as bad as that
    lds_turns: int  # for each group of lanes, the accesses of its busiest bank
    lds_extra_turns: int  # those beyond one for each group
    cache_lines: float  # the mean of one execution
    memory_bytes: int  # that its lanes read or wrote in global memory and scratch
    lds_bytes: int
    matrix_operations: int  # a product and its addition are two
    author_line: AuthorLine | None = None
