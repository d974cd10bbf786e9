"""LDS that is used while an operation on the same bytes may be in flight, in this wave or in another."""

from __future__ import annotations

from collections.abc import Container, Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.isa import traits
from wavesmith.rules.lds.pages import RULES
from wavesmith.rules.rule import Violation

__all__ = ["RULES", "check"]


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    if graph.traits & traits.LDS_DMA or (graph.traits & traits.BARRIER and graph.traits & traits.DS):
        from wavesmith.rules.lds.violations import violations

        yield from violations(graph, selected)
