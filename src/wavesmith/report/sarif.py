"""SARIF 2.1.0, which code-scanning services read, within the limits of GitHub's."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, TextIO
from urllib.parse import quote

from wavesmith.analysis.graph import Graph
from wavesmith.errors import Use
from wavesmith.program import AuthorLine
from wavesmith.report.finding import Finding, Site, authorship_of, evidence_of
from wavesmith.report.json import ListWriter, launch_fields
from wavesmith.report.shares import fair_shares
from wavesmith.report.tally import Tally, counted
from wavesmith.rules import RULES

MOST_RESULTS = 24_999  # GitHub's limit for a run is 25,000, and it refuses the whole file beyond that
_USES_AT_EACH_END = 4  # of a longer chain, or the report would grow as the findings times their depth
_COMMENT = re.compile(";|//")


class _Rank(IntEnum):
    """In the order in which they get room."""

    ERROR = 0
    WARNING = 1
    ROUTINE = 2


class _Shelf(NamedTuple):
    rank: _Rank
    rule: str


class SarifWriter:
    """Rules of one rank share the room, so that a common fault does not crowd out a rare one."""

    def __init__(self, stream: TextIO, version: str, tell: Callable[[str], None]) -> None:
        self._stream, self._version, self._tell = stream, version, tell
        self._results: dict[_Shelf, list[str]] = {}
        self._found: Counter[_Shelf] = Counter()

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> dict[_Shelf, list[str]]:
        results: dict[_Shelf, list[str]] = {}
        repeats: Counter[str] = Counter()
        for finding in findings:
            warning = _Rank.ROUTINE if RULES[finding.rule].routine else _Rank.WARNING
            shelf = _Shelf(_Rank.ERROR if finding.severity == "error" else warning, finding.rule)
            results.setdefault(shelf, []).append(json.dumps(_result(finding) | _fingerprint(finding, repeats)))
        return results

    def add(self, digest: dict[_Shelf, list[str]]) -> None:
        for shelf, results in digest.items():
            self._results.setdefault(shelf, []).extend(results)
            self._found[shelf] += len(results)
        room = MOST_RESULTS
        for rank in _Rank:
            rivals = {shelf: results for shelf, results in self._results.items() if shelf.rank is rank}
            for shelf, share in fair_shares(rivals, room).items():
                del rivals[shelf][share:]
                room -= share

    def finish(self, tally: Tally) -> None:
        schema = "https://json.schemastore.org/sarif-2.1.0.json"
        writer = ListWriter(self._stream, f'{{"$schema": "{schema}", "version": "2.1.0", "runs": [{{"results": [')
        for shelf in sorted(self._results):
            writer.add(self._results[shelf])
        rules = [
            {
                "id": rule.name,
                "shortDescription": {"text": rule.summary},
                "fullDescription": {"text": rule.summary},
                "help": {"text": rule.page},
                "defaultConfiguration": {"level": rule.severity},
            }
            for rule in RULES.values()
        ]
        invocation: dict[str, Any] = {"executionSuccessful": bool(tally.checked and not tally.failed)}
        if omission := self._omission():
            invocation["toolExecutionNotifications"] = [{"level": "warning", "message": _message(omission)}]
        tool = {"driver": {"name": "wavesmith", "version": self._version, "rules": rules}}
        rest = {"tool": tool, "invocations": [invocation], "columnKind": "unicodeCodePoints"}
        writer.close(f"], {json.dumps(rest).removeprefix('{')}]}}")
        if omission:
            self._tell(omission)

    def _omission(self) -> str | None:
        left_out = self._found - Counter({shelf: len(results) for shelf, results in self._results.items()})
        if not left_out:
            return None
        errors = sum(number for shelf, number in left_out.items() if shelf.rank is _Rank.ERROR)
        rules = ", ".join(f"{left_out[shelf]:,} of {shelf.rule}" for shelf in sorted(left_out))
        return (
            f"to stay within GitHub's limit of results, the SARIF report leaves out {counted(errors, 'error')} and "
            f"{counted(left_out.total() - errors, 'warning')}: {rules}; `--format json` lists every finding"
        )


def _result(finding: Finding) -> dict[str, Any]:
    uses = finding.uses
    if len(uses) > 2 * _USES_AT_EACH_END:
        uses = uses[:_USES_AT_EACH_END] + uses[-_USES_AT_EACH_END:]
    related: list[tuple[Site | Use | AuthorLine, str]] = [(use, f"in {use.name}") for use in uses]
    if finding.producer:
        related.insert(0, (finding.producer, finding.producer.note or "the producer"))
    for end, name in (finding, "this instruction"), (finding.producer, "the producer"):
        if end and end.author_line:
            related.append((end.author_line, f"{name} is from {end.author_line}"))
    location = _location(finding) | ({"logicalLocations": [{"name": finding.kernel}]} if finding.kernel else {})
    remarks = [*authorship_of(finding), *evidence_of(finding)]
    text = finding.message + "".join(f". {line[0].upper()}{line[1:]}" for line in remarks)
    text += f". Fix: {finding.remedy}." if finding.remedy else ""
    if finding.line is None:  # GitHub shows no address
        text = f"{finding.address:#x}{f' in {finding.kernel}' * bool(finding.kernel)} ({finding.target}): {text}"
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(text),
        "locations": [location],
        "relatedLocations": [
            {"id": number, **_location(site), "message": _message(note)} for number, (site, note) in enumerate(related)
        ],
        **({"occurrenceCount": finding.times, "properties": launch_fields(finding)} if finding.times else {}),
    }


def _fingerprint(finding: Finding, repeats: Counter[str]) -> dict[str, Any]:
    """GitHub tells the alerts of a rule and file apart by a hash of their lines. A binary has none, so we give one."""
    if finding.line is not None:
        return {}
    identity = json.dumps([finding.rule, finding.target, finding.kernel, finding.instruction])
    repeats[digest := sha256(identity.encode()).hexdigest()[:16]] += 1
    return {"partialFingerprints": {"primaryLocationLineHash": f"{digest}:{repeats[digest]}"}}


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, `[a](b)` is a link."""
    return {"text": text.replace("](", "] (")}


def _location(site: Site | Finding | Use | AuthorLine) -> dict[str, Any]:
    place: dict[str, Any]
    file = site.file
    if isinstance(site, AuthorLine):
        file, place = os.path.join(site.directory, file), {"region": {"startLine": site.line}}
    elif isinstance(site, Use):
        place = {"region": _region(site.line, site.text)}
    elif site.line is not None:
        place = {"region": _region(site.line, site.source or "")}
    else:  # GitHub asks for a line in every result
        place = {"region": _region(1, ""), "address": {"absoluteAddress": site.address}}
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(file, os.getcwd())}, **place}}


@lru_cache(256)  # one long line of data may have many findings
def _region(line: int, text: str) -> dict[str, int]:
    """The line without its indent and its comment."""
    code = _COMMENT.split(text, maxsplit=1)[0].rstrip()
    return {
        "startLine": line,
        "startColumn": len(code) - len(code.lstrip()) + 1,
        "endLine": line,
        "endColumn": len(code) + 1,
    }


@lru_cache(256)
def _uri(file: str, folder: str) -> str:
    path = Path(os.path.abspath(file))
    return quote(os.fsencode(path.relative_to(folder).as_posix())) if path.is_relative_to(folder) else path.as_uri()
