"""Patterns that name files, as `exclude` and `per-file-ignores` take them."""

import os
from fnmatch import fnmatchcase

from wavesmith.records import Record


class Pattern(Record):
    """It matches a name at any depth, or a path from `folder`. Matching a folder, it matches all within that."""

    text: str
    folder: str

    def matches(self, path: str) -> bool:
        text = os.path.relpath(self.text, self.folder) if os.path.isabs(self.text) else self.text
        text = os.path.normpath(text).replace(os.sep, "/")
        parts = os.path.relpath(path, self.folder or ".").split(os.sep)
        # `*` crosses folders already, so `**/` only adds the case of none.
        spellings = {text, text.replace("**/", "")}
        paths = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
        names = [] if "/" in self.text.rstrip("/") else parts[-1:] if parts[0] == ".." else parts
        return any(fnmatchcase(one, spelling) for one in [*paths, *names] for spelling in spellings)
