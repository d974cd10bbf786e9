"""Finds the places of the few instructions that a rule objects to. Equal instructions are judged once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction

Verdict = TypeVar("Verdict")


def judged(graph: Graph, wanted: int, judge: Callable[[Instruction], Verdict | None]) -> Iterator[tuple[int, Verdict]]:
    """The positions in the code, and not in its padding, of the instructions with a wanted trait and a verdict."""
    verdicts = {one: verdict for one in graph.distinct_with(wanted) if (verdict := judge(one))}
    blocks = set(graph.blocks) if verdicts else ()
    for position in graph.positions_of(verdicts):
        if graph.block_of(position) in blocks:
            yield position, verdicts[graph.program.instructions[position]]
