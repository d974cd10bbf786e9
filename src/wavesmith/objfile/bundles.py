"""Offload bundles, in which clang packs the code objects of several GPUs, and the host files that embed them."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Iterator

from wavesmith.errors import Error
from wavesmith.objfile import elf
from wavesmith.objfile.reader import ElfFile

PLAIN, COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
MAX_DECOMPRESSED = 1 << 30
_START = re.compile(PLAIN + b"|" + COMPRESSED + b"[\x01-\x03]\0[\0\x01]\0")
_ENTRY = struct.Struct("<QQQ")
# After the magic: version, method, the size with this header (not in version 1), the size unpacked, and a hash.
_COMPRESSED_HEADERS = {1: struct.Struct("<4xHHI8x"), 2: struct.Struct("<4xHHII8x"), 3: struct.Struct("<4xHHQQ8x")}
_ZLIB, _ZSTD = 0, 1
_CHUNK = 1 << 10  # of packed bytes; small, since each can unpack to some 32,000 times as many


def bundles_in(data: memoryview) -> list[memoryview]:
    """Each bundle in a file of bundles or in a host's ELF file, still packed."""
    areas = [data]
    if data[:4] == elf.MAGIC:
        file = ElfFile(data)
        named = zip(file.names, file.sections, strict=True)
        areas = [file.contents(section) for name, section in named if name in (".hip_fatbin", ".hipFatBin")]
    bundles = []
    for area in areas:
        at = 0
        while found := _START.search(area, at):
            rest = area[found.start() :]
            size = _plain_size(rest) if found[0] == PLAIN else _compressed_header(rest)[2] or _unpack(rest)[1]
            bundles.append(rest[:size])
            at = found.start() + size
    return bundles


def code_objects_in(bundle: memoryview) -> Iterator[tuple[str, memoryview]]:
    """With the target id of each."""
    plain = memoryview(_unpack(bundle)[0]) if bundle[:4] == COMPRESSED else bundle
    for name, offset, size in _entries(plain):
        if "gfx" in name and plain[offset : offset + min(size, 4)] == elf.MAGIC:
            yield name[name.index("gfx") :], plain[offset : offset + size]


def _damaged() -> Error:
    return Error("an offload bundle is truncated or damaged")


def _entries(bundle: memoryview) -> list[tuple[str, int, int]]:
    at, entries = len(PLAIN) + 8, []
    if bundle[: len(PLAIN)] != PLAIN or len(bundle) < at:
        raise _damaged()
    for _ in range(int.from_bytes(bundle[len(PLAIN) : at], "little")):
        if at + _ENTRY.size > len(bundle):
            raise _damaged()
        offset, size, name_size = _ENTRY.unpack_from(bundle, at)
        at += _ENTRY.size + name_size
        if max(at, offset + size) > len(bundle):
            raise _damaged()
        entries.append((str(bundle[at - name_size : at], errors="replace"), offset, size))
    if sum(size for _, _, size in entries) > len(bundle):
        raise _damaged()
    return entries


def _plain_size(bundle: memoryview) -> int:
    return max([len(PLAIN), *(offset + size for _, offset, size in _entries(bundle))])


def _compressed_header(bundle: memoryview) -> tuple[int, int, int, int]:
    """Its size, the method, the whole size or 0 if unstated, and the size unpacked."""
    header = _COMPRESSED_HEADERS[bundle[4]]
    if len(bundle) < header.size:
        raise _damaged()
    _, method, *sizes = header.unpack_from(bundle)
    if len(sizes) > 1 and not header.size <= sizes[0] <= len(bundle):
        raise _damaged()
    return header.size, method, sizes[0] if len(sizes) > 1 else 0, sizes[-1]


def _unpack(bundle: memoryview) -> tuple[bytearray, int]:
    """The plain bundle, and how many bytes it took."""
    import zstandard

    at, method, _, size = _compressed_header(bundle)
    if size > MAX_DECOMPRESSED:
        raise Error(f"a bundle unpacks to {size:,} bytes, and the limit is {MAX_DECOMPRESSED:,}")
    stream = zstandard.ZstdDecompressor().decompressobj() if method == _ZSTD else zlib.decompressobj()
    plain = bytearray()
    try:
        while not stream.eof and at < len(bundle) and len(plain) <= size:
            chunk = bundle[at : at + _CHUNK]
            plain += stream.decompress(chunk)
            at += len(chunk)
    except (zlib.error, zstandard.ZstdError):
        raise _damaged() from None
    if len(plain) != size or not stream.eof:
        raise _damaged()
    return plain, at - len(stream.unused_data)
