"""Lays out the code that ran as a program of its own, which the rules take like any other.

A block reaches from where a wave came in to the next branch, whatever labels lie between, so neighbours in the
program were neighbours in time. Code that ran under other banks or modes, or with another result, is another block.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from wavesmith.analysis.graph import CONTROL, Graph
from wavesmith.analysis.traces import Trace, Traces
from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.addresses import Addresses
from wavesmith.isa import traits
from wavesmith.machine.events import Run
from wavesmith.machine.launch import Launch
from wavesmith.program import Program


class Turn(NamedTuple):
    """What some waves ran in one go. It may begin and end within a block."""

    runs: tuple[Run, ...]
    observed: tuple[tuple[int, int], ...]  # by step: the scheduling mode that it set, or whether it reached LDS


class _Block(NamedTuple):
    """Or as much of one as has run."""

    runs: tuple[Run, ...] = ()
    observed: tuple[tuple[int, int], ...] = ()  # by position
    scheduling_mode: int = 0  # at its start


class Layout:
    def __init__(self, launch: Launch, turns: list[Turn]) -> None:
        self._launch, self._original, self._turns = launch, launch.program.instructions, turns
        self._instructions: list[Instruction] = []
        self.origins: list[int | None] = []  # the position of each instruction in the launch's program
        self.traces = Traces({}, [], [], {}, set())
        self._starts: dict[_Block, int] = {}
        self._legs: dict[tuple[int, ...], int] = {}
        self._edges: dict[tuple[int, int], None] = {}
        # Between two turns, a wave has an unfinished block, and the start of the one before. These go by number.
        self._places: list[tuple[_Block, int | None]] = [(_Block(), None)]
        self._numbers = {self._places[0]: 0}
        self._moves: dict[tuple[int, int], tuple[int, int | None]] = {}
        self._block_ends: dict[int, int] = {}

    def add(self, turns: Iterable[int], waves: int) -> None:
        place, legs = 0, array("i")
        for turn in turns:
            place, leg = self._moves.get((place, turn)) or self._move(place, turn)
            if leg is not None:
                legs.append(leg)
        block, previous = self._places[place]
        if block.runs:  # the launch stopped
            legs.append(self._leg(previous, [self._start_of(block)]))
        self.traces.taken.append(Trace(legs, waves))

    def graph(self) -> Graph:
        for start, successor in self._edges:
            self.traces.successors[start].append(successor)
        launch, positions = self._launch, Addresses(range(len(self._instructions)))
        entries = [launch.kernel._replace(position=0)]
        program = Program(launch.program.file, launch.program.target, self._instructions, positions, [0], entries)
        return Graph(program, {}, self.traces)

    def visits(self) -> dict[int, tuple[int, int]]:
        """For each block, the first trace that has it, and how often it ran."""
        legs: dict[int, tuple[int, int]] = {}
        for number, trace in enumerate(self.traces.taken):
            for leg, times in Counter(trace.legs).items():
                first, count = legs.get(leg, (number, 0))
                legs[leg] = first, count + times * trace.waves
        blocks: dict[int, tuple[int, int]] = {}
        for leg, (number, times) in legs.items():
            for start in self.traces.legs[leg]:
                first, count = blocks.get(start, (number, 0))
                blocks[start] = first, count + times
        return blocks

    def _move(self, place: int, turn: int) -> tuple[int, int | None]:
        (runs, observed, mode), previous = self._places[place]
        starts, steps, pending = [], 0, sorted(self._turns[turn].observed, reverse=True)
        for start, last, banks in self._turns[turn].runs:
            while start < last:
                end = min(last, block_end := self._block_end(start))
                steps += end - start
                while pending and pending[-1][0] <= steps:
                    step, value = pending.pop()
                    observed += ((end - 1 - steps + step, value),)
                joins = bool(runs) and runs[-1][2] == banks
                runs = (*runs[:-1], (runs[-1][0], end, banks)) if joins else (*runs, (start, end, banks))
                if end == block_end:
                    starts.append(self._start_of(_Block(runs, observed, mode)))
                    modes = [value for at, value in observed if self._original[at].traits & traits.SETREG]
                    runs, observed, mode = (), (), modes[-1] if modes else mode
                start = end
        after = _Block(runs, observed, mode), starts[-1] if starts else previous
        if after not in self._numbers:
            self._numbers[after] = len(self._places)
            self._places.append(after)
        move = self._moves[place, turn] = self._numbers[after], self._leg(previous, starts) if starts else None
        return move

    def _block_end(self, start: int) -> int:
        if start not in self._block_ends:
            end = start
            while (
                end < len(self._original) and end not in self._block_ends and not self._original[end].traits & CONTROL
            ):
                end += 1
            self._block_ends.update(dict.fromkeys(range(start, end + 1), self._block_ends.get(end, end + 1)))
        return self._block_ends[start]

    def _leg(self, previous: int | None, starts: list[int]) -> int:
        self._edges.update(dict.fromkeys(pairwise(starts if previous is None else [previous, *starts])))
        if (leg := tuple(starts)) not in self._legs:
            self._legs[leg] = len(self.traces.legs)
            self.traces.legs.append(leg)
        return self._legs[leg]

    def _start_of(self, block: _Block) -> int:
        if block in self._starts:
            return self._starts[block]
        first = self._starts[block] = len(self._instructions)
        self.traces.successors[first] = []
        for start, end, banks in block.runs:
            self._instructions += [one.in_mode(banks) for one in self._original[start:end]]
            self.origins += range(start, end)
        for original, value in block.observed:
            position = first + original - block.runs[0][0]
            if self._original[original].traits & traits.SETREG:
                self.traces.scheduling_modes[position] = value
            elif value:
                self.traces.flat_in_lds.add(position)
        if not self._instructions[-1].traits & CONTROL:
            self._instructions.append(codec_for(self._launch.target).parse("s_endpgm")[0])
            self.origins.append(None)
        return first
