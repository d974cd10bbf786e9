"""An `Image` to a relocatable object, and the parts that a linked one has too."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from wavesmith.objfile import elf, image
from wavesmith.objfile.image import Image, Section, Symbol, align_up


class Strings(Section):
    def __init__(self, name: str, flags: int = 0) -> None:
        super().__init__(name, image.STRTAB, flags)
        self.data.append(0)
        self._offsets = {"": 0}

    def add(self, text: str) -> int:
        if text not in self._offsets:
            self._offsets[text] = len(self.data)
            self.data += text.encode(errors="surrogateescape") + b"\0"
        return self._offsets[text]


class Table(Section):
    """A section whose header refers to others."""

    link: Section | None = None
    info: Section | int = 0


class SymbolTable(Table):
    def __init__(self, name: str, kind: int, strings: Strings, symbols: Iterable[Symbol]) -> None:
        super().__init__(name, kind, strings.flags, 8, elf.SYMBOL.size)
        self.symbols = sorted(symbols, key=lambda symbol: symbol.binding != image.LOCAL)
        self.numbers = {symbol: number for number, symbol in enumerate(self.symbols, 1)}
        self.link, self.info = strings, 1 + sum(symbol.binding == image.LOCAL for symbol in self.symbols)
        self._names = [strings.add(symbol.name) for symbol in self.symbols]
        self.data += bytes(elf.SYMBOL.size * (1 + len(self.symbols)))

    def fill(self, indices: Mapping[Section, int]) -> None:
        """Once the sections have their addresses."""
        for number, (name, symbol) in enumerate(zip(self._names, self.symbols, strict=True), 1):
            index = indices[symbol.section] if symbol.section else elf.ABSOLUTE_INDEX * symbol.is_absolute
            value, size = symbol.address % (1 << 64), symbol.size % (1 << 64)
            record = name, symbol.binding << 4 | symbol.kind, symbol.visibility, index, value, size
            elf.SYMBOL.pack_into(self.data, number * elf.SYMBOL.size, *record)


def numbered(sections: Iterable[Section]) -> dict[Section, int]:
    return {section: index for index, section in enumerate(sections, 1)}


def write_file(
    source: Image, sections: list[Section], offsets: Mapping[Section, int], segments: list[tuple[int, ...]]
) -> bytes:
    """Sections that `offsets` leaves out follow the one before. With no segments, the file is relocatable."""
    names = Strings(".shstrtab")
    indices = numbered([*sections, names])
    name_offsets = [names.add(section.name) for section in indices]
    file = bytearray(elf.HEADER.size) + b"".join(elf.PROGRAM_HEADER.pack(*segment) for segment in segments)
    headers = [elf.SectionHeader()]
    for section, name in zip(indices, name_offsets, strict=True):
        offset = offsets.get(section, align_up(len(file), section.alignment))
        if section.kind != image.NOBITS:
            file += bytes(offset - len(file))
            file += section.data
        link, info = (section.link, section.info) if isinstance(section, Table) else (None, 0)
        links = indices[link] if link else 0, info if isinstance(info, int) else indices[info]
        place = section.address, offset, section.size
        headers.append(
            elf.SectionHeader(name, section.kind, section.flags, *place, *links, section.alignment, section.entry_size)
        )
    file += bytes(-len(file) % 8)
    file[: elf.HEADER.size] = elf.HEADER.pack(
        *elf.Header(
            abi_version=source.version - elf.VERSION_BIAS,
            kind=elf.SHARED if segments else elf.RELOCATABLE,
            segments_at=elf.HEADER.size * bool(segments),
            segment_size=elf.PROGRAM_HEADER.size * bool(segments),
            segments=len(segments),
            sections_at=len(file),
            sections=len(headers),
            names_index=indices[names],
            flags=elf.flags_of(source.target, source.version) ^ source.odd_flags,
        )
    )
    return b"".join([file, *(elf.SECTION_HEADER.pack(*header) for header in headers)])


def write_relocatable(source: Image) -> bytes:
    strings = Strings(".strtab")
    referred = (relocation.symbol for section in source.sections for relocation in section.relocations)
    symbols = SymbolTable(".symtab", image.SYMTAB, strings, dict.fromkeys([*source.symbols, *referred]))
    sections = list(source.sections)
    for section in source.sections:
        if section.relocations:
            table = Table(f".rela{section.name}", image.RELA, image.INFO_LINK, 8, elf.RELOCATION.size)
            table.link, table.info = symbols, section
            for offset, kind, symbol, addend in section.relocations:
                table.data += elf.RELOCATION.pack(offset, kind, symbols.numbers[symbol], addend)
            sections.append(table)
    symbols.fill(numbered(sections))
    return write_file(source, [*sections, symbols, strings], {}, [])
