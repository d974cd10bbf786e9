"""Bytes to instructions."""

from __future__ import annotations

from typing import Final

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import DATA_BYTE, DATA_WORD, Opcode
from wavesmith.codec.operands import UndecodableError
from wavesmith.codec.reader import Reader
from wavesmith.isa.layouts.schema import WORD

_TOP: Final = 23  # the bits from here up narrow the formats down to a few


class _Candidate:
    """A row that a first word may belong to, with the mask and the bits of its format."""

    def __init__(self, mask: int, match: int, row: int) -> None:
        self.mask, self.match, self.row = mask, match, row
        self.opcode: Opcode | None = None


class Decoder(Reader[Instruction, list[Instruction]]):
    def __init__(self, opcodes: Opcodes) -> None:
        super().__init__()
        self._opcodes = opcodes
        # By the top bits: the bits of the first word that decide the opcode. By those: the rows that it may be.
        self._deciding: list[int] = [0] * (1 << 32 - _TOP)
        self._candidates: dict[int, list[_Candidate]] = {}
        # Two words that are an instruction, unless the next words make them the start of a longer one.
        self._prefixes = list({one.match >> 16 & 0xFFFF for one in opcodes.layout.formats.values() if one.size == 16})

    def decode(self, code: bytes) -> list[Instruction]:
        """What is no instruction comes out as data, a word at a time."""
        code = bytes(code)
        instructions: list[Instruction] = []
        for run in self.read(code):
            instructions += run
        if len(code) % 4:
            instructions += [Instruction(DATA_BYTE, byte, 1) for byte in code[len(code) & -4 :]]
        return instructions

    def run_of(self, members: list[Instruction]) -> list[Instruction]:
        return members

    def is_final(self, made: Instruction) -> bool:
        return self.is_decided(made.opcode, made.low)

    def is_decided(self, opcode: Opcode, first_word: int) -> bool:
        if opcode.size == 8:
            return all(first_word >> 16 != prefix for prefix in self._prefixes)
        return opcode is not DATA_WORD

    def make(self, code: bytes, at: int) -> Instruction:
        opcode: Opcode | None = None
        while True:
            opcode, low, high, size = self.identify(code, at, opcode)
            try:
                return Instruction(opcode, low | high << 32, size)
            except UndecodableError:
                continue

    def identify(self, code: bytes, at: int, after: Opcode | None) -> tuple[Opcode, int, int, int]:
        """The first opcode, or the next one, whose fixed bits are here. Then `low`, `high` and the size."""
        word, left = _word_at(code, at), len(code) - at
        key = word & (self._deciding[word >> _TOP] or self._learn_deciding(word >> _TOP))
        candidates = self._candidates.get(key)
        for candidate in self._learn_candidates(key) if candidates is None else candidates:
            if word & candidate.mask != candidate.match:
                continue
            if (opcode := candidate.opcode) is None:
                opcode = candidate.opcode = self._opcodes.at(candidate.row)
            if after is not None:
                after = None if opcode is after else after
                continue
            size = opcode.size
            if size > left:
                continue
            high = 0 if size == 4 else _after_first(code, at, size)
            if word & opcode.fixed_low[0] != opcode.fixed_low[1] or high & opcode.fixed_high[0] != opcode.fixed_high[1]:
                continue
            if opcode.literal_tests and (size := opcode.size_of(word | high << 32)) != opcode.size:
                if size > left:
                    continue
                high = _after_first(code, at, size)
            return opcode, word, high, size
        return DATA_WORD, word, 0, 4

    def _learn_deciding(self, top: int) -> int:
        mask = -1 << _TOP
        for format in self._opcodes.layout.formats.values():
            if not (top ^ format.match >> _TOP) & (format.mask & WORD) >> _TOP:
                # The code in src0 that marks SDWA or DPP is left out, as it would multiply the keys.
                mask |= format.mask & ~0x1FF | format.op.mask
        self._deciding[top] = mask & WORD
        return mask & WORD

    def _learn_candidates(self, key: int) -> list[_Candidate]:
        opcodes, deciding = self._opcodes, self._deciding[key >> _TOP]
        found = self._candidates[key] = [
            _Candidate(format.mask & WORD, format.match & WORD, row)
            for format in opcodes.layout.formats.values()
            if not (key ^ format.match) & format.mask & deciding
            for row in opcodes.table.rows_coded(format.name, None if format.op.mask > WORD else format.op.get(key))
        ]
        return found


def _after_first(code: bytes, at: int, size: int) -> int:
    return _word_at(code, at + 4) if size == 8 else int.from_bytes(code[at + 4 : at + size], "little")


def _word_at(code: bytes, at: int) -> int:
    return code[at] | code[at + 1] << 8 | code[at + 2] << 16 | code[at + 3] << 24
