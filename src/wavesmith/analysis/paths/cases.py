"""The trails of one thing at one block. There are only ever a few, which makes the work linear in the code."""

from __future__ import annotations

from itertools import combinations
from operator import le
from typing import Final

from wavesmith.analysis.paths.trail import Trail
from wavesmith.analysis.values.conditions import Conditions, Merge

MOST_CASES: Final = 8
_PATIENCE: Final = 8  # runs of a loop, after which whatever still changes is given up


class Cases:
    __slots__ = ("_last_run", "_runs", "trails")

    def __init__(self, first: Trail) -> None:
        self.trails = [first]
        self._runs, self._last_run = 0, -1

    def count_run(self, run: int) -> None:
        self._runs, self._last_run = self._runs + (self._last_run != run), run

    def add(self, trail: Trail, conditions: Conditions | None, is_loop_head: bool) -> list[Trail]:
        """Gives the trails that are new by it."""
        for one in self.trails:
            if _covers(one, trail, conditions):
                return []
        # Every cycle has a loop head, but one that returns go round. Other blocks just take longer to give up.
        is_late = self._runs >= (_PATIENCE if is_loop_head else 8 * _PATIENCE)
        if not is_late:
            self._drop_covered(trail, conditions)
        added = [trail]
        if (pair := self._to_merge(trail, conditions, is_late)) is not None:
            how = Merge.WIDEN if is_late else Merge.WIDEN_COUNTERS if is_loop_head and self._runs else Merge.JOIN
            merged = _merged(*pair, conditions, how)
            self._drop_covered(merged, conditions)
            added = [merged, trail] if trail.is_current else [merged]
        self.trails += added
        return added

    def _to_merge(self, trail: Trail, conditions: Conditions | None, is_late: bool) -> tuple[Trail, Trail] | None:
        """Two cases stay apart while there is room and they differ in more than counters."""
        if not self.trails:
            return None
        if conditions is None or not conditions.is_thorough:
            return self.trails[0], trail
        pairs = [(one, trail) for one in self.trails]
        contrasts = [_contrast(*pair, conditions) for pair in pairs]
        if min(contrasts) and not is_late:
            if len(self.trails) < MOST_CASES:
                return None
            pairs += combinations(self.trails, 2)
            contrasts += [_contrast(*pair, conditions) for pair in pairs[len(contrasts) :]]
        return pairs[contrasts.index(min(contrasts))]

    def _drop_covered(self, trail: Trail, conditions: Conditions | None) -> None:
        for one in self.trails:
            one.is_current = one.is_current and not _covers(trail, one, conditions)
        self.trails = [one for one in self.trails if one.is_current]


def _covers(wide: Trail, narrow: Trail, conditions: Conditions | None) -> bool:
    if not all(map(le, wide.distance, narrow.distance)):
        return False
    return (
        conditions is None or wide.facts is None or narrow.facts is None or conditions.covers(wide.facts, narrow.facts)
    )


def _contrast(one: Trail, other: Trail, conditions: Conditions) -> int:
    """How much a merge would lose. Most is lost where a harmless distance takes on the facts of a harmful one."""
    if one.facts is None or other.facts is None:
        return 0
    return conditions.contradictions(one.facts, other.facts) + MOST_CASES * (one.distance[:1] != other.distance[:1])


def _merged(old: Trail, new: Trail, conditions: Conditions | None, how: Merge) -> Trail:
    facts, worse = old.facts, new if new.distance < old.distance else old
    if conditions is not None and facts is not None and new.facts is not None:
        facts = conditions.merged(facts, new.facts, how)
    merged = Trail(new.block, new.thing, tuple(map(min, old.distance, new.distance)), worse.origin, worse.route, facts)
    merged.call, old.is_current, new.is_current = new.call, False, False
    return merged
