"""The lines beside which a repair can be written, and where in the code each of them would put it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from wavesmith.analysis.graph import CONTROL, Graph
from wavesmith.isa import traits
from wavesmith.passes.draft import Draft
from wavesmith.passes.schedule import anchor_of
from wavesmith.program import Origin
from wavesmith.rules import Violation
from wavesmith.source.text import SourceFile, SourceLine, origin_of

LONGEST_PATH = 256
# A blank, an assignment or a directive that can bring in no label.
_UNLABELLED = re.compile(r"|(?!\.include)\.[^:]*|[^:\s]+\s*=[^:]*")


class Gap(NamedTuple):
    """The room before an instruction."""

    position: int
    is_after_labels: bool = True  # so that a jump to the instruction runs what is put here


class Site:
    """Before a line, or after it. A line of a body stands for a gap in each of its expansions."""

    def __init__(self, place: SourceLine, is_after: bool) -> None:
        self._place, self.is_after = place, is_after
        self.gaps: list[Gap] = []

    @cached_property
    def origin(self) -> Origin:
        return origin_of(self._place)


class Sites:
    def __init__(self, draft: Draft, graph: Graph) -> None:
        self.draft, self.graph = draft, graph
        self._by_line: dict[tuple[SourceFile, int, bool], Site] = {}
        self._before: dict[int, Site] = {}
        self._after: dict[int, Site] = {}
        self._at: dict[Gap, list[Site]] = {}  # the innermost first
        self._has_label = cache(_has_label)
        begun: set[int] = set()  # the expansions, by identity: two of one line are equal
        for position, place in self._places():
            gap, is_entered = Gap(position), graph.block_of(position).start == position
            self._before[position] = self._note(place, False, gap)
            context, index = place
            while context.use and id(context) not in begun:
                begun.add(id(context))
                if is_entered and self._has_label(context.file, context.first, context.first + index):
                    gap = Gap(position, False)
                self._note(context.use, False, gap)
                context, index = context.use
            self._after[position] = self._note(place, True, Gap(position + 1, False))

    def _places(self) -> Iterator[tuple[int, SourceLine]]:
        """Of each instruction that is the first of its statement."""
        positions = {address: position for position, address in enumerate(self.graph.program.addresses)}
        for section in (one for one in self.draft.assembly.sections if one.is_code):
            for index, (offset, place) in enumerate(zip(section.offsets, section.places, strict=True)):
                if section.size_at(index) and section.address + offset in positions:
                    yield positions[section.address + offset], place

    def _note(self, place: SourceLine, is_after: bool, gap: Gap) -> Site:
        key = place[0].file, place[0].first + place[1], is_after
        site = self._by_line.get(key) or self._by_line.setdefault(key, Site(place, is_after))
        site.gaps.append(gap)
        self._at.setdefault(gap, []).append(site)
        return site

    def origin(self, position: int) -> Origin:
        origin = self.graph.program.origin(position)
        assert origin
        return origin

    def before(self, position: int) -> Site:
        """The instruction's own line, or that of the s_clause or s_delay_alu that announces it."""
        own, anchor = self._before[position], self._before.get(anchor_of(self.graph, position))
        return anchor if anchor and anchor.origin.uses == own.origin.uses else own

    def after(self, position: int) -> Site:
        return self._after[position]

    def at(self, gap: Gap) -> list[Site]:
        return self._at.get(gap, [])

    def usable_at(self, gap: Gap) -> Iterator[Site]:
        if anchor_of(self.graph, gap.position) == gap.position:
            for site in sorted(self.at(gap), key=lambda one: one.is_after):
                statement = self.draft.statement(site.origin)
                is_control = self.graph.program.instructions[gap.position - 1].traits & CONTROL
                if statement and not (site.is_after and (is_control or statement.startswith("."))):
                    yield site

    def choices(self, usual: Site, gaps: list[Gap]) -> list[Site]:
        """In the order to prefer at equal cost: the nearest to the instruction, and there the innermost."""
        return list(dict.fromkeys([usual, *(site for gap in gaps for site in self.usable_at(gap))]))

    def neighbours(self, site: Site, passable: int) -> Iterator[Site]:
        """The lines with these traits that run just before the site in each expansion, and in no other."""
        graph, first = self.graph, site.gaps[0].position
        for earlier in range(first - 1, graph.block_of(first - site.is_after).start - 1, -1):
            if not graph.program.instructions[earlier].traits & passable:
                return
            line = self._before.get(earlier)
            if line and line.origin.uses == site.origin.uses and len(line.gaps) == len(site.gaps):
                pairs = zip(line.gaps, site.gaps, strict=True)
                if all(self._leads_to(one.position, other.position - 1, passable) for one, other in pairs):
                    yield line

    def _leads_to(self, first: int, last: int, passable: int) -> bool:
        instructions = self.graph.program.instructions
        is_straight = first <= last < self.graph.block_of(first).end
        return is_straight and all(instructions[at].traits & passable for at in range(first, last + 1))

    def gaps_on(self, path: list[int]) -> list[Gap]:
        """The last first. A path of one instruction has the gaps just before it."""
        if len(path) == 1:
            return [Gap(at) for at in range(path[0], anchor_of(self.graph, path[0]) - 1, -1)]
        return list(_gaps_between(reversed(list(pairwise(path)))))


def _gaps_between(steps: Iterable[tuple[int, int]]) -> Iterator[Gap]:
    for before, after in steps:
        yield Gap(after)
        if after == before + 1:
            yield Gap(after, False)


def _has_label(file: SourceFile, first: int, last: int) -> bool:
    """Whether one may stand between the start of a body and the statement of its line `last`."""
    start, _ = file.span(last + 1) or (0, 0)
    return ":" in file.lines[last][:start] or not all(map(_UNLABELLED.fullmatch, file.statements[first:last]))


def path_of(graph: Graph, violation: Violation) -> list[int]:
    """The positions from the producer to the consumer, or the consumer alone if they are far apart."""
    position, branches = (
        violation.position if violation.producer is None else violation.producer,
        list(violation.branches),
    )
    path, instructions = [position], graph.program.instructions
    while (branches or position != violation.position) and len(path) < LONGEST_PATH:
        position += 1
        if branches and position - 1 == branches[0]:
            branch, *branches = branches
            goal = branches[0] if branches else violation.position
            taken = max([at for at in graph.destinations.get(branch, ()) if at <= goal], default=None)
            between = instructions[position:goal] if 0 <= goal - position < LONGEST_PATH else None
            falls = instructions[branch].traits & traits.BRANCH and between is not None
            if taken is not None and (
                position <= taken <= goal or not falls or any(one.traits & CONTROL for one in between or ())
            ):
                position = taken
        if position >= len(instructions):
            break
        path.append(position)
    return path if path[-1] == violation.position else [violation.position]
