"""Checks that yield violations with remedies."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable
from operator import attrgetter

from wavesmith.analysis.graph import Graph
from wavesmith.program import Program
from wavesmith.rules import (
    banks,
    comments,
    encodings,
    hazards,
    kernels,
    launches,
    lds,
    perf,
    restrictions,
    sync,
    values,
    waits,
)
from wavesmith.rules.rule import Insert, Pad, Remedy, Remove, Replace, Rule, Severity, Violation, Wait
from wavesmith.rules.selection import any_selected, choose, is_silenced, names

__all__ = [
    "RULES",
    "Insert",
    "Pad",
    "Remedy",
    "Remove",
    "Replace",
    "Rule",
    "Severity",
    "Violation",
    "Wait",
    "check_graph",
    "chosen_rules",
    "unasked_routine_rules",
]

_FAMILIES = (encodings, restrictions, kernels, banks, waits, lds, sync, hazards, values, perf)
RULES: dict[str, Rule] = {rule.name: rule for family in (comments, *_FAMILIES, launches) for rule in family.RULES}


def chosen_rules(select: Iterable[str] = (), ignore: Iterable[str] = (), warnings: bool = True) -> frozenset[str]:
    return frozenset(name for name in choose(RULES, select, ignore) if warnings or RULES[name].severity == "error")


def unasked_routine_rules(select: Collection[str]) -> frozenset[str]:
    """The routine warnings that `select` does not name one by one."""
    routine = [rule for rule in RULES.values() if rule.routine]
    return frozenset(rule.name for rule in routine if not any(names(pattern, rule) for pattern in select))


def check_graph(graph: Graph, selected: Container[str]) -> list[Violation]:
    """The violations of the selected rules that no comment silences, ordered by position."""
    program: Program = graph.program
    families = [family for family in _FAMILIES if any_selected(family.RULES, selected)]
    # A family skips what it can, and may still yield other rules that share a scan with a selected one.
    found = [one for family in families for one in family.check(graph, selected) if one.rule.name in selected]
    if program.origin_at:
        found += [one for one in comments.check(program, RULES) if one.rule.name in selected]
        found = [one for one in found if not is_silenced(one, program)]
    return sorted(found, key=attrgetter("position"))
