"""The format for programs: one JSON object, with a finding on each line."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, TextIO

from wavesmith.analysis.graph import Graph
from wavesmith.report import profile
from wavesmith.report.finding import Finding, Site
from wavesmith.report.tally import Tally


class ListWriter:
    """Writes each item of a long JSON list as it comes, so that memory does not grow with their number."""

    def __init__(self, stream: TextIO, opening: str) -> None:
        self._stream, self._opening, self._separator = stream, opening, "\n"

    def add(self, digest: list[str]) -> None:
        if digest:
            self._stream.write(self._opening + self._separator + ",\n".join(digest))
            self._opening, self._separator = "", ",\n"

    def close(self, closing: str) -> None:
        self._stream.write(f"{self._opening}\n{closing}\n")


class JsonWriter(ListWriter):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream, '{"findings": [')

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> list[str]:
        return [json.dumps(_fields(one) | _parts(one)) for one in findings]

    def finish(self, tally: Tally) -> None:
        profiled = f', "profile": {json.dumps(profile.as_json(tally.profile))}' if tally.profile else ""
        self.close(f'], "instructions": {tally.instructions}{profiled}}}')


def _parts(finding: Finding) -> dict[str, Any]:
    return {
        "producer": finding.producer and _fields(finding.producer),
        "path": [*map(_fields, finding.path)],
        **launch_fields(finding),
    }


def launch_fields(finding: Finding) -> dict[str, Any]:
    own, other = finding.occurrence, finding.producer_occurrence
    return {"occurrence": own and own._asdict(), "producer_occurrence": other and other._asdict()}


def _fields(site: Site | Finding) -> dict[str, Any]:
    line = site.author_line
    return site._asdict() | {"uses": [use._asdict() for use in site.uses], "author_line": line and line.as_json()}
