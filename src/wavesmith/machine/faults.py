"""What a kernel did wrong in a launch. `rules.launches` has the page of each kind."""

from __future__ import annotations

from typing import NamedTuple


class Witness(NamedTuple):
    """One lane at one instruction."""

    position: int
    workgroup: tuple[int, int, int]
    wave: int
    lane: int | None = None
    address: int | None = None  # in LDS or scratch, within the workgroup's or the lane's own
    action: str = ""


class Fault(NamedTuple):
    rule: str
    message: str
    witness: Witness
    other: Witness | None = None  # the earlier access, or where a value came from
    verdict: object = None  # where a static rule has judged it: that rule's violation, with its remedy
    is_certain: bool = False  # its rule is a warning only for lack of what the launch has seen


class Faults:
    """Repeats of a fault between the same instructions are counted, and the first stands for them all."""

    def __init__(self) -> None:
        self.first: dict[tuple[str, int, int | None], Fault] = {}
        self.counts: dict[tuple[str, int, int | None], int] = {}

    def add(self, fault: Fault, count: int = 1) -> None:
        key = fault.rule, fault.witness.position, fault.other.position if fault.other else None
        self.first.setdefault(key, fault)
        self.counts[key] = self.counts.get(key, 0) + count
