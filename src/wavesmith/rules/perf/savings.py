"""Decides on each line of padding and each wait: the counts first, then the distances, inner loops before the rest."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from wavesmith.analysis.expert import expert_modes
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.hardware_registers import SCHEDULING_MODE, write_to
from wavesmith.analysis.loops import loops_of
from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.waits import counts_of, waits_for, with_counts
from wavesmith.isa import traits
from wavesmith.isa.counters import Guards
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.rdna import ALU_COUNTERS
from wavesmith.rules.perf.bounds import Bounds
from wavesmith.rules.perf.counts import Counter, is_ordering
from wavesmith.rules.perf.distances import Distances
from wavesmith.rules.perf.keeps import Keeps
from wavesmith.rules.perf.lines import Line, alignment_in, lines_in
from wavesmith.rules.perf.trial import new_violations, violations_in
from wavesmith.rules.waits.effects import effects_for

_MOST_TRIALS = 12
_DEEPEST = 3  # loops within more than this many are taken together, since each depth costs an analysis


class Saving(NamedTuple):
    line: Line
    new: Instruction | None  # None where it goes
    is_in_loop: bool


def savings_in(graph: Graph, fixed: Container[int] = (), may_remove: bool = True) -> list[Saving]:
    """Together they bring no new violation. `fixed` has positions to leave alone."""
    bounds = Bounds(graph)
    if not (lines := lines_in(graph, bounds, fixed)):
        return []
    planner, old = _Planner(graph, bounds, lines, may_remove), graph.program.instructions
    for trial in range(_MOST_TRIALS):
        code = planner.plan()
        if not (changed := [line for line in lines if _differs(old[line[0]], code[line[0]])]):
            break
        if not (violations := new_violations(graph, code, is_hopeful=trial < _MOST_TRIALS // 3)):
            return [Saving(line, code[line[0]], planner.depth(line) > 0) for line in changed]
        planner.keeps.answer(violations, code)
    return []


def _differs(old: Instruction, new: Instruction | None) -> bool:
    return new is None or new.bits != old.bits


def _depths(graph: Graph) -> dict[Block, int]:
    depths: dict[Block, int] = {}
    for loop in reversed(loops_of(graph).values()):
        depths |= dict.fromkeys(loop.blocks, min(depths[loop.outer.head] + 1, _DEEPEST) if loop.outer else 1)
    return depths


class _Planner:
    def __init__(self, graph: Graph, bounds: Bounds, lines: list[Line], may_remove: bool) -> None:
        target = graph.program.target
        self._graph, self._bounds, self._may_remove, self._codec = graph, bounds, may_remove, codec_for(target)
        self._depths, self._alignment = _depths(graph), alignment_in(graph)
        self._lines = sorted(lines, key=self._rank)
        is_expert = bool(expert_modes(graph))
        may_replay = target.may_replay and target.has(Feature.REPLAY_COUNTER)
        self._effects = effects = effects_for(target.processor, may_replay, is_expert)
        self._counter = cache(lambda name: Counter(graph, bounds, effects, name))
        # A counter that only tells of stores, or that no rule knows, is not among these.
        self._queued = list(dict.fromkeys(one.counter for one in effects.queues if one.guards is not Guards.COMPLETION))
        self.keeps = Keeps(graph)
        self.keeps.slots |= bounds.needed_nops
        for one in graph.derived(violations_in):
            self.keeps.slots.add(one.position)
            if one.instead_of:  # only the time that passes makes it a warning
                self.keeps.way_to(one)
        if graph.traits & traits.ALU_WAIT:
            self._keep_alu_waits(is_expert)

    def depth(self, line: Line) -> int:
        return max(self._depths.get(self._graph.block_of(position), 0) for position in line)

    def _rank(self, line: Line) -> tuple[int, bool]:
        """The lines that run most often go first, while the others still cover for them."""
        return -self.depth(line), len(line) == 1

    def _keep_alu_waits(self, is_expert: bool) -> None:
        """What the ALUs have in flight is only known in a kernel whose scheduling mode is."""
        graph, instructions = self._graph, self._graph.program.instructions
        writes = [write_to(SCHEDULING_MODE, instructions[at]) for at in graph.positions_with(traits.SETREG)]
        is_unknown = not is_expert and any(one and one.value is None for one in writes)
        unseen = set(graph.reachable(at for at in self._bounds.open_starts if at in graph.cuts[:-1]))
        self.keeps.whole |= {
            at for at in graph.positions_with(traits.ALU_WAIT) if is_unknown or graph.block_of(at) in unseen
        }
        ends = [
            *graph.positions_of({one for one in graph.distinct if is_ordering(one.traits)}),
            *self._bounds.open_ends,
        ]
        for name in ALU_COUNTERS.keys() - self._queued:
            self.keeps.last_waits(ends, name)

    def plan(self) -> list[Instruction | None]:
        old, distances = self._graph.program.instructions, Distances(self._graph, self._bounds, self._alignment)
        lines = [line for line in self._lines if self.keeps.whole.isdisjoint(line)]
        waits = [line for line in lines if old[line[0]].traits & traits.WAIT]
        for name in dict.fromkeys([*self._queued, *ALU_COUNTERS]):
            for _, group in groupby(waits, self._rank):
                self._weaken(distances, list(group), name)
        for _, group in groupby(lines, self.depth):
            # A wait that waits for nothing is a wait state still, and a short s_nop is the plainer one to be rid of.
            for line in sorted(group, key=lambda one: bool(old[one[0]].traits & traits.WAIT)):
                self._shorten(distances, line)
        return distances.code

    def _weaken(self, distances: Distances, lines: list[Line], name: str) -> None:
        layout, counts = self._codec.layout, {}
        for line in lines:
            wait = distances.code[line[0]]
            is_kept = any((position, name) in self.keeps.counts for position in line)
            if wait and not is_kept and (count := counts_of(wait, layout).get(name)) is not None:
                counts[line] = count
        for line, count in self._weakest(distances, counts, name):
            wait = distances.code[line[0]]
            assert wait
            distances.try_out(line, with_counts(wait, {name: count}, self._codec))

    def _weakest(self, distances: Distances, counts: dict[Line, int], name: str) -> Iterator[tuple[Line, int]]:
        if name not in self._queued:
            yield from dict.fromkeys(counts, -1).items()
        elif counts:
            code = [one for one in distances.code if one]
            weakest = self._counter(name).weakest(code, counts)
            # Other waits may have made up for a line's first expansion, before its last brought the count back.
            moving = {line: count for line, count in counts.items() if weakest[line] > count or len(line) == 1}
            if len(moving) < len(counts):
                again = {line: count for line, count in counts.items() if line not in moving}
                weakest = self._counter(name).weakest(code, moving) if moving else again
            yield from ((line, count) for line, count in weakest.items() if count > counts[line])

    def _shorten(self, distances: Distances, line: Line) -> None:
        old, codec = distances.code[line[0]], self._codec
        assert old
        if counts := counts_of(old, codec.layout):
            if old.bits != self._graph.program.instructions[line[0]].bits and len(counts) == 1:
                self._split(distances, line, counts)
            return
        lack = distances.try_out(line, None) if self._may_remove and self.keeps.slots.isdisjoint(line) else 1
        least = lack if len(line) == 1 else 1
        for wait_states in range(least, old.wait_states) if lack else ():
            shorter = (old.bits ^ old.immediate | wait_states - 1).to_bytes(old.size, "little")
            if not distances.try_out(line, codec.decode(shorter)[0]):
                return

    def _split(self, distances: Distances, line: Line, counts: dict[str, int]) -> None:
        """A wait for two counters that is left with one becomes that one's own."""
        if self._graph.program.target.has(Feature.SPLIT_COUNTERS):
            distances.try_out(line, waits_for(counts, self._codec)[0])
