"""What an analysis has worked out about each distinct instruction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from wavesmith.codec import Instruction

Fact = TypeVar("Fact")
_MOST = 100_000


class Memo(dict[Instruction, Fact]):
    """Fills itself on look-up, and starts afresh when it is full."""

    def __init__(self, compute: Callable[[Instruction], Fact]) -> None:
        self._compute = compute

    def __missing__(self, instruction: Instruction) -> Fact:
        fact = self[instruction] = self._compute(instruction)
        return fact

    def of(self, instructions: Sequence[Instruction]) -> list[Fact]:
        if len(self) > _MOST:
            self.clear()
        return list(map(self.__getitem__, instructions))
