"""Words the clashes in LDS."""

from __future__ import annotations

from collections.abc import Container, Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.lds.footprints import describe
from wavesmith.isa import traits
from wavesmith.rules.lds import pages
from wavesmith.rules.lds.events import Events, Kind
from wavesmith.rules.lds.overlaps import Clash, Overlaps
from wavesmith.rules.lds.transit import worst_that_can_happen
from wavesmith.rules.rule import Rule, Violation, wait_for

_AT_USE = {Kind.LOAD_TO_LDS: pages.READ, Kind.STORE_FROM_LDS: pages.WRITE}
_AT_BARRIER = {
    Kind.LOAD_TO_LDS: pages.LOAD_AT_BARRIER,
    Kind.STORE_FROM_LDS: pages.READ_AT_BARRIER,
    Kind.WRITE: pages.WRITE_AT_BARRIER,
    Kind.READ: pages.READ_AT_BARRIER,
}
# What it is called, what it does, and what comes too early for it.
_WORDS = {
    Kind.LOAD_TO_LDS: ("a load to LDS", "writes LDS", "read"),
    Kind.STORE_FROM_LDS: ("a store from LDS", "reads LDS", "overwrite"),
    Kind.WRITE: ("an LDS write", "writes LDS", "read"),
    Kind.READ: ("an LDS read", "reads LDS", "overwrite"),
}


def violations(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    rules = [*_AT_USE.items(), *(_AT_BARRIER.items() if graph.traits & traits.BARRIER else ())]
    events = Events(graph, {kind for kind, rule in rules if rule.name in selected})
    if not events.producers:
        return
    clashes = worst_that_can_happen(graph, events, Overlaps(graph, events).clashes())
    reported: set[tuple[str, int, int]] = set()
    for clash in sorted(clashes, key=lambda one: (one.rank, len(one.branches), -one.producer)):
        position, is_at_use, kind, queue = clash.place
        rule = (_AT_USE if is_at_use else _AT_BARRIER)[kind]
        if (rule.name, position, queue) not in reported:
            reported.add((rule.name, position, queue))
            yield _violation(graph, rule, clash, events.queues[queue].counter)


def _violation(graph: Graph, rule: Rule, clash: Clash, counter: str) -> Violation:
    program, (name, action, verb) = graph.program, _WORDS[clash.place.kind]
    does = f"may {verb} those bytes (an address is not known)"
    if clash.footprints:
        own, used = clash.footprints
        does = (
            f"{verb}s {describe(own.whole & used.whole if clash.place.is_at_use else own.shared_between_waves(used))}"
        )
    if clash.user is None:
        note = "the code that follows is not in this file"
    elif clash.place.is_at_use:
        note = does
    else:
        origin = program.origin(clash.user)
        where = f"line {origin.line}" if origin else f"{program.addresses[clash.user]:#x}"
        note = f"after it, at {where}, another wave {does}"
    return Violation(
        rule,
        clash.place.position,
        f"{name} may still be in flight here; it needs {counter}({clash.most})",
        note,
        clash.producer,
        action,
        needed=clash.most,
        branches=clash.branches,
        remedy=wait_for({counter: clash.most}, program.target),
    )
