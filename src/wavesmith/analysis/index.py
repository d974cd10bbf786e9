"""Where the instructions of each kind are, so that an analysis visits only those that concern it."""

from __future__ import annotations

from typing import Final

from wavesmith.codec import Instruction
from wavesmith.codec.opcode import Opcode
from wavesmith.isa import traits

_VALU: Final = traits.VALU


class Index:
    """Positions are in ascending order. The lists are shared, so nobody changes them.

    Two instructions in three are VALUs, and few analyses ask for any. So theirs are looked for only on demand.
    """

    def __init__(self, instructions: list[Instruction]) -> None:
        self._instructions = instructions
        self._by_opcode: dict[Opcode, list[int]] = {}
        self._by_traits: dict[int, list[int]] = {}
        self.illegal: list[int] = []
        self.zeros: list[int] = []
        previous: Opcode | None = None
        positions: list[int] = []
        for position, instruction in enumerate(instructions):
            opcode = instruction.opcode
            if opcode is not previous:
                if (known := self._by_opcode.get(opcode)) is None:
                    known = self._by_opcode[opcode] = []
                previous, positions = opcode, known
            if not opcode.traits & _VALU:
                positions.append(position)
            if instruction.fault is not None:
                self.illegal.append(position)
            if not instruction.low and not instruction.high:
                self.zeros.append(position)
        self.opcodes = list(self._by_opcode)
        self.traits = 0  # of all the instructions together
        for opcode in self.opcodes:
            self.traits |= opcode.traits

    def with_traits(self, wanted: int) -> list[int]:
        if wanted not in self._by_traits:
            opcodes = [one for one in self.opcodes if one.traits & wanted] if self.traits & wanted else []
            self._by_traits[wanted] = self.with_opcodes(opcodes)
        return self._by_traits[wanted]

    def with_opcodes(self, opcodes: list[Opcode]) -> list[int]:
        positions: list[int] = []
        for opcode in opcodes:
            if not self._by_opcode[opcode]:
                self._add_valus()
            positions += self._by_opcode[opcode]
        positions.sort()
        return positions

    def _add_valus(self) -> None:
        for position, instruction in enumerate(self._instructions):
            if instruction.traits & _VALU:
                self._by_opcode[instruction.opcode].append(position)
