"""Bytes to instructions."""

from __future__ import annotations

import struct
from functools import cache

from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import DATA_BYTE, DATA_WORD, Opcode, Opcodes
from wavesmith.codec.operands import UndecodableError
from wavesmith.isa.layouts.schema import Format

_MEMORY = 150_000  # instructions
_LONGEST = 20  # bytes
_TOP_BITS = 0xFF800000  # enough to narrow the formats down to a few


class Decoder:
    def __init__(self, opcodes: Opcodes) -> None:
        self._opcodes = opcodes
        # Real code repeats itself, so most instructions are found here by their bits: one word, two, or more.
        self._short: dict[int, Instruction] = {}
        self._long: dict[int, Instruction] = {}
        self._longer: dict[int, Instruction] = {}
        self._formats = cache(self._formats_starting)
        self._candidates = cache(self._opcodes_at)
        # Two words that are an instruction, unless the next words make them the start of a longer one.
        self._prefixes = {one.match >> 16 & 0xFFFF for one in opcodes.layout.formats.values() if one.size == 16}

    def decode(self, code: bytes) -> list[Instruction]:
        """What is no instruction comes out as data, a word at a time."""
        count = len(code) // 4
        words = (*struct.unpack_from(f"<{count}I", code), -1)
        short, long = self._short.get, self._long.get
        instructions: list[Instruction] = []
        add = instructions.append
        at = 0
        while at < count:
            word = words[at]
            if found := short(word):
                at += 1
            elif found := long(word | words[at + 1] << 32):
                at += 2
            else:
                found = self._decode_new(code[4 * at : 4 * at + _LONGEST])
                at += found.size >> 2
            add(found)
        return instructions + [Instruction(DATA_BYTE, byte, 1) for byte in code[4 * count :]]

    def _decode_new(self, code: bytes) -> Instruction:
        bits = int.from_bytes(code, "little")
        for format in self._formats(bits & _TOP_BITS):
            if bits & format.mask != format.match:
                continue
            for opcode in self._candidates(format, bits & format.op.mask):
                if bits & opcode.fixed_mask == opcode.fixed & opcode.fixed_mask and (
                    size := opcode.size_of(bits)
                ) <= len(code):
                    try:
                        return self._intern(opcode, bits & (1 << 8 * size) - 1, size)
                    except UndecodableError:
                        continue
        return Instruction(DATA_WORD, bits & 0xFFFFFFFF, 4)

    def _intern(self, opcode: Opcode, bits: int, size: int) -> Instruction:
        is_whole = size == 8 and bits >> 16 & 0xFFFF not in self._prefixes
        memory = self._short if size == 4 else self._long if is_whole else self._longer
        if (found := memory.get(bits)) is None:
            if len(memory) > _MEMORY:
                memory.clear()
            found = memory[bits] = Instruction(opcode, bits, size)
        return found

    def _formats_starting(self, top: int) -> list[Format]:
        return [one for one in self._opcodes.layout.formats.values() if not (top ^ one.match) & one.mask & _TOP_BITS]

    def _opcodes_at(self, format: Format, op_bits: int) -> list[Opcode]:
        rows = self._opcodes.table.by_code.get((format.name, str(format.op.get(op_bits))), ())
        return [self._opcodes.at(index) for index in rows]
