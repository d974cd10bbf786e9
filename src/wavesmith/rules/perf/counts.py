"""The weakest counts for all the waits on one counter, from one analysis backward and one forward.

The first finds what would be used too early if a wait were not there and the later ones were. The second follows what
is in flight, and lets each wait finish only that. So of two waits that make each other needless, the later stays.
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import NamedTuple

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.counters import Guards
from wavesmith.isa.features import Feature
from wavesmith.rules.perf.bounds import Bounds
from wavesmith.rules.perf.lines import Line
from wavesmith.rules.waits.effects import Effect, Effects
from wavesmith.rules.waits.flights import ENDED_BY_COMPLETION, conflict, supersedes

# Other waves, the host or other code may rely on whatever is finished before one of these.
_ORDERING = traits.BARRIER | traits.BARRIER_WAIT | traits.BARRIER_LEAVE | traits.ASYNC_BARRIER | traits.ATOMIC
_ORDERING |= traits.CACHE_CONTROL | traits.MESSAGE | traits.CALL | traits.INDIRECT | traits.GDS
_ORDERING |= traits.TRAP | traits.TRAP_RETURN | traits.SET_HALT | traits.INDEXED
# No register shows what needs one of these, so it is finished where it was.
_UNTRACEABLE = traits.STORE | traits.ATOMIC | traits.LDS_DMA | traits.ASYNC | traits.TENSOR | traits.CACHE_CONTROL
_UNTRACEABLE |= traits.MESSAGE | traits.GDS | traits.EXPORT | traits.BARRIER | traits.BARRIER_LEAVE

# A set of operations is an integer. Each has some of these bits, and one for all that guard the same registers.
_ANY, _STAYS, _IN_LDS, _SCALAR = 1, 2, 4, 8
_BY_KIND = _ANY | _STAYS | _IN_LDS | _SCALAR
# For each queue. Forward: the operations with that many younger ones. Backward: those that may not have fewer.
_Sets = list[dict[int, int]]


def _is_special_access(kind: int) -> bool:
    """Atomics in LDS, operations on the scalar cache and readings of the clock have no trait of their own."""
    is_plain = kind & (traits.LOAD | traits.STORE | traits.NO_LDS | traits.PREFETCH)
    return bool(kind & (traits.DS | traits.SMEM | traits.VMEM)) and not is_plain


def is_ordering(kind: int) -> bool:
    return bool(kind & _ORDERING or (kind & traits.SMEM and kind & traits.STORE)) or _is_special_access(kind)


class _Event(NamedTuple):
    """In the order in which it takes effect."""

    position: int
    ended: int  # by a wait on another counter
    waits: list[tuple[int, int]]
    needs: int  # finished, for this instruction and those up to the next event
    issues: list[tuple[int, int]]


class Counter:
    def __init__(self, graph: Graph, bounds: Bounds, effects: Effects, name: str) -> None:
        self._graph, self._bounds, self._effects = graph, bounds, effects
        self._own = [at for at, queue in enumerate(effects.queues) if queue.counter == name]
        self.idle = effects.limits[self._own[0]]
        self._limits = [self.idle if effects.queues[at].ordered else 1 for at in self._own]
        self._distinct = dict(zip(graph.distinct, effects.memo.of(list(graph.distinct)), strict=True))
        self._alike: dict[tuple[int, int, int], int] = {}  # by queue, what they guard, and traits
        self._guarding: dict[int, int] = {}  # by the bit of a register
        self._ended_by: dict[int, int] = {}  # by a queue of another counter, when that is emptied
        self._proven = 0  # those whose early use is a finding
        self._issues = {one: own for one, effect in self._distinct.items() if (own := self._issued_by(one, effect))}
        self._keys, self._guarded = list(self._alike), sum(1 << bit for bit in self._guarding)
        self._needs = {one: self._needed_by(one, effect) for one, effect in self._distinct.items()}

    def _issued_by(self, instruction: Instruction, effect: Effect) -> list[tuple[int, int]]:
        queues, kind, issues = self._effects.queues, instruction.traits, []
        for index, guarded in effect.issues:
            if index not in self._own:
                continue
            guards, bits = queues[index].guards, _ANY
            if guards not in (*ENDED_BY_COMPLETION, Guards.ALU_OPERANDS):
                # On a joint counter, a flat access to LDS overtakes earlier loads.
                overtakes = kind & traits.FLAT and self._graph.program.target.has(Feature.JOINT_COUNTERS)
                bits |= _STAYS * bool(
                    kind & _UNTRACEABLE or _is_special_access(kind) or (overtakes and guards is Guards.RESULTS)
                )
                bits |= _IN_LDS * bool(kind & (traits.DS | traits.FLAT)) | _SCALAR * bool(kind & traits.SMEM)
            completions = [at for at, _ in effect.issues if queues[at].guards is Guards.COMPLETION]
            if guards is Guards.COMPLETION:
                for other, _ in effect.issues:
                    if queues[other].guards in ENDED_BY_COMPLETION:
                        bits |= self._bit(other, guarded, kind, other)
            elif guards in ENDED_BY_COMPLETION:
                bits |= self._bit(index, guarded, kind, completions[0] if len(completions) == 1 else None)
            elif guarded:
                bits |= (bit := self._bit(index, guarded, kind, None))
                self._proven |= bit * (guards is not Guards.ALU_OPERANDS)
            issues.append((self._own.index(index), bits))
        return issues

    def _bit(self, queue: int, guarded: int, kind: int, ended_by: int | None) -> int:
        if (key := (queue, guarded, kind)) not in self._alike:
            bit = self._alike[key] = _BY_KIND + 1 << len(self._alike)
            for register in registers.members(guarded):
                self._guarding[register] = self._guarding.get(register, 0) | bit
            if ended_by is not None:
                self._ended_by[ended_by] = self._ended_by.get(ended_by, 0) | bit
        return self._alike[key]

    def _needed_by(self, instruction: Instruction, effect: Effect) -> int:
        kind, queues, target = instruction.traits, self._effects.queues, self._graph.program.target
        needs = _ANY * is_ordering(kind)
        # One unit may overwrite memory that another has yet to read.
        needs |= _IN_LDS * bool(kind & (traits.LDS_DMA | traits.TENSOR))
        needs |= _SCALAR * bool(kind & traits.VMEM and kind & traits.STORE)
        if supersedes(queues[self._own[0]], instruction):
            return needs
        near = 0
        for register in registers.members(effect.touches & self._guarded):
            near |= self._guarding[register]
        for bit in registers.members(near):
            queue, guarded, first = self._keys[bit - _BY_KIND.bit_length()]
            needs |= bool(conflict(target, queues[queue], guarded, first, instruction, effect.touches)) << bit
        return needs

    def weakest(self, code: list[Instruction], counts: Mapping[Line, int]) -> dict[Line, int]:
        """`counts` has the lines that may change, and `code` has all the waits as they now are."""
        lines = {position: line for line in counts for position in line}
        effects = self._effects.memo.of(code)
        events = {block: self._events_in(block, effects, lines) for block in self._graph.blocks}
        needs = _Needs(events, self._limits, lines)
        solve(self._graph, needs, backward=True)
        flights = _Flights(events, self._limits, lines, needs.after, counts, self.idle, self._proven, self._bounds)
        solve(self._graph, flights)
        return flights.weakest

    def _events_in(self, block: Block, effects: list[Effect], chosen: Container[int]) -> list[_Event]:
        instructions, open_ends, own = self._graph.program.instructions, self._bounds.open_ends, self._own
        events, needs = [], 0
        if block.start < block.end and block.end - 1 in open_ends:
            events.append(_Event(-1, 0, [], _ANY, []))
        for position in range(block.end - 1, block.start - 1, -1):
            instruction, effect = instructions[position], effects[position]
            if not effect.is_event and position not in chosen:
                needs |= self._needs[instruction]
                continue
            if issues := self._issues.get(instruction, []):
                events += [_Event(-1, 0, [], needs, [])] if needs else []
                needs = 0
            waits, ended = [(own.index(at), count) for at, count in effect.waits if at in own], 0
            for at, count in effect.waits:
                ended |= 0 if count else self._ended_by.get(at, 0)
            needs |= self._needs[instruction]
            if issues or waits or ended or position in chosen:
                events.append(_Event(position, ended, waits, needs, issues))
                needs = 0
        return [_Event(-1, 0, [], needs, []), *reversed(events)]


class _Analysis:
    def __init__(self, events: dict[Block, list[_Event]], limits: list[int], lines: Mapping[int, Line]) -> None:
        self._events, self._limits, self._lines = events, limits, lines

    def clean(self) -> _Sets:
        return [{} for _ in self._limits]

    def join(self, state: _Sets, incoming: _Sets) -> bool:
        changed = False
        for sets, others in zip(state, incoming, strict=True):
            for count, members in others.items() if sets != others else ():
                known = sets.get(count, 0)
                if (both := known | members) != known:
                    sets[count], changed = both, True
        return changed


def _without(state: _Sets, ended: int) -> _Sets:
    return [{count: members & ~ended for count, members in sets.items()} for sets in state] if ended else state


class _Needs(_Analysis):
    def __init__(self, events: dict[Block, list[_Event]], limits: list[int], lines: Mapping[int, Line]) -> None:
        super().__init__(events, limits, lines)
        self.after: dict[int, _Sets] = {}

    def run(self, block: Block, state: _Sets) -> _Sets:
        state = [dict(sets) for sets in state]
        for position, ended, waits, needs, issues in reversed(self._events[block]):
            for queue, _ in issues:
                limit = self._limits[queue]
                state[queue] = {
                    count - (count < limit): ones for count, ones in state[queue].items() if count > 1 or count == limit
                }
            for sets, limit in zip(state, self._limits, strict=True) if needs else ():
                sets[limit] = sets.get(limit, 0) | needs
            if position in self._lines:
                self.after[position] = [dict(sets) for sets in state]
            for queue, count in waits:
                sets = state[queue]
                for higher in [one for one in sets if one > count]:
                    sets[count] = sets.get(count, 0) | sets.pop(higher)
                sets.pop(0, None)
            state = _without(state, ended)
        return state


class _Flights(_Analysis):
    """States only grow, so counts only fall, and each ends up low enough for all that can be in flight."""

    def __init__(
        self,
        events: dict[Block, list[_Event]],
        limits: list[int],
        lines: Mapping[int, Line],
        needs: Mapping[int, _Sets],
        counts: Mapping[Line, int],
        idle: int,
        proven: int,
        bounds: Bounds,
    ) -> None:
        super().__init__(events, limits, lines)
        self._needs, self._counts, self._proven, self._open_starts = needs, counts, proven, bounds.open_starts
        self.weakest = dict.fromkeys(counts, idle)

    def run(self, block: Block, state: _Sets) -> _Sets:
        state = [dict(sets) for sets in state]
        if block.start in self._open_starts and block.start < block.end:
            self.join(state, [dict.fromkeys(range(limit), _ANY | _STAYS) for limit in self._limits])
        for position, ended, waits, _, issues in self._events[block]:
            state = _without(state, ended)
            if line := self._lines.get(position):
                count = self._decide(line, state, self._needs[position])
                waits = [(queue, count) for queue in range(len(state))]
            for queue, count in waits:
                state[queue] = {younger: members for younger, members in state[queue].items() if younger < count}
            for queue, members in issues:
                # `check` takes a full counter to stall the wave. Like LLVM, this does not count on that.
                last, sets = self._limits[queue] - 1, state[queue]
                state[queue] = {younger + 1: ones for younger, ones in sets.items() if younger < last}
                if last in sets:
                    state[queue][last] = state[queue].get(last, 0) | sets[last]
                state[queue][0] = state[queue].get(0, 0) | members
        return state

    def _decide(self, line: Line, state: _Sets, needs: _Sets) -> int:
        """A wait that is too weak already stays as it is."""
        given, weakest = self._counts[line], self.weakest[line]
        for flights, wanted in zip(state, needs, strict=True):
            needed = _STAYS
            for younger in range(max([*wanted, *flights], default=0), -1, -1) if flights else ():
                needed |= wanted.get(younger + 1, 0)
                if flights.get(younger, 0) & needed & (-1 if younger >= given else self._proven):
                    weakest = min(weakest, max(younger, given))
        self.weakest[line] = weakest
        return weakest
