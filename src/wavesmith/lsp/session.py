"""The readings of the open sources, each made anew when anything that it has read changes."""

from __future__ import annotations

import logging
from argparse import Namespace
from typing import Any

from wavesmith.errors import Error
from wavesmith.lsp.documents import Buffer, Documents
from wavesmith.lsp.reading import Reading
from wavesmith.project.settings import Settings, validated


class Session:
    def __init__(self, arguments: Namespace) -> None:
        self.documents = Documents()
        self.readings: dict[str, Reading] = {}  # by real path. A file that an open source includes has none
        self._arguments = arguments
        self._defaults: dict[str, Any] = {}
        self._opened: set[str] = set()  # at the last refresh
        self.configure({})

    def configure(self, defaults: object) -> None:
        """With the editor's own settings. They are tried at once, so that a reading can always fall back on them."""
        if not isinstance(defaults, dict):
            raise Error("initializationOptions must be a table of settings")
        plain = Namespace(**vars(self._arguments) | {"no_config": True})
        trial = Settings(plain, ".", validated(defaults, "initializationOptions"))
        trial.options, trial.rules(), trial.ignored_in(".")
        self._defaults = defaults

    def refresh(self) -> bool:
        """Say whether anything has changed."""
        buffers, old = self.documents.buffers, self.readings
        new = {key: one for key, one in old.items() if key in buffers and not one.files.have_changed}
        if len(new) == len(old) and self._opened == buffers.keys():
            return False
        # The known sources go first, so that what they include is not read by itself as well.
        for key in sorted(buffers, key=lambda key: key not in old):
            if not any(key in one.files for one in new.values()) and key not in new:
                new[key] = self._read(buffers[key])
        for key in list(new):
            if any(key in one.files for other, one in new.items() if other != key):
                del new[key]
        self.readings, self._opened = new, set(buffers)
        return True

    def readings_of(self, uri: str) -> list[Reading]:
        key = self.documents.key_of(uri)
        return [one for one in self.readings.values() if key in one.files]

    def _read(self, buffer: Buffer) -> Reading:
        reading = Reading(buffer, self.documents, self._arguments, self._defaults)
        try:
            reading.assemble()
            reading.check()
        except Exception as error:  # a fault of ours must neither end the server nor leave the file looking clean
            logging.getLogger(__name__).exception("while checking %s", buffer.path)
            reading.errors.append(Error(f"wavesmith failed on this file, which is not checked: {error!r}"))
        return reading
