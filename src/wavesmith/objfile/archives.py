"""Static archives, as GNU's and BSD's `ar` write them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from wavesmith.errors import Error
from wavesmith.objfile.magics import ARCHIVE

_HEADER = re.compile(rb"(.{16}).{32}(?=.{10}`\n)(\d+) *`\n", re.DOTALL)  # the name and the size
_BSD_NAME, _GNU_NAME = re.compile(rb"#1/(\d+)"), re.compile(rb"/(\d+)")
_SYMBOL_TABLES = (b"/", b"__.SYMDEF")
_LONGEST_NAME = 4096


def members_of(archive: memoryview) -> Iterator[tuple[str, memoryview]]:
    """With the name of each. Those before any damage come first."""
    at, long_names = len(ARCHIVE), archive[:0]
    while at < len(archive):
        if not (header := _HEADER.match(archive, at)):
            raise Error(f"the archive is truncated or damaged at byte {at}")
        name, end = header[1].rstrip(), header.end() + int(header[2])
        data, at = archive[header.end() : end], end + end % 2
        is_table = False
        if name == b"//":
            long_names, is_table = data, True
        elif length := _BSD_NAME.fullmatch(name):
            name, data = bytes(data[: int(length[1])]).rstrip(b"\0"), data[int(length[1]) :]
            is_table = name.startswith(_SYMBOL_TABLES)
        elif offset := _GNU_NAME.fullmatch(name):
            name = bytes(long_names[int(offset[1]) :][:_LONGEST_NAME]).partition(b"\n")[0] or name
        else:
            is_table = name.startswith(_SYMBOL_TABLES)
        text = name[:_LONGEST_NAME].removesuffix(b"/").decode(errors="replace")
        if end > len(archive):
            raise Error(f"the archive is truncated in {'a table' if is_table else f'member {text}'}")
        if not is_table:
            yield text, data
