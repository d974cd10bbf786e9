"""Follows what an instruction leaves open, such as a load in flight, along the paths that can be taken.

Each open thing travels alone, with the facts of the paths on which it is still open. So it does not matter how many
other conditions the code has, and no finding bears on another.

Values cost time, so they come in three steps. A rule first follows its things along all paths, which rules out most.
For a thing that is at fault there, the one path that shows it is tried under the values. Only if that path cannot be
taken is the thing followed again, with its facts. After a launch, it is followed along the waves' traces instead.
"""

from __future__ import annotations

from collections.abc import Callable, Container

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.paths.reach import Endless, can_run, has_choices, quick_reach, thorough_reach
from wavesmith.analysis.paths.trail import Distance, Edge, Fault, Opened, Tracker, Trail, route_of
from wavesmith.analysis.paths.walk import Walk

__all__ = ["Distance", "Edge", "Endless", "Opened", "Search", "Trail", "can_run", "route_of"]


class Search:
    """`on_any_path` has what is open at the start of each block if every branch may go either way."""

    def __init__(self, graph: Graph, tracker: Tracker, opened: list[Opened], severed: Container[Edge] = ()) -> None:
        self._graph, self._tracker, self._opened, self._severed = graph, tracker, opened, severed
        self.on_any_path = Walk(graph, tracker, None, {}, severed).follow(opened) if opened else []

    def faults(self, on: Callable[[Trail], list[Fault]], is_error: Callable[[Fault], bool]) -> list[Fault]:
        """Those that `on` gives for the trails on paths that can be taken."""
        found, taken = {trail: faults for trail in self.on_any_path if (faults := on(trail))}, []
        if found and (traces := self._graph.traces) is not None:
            from wavesmith.analysis.paths.replay import Replay

            doubtful = {self._tracker.kin(trail.thing) for trail in found}
            opened = [one for one in self._opened if self._tracker.kin(one[1]) in doubtful]
            return Replay(self._graph, traces, self._tracker, opened, on).faults()
        for errors in (True, False):
            suspects = [trail for trail, faults in found.items() if errors in map(is_error, faults)]
            for trail in self.on_taken_paths(suspects, is_thorough=errors):
                taken += [fault for fault in found.get(trail) or on(trail) if is_error(fault) == errors]
        return taken

    def on_taken_paths(self, suspects: list[Trail], is_thorough: bool) -> list[Trail]:
        """The suspects that can happen, and in place of the others, all the trails of their kin that can.

        Errors are worth a thorough search. A quick one leaves loop counters out, and keeps one case for each block.
        """
        graph, kin = self._graph, self._tracker.kin
        if not suspects or not has_choices(graph):
            return suspects
        reach = graph.derived(thorough_reach if is_thorough else quick_reach)
        doubtful = {kin(trail.thing) for trail in suspects if not reach.allows(trail)}
        if not doubtful:
            return suspects
        opened = [one for one in self._opened if kin(one[1]) in doubtful]
        starts = reach.cases_for([one[0] for one in opened])
        found = Walk(graph, self._tracker, reach.conditions, starts, self._severed).follow(opened)
        return [trail for trail in suspects if kin(trail.thing) not in doubtful] + found
