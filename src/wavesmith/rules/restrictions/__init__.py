"""What one instruction or one clause may be, beyond what an assembler refuses."""

from __future__ import annotations

from collections.abc import Container, Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.rules.restrictions import clauses, duals, errata, operands, overlaps
from wavesmith.rules.rule import Violation
from wavesmith.rules.selection import any_selected

_MODULES = (clauses, duals, errata, operands, overlaps)
RULES = tuple(rule for module in _MODULES for rule in module.RULES)


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    for module in _MODULES:
        if graph.traits & module.TRAITS and any_selected(module.RULES, selected):
            yield from module.check(graph)
