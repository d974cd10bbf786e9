"""SARIF 2.1.0, which code-scanning services read."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from wavesmith.analysis.graph import Graph
from wavesmith.errors import Use
from wavesmith.report.finding import Finding, Site
from wavesmith.report.json import ListWriter
from wavesmith.report.tally import Tally
from wavesmith.rules import RULES


class SarifWriter(ListWriter):
    def __init__(self, stream: TextIO, version: str) -> None:
        schema = "https://json.schemastore.org/sarif-2.1.0.json"
        super().__init__(stream, f'{{"$schema": "{schema}", "version": "2.1.0", "runs": [{{"results": [')
        self._version = version

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> list[str]:
        return [json.dumps(_result(finding)) for finding in findings]

    def finish(self, tally: Tally) -> None:
        rules = [
            {
                "id": rule.name,
                "shortDescription": {"text": rule.summary},
                "help": {"text": rule.page},
                "defaultConfiguration": {"level": rule.severity},
            }
            for rule in RULES.values()
        ]
        tool = {"driver": {"name": "wavesmith", "version": self._version, "rules": rules}}
        invocations = [{"executionSuccessful": bool(tally.checked and not tally.failed)}]
        self.close(f'], "tool": {json.dumps(tool)}, "invocations": {json.dumps(invocations)}}}]}}')


def _result(finding: Finding) -> dict[str, Any]:
    related: list[tuple[Site | Use, str]] = [(use, f"in {use.name}") for use in finding.uses]
    if finding.producer:
        related.insert(0, (finding.producer, finding.producer.note or "the producer"))
    location = _location(finding) | ({"logicalLocations": [{"name": finding.kernel}]} if finding.kernel else {})
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(finding.message + (f". Fix: {finding.remedy}." if finding.remedy else "")),
        "locations": [location],
        "relatedLocations": [
            {"id": number, **_location(site), "message": _message(text)} for number, (site, text) in enumerate(related)
        ],
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, `[a](b)` is a link."""
    return {"text": text.replace("](", "] (")}


def _location(site: Site | Finding | Use) -> dict[str, Any]:
    path = Path(os.path.abspath(site.file))
    uri = (
        quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
        if path.is_relative_to(Path.cwd())
        else path.as_uri()
    )
    if isinstance(site, Use) or site.line is not None:
        place: dict[str, Any] = {"region": {"startLine": site.line}}
    else:
        place = {"address": {"absoluteAddress": site.address}}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **place}}
