"""Applies SDWA folds to the author's text, and takes back those that would cost a hazard or a wait."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.errors import SourceError
from wavesmith.isa.features import Feature
from wavesmith.passes.draft import Draft
from wavesmith.passes.edits import Deleted, Edits, NewStatement
from wavesmith.passes.folds import Finder, Fold
from wavesmith.program import Origin
from wavesmith.rules import Violation, check_graph, chosen_rules
from wavesmith.source.text import split_comments

_REASON = "SDWA fold"
_OPERAND = re.compile(r"(?:[^,\s\[(]|\[[^\]]*\]|\([^)]*\))+")
_REGISTER = re.compile(r"(?<=[(|-])[vs]\d+\b|^[vs]\d+\b")
_NEARBY = 32  # no row of a hazard table is longer
_Rewrite = dict[int, tuple[Origin, NewStatement]]  # by line: its new statement
_Fault = tuple[object, ...]


def optimize(draft: Draft) -> Draft:
    """One fold can open the way to another, so this goes on until there is none."""
    if not draft.assembly.image.target.has(Feature.SDWA):
        return draft
    while True:
        before = draft
        for find in (Finder.into_sources, Finder.into_destinations):
            draft = _Round(draft, find).result()
        if draft is before:
            return draft


def instruction_count(draft: Draft) -> int:
    """Without the padding after each kernel, which grows as the kernel shrinks."""
    return sum(block.end - block.start for graph in draft.graphs for block in graph.blocks)


class _Round:
    def __init__(self, draft: Draft, find: Callable[[Finder], Iterator[Fold]]) -> None:
        self._draft = draft
        self._folds = [(graph, fold) for graph in draft.graphs for fold in find(Finder(graph))]

    def result(self) -> Draft:
        rewrites = self._rewrites()
        known = Counter(fault for fault, _, _ in _faults(self._draft)) if rewrites else Counter()
        return self._applied(rewrites, known) or self._draft

    def _rewrites(self) -> list[_Rewrite]:
        """A line of a macro changes only if every use of it asks for the same change. No line is in two rewrites."""
        if not self._folds:
            return []
        uses = Counter(
            _origin(graph, at)[:2] for graph in self._draft.graphs for at in range(len(graph.program.instructions))
        )
        votes: dict[tuple[tuple[int, NewStatement], ...], list[_Rewrite]] = {}
        for graph, fold in self._folds:
            if rewrite := self._rewrite(graph, fold):
                votes.setdefault(tuple((line, text) for line, (_, text) in rewrite.items()), []).append(rewrite)
        chosen: list[_Rewrite] = []
        taken: set[int] = set()
        for rewrite, *others in votes.values():
            if taken.isdisjoint(rewrite) and all(uses[origin[:2]] == 1 + len(others) for origin, _ in rewrite.values()):
                chosen.append(rewrite)
                taken.update(rewrite)
        return chosen

    def _rewrite(self, graph: Graph, fold: Fold) -> _Rewrite | None:
        origins = {at: _origin(graph, at) for at in (fold.removed, *fold.rewritten)}
        # An included file has other users, and a line of data may hold more than this instruction.
        if any(
            origin.file != self._draft.main.path or not self._draft.statement(origin).lower().startswith("v_")
            for origin in origins.values()
        ):
            return None
        removed = origins[fold.removed]
        rewrite: _Rewrite = {removed.line: (removed, Deleted.STATEMENT)}
        for at, new in fold.rewritten.items():
            # Symbols may have changed in between, and another use of a macro has other arguments.
            between = self._draft.main.statements[
                min(removed.line, origins[at].line) : max(removed.line, origins[at].line)
            ]
            is_same_scope = removed.uses == origins[at].uses and not any(map(_may_set_symbol, between))
            names = (self._spellings(graph, fold.removed) if is_same_scope else {}) | self._spellings(graph, at)
            rewrite[origins[at].line] = origins[at], _spelt(new, names)
        return rewrite if len(rewrite) == len(origins) else None

    def _spellings(self, graph: Graph, position: int) -> dict[str, str]:
        """What the author wrote for each operand, such as `v[v_tmp+1]` for `v5`."""
        instruction = graph.program.instructions[position]
        statement, _ = split_comments(self._draft.statement(_origin(graph, position)))
        pieces = "".join(statement.split(None, 1)[1:]).split(",")
        if len(pieces) != len(instruction.operands):
            return {}
        if instruction.modifiers and (last := _OPERAND.search(pieces[-1])):
            pieces[-1] = last[0]
        return {
            operand.text: piece.strip()
            for operand, piece in zip(instruction.operands, pieces, strict=True)
            if _OPERAND.fullmatch(piece.strip())
        }

    def _applied(self, rewrites: list[_Rewrite], known: Counter[_Fault]) -> Draft | None:
        """With as many of the rewrites as bring no new fault."""
        while rewrites:
            edits = Edits()
            for origin, statement in (change for rewrite in rewrites for change in rewrite.values()):
                edits.at(origin, _REASON).statement = statement
            try:
                draft = self._draft.revised(edits)
            except SourceError:  # the author's text counts on a distance that cannot be kept right
                return self._either_half(rewrites, known)
            faults = _faults(draft)
            new = Counter(fault for fault, _, _ in faults) - known
            if not new:
                return draft
            suspects = {
                _first_line(draft, _origin(graph, at))
                for fault, graph, violation in faults
                if fault in new
                for at in _surroundings(graph, violation)
            }
            kept = [
                rewrite
                for rewrite in rewrites
                if suspects.isdisjoint(
                    _first_line(self._draft, origin._replace(line=line + step))
                    for line, (origin, statement) in rewrite.items()
                    for step in self._steps(line, statement)
                )
            ]
            if len(kept) == len(rewrites):
                return self._either_half(rewrites, known)
            rewrites = kept
        return None

    def _steps(self, line: int, statement: NewStatement) -> list[int]:
        """From a changed line to the one that shows the change. For a removed line, that is the next statement."""
        statements = self._draft.main.statements
        following = (step for step in range(1, len(statements) - line + 1) if statements[line + step - 1].strip())
        return [next(following, 0)] if statement is Deleted.STATEMENT else [0]

    def _either_half(self, rewrites: list[_Rewrite], known: Counter[_Fault]) -> Draft | None:
        """The next round takes up the rest."""
        half = len(rewrites) // 2
        return (self._applied(rewrites[:half], known) or self._applied(rewrites[half:], known)) if half else None


def _origin(graph: Graph, position: int) -> Origin:
    origin = graph.program.origin(position)
    assert origin
    return origin


def _first_line(draft: Draft, origin: Origin) -> tuple[str, int]:
    return origin.file, draft.first_line(origin.file, origin.line)


def _may_set_symbol(statement: str) -> bool:
    """All but instructions may, and so may a macro, unless it is named like one."""
    return "=" in statement or not re.match(r"\s*($|(v|s|ds|buffer|global|flat|scratch)_)", statement)


def _spelt(instruction: Instruction, names: dict[str, str]) -> str:
    def spelling(text: str) -> str:
        return names.get(text) or _REGISTER.sub(lambda found: names.get(found[0], found[0]), text)

    return instruction.spelt([spelling(operand.text) for operand in instruction.operands])


def _faults(draft: Draft) -> list[tuple[_Fault, Graph, Violation]]:
    """Each named in a way that no rewrite changes. One that gets worse is another."""
    found: list[tuple[_Fault, Graph, Violation]] = []
    for graph in draft.graphs:
        for violation in check_graph(graph, chosen_rules()):
            origin = violation.origin or _origin(graph, violation.position)
            lines = [draft.first_line(one.file, one.line) for one in origin.uses] + [_first_line(draft, origin)[1]]
            found.append(
                ((violation.rule.name, origin.file, *lines, violation.found, violation.needed), graph, violation)
            )
    return found


def _surroundings(graph: Graph, violation: Violation) -> set[int]:
    """The positions at which a change may have caused it."""
    consumer, producer = violation.position, violation.producer
    if producer is None:
        return {consumer}
    return {producer, consumer, *(range(producer, consumer) if consumer - producer <= _NEARBY else ())}
