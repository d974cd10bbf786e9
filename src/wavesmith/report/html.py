"""The format for a browser: one page with no outside parts. The data goes in as JSON, and `page/` draws it."""

from __future__ import annotations

import json
from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files
from typing import Any, TextIO

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.pressure import Pressure
from wavesmith.program import Program
from wavesmith.report import profile
from wavesmith.report.finding import Finding, remarks_on
from wavesmith.report.tally import Tally
from wavesmith.report.terminal import printable
from wavesmith.report.text import summary
from wavesmith.rules import RULES

_LONGEST_LINE = 300


class HtmlWriter:
    """Each program is an element of its own, so that neither we nor the browser have to hold them all as objects."""

    def __init__(self, stream: TextIO) -> None:
        page = files(__package__) / "page"
        frame, style, self._script = (
            (page / name).read_text(encoding="utf-8") for name in ("frame.html", "style.css", "script.js")
        )
        self._stream = stream
        digest = b64encode(sha256(self._script.encode()).digest()).decode()
        self._opening = frame.format(style=style, script_hash=digest)

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> str:
        program = graph.program
        listed = [_finding(program, one) for one in findings]
        errors = sum(one["severity"] == "error" for one in listed)
        heading = {"file": printable(program.file), "target": program.target.id, "errors": errors, "all": len(listed)}
        return _data("heading", heading) + _data("program", _listing(graph) | {"findings": listed})

    def add(self, digest: str) -> None:
        self._stream.write(self._opening + digest)
        self._opening = ""

    def finish(self, tally: Tally) -> None:
        rules = {rule: RULES[rule].summary for _, rule in tally.findings}
        run = {
            "summary": summary(tally),
            "rules": rules,
            "profile": profile.for_page(tally.profile) if tally.profile else None,
        }
        self.add(f"{_data('run', run)}<script>{self._script}</script>\n")


def _data(kind: str, value: object) -> str:
    """Without a `<`, nothing in it can end the element."""
    text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" class="{kind}">{text}</script>\n'


def _listing(graph: Graph) -> dict[str, Any]:
    program, pressure = graph.program, Pressure(graph)
    live = [0] * len(program.instructions)
    for block in graph.blocks:
        live[block.start : block.end] = pressure.counts(block)
    texts: dict[str, int] = {}
    numbers = {one: texts.setdefault(str(one), len(texts)) for one in dict.fromkeys(program.instructions)}
    origins = [origin for at in range(len(live)) if (origin := program.origin(at))]
    lines = dict.fromkeys(origin.text for origin in origins)  # one line of data may give many instructions
    shown = {line: texts.setdefault(printable(" ".join(line.split())[:_LONGEST_LINE]), len(texts)) for line in lines}
    return {
        "instructions": [numbers[one] for one in program.instructions],
        "sources": [shown[origin.text] for origin in origins],
        "texts": list(texts),
        "places": [origin.line for origin in origins] or program.addresses,
        "addresses": program.addresses if origins else [],  # else they are the places
        "live": live,
        "entries": [[entry.position, printable(entry.name)] for entry in program.entries],
    }


def _finding(program: Program, finding: Finding) -> dict[str, Any]:
    producer = finding.producer
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": printable(finding.message),
        "remarks": list(map(printable, remarks_on(finding))),
        "consumer": bisect_left(program.addresses, finding.address),
        "producer": producer and bisect_left(program.addresses, producer.address),
    }
