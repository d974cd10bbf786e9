"""Plans wait states so that the assembled code has the fewest, and writes them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container
from functools import cached_property
from itertools import pairwise

from wavesmith.analysis.graph import CONTROL, Block
from wavesmith.codec.instruction import LONGEST_NOP
from wavesmith.isa import traits
from wavesmith.passes.edits import Edits
from wavesmith.passes.sites import Gap, Site, Sites, path_of
from wavesmith.rules import Pad, Violation
from wavesmith.rules.hazards import check_rows
from wavesmith.rules.rule import Filler

_PLAIN_NOP = re.compile(r"(s_nop\s+)(0x[0-9a-f]|[0-9]|1[0-5])", re.IGNORECASE)
_LARGEST_CLUSTER = 32  # bounds the work of pricing a site


def add_padding(sites: Sites, violations: list[Violation], rules: Container[str], edits: Edits) -> None:
    """A v_nop is a wait state too, so those get a round of their own first."""
    for filler in (Filler.VECTOR_NOP, Filler.SCALAR_NOP):
        if own := [one for one in violations if isinstance(one.remedy, Pad) and one.remedy.filler is filler]:
            plan = _Plan(sites, [_Need(sites, one) for one in own], rules)
            _write(sites, plan, Pad(0, filler), edits)
            return


class _Need:
    def __init__(self, sites: Sites, violation: Violation) -> None:
        assert isinstance(violation.remedy, Pad)
        path = path_of(sites.graph, violation)
        self.violation, self.gaps, self.arm = violation, sites.gaps_on(path), _arm(sites, path)
        self.missing = self.wait_states = violation.remedy.wait_states  # below 0 where the plan gives more


def _arm(sites: Sites, path: list[int]) -> tuple[Block, Block] | None:
    """The last edge into a join on the path, if the block before it leads nowhere else."""
    graph = sites.graph
    for before, after in reversed(list(pairwise(path))):
        block, join = graph.block_of(before), graph.block_of(after)
        if after == join.start and len(graph.predecessors.get(join, ())) > 1:
            origin = sites.origin(before)
            is_plain = origin.uses == sites.origin(path[-1]).uses and not sites.draft.statement(origin).startswith(".")
            return (block, join) if block.successors == [join] and is_plain else None
    return None


class _Plan:
    """Greedy. Where a line has several expansions, each wait state goes where the least of it is wasted."""

    def __init__(self, sites: Sites, needs: list[_Need], rules: Container[str]) -> None:
        self._sites, self.needs = sites, needs
        self.amounts: Counter[Site] = Counter()
        self.reasons: dict[Site, dict[str, None]] = {}
        self._yields: dict[Site, float] = {}  # as last computed. They fall as the plan grows
        self._through: dict[Gap, list[_Need]] = {}
        for need in needs:
            for gap in need.gaps:
                self._through.setdefault(gap, []).append(need)
        common = self._needed_on_other_paths(rules)
        for need in needs:
            position = need.violation.position
            if need.arm:
                last = need.arm[0].end - 1
                is_jump = sites.graph.program.instructions[last].traits & CONTROL
                own = min(need.missing, need.wait_states - common.get(position, 0))
                self._place(need, sites.before(last) if is_jump else sites.after(last), own)
            self._place(need, sites.before(position), need.missing)
        if any(len(site.gaps) > 1 for site in self.amounts):
            self._take_back_surplus()

    def _needed_on_other_paths(self, rules: Container[str]) -> dict[int, int]:
        arms, needed = {need.arm for need in self.needs if need.arm}, dict[int, int]()
        for one in check_rows(self._sites.graph, rules, severed=arms) if arms else ():
            if isinstance(one.remedy, Pad):
                needed[one.position] = max(needed.get(one.position, 0), one.remedy.wait_states)
        return needed

    def _place(self, need: _Need, usual: Site, amount: int) -> None:
        choices = self._sites.choices(usual, need.gaps) if amount > 0 and len(usual.gaps) > 1 else None
        while amount > 0:
            site, step = (self._cheapest(choices), 1) if choices else (usual, amount)
            missing = need.missing
            self._add(site, step)
            self.reasons.setdefault(site, {})[need.violation.rule.name] = None
            amount -= max(step, missing - need.missing)

    def _add(self, site: Site, amount: int) -> None:
        self.amounts[site] += amount
        for need, times in self._served_by(site).items():
            need.missing -= amount * times

    def _served_by(self, site: Site) -> Counter[_Need]:
        return Counter(need for gap in site.gaps for need in self._through.get(gap, ()))

    def _cheapest(self, choices: list[Site]) -> Site:
        fresh: set[Site] = set()
        while (best := max(choices, key=lambda site: self._yields.get(site, 1))) not in fresh:
            self._yields[best] = self._yield(best)
            fresh.add(best)
        return best

    def _yield(self, site: Site) -> float:
        """The share of a wait state here that the same code, written out, would need too."""
        served = self._served_by(site)
        clusters = {id(cluster): cluster for cluster in map(self._clusters.__getitem__, served)}.values()
        saved = sum(_written_out(cluster, Counter()) - _written_out(cluster, served) for cluster in clusters)
        # Of two sites that save nothing, the one with fewer expansions is the cheaper.
        return min(max(saved, 0.01) / len(site.gaps), 1)

    @cached_property
    def _clusters(self) -> dict[_Need, list[_Need]]:
        """Runs of needs whose paths overlap, so that padding for one counts for others."""
        runs: list[list[_Need]] = []
        for need in self.needs:
            run, start = [need], min(gap.position for gap in need.gaps)
            while runs and runs[-1][-1].violation.position >= start and len(runs[-1]) + len(run) <= _LARGEST_CLUSTER:
                run = runs.pop() + run
            runs.append(run)
        return {need: run for run in runs for need in run}

    def _take_back_surplus(self) -> None:
        """Padding that a body had to get may make earlier padding needless."""
        for site in sorted(self.amounts, key=lambda one: len(one.gaps)):
            surplus = min((-need.missing // times for need, times in self._served_by(site).items()), default=0)
            self._add(site, -min(max(surplus, 0), self.amounts[site]))


def _written_out(needs: list[_Need], given: Counter[_Need]) -> int:
    """The wait states that are left to insert if each instruction could be padded by itself."""
    added: dict[Gap, int] = {}
    for need in needs:
        if (missing := need.missing - given[need]) > 0:
            missing -= sum(amount for gap, amount in added.items() if gap in need.gaps)
            if missing > 0:
                added[need.gaps[0]] = added.get(need.gaps[0], 0) + missing
    return sum(added.values())


def _write(sites: Sites, plan: _Plan, kind: Pad, edits: Edits) -> None:
    """An s_nop that is in the right place already is widened as far as it goes."""
    producers = {need.violation.producer for need in plan.needs}
    for site, amount in plan.amounts.items():
        reason = ", ".join(plan.reasons[site])
        for nop in sites.neighbours(site, traits.NOP | traits.WAIT) if kind.filler is Filler.SCALAR_NOP else ():
            earlier = edits.get(nop.origin[:2])
            text = earlier.statement if earlier else None
            plain = _PLAIN_NOP.fullmatch(text if isinstance(text, str) else sites.draft.statement(nop.origin))
            is_free = nop.gaps[0].position not in producers
            if plain and is_free and (added := min(amount, LONGEST_NOP - 1 - int(plain[2], 0))):
                spell = hex if "x" in plain[2].lower() else str
                edits.at(nop.origin, reason).statement = plain[1] + spell(int(plain[2], 0) + added)
                amount -= added
        if lines := kind._replace(wait_states=amount).instructions:
            edit = edits.at(site.origin, reason)
            (edit.after if site.is_after else edit.before).extend(lines)
