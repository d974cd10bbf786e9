"""Numbers the operations in LDS that are followed, and tells which of them share words with an access."""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.lds.footprints import Footprint
from wavesmith.analysis.lds.visits import Visit, Visits
from wavesmith.rules.lds.events import COPIES, WRITERS, Events, Kind

_REMEMBERED: Final = 1024


class Operations:
    """An operation is a producer with one of its footprints. A set of them is an integer with a bit for each."""

    def __init__(self, graph: Graph, events: Events, visits: Visits) -> None:
        self.producers: list[int] = []  # by bit
        self.footprints: list[Footprint] = []
        self.of_visit: dict[Visit, dict[int, int]] = {}  # by position
        self.of_sort: dict[tuple[Kind, int], int] = {}  # by kind and queue
        self._alike: dict[Footprint, int] = {}
        self._words: dict[int, int] = {}
        # By an access, and whether other waves make it: the operations that were tried, and those that meet it.
        self._meetings: tuple[dict[Footprint, tuple[int, int]], ...] = ({}, {})
        for block in graph.blocks:
            positions = [at for at in events.of[block] if at in events.producers]
            own = {visit: self.of_visit.setdefault(visit, {}) for visit in visits.of[block]}
            for position in positions:
                event, bits = events.producers[position], dict[Footprint, int]()
                for visit, issues in own.items():
                    if event.kind and (used := visit.footprints.get(position)):
                        if used not in bits:
                            bits[used] = self._number(position, used, (event.kind, event.queue))
                        issues[position] = bits[used]
        self.writers = sum([some for (kind, _), some in self.of_sort.items() if kind in WRITERS])
        self.readers = sum(self.of_sort.values()) ^ self.writers
        self.copies = sum([some for (kind, _), some in self.of_sort.items() if kind in COPIES])
        self.exact = sum([some for used, some in self._alike.items() if used.is_exact])

    def _number(self, producer: int, used: Footprint, sort: tuple[Kind, int]) -> int:
        operation = 1 << len(self.producers)
        self.producers.append(producer)
        self.footprints.append(used)
        self.of_sort[sort] = self.of_sort.get(sort, 0) | operation
        self._alike[used] = self._alike.get(used, 0) | operation
        return operation

    def meeting(self, operations: int, used: Footprint, is_between_waves: bool) -> int:
        """Those of the operations that share a word with the access. All their words together rule out most."""
        meetings = self._meetings[is_between_waves]
        tried, met = meetings.get(used, (0, 0))
        if (untried := operations ^ operations & tried) and self._words_of(untried) & used.whole:
            while untried:
                own = self.footprints[untried.bit_length() - 1]
                alike = self._alike[own]
                if own.whole & used.whole and (not is_between_waves or own.meets_in_another_wave(used)):
                    met |= alike
                tried |= alike
                untried ^= untried & alike
            meetings[used] = tried, met
        elif untried:
            meetings[used] = tried | untried, met
        return operations & met

    def _words_of(self, operations: int) -> int:
        if operations not in self._words:
            if len(self._words) == _REMEMBERED:
                self._words.clear()
            words, left = 0, operations
            while left:
                own = self.footprints[left.bit_length() - 1]
                words |= own.whole
                left ^= left & self._alike[own]
            self._words[operations] = words
        return self._words[operations]
