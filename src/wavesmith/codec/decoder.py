"""Bytes to instructions."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from typing import Any, Final

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import DATA_BYTE, DATA_WORD, Opcode
from wavesmith.codec.operands import UndecodableError

_MEMORY: Final = 150_000  # instructions, or as much in tables and runs of them
_TOP: Final = 23  # the bits from here up narrow the formats down to a few
_TOPS: Final = 1 << 32 - _TOP
_WORD: Final = 0xFFFFFFFF
_RUN_END: Final = 0xBF  # the top byte of waits, branches and the like, on every target
_LONGEST_RUN: Final = 256  # words


class Decoder:
    def __init__(self, opcodes: Opcodes) -> None:
        self._opcodes = opcodes
        # Real code repeats itself, so most instructions are found here by their words: one, two, or more.
        self._short: dict[int, Instruction] = {}
        self._long: dict[int, dict[int, Instruction]] = {}
        self._longer: dict[int, Instruction] = {}
        # Whole runs repeat too. They are cut by what they hold, so the cuts fall alike wherever a run stands.
        self._runs: dict[bytes, list[Instruction]] = {}
        self._room = _MEMORY
        # By the top bits: the bits of the first word that decide the opcode. By those: the rows that it may be,
        # each with the mask and the bits of its format.
        self._deciding: list[int] = [0] * _TOPS
        self._candidates: dict[int, list[tuple[int, int, int]]] = {}
        # Two words that are an instruction, unless the next words make them the start of a longer one.
        self._prefixes = {one.match >> 16 & 0xFFFF for one in opcodes.layout.formats.values() if one.size == 16}

    def decode(self, code: bytes) -> list[Instruction]:
        """What is no instruction comes out as data, a word at a time."""
        count, tops = len(code) // 4, code[3::4]
        words = array("I", code[: 4 * count])
        if sys.byteorder == "big":
            words.byteswap()
        instructions: list[Instruction] = []
        at = 0
        while at < count:
            end = tops.find(_RUN_END, at, at + _LONGEST_RUN) + 1 or min(at + _LONGEST_RUN, count)
            key = code[4 * at : 4 * end]
            if (run := self._runs.get(key)) is None:
                at = self._decode_run(key, words, at, instructions)
            else:
                instructions += run
                at = end
        instructions.extend([Instruction(DATA_BYTE, byte, 1) for byte in code[4 * count :]])
        return instructions

    def _decode_run(self, key: bytes, words: Any, at: int, instructions: list[Instruction]) -> int:
        """Add them, and say where the last one ends. As `Any`, a word is looked up as it is by compiled code."""
        short, long, count = self._short, self._long, len(words)
        first, end = len(instructions), at + len(key) // 4
        stands_alone = True  # what follows it could not change it
        while at < end:
            word = words[at]
            by_second = long.get(word)
            found = short.get(word) if by_second is None or at + 1 == count else by_second.get(words[at + 1])
            if found is None:
                found = self._decode_new(words, at)
                if found.opcode is DATA_WORD or (found.size == 8 and word >> 16 in self._prefixes):
                    stands_alone = False
            instructions.append(found)
            at += found.size >> 2
        if stands_alone and at == end:
            self._spend(1 + len(key) // 128)
            self._runs[key] = instructions[first:]
        return at

    def _decode_new(self, words: Sequence[int], at: int) -> Instruction:
        word, left = words[at], len(words) - at
        second = words[at + 1] if left > 1 else 0
        key = word & (self._deciding[word >> _TOP] or self._learn_deciding(word >> _TOP))
        candidates = self._candidates.get(key)
        for mask, match, row in self._learn_candidates(key) if candidates is None else candidates:
            if word & mask != match:
                continue
            opcode = self._opcodes.at(row)
            size = opcode.size
            if size > 4 * left:
                continue
            bits = word if size == 4 else word | second << 32 if size == 8 else _joined(words, at, size)
            if bits & opcode.fixed_mask != opcode.fixed_bits:
                continue
            if opcode.literal_tests and (size := opcode.size_of(bits)) != opcode.size:
                if size > 4 * left:
                    continue
                bits = _joined(words, at, size)
            try:
                return self._intern(opcode, bits, size, word, second)
            except UndecodableError:
                continue
        return Instruction(DATA_WORD, word, 4)

    def _intern(self, opcode: Opcode, bits: int, size: int, word: int, second: int) -> Instruction:
        if size == 4:
            known, key = self._short, word
        elif size > 8 or word >> 16 in self._prefixes:
            known, key = self._longer, bits
        else:
            if word not in self._long:
                self._spend(1)
                self._long[word] = {}
            known, key = self._long[word], second
        if (found := known.get(key)) is None:
            found = known[key] = Instruction(opcode, bits, size)
            self._spend(1)
        return found

    def _spend(self, room: int) -> None:
        self._room -= room
        if self._room < 0:
            self._short.clear()
            self._long.clear()
            self._longer.clear()
            self._runs.clear()
            self._room = _MEMORY

    def _learn_deciding(self, top: int) -> int:
        mask = -1 << _TOP
        for format in self._opcodes.layout.formats.values():
            if not (top ^ format.match >> _TOP) & (format.mask & _WORD) >> _TOP:
                # The code in src0 that marks SDWA or DPP is left out, as it would multiply the keys.
                mask |= format.mask & ~0x1FF | format.op.mask
        self._deciding[top] = mask & _WORD
        return mask & _WORD

    def _learn_candidates(self, key: int) -> list[tuple[int, int, int]]:
        opcodes, deciding = self._opcodes, self._deciding[key >> _TOP]
        found = self._candidates[key] = [
            (format.mask & _WORD, format.match & _WORD, row)
            for format in opcodes.layout.formats.values()
            if not (key ^ format.match) & format.mask & deciding
            for row in opcodes.table.rows_coded(format.name, None if format.op.mask > _WORD else format.op.get(key))
        ]
        return found


def _joined(words: Sequence[int], at: int, size: int) -> int:
    bits = 0
    for index in range(size >> 2):
        bits |= words[at + index] << 32 * index
    return bits
