"""The names that a listing gives to addresses, and the expressions that it writes in place of bytes."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from operator import attrgetter

from wavesmith.objfile import image
from wavesmith.objfile.image import Image, Reference, Relocation, Section, Symbol
from wavesmith.regexes import regex

_PLAIN = regex(
    r"(?!(?:[vsa]|acc|ttmp)\d+$|[a-z]+\d?(?:_lo|_hi)?$|src_|flat_scratch|xnack_mask)[A-Za-z_.][\w.$]*", re.ASCII
)
_BARE = regex(r"[A-Za-z_.][\w.$]*", re.ASCII)
# The assembler gives these a meaning of its own, even in quotes.
_RESERVED = regex(r"\.$|\d|\.amdgcn\.(?:next_free|gfx_generation)_|\.option\.machine_version_")
_OFFSET = attrgetter("offset")
_UNQUOTABLE = regex(r'["\\\x00-\x1f\x7f-\xa0]')


def as_operand(name: str) -> str:
    """In quotes, if it could be taken for a register or a modifier."""
    return name if name.startswith('"') or _PLAIN.fullmatch(name) else f'"{name}"'


class Labels:
    def __init__(self, source: Image) -> None:
        self._filled = sorted((one for one in source.sections if one.size), key=attrgetter("address"))
        self._ending = {one.address + one.size: one for one in reversed(source.sections)}
        self._relocations = {one: sorted(one.relocations, key=_OFFSET) for one in source.sections}
        self.names: dict[Symbol, str] = {}
        self.at: dict[Section, dict[int, list[str]]] = {section: {} for section in source.sections}
        self._taken: set[str] = set()
        self._branchable: dict[tuple[Section, int], str] = {}
        # Where local symbols share a name, an exported one keeps it.
        for symbol in sorted(source.symbols, key=lambda symbol: symbol.binding == image.LOCAL):
            section = symbol.section
            if section and 0 <= symbol.offset <= section.size:
                self.at[section].setdefault(symbol.address, []).append(name := self._name(symbol))
                if symbol.binding == image.LOCAL and _PLAIN.fullmatch(name):
                    self._branchable.setdefault((section, symbol.address), name)
            elif not section and (symbol.is_absolute or symbol.binding != image.LOCAL):
                self._name(symbol)

    def _name(self, symbol: Symbol) -> str:
        name = _UNQUOTABLE.sub("_", symbol.name)
        name = self.unused("_" + name if _RESERVED.match(name) or name.isdigit() else name)
        self.names[symbol] = name if _BARE.fullmatch(name) else f'"{name}"'
        return self.names[symbol]

    def unused(self, name: str) -> str:
        while name in self._taken:
            name += f".{len(self._taken)}"
        self._taken.add(name)
        return name

    def section_at(self, address: int) -> Section | None:
        index = bisect_right(self._filled, address, key=attrgetter("address")) - 1
        is_inside = index >= 0 and address - self._filled[index].address < self._filled[index].size
        return self._filled[index] if is_inside else self._ending.get(address)

    def relocations_in(self, section: Section, start: int, end: int) -> list[Relocation]:
        """Between two addresses."""
        found = self._relocations[section]
        first, last = (bisect_left(found, address - section.address, key=_OFFSET) for address in (start, end))
        return found[first:last]

    def label(self, address: int, section: Section | None = None) -> str | None:
        """A local name for the address, which is made if need be. None if it lies in no section."""
        if not (section := section or self.section_at(address)):
            return None
        if (section, address) not in self._branchable:
            name = self._branchable[section, address] = self.unused(f".L{address:x}")
            self.at[section].setdefault(address, []).append(name)
        return self._branchable[section, address]

    def target_of(self, relocation: Relocation) -> tuple[str, int] | None:
        """A name, and what to add to it."""
        _, kind, symbol, addend = relocation
        if kind != Reference.RELATIVE64 and symbol in self.names:
            return self.names[symbol], addend
        if label := self.label(symbol.address + addend):
            return label, 0
        start = symbol.section and self.label(symbol.address, symbol.section)
        return (start, addend) if start else None

    def expression(self, relocation: Relocation, is_literal: bool) -> str | None:
        if relocation.kind not in tuple(Reference) or not (found := self.target_of(relocation)):
            return None
        kind = Reference(relocation.kind)
        if kind in (Reference.REL32, Reference.REL64):
            specifier = "@rel64" if kind is Reference.REL64 else "" if is_literal else "-."
        elif kind in (Reference.ABS64, Reference.ABS32, Reference.RELATIVE64, Reference.REL16):
            specifier = {Reference.ABS64: "@abs64", Reference.ABS32: "@abs32@lo"}.get(kind, "") if is_literal else ""
        else:
            specifier = "@" + kind.name.lower().replace("_", "@")
        name = as_operand(found[0]) if is_literal else found[0]
        return name + specifier + (f"{found[1]:+}" if found[1] else "")
