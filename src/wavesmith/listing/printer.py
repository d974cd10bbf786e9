"""Bytes to lines. It remembers lines by their bytes, and keeps no instructions, which would cost more than the text."""

from __future__ import annotations

from bisect import bisect_right
from functools import cache
from typing import Final

from wavesmith.codec import Codec, Instruction
from wavesmith.codec.reader import Encoded, Reader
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


class _Line(Encoded):
    __slots__ = ("is_final", "notable", "text")

    def __init__(self, low: int, high: int, size: int, text: str, is_final: bool, notable: Instruction | None) -> None:
        super().__init__(low, high, size)
        self.text, self.is_final, self.notable = text, is_final, notable


class Printed:
    """A line and a size for each instruction. The notable ones steer the flow, or read the PC."""

    __slots__ = ("lines", "notable", "sizes")

    def __init__(self, lines: list[_Line]) -> None:
        self.lines = [line.text for line in lines]
        self.sizes = bytearray(len(lines))
        self.notable: list[tuple[int, Instruction]] = []  # with their positions
        for position, line in enumerate(lines):
            self.sizes[position] = line.size
            if line.notable is not None:
                self.notable.append((position, line.notable))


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


class Printer(Reader[_Line]):
    def __init__(self, codec: Codec) -> None:
        super().__init__()
        self._codec = codec

    def printed(self, code: bytes) -> Printed:
        lines = self.read(code)
        lines += [self._line_of(byte) for byte in self._codec.decode(code[len(code) & -4 :])]
        return Printed(lines)

    def make(self, code: bytes, at: int) -> _Line:
        decoder = self._codec.decoder
        opcode, low, high, size = decoder.identify(code, at, None)
        if opcode.traits & _NOTABLE or (text := self._codec.plain_text(opcode, low, high, "\t")) is None:
            return self._line_of(decoder.make(code, at))
        return _Line(low, high, size, text, decoder.is_decided(opcode, low), None)

    def is_final(self, made: _Line) -> bool:
        return made.is_final

    def _line_of(self, one: Instruction) -> _Line:
        notable = one if one.traits & _NOTABLE else None
        return _Line(one.low, one.high, one.size, line_of(self._codec, one), self._codec.decoder.is_final(one), notable)


printer_for = cache(Printer)
