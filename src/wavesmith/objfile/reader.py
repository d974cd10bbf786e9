"""Bytes to an `Image`. No offset or size in the file is trusted."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import attrgetter

from wavesmith.errors import Error, UnreadCodeError
from wavesmith.isa.processors import GPU_NAMES
from wavesmith.isa.targets import gpu_in
from wavesmith.objfile import elf, image
from wavesmith.objfile.elf import SectionHeader
from wavesmith.objfile.elf_file import ElfFile, name_at
from wavesmith.objfile.image import Image, Relocation, Section, Symbol
from wavesmith.objfile.line_table import LineTable, Span
from wavesmith.objfile.notes import notes_in

_OWN_TABLES = (0, image.SYMTAB, image.STRTAB, image.RELA, image.HASH, image.DYNAMIC, image.DYNSYM, image.GNU_HASH)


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
    if ".debug_line" in file.names or ".zdebug_line" in file.names:
        result.line_table = LineTable(partial(_line_spans, file, result.sections, None if result.is_linked else tables))
    return result


def _line_spans(
    file: ElfFile, sections: list[Section], symbols: dict[int, list[Symbol]] | None, tell: Callable[[str], None]
) -> list[Span]:
    from wavesmith.objfile.dwarf import spans_in

    return spans_in(file, sections, symbols, tell)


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
