"""The format for a browser: one page with no outside parts. The data goes in as JSON, and `page/` draws it."""

from __future__ import annotations

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files
from typing import Any, TextIO

from wavesmith.analysis.graph import Graph
from wavesmith.report import profile
from wavesmith.report.finding import Finding, Site, evidence_of
from wavesmith.report.rows import Rows
from wavesmith.report.tally import Tally
from wavesmith.report.terminal import printable
from wavesmith.report.text import summary
from wavesmith.rules import RULES, Rule

# They are joined into one script, in which each uses only those before it.
_PARTS = (
    *("elements", "report", "program", "address", "scroller", "copying", "arrows"),
    *("overview", "controls", "findings", "detail", "plot", "listing", "search", "start"),
)


class HtmlWriter:
    """Each program is an element of its own, so that neither we nor the browser have to hold them all as objects."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._script = '"use strict";\n' + "\n".join(_part(f"{name}.js") for name in _PARTS)
        digest = b64encode(sha256(self._script.encode()).digest()).decode()
        self._opening = _part("frame.html").format(style=_part("style.css"), script_hash=digest)

    def digest(self, graph: Graph, findings: Iterable[Finding]) -> str:
        program, listed = graph.program, list(findings)
        heading = {
            "file": printable(program.file),
            "target": program.target.id,
            "kernel": printable(program.entries[0].name) if program.entries else None,
            "counts": Counter([one.rule for one in listed]),
        }
        rows = Rows(graph, listed)
        content = rows.as_json() | {"findings": [_finding(rows, one) for one in listed]}
        return _data("heading", heading) + _data("program", content)

    def add(self, digest: str) -> None:
        self._stream.write(self._opening + digest)
        self._opening = ""

    def finish(self, tally: Tally) -> None:
        run = {
            "summary": summary(tally),
            "rules": {name: _rule(RULES[name]) for _, name in tally.findings},
            "omissions": [
                [printable(file), kind, [printable(line) for reason in reasons for line in reason.split("\n")]]
                for file, kind, reasons in tally.omissions
            ],
            "profile": profile.for_page(tally.profile) if tally.profile else None,
        }
        self.add(f"{_data('run', run)}<script>{self._script}</script>\n")


def _part(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")


def _data(kind: str, value: object) -> str:
    """Without a `<`, nothing in it can end the element."""
    text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" class="{kind}">{text}</script>\n'


def _rule(rule: Rule) -> dict[str, str]:
    return {"severity": rule.severity, "summary": rule.summary, "explanation": rule.explanation, "page": rule.page}


def _finding(rows: Rows, finding: Finding) -> dict[str, Any]:
    def end(site: Site | Finding) -> dict[str, Any]:
        author = {"author": printable(str(site.author_line))} if site.author_line else {}
        return {"row": rows.row_of(site), "note": printable(site.note), **author}

    fields = {
        "rule": finding.rule,
        "message": printable(finding.message),
        "kernel": finding.kernel and printable(finding.kernel),
        "consumer": end(finding),
        "producer": finding.producer and end(finding.producer),
        "path": list(map(end, finding.path)),
        "remedy": finding.remedy and printable(finding.remedy),
        "evidence": evidence_of(finding),
        "times": finding.times,
    }
    return {name: value for name, value in fields.items() if value}
