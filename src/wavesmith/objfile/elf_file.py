"""The sections of an ELF file. No offset or size in it is trusted."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

from wavesmith.errors import Error, UnsupportedTargetError
from wavesmith.objfile import elf, image
from wavesmith.objfile.elf import Header, SectionHeader

_LONGEST_NAME = 1 << 16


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
