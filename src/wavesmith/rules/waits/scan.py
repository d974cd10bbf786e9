"""The forward scan over operations in flight."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.isa import traits
from wavesmith.isa.counters import Guards, Queue
from wavesmith.rules.rule import Rule
from wavesmith.rules.waits import pages
from wavesmith.rules.waits.effects import LDS, effects_for

# For each queue, the operations in flight by the registers that they guard: their number in the queue, and their
# position. Between blocks the youngest has the number 0 and older ones are negative. Of two that guard the same
# registers only the younger matters, which bounds the state however long the code is.
_Flights = dict[int, tuple[int, int]]
_State = list[_Flights]


class Early(NamedTuple):
    """An instruction that needs the queue's counter to be at most `most`."""

    rule: Rule
    position: int
    producer: int
    queue: Queue
    shared: int
    most: int


def early_uses(graph: Graph) -> list[Early]:
    scan = _Scan(graph)
    solve(graph, scan)
    return [early for found in scan.found.values() for early in found]


class _Scan:
    def __init__(self, graph: Graph) -> None:
        effects = effects_for(graph.program.target.processor)
        self._instructions = graph.program.instructions
        self._effects = effects.of(self._instructions)
        self._queues, self._limits = effects.queues, effects.limits
        self._unknown_jumps = set(graph.unknown_jumps)
        self.found: dict[Block, list[Early]] = {}

    def clean(self) -> _State:
        return [{} for _ in self._queues]

    def join(self, state: _State, incoming: _State) -> bool:
        """The path with the fewest younger operations decides."""
        changed = False
        for flights, others in zip(state, incoming, strict=True):
            for mask, flight in others.items():
                if mask not in flights or flights[mask][0] < flight[0]:
                    flights[mask] = flight
                    changed = True
        return changed

    def run(self, block: Block, state: _State) -> _State:
        """The hot loop. `pending` covers all that is guarded, and is only trimmed when it is hit."""
        state = [flights.copy() for flights in state]
        issued = [0] * len(state)
        finished = [-limit for limit in self._limits]  # the number up to which all have
        found = self.found[block] = []
        pending = -1 if any(state) else 0
        for position, effect in enumerate(self._effects[block.start : block.end], block.start):
            if effect.touches & pending:
                pending = self._meet(position, state, issued, finished, found)
            if effect.is_event:
                for queue, count in effect.waits:
                    if not count:
                        state[queue].clear()
                    elif issued[queue] - count > finished[queue]:
                        finished[queue] = issued[queue] - count
                for queue, mask in effect.issues:
                    issued[queue] += 1
                    if mask:
                        state[queue][mask] = issued[queue], position
                        pending |= mask
        if block.end - 1 in self._unknown_jumps:
            return self.clean()
        return [
            {
                mask: (number - issued[queue] if ordered else 0, at)
                for mask, (number, at) in flights.items()
                if number > done
            }
            for queue, flights in enumerate(state)
            for ordered, done in [
                (self._queues[queue].ordered, self._finished(queue, issued, finished) if flights else 0)
            ]
        ]

    def _finished(self, queue: int, issued: list[int], finished: list[int]) -> int:
        return max(finished[queue], issued[queue] - self._limits[queue]) if self._queues[queue].ordered else -1

    def _meet(self, position: int, state: _State, issued: list[int], finished: list[int], found: list[Early]) -> int:
        """Drop what has finished, note what the instruction is too early for, and give all that is still guarded."""
        touches, pending = self._effects[position].touches, 0
        for queue, flights in enumerate(state):
            if flights:
                done, guarded = self._finished(queue, issued, finished), 0
                for mask, flight in list(flights.items()):
                    if flight[0] > done:
                        guarded |= mask
                    else:
                        del flights[mask]
                if guarded & touches:
                    self._report(position, queue, state, issued[queue], found)
                pending |= guarded
        return pending

    def _report(self, position: int, index: int, state: _State, issued: int, found: list[Early]) -> None:
        queue, instruction, effect = self._queues[index], self._instructions[position], self._effects[position]
        flights = state[index]
        exposed = effect.writes if queue.guards is Guards.SOURCES else effect.touches
        if queue.guards is not Guards.SOURCES and any(joined == index for joined, _ in effect.issues):
            if queue.ordered or queue.guards is Guards.FLAT_RESULTS:
                exposed &= ~effect.writes | instruction.reads
        if in_registers := [(flight, mask) for mask, flight in flights.items() if mask & exposed & ~LDS]:
            (number, producer), mask = max(in_registers)
            rule = _RULES.get(queue.guards) or (pages.READ if mask & instruction.reads else pages.WRITE)
            found.append(
                Early(rule, position, producer, queue, mask & exposed, issued - number if queue.ordered else 0)
            )
            # One wait mends the later uses too, so they are not reported.
            for other in [other for other, flight in flights.items() if flight[0] <= number or not queue.ordered]:
                del flights[other]
            if rule.doubt is None and (number == issued or not queue.ordered):
                for sharer, others in zip(self._queues, state, strict=True):
                    if sharer.counter == queue.counter:
                        others.clear()
        if exposed & LDS and LDS in flights:
            is_barrier = instruction.traits & traits.BARRIER
            number, producer = flights[LDS] if is_barrier else flights.pop(LDS)
            found.append(
                Early(
                    pages.LDS_BARRIER if is_barrier else pages.LDS_READ, position, producer, queue, LDS, issued - number
                )
            )


_RULES = {Guards.SOURCES: pages.SOURCE, Guards.FLAT_RESULTS: pages.FLAT}
