"""Decodes DWARF line tables. Importing this loads pyelftools, which takes as long as checking a kernel does."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from io import BytesIO
from itertools import pairwise
from typing import Any

from elftools.dwarf.enums import DW_FORM_raw2name
from elftools.dwarf.lineprogram import LineProgram
from elftools.dwarf.structs import DWARFStructs

from wavesmith.errors import Error
from wavesmith.objfile import elf, image, relocate
from wavesmith.objfile.elf_file import ElfFile, name_at
from wavesmith.objfile.image import Relocation, Section, Symbol
from wavesmith.objfile.line_table import Span
from wavesmith.program import LAST_LINE, AuthorLine, author_file

MOST_TABLE_BYTES, MOST_STRING_BYTES = 8 << 20, 256 << 20
_MOST_FILES = 1 << 14  # of one compilation. Each may be a few bytes that stand for a long name
_COMPRESSED, _ZSTD = 0x800, 2  # a flag of a section, and a method
_COMPRESSION_HEADER, _OLD_COMPRESSION_HEADER = struct.Struct("<I4xQ8x"), struct.Struct(">4sQ")
_PATH, _DIRECTORY = 1, 2  # the columns that matter in DWARF 5's lists of files
_STRING_SECTIONS = {"DW_FORM_line_strp": "line_str", "DW_FORM_strp": "str"}
_ENDLESS_NUMBER = re.compile(rb"(?<![\x80-\xff])[\x80-\xff]{4096}")  # pyelftools would take quadratic time over it


class _TooLargeError(Error):
    pass


def spans_in(
    file: ElfFile, sections: list[Section], symbols: Mapping[int, list[Symbol]] | None, tell: Callable[[str], None]
) -> list[Span]:
    """`symbols` holds each table of them by its index, or is None if the file is linked.

    The units before a damaged one are kept.
    """
    spans: list[Span] = []
    code = [range(one.address, one.address + one.size) for one in sections if one.is_code]

    @cache
    def strings(name: str) -> bytes:
        return _contents(file, _index_of(file, name), MOST_STRING_BYTES)

    try:
        index, table = _index_of(file, "line"), Section("")
        table.data += _contents(file, index, MOST_TABLE_BYTES)
        for header in file.sections:
            if symbols is not None and header.kind == image.RELA and header.info == index:
                for offset, kind, number, addend in file.records(elf.RELOCATION, header):
                    symbol = symbols[header.link][number]
                    relocate.apply(table, Relocation(offset, kind, symbol, addend), symbol.address)
        for unit, offset_bits in _units(bytes(table.data)):
            spans += [*_Unit(unit, offset_bits, strings).spans(code if symbols is None else None)]
    except _TooLargeError as error:
        tell(f"{error}, so findings do not name the author's lines")
    except Exception:  # on bad data, pyelftools raises whatever its arithmetic and look-ups happen to
        tell("its line table is damaged, so findings may not name the author's lines")
    return spans


def _index_of(file: ElfFile, name: str) -> int:
    return next(index for index, own in enumerate(file.names) if own in (f".debug_{name}", f".zdebug_{name}"))


def _contents(file: ElfFile, index: int, limit: int) -> bytes:
    data, method = file.contents(file.sections[index]), None
    size = len(data)
    if file.sections[index].flags & _COMPRESSED or file.names[index].startswith(".zdebug"):
        header = _COMPRESSION_HEADER if file.sections[index].flags & _COMPRESSED else _OLD_COMPRESSION_HEADER
        (method, size), data = header.unpack_from(data), data[header.size :]
    if size > limit:
        raise _TooLargeError(f"its {file.names[index]} has {size:,} bytes, and the limit is {limit:,}")
    if method is None or not size:
        return bytes(data[:size])
    if method != _ZSTD:
        return zlib.decompressobj().decompress(data, size)
    import zstandard

    return zstandard.ZstdDecompressor().stream_reader(bytes(data)).read(size)


def _units(table: bytes) -> Iterator[tuple[bytes, int]]:
    """Each without its length, and with the width of its offsets."""
    stream = BytesIO(table)
    while head := stream.read(4):
        is_wide = head == b"\xff" * 4
        length = int.from_bytes(stream.read(8) if is_wide else head, "little")
        unit = stream.read(length)
        if len(unit) < length or _ENDLESS_NUMBER.search(unit):
            raise ValueError
        if unit:
            yield unit, 64 if is_wide else 32


class _Unit:
    """The table of one compilation.

    pyelftools runs its program. Its reader of headers is not used, since a damaged count of files makes that loop
    for ever, and since it finds tables only through .debug_info, which is far larger.
    """

    def __init__(self, data: bytes, offset_bits: int, strings: Callable[[str], bytes]) -> None:
        self._stream, self._size, self._strings = BytesIO(data), len(data), strings
        version = int.from_bytes(self._stream.read(2), "little")
        if not 2 <= version <= 5:
            raise ValueError
        self._structs: Any = DWARFStructs(True, offset_bits, 8, version)
        self._stream.read(2 * (version >= 5))  # the sizes of an address and a segment
        self._start = self._value("DW_FORM_sec_offset") + self._stream.tell()
        self._header: Any = {"file_entry": [], "minimum_instruction_length": self._value("DW_FORM_data1")}
        self._header["maximum_operations_per_instruction"] = self._value("DW_FORM_data1") if version >= 4 else 1
        names = "default_is_stmt", "line_base", "line_range", "opcode_base"
        self._header.update(zip(names, struct.unpack("BbBB", self._stream.read(4)), strict=True))
        self._stream.read(self._header["opcode_base"] - 1)
        self._files = self._files_by_columns() if version >= 5 else self._files_by_rows()

    def _value(self, form: str) -> Any:
        value = self._structs.Dwarf_dw_form[form].parse_stream(self._stream)
        return value.decode(errors="surrogateescape") if form == "DW_FORM_string" else value

    def _number(self) -> int:
        return int(self._value("DW_FORM_udata"))

    def _texts(self) -> Iterator[str]:
        return iter(lambda: self._value("DW_FORM_string"), "")

    def _files_by_rows(self) -> dict[int, tuple[str, str]]:
        """Before DWARF 5, files count from 1, and the table does not say where the compiler ran."""
        folders, files = ["", *self._texts()], {}
        for number, name in enumerate(self._texts(), 1):
            folder, _time, _size = self._number(), self._number(), self._number()
            files[number] = author_file("", folders[folder], name)
        return files

    def _files_by_columns(self) -> dict[int, tuple[str, str]]:
        folders = [row[_PATH] for row in self._rows()]
        return {
            number: author_file(folders[0], folders[row.get(_DIRECTORY, 0)], row[_PATH])
            for number, row in enumerate(self._rows())
        }

    def _rows(self) -> Iterator[dict[int, Any]]:
        columns = {self._number(): DW_FORM_raw2name[self._number()] for _ in range(self._value("DW_FORM_data1"))}
        if (count := self._number()) > _MOST_FILES:
            raise ValueError
        for _ in range(count):
            row = {column: self._value(form) for column, form in columns.items()}
            if columns[_PATH] != "DW_FORM_string":
                row[_PATH] = name_at(self._strings(_STRING_SECTIONS[columns[_PATH]]), row[_PATH])
            yield row

    def spans(self, code: list[range] | None) -> Iterator[Span]:
        """A linker moves the rows of the code that it drops to address 0, from where they may reach into `code`."""
        entries = LineProgram(self._header, self._stream, self._structs, self._start, self._size).get_entries()
        is_first = is_kept = True
        for row, following in pairwise(entry.state for entry in entries if entry.state):
            if is_first:
                is_kept = code is None or any(row.address in one for one in code)
            is_first = row.end_sequence
            has_line = 0 < row.line <= LAST_LINE and row.file in self._files
            if is_kept and has_line and not row.end_sequence and row.address < following.address:
                file, directory = self._files[row.file]
                yield Span(row.address, following.address, AuthorLine(file, row.line, directory))
