"""The operations that a wait is waiting for."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.expert import expert_modes
from wavesmith.analysis.graph import Block, Graph
from wavesmith.codec import codec_for
from wavesmith.codec.waits import counts_of
from wavesmith.isa.features import Feature
from wavesmith.rules.waits.effects import Effect, effects_for


class Awaited(NamedTuple):
    """For one counter, by position. On different paths, an operation can be in both."""

    counter: str
    most: int
    finished: list[int]  # may be in flight before the wait, and are not after it
    left: list[int]  # may still be in flight after it


def awaited_by(graph: Graph, position: int) -> list[Awaited]:
    """Of the counters that `check` follows in this code."""
    target, instructions = graph.program.target, graph.program.instructions
    may_replay = target.may_replay and target.has(Feature.REPLAY_COUNTER)
    table = effects_for(target.processor, may_replay, bool(expert_modes(graph)))
    effects, answers = table.memo.of(instructions), []
    for counter, count in counts_of(instructions[position], codec_for(target).layout).items():
        finished, left = set[int](), set[int]()
        queues = [(index, queue) for index, queue in enumerate(table.queues) if queue.counter == counter]
        for index, queue in queues:
            for at, younger in _in_flight(graph, effects, position, index, table.limits[index], queue.ordered):
                if queue.admits(instructions[at].traits):
                    (finished if younger >= count else left).add(at)
        if queues:
            answers.append(Awaited(counter, count, sorted(finished), sorted(left)))
    return answers


def _in_flight(
    graph: Graph, effects: list[Effect], position: int, queue: int, limit: int, is_ordered: bool
) -> set[tuple[int, int]]:
    """Backwards along every path: each operation of the queue, with the number that are known to finish after it."""
    found, seen = set[tuple[int, int]](), set[tuple[Block, int, int, int]]()
    pending = [(graph.block_of(position), position, 0, limit)]
    while pending:
        # `room` is how many more may be in flight, by the waits that were passed.
        block, end, younger, room = pending.pop()
        for at in range(end - 1, block.start - 1, -1):
            if any(joined == queue for joined, _ in effects[at].issues):
                found.add((at, younger))
                younger, room = younger + is_ordered, room - is_ordered
            room = min([room, *(count for awaited, count in effects[at].waits if awaited == queue)])
            if room <= 0:
                break
        else:
            states = {(one, one.end, younger, room) for one in graph.predecessors.get(block, ())} - seen
            seen |= states
            pending += states
    return found
