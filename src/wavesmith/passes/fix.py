"""Applies the remedies of violations until none is left. It has no rules of its own."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import cache

from wavesmith.analysis.graph import Graph
from wavesmith.passes.draft import Draft
from wavesmith.passes.edits import Edits
from wavesmith.passes.padding import add_padding
from wavesmith.passes.sites import Gap, Sites
from wavesmith.passes.waiting import add_waits
from wavesmith.rules import Insert, Pad, Replace, Violation, Wait, check_graph
from wavesmith.rules.hazards.sgpr_reuse import without_covered
from wavesmith.rules.waits.needless import without_needless

_MOST_ROUNDS = 50
Sieve = Callable[[Graph, list[Violation]], list[Violation]]


def fix(draft: Draft, rules: Container[str], leaves_alone: Sieve | None = None) -> Draft:
    """`leaves_alone` is given the violations of a graph in each round, and returns those to mend."""
    for _ in range(_MOST_ROUNDS):
        if not (edits := _round(draft, rules, leaves_alone)):
            return draft
        draft = draft.revised(edits)
    draft.has_converged = not _round(draft, rules, leaves_alone)
    return draft


def _round(draft: Draft, rules: Container[str], leaves_alone: Sieve | None) -> Edits:
    found = [(Sites(draft, graph), own) for graph in draft.graphs if (own := _to_mend(graph, rules, leaves_alone))]
    return edits_for(found, rules)


def edits_for(found: list[tuple[Sites, list[Violation]]], rules: Container[str]) -> Edits:
    """One kind of remedy. Padding comes last, since all else that is inserted is a wait state too."""
    edits = Edits()
    for kind in (Insert, Wait, Replace, Pad):
        for sites, violations in found:
            own = [one for one in violations if isinstance(one.remedy, kind)]
            if kind is Pad:
                add_padding(sites, own, rules, edits)
            else:
                {Insert: _insert, Wait: add_waits, Replace: _replace}[kind](sites, own, edits)
        if edits:
            break
    return edits


def _to_mend(graph: Graph, rules: Container[str], leaves_alone: Sieve | None) -> list[Violation]:
    violations = [one for one in check_graph(graph, rules) if not one.rule.is_tuning]
    violations = leaves_alone(graph, violations) if leaves_alone else violations
    # Nothing can go between two instructions that one line gives as data.
    violations = [
        one
        for one in violations
        if one.remedy and not one.rule.advisory and (origin := graph.program.origin(one.position)) and not origin.offset
    ]
    return without_needless(graph, without_covered(graph, violations))


def _insert(sites: Sites, violations: list[Violation], edits: Edits) -> None:
    """Just before the instruction, at the innermost line all of whose expansions need it."""
    gaps = {one.position: sites.gaps_on([one.position]) for one in violations}
    needy = {gap for own in gaps.values() for gap in own}
    spare = cache(lambda site: sum(gap not in needy for gap in site.gaps))
    served: set[Gap] = set()
    for one in violations:
        assert isinstance(one.remedy, Insert)
        if one.remedy.is_after:
            edits.at(sites.origin(one.position), one.rule.name).after = list(one.remedy.instructions)
        elif served.isdisjoint(gaps[one.position]):
            site = min(sites.choices(sites.before(one.position), gaps[one.position]), key=spare)
            edits.at(site.origin, one.rule.name).before = list(one.remedy.instructions)
            served.update(site.gaps)


def _replace(sites: Sites, violations: list[Violation], edits: Edits) -> None:
    """Not in a macro, whose other uses may be right as they are."""
    for one in violations:
        assert isinstance(one.remedy, Replace)
        origin = sites.origin(one.position)
        if all(use.is_include for use in origin.uses) and not sites.draft.statement(origin).startswith("."):
            edits.at(origin, one.rule.name).statement = one.remedy.instructions[0].partition(" ;")[0]
