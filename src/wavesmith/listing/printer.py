"""Bytes to lines. It remembers lines by their bytes, and keeps no instructions, which would cost more than the text."""

from __future__ import annotations

from functools import cache
from typing import Final

from wavesmith.codec import Codec, Instruction
from wavesmith.codec.reader import Reader
from wavesmith.isa import traits
from wavesmith.listing.data import data_lines
from wavesmith.listing.printed import Line, Paragraph, Printed

_NOTABLE: Final = traits.CONTROL | traits.GET_PC


def bits_comment(hidden: int) -> str:
    """Carries the bits that LLVM's syntax cannot express, in a way that llvm-mc ignores."""
    return f" ; wavesmith: bits[{hidden:#x}]" if hidden else ""


def line_of(codec: Codec, instruction: Instruction) -> str:
    hidden = codec.hidden_bits(instruction)
    if hidden is None:
        data = "\n".join(data_lines(instruction.code))
        return data if instruction.traits & traits.UNKNOWN else f"{data} ; {instruction}"
    return f"\t{instruction.text()}{bits_comment(hidden)}"


class Printer(Reader[Line, Paragraph]):
    def __init__(self, codec: Codec) -> None:
        super().__init__()
        self._codec = codec

    def printed(self, start: int, code: bytes) -> Printed:
        paragraphs = self.read(code)
        if len(code) % 4:
            paragraphs.append(Paragraph([self._line_of(byte) for byte in self._codec.decode(code[len(code) & -4 :])]))
        return Printed(start, paragraphs)

    def run_of(self, members: list[Line]) -> Paragraph:
        return Paragraph(members)

    def make(self, code: bytes, at: int) -> Line:
        decoder = self._codec.decoder
        opcode, low, high, size = decoder.identify(code, at, None)
        if opcode.traits & _NOTABLE or (text := self._codec.plain_text(opcode, low, high, "\t")) is None:
            return self._line_of(decoder.make(code, at))
        return Line(size, text, decoder.is_decided(opcode, low), None)

    def is_final(self, made: Line) -> bool:
        return made.is_final

    def _line_of(self, one: Instruction) -> Line:
        notable = one if one.traits & _NOTABLE else None
        return Line(one.size, line_of(self._codec, one), self._codec.decoder.is_final(one), notable)


printer_for = cache(Printer)
