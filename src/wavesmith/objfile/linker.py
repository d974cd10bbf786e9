"""An `Image` to a loadable code object, laid out as `ld.lld -shared` does it."""

from __future__ import annotations

import struct
from itertools import groupby

from wavesmith.errors import Error, quoted
from wavesmith.objfile import elf, image, relocate
from wavesmith.objfile.hashes import gnu_hash_table, in_bucket_order, sysv_hash_table
from wavesmith.objfile.image import ALLOC, WRITE, Image, Reference, Relocation, Section, Symbol, align_up
from wavesmith.objfile.writer import Strings, SymbolTable, Table, numbered, write_file
from wavesmith.regexes import regex

_PAGE = 0x1000
_MERGED = regex(r"\.(text|rodata|data\.rel\.ro|data|bss)(?=\.)")
_LOAD, _DYNAMIC, _NOTE, _HEADERS, _STACK, _RELRO = 1, 2, 4, 6, 0x6474E551, 0x6474E552
_READ_ONLY, _CODE, _RELOCATED, _DATA, _UNLOADED = range(5)  # the segments, in order
_PERMISSIONS = {_READ_ONLY: 4, _CODE: 5, _RELOCATED: 6, _DATA: 6}
_FROZEN_AFTER_LOADING = (".data.rel.ro", ".init_array", ".fini_array", ".dynamic", ".got", ".relro_padding")


def link(source: Image) -> bytes:
    """This uses up the image."""
    return _Linker(source).run()


def _segment_of(section: Section) -> int:
    if not section.flags & ALLOC:
        return _UNLOADED
    if section.is_code:
        return _CODE
    return _READ_ONLY if not section.flags & WRITE else _RELOCATED if section.name in _FROZEN_AFTER_LOADING else _DATA


def _is_exported(symbol: Symbol) -> bool:
    return symbol.binding != image.LOCAL and symbol.visibility in (image.DEFAULT, image.PROTECTED)


def _is_found_by_loader(symbol: Symbol) -> bool:
    return symbol.binding != image.LOCAL and symbol.visibility == image.DEFAULT


def _merge_sections(source: Image) -> list[Section]:
    """`.text.name` becomes a part of `.text`, and so on."""
    merged: dict[str, Section] = {}
    moved: dict[Section | None, tuple[Section, int]] = {}
    for part in source.sections:
        name = found[0] if part.name != ".data.rel.ro" and (found := _MERGED.match(part.name)) else part.name
        whole = merged.setdefault(name, Section(name, part.kind, part.flags, 1, part.entry_size))
        if whole.flags != part.flags:
            whole.flags, whole.entry_size = (whole.flags | part.flags) & ~(image.MERGE | image.STRINGS), 0
        whole.alignment = max(whole.alignment, part.alignment)
        start = align_up(whole.size, part.alignment)
        if start:
            whole.data += bytes(start - whole.size)
            whole.data += part.data
        else:
            whole.data = part.data  # it may be large, and the part has no more use for it
        whole.data += bytes(part.reserved)
        whole.relocations += [one._replace(offset=start + one.offset) for one in part.relocations]
        moved[part] = whole, start
    for symbol in [*source.symbols, *(part.symbol for part in source.sections)]:
        if symbol.section in moved:
            symbol.section, start = moved[symbol.section]
            symbol.offset += start
    return [section for section in merged.values() if section.name != ".note.GNU-stack"]


