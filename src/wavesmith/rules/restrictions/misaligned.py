"""LDS accesses of several words that are known to be misaligned in WGP mode."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.lds.visits import Visits
from wavesmith.analysis.lds.workgroup import range_of
from wavesmith.analysis.paths import can_run
from wavesmith.analysis.values.ranges import Range
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.transfers import WORD
from wavesmith.rules.restrictions.sites import judged
from wavesmith.semantics.lds import Access, access_of


def _wide_access(instruction: Instruction) -> Access | None:
    access = access_of(instruction) if instruction.traits & (traits.LOAD | traits.STORE) else None
    return access if access and access.size > WORD else None


def misaligned_accesses(graph: Graph) -> Iterator[tuple[int, int]]:
    """The position of each, and the alignment that it needs."""
    program = graph.program
    kernels = [one.position for one in program.entries if one.descriptor and one.descriptor["workgroup_processor_mode"]]
    blocks = set(graph.reachable(kernels))
    for position, access in judged(graph, traits.DS, _wide_access) if kernels else ():
        block, size = graph.block_of(position), 1 << (access.size - 1).bit_length()
        visits = graph.derived(Visits).of[block] if block in blocks else ()
        bases = [range_of(visit.footprints[position].base) for visit in visits]
        if any(_is_misaligned(base, access.offsets[0], size) for base in bases) and can_run(graph, position):
            yield position, size


def _is_misaligned(base: Range, offset: int, size: int) -> bool:
    """In all lanes, since some may be inactive. A sum is known up to the first unknown bit of a term."""
    known = base.zeros | base.ones
    return bool((base.ones + offset) & known & ~(known + 1) & size - 1)
