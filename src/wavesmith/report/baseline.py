"""Findings that are known already. They are matched by what they are, and not by line or address."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from wavesmith.errors import Error
from wavesmith.report.finding import Finding, Site

VERSION = 1
_MOVES_WITH_CODE = re.compile(r"^(s_c?branch\w*|s_call\w*) .*|^(s_(?:add|sub)\w* .*)(?:0x[0-9a-f]+|lit.*)$")


class Key(NamedTuple):
    """An entry as it is stored, without its count. There, a missing kernel or producer is an empty text."""

    file: str
    rule: str
    target: str
    kernel: str
    instruction: str
    producer: str


class Baseline:
    """A file is named from the baseline's folder if it lies in that, and else from the folder that is checked."""

    def __init__(self, path: str, checked: Iterable[str]) -> None:
        self.path = path
        folders = [os.path.realpath(one if os.path.isdir(one) else os.path.dirname(one) or ".") for one in checked]
        self._roots = os.path.dirname(os.path.realpath(path)), os.path.realpath("."), os.path.commonpath(folders)
        self._names: dict[str, list[str]] = {}
        self.counts: Counter[Key] = Counter()
        self._files: set[str] = set()

    def _names_of(self, file: str) -> list[str]:
        if file not in self._names:
            names = [os.path.relpath(os.path.realpath(file), root).replace(os.sep, "/") for root in self._roots]
            self._names[file] = sorted(names, key=lambda name: name.startswith("../"))
        return self._names[file]

    def key(self, finding: Finding) -> Key:
        names = self._names_of(finding.file)
        name = next((one for one in names if one in self._files), names[0])
        texts = (_text(site) for site in (finding, finding.producer))
        return Key(name, finding.rule, finding.target.partition(":")[0], finding.kernel or "", *texts)

    def new_among(self, findings: Iterable[Finding], used: Counter[Key]) -> list[Finding]:
        """Each entry hides as many findings as it counted. `used` keeps track of that."""
        new = []
        for finding in findings:
            used[key := self.key(finding)] += 1
            if used[key] > self.counts[key]:
                new.append(finding)
        return new

    def read(self) -> Baseline:
        try:
            with open(self.path, "rb") as file:
                stored = json.load(file)
            if stored["version"] != VERSION:
                raise Error(
                    f"{self.path}: the baseline has version {stored['version']!r}, and this wavesmith reads {VERSION}"
                )
            for entry in stored["findings"]:
                self.counts[Key(*(str(entry[field]) for field in Key._fields))] += int(entry["count"])
        except OSError as error:
            raise Error(f"{self.path}: {error.strerror}") from None
        except json.JSONDecodeError as error:
            raise Error(f"{self.path}:{error.lineno}: the baseline is not valid JSON: {error.msg}") from None
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
            raise Error(f"{self.path}: this is not a baseline that --write-baseline wrote") from None
        self._files = {key.file for key in self.counts}
        return self


def baseline_text(counts: Mapping[Key, int]) -> str:
    """One sorted line an entry, so that its diffs can be reviewed."""
    entries = (json.dumps(key._asdict() | {"count": counts[key]}) for key in sorted(counts))
    return f'{{"version": {VERSION}, "findings": [\n' + ",\n".join(entries) + "\n]}\n"


def _text(site: Site | Finding | None) -> str:
    return _MOVES_WITH_CODE.sub(r"\1\2", site.instruction) if site else ""
