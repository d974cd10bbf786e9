"""Bytes to instructions."""

from __future__ import annotations

import struct
from typing import Final

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import DATA_BYTE, DATA_WORD, Opcode
from wavesmith.codec.operands import UndecodableError

_MEMORY: Final = 150_000  # instructions
_TOP: Final = 23  # the bits from here up narrow the formats down to a few
_TOPS: Final = 1 << 32 - _TOP
_BELOW_TOP: Final = (1 << _TOP) - 1
_WORD: Final = 0xFFFFFFFF


class Decoder:
    def __init__(self, opcodes: Opcodes) -> None:
        self._opcodes = opcodes
        # Real code repeats itself, so most instructions are found here by their bits: one word, two, or more.
        # The first two have a small table for each value of the top bits.
        self._short: list[dict[int, Instruction] | None] = []
        self._long: list[dict[int, Instruction] | None] = []
        self._longer: dict[int, Instruction] = {}
        self._room = 0
        self._forget()
        # By the top bits: the bits of the first word that decide the opcode. By those: the rows that it may be,
        # each with the mask and the bits of its format.
        self._deciding: list[int] = [0] * _TOPS
        self._candidates: dict[int, list[tuple[int, int, int]]] = {}
        # Two words that are an instruction, unless the next words make them the start of a longer one.
        self._prefixes = {one.match >> 16 & 0xFFFF for one in opcodes.layout.formats.values() if one.size == 16}

    def decode(self, code: bytes) -> list[Instruction]:
        """What is no instruction comes out as data, a word at a time."""
        count = len(code) // 4
        words: tuple[int, ...] = struct.unpack_from(f"<{count}I", code)
        instructions: list[Instruction] = []
        at = 0
        while at < count:
            word = words[at]
            known = self._short[word >> _TOP]
            found = None if known is None else known.get(word)
            if found is None and at + 1 < count and (known := self._long[word >> _TOP]) is not None:
                found = known.get(_key_of(word, words[at + 1]))
            if found is None:
                found = self._decode_new(words, at)
            instructions.append(found)
            at += found.size >> 2
        instructions.extend([Instruction(DATA_BYTE, byte, 1) for byte in code[4 * count :]])
        return instructions

    def _decode_new(self, words: tuple[int, ...], at: int) -> Instruction:
        word, left = words[at], len(words) - at
        key = word & (self._deciding[word >> _TOP] or self._learn_deciding(word >> _TOP))
        candidates = self._candidates.get(key)
        for mask, match, row in self._learn_candidates(key) if candidates is None else candidates:
            if word & mask != match:
                continue
            opcode = self._opcodes.at(row)
            size = opcode.size
            if size > 4 * left:
                continue
            bits = word if size == 4 else word | words[at + 1] << 32 if size == 8 else _joined(words, at, size)
            if bits & opcode.fixed_mask != opcode.fixed_bits:
                continue
            if opcode.literal_tests and (size := opcode.size_of(bits)) != opcode.size:
                if size > 4 * left:
                    continue
                bits = _joined(words, at, size)
            try:
                return self._intern(opcode, bits, size, word, words[at + 1] if size > 4 else 0)
            except UndecodableError:
                continue
        return Instruction(DATA_WORD, word, 4)

    def _intern(self, opcode: Opcode, bits: int, size: int, word: int, second: int) -> Instruction:
        if not self._room:
            self._forget()
        if size > 8 or (size == 8 and word >> 16 in self._prefixes):
            known, key = self._longer, bits
        else:
            tables, key = (self._short, word) if size == 4 else (self._long, _key_of(word, second))
            known = tables[word >> _TOP] = tables[word >> _TOP] or {}
        if (found := known.get(key)) is None:
            found = known[key] = Instruction(opcode, bits, size)
            self._room -= 1
        return found

    def _forget(self) -> None:
        self._short, self._long, self._longer = [None] * _TOPS, [None] * _TOPS, {}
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


def _key_of(word: int, second: int) -> int:
    """Two words without the top bits. A dict looks at a key's low bits first, so both words are mixed into those."""
    return (word ^ second ^ second >> 15) & _BELOW_TOP | second << _TOP


def _joined(words: tuple[int, ...], at: int, size: int) -> int:
    bits = 0
    for index in range(size >> 2):
        bits |= words[at + index] << 32 * index
    return bits
