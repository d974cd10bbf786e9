"""The scan of each block by itself: the early uses within it, and what it leaves in flight."""

from __future__ import annotations

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.timing import just_after, later
from wavesmith.isa.counters import Guards
from wavesmith.rules.waits.drains import Drain, Passing
from wavesmith.rules.waits.effects import Effect, Effects, RunEffects, in_every_range
from wavesmith.rules.waits.flights import ENDED_BY_COMPLETION, Early, conflict, supersedes, takes_its_turn


class Scan:
    def __init__(self, graph: Graph, effects: Effects) -> None:
        self._instructions, self._target = graph.program.instructions, graph.program.target
        self._effects, self._queues = effects, effects.queues
        self._completions = [at for at, queue in enumerate(self._queues) if queue.guards is Guards.COMPLETION]
        self._ends_early = [queue.guards in ENDED_BY_COMPLETION for queue in self._queues]
        self.guarding = len(self._queues) - len(self._completions)  # the queues before this one guard something
        self.early: list[Early] = []
        self.passings: dict[Block, Passing] = {}
        idle = [Drain(limit, queue.ordered) for limit, queue in zip(effects.limits, self._queues, strict=True)]
        for block in graph.blocks:
            passing = Passing(block, [effects.of_runs.one(run) for run in graph.usage(block).runs], idle)
            self.passings[block], start = passing, block.start
            for run in passing.runs:
                if run.is_harmless and not self._meets(passing, run.touches):
                    for index, effect in enumerate(run.events):
                        self._wait(passing, start + run.offsets[index], effect)
                        self._issue(passing, start + run.offsets[index], effect)
                else:
                    self._step_through(passing, run, start)
                start += run.size

    def _wait(self, passing: Passing, position: int, effect: Effect) -> None:
        for queue, count in effect.waits:
            passing.own(queue).wait(position, count)

    def _issue(self, passing: Passing, position: int, effect: Effect) -> None:
        for queue, mask in effect.issues:
            passing.own(queue).issue(position, mask)

    def _step_through(self, passing: Passing, run: RunEffects, start: int) -> None:
        """`pending` covers all that is guarded, and is only trimmed when it is hit."""
        pending, index = self._pending(passing), 0
        for offset in range(run.size):
            position, effect = start + offset, None
            if index < len(run.offsets) and run.offsets[index] == offset:
                effect, index = run.events[index], index + 1
                self._wait(passing, position, effect)
            touches = self._effects.touches_of(self._instructions[position]) if effect is None else effect.touches
            if pending and touches & pending:
                for queue in range(self.guarding):
                    if _is_met(passing.drains[queue], touches):
                        self._report(passing, position, queue, touches)
                pending = self._pending(passing)
            if effect is not None:
                self._issue(passing, position, effect)
                pending |= effect.guards

    def _pending(self, passing: Passing) -> int:
        pending = 0
        for queue in range(self.guarding):
            if guarded := passing.drains[queue].guarded:
                pending = pending | guarded if pending else guarded
        return pending

    def _meets(self, passing: Passing, touches: int) -> bool:
        return any(_is_met(passing.drains[queue], touches) for queue in range(self.guarding))

    def running_in(self, passing: Passing, queue: int, mask: int) -> list[int]:
        """The queue, and those that have the operation's completion still to come. Nothing if that has ended it."""
        running = [queue]
        if not self._ends_early[queue]:
            return running
        for other in self._completions:
            drain = passing.drains[other]
            if drain.guarded and (issue := drain.flights.get(mask)) is not None and issue.number > drain.finished:
                running.append(other)
        return running if len(running) > 1 else []

    def _report(self, passing: Passing, position: int, index: int, touches: int) -> None:
        queue, instruction, drain = self._queues[index], self._instructions[position], passing.drains[index]
        flights, takes_over = drain.flights, supersedes(queue, instruction)
        for mask in [mask for mask in flights if mask & touches]:
            issue = flights[mask]
            if takes_over:
                del flights[mask]
                rest = mask ^ mask & in_every_range(instruction.writes)
                if rest and (rest not in flights or flights[rest].number < issue.number):
                    flights[rest] = issue
                continue
            first = self._instructions[issue.position]
            shared = conflict(self._target, queue, mask, first.traits, instruction, touches)
            if not shared or not self.running_in(passing, index, mask):
                continue
            if takes_its_turn(queue, instruction):
                drain.awaited = max(drain.awaited, issue.number)
                drain.end_earlier(position, 0)
            else:
                horizon = self._effects.horizons[index]
                time = later(just_after(first), self._instructions, issue.position + 1, position, horizon)
                most = drain.younger(issue)
                self.early.append(Early(position, issue.position, queue, shared, most, time.start_of(instruction)))


def _is_met(drain: Drain, touches: int) -> bool:
    if not drain.guarded or not drain.guarded & touches:
        return False
    drain.trim()
    return drain.guarded & touches != 0
