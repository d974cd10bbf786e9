"""The forward scan over operations in flight."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.counters import Guards, Queue
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Rule
from wavesmith.rules.waits import pages
from wavesmith.rules.waits.effects import HIGH_HALF, LDS, LDS_SOURCE, LOW_HALF, Effects, in_every_range, registers_in

# For each queue, the operations in flight by what they guard: their number in the queue, and their position. Between
# blocks the youngest has the number 0 and older ones are negative. Of two that guard the same registers only the
# younger matters, which bounds the state however long the code is.
_Flights = dict[int, tuple[int, int]]
_State = list[_Flights]

_RULES = {
    Guards.SOURCES: pages.SOURCE,
    Guards.FLAT_RESULTS: pages.FLAT,
    Guards.UNREAD_SOURCES: pages.UNREAD_SOURCE,
    Guards.REPLAY_SOURCES: pages.REPLAY_SOURCE,
    Guards.ALU_OPERANDS: pages.UNFINISHED_VALU,
}
_ENDED_BY_COMPLETION = (Guards.UNREAD_SOURCES, Guards.REPLAY_SOURCES)
_OWN_PATH = traits.SAMPLE | traits.RAY  # their results may overtake those of other loads


class Early(NamedTuple):
    """An instruction that needs the queue's counter to be at most `most`."""

    rule: Rule
    position: int
    producer: int
    queue: Queue
    shared: int
    most: int


def early_uses(graph: Graph, effects: Effects) -> list[Early]:
    scan = _Scan(graph, effects)
    solve(graph, scan)
    return [early for found in scan.found.values() for early in found]


