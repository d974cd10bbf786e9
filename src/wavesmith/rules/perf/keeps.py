"""What has to stay for a reason that no row or queue gives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.waits import counts_of
from wavesmith.isa import traits
from wavesmith.rules.perf.bounds import before
from wavesmith.rules.rule import Violation, Wait

_NEARBY = 256  # instructions, which is more than any rule counts


class Keeps:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._instructions = graph, graph.program.instructions
        layout = codec_for(graph.program.target).layout
        self._counts = {one: counts_of(one, layout) for one in graph.distinct if one.traits & traits.WAIT}
        self.whole: set[int] = set()  # positions that stay as they are
        self.slots: set[int] = set()  # those at which some instruction stays
        self.counts: set[tuple[int, str]] = set()
        self._searched: set[tuple[int, str]] = set()

    def last_waits(self, positions: Iterable[int], counter: str) -> None:
        """On each path to the positions, the waits for the counter back to the last that empties it."""
        pending = list(positions)
        while pending:
            if (key := (pending.pop(), counter)) not in self._searched:
                self._searched.add(key)
                if (count := self._count(*key)) is not None:
                    self.counts.add(key)
                pending += before(self._graph, key[0]) if count != 0 else ()

    def _count(self, position: int, counter: str) -> int | None:
        return self._counts.get(self._instructions[position], {}).get(counter)

    def way_to(self, violation: Violation, length: int = _NEARBY) -> None:
        """All that lies just before it, as far back as its producer."""
        seen, front = {violation.position}, {violation.position}
        for _ in range(length):
            front = {at for one in front for at in before(self._graph, one) if at != violation.producer} - seen
            seen |= front
        self.whole |= seen

    def answer(self, violations: list[Violation], code: Sequence[Instruction | None]) -> None:
        """Keeps what is likeliest to have prevented each. Where that is kept already, it keeps all that is near."""
        size = len(self.counts) + len(self.slots)
        for one in violations:
            if isinstance(one.remedy, Wait):
                for counter in one.remedy.counts:
                    self._wait_for(one, counter)
            else:
                self.slots.update(at for at in before(self._graph, one.position) if code[at] is None)
        for one in violations if size == len(self.counts) + len(self.slots) else ():
            self.way_to(one)

    def _wait_for(self, violation: Violation, counter: str) -> None:
        position, block = violation.position, self._graph.block_of(violation.position)
        if violation.producer is not None and block.start <= violation.producer < position:
            # A rule may name the instruction after the producer, and be content with a later wait.
            later = (at for at in range(violation.producer, block.end) if self._count(at, counter) == 0)
            position = max(position, next(later, position))
        self.last_waits([position], counter)
