"""Applies the remedies of violations until none is left. It has no rules of its own."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator
from itertools import pairwise

from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.codec import codec_for
from wavesmith.codec.instruction import LONGEST_NOP
from wavesmith.codec.waits import tightened, waits_for
from wavesmith.isa import traits
from wavesmith.passes.draft import Draft
from wavesmith.passes.edits import Edit, Edits, FileLine
from wavesmith.passes.schedule import anchor_of
from wavesmith.program import Origin
from wavesmith.rules import Insert, Pad, Replace, Violation, Wait, check_graph
from wavesmith.rules.hazards import check_rows
from wavesmith.rules.hazards.sgpr_reuse import without_covered
from wavesmith.rules.rule import Filler
from wavesmith.rules.waits.needless import without_needless

_MOST_ROUNDS, _LONGEST_PATH = 50, 256
_PLAIN_NOP = re.compile(r"(s_nop\s+)(0x[0-9a-f]|[0-9]|1[0-5])", re.IGNORECASE)
_SYMBOLIC = re.compile(r"\\|\(\s*[^\d\s]|\d\s*[-+*/]|^\w+\s+[A-Za-z_.][\w.]*(?![\w.(])")


def fix(
    draft: Draft, rules: Container[str], leaves_alone: Callable[[Graph, list[Violation]], list[Violation]] | None = None
) -> Draft:
    """`leaves_alone` is given the violations of a graph in each round, and returns those to mend."""
    for _ in range(_MOST_ROUNDS):
        if not (edits := _round(draft, rules, leaves_alone)):
            return draft
        draft = draft.revised(edits)
    draft.has_converged = not _round(draft, rules, leaves_alone)
    return draft


def _round(
    draft: Draft, rules: Container[str], leaves_alone: Callable[[Graph, list[Violation]], list[Violation]] | None
) -> Edits:
    """Padding comes last, since all else that is inserted is a wait state too."""
    edits, found = Edits(), []
    for graph in draft.graphs:
        violations = check_graph(graph, rules)
        violations = leaves_alone(graph, violations) if leaves_alone else violations
        found.append((_Mender(draft, graph, rules, edits), without_needless(graph, without_covered(graph, violations))))
    for kind in (Insert, Wait, Replace, Pad):
        if not edits:
            for mender, violations in found:
                mender.mend([one for one in violations if isinstance(one.remedy, kind)])
    return edits


class _Mender:
    """One round on one program. Lines are what it edits, so a macro's line gets what its worst use needs."""

    def __init__(self, draft: Draft, graph: Graph, rules: Container[str], edits: Edits) -> None:
        self._draft, self._graph, self._rules, self._edits = draft, graph, rules, edits
        self._instructions = graph.program.instructions
        self._codec = codec_for(graph.program.target)
        self._counts: dict[FileLine, dict[str, int]] = {}
        self._pads: dict[tuple[FileLine, bool], int] = {}  # before a line, or after it

    def _origin(self, position: int) -> Origin:
        origin = self._graph.program.origin(position)
        assert origin
        return origin

    def _line(self, position: int) -> FileLine:
        return self._origin(position)[:2]

    def mend(self, violations: list[Violation]) -> None:
        # Nothing can go between two instructions that one line gives as data.
        violations = [one for one in violations if not self._origin(one.position).offset]
        common = self._needed_on_other_paths([one for one in violations if isinstance(one.remedy, Pad)])
        for violation in violations:
            remedy, position, reason = violation.remedy, violation.position, violation.rule.name
            if isinstance(remedy, Wait):
                self._wait(position, remedy, reason)
            elif isinstance(remedy, Pad):
                self._pad(violation, remedy, common.get(position, 0))
            elif isinstance(remedy, Replace):
                self._replace(position, remedy, reason)
            elif remedy and not (edit := self._before(position, reason)).before:
                edit.before = list(remedy.instructions)

    def _before(self, position: int, reason: str) -> Edit:
        origin, anchor = self._origin(position), self._origin(anchor_of(self._graph, position))
        return self._edits.at(anchor if anchor.uses == origin.uses and not anchor.offset else origin, reason)

    def _replace(self, position: int, remedy: Replace, reason: str) -> None:
        """Not in a macro, whose other uses may be right as they are."""
        origin = self._origin(position)
        if all(use.is_include for use in origin.uses) and not self._draft.statement(origin).startswith("."):
            self._edits.at(origin, reason).statement = remedy.instructions[0].partition(" ;")[0]

    def _neighbours(self, position: int, passable: int) -> Iterator[int]:
        """The instructions with these traits that always run just before, and belong to the same piece of text."""
        uses = self._origin(position).uses
        for earlier in range(position - 1, self._graph.block_of(position).start - 1, -1):
            if not self._instructions[earlier].traits & passable:
                return
            if self._origin(earlier).uses == uses:
                yield earlier

    # Counters.

    def _wait(self, position: int, remedy: Wait, reason: str) -> None:
        for earlier in self._neighbours(position, traits.WAIT | traits.NOP | traits.DELAY):
            instruction, origin = self._instructions[earlier], self._origin(earlier)
            text = self._draft.statement(origin)
            fields = self._codec.layout.waits.get(instruction.opcode.base, {})
            if remedy.counts.keys() <= fields.keys() and text.lower().startswith("s_") and not _SYMBOLIC.search(text):
                counts = self._lowest(earlier, remedy)
                self._edits.at(origin, reason).statement = str(tightened(instruction, counts, self._codec))
                return
        waits = waits_for(self._lowest(position, remedy), self._codec)
        self._before(position, reason).before = list(map(str, waits))

    def _lowest(self, position: int, remedy: Wait) -> dict[str, int]:
        counts = self._counts.setdefault(self._line(position), {})
        counts |= {name: min(count, counts.get(name, count)) for name, count in remedy.counts.items()}
        return counts

    # Wait states.

    def _path(self, violation: Violation) -> list[int]:
        """The positions from the producer to the consumer."""
        position, branches = (
            violation.position if violation.producer is None else violation.producer,
            list(violation.branches),
        )
        path = [position]
        while (branches or position != violation.position) and len(path) < _LONGEST_PATH:
            position += 1
            if branches and position - 1 == branches[0]:
                branch, *branches = branches
                goal = branches[0] if branches else violation.position
                taken = max([at for at in self._graph.destinations.get(branch, ()) if at <= goal], default=None)
                between = self._instructions[position:goal] if 0 <= goal - position < _LONGEST_PATH else None
                falls = self._instructions[branch].traits & traits.BRANCH and between is not None
                if taken is not None and (
                    position <= taken <= goal or not falls or any(one.traits & CONTROL for one in between or ())
                ):
                    position = taken
            if position >= len(self._instructions):
                break
            path.append(position)
        return path if path[-1] == violation.position else [violation.position]

    def _arm(self, violation: Violation) -> tuple[Block, Block] | None:
        """The last edge into a join on the violation's path, if the block before it leads nowhere else."""
        graph, path = self._graph, self._path(violation)
        for before, after in reversed(list(pairwise(path))):
            block, join = graph.block_of(before), graph.block_of(after)
            if after == join.start and len(graph.predecessors.get(join, ())) > 1:
                origin, consumer = self._origin(before), self._origin(violation.position)
                is_plain = origin.uses == consumer.uses and not self._draft.statement(origin).startswith(".")
                return (block, join) if block.successors == [join] and is_plain else None
        return None

    def _needed_on_other_paths(self, violations: list[Violation]) -> dict[int, int]:
        arms = {arm for one in violations if (arm := self._arm(one))}
        if not arms:
            return {}
        others = check_rows(self._graph, self._rules, severed=arms)
        needed: dict[int, int] = {}
        for one in others:
            if isinstance(one.remedy, Pad):
                needed[one.position] = max(needed.get(one.position, 0), one.remedy.wait_states)
        return needed

    def _pad(self, violation: Violation, remedy: Pad, common: int) -> None:
        path = self._path(violation)
        planned = sum(self._pads.get((self._line(at), False), 0) for at in path[len(path) > 1 :])
        planned += sum(self._pads.get((self._line(at), True), 0) for at in path[:-1])
        if (missing := remedy.wait_states - planned) <= 0:
            return
        if (arm := self._arm(violation)) and (own := min(missing, remedy.wait_states - common)) > 0:
            last = arm[0].end - 1
            self._add(last, not self._instructions[last].traits & CONTROL, remedy._replace(wait_states=own), violation)
            missing -= own
        if missing:
            self._add(violation.position, False, remedy._replace(wait_states=missing), violation)

    def _add(self, position: int, is_after: bool, pad: Pad, violation: Violation) -> None:
        reason, producer, count = violation.rule.name, violation.producer, pad.wait_states
        nops = (
            [position]
            if is_after
            else [at for at in self._neighbours(position, traits.NOP | traits.WAIT) if at != producer]
        )
        for earlier in nops if pad.filler is Filler.SCALAR_NOP else ():
            origin = self._origin(earlier)
            if plain := _PLAIN_NOP.fullmatch(self._draft.statement(origin)):
                key = origin[:2], True
                present = int(plain[2], 0) + self._pads.get(key, 0)
                if added := min(count, LONGEST_NOP - 1 - present):
                    self._pads[key] = self._pads.get(key, 0) + added
                    spell = hex if "x" in plain[2].lower() else str
                    self._edits.at(origin, reason).statement = plain[1] + spell(present + added)
                    count -= added
                if not count:
                    return
                if is_after:
                    position, is_after = violation.position, False
        key = self._line(position), is_after
        self._pads[key] = self._pads.get(key, 0) + count
        lines = Pad(self._pads[key], pad.filler).instructions
        if is_after:
            self._edits.at(self._origin(position), reason).after = lines
        else:
            self._before(position, reason).before = lines
