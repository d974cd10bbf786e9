"""The directives that give data and alignment."""

from __future__ import annotations

import re
import struct
from functools import partial

from wavesmith.deferred import Address
from wavesmith.errors import StatementError
from wavesmith.expressions import absolute, evaluate
from wavesmith.objfile.image import PADDING
from wavesmith.regexes import regex
from wavesmith.source.cursor import Cursor
from wavesmith.source.expander import Directive, Expander
from wavesmith.source.output import Output
from wavesmith.source.references import References, packed
from wavesmith.source.symbols import Symbols
from wavesmith.source.text import read_bytes

_INTEGERS = {
    1: ".byte .dc.b", 2: ".short .hword .2byte .value .dc .dc.w", 4: ".long .int .4byte .dc.l", 8: ".quad .8byte",
}  # fmt: skip
_REAL = regex(r"[ \t]*([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|inf(?:inity)?|nan))", re.IGNORECASE | re.ASCII)
_MOST_ALIGNMENT = 1 << 16


class Data:
    def __init__(self, output: Output, references: References, symbols: Symbols, expander: Expander) -> None:
        self._output, self._references, self._symbols, self._expander = output, references, symbols, expander
        self.directives: dict[str, Directive] = {
            **{name: partial(self._integers, size) for size, names in _INTEGERS.items() for name in names.split()},
            **{f".p2align{suffix}": partial(self._align, True, size) for suffix, size in (("", 1), ("w", 2), ("l", 4))},
            **{f".balign{suffix}": partial(self._align, False, size) for suffix, size in (("", 1), ("w", 2), ("l", 4))},
            **dict.fromkeys((".zero", ".space", ".skip"), self._space),
            **dict.fromkeys((".float", ".single"), partial(self._reals, "<f")),
            **dict.fromkeys((".asciz", ".string"), partial(self._strings, b"\0")),
            ".align": partial(self._align, False, 1),
            ".double": partial(self._reals, "<d"),
            ".ascii": partial(self._strings, b""),
            ".uleb128": partial(self._variable_length, False),
            ".sleb128": partial(self._variable_length, True),
            ".fill": self._fill,
            ".org": self.advance_to,
            ".incbin": self._binary_file,
        }

    def _integers(self, size: int, cursor: Cursor) -> None:
        section = self._output.section
        first = len(section.offsets)
        for _ in cursor.items():
            value = cursor.expression()
            offset = self._output.emit(packed(value if isinstance(value, int) else 0, size))
            if not isinstance(value, int):
                self._output.postpone(partial(self._references.fill, section, offset, size, value))
        section.places.keep(first + 1)  # it is one statement

    def _reals(self, layout: str, cursor: Cursor) -> None:
        for _ in cursor.items():
            try:
                self._output.emit(struct.pack(layout, float(cursor.match(_REAL, "a number")[1])))
            except OverflowError:
                raise StatementError("the number is too large for a float") from None

    def _strings(self, ending: bytes, cursor: Cursor) -> None:
        for _ in cursor.items():
            self._output.emit(cursor.string_bytes() + ending)
            while not ending and cursor.sees('"'):
                self._output.emit(cursor.string_bytes())

    def _variable_length(self, is_signed: bool, cursor: Cursor) -> None:
        for _ in cursor.items():
            number = cursor.number() if is_signed else cursor.number() % (1 << 64)
            bits = (~number if number < 0 else number).bit_length() + is_signed
            shifts = range(0, max(bits, 1), 7)
            self._output.emit(bytes(number >> shift & 0x7F | (shift != shifts[-1]) << 7 for shift in shifts))

    def _space(self, cursor: Cursor) -> None:
        count = cursor.number()
        self._output.emit(bytes([cursor.next_number(0) & 0xFF]), count)

    def _fill(self, cursor: Cursor) -> None:
        """Only four bytes of the value count."""
        count, size, value = cursor.number(), min(cursor.next_number(1), 8), cursor.next_number(0)
        self._output.emit((value & 0xFFFFFFFF).to_bytes(8, "little")[: max(size, 0)], count)

    def advance_to(self, cursor: Cursor) -> None:
        target = self._symbols.target
        section, value = self._output.section, evaluate(cursor.expression(), target)
        offset = value.offset if isinstance(value, Address) and value.section is section else absolute(value, target)
        if offset < len(section.data):
            raise StatementError("the place in a section cannot move backwards")
        self._output.emit(bytes([cursor.next_number(0) & 0xFF]), offset - len(section.data))

    def _align(self, is_power: bool, size: int, cursor: Cursor) -> None:
        number = cursor.number()
        alignment = 1 << number if is_power and 0 <= number < 32 else -1 if is_power else number or 1
        if not 0 < alignment <= _MOST_ALIGNMENT or alignment & alignment - 1:
            raise StatementError(f"an alignment must be a power of two, up to {_MOST_ALIGNMENT:,} bytes")
        fill = cursor.number() if cursor.takes(",") and not cursor.sees(",") else None
        section = self._output.section
        section.alignment = max(section.alignment, alignment)
        gap = -len(section.data) % alignment
        gap *= gap <= (cursor.next_number(0) or gap)
        if fill is None and section.is_code:
            self._output.emit(bytes(gap % 4) + PADDING * (gap // 4))
        elif gap % size:
            raise StatementError(f"the gap of {gap} bytes is no multiple of the fill's {size}")
        else:
            self._output.emit(((fill or 0) % (1 << 8 * size)).to_bytes(size, "little"), gap // size)

    def _binary_file(self, cursor: Cursor) -> None:
        data = read_bytes(self._expander.find(cursor.string()))
        data = data[max(cursor.next_number(0), 0) :]
        self._output.emit(data[: max(cursor.next_number(len(data)), 0)])
