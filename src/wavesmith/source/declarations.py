"""The directives that choose sections and describe symbols."""

from __future__ import annotations

from functools import partial

from wavesmith.errors import StatementError, quoted
from wavesmith.expressions import absolute
from wavesmith.objfile import image
from wavesmith.regexes import regex
from wavesmith.source.cursor import Cursor
from wavesmith.source.expander import Directive
from wavesmith.source.output import Output
from wavesmith.source.references import References
from wavesmith.source.symbols import Symbols

_SECTION_NAME = regex(r'[ \t]*(?:"([^"]+)"|([^\s,]+))')
_TYPE = regex(r'[ \t]*[@%#"]?(\w+)"?')
_SUN_FLAGS = {"alloc": "a", "write": "w", "execinstr": "x"}
_TYPES = {
    "function": image.FUNCTION, "STT_FUNC": image.FUNCTION, "object": image.OBJECT, "STT_OBJECT": image.OBJECT,
    "notype": image.NOTYPE, "STT_NOTYPE": image.NOTYPE,
}  # fmt: skip
_ATTRIBUTES = {
    ".globl": ("binding", image.GLOBAL), ".global": ("binding", image.GLOBAL), ".weak": ("binding", image.WEAK),
    ".local": ("binding", image.LOCAL), ".hidden": ("visibility", image.HIDDEN),
    ".protected": ("visibility", image.PROTECTED), ".internal": ("visibility", image.INTERNAL),
}  # fmt: skip


class Declarations:
    def __init__(self, output: Output, references: References, symbols: Symbols) -> None:
        self._output, self._references, self._symbols = output, references, symbols
        self.directives: dict[str, Directive] = {
            **{name: partial(self._usual_section, name) for name in (".text", ".data", ".rodata", ".bss")},
            **{name: partial(self._attribute, *setting) for name, setting in _ATTRIBUTES.items()},
            ".section": self._section,
            ".pushsection": self._push_section,
            ".popsection": lambda _: output.pop(),
            ".previous": lambda _: output.switch_back(),
            ".set": self._set,
            ".equ": self._set,
            ".equiv": partial(self._set, once=True),
            ".type": self._type,
            ".size": self._size,
            ".comm": partial(self._common, image.GLOBAL),
            ".lcomm": partial(self._common, image.LOCAL),
        }

    def _usual_section(self, name: str, _: Cursor) -> None:
        self._output.switch(self._output.named(name))

    def _push_section(self, cursor: Cursor) -> None:
        self._output.push()
        self._section(cursor)

    def _section(self, cursor: Cursor) -> None:
        found = cursor.match(_SECTION_NAME, "the name of a section")
        section = self._output.named(found[1] or found[2])
        self._output.switch(section)
        if not cursor.takes(","):
            return
        if cursor.sees("#"):
            letters = "".join(_SUN_FLAGS.get(cursor.match(_TYPE, "a flag")[1], "?") for _ in cursor.items())
        else:
            letters = cursor.string()
        if unknown := set(letters) - {*image.SECTION_FLAGS, *"GeRo"}:
            raise StatementError(f"unknown flag {quoted(min(unknown))} of a section")
        section.flags |= sum(image.SECTION_FLAGS.get(letter, 0) for letter in set(letters))
        if cursor.takes(","):
            section.kind = image.SECTION_TYPES.get(cursor.match(_TYPE, "the type of the section")[1], section.kind)
        if "M" in letters:
            section.entry_size = cursor.next_number(0) % (1 << 32)
        cursor.rest()  # a group, which one file alone has no use for

    def _attribute(self, attribute: str, value: int, cursor: Cursor) -> None:
        for _ in cursor.items():
            setattr(self._references.declare(cursor.name()), attribute, value)

    def _set(self, cursor: Cursor, once: bool = False) -> None:
        name = cursor.name()
        if once and self._symbols.is_defined(name):
            raise StatementError(f"{quoted(name)} is already defined")
        cursor.expect(",")
        self._symbols.assign(name, cursor.expression())

    def _type(self, cursor: Cursor) -> None:
        symbol = self._references.declare(cursor.name())
        cursor.takes(",")
        if (name := cursor.match(_TYPE, "a type")[1]) not in _TYPES:
            raise StatementError(f"unknown type {quoted(name)}; there are @function, @object and @notype")
        symbol.kind = _TYPES[name]

    def _size(self, cursor: Cursor) -> None:
        symbol = self._references.declare(cursor.name())
        cursor.expect(",")
        value = cursor.expression()
        self._output.postpone(lambda: setattr(symbol, "size", absolute(value, self._symbols.target)))

    def _common(self, binding: int, cursor: Cursor) -> None:
        name, output = cursor.name(), self._output
        is_new = name not in self._references.declared
        symbol = self._references.declare(name)
        cursor.expect(",")
        symbol.kind, symbol.size, alignment = image.OBJECT, cursor.number(), cursor.next_number(1)
        if symbol.size < 0 or not 0 < alignment <= 1 << 16 or alignment & alignment - 1:
            raise StatementError("expected a size, and a power of two as the alignment")
        symbol.binding = binding if is_new else symbol.binding
        output.push()
        output.switch(section := output.named(".bss"))
        section.alignment = max(section.alignment, alignment)
        output.emit(b"\0", -section.size % alignment)
        self._symbols.label(name)
        output.emit(b"\0", symbol.size)
        output.pop()
