"""The editor's buffers, and the way between its URIs and columns and our paths and indices."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from lsprotocol import types

from wavesmith.source.text import SourceFile

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}  # and the bytes of a unit
Stamp = tuple[int, int, int] | str | None  # of a file on disk, of a buffer, or of nothing


class Buffer(NamedTuple):
    uri: str
    path: str
    version: int
    text: str


def path_of(uri: str) -> str:
    """A buffer that is no file gets a name in the working directory, where its settings and includes then are."""
    parts = urlsplit(uri) if uri.startswith("file:") else None
    path = unquote(parts.path, errors="surrogateescape") if parts else ""
    if not parts or not path or "\0" in path:
        return os.path.abspath(quote(uri, safe=":", errors="surrogatepass"))
    if parts.netloc not in ("", "localhost"):
        return f"//{parts.netloc}{path}"
    return os.path.normpath(path.removeprefix("/") if os.name == "nt" else path)


class Documents:
    def __init__(self) -> None:
        self.buffers: dict[str, Buffer] = {}  # by real path
        self.encoding = "utf-16"  # in whose units the editor counts columns

    def key_of(self, uri: str) -> str:
        return os.path.realpath(path_of(uri))

    def put(self, uri: str, version: int, text: str) -> None:
        self.buffers[self.key_of(uri)] = Buffer(uri, path_of(uri), version, text)

    def drop(self, uri: str) -> None:
        self.buffers.pop(self.key_of(uri), None)

    def buffer_at(self, path: str) -> Buffer | None:
        return self.buffers.get(os.path.realpath(path))

    def uri_of(self, path: str) -> str:
        """As the editor spells it, if it has the file open."""
        buffer = self.buffer_at(path)
        return buffer.uri if buffer else Path(os.path.abspath(path)).as_uri()

    def stamp_of(self, path: str) -> Stamp:
        """It changes when the file does."""
        if buffer := self.buffer_at(path):
            return buffer.text
        try:
            status = os.stat(path)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def units_in(self, text: str) -> int:
        codec, size = _CODECS[self.encoding]
        return len(text) if text.isascii() else len(text.encode(codec, "replace")) // size

    def index_at(self, file: SourceFile, position: types.Position) -> int:
        """Into `file.lines[position.line]`."""
        line, left = _as_shown(file, position.line), position.character
        index = 0
        while index < len(line) and (left := left - self.units_in(line[index])) >= 0:
            index += 1
        return max(index - len(line) + len(file.lines[position.line]), 0)

    def range_in(self, file: SourceFile, line: int, start: int, end: int) -> types.Range:
        """The line counts from 1, and the others are indices into it."""
        shown = _as_shown(file, line - 1)
        mark = len(shown) - len(file.lines[line - 1])
        return types.Range(*(types.Position(line - 1, self.units_in(shown[: at + mark])) for at in (start, end)))


@lru_cache(8)
def shown_lines(file: SourceFile) -> list[str]:
    """With their ends. `file.lines` lacks the byte order mark, and has blanks for no-break spaces."""
    return _LINE.findall(file.text)[: len(file.lines)]


def _as_shown(file: SourceFile, index: int) -> str:
    return shown_lines(file)[index].rstrip("\r\n")
