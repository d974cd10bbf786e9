"""Applies the savings of the perf rules until none is left. It has no rules of its own."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.errors import SourceError
from wavesmith.isa import traits
from wavesmith.passes.draft import Draft
from wavesmith.passes.edits import Deleted, Edits, NewStatement
from wavesmith.rules import RULES, check_graph, perf
from wavesmith.rules.perf.bounds import Bounds
from wavesmith.rules.perf.savings import savings_in
from wavesmith.rules.perf.trial import GIVEN_UP, NAMES, violations_in


class Saved(NamedTuple):
    """At one line of the text as its author gave it, in all its expansions."""

    line: int
    times: int
    is_in_loop: bool
    old: Instruction
    new: Instruction | None


class Totals(NamedTuple):
    wait_states: int  # of s_nop and v_nop
    removed: int  # waits
    weakened: int


class Relaxed(NamedTuple):
    draft: Draft
    saved: list[Saved]
    obstacle: str | None  # why lines that are needless have not been removed

    def totals(self, in_loops: bool) -> Totals:
        own = [one for one in self.saved if one.is_in_loop == in_loops]
        waits = [one for one in own if one.old.traits & traits.WAIT]
        pads = [one for one in own if not one.old.traits & traits.WAIT]
        return Totals(
            sum(one.times * (one.old.wait_states - (one.new.wait_states if one.new else 0)) for one in pads),
            sum(one.times for one in waits if one.new is None),
            sum(one.times for one in waits if one.new is not None),
        )

    def notes(self) -> list[str]:
        notes = [f"needless lines were shortened and not removed; {self.obstacle}"] if self.obstacle else []
        if riddles := [graph.program.origin(at) for graph in self.draft.graphs for at in Bounds(graph).riddles]:
            line = min(self.draft.first_line(*(one.uses[-1] if one.uses else one)[:2]) for one in riddles if one)
            notes.append(f"line {line} is not understood, so its kernel or function was left alone")
        return notes


def relax(draft: Draft) -> Relaxed:
    """Each round only takes away, so they come to an end. The last finds nothing, as a second run would."""
    saved: dict[int, Saved] = {}
    while True:
        after, changes, obstacle = _round(draft, may_remove=True)
        if obstacle:
            after, changes, _ = _round(draft, may_remove=False)
        if after is draft:
            return Relaxed(draft, sorted(saved.values(), key=lambda one: (not one.is_in_loop, one.line)), obstacle)
        for one in changes:
            saved[one.line] = saved.get(one.line, one)._replace(new=one.new)
        draft = after


def _round(draft: Draft, may_remove: bool) -> tuple[Draft, list[Saved], str | None]:
    edits, changes = Edits(), []
    for graph, shared in zip(draft.graphs, _shared_lines(draft.graphs), strict=True):
        for line, new, is_in_loop in savings_in(graph, shared, may_remove):
            origin, old = graph.program.origin(line[0]), graph.program.instructions[line[0]]
            assert origin
            rule = perf.WAIT if old.traits & traits.WAIT else perf.PADDING
            edits.at(origin, rule.name).statement = _spelt(new, draft.statement(origin))
            changes.append(Saved(draft.first_line(*origin[:2]), len(line), is_in_loop, old, new))
    try:
        after = draft.revised(edits)
    except SourceError as error:
        return draft, [], f"line {draft.first_line(error.file, error.line)}: {error.cause}"
    # Alignment, clauses and offsets are only settled once the text is assembled.
    if after is not draft and (new_findings := _findings(after) - _findings(draft)):
        return draft, [], f"moving code would bring a finding of {min(new_findings)[0]}"
    return after, changes, None


def _spelt(new: Instruction | None, old: str) -> NewStatement:
    """A word stays a word, since its author's assembler may lack the mnemonic."""
    if new is None:
        return Deleted.STATEMENT
    return f".long 0x{new.bits:08X}" if old.startswith(".") else str(new)


def _shared_lines(graphs: list[Graph]) -> list[set[int]]:
    """For each program, the positions whose lines give code in another too."""
    if len(graphs) < 2:
        return [set() for _ in graphs]
    kinds = traits.NOP | traits.VECTOR_NOP | traits.WAIT
    lines = [
        {at: one[:2] for at in graph.positions_with(kinds) if (one := graph.program.origin(at))} for graph in graphs
    ]
    users = Counter(line for own in lines for line in set(own.values()))
    return [{at for at, line in own.items() if users[line] > 1} for own in lines]


def _findings(draft: Draft) -> Counter[tuple[str, int | None, int | None]]:
    others = {name for name, rule in RULES.items() if not rule.is_tuning} - NAMES - GIVEN_UP
    return Counter(
        (one.rule.name, one.found, one.needed) if one.rule.name in NAMES else (one.rule.name, None, None)
        for graph in draft.graphs
        for one in (*graph.derived(violations_in), *check_graph(graph, others))
    )
