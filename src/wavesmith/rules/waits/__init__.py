"""Registers that are used while an operation on them may be in flight."""

from __future__ import annotations

from collections.abc import Container, Iterator

from wavesmith.analysis.expert import expert_modes
from wavesmith.analysis.graph import Graph
from wavesmith.analysis.paths import can_run
from wavesmith.isa import registers, traits
from wavesmith.isa.counters import Guards, Queue
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Rule, Violation, wait_for
from wavesmith.rules.selection import any_selected
from wavesmith.rules.waits import pages, translation
from wavesmith.rules.waits.effects import effects_for
from wavesmith.rules.waits.flights import Early
from wavesmith.rules.waits.paths import Crossings
from wavesmith.rules.waits.scan import Scan

__all__ = ["RULES", "check"]

RULES = (*pages.RULES, translation.UNTRANSLATED)
_BY_GUARDS = {
    Guards.SOURCES: pages.SOURCE,
    Guards.FLAT_RESULTS: pages.FLAT,
    Guards.UNREAD_SOURCES: pages.UNREAD_SOURCE,
    Guards.REPLAY_SOURCES: pages.REPLAY_SOURCE,
    Guards.ALU_OPERANDS: pages.UNFINISHED_VALU,
}


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    if translation.UNTRANSLATED.name in selected:
        yield from translation.check(graph)
    target = graph.program.target
    expert = expert_modes(graph) if any_selected(pages.EXPERT, selected) else None
    may_replay = target.may_replay and target.has(Feature.REPLAY_COUNTER) and pages.REPLAY_SOURCE.name in selected
    effects = effects_for(target.processor, may_replay, bool(expert))
    scan = Scan(graph, effects)
    crossings = Crossings(graph, effects, scan)
    search = crossings.search()
    taken = search.faults(crossings.early_on, lambda early: _certain_rule(graph, early).doubt is None)
    taken += [early for early in scan.early if can_run(graph, early.position)]
    if (traces := graph.traces) is not None:
        taken = [
            one for one in taken if one.queue.guards is not Guards.FLAT_RESULTS or one.producer in traces.flat_in_lds
        ]

    # Each instruction gets the one wait that it needs most, for each queue and rule.
    worst: dict[tuple[int, Queue], dict[Rule, Early]] = {}
    for early in sorted(taken, key=lambda one: (one.most, len(one.branches), -one.producer)):
        rule = _rule_for(graph, early)
        is_off = (
            rule in pages.EXPERT and expert and not (any(expert.at(early.position)) and any(expert.at(early.producer)))
        )
        if not is_off and rule.name in selected:
            own = worst.setdefault((early.position, early.queue), {})
            if not (rule in pages.SAME_FAULT and any(one in own for one in pages.SAME_FAULT[rule])):
                own.setdefault(rule, early)
    for own in worst.values():
        yield from (_violation(graph, rule, early) for rule, early in own.items())
    if pages.UNTAKEN_PATH.name in selected:
        done = {(early.position, early.queue) for early in taken}
        on_any_path = [early for trail in search.on_any_path for early in crossings.early_on(trail)]
        for early in sorted([*on_any_path, *scan.early], key=lambda one: one.most):
            if (early.position, early.queue) not in done and _certain_rule(graph, early) in (pages.READ, pages.WRITE):
                done.add((early.position, early.queue))
                yield _violation(graph, pages.UNTAKEN_PATH, early)


def _certain_rule(graph: Graph, early: Early) -> Rule:
    """Whatever the time between the two is."""
    second = graph.program.instructions[early.position]
    rule = _BY_GUARDS.get(early.queue.guards)
    if rule is None or (rule is pages.FLAT and graph.traces is not None):  # a launch has seen the address
        return pages.READ if early.shared & second.reads else pages.WRITE
    return rule


def _rule_for(graph: Graph, early: Early) -> Rule:
    rule, instructions = _certain_rule(graph, early), graph.program.instructions
    first, second = instructions[early.producer], instructions[early.position]
    is_distant = 0 < pages.horizon_of(early.queue) <= early.time
    if rule is pages.UNFINISHED_VALU:
        if first.traits & traits.WMMA and not first.writes & early.shared:
            return pages.LOAD_INTO_WMMA_SOURCE
        return pages.DISTANT_VALU if is_distant or second.traits & traits.PREFETCH else rule
    return pages.DISTANT_LDS if is_distant and rule in (pages.READ, pages.WRITE) else rule


def _violation(graph: Graph, rule: Rule, early: Early) -> Violation:
    program, queue = graph.program, early.queue
    consumer, producer = program.instructions[early.position], program.instructions[early.producer]
    needs = f"it needs {queue.counter}({early.most})"
    shared, names = early.shared, registers.describe(early.shared)
    is_result = bool(producer.writes & shared)
    reads = is_result and consumer.reads & shared
    message = (
        f"{names} is {'read' if reads else 'overwritten'} while the {queue.noun} that "
        f"{'writes' if is_result else 'reads'} it may be in flight; {needs}"
    )
    note = f"{'reads' if reads else 'writes'} {names}"
    produces = f"writes {registers.describe(producer.writes)}" if is_result else f"reads {names}"
    remedy, instead_of = wait_for({queue.counter: early.most}, program.target), None
    if rule in (pages.DISTANT_LDS, pages.DISTANT_VALU):
        instead_of = _certain_rule(graph, early)
        if (horizon := pages.horizon_of(queue)) <= early.time:
            message += f", though at least {horizon} wait states lie between the two"
    return Violation(
        rule, early.position, message, note, early.producer, produces, shared, None, early.most, early.branches, remedy,
        instead_of=instead_of,
    )  # fmt: skip
