"""Findings that are known already. They are matched by what they are, and not by line or address."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from wavesmith.errors import Error
from wavesmith.report.finding import Finding, Site
from wavesmith.rules import RULES

VERSION = 2
_MOVES_WITH_CODE = re.compile(r"^(s_c?branch\w*|s_call\w*) .*|^(s_(?:add|sub)\w* .*)(?:0x[0-9a-f]+|lit.*)$")


class Key(NamedTuple):
    """What a finding is, whatever its rule and distance."""

    file: str
    target: str
    kernel: str | None
    instruction: str
    producer: str | None


class Known(NamedTuple):
    """An entry, without its count. One with no distance stands for any."""

    key: Key
    rule: str
    distance: int | None

    @property
    def needs_launch(self) -> bool:
        return self.rule.startswith("run/")


class Baseline:
    """A file is named from the baseline's folder if it lies in that, and else from the folder that is checked."""

    def __init__(self, path: str, checked: Iterable[str]) -> None:
        self.path = path
        self._checked = [os.path.realpath(one) for one in checked]
        folders = [one if os.path.isdir(one) else os.path.dirname(one) for one in self._checked]
        self._roots = os.path.dirname(os.path.realpath(path)), os.path.realpath("."), os.path.commonpath(folders)
        self._names: dict[str, str] = {}
        self._version = VERSION
        self.counts: Counter[Known] = Counter()
        self._by_key: dict[Key, list[Known]] = {}
        self._files: set[str] = set()

    def _name_of(self, file: str) -> str:
        if file not in self._names:
            names = [os.path.relpath(os.path.realpath(file), root).replace(os.sep, "/") for root in self._roots]
            names.sort(key=lambda name: (name not in self._files, name.startswith("../")))
            self._names[file] = names[0]
        return self._names[file]

    def entry_for(self, finding: Finding) -> Known:
        producer, target = finding.producer and _text(finding.producer), finding.target.partition(":")[0]
        key = Key(self._name_of(finding.file), target, finding.kernel, _text(finding), producer)
        return Known(key, finding.rule, finding.needed if finding.found is None else finding.found)

    def hides(self, findings: list[Finding], used: Counter[Known]) -> list[bool]:
        """For each of one program's findings. An entry hides as many as it counted, and `used` keeps track of that."""
        entries, hidden = [self.entry_for(one) for one in findings], [False] * len(findings)
        # The unchanged ones go first, so that the finding which is left over is the one that has changed.
        for is_exact in (True, False):
            for at, entry in enumerate(entries):
                for known in () if hidden[at] else self._by_key.get(entry.key, ()):
                    fits = _is_unchanged(entry, known) if is_exact else _is_no_worse(entry, known)
                    if fits and used[known] < self.counts[known]:
                        used[known] += 1
                        hidden[at] = True
                        break
        if self._version == 1:  # when that was written, only the first early use of a load was a finding
            loads = {_load_of(one) for one, is_hidden in zip(findings, hidden, strict=True) if is_hidden} - {None}
            return [is_hidden or _load_of(one) in loads for one, is_hidden in zip(findings, hidden, strict=True)]
        return hidden

    def unused(self, used: Counter[Known], was_checked: Callable[[str, Known], bool]) -> list[Known]:
        """The entries that matched less than they count, of those that this run could have matched in their file."""
        paths = {name: self._path_of(name) for name in self._files}
        return [known for known in self.counts - used if (path := paths[known.key.file]) and was_checked(path, known)]

    def _path_of(self, name: str) -> str | None:
        """Of a file that lies within what was checked, whether or not it still exists."""
        paths = [os.path.normpath(os.path.join(root, name)) for root in self._roots]
        path = next(filter(os.path.exists, paths), paths[0])
        return path if any(os.path.commonpath([path, one]) == one for one in self._checked) else None

    def read(self) -> Baseline:
        try:
            with open(self.path, "rb") as file:
                stored = json.load(file)
            self._version = stored["version"]
            if self._version not in (1, VERSION):
                cause = f"the baseline has version {self._version!r}, and this wavesmith reads 1 and {VERSION}"
                raise Error(f"{self.path}: {cause}")
            for entry in stored["findings"]:
                self.counts[_known(entry)] += int(entry["count"])
        except OSError as error:
            raise Error(f"{self.path}: {error.strerror}") from None
        except json.JSONDecodeError as error:
            raise Error(f"{self.path}:{error.lineno}: the baseline is not valid JSON: {error.msg}") from None
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
            raise Error(f"{self.path}: this is not a baseline that --write-baseline wrote") from None
        # The entry with the longest distance is tried first, since it can hide the least.
        for known in sorted(self.counts, key=lambda one: -1 if one.distance is None else one.distance, reverse=True):
            self._by_key.setdefault(known.key, []).append(known)
        self._files = {key.file for key in self._by_key}
        return self


def _is_unchanged(entry: Known, known: Known) -> bool:
    return entry.rule == known.rule and known.distance in (None, entry.distance)


def _is_no_worse(entry: Known, known: Known) -> bool:
    """A warning between the same two instructions is no worse than the error that it was."""
    was_error = known.rule in RULES and RULES[known.rule].severity == "error"
    if entry.rule != known.rule and not (was_error and RULES[entry.rule].severity == "warning" and entry.key.producer):
        return False
    return entry.distance is None or known.distance is None or entry.distance >= known.distance


def _load_of(finding: Finding) -> int | None:
    return finding.producer.address if finding.producer and finding.rule.startswith("wait/") else None


def _known(entry: dict[str, Any]) -> Known:
    file, target, kernel, instruction, producer = (str(entry[field]) for field in Key._fields)
    distance = None if entry.get("distance") is None else int(entry["distance"])
    return Known(Key(file, target, kernel or None, instruction, producer or None), str(entry["rule"]), distance)


def baseline_text(counts: Mapping[Known, int]) -> str:
    """One sorted line an entry, so that its diffs can be reviewed. A missing kernel or producer is an empty text."""
    lines = []
    for known, count in counts.items():
        texts = {field: text or "" for field, text in known.key._asdict().items()}
        first = {"file": known.key.file, "rule": known.rule}
        lines.append(json.dumps(first | texts | {"distance": known.distance, "count": count}))
    return f'{{"version": {VERSION}, "findings": [\n' + ",\n".join(sorted(lines)) + "\n]}\n"


def _text(site: Site | Finding) -> str:
    return _MOVES_WITH_CODE.sub(r"\1\2", site.instruction)
