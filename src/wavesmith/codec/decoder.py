"""Bytes to instructions."""

from __future__ import annotations

from typing import Final

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import DATA_BYTE, DATA_WORD, Opcode
from wavesmith.codec.operands import UndecodableError

MEMORY: Final = 70_000  # instructions, or as much in runs of them. With its facts, each takes over a kilobyte
_TOP: Final = 23  # the bits from here up narrow the formats down to a few
_WORD: Final = 0xFFFFFFFF
_RUN_END: Final = 0xBF  # the top byte of waits, branches and the like, on every target
_LONGEST_RUN: Final = 256  # words


def run_end(tops: bytes, at: int) -> int:
    """Whole runs of instructions repeat. They are cut by what they hold, so the cuts fall alike wherever one stands.

    `tops` has the top byte of each word, and `at` and the result count bytes.
    """
    limit = min((at >> 2) + _LONGEST_RUN, len(tops))
    return 4 * (tops.find(_RUN_END, at >> 2, limit) + 1 or limit)


class _Candidate:
    """A row that a first word may belong to, with the mask and the bits of its format."""

    def __init__(self, mask: int, match: int, row: int) -> None:
        self.mask, self.match, self.row = mask, match, row
        self.opcode: Opcode | None = None


class Decoder:
    def __init__(self, opcodes: Opcodes) -> None:
        self._opcodes = opcodes
        # Real code repeats itself, so most of it is found here by its bytes.
        self._runs: dict[bytes, list[Instruction]] = {}
        self._known: dict[bytes, Instruction] = {}
        self._room = MEMORY
        self.sizes: list[list[int]] = [[] for _ in range(256)]  # that have been met, by the first word's top byte
        # By the top bits: the bits of the first word that decide the opcode. By those: the rows that it may be.
        self._deciding: list[int] = [0] * (1 << 32 - _TOP)
        self._candidates: dict[int, list[_Candidate]] = {}
        # Two words that are an instruction, unless the next words make them the start of a longer one.
        self._prefixes = {one.match >> 16 & 0xFFFF for one in opcodes.layout.formats.values() if one.size == 16}

    def decode(self, code: bytes) -> list[Instruction]:
        """What is no instruction comes out as data, a word at a time."""
        code = bytes(code)
        tops = code[3::4]
        instructions: list[Instruction] = []
        at, size = 0, 4 * len(tops)
        while at < size:
            key = code[at : run_end(tops, at)]
            if (run := self._runs.get(key)) is None:
                at = self._decode_run(key, code, at, instructions)
            else:
                instructions += run
                at += len(key)
        instructions.extend([Instruction(DATA_BYTE, byte, 1) for byte in code[size:]])
        return instructions

    def _decode_run(self, key: bytes, code: bytes, at: int, instructions: list[Instruction]) -> int:
        """Add them, and say where the last one ends."""
        known, sizes, first, end = self._known, self.sizes, len(instructions), at + len(key)
        is_final = True
        while at < end:
            found: Instruction | None = None
            for size in sizes[code[at + 3]]:
                if (found := known.get(code[at : at + size])) is not None:
                    break
            if found is None:
                found = self.decode_one(code, at)
                self._room -= 1
                if self.is_final(found.opcode, found.bits):
                    known[code[at : at + found.size]] = found
                else:
                    is_final = False
            instructions.append(found)
            at += found.size
        if is_final and at == end:
            self._runs[key] = instructions[first:]
            self._room -= 1 + len(key) // 128
        if self._room < 0:
            known.clear()
            self._runs.clear()
            self._room = MEMORY
        return at

    def is_final(self, opcode: Opcode, bits: int) -> bool:
        """Whether an instruction's bytes decode to it whatever follows them."""
        if opcode.size == 8:
            return not self._prefixes or bits >> 16 & 0xFFFF not in self._prefixes
        return opcode is not DATA_WORD

    def decode_one(self, code: bytes, at: int) -> Instruction:
        """A new object, from a place where a whole word is left."""
        opcode: Opcode | None = None
        while True:
            opcode, bits, size = self.identify(code, at, opcode)
            try:
                return Instruction(opcode, bits, size)
            except UndecodableError:
                continue

    def identify(self, code: bytes, at: int, after: Opcode | None) -> tuple[Opcode, int, int]:
        """The first opcode, or the next one, whose fixed bits are here. Then all the bits, and their size."""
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
            bits = word if size == 4 else _bits_at(code, at, size, word)
            if bits & opcode.fixed_mask != opcode.fixed_bits:
                continue
            if opcode.literal_tests and (size := opcode.size_of(bits)) != opcode.size:
                if size > left:
                    continue
                bits = _bits_at(code, at, size, word)
            if size not in (sizes := self.sizes[word >> 24]):
                sizes.append(size)
                sizes.sort()
            return opcode, bits, size
        return DATA_WORD, word, 4

    def _learn_deciding(self, top: int) -> int:
        mask = -1 << _TOP
        for format in self._opcodes.layout.formats.values():
            if not (top ^ format.match >> _TOP) & (format.mask & _WORD) >> _TOP:
                # The code in src0 that marks SDWA or DPP is left out, as it would multiply the keys.
                mask |= format.mask & ~0x1FF | format.op.mask
        self._deciding[top] = mask & _WORD
        return mask & _WORD

    def _learn_candidates(self, key: int) -> list[_Candidate]:
        opcodes, deciding = self._opcodes, self._deciding[key >> _TOP]
        found = self._candidates[key] = [
            _Candidate(format.mask & _WORD, format.match & _WORD, row)
            for format in opcodes.layout.formats.values()
            if not (key ^ format.match) & format.mask & deciding
            for row in opcodes.table.rows_coded(format.name, None if format.op.mask > _WORD else format.op.get(key))
        ]
        return found


def _bits_at(code: bytes, at: int, size: int, word: int) -> int:
    return word | _word_at(code, at + 4) << 32 if size == 8 else int.from_bytes(code[at : at + size], "little")


def _word_at(code: bytes, at: int) -> int:
    return code[at] | code[at + 1] << 8 | code[at + 2] << 16 | code[at + 3] << 24
