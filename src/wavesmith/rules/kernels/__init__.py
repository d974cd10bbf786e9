"""Descriptors, metadata and control flow."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.rules.kernels import control, resources
from wavesmith.rules.rule import Violation

RULES = (*control.RULES, *resources.RULES)


def check(graph: Graph) -> Iterator[Violation]:
    yield from control.check(graph)
    yield from resources.check(graph)
