"""The files of a source as the editor has them, and a record of all that was looked at."""

from __future__ import annotations

import os
from functools import lru_cache

from wavesmith.errors import SourceError
from wavesmith.lsp.documents import Documents, Stamp
from wavesmith.source.text import Files, SourceFile, decode, read_bytes


class EditedFiles(Files):
    def __init__(self, documents: Documents) -> None:
        super().__init__()
        self._documents = documents
        self._stamps: dict[str, Stamp] = {}
        self.errors: list[SourceError] = []  # for comments that do not end

    @property
    def have_changed(self) -> bool:
        return any(self._documents.stamp_of(path) != stamp for path, stamp in self._stamps.items())

    def watch(self, path: str) -> Stamp:
        """Whether or not it exists, since it may come to."""
        return self._stamps.setdefault(path, self._documents.stamp_of(path))

    def exists(self, path: str) -> bool:
        return "\0" not in path and (isinstance(self.watch(path), str) or os.path.isfile(path))

    def open(self, path: str) -> SourceFile:
        if (key := os.path.realpath(path)) not in self:
            stamp = self.watch(path)
            # An editor shows no byte order mark for a file that it opens.
            text = stamp if isinstance(stamp, str) else decode(read_bytes(path)).removeprefix("\ufeff")
            self[key], error = _split(path, text)
            self[key].inclusions.clear()  # those of the last reading
            self.errors += [error] if error else []
        return self[key]


@lru_cache(32)
def _split(path: str, text: str) -> tuple[SourceFile, SourceError | None]:
    """A comment that does not end is taken to end with its line, since its author is probably still typing it."""
    file = SourceFile(path, text)
    try:
        file.statements  # noqa: B018
    except SourceError as error:
        closed = end + 2 if (end := text.rfind("*/")) >= 0 else 0
        file = SourceFile(path, text[:closed] + text[closed:].replace("/*", "//"))
        return file, error
    return file, None
