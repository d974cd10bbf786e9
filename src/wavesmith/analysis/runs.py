"""Blocks in pieces that end with a wait. Such runs repeat, in a kernel and across a library, as blocks seldom do."""

from __future__ import annotations

from typing import Final

from wavesmith.codec.instruction import Instruction, Note
from wavesmith.isa import traits

HIDES_WRITES: Final = traits.INDEXED | traits.UNKNOWN  # it may write more than it names
_ENDS_RUN: Final = traits.WAIT | traits.ALU_WAIT | traits.BARRIER
_ALU: Final = traits.SALU | traits.VALU
_DIGEST: Final = (1 << 52) - 1
_LONGEST: Final = 64
_MEMORY: Final = 200_000  # instructions in the runs that are kept, each of which counts as a few more


class Run:
    """Its registers let an analysis that follows others pass over it. It has no position, and never changes."""

    __slots__ = ("hides_writes", "instructions", "notes", "size", "touches", "traits", "uses_own_load", "writes")

    def __init__(self, instructions: list[Instruction]) -> None:
        self.instructions: Final = instructions
        self.size: Final = len(instructions)
        self.notes: Note | None = None
        touches = writes = kinds = 0
        uses_own_load = False
        for one in reversed(instructions):
            if one.writes:
                writes |= one.writes
                if not one.traits & _ALU and one.writes & touches:
                    uses_own_load = True
            touches |= one.touches
            kinds |= one.traits
        self.traits: Final = kinds
        self.hides_writes: Final = kinds & HIDES_WRITES != 0
        self.touches: Final = touches
        self.writes: Final = writes
        self.uses_own_load: Final = uses_own_load  # it touches a result of one of its memory instructions


class Usage:
    """The runs of a block, and the registers of them all."""

    __slots__ = ("hides_writes", "runs", "touches", "writes")

    def __init__(self, code: list[Instruction], start: int, end: int) -> None:
        self.runs: Final = _RUNS.between(code, start, end)
        self.hides_writes: Final = any(run.hides_writes for run in self.runs)
        touches = writes = 0
        for run in self.runs:
            touches, writes = touches | run.touches, writes | run.writes
        self.touches: Final = touches
        self.writes: Final = writes


class _Runs:
    def __init__(self) -> None:
        self._known: dict[int, Run] = {}  # by a digest. Of two with the same one, the later is kept
        self._room = _MEMORY

    def between(self, code: list[Instruction], start: int, end: int) -> list[Run]:
        runs: list[Run] = []
        digest = 0
        for position in range(start, end):
            one = code[position]
            digest = (digest << 5 ^ digest + id(one)) & _DIGEST
            if one.traits & _ENDS_RUN or position + 1 == end or position + 1 - start == _LONGEST:
                runs.append(self._run(digest, code[start : position + 1]))
                start, digest = position + 1, 0
        return runs

    def _run(self, digest: int, instructions: list[Instruction]) -> Run:
        run = self._known.get(digest)
        if run is None or run.instructions != instructions:
            if self._room < 0:
                self._known, self._room = {}, _MEMORY
            run = self._known[digest] = Run(instructions)
            self._room -= run.size + 8
        return run


_RUNS: Final = _Runs()
