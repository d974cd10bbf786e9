"""The scan of each block by itself: the early uses within it, and what it leaves in flight."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.timing import just_after, later
from wavesmith.isa.counters import Guards
from wavesmith.rules.waits.drains import Passing
from wavesmith.rules.waits.effects import Effect, Effects, in_every_range
from wavesmith.rules.waits.flights import ENDED_BY_COMPLETION, Early, conflict, supersedes, takes_its_turn
from wavesmith.rules.waits.pages import horizon_of

# The operations of one queue by what they guard: their number in the queue, and their position. Of two that guard the
# same registers only the younger matters, which bounds the state however long the block is.
_Flights = dict[int, tuple[int, int]]


class Leftover(NamedTuple):
    """An operation that is in flight at the end of its block."""

    block: Block
    position: int
    guarded: int
    queues: tuple[int, ...]  # its own, and then those in which its completion would end it
    younger: tuple[int, ...]  # operations in each of them


class Scan:
    def __init__(self, graph: Graph, effects: Effects) -> None:
        self._instructions, self._target = graph.program.instructions, graph.program.target
        self.touches = effects.touches_of(self._instructions)
        self.events: list[Effect | None] = [None] * len(self._instructions)  # of those that issue or wait
        for position in graph.positions_where(effects.may_be_event):
            self.events[position] = effects.memo.one(self._instructions[position])
        self._queues, self._limits = effects.queues, effects.limits
        self._is_ordered = [queue.ordered for queue in self._queues]
        self._completions = [at for at, queue in enumerate(self._queues) if queue.guards is Guards.COMPLETION]
        self._guarding = range(len(self._queues) - len(self._completions))
        self.early: list[Early] = []
        self.leftovers: list[Leftover] = []
        self.passings: dict[Block, Passing] = {}
        # Within the block that is being run:
        self._passing = Passing(Block(0, 0), self.touches, self._limits)
        self._state: list[_Flights] = []
        self._issued: list[int] = []
        self._awaited: list[int] = []  # the number up to which all have finished
        for block in graph.blocks:
            self._run(block)

    def _run(self, block: Block) -> None:
        """The hot loop. `pending` covers all that is guarded, and is only trimmed when it is hit."""
        state = self._state = [{} for _ in self._queues]
        issued = self._issued = [0] * len(state)
        awaited = self._awaited = [0] * len(state)
        passing = self._passing = self.passings[block] = Passing(block, self.touches, self._limits)
        pending, touches, events, is_ordered = 0, self.touches, self.events, self._is_ordered
        for position in range(block.start, block.end):
            effect = events[position]
            if effect is None:
                if pending and touches[position] & pending:
                    pending = self._meet(position)
                continue
            for queue, count in effect.waits:
                passing.note_wait(queue, position, count - issued[queue] if is_ordered[queue] else 0)
                if not count:
                    state[queue].clear()
                elif issued[queue] - count > awaited[queue]:
                    awaited[queue] = issued[queue] - count
            if effect.touches & pending:
                pending = self._meet(position)
            for queue, mask in effect.issues:
                number = issued[queue] = issued[queue] + 1
                if is_ordered[queue]:
                    if number == 1:
                        passing.issues[queue] = [position]
                    else:
                        passing.issues[queue].append(position)
                if mask:
                    state[queue][mask] = number, position
                    pending |= mask
        if pending and block.successors:
            self._leave(block)

    def _leave(self, block: Block) -> None:
        for queue in self._guarding:
            done = self._finished(queue)
            for mask, (number, position) in self._state[queue].items():
                if number > done and (queues := self._running_in(queue, mask)):
                    younger = tuple([self._younger(at, self._state[at][mask][0]) for at in queues])
                    self.leftovers.append(Leftover(block, position, mask, queues, younger))

    def _running_in(self, queue: int, mask: int) -> tuple[int, ...]:
        """The queue, and those that have the operation's completion still to come. Nothing if that has ended it."""
        if self._queues[queue].guards not in ENDED_BY_COMPLETION:
            return (queue,)
        running = [at for at in self._completions if self._state[at].get(mask, (0, 0))[0] > self._finished(at)]
        return (queue, *running) if running else ()

    def _younger(self, queue: int, number: int) -> int:
        return self._issued[queue] - number if self._queues[queue].ordered else 0

    def _finished(self, queue: int) -> int:
        """The number up to which all operations have. A full counter stalls the next one."""
        if not self._queues[queue].ordered:
            return 0
        return max(self._awaited[queue], self._issued[queue] - self._limits[queue])

    def _meet(self, position: int) -> int:
        """Drop what has finished, note what the instruction is too early for, and give all that is still guarded."""
        touches, pending = self.touches[position], 0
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
        touches = self.touches[position]
        for mask in [mask for mask in flights if mask & touches]:
            number, producer = flights[mask]
            first = self._instructions[producer]
            if supersedes(queue, instruction):
                del flights[mask]
                if rest := mask & ~in_every_range(instruction.writes):
                    flights[rest] = max((number, producer), flights.get(rest, (0, 0)))
                continue
            shared = conflict(self._target, queue, mask, first.traits, instruction, touches)
            if not shared or not self._running_in(index, mask):
                continue
            if takes_its_turn(queue, instruction):
                self._awaited[index] = max(self._awaited[index], number)
                self._passing.note_wait(index, position, 0)
            else:
                time = later(just_after(first), self._instructions, producer + 1, position, horizon_of(queue))
                most = self._younger(index, number)
                self.early.append(Early(position, producer, queue, shared, most, time.start_of(instruction)))
