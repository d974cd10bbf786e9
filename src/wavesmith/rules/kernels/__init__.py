"""Descriptors, metadata and control flow."""

from __future__ import annotations

from collections.abc import Container, Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.rules.kernels import arguments, control, deallocation, errata, loading, padding, resources, segments
from wavesmith.rules.rule import Violation
from wavesmith.rules.selection import any_selected

_MODULES = (control, resources, loading, arguments, segments, deallocation, padding, errata)
RULES = tuple(rule for module in _MODULES for rule in module.RULES)


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    for module in _MODULES:
        if any_selected(module.RULES, selected):
            yield from module.check(graph)
