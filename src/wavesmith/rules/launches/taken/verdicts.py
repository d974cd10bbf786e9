"""Runs the rules on a layout, and says of each violation which wave had it and how often."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.paths.replay import Sightings, pair_of
from wavesmith.isa.targets import Target
from wavesmith.machine.faults import Witness
from wavesmith.rules import hazards, waits
from wavesmith.rules.launches.taken.layout import Layout
from wavesmith.rules.rule import Violation, Wait, wait_for
from wavesmith.rules.waits.pages import REPLAY_SOURCE, UNTAKEN_PATH
from wavesmith.rules.waits.translation import UNTRANSLATED

_Key = tuple[str, int, tuple[str, ...]]  # a rule, a position, and the counters to wait for


def rules_for(target: Target) -> frozenset[str]:
    """A launch does not settle routine warnings, nor whether XNACK is on, so it leaves those to `check`."""
    left_out = [UNTAKEN_PATH] if target.xnack else [UNTAKEN_PATH, REPLAY_SOURCE, UNTRANSLATED]
    return frozenset(rule.name for rule in (*waits.RULES, *hazards.RULES) if not rule.routine and rule not in left_out)


class Verdicts:
    """An instruction may lie in several blocks. The violation that lacks the most stands for all of them."""

    def __init__(self, target: Target) -> None:
        self._target, self._rules = target, rules_for(target)
        self._worst: dict[_Key, tuple[Violation, Witness]] = {}
        self._counts: Counter[_Key] = Counter()

    def add(self, layout: Layout, witnesses: list[Witness]) -> None:
        """`witnesses` has a wave for each trace."""
        graph, origins = layout.graph(), layout.origins
        found = [one for family in (waits, hazards) for one in family.check(graph, self._rules)]
        visits = layout.visits() if found else {}
        for one in found:
            if one.rule.name in self._rules and (position := origins[one.position]) is not None:
                trace, count = _sighting(graph, one) or visits[graph.block_of(one.position).start]
                producer = None if one.producer is None else origins[one.producer]
                branches = tuple(at for branch in one.branches if (at := origins[branch]) is not None)
                key = one.rule.name, position, tuple(one.remedy.counts) if isinstance(one.remedy, Wait) else ()
                self._counts[key] += count
                if key not in self._worst or _mildness(one) < _mildness(self._worst[key][0]):
                    placed = one._replace(position=position, producer=producer, branches=branches)
                    self._worst[key] = placed, witnesses[trace]

    def found(self) -> Iterator[tuple[Violation, Witness, int]]:
        """One for each rule and pair. Where a producer counts on two counters, the remedy waits for both."""
        merged: dict[tuple[str, int, int | None], tuple[Violation, Witness, int]] = {}
        for key, (one, witness) in self._worst.items():
            pair = one.rule.name, one.position, one.producer
            first, witness, count = merged.get(pair, (one, witness, 0))
            if first is not one and isinstance(first.remedy, Wait) and isinstance(one.remedy, Wait):
                first = first._replace(remedy=wait_for(first.remedy.counts | one.remedy.counts, self._target))
            merged[pair] = first, witness, max(count, self._counts[key])
        return iter(merged.values())


def _mildness(violation: Violation) -> tuple[int, int]:
    needed = violation.needed or 0
    return needed if violation.found is None else violation.found - needed, len(violation.branches)


def _sighting(graph: Graph, violation: Violation) -> tuple[int, int] | None:
    """Its trace and count. None if it happens whenever its block runs."""
    sightings, pair = graph.derived(Sightings), (violation.position, violation.producer)
    # A rule that has a distance is about two instructions and what lies between them.
    if pair not in sightings.traces or (violation.needed is not None and not violation.branches):
        return None
    traces = sightings.traces[pair]
    return traces.get(violation.branches, min(traces.values())), sightings.counts[pair_of(graph, violation)]
