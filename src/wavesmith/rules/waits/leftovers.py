"""The operations that blocks leave in flight, and that some path may use early. Most are awaited on every path."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.graph import Block
from wavesmith.rules.waits.drains import Drain, Passing
from wavesmith.rules.waits.scan import Scan

_EVERYTHING: Final = -1
_VISITS: Final = 64  # of each block, on average. After that all are kept, which costs time and changes no verdict


class Leftover:
    """An operation that is in flight at the end of its block."""

    def __init__(
        self, block: Block, position: int, guarded: int, queues: tuple[int, ...], younger: tuple[int, ...]
    ) -> None:
        self.block, self.position, self.guarded = block, position, guarded
        self.queues = queues  # its own, and then those in which its completion would end it
        self.younger = younger  # operations in each of them


def doubtful_leftovers(scan: Scan) -> list[Leftover]:
    passings = [passing for block, passing in scan.passings.items() if block.successors]
    convoys = _Convoys(scan.passings)
    met = [0] * scan.guarding
    for passing in passings:
        for queue in range(scan.guarding):
            if passing.drains[queue].guarded and (row := _by_age(passing.drains[queue])):
                met[queue] |= convoys.met(passing.block, queue, row)
    leftovers: list[Leftover] = []
    for passing in passings:
        for queue, registers in enumerate(met):
            drain = passing.drains[queue]
            if registers and drain.guarded & registers:
                for mask, issue in drain.flights.items():
                    is_doubtful = issue.number > drain.finished and mask & registers
                    if is_doubtful and (queues := scan.running_in(passing, queue, mask)):
                        drains = [passing.drains[at] for at in queues]
                        younger = tuple([one.younger(one.flights[mask]) for one in drains])
                        leftovers.append(Leftover(passing.block, issue.position, mask, tuple(queues), younger))
    return leftovers


def _by_age(drain: Drain) -> list[int]:
    """For each number, what the operations guard that have no more younger ones than that."""
    row, done = [0] * (drain.issued - drain.finished if drain.is_ordered else 1), drain.finished
    for mask, issue in drain.flights.items():
        if issue.number > done:
            younger = drain.younger(issue)
            row[younger] = row[younger] | mask if row[younger] else mask
    guarded = 0
    for younger, mask in enumerate(row):
        if mask:
            guarded |= mask
        row[younger] = guarded
    return row


class _Arrival:
    """The youngest `count` of a convoy, behind all of which `added` more have come."""

    __slots__ = ("added", "block", "count")

    def __init__(self, block: Block, added: int, count: int) -> None:
        self.block, self.added, self.count = block, added, count


class _Convoys:
    """What one block leaves in one queue travels together. A return goes anywhere, and a join keeps the worst."""

    def __init__(self, passings: dict[Block, Passing]) -> None:
        self._passings = passings
        self._visits_left = _VISITS * len(passings)

    def met(self, start: Block, queue: int, row: list[int]) -> int:
        """Those of its registers that something may touch in flight."""
        met, leaving, index = 0, [_Arrival(start, 0, len(row))], 0
        worst: dict[Block, _Arrival] = {}
        while index < len(leaving):
            left, index = leaving[index], index + 1
            for block in left.block.successors:
                added, count = left.added, left.count
                if (known := worst.get(block)) is not None:
                    if known.added <= added and known.count >= count:
                        continue
                    added, count = min(added, known.added), max(count, known.count)
                worst[block] = _Arrival(block, added, count)
                self._visits_left -= 1
                if self._visits_left < 0:
                    return _EVERYTHING
                passing = self._passings[block]
                drain = passing.drains[queue]
                for position, least in drain.waits:
                    if 0 < count > least - added:
                        met |= row[count - 1] & passing.touched_before(position)
                        count = least - added
                if count > 0 and row[count - 1]:
                    if shared := row[count - 1] & passing.touched_before(block.end):
                        met |= shared
                    if (count := min(count, drain.least - added)) > 0:
                        leaving.append(_Arrival(block, added + drain.issued, count))
        return met
