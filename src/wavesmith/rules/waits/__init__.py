"""Registers and LDS that are used while an operation on them may be in flight."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.codec import codec_for
from wavesmith.codec.waits import waits_for
from wavesmith.isa import registers
from wavesmith.rules.rule import Violation, Wait
from wavesmith.rules.waits.effects import LDS
from wavesmith.rules.waits.pages import RULES
from wavesmith.rules.waits.paths import Judge
from wavesmith.rules.waits.scan import Early, early_uses

__all__ = ["RULES", "check"]


def check(graph: Graph) -> Iterator[Violation]:
    judge = Judge(graph)
    return (_violation(graph, early._replace(rule=judge.rule_for(early))) for early in early_uses(graph))


def _violation(graph: Graph, early: Early) -> Violation:
    program, queue = graph.program, early.queue
    consumer, producer = program.instructions[early.position], program.instructions[early.producer]
    counts = {queue.counter: early.most}
    remedy = Wait(counts, tuple(map(str, waits_for(counts, codec_for(program.target)))))
    needs = f"it needs {queue.counter}({early.most})"
    if early.shared & LDS:
        message, note, produces, shared = f"a load to LDS may still be in flight here; {needs}", "", "writes LDS", 0
    else:
        shared, names = early.shared, registers.describe(early.shared)
        is_result = bool(producer.writes & shared)
        reads = is_result and consumer.reads & shared
        message = (
            f"{names} is {'read' if reads else 'overwritten'} while the {queue.noun} that "
            f"{'writes' if is_result else 'reads'} it may be in flight; {needs}"
        )
        note = f"{'reads' if reads else 'writes'} {names}"
        produces = f"writes {registers.describe(producer.writes)}" if is_result else f"reads {names}"
    branches = graph.branches_between(early.producer, early.position)
    return Violation(
        early.rule, early.position, message, note, early.producer, produces, shared, None, early.most, branches, remedy
    )
