"""Padding and waits beyond what the other rules need. `relax` applies the same savings."""

from __future__ import annotations

from collections.abc import Container, Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.isa import traits
from wavesmith.rules.rule import Doubt, Remove, Replace, Rule, Violation

_SOURCE = "The distances and counters of the hazard/ and wait/ rules, warnings included."
PADDING = Rule(
    "perf/needless-padding",
    "An s_nop or v_nop gives more distance than any rule needs",
    """It costs issue slots each time that it runs. `relax` makes the change. Padding that is there for alignment or
    for pacing looks the same, and an ignore comment keeps it.""",
    _SOURCE,
    Doubt.HARMLESS,
    is_tuning=True,
)
WAIT = Rule(
    "perf/needless-wait",
    "A wait is stronger than any rule needs",
    """It may stall the wave for an operation that nothing uses yet. `relax` makes the change. What is finished before a
    barrier, an atomic, a cache operation, a message or a call stays so, and waits for stores and for loads to LDS
    stay.""",
    _SOURCE,
    Doubt.HARMLESS,
    is_tuning=True,
)
RULES = (PADDING, WAIT)


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    from wavesmith.rules.perf.savings import savings_in

    for line, new, is_in_loop in savings_in(graph) if graph.traces is None else ():
        old = graph.program.instructions[line[0]]
        rule = WAIT if old.traits & traits.WAIT else PADDING
        what = "wait" if rule is WAIT else "padding"
        message = f"no rule needs this {what}" if new is None else f"no rule needs more than `{new}` here"
        message += ", in a loop" * is_in_loop
        yield Violation(rule, line[0], message, remedy=Remove() if new is None else Replace((str(new),)))
