"""Registers and LDS that are used while an operation on them may be in flight."""

from __future__ import annotations

from collections.abc import Container, Iterator

from wavesmith.analysis.expert import expert_modes
from wavesmith.analysis.graph import Graph
from wavesmith.isa import registers
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Violation, wait_for
from wavesmith.rules.waits import pages
from wavesmith.rules.waits.effects import LDS, LDS_SOURCE, effects_for
from wavesmith.rules.waits.pages import RULES
from wavesmith.rules.waits.paths import Judge
from wavesmith.rules.waits.scan import Early, early_uses

__all__ = ["RULES", "check"]


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    target, expert = graph.program.target, expert_modes(graph)
    effects = effects_for(target.processor, target.may_replay and target.has(Feature.REPLAY_COUNTER), bool(expert))
    judge = Judge(graph, effects)
    for early in early_uses(graph, effects):
        if (
            early.rule in pages.EXPERT
            and expert
            and not (any(expert.at(early.position)) and any(expert.at(early.producer)))
        ):
            continue
        yield _violation(graph, early._replace(rule=judge.rule_for(early)))


def _violation(graph: Graph, early: Early) -> Violation:
    program, queue = graph.program, early.queue
    consumer, producer = program.instructions[early.position], program.instructions[early.producer]
    needs = f"it needs {queue.counter}({early.most})"
    if early.shared in (LDS, LDS_SOURCE):
        kind, produces = ("load to", "writes LDS") if early.shared == LDS else ("store from", "reads LDS")
        message, note, shared = f"a {kind} LDS may still be in flight here; {needs}", "", 0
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
    remedy = wait_for({queue.counter: early.most}, program.target)
    return Violation(
        early.rule, early.position, message, note, early.producer, produces, shared, None, early.most, branches, remedy
    )
