"""The unknowns that count the rounds of a loop."""

from __future__ import annotations

from wavesmith.analysis.values.contents import Contents
from wavesmith.analysis.values.terms import Kind, Term

_STEPS = (Kind.OFFSET, Kind.ADD, Kind.SUBTRACT)


def counters_in(contents: Contents) -> frozenset[int]:
    """Those at the head of a loop that the loop adds to. One that it also sets to a constant is a stage instead."""
    view = contents.view
    stepped: set[Term] = set()  # the merges within a loop that a sum flows into, and no constant
    counters: set[int] = set()
    for is_last_round in (False, True):
        for block in view.blocks:
            is_head, rank = block in view.loop_heads, view.ranks[block]
            earlier = [one for one in view.predecessors[block] if not is_head or view.ranks[one] >= rank]
            for bit, merged in contents.merged[block].items():
                incoming = [contents.leaving[one][bit] for one in earlier]
                is_reset = any(term.kind is Kind.CONSTANT for term in incoming)
                if not is_reset and any(term.kind in _STEPS or term in stepped for term in incoming):
                    stepped.add(merged)
                    if is_head and is_last_round:
                        counters |= merged.unknowns
    return frozenset(counters)
