"""Plans waits for counters so that the assembled code has the fewest drains, and writes them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from wavesmith.codec import codec_for
from wavesmith.codec.waits import counts_of, tightened, waits_for
from wavesmith.isa import traits
from wavesmith.passes.edits import Edits
from wavesmith.passes.sites import LONGEST_PATH, Gap, Site, Sites, path_of
from wavesmith.rules import Violation, Wait
from wavesmith.rules.waits import pages
from wavesmith.rules.waits.needless import counts_ahead

_SYMBOLIC = re.compile(r"\\|\(\s*[^\d\s]|\d\s*[-+*/]|^\w+\s+[A-Za-z_.][\w.]*(?![\w.(])")
_PASSABLE = traits.WAIT | traits.NOP | traits.DELAY


def add_waits(sites: Sites, violations: list[Violation], edits: Edits) -> None:
    needs = [_Need(sites, one, counter, count) for one in violations for counter, count in _lacking(sites, one)]
    plan = _Plan(sites, needs)
    tightest: dict[Site, dict[str, int]] = {}
    for site, counts in plan.counts.items():
        _write(sites, site, counts, ", ".join(plan.reasons[site]), tightest, edits)


def _lacking(sites: Sites, violation: Violation) -> Iterator[tuple[str, int]]:
    """The counts of its remedy that the waits just before the instruction do not have already."""
    assert isinstance(violation.remedy, Wait)
    graph, counts = sites.graph, violation.remedy.counts
    layout = codec_for(graph.program.target).layout
    for earlier in range(violation.position - 1, graph.block_of(violation.position).start - 1, -1):
        if not (instruction := graph.program.instructions[earlier]).traits & _PASSABLE:
            break
        present = counts_of(instruction, layout)
        counts = {name: count for name, count in counts.items() if count < present.get(name, count + 1)}
    yield from counts.items()


class _Need:
    """One counter of one violation."""

    def __init__(self, sites: Sites, violation: Violation, counter: str, count: int) -> None:
        self.counter, self.count, self.reason = counter, count, violation.rule.name
        self.usual, self.is_met = sites.before(violation.position), False
        # The gaps where a wait would do, the last first, and the count that it needs there.
        self.window = dict.fromkeys(sites.gaps_on([violation.position]), count)
        if len(self.usual.gaps) > 1 and violation.rule in pages.RULES:
            path = _way_to(sites, violation)
            between = path[-2:0:-1]
            counts = dict(zip(between, counts_ahead(sites.graph, violation, between), strict=True))
            for gap in sites.gaps_on(path):
                self.window.setdefault(gap, counts.get(gap.position, count))


def _way_to(sites: Sites, violation: Violation) -> list[int]:
    """The path from the producer or, if that is long, its last straight stretch."""
    path, position = path_of(sites.graph, violation), violation.position
    start = max(sites.graph.block_of(position).start, position - LONGEST_PATH)
    if violation.producer is not None and violation.producer < position:
        start = max(start, violation.producer)
    return path if len(path) > 1 else list(range(start, position + 1))


class _Plan:
    """Greedy, with the lowest counts first, since a wait that has to go in a body may serve its other uses."""

    def __init__(self, sites: Sites, needs: list[_Need]) -> None:
        self._sites = sites
        self.counts: dict[Site, dict[str, int]] = {}
        self.reasons: dict[Site, dict[str, None]] = {}
        self._prices: dict[tuple[Site, str, int], tuple[int, int]] = {}
        self._through: dict[tuple[Gap, str], list[_Need]] = {}
        for need in needs:
            for gap in need.window:
                self._through.setdefault((gap, need.counter), []).append(need)
        for need in sorted(needs, key=lambda one: one.count):
            if not need.is_met:
                self._add(need, *self._cheapest(need))

    def _cheapest(self, need: _Need) -> tuple[Site, int]:
        counts = {need.usual: need.count}
        for gap, count in need.window.items() if len(need.usual.gaps) > 1 else ():
            for site in self._sites.usable_at(gap):
                counts.setdefault(site, count)

        def price(site: Site) -> tuple[int, int]:
            drains, misfits = self._price(site, need.counter, max(counts[site], 0))
            # What such a wait leaves in flight may need a drain of its own.
            return drains + (counts[site] < 0), misfits

        best = min(counts, key=price)
        return best, max(counts[best], 0)

    def _price(self, site: Site, counter: str, count: int) -> tuple[int, int]:
        """The drains that the same code written out would not have, and the expansions that need no such wait."""
        if (key := (site, counter, count)) not in self._prices:
            served = [(gap, need) for gap in site.gaps for need in self._served(gap, counter, count)]
            drains = len(site.gaps) - len({need for _, need in served if not need.count}) if not count else 0
            fitting = {need: gap for gap, need in served if max(need.window[gap], 0) == count}
            self._prices[key] = max(drains, 0), len(site.gaps) - len(set(fitting.values()))
        return self._prices[key]

    def _served(self, gap: Gap, counter: str, count: int) -> list[_Need]:
        needs = self._through.get((gap, counter), ())
        return [need for need in needs if not need.is_met and count <= max(need.window[gap], 0)]

    def _add(self, need: _Need, site: Site, count: int) -> None:
        counts = self.counts.setdefault(site, {})
        counts[need.counter] = min(count, counts.get(need.counter, count))
        for one in [need, *(other for gap in site.gaps for other in self._served(gap, need.counter, count))]:
            one.is_met = True
            self.reasons.setdefault(site, {})[one.reason] = None


def _write(
    sites: Sites, site: Site, counts: dict[str, int], reason: str, tightest: dict[Site, dict[str, int]], edits: Edits
) -> None:
    """A wait that is in the right place already is tightened. `tightest` holds what other sites have asked of it."""
    program = sites.graph.program
    codec = codec_for(program.target)
    for line in sites.neighbours(site, _PASSABLE):
        instruction, text = program.instructions[line.gaps[0].position], sites.draft.statement(line.origin)
        own = counts.keys() & codec.layout.waits.get(instruction.opcode.base, {}).keys()
        if own and text.lower().startswith("s_") and not _SYMBOLIC.search(text):
            lowest = tightest.setdefault(line, {})
            lowest |= {name: min(counts[name], lowest.get(name, counts[name])) for name in own}
            edits.at(line.origin, reason).statement = str(tightened(instruction, lowest, codec))
            counts = {name: count for name, count in counts.items() if name not in own}
    if counts:
        edit = edits.at(site.origin, reason)
        (edit.after if site.is_after else edit.before).extend(map(str, waits_for(counts, codec)))
