"""A source on its way through rewrites."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from wavesmith.analysis import graph_of
from wavesmith.analysis.graph import Graph
from wavesmith.options import Options
from wavesmith.passes.edits import Deleted, Edit, Edits, LinePart, edited, refusal
from wavesmith.passes.offsets import Moves, corrections, schedule_corrections
from wavesmith.program import Origin
from wavesmith.rules.restrictions.errata import faulty_branches
from wavesmith.source.assembler import assemble
from wavesmith.source.text import Files, SourceFile


class Change(NamedTuple):
    """What a rewrite did, at a line of the text as its author gave it."""

    file: str
    line: int
    description: str


class Draft:
    def __init__(self, main: SourceFile, files: Files, options: Options, earlier: Draft | None = None) -> None:
        self.main, self.files, self.options = main, files, options
        self.assembly = assemble(main, files, options)
        self.originals: Files = earlier.originals if earlier else files
        self.changes: list[Change] = list(earlier.changes) if earlier else []
        self.has_converged = True  # false where a pass stopped at its limit of rounds, with work left
        self._first_lines: dict[str, list[int]] = dict(earlier._first_lines) if earlier else {}

    @cached_property
    def graphs(self) -> list[Graph]:
        return [graph_of(program) for program in self.assembly.programs()]

    def statement(self, origin: Origin) -> str:
        """As written, without labels and comments."""
        file = self.files.open(origin.file)
        start, end = file.span(origin.line) or (0, 0)
        return file.lines[origin.line - 1][start:end]

    def first_line(self, file: str, line: int) -> int:
        """The number that a line had before any rewrite."""
        return self._first_lines[file][line - 1] if file in self._first_lines else line

    def changed_files(self) -> list[tuple[SourceFile, SourceFile]]:
        """Each as it was and as it is."""
        return [(old, self.files[key]) for key, old in self.originals.items() if self.files[key].text != old.text]

    def revised(self, edits: Edits) -> Draft:
        """With the edits, and with those that keep offsets and distances right."""
        if not edits:
            return self
        draft, moves = self._with(edits)
        if schedule := schedule_corrections(self.graphs, draft.graphs, moves):
            for origin, statement in schedule:
                edits.at(origin, "keeps its count right").statement = statement
            draft, moves = self._with(edits)
        if needed := corrections(self.graphs, draft.graphs, moves, self.statement):
            for origin, statement in needed:
                edits.at(origin, "keeps its distance right").statement = statement
            draft, moves = self._with(edits)
            for origin, _ in corrections(self.graphs, draft.graphs, moves, self.statement):
                raise refusal(
                    origin, "this line counts on a distance that one change cannot keep right for all its uses"
                )
        return draft.revised(draft._branch_padding()) if draft._faulty_branches() > self._faulty_branches() else draft

    def _faulty_branches(self) -> int:
        return sum(1 for graph in self.graphs for _ in faulty_branches(graph))

    def _branch_padding(self) -> Edits:
        """For numeric offsets that a correction has given a value which the target gets wrong."""
        edits = Edits()
        for graph in self.graphs:
            for one in faulty_branches(graph):
                origin = graph.program.origin(one.position)
                assert origin and one.remedy
                edits.at(origin, one.rule.name).after = list(one.remedy.instructions)
        return edits

    def rewritten(self, edits: Edits) -> Draft:
        """With edits that leave the code as it is."""
        return self._edited(edits)[0]

    def _edited(self, edits: Edits) -> tuple[Draft, dict[str, list[tuple[int, LinePart]]]]:
        files, sources = Files(self.files), {}
        for path in dict.fromkeys(path for path, _ in edits):
            own = {line: edit for (file, line), edit in edits.items() if file == path}
            text, sources[path] = edited(self.files.open(path), own)
            files.add(SourceFile(path, text))
        draft = Draft(files.open(self.main.path), files, self.options, self)
        for path, lines in sources.items():
            draft._first_lines[path] = [self.first_line(path, line) for line, _ in lines]
        for (path, line), edit in edits.items():
            draft.changes.append(Change(path, self.first_line(path, line), self._describe(edit)))
        return draft, sources

    def _with(self, edits: Edits) -> tuple[Draft, Moves]:
        draft, sources = self._edited(edits)
        inserted = {
            (path, at): role
            for path, lines in sources.items()
            for at, (_, role) in enumerate(lines)
            if role is not LinePart.OWN
        }
        deleted = {(path, line - 1) for (path, line), edit in edits.items() if edit.statement is Deleted.STATEMENT}
        return draft, Moves(self.assembly, draft.assembly, inserted, deleted)

    def _describe(self, edit: Edit) -> str:
        def listed(lines: list[str]) -> str:
            return " and ".join(f"`{line.partition(' ;')[0].strip()}`" for line in lines)

        old = " ".join(self.statement(edit.origin).split())
        parts = [f"inserted {listed(edit.before)}"] if edit.before else []
        if edit.statement is Deleted.STATEMENT:
            parts.append(f"removed `{old}`")
        elif edit.statement is not None:
            parts.append(f"changed `{old}` to {listed([edit.statement])}")
        parts += [f"inserted {listed(edit.after)} after it"] if edit.after else []
        return ", ".join(parts) + (f" ({', '.join(edit.reasons)})" if edit.reasons else "")
