"""The note that holds a code object's metadata as MessagePack."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

from wavesmith.errors import Error
from wavesmith.objfile.image import NOTE, Image, Section, align_up

_HEADER = struct.Struct("<III")
_OWNER, _METADATA = b"AMDGPU\0", 32


def metadata_note(metadata: object) -> bytes:
    import msgpack

    packed: bytes = msgpack.packb(metadata, unicode_errors="surrogateescape")
    return _HEADER.pack(len(_OWNER), len(packed), _METADATA) + _OWNER + b"\0" + packed + bytes(-len(packed) % 4)


def notes_in(section: Section) -> Iterator[tuple[bytes, Any]]:
    """The bytes of each note, with its metadata or None."""
    import msgpack

    data, at = bytes(section.data), 0
    while at + _HEADER.size <= len(data):
        owner_size, size, kind = _HEADER.unpack_from(data, at)
        start = at + _HEADER.size + align_up(owner_size, 4)
        if start + size > len(data):
            raise Error("the file is damaged: a note is longer than its section")
        metadata = None
        if kind == _METADATA and data.startswith(_OWNER, at + _HEADER.size):
            try:
                metadata = msgpack.unpackb(data[start : start + size], unicode_errors="surrogateescape")
            except (ValueError, msgpack.UnpackException):
                raise Error("the file is damaged: its metadata is not valid MessagePack") from None
        yield data[at : (at := start + align_up(size, 4))], metadata


def kernel_metadata(source: Image) -> dict[str, dict[str, Any]]:
    """By the name of the descriptor's symbol."""
    documents = [metadata for one in source.sections if one.kind == NOTE for _, metadata in notes_in(one)]
    lists = [document.get("amdhsa.kernels") for document in documents if isinstance(document, dict)]
    kernels = [kernel for one in lists if isinstance(one, list) for kernel in one if isinstance(kernel, dict)]
    return {str(kernel.get(".symbol")): kernel for kernel in kernels}
