"""Every early use is a finding, and one wait often mends many. This tells a repair which it can leave out or move."""

from __future__ import annotations

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Violation, Wait
from wavesmith.rules.waits import pages
from wavesmith.rules.waits.effects import Effects, effects_for

# For each queue, the producers that are in flight once the waits are in, with the fewest operations behind each.
_State = list[dict[int, int]]


def without_needless(graph: Graph, violations: list[Violation]) -> list[Violation]:
    """A violation names only its worst producer. If another is at fault too, the next round of repairs finds it."""
    own = [one for one in violations if one.rule in pages.RULES]
    if len(own) < 2:
        return violations
    plan = _Plan(graph, own)
    solve(graph, plan)
    needed = {id(one) for kept in plan.needed.values() for one in kept} or {id(own[0])}
    return [one for one in violations if id(one) in needed or one.rule not in pages.RULES]


def counts_ahead(graph: Graph, violation: Violation, between: list[int]) -> list[int]:
    """The count that would do before each of the instructions that lead to the use, which come the last first.

    A wait that moves ahead of an operation has one fewer to allow for. It is below 0 where even a drain
    would leave more in flight than the wait at the use does.
    """
    assert isinstance(violation.remedy, Wait) and violation.producer is not None
    ((counter, count),) = violation.remedy.counts.items()
    effects, instructions, counts = _effects(graph, [violation]), graph.program.instructions, []
    producer, *others = effects.memo.of([instructions[at] for at in (violation.producer, *between)])
    own = {queue for queue, _ in producer.issues}
    for effect in others:
        count -= any(effects.queues[at].counter == counter and (at in own or count <= 0) for at, _ in effect.issues)
        counts.append(count)
    return counts


def _effects(graph: Graph, violations: list[Violation]) -> Effects:
    target, is_expert = graph.program.target, any(one.rule in pages.EXPERT for one in violations)
    return effects_for(target.processor, target.may_replay and target.has(Feature.REPLAY_COUNTER), is_expert)


class _Plan:
    def __init__(self, graph: Graph, violations: list[Violation]) -> None:
        self._instructions, effects = graph.program.instructions, _effects(graph, violations)
        self._queues, self._limits, self._effects = effects.queues, effects.limits, effects.memo.of(self._instructions)
        self._producers = {one.producer for one in violations}
        self._at: dict[int, list[Violation]] = {}
        for one in violations:
            self._at.setdefault(one.position, []).append(one)
        self.needed: dict[Block, list[Violation]] = {}

    def clean(self) -> _State:
        return [{} for _ in self._queues]

    def join(self, state: _State, incoming: _State) -> bool:
        changed = False
        for flights, others in zip(state, incoming, strict=True):
            worse = {producer: count for producer, count in others.items() if count < flights.get(producer, count + 1)}
            flights.update(worse)
            changed = changed or bool(worse)
        return changed

    def run(self, block: Block, state: _State) -> _State:
        state, self.needed[block] = list(state), []
        for position in range(block.start, block.end):
            effect = self._effects[position]
            for queue, count in effect.waits:
                state[queue] = _left(state[queue], count)
            for violation in self._at.get(position, ()):
                if self._mends(violation, state):
                    self.needed[block].append(violation)
            for queue, _ in effect.issues:
                step = int(self._queues[queue].ordered)
                flights = {producer: count + step for producer, count in state[queue].items()}
                state[queue] = _left(
                    flights | {position: 0} if position in self._producers else flights, self._limits[queue]
                )
        return state

    def _mends(self, violation: Violation, state: _State) -> bool:
        """Puts in its wait, unless its producer has finished by now."""
        assert isinstance(violation.remedy, Wait)
        ((counter, count),) = violation.remedy.counts.items()
        queues = [at for at, queue in enumerate(self._queues) if queue.counter == counter]
        is_needed = any(violation.producer in state[queue] for queue in queues)
        for queue in queues if is_needed else ():
            state[queue] = _left(state[queue], count) if self._queues[queue].ordered or not count else state[queue]
        return is_needed


def _left(flights: dict[int, int], count: int) -> dict[int, int]:
    return {producer: younger for producer, younger in flights.items() if younger < count}
