"""What an analysis has worked out about each distinct instruction, or run of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from wavesmith.analysis.runs import Run
from wavesmith.codec.instruction import Instruction, Note

Fact = TypeVar("Fact")


class Memo(Generic[Fact]):
    """A fact is kept on its instruction. That is quicker than a table, and it goes when the instruction does."""

    def __init__(self, compute: Callable[[Instruction], Fact]) -> None:
        self._compute = compute

    def one(self, instruction: Instruction) -> Fact:
        note = instruction.notes
        while note is not None and note.author is not self:
            note = note.earlier
        if note is None:
            fact = self._compute(instruction)
            note = instruction.notes = Note(self, fact, instruction.notes)
        known: Fact = note.fact
        return known

    def of(self, instructions: list[Instruction]) -> list[Fact]:
        return [self.one(instruction) for instruction in instructions]


class RunMemo(Generic[Fact]):
    def __init__(self, compute: Callable[[Run], Fact]) -> None:
        self._compute = compute

    def one(self, run: Run) -> Fact:
        note = run.notes
        while note is not None and note.author is not self:
            note = note.earlier
        if note is None:
            fact = self._compute(run)
            note = run.notes = Note(self, fact, run.notes)
        known: Fact = note.fact
        return known