class _Linker:
    def __init__(self, source: Image) -> None:
        self._source = source
        self._inputs = _merge_sections(source)
        self._got = Section(".got", flags=ALLOC | WRITE, alignment=8)
        self._slots: dict[Symbol, int] = {}
        self._for_loader: list[tuple[Section, Relocation]] = []
        self._padding = Section(".relro_padding", image.NOBITS, ALLOC | WRITE)
        self._dynamic = Table(".dynamic", image.DYNAMIC, ALLOC | WRITE, 8, 16)
        self._relocations = Table(".rela.dyn", image.RELA, ALLOC, 8, elf.RELOCATION.size)
        self._names = Strings(".dynstr", ALLOC)
        exported = in_bucket_order([symbol for symbol in source.symbols if _is_exported(symbol)])
        self._exports = SymbolTable(".dynsym", image.DYNSYM, self._names, exported)
        self._gnu_hash = Table(".gnu.hash", image.GNU_HASH, ALLOC, 8)
        self._hash = Table(".hash", image.HASH, ALLOC, 4, 4)
        self._gnu_hash.data += gnu_hash_table(exported)
        self._hash.data += sysv_hash_table(exported)
        self._gnu_hash.link = self._hash.link = self._relocations.link = self._exports
        self._dynamic.link = self._names

    def run(self) -> bytes:
        for section in self._inputs:
            section.relocations = [one for one in section.relocations if self._is_for_linker(section, one)]
        self._relocations.data += bytes(elf.RELOCATION.size * len(self._for_loader))
        self._dynamic.data += self._dynamic_entries()
        sections = self._in_order()
        # The number of program headers decides where the first section lies.
        offsets = self._place(sections, len(self._segments(sections, dict.fromkeys(sections, 0))))
        self._fill_references()
        self._dynamic.data[:] = self._dynamic_entries()
        strings = Strings(".strtab")
        symbols = SymbolTable(".symtab", image.SYMTAB, strings, map(_as_linked, self._source.symbols))
        for table in (self._exports, symbols):
            table.fill(numbered(sections))
        return write_file(self._source, [*sections, symbols, strings], offsets, self._segments(sections, offsets))

    def _is_for_linker(self, section: Section, relocation: Relocation) -> bool:
        """The others are noted for the loader."""
        _, kind, symbol, _ = relocation
        name = quoted(symbol.name or (symbol.section.name if symbol.section else ""))
        if kind in relocate.THROUGH_TABLE:
            if symbol not in self._slots:
                self._slots[symbol] = self._got.size
                self._got.data += bytes(8)
                self._is_for_linker(self._got, Relocation(self._slots[symbol], Reference.ABS64, symbol, 0))
        elif not symbol.is_defined and not (kind == Reference.ABS64 and _is_found_by_loader(symbol)):
            raise Error(f"undefined symbol {name}; `asm -c` writes an object that a linker can complete")
        elif kind in relocate.ABSOLUTE and not symbol.is_absolute and section.flags & ALLOC:
            if kind != Reference.ABS64:
                raise Error(f"the address of {name} is not known before loading; use s_getpc_b64 and @rel32")
            self._for_loader.append((section, relocation))
            return False
        return True

    def _in_order(self) -> list[Section]:
        notes = [section for section in self._inputs if section.kind == image.NOTE]
        tables = [self._exports, self._gnu_hash, self._hash, self._names, *[self._relocations] * bool(self._for_loader)]
        others = [section for section in self._inputs if section.kind != image.NOTE]
        last = [self._dynamic, *[self._got] * bool(self._slots), self._padding]
        return sorted([*notes, *tables, *others, *last], key=lambda one: (_segment_of(one), one.kind == image.NOBITS))

    def _place(self, sections: list[Section], segments: int) -> dict[Section, int]:
        """Give each loaded section its address, and return its offset in the file."""
        offsets = {}
        address = end_of_file = elf.HEADER.size + segments * elf.PROGRAM_HEADER.size
        for segment, group in groupby(sections, _segment_of):
            members = list(group) if segment != _UNLOADED else []
            page = max([_PAGE, *(section.alignment for section in members)])
            if segment != _READ_ONLY:
                address = align_up(address, page) + end_of_file % page
            shift = address - end_of_file
            for section in members:
                section.address = align_up(address, section.alignment)
                if section is self._padding:
                    section.reserved = -section.address % _PAGE
                address = section.address + section.size
                offsets[section] = section.address - shift
                if section.kind != image.NOBITS:
                    end_of_file = address - shift
        return offsets

    def _segments(self, sections: list[Section], offsets: dict[Section, int]) -> list[tuple[int, ...]]:
        def covering(kind: int, permissions: int, members: list[Section], alignment: int) -> tuple[int, ...]:
            from_start = kind == _LOAD and members[0] is sections[0]
            offset, address = (0, 0) if from_start else (offsets[members[0]], members[0].address)
            stored = max([address, *(one.address + one.size for one in members if one.kind != image.NOBITS)])
            end = members[-1].address + members[-1].size
            return kind, permissions, offset, address, address, stored - address, end - address, alignment

        groups = {segment: list(group) for segment, group in groupby(sections, _segment_of) if segment != _UNLOADED}
        segments = [
            *(
                covering(_LOAD, _PERMISSIONS[segment], members, max(_PAGE, *(one.alignment for one in members)))
                for segment, members in groups.items()
            ),
            covering(_DYNAMIC, 6, [self._dynamic], 8),
            covering(_RELRO, 4, groups[_RELOCATED], 1),
            (_STACK, 6, 0, 0, 0, 0, 0, 0),
            *(covering(_NOTE, 4, [one], one.alignment) for one in groups[_READ_ONLY] if one.kind == image.NOTE),
        ]
        size = (len(segments) + 1) * elf.PROGRAM_HEADER.size
        return [(_HEADERS, 4, *[elf.HEADER.size] * 3, size, size, 8), *segments]

    def _fill_references(self) -> None:
        for section in self._inputs:
            for one in section.relocations:
                is_indirect = one.kind in relocate.THROUGH_TABLE
                destination = self._got.address + self._slots[one.symbol] if is_indirect else one.symbol.address
                relocate.apply(section, one, destination)
        records = sorted(
            (self._exports.numbers[symbol], section.address + offset, Reference.ABS64, addend)
            if _is_found_by_loader(symbol)
            else (0, section.address + offset, Reference.RELATIVE64, symbol.address + addend)
            for section, (offset, _, symbol, addend) in self._for_loader
        )
        packed = (elf.RELOCATION.pack(place, kind, number, addend) for number, place, kind, addend in records)
        self._relocations.data[:] = b"".join(packed)

    def _dynamic_entries(self) -> bytes:
        entries: list[tuple[int, int]] = []
        if any(not section.flags & WRITE for section, _ in self._for_loader):
            entries.append((22, 0))  # DT_TEXTREL
        if self._for_loader:
            # DT_RELA, DT_RELASZ, DT_RELAENT and DT_RELACOUNT
            entries += [(7, self._relocations.address), (8, self._relocations.size), (9, elf.RELOCATION.size)]
            if relative := sum(not _is_found_by_loader(one.symbol) for _, one in self._for_loader):
                entries.append((0x6FFFFFF9, relative))
        # DT_SYMTAB, DT_SYMENT, DT_STRTAB and DT_STRSZ, then DT_GNU_HASH, DT_HASH and the end
        entries += [(6, self._exports.address), (11, elf.SYMBOL.size), (5, self._names.address), (10, self._names.size)]
        entries += [(0x6FFFFEF5, self._gnu_hash.address), (4, self._hash.address), (0, 0)]
        return b"".join(struct.pack("<QQ", *entry) for entry in entries)


def _as_linked(symbol: Symbol) -> Symbol:
    linked = Symbol(symbol.name, symbol.section, symbol.offset, symbol.kind)
    linked.size, linked.visibility, linked.is_absolute = symbol.size, symbol.visibility, symbol.is_absolute
    linked.binding = symbol.binding if _is_exported(symbol) else image.LOCAL
    return linked
