"""What waves owe each other: barriers that all of them reach, and flags in memory."""

from __future__ import annotations

from collections.abc import Container, Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.isa import traits
from wavesmith.rules.rule import Violation
from wavesmith.rules.sync import pages

RULES = (pages.STORE_BEFORE_FLAG, pages.CACHED_POLL, pages.SKIPPED_BARRIER, pages.SIGNALLED_TWICE)


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    """Each rule's module loads only for code that could break it."""
    has_barrier, has_branch = graph.traits & traits.BARRIER, graph.traits & traits.BRANCH
    if has_barrier and pages.STORE_BEFORE_FLAG.name in selected:
        from wavesmith.rules.sync import flags

        yield from flags.check(graph)
    if has_branch and graph.traits & traits.LOAD and pages.CACHED_POLL.name in selected:
        from wavesmith.rules.sync import polls

        yield from polls.check(graph)
    if has_barrier and has_branch and pages.SKIPPED_BARRIER.name in selected:
        from wavesmith.rules.sync import skips

        yield from skips.check(graph)
    if has_barrier and pages.SIGNALLED_TWICE.name in selected:
        from wavesmith.rules.sync import signals

        yield from signals.check(graph)
