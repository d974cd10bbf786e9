"""Numbers as operands. The operand's type decides which are inline constants, and what a literal holds."""

from __future__ import annotations

import struct

from wavesmith.errors import StatementError
from wavesmith.isa.layouts.schema import LITERAL, WIDE_LITERAL

_FIRST_FLOAT = 240
_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532)  # the last is 1/(2 pi)
_INTEGER_CODES = {number: 128 + number if number >= 0 else 192 - number for number in range(-16, 65)}
_INTEGERS = {code: number for number, code in _INTEGER_CODES.items()}
INLINE_CODES = frozenset((*_INTEGERS, *range(_FIRST_FLOAT, _FIRST_FLOAT + len(_FLOATS))))
_WORD = 0xFFFFFFFF


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1) & (1 << bits) - 1) - (1 << bits - 1)


def fits(value: int, bits: int) -> bool:
    """As a signed or as an unsigned number."""
    return -(1 << bits - 1) <= value < 1 << bits


def float_bits(value: float, style: str) -> int:
    """The pattern of a float as a half (e), single (f), double (d) or brain (b) float. It may be rounded."""
    if style == "b":
        if f"{value:.4f}" == "0.1592":  # the hardware's 1/(2 pi) is cut off, not rounded
            return 0x3E22
        single = float_bits(value, "f")
        return single + 0x7FFF + (single >> 16 & 1) >> 16
    try:
        packed = struct.pack("<" + style, value)
    except OverflowError:
        raise StatementError("the number is too large for this operand") from None
    smallest_normal = {"e": 2.0**-14, "f": 2.0**-126, "d": 0.0}[style]
    if abs(value) < smallest_normal and struct.unpack("<" + style, packed)[0] != value:
        raise StatementError("the number is too small for this operand")
    return int.from_bytes(packed, "little")


_FLOAT_PATTERNS = {float_bits(one, style): one for one in _FLOATS for style in "befd"}


def inline_float(pattern: int) -> float | None:
    """The number behind the value of an inline constant, unless that is an integer."""
    return _FLOAT_PATTERNS.get(pattern)


class ValueType:
    def __init__(self, bits: int, float_style: str, is_float: bool, wide_literals: bool = False) -> None:
        self.wide_literals = wide_literals
        self.bits = bits
        self.float_style = float_style  # in which a number with a point is taken
        self.is_float = is_float
        self._float_codes = {float_bits(one, float_style): code for code, one in enumerate(_FLOATS, _FIRST_FLOAT)}

    def pattern(self, value: int | float) -> int:
        """The number's bits, as a signed integer."""
        if isinstance(value, float):
            if self.bits == 16 and self.float_style == "f":
                float_bits(value, "e")  # it must be in a half's range, though it is stored as a single
            pattern = float_bits(value, self.float_style)
            return signed(pattern, 64 if self.bits == 64 else 32 if self.float_style == "f" else self.bits)
        if not fits(value, self.bits):
            raise StatementError(f"the number does not fit in this operand's {self.bits} bits")
        return signed(value, 32 if self.bits == 16 and not self.is_float else self.bits)

    def inline_code(self, pattern: int) -> int | None:
        if pattern in _INTEGER_CODES:
            return _INTEGER_CODES[pattern]
        return self._float_codes.get(pattern & (1 << (self.bits if self.is_float else max(self.bits, 32))) - 1)

    def encode(self, value: int | float, *, forced: int = 0, neg: bool = False, abs: bool = False) -> tuple[int, int]:
        """The operand code, and the literal if that code is LITERAL. `neg` and `abs` change the sign bit."""
        if isinstance(value, float):
            value = (-1 if neg else 1) * (value.__abs__() if abs else value)
        elif neg or abs:
            sign = 1 << self.bits - 1
            value = signed(value & ~(sign * abs) ^ sign * neg, 64 if self.bits == 64 else self.bits)
        pattern = self.pattern(value)
        if not forced and (code := self.inline_code(pattern)) is not None:
            return code, 0
        if self.bits == 64:
            return self._encode_wide(value, pattern, forced)
        if forced == 64:
            raise StatementError("lit64() is for 64-bit operands")
        return LITERAL, pattern & (0xFFFF if self.bits == 16 and self.is_float else _WORD)

    def _encode_wide(self, value: int | float, pattern: int, forced: int) -> tuple[int, int]:
        if forced == 64 or (self.wide_literals and not forced and self._needs_64_bits(value, pattern)):
            return WIDE_LITERAL, pattern & (1 << 64) - 1
        if self.wide_literals and self.is_float and not fits(pattern, 32):
            return LITERAL, pattern >> 32 & _WORD
        if isinstance(value, float):
            if not self.is_float:
                raise StatementError("a 64-bit integer operand takes no floating-point literal")
            return LITERAL, pattern >> 32 & _WORD
        if not fits(pattern, 32):
            raise StatementError("a literal has only 32 bits")
        # The literal of a double is its high half.
        if self.is_float and not forced and (code := self.inline_code(signed(pattern << 32, 64))) is not None:
            return code, 0
        return LITERAL, pattern & _WORD

    def _needs_64_bits(self, value: int | float, pattern: int) -> bool:
        if not self.is_float:
            return not 0 <= pattern < 1 << 31
        return bool(pattern & _WORD) and (isinstance(value, float) or not fits(pattern, 32))

    def inline_value(self, code: int) -> int:
        """What the hardware reads for an inline constant."""
        if code in _INTEGERS:
            return _INTEGERS[code]
        return float_bits(_FLOATS[code - _FIRST_FLOAT], self.float_style)

    def show_inline(self, code: int) -> str:
        if code in _INTEGERS:
            return str(_INTEGERS[code])
        value = _FLOATS[code - _FIRST_FLOAT]
        if self.bits == 16 and not self.is_float:
            return hex(float_bits(value, "e"))
        return repr(value) if self.bits == 64 else repr(value)[:10]

    def show_literal(self, literal: int, code: int = LITERAL) -> str:
        """With `lit()` where the bare number would be assembled as an inline constant."""
        shown = literal & 0xFFFF if self.bits == 16 else literal
        return hex(shown) if self.encode(shown)[0] == code else f"lit{'64' * (code == WIDE_LITERAL)}({shown:#x})"


TYPES = {
    "b32": ValueType(32, "f", False),
    "f32": ValueType(32, "f", True),
    "b64": ValueType(64, "d", False),
    "f64": ValueType(64, "d", True),
    "b16": ValueType(16, "f", False),
    "f16": ValueType(16, "e", True),
    "bf16": ValueType(16, "b", True),
    "2f16": ValueType(32, "e", True),
    "2bf16": ValueType(32, "b", True),
}
WIDE_TYPES = TYPES | {"b64": ValueType(64, "d", False, True), "f64": ValueType(64, "d", True, True)}
