"""Remedies as quick fixes. The passes write the text, and this turns their result into the editor's edits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from lsprotocol import types

from wavesmith.analysis.graph import Graph
from wavesmith.errors import Error
from wavesmith.lsp.diagnostics import Diagnostics, lines_of
from wavesmith.lsp.documents import Documents, shown_lines
from wavesmith.lsp.echoes import Echoes
from wavesmith.lsp.reading import Found, Reading
from wavesmith.passes.draft import Draft
from wavesmith.passes.edits import Deleted, Edits
from wavesmith.passes.fix import edits_for, fix
from wavesmith.passes.sites import Sites
from wavesmith.report.terminal import printable
from wavesmith.rules import RULES, Violation, check_graph
from wavesmith.rules.waits.needless import without_needless
from wavesmith.source.text import SourceFile

FIX_ALL = "source.fixAll.wavesmith"


class Offer(NamedTuple):
    """An action without its edit, which takes a while to work out."""

    action: types.CodeAction
    rewrite: Callable[[], Draft]


def quick_fixes(reading: Reading, documents: Documents, file: SourceFile, lines: range) -> Iterator[Offer]:
    diagnostics = Diagnostics(reading, documents)
    offers: dict[tuple[str, int | None, str | None], Offer] = {}
    for found in reading.found:
        finding = found.finding
        for path, line, use in lines_of(finding) if finding.remedy else ():
            if path == file.path and line in lines:
                if (key := (finding.file, finding.line, finding.remedy)) not in offers:
                    where = "" if finding.file == path else f" of {finding.file}"
                    title = printable(f"{finding.remedy}{where}")
                    is_preferred = not found.violation.rule.advisory
                    action = types.CodeAction(
                        title[0].upper() + title[1:], types.CodeActionKind.QuickFix, [], is_preferred=is_preferred
                    )
                    offers[key] = Offer(action, partial(_remedied, reading, found))
                action, diagnostic = offers[key].action, diagnostics.of_finding(finding, use)
                if diagnostic not in (listed := action.diagnostics or [])[-1:] and len(listed) < 8:
                    action.diagnostics = [*listed, diagnostic]
    return iter(offers.values())


def fix_all(reading: Reading) -> Iterator[Offer]:
    """What `wavesmith fix` does. Like that, it needs a source that assembles."""
    rules = {name for name in reading.rules if reading.settings.strict or RULES[name].severity == "error"}
    if not reading.errors and any(one.finding.remedy and one.finding.rule in rules for one in reading.found):
        action = types.CodeAction("Apply all of wavesmith's fixes", FIX_ALL)
        yield Offer(action, lambda: fix(reading.draft, rules, lambda *found: reading.sifted(*found).violations))


def _remedied(reading: Reading, found: Found) -> Draft:
    """In all the expansions of the line that have the finding, so that the repair goes where `fix` would put it."""
    draft, (_, violation, finding) = reading.draft, found
    own = [
        (graph, [one for one in violations if one.remedy and _is_at(graph, one, found)])
        for graph, violations in _violations(reading, violation)
    ]
    if violation.rule.is_tuning:  # such a remedy holds for every expansion
        assert violation.remedy
        origin, edits = reading.graphs[found.program].program.origin(violation.position), Edits()
        assert origin
        edits.at(origin).statement = next(iter(violation.remedy.instructions), Deleted.STATEMENT)
    else:
        needy = [(Sites(draft, graph), without_needless(graph, violations)) for graph, violations in own if violations]
        edits = edits_for(needy, reading.rules)
    if not edits:
        raise Error(f"line {finding.line} is data or has other uses, so this change must be made by hand")
    return draft.revised(edits)


def _violations(reading: Reading, like: Violation) -> Iterator[tuple[Graph, list[Violation]]]:
    """Of its rule, in the draft's graphs. They need finding again only where lowering has moved the code."""
    for index, graph in enumerate(reading.draft.graphs):
        if graph.program.unlowered:
            again = Echoes(reading.draft.assembly, graph).removed_from(check_graph(graph, {like.rule.name}))
            yield graph, reading.sifted(graph, again).violations
        else:
            yield graph, [one for at, one, _ in reading.found if at == index and one.rule is like.rule]


def _is_at(graph: Graph, violation: Violation, found: Found) -> bool:
    """Nothing can go between two instructions that one line gives as data."""
    origin = graph.program.origin(violation.position)
    return origin is not None and not origin.offset and origin[:2] == (found.finding.file, found.finding.line)


def workspace_edit(draft: Draft, documents: Documents, has_versions: bool) -> types.WorkspaceEdit:
    """With the versions, an editor refuses the edit if the text has changed since."""
    changes = []
    for old, new in draft.changed_files():
        buffer = documents.buffer_at(old.path)
        document = types.OptionalVersionedTextDocumentIdentifier(documents.uri_of(old.path), buffer and buffer.version)
        changes.append((document, list(_text_edits(draft, old, new, documents))))
    if has_versions:
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(*change) for change in changes])
    return types.WorkspaceEdit(changes={document.uri: edits for document, edits in changes})


def _text_edits(draft: Draft, old: SourceFile, new: SourceFile, documents: Documents) -> Iterator[types.TextEdit]:
    texts = [""] * len(old.lines)  # what each line has become
    for number, line in enumerate(shown_lines(new), 1):
        texts[draft.first_line(new.path, number) - 1] += line
    for index, (line, text) in enumerate(zip(shown_lines(old), texts, strict=True)):
        if text != line:
            start = types.Position(index, 0)
            if line and text.endswith(line):
                yield types.TextEdit(types.Range(start, start), text.removesuffix(line))
            elif line.endswith(("\n", "\r")):
                yield types.TextEdit(types.Range(start, types.Position(index + 1, 0)), text)
            else:
                yield types.TextEdit(types.Range(start, types.Position(index, documents.units_in(line))), text)
