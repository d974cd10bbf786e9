"""Reads the arguments of a directive."""

from __future__ import annotations

import re
from collections.abc import Iterator

from wavesmith.deferred import Deferred
from wavesmith.errors import StatementError, quoted
from wavesmith.expressions import NAME, absolute, expect, parse_expression, skip_blanks
from wavesmith.regexes import regex
from wavesmith.source.symbols import Symbols
from wavesmith.source.text import decode, encode

# The first name of a statement, bare or quoted, and the mark that makes it a label or an assignment.
HEAD = regex(rf'(?:({NAME}|[0-9]+(?=[ \t]*:))|"([^"]+)")[ \t]*(:(?!:)|=(?!=))?')
_NAME = regex(rf'[ \t]*(?:({NAME})|"([^"]+)")')
_STRING = regex(r'[ \t]*"((?:[^"\\]|\\.)*)"')
_ESCAPE = regex(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|(.))")
_ESCAPES = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


class Cursor:
    def __init__(self, text: str, at: int, symbols: Symbols) -> None:
        self.text, self.at, self._symbols = text, at, symbols

    def fail(self, cause: str) -> StatementError:
        return StatementError(cause, skip_blanks(self.text, self.at))

    @property
    def is_done(self) -> bool:
        return self.at >= len(self.text)

    def end(self) -> None:
        if not self.is_done:
            raise self.fail(f"unexpected {quoted(self.text[self.at :].strip())} at the end of the statement")

    def rest(self) -> str:
        rest, self.at = self.text[self.at :].strip(), len(self.text)
        return rest

    def sees(self, sign: str) -> bool:
        return self.text.startswith(sign, skip_blanks(self.text, self.at))

    def takes(self, sign: str) -> bool:
        if found := self.sees(sign):
            self.expect(sign)
        return found

    def expect(self, sign: str) -> None:
        self.at = expect(sign, self.text, self.at)

    def items(self) -> Iterator[None]:
        """Stops before each item of a list with commas."""
        more = not self.is_done
        while more:
            yield None
            more = self.takes(",")

    def match(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if not (found := pattern.match(self.text, self.at)):
            raise self.fail(f"expected {what}")
        self.at = found.end()
        return found

    def name(self) -> str:
        found = self.match(_NAME, "a name")
        return found[1] or found[2]

    def expression(self) -> int | Deferred:
        value, self.at = parse_expression(self.text, self.at, self._symbols)
        return value

    def number(self) -> int:
        start, value = self.at, self.expression()
        return value if isinstance(value, int) else absolute(value, self._symbols.target, skip_blanks(self.text, start))

    def next_number(self, default: int) -> int:
        """An argument after a comma, which may be left out or left empty."""
        return self.number() if self.takes(",") and not self.sees(",") else default

    def string_bytes(self) -> bytes:
        return _ESCAPE.sub(self._unescaped, encode(self.match(_STRING, "a string in double quotes")[1]))

    def string(self) -> str:
        return decode(self.string_bytes())

    def _unescaped(self, found: re.Match[bytes]) -> bytes:
        if found[3] is None:
            return bytes([(int(found[1], 8) if found[1] else int(found[2], 16)) & 0xFF])
        if found[3] not in _ESCAPES:
            raise self.fail(f"invalid escape {quoted(decode(found[0]))} in the string")
        return _ESCAPES[found[3]]
