"""Bytes to lines. It remembers lines by their bytes, and keeps no instructions, which would cost more than the text."""

from __future__ import annotations

from bisect import bisect_right
from functools import cache
from typing import Final

from wavesmith.codec import Codec, Instruction
from wavesmith.codec.decoder import MEMORY, run_end
from wavesmith.isa import traits
from wavesmith.listing.data import data_lines

_NOTABLE: Final = traits.CONTROL | traits.GET_PC
_STRIDE: Final = 64  # instructions between those whose offsets are kept


def bits_comment(hidden: int) -> str:
    """Carries the bits that LLVM's syntax cannot express, in a way that llvm-mc ignores."""
    return f" ; wavesmith: bits[{hidden:#x}]" if hidden else ""


def line_of(codec: Codec, instruction: Instruction) -> str:
    hidden = codec.hidden_bits(instruction)
    if hidden is None:
        data = "\n".join(data_lines(instruction.code))
        return data if instruction.traits & traits.UNKNOWN else f"{data} ; {instruction}"
    return f"\t{instruction.text()}{bits_comment(hidden)}"


class Printed:
    """A line and a size for each instruction. The notable ones steer the flow, or read the PC."""

    __slots__ = ("lines", "notable", "sizes")

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.sizes = bytearray()
        self.notable: list[tuple[int, Instruction]] = []  # with their positions

    def extend(self, other: Printed) -> None:
        for position, instruction in other.notable:
            self.notable.append((len(self.lines) + position, instruction))
        self.lines += other.lines
        self.sizes += other.sizes


class Addresses:
    """Of instructions with these sizes. Few are ever asked for."""

    def __init__(self, start: int, sizes: bytearray) -> None:
        self._sizes, self._strides = sizes, [start]
        for position in range(0, len(sizes), _STRIDE):
            self._strides.append(self._strides[-1] + sum(sizes[position : position + _STRIDE]))
        self.start, self.end = start, self._strides[-1]

    def of(self, position: int) -> int:
        return self._strides[position // _STRIDE] + sum(self._sizes[position - position % _STRIDE : position])

    def position_at(self, address: int) -> int:
        """Of the instruction that has this byte."""
        stride = bisect_right(self._strides, address) - 1
        position, left = stride * _STRIDE, address - self._strides[stride]
        for size in self._sizes[position : position + _STRIDE]:
            if (left := left - size) < 0:
                break
            position += 1
        return position


class Printer:
    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._runs: dict[bytes, Printed] = {}
        self._lines: dict[bytes, str] = {}  # but for those of notable instructions
        self._room = MEMORY

    def printed(self, code: bytes) -> Printed:
        tops, whole = code[3::4], Printed()
        at, size = 0, 4 * len(tops)
        while at < size:
            key = code[at : run_end(tops, at)]
            if (run := self._runs.get(key)) is None:
                run = Printed()
                at = self._print_run(key, code, at, run)
            else:
                at += len(key)
            whole.extend(run)
        for byte in self._codec.decode(code[size:]):
            whole.lines.append(line_of(self._codec, byte))
            whole.sizes.append(1)
        return whole

    def _print_run(self, key: bytes, code: bytes, at: int, run: Printed) -> int:
        """Fill it, and say where it ends."""
        decoder, known, lines, end = self._codec.decoder, self._lines, run.lines, at + len(key)
        sizes: list[int] = []
        is_final = True
        while at < end:
            line: str | None = None
            size = 0
            for size in decoder.sizes[code[at + 3]]:
                if (line := known.get(code[at : at + size])) is not None:
                    break
            if line is None:
                opcode, bits, size = decoder.identify(code, at, None)
                line = None if opcode.traits & _NOTABLE else self._codec.plain_text(opcode, bits, "\t")
                if line is None:
                    instruction = decoder.decode_one(code, at)
                    line = line_of(self._codec, instruction)
                    opcode, bits, size = instruction.opcode, instruction.bits, instruction.size
                    if opcode.traits & _NOTABLE:
                        run.notable.append((len(lines), instruction))
                self._room -= 1
                if not decoder.is_final(opcode, bits):
                    is_final = False
                elif not opcode.traits & _NOTABLE:
                    known[code[at : at + size]] = line
            lines.append(line)
            sizes.append(size)
            at += size
        run.sizes = bytearray(sizes)
        if is_final and at == end:
            self._runs[key] = run
            self._room -= 2 + len(key) // 128
        if self._room < 0:
            known.clear()
            self._runs.clear()
            self._room = MEMORY
        return at


printer_for = cache(Printer)