class _Scan:
    def __init__(self, graph: Graph, effects: Effects) -> None:
        self._instructions, self._target = graph.program.instructions, graph.program.target
        self._effects = effects.memo.of(self._instructions)
        self._queues, self._limits = effects.queues, effects.limits
        self._completions = [at for at, queue in enumerate(self._queues) if queue.guards is Guards.COMPLETION]
        self._guarding = range(len(self._queues) - len(self._completions))
        self._unknown_jumps = set(graph.unknown_jumps)
        self.found: dict[Block, list[Early]] = {}
        # Within the block that is being run:
        self._state: _State = []
        self._issued: list[int] = []
        self._awaited: list[int] = []  # the number up to which all have finished
        self._early: list[Early] = []

    def clean(self) -> _State:
        return [{} for _ in self._queues]

    def join(self, state: _State, incoming: _State) -> bool:
        """The path with the fewest younger operations decides."""
        changed = False
        for queue, flights in enumerate(state):
            for mask, flight in incoming[queue].items():
                known = flights.get(mask)
                if known is None or known[0] < flight[0]:
                    flights[mask] = flight
                    changed = True
        return changed

    def run(self, block: Block, state: _State) -> _State:
        """The hot loop. `pending` covers all that is guarded, and is only trimmed when it is hit."""
        state = self._state = [flights.copy() for flights in state]
        issued = self._issued = [0] * len(state)
        awaited = self._awaited = [-limit for limit in self._limits]
        self._early = self.found[block] = []
        pending = -1 if any(state) else 0
        effects = self._effects
        for position in range(block.start, block.end):
            effect = effects[position]
            if not effect.is_event:
                if pending and effect.touches & pending:
                    pending = self._meet(position)
                continue
            for queue, count in effect.waits:
                if not count:
                    state[queue].clear()
                elif issued[queue] - count > awaited[queue]:
                    awaited[queue] = issued[queue] - count
            if effect.touches & pending:
                pending = self._meet(position)
            for queue, mask in effect.issues:
                issued[queue] += 1
                if mask:
                    state[queue][mask] = issued[queue], position
                    pending |= mask
        if block.end - 1 in self._unknown_jumps:
            return self.clean()
        return [self._renumbered(queue) if flights else flights for queue, flights in enumerate(state)]

    def _renumbered(self, queue: int) -> _Flights:
        done, issued, ordered = self._finished(queue), self._issued[queue], self._queues[queue].ordered
        return {
            mask: (number - issued if ordered else 0, at)
            for mask, (number, at) in self._state[queue].items()
            if number > done
        }

    def _finished(self, queue: int) -> int:
        """The number up to which all operations have. A full counter stalls the next one."""
        if not self._queues[queue].ordered:
            return -1
        return max(self._awaited[queue], self._issued[queue] - self._limits[queue])

    def _meet(self, position: int) -> int:
        """Drop what has finished, note what the instruction is too early for, and give all that is still guarded."""
        touches, pending = self._effects[position].touches, 0
        for queue in self._guarding:
            if flights := self._state[queue]:
                done, guarded, finished = self._finished(queue), 0, []
                for mask, flight in flights.items():
                    if flight[0] > done:
                        guarded |= mask
                    else:
                        finished.append(mask)
                for mask in finished:
                    del flights[mask]
                if guarded & touches:
                    self._report(position, queue)
                pending |= guarded
        return pending

    def _report(self, position: int, index: int) -> None:
        queue, instruction, flights = self._queues[index], self._instructions[position], self._state[index]
        touches = self._effects[position].touches
        if queue.guards is Guards.ALU_OPERANDS and instruction.traits & traits.VALU:
            self._supersede(flights, in_every_range(instruction.writes))
            return
        conflicts = [
            (flight, shared)
            for mask, flight in flights.items()
            if mask & touches
            and (shared := self._shared(queue, mask, self._instructions[flight[1]], instruction, touches))
        ]
        if conflicts:
            (number, producer), shared = max(conflicts)
            most = self._issued[index] - number if queue.ordered else 0
            # One wait mends the later uses too, so they are not reported.
            for other in [other for other, flight in flights.items() if flight[0] <= number or not queue.ordered]:
                del flights[other]
            if queue.guards in _ENDED_BY_COMPLETION and queue.ordered and queue.admits(instruction.traits):
                return  # it takes its turn in the same queue
            rule = _RULES.get(queue.guards) or (pages.READ if shared & instruction.reads else pages.WRITE)
            self._early.append(Early(rule, position, producer, queue, shared, most))
            if rule.doubt is None and not most:
                for sharer, others in zip(self._queues, self._state, strict=True):
                    if sharer.counter == queue.counter:
                        others.clear()
        for memory in (LDS, LDS_SOURCE):
            if touches & memory and memory in flights:
                is_barrier = instruction.traits & traits.BARRIER
                number, producer = flights[memory] if is_barrier else flights.pop(memory)
                rule = pages.LDS_BARRIER if is_barrier else pages.LDS_READ if memory == LDS else pages.LDS_WRITE
                self._early.append(Early(rule, position, producer, queue, memory, self._issued[index] - number))

    @staticmethod
    def _supersede(flights: _Flights, overwritten: int) -> None:
        """A VALU that overwrites a register finishes after those that used it, so it takes their place."""
        for mask in [mask for mask in flights if mask & overwritten]:
            flight, rest = flights.pop(mask), mask & ~overwritten
            if rest:
                flights[rest] = max(flight, flights.get(rest, flight))

    def _shared(self, queue: Queue, mask: int, first: Instruction, second: Instruction, touches: int) -> int:
        """The registers on which the two really conflict."""
        shared = registers_in(mask & touches) & ~(LDS | LDS_SOURCE)
        if queue.guards in _ENDED_BY_COMPLETION:
            is_running = any(
                mask in self._state[at] and self._state[at][mask][0] > self._finished(at) for at in self._completions
            )
            return shared & (registers.VECTOR if queue.guards is Guards.UNREAD_SOURCES else -1) if is_running else 0
        if queue.guards is Guards.SOURCES:
            return shared & second.writes
        if queue.guards is Guards.ALU_OPERANDS:
            return shared
        if queue.admits(second.traits) and self._writes_in_order(queue, first, second):
            shared &= second.reads
        return 0 if mask & (LOW_HALF | HIGH_HALF) and self._uses_other_half(mask, second, shared) else shared

    def _writes_in_order(self, queue: Queue, first: Instruction, second: Instruction) -> bool:
        if queue.guards is Guards.FLAT_RESULTS or not first.traits & traits.VMEM:
            return queue.ordered or queue.guards is Guards.FLAT_RESULTS
        return not (self._target.has(Feature.UNORDERED_LOAD_WRITES) or (first.traits ^ second.traits) & _OWN_PATH)

    def _uses_other_half(self, mask: int, instruction: Instruction, register: int) -> bool:
        kind, (half, trait) = (
            instruction.traits,
            (".h", traits.HIGH_HALF) if mask & LOW_HALF else (".l", traits.LOW_HALF),
        )
        if not self._target.has(Feature.HALF_LOADS if kind & traits.VALU else Feature.HALF_REGISTERS):
            return False
        uses = [one for one in instruction.operands if one.registers & register]
        return all(one.half == half or (kind & trait and one.name != "vaddr") for one in uses)
