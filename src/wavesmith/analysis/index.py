"""Where the instructions of each kind are, so that an analysis visits only those that concern it."""

from __future__ import annotations

from collections.abc import Iterable

from wavesmith.codec import Instruction
from wavesmith.codec.opcode import Opcode


class Index:
    """Positions are in ascending order. The lists are shared, so nobody changes them."""

    def __init__(self, instructions: list[Instruction]) -> None:
        by_opcode: dict[Opcode, list[int]] = {}
        for position, instruction in enumerate(instructions):
            try:
                by_opcode[instruction.opcode].append(position)
            except KeyError:
                by_opcode[instruction.opcode] = [position]
        self.by_opcode = by_opcode
        self.traits = 0  # of all the instructions together
        for opcode in by_opcode:
            self.traits |= opcode.traits
        self._by_traits: dict[int, list[int]] = {}

    def with_traits(self, wanted: int) -> list[int]:
        if wanted not in self._by_traits:
            opcodes = [one for one in self.by_opcode if one.traits & wanted] if self.traits & wanted else []
            self._by_traits[wanted] = self.with_opcodes(opcodes)
        return self._by_traits[wanted]

    def with_opcodes(self, opcodes: Iterable[Opcode]) -> list[int]:
        positions: list[int] = []
        for opcode in opcodes:
            positions += self.by_opcode[opcode]
        positions.sort()
        return positions


class Usage:
    """The registers of a run of instructions. An analysis that follows others can pass over it."""

    __slots__ = ("exposed", "touches", "writes")

    def __init__(self, instructions: list[Instruction]) -> None:
        touches = writes = exposed = 0
        for instruction in instructions:
            writes |= instruction.writes
            if (more := touches | instruction.touches) != touches:
                exposed |= instruction.reads & (more ^ touches)
                touches = more
        self.touches, self.writes = touches, writes
        self.exposed = exposed  # what it reads before it has written it
