"""Offload bundles, in which clang packs the code objects of several GPUs."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

from wavesmith.errors import Error, UnreadCodeError
from wavesmith.objfile.magics import COMPRESSED, PACKAGE, PLAIN

MAX_DECOMPRESSED = 1 << 30
_START = re.compile(PLAIN + b"|" + COMPRESSED + b"[\x01-\x03]\0[\0\x01]\0")
_ENTRY = struct.Struct("<QQQ")
_FIRST_LABEL = re.compile(PLAIN + rb".{32}(host|hip|hcc|openmp)", re.DOTALL)
_LONGEST_LABEL = 1 << 10
# After the magic: version, method, the size with this header (not in version 1), the size unpacked, and a hash.
_COMPRESSED_HEADERS = {1: struct.Struct("<4xHHI8x"), 2: struct.Struct("<4xHHII8x"), 3: struct.Struct("<4xHHQQ8x")}
_HASH_SIZE = 8  # the first bytes of the plain bundle's MD5
_PACKAGE_HEADER = struct.Struct("<4sIQQ8x")  # magic, version, size, and where the entry is
_PACKAGE_ENTRY = struct.Struct("<8xQQQQ")  # where the pairs of strings are and how many, and the image and its size
_PADDING = re.compile(b"[\0\n]*")
_ZLIB, _ZSTD = 0, 1
_CHUNK = 1 << 10  # of packed bytes; small, since each can unpack to some 32,000 times as many


def bundles_in(area: memoryview) -> Iterator[memoryview | Error]:
    """Each bundle, still packed, of an area that should hold only bundles and padding."""
    end, is_after_damage = 0, False
    while True:
        found = _START.search(area, end)
        start = found.start() if found else len(area)
        if not is_after_damage and not _PADDING.fullmatch(area, end, start):
            yield Error(f"the offload bundle at byte {end} is damaged, or of an unknown version")
        if not found:
            return
        try:
            size, is_after_damage = _extent(area[start:])
        except Error as error:
            yield error
            if area[start : start + 6] != COMPRESSED + b"\1\0":
                end, is_after_damage = found.end(), True
                continue
            return  # it states no size, and to try each later start could unpack the same bytes again and again
        yield area[start : start + size]
        end = start + size


def bundles_among_data(area: memoryview) -> Iterator[memoryview]:
    """Those that a program holds as plain data. The magic alone means nothing there: any loader has it too."""
    end = 0
    for found in _START.finditer(area):
        rest = area[found.start() :]
        if found.start() >= end and (found[0] != PLAIN or _FIRST_LABEL.match(rest)):
            with suppress(Error):
                size = _extent(rest)[0]
                end = found.start() + size
                yield rest[:size]


def entries_of(bundle: memoryview) -> Iterator[tuple[str, memoryview | Error]]:
    """With the label of each."""
    plain = memoryview(_unpack(bundle)[0]) if bundle[:4] == COMPRESSED else bundle
    room = len(plain)  # entries that overlap could multiply the work
    for label, offset, size in _table(plain)[0]:
        if offset + size > len(plain) or size > room:
            yield label, Error("it is truncated or damaged: it does not fit in its bundle")
        else:
            room -= size
            yield label, plain[offset : offset + size]


def packages_in(area: memoryview) -> Iterator[tuple[str, memoryview]]:
    """Each image, with a label like a bundle's."""
    while area := area[_PADDING.match(area).end() :]:  # type: ignore[union-attr]  # it matches the empty string
        try:
            magic, version, size, entry = _PACKAGE_HEADER.unpack_from(area)
            if magic == PACKAGE and version != 1:
                raise UnreadCodeError(f"offload binaries of version {version}")
            package = area[:size]
            strings, count, image, image_size = _PACKAGE_ENTRY.unpack_from(package, entry)
            pairs = struct.iter_unpack("<QQ", package[strings : strings + 16 * count])
            values = {_string(package, key): _string(package, value) for key, value in pairs}
        except (struct.error, OverflowError):
            raise _damaged() from None
        if magic != PACKAGE or not image + image_size <= size <= len(area):
            raise _damaged()
        yield f"{values.get('triple', '')}--{values.get('arch', '')}", package[image : image + image_size]
        area = area[size:]


def _string(package: memoryview, at: int) -> str:
    return bytes(package[at : at + _LONGEST_LABEL]).partition(b"\0")[0].decode(errors="replace")


def _damaged() -> Error:
    return Error("an offload bundle is truncated or damaged")


def _table(bundle: memoryview) -> tuple[list[tuple[str, int, int]], int]:
    """The label, offset and size of each entry, and where the table ends."""
    at, entries = len(PLAIN) + 8, []
    if bundle[: len(PLAIN)] != PLAIN or len(bundle) < at:
        raise _damaged()
    for _ in range(int.from_bytes(bundle[len(PLAIN) : at], "little")):
        if at + _ENTRY.size > len(bundle):
            raise _damaged()
        offset, size, label_size = _ENTRY.unpack_from(bundle, at)
        at += _ENTRY.size + label_size
        if at > len(bundle) or not 0 < label_size <= _LONGEST_LABEL:
            raise _damaged()
        entries.append((str(bundle[at - label_size : at], errors="replace"), offset, size))
    return entries, at


def _extent(bundle: memoryview) -> tuple[int, bool]:
    """Its size, and whether that leaves out entries that claim to lie past the end."""
    if bundle[:4] == COMPRESSED:
        return _compressed_header(bundle)[2] or _unpack(bundle)[1], False
    entries, table_end = _table(bundle)
    ends = [offset + size for _, offset, size in entries if offset + size <= len(bundle)]
    return max([table_end, *ends]), len(ends) < len(entries)


def _compressed_header(bundle: memoryview) -> tuple[int, int, int, int]:
    """Its size, the method, the whole size or 0 if unstated, and the size unpacked."""
    header = _COMPRESSED_HEADERS.get(int.from_bytes(bundle[4:6], "little"))
    if not header or len(bundle) < header.size:
        raise _damaged()
    _, method, *sizes = header.unpack_from(bundle)
    if len(sizes) > 1 and not header.size <= sizes[0] <= len(bundle):
        raise _damaged()
    return header.size, method, sizes[0] if len(sizes) > 1 else 0, sizes[-1]


def _unpack(bundle: memoryview) -> tuple[bytearray, int]:
    """The plain bundle, and how many bytes it took."""
    from hashlib import md5

    import zstandard

    at, method, _, size = _compressed_header(bundle)
    stated_hash = bundle[at - _HASH_SIZE : at]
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
    if md5(plain, usedforsecurity=False).digest()[:_HASH_SIZE] != stated_hash:
        raise Error("a compressed offload bundle is damaged: its hash does not match its contents")
    return plain, at - len(stream.unused_data)
