"""Errors and findings as diagnostics, at their own lines and at the lines that bring those in."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Severity

from wavesmith.errors import Error, SourceError, Use
from wavesmith.lsp.documents import Documents
from wavesmith.lsp.reading import Reading
from wavesmith.report.finding import Finding
from wavesmith.report.terminal import printable

MOST = 1000  # findings of one source; an editor slows down under more
_MOST_RELATED = 4  # branches, and uses
_NO_TARGET = (
    "the source names no target, so it is not checked; add .amdgcn_target, set `target` in wavesmith.toml "
    "or in initializationOptions, or open the file that includes this one"
)


def outer_use(uses: tuple[Use, ...]) -> Use | None:
    """The line nearest the top that leads to another place. A repetition's lines are where it is."""
    return next(
        (use for use in reversed(uses) if use.is_include or not use.name.lower().startswith((".rep", ".irp"))), None
    )


def lines_of(finding: Finding) -> list[tuple[str, int, Use | None]]:
    """Where it is shown: at its own line, and at the use."""
    use = outer_use(finding.uses)
    return [(finding.file, finding.line or 1, None), *([(use.file, use.line, use)] if use else [])]


class Diagnostics:
    """Of one reading."""

    def __init__(self, reading: Reading, documents: Documents) -> None:
        self._reading, self._documents = reading, documents
        self._uri_of, self._file = cache(documents.uri_of), cache(reading.file)
        self._routine = reading.settings.only_counted()

    def all(self) -> Iterator[tuple[str, types.Diagnostic]]:
        """Each with its URI."""
        if self._reading.is_excluded:
            return
        for error in self._reading.errors:
            yield from self._of_error(error)
        # The expansions of a line mostly have the same finding.
        shown: dict[tuple[str, int, str, str], tuple[Finding, Use | None]] = {}
        for finding in sorted((one.finding for one in self._reading.found), key=self._severity):
            for path, line, use in lines_of(finding):
                shown.setdefault((path, line, finding.rule, finding.message), (finding, use))
        for (path, *_), (finding, use) in list(shown.items())[:MOST]:
            yield self._uri_of(path), self.of_finding(finding, use)
        if len(shown) > MOST:
            message = f"{len(shown) - MOST:,} more findings are not shown; `wavesmith check` lists them all"
            yield self._on_file(message, Severity.Information)

    def of_finding(self, finding: Finding, use: Use | None) -> types.Diagnostic:
        own = finding.file, finding.line or 1
        related = [(one.file, one.line or 1, one.note or "the producer") for one in [finding.producer] if one]
        related += [(*own, finding.note or "the instruction")] if use else []
        related += [(one.file, one.line or 1, "the path goes through this") for one in finding.path[:_MOST_RELATED]]
        related += [(one.file, one.line, f"in {one.name}") for one in finding.uses[:_MOST_RELATED] if one is not use]
        return types.Diagnostic(
            self._statement(*(use[:2] if use else own)),
            printable(f"in {use.name}: {finding.message}" if use else finding.message),
            self._severity(finding),
            code=finding.rule,
            source="wavesmith",
            related_information=self._related(related) or None,
        )

    def _severity(self, finding: Finding) -> Severity:
        if finding.severity == "error":
            return Severity.Error
        return Severity.Hint if finding.rule in self._routine else Severity.Warning

    def _of_error(self, error: Error) -> Iterator[tuple[str, types.Diagnostic]]:
        if "names no target" in str(error):
            if (main := self._file(self._reading.path)) and main.text.strip():
                yield self._on_file(_NO_TARGET)
        elif isinstance(error, SourceError) and (file := self._file(error.file)):
            start = error.column - 1
            end = max(len(re.split(r"\s*(?:;|//)", error.text[start:])[0].rstrip()) + start, start)
            start = start if start < end else len(error.text) - len(error.text.lstrip())
            uses = self._related((one.file, one.line, f"in {one.name}") for one in error.uses[:_MOST_RELATED])
            span = self._documents.range_in(file, error.line, start, end)
            yield self._uri_of(error.file), _plain(span, error.cause, Severity.Error, uses)
            if use := outer_use(error.uses):
                own = self._related([(error.file, error.line, error.cause)])
                span = self._statement(use.file, use.line)
                yield self._uri_of(use.file), _plain(span, f"in {use.name}: {error.cause}", Severity.Error, own)
        else:
            yield self._on_file(str(error))

    def _on_file(self, message: str, severity: Severity = Severity.Error) -> tuple[str, types.Diagnostic]:
        """On the first line, unless the message starts with another."""
        path = self._reading.path
        place = re.match(rf"{re.escape(path)}(?::(\d+):\d+)?: ", message)
        span = self._statement(path, int(place[1] or 1) if place else 1)
        return self._uri_of(path), _plain(span, message[place.end() if place else 0 :], severity, [])

    def _related(self, notes: Iterable[tuple[str, int, str]]) -> list[types.DiagnosticRelatedInformation]:
        return [
            types.DiagnosticRelatedInformation(
                types.Location(self._uri_of(path), self._statement(path, line)), printable(note)
            )
            for path, line, note in notes
        ]

    def _statement(self, path: str, line: int) -> types.Range:
        """Without its labels and comments, unless those are all that the line has."""
        if (file := self._file(path)) is None:
            return types.Range(types.Position(0, 0), types.Position(0, 0))
        start, end = file.span(line) or (0, 0)
        return self._documents.range_in(file, line, *((start, end) if start < end else (0, len(file.lines[line - 1]))))


def _plain(
    span: types.Range, message: str, severity: Severity, related: list[types.DiagnosticRelatedInformation]
) -> types.Diagnostic:
    return types.Diagnostic(span, printable(message), severity, source="wavesmith", related_information=related or None)
