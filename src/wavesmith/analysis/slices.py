"""The instructions that go into some values, which are mostly few among all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavesmith.analysis.dataflow import solve_sets
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.memo import RunMemo
from wavesmith.analysis.runs import Run
from wavesmith.codec import Instruction
from wavesmith.isa import registers

_MOST_CUTS: Final = 8  # that are kept for one run

Registers = Callable[[Instruction], int]


class Cut:
    """Of a run: the offsets of the instructions that matter, and the registers that they need at its start."""

    __slots__ = ("needed", "offsets")

    def __init__(self, offsets: list[int], needed: int) -> None:
        self.offsets: Final = offsets
        self.needed: Final = needed


class _Cuts:
    __slots__ = ("by_wanted", "plain", "writes")

    def __init__(self, writes: int, plain: Cut) -> None:
        self.writes: Final = writes
        self.plain: Final = plain  # where nothing later needs a result of the run
        self.by_wanted: dict[int, Cut] = {}


def _named_writes(instruction: Instruction) -> int:
    return instruction.writes


class Slicer:
    """One kind of slice. Instructions with a `notable` trait may use a value, or write more than they name."""

    def __init__(
        self,
        sources_of: Registers,
        notable: int = 0,
        uses_of: Registers = lambda _: 0,
        writes_of: Registers = _named_writes,
    ) -> None:
        self._sources_of, self._notable, self._uses_of, self._writes_of = sources_of, notable, uses_of, writes_of
        self._memo = RunMemo(self._cuts_of)

    def through(self, run: Run, needed: int, cuts: list[Cut]) -> int:
        """What is needed before the run, given what is after it. Its cut is added to the list."""
        known = self._memo.one(run)
        cut = known.plain
        if wanted := needed & known.writes:
            if (found := known.by_wanted.get(wanted)) is None:
                if len(known.by_wanted) == _MOST_CUTS:
                    known.by_wanted.clear()
                found = known.by_wanted[wanted] = self._cut(run, wanted, known.writes)
            cut, needed = found, needed ^ wanted
        cuts.append(cut)
        return needed | cut.needed if cut.needed else needed

    def _cuts_of(self, run: Run) -> _Cuts:
        writes = run.writes
        if not run.traits & self._notable:
            return _Cuts(writes, _NOTHING)
        if run.hides_writes:
            for one in run.instructions:
                writes |= self._writes_of(one)
        return _Cuts(writes, self._cut(run, 0, writes))

    def _cut(self, run: Run, needed: int, written: int) -> Cut:
        offsets: list[int] = []
        notable, latest_use = self._notable, 0
        sought = needed & written  # and whether any of these are scalar, or vector
        has_scalars, has_vectors = _has_scalars(sought), _has_vectors(sought)
        for offset in range(run.size - 1, -1, -1):
            one, before = run.instructions[offset], needed
            is_notable = one.traits & notable != 0
            writes = self._writes_of(one) if is_notable and run.hides_writes else one.writes
            is_step = False
            if (has_vectors or (has_scalars and (one.writes_scalars or is_notable))) and (found := writes & needed):
                needed, latest_use, is_step = needed ^ found | self._sources_of(one), 0, True
            if is_notable and (used := self._uses_of(one)):
                is_step = True
                if used != latest_use:
                    needed, latest_use = needed | used, used
            if is_step:
                offsets.append(offset)
                if needed != before:
                    sought = needed & written
                    has_scalars, has_vectors = _has_scalars(sought), _has_vectors(sought)
        offsets.reverse()
        return Cut(offsets, needed)


_NOTHING: Final = Cut([], 0)


def _has_scalars(mask: int) -> bool:
    return mask != 0 and mask & registers.NO_VECTOR != 0


def _has_vectors(mask: int) -> bool:
    return mask > registers.NO_VECTOR


class Slice:
    """`needed` has the registers that matter at the start of each block. `at_ends` has more, that do at some ends."""

    def __init__(self, graph: Graph, slicer: Slicer, at_ends: dict[Block, int]) -> None:
        self._graph, self._slicer, self._at_ends = graph, slicer, at_ends
        self._cuts: dict[Block, list[Cut]] = {}  # from the last run to the first
        self._followed: dict[Block, int] = {}  # of the registers that the block writes
        self._inner: dict[Block, int] = {}  # what those need, and the block's own uses
        self.needed: dict[Block, int] = {}
        solve_sets(graph, self._run, backward=True)

    def _run(self, block: Block, state: int) -> int:
        """In a loop, the registers that are new in a later run are seldom among those that the block writes."""
        usage, needed = self._graph.usage(block), state | self._at_ends.get(block, 0)
        wanted = needed if usage.hides_writes else needed & usage.writes
        if self._followed.get(block) != wanted:
            cuts, inner = list[Cut](), wanted
            for run in reversed(usage.runs):
                inner = self._slicer.through(run, inner, cuts)
            self._followed[block], self._inner[block], self._cuts[block] = wanted, inner, cuts
        needed = self.needed[block] = needed ^ wanted | self._inner[block]
        return needed

    def steps(self, block: Block) -> list[int]:
        """The positions of the instructions that compute or use registers which matter."""
        positions: list[int] = []
        cuts, start = self._cuts[block], block.start
        for index, run in enumerate(self._graph.usage(block).runs):
            for offset in cuts[-1 - index].offsets:
                positions.append(start + offset)
            start += run.size
        return positions
