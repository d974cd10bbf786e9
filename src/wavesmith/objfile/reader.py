"""Bytes to an `Image`. No offset or size in the file is trusted."""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any

from wavesmith.errors import Error, UnreadCodeError, UnsupportedTargetError
from wavesmith.isa.processors import GPU_NAMES
from wavesmith.isa.targets import gpu_in
from wavesmith.objfile import elf, image
from wavesmith.objfile.elf import Header, SectionHeader
from wavesmith.objfile.image import Image, Relocation, Section, Symbol
from wavesmith.objfile.notes import notes_in

_LONGEST_NAME = 1 << 16
_OWN_TABLES = (0, image.SYMTAB, image.STRTAB, image.RELA, image.HASH, image.DYNAMIC, image.DYNSYM, image.GNU_HASH)


class ElfFile:
    """Any ELF file, for the host or for a GPU."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self.header = header = Header(*elf.HEADER.unpack(self._slice(0, elf.HEADER.size, "header")))
        if (header.word_size, header.byte_order) != (2, 1):
            raise UnsupportedTargetError("it has no GPU code")
        count = header.sections
        if header.sections_at and not count:  # more than the header can count
            count = SectionHeader(*next(self._records(elf.SECTION_HEADER, header.sections_at, 1))).size
        self.sections = [SectionHeader(*one) for one in self._records(elf.SECTION_HEADER, header.sections_at, count)]
        if sum(one.size for one in self.sections if one.kind not in (0, image.NOBITS)) > len(data):
            raise Error("the file is damaged: its sections are larger than it is")
        names_index = self.sections[0].link if count and header.names_index == 0xFFFF else header.names_index
        names = self.strings(names_index) if count else b""
        self.names = [name_at(names, one.name) for one in self.sections]

    def _slice(self, offset: int, size: int, what: str) -> memoryview:
        if offset + size > len(self._data):
            raise Error(
                f"the file is truncated or damaged: its {what} ends at byte {offset + size} of {len(self._data)}"
            )
        return self._data[offset : offset + size]

    def _records(self, record: struct.Struct, offset: int, count: int) -> Iterator[tuple[Any, ...]]:
        return record.iter_unpack(self._slice(offset, count * record.size, "table of sections or symbols"))

    def records(self, record: struct.Struct, section: SectionHeader) -> Iterator[tuple[Any, ...]]:
        return self._records(record, section.offset, section.size // record.size)

    def contents(self, section: SectionHeader) -> memoryview:
        return self._slice(section.offset, section.size * (section.kind != image.NOBITS), "section")

    def strings(self, index: int) -> bytes:
        if index >= len(self.sections):
            raise Error("the file is damaged: it lacks a table of names")
        return bytes(self.contents(self.sections[index]))


def name_at(strings: bytes, offset: int) -> str:
    end = strings.find(0, offset, offset + _LONGEST_NAME)
    if end < 0:
        raise Error("the file is damaged: a name does not end")
    return strings[offset:end].decode(errors="surrogateescape")


def gpu_name(file: ElfFile) -> str:
    """A GPU that is newer than our list names itself in the metadata. Only what looks like a name is repeated."""
    machine = file.header.flags & 0xFF
    if machine in GPU_NAMES:
        return GPU_NAMES[machine]
    with suppress(Error):  # damage changes nothing for code that will not be read
        sections = [_section(file, index) for index, one in enumerate(file.sections) if one.kind == image.NOTE]
        for document in (one for section in sections for _, one in notes_in(section) if isinstance(one, dict)):
            target = document.get("amdhsa.target")
            if isinstance(target, str) and (name := gpu_in(target)) and name not in GPU_NAMES.values():
                return name
    return f"an unknown GPU (ELF machine {machine:#x})"


def read_image(file: ElfFile) -> Image:
    header = file.header
    version = header.abi_version + elf.VERSION_BIAS
    if header.abi != elf.HSA_ABI or version not in image.VERSIONS:
        what = f"of version {version}" if header.abi == elf.HSA_ABI else "for another runtime"
        raise UnreadCodeError(f"{gpu_name(file)} code objects {what} (only HSA versions 4 to 6 are read)")
    if not (target := elf.target_of(header.flags)):
        raise UnreadCodeError(f"code for {gpu_name(file)}")
    result = Image(target, version)
    result.odd_flags = header.flags ^ elf.flags_of(result.target, version)
    result.is_linked = header.kind != elf.RELOCATABLE
    if not file.sections:
        raise Error("the code object has no table of sections")
    sections = {
        index: _section(file, index)
        for index, one in enumerate(file.sections)
        if one.flags & image.ALLOC and one.kind not in _OWN_TABLES
    }
    result.sections = list(sections.values())
    tables = {
        index: _symbols(file, one, sections)
        for index, one in enumerate(file.sections)
        if one.kind in (image.SYMTAB, image.DYNSYM)
    }
    distinct = {(one.name, one.section, one.offset): one for table in tables.values() for one in table if one.name}
    result.symbols = [one for one in distinct.values() if one.kind not in (image.SECTION, image.FILE)]
    for one in file.sections:
        if one.kind == image.RELA:
            _relocations(file, one, sections, tables.get(one.link, []))
    return result


def _section(file: ElfFile, index: int) -> Section:
    header = file.sections[index]
    if header.alignment & header.alignment - 1:
        raise Error("the file is damaged: the alignment of a section is no power of two")
    section = Section(file.names[index], header.kind, header.flags, header.alignment or 1, header.entry_size)
    section.data += file.contents(header)
    section.address, section.reserved = header.address, header.size - len(section.data)
    return section


def _symbols(file: ElfFile, table: SectionHeader, sections: dict[int, Section]) -> list[Symbol]:
    strings, symbols = file.strings(table.link), []
    for name, info, other, index, value, size in file.records(elf.SYMBOL, table):
        section = sections.get(index)
        symbol = Symbol(name_at(strings, name), section, value - (section.address if section else 0), info & 15)
        symbol.size, symbol.binding, symbol.visibility = size, info >> 4, other & 3
        symbol.is_absolute = index == elf.ABSOLUTE_INDEX
        symbols.append(symbol)
    return symbols


def _relocations(file: ElfFile, table: SectionHeader, sections: dict[int, Section], symbols: list[Symbol]) -> None:
    """Those of a linked file go by address, and those of a relocatable one by the section that `table` names."""
    candidates = (
        sorted((one for one in sections.values() if one.data), key=attrgetter("address"))
        if table.flags & image.ALLOC
        else [sections[table.info]]
        if table.info in sections
        else []
    )
    for place, kind, index, addend in file.records(elf.RELOCATION, table) if candidates else ():
        section = candidates[bisect_right(candidates, place, key=attrgetter("address")) - 1]
        if not 0 <= place - section.address < len(section.data) or index >= len(symbols):
            raise Error("the file is damaged: a relocation points outside it")
        section.relocations.append(Relocation(place - section.address, kind, symbols[index], addend))
