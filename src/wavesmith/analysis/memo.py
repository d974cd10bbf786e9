"""What an analysis has worked out about each distinct instruction, or run of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from wavesmith.analysis.runs import Run
from wavesmith.codec.instruction import Instruction, Note

Fact = TypeVar("Fact")


def _note_by(author: object, note: Note | None) -> Note | None:
    while note is not None and note.author is not author:
        note = note.earlier
    return note


class Memo(Generic[Fact]):
    """A fact is kept on its instruction. That is quicker than a table, and it goes when the instruction does."""

    def __init__(self, compute: Callable[[Instruction], Fact]) -> None:
        self._compute = compute

    def one(self, instruction: Instruction) -> Fact:
        if (note := _note_by(self, instruction.notes)) is None:
            note = instruction.notes = Note(self, self._compute(instruction), instruction.notes)
        fact: Fact = note.fact
        return fact

    def of(self, instructions: list[Instruction]) -> list[Fact]:
        return [self.one(instruction) for instruction in instructions]


class RunMemo(Generic[Fact]):
    def __init__(self, compute: Callable[[Run], Fact]) -> None:
        self._compute = compute

    def one(self, run: Run) -> Fact:
        if (note := _note_by(self, run.notes)) is None:
            note = run.notes = Note(self, self._compute(run), run.notes)
        fact: Fact = note.fact
        return fact
