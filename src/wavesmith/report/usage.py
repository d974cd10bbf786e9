"""What each kernel takes of the machine, and what its code is made of."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from wavesmith.analysis import loops
from wavesmith.analysis.allocation import Allocation, NextStep, Unused
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.memo import Memo
from wavesmith.analysis.pressure import Pressure
from wavesmith.isa import registers, traits
from wavesmith.isa.conversions import fp8_dialect
from wavesmith.isa.descriptor import Descriptor
from wavesmith.program import Entry
from wavesmith.report.finding import Site, site_at

# An instruction counts for the first kind that it is of.
_KINDS = {
    "matrix": traits.MFMA | traits.WMMA,
    "valu": traits.VALU,
    "wait": traits.WAIT | traits.ALU_WAIT | traits.DELAY,
    "nop": traits.NOP,
    "branch": traits.JUMP | traits.BRANCH | traits.CALL | traits.INDIRECT | traits.END,
    "salu": traits.SALU,
    "smem": traits.SMEM,
    "vmem": traits.VMEM,
    "lds": traits.DS | traits.LDS_DIRECT,
    "other": -1,
}
_KIND_OF = Memo(lambda one: next(kind for kind, wanted in _KINDS.items() if (one.traits or traits.UNKNOWN) & wanted))
_PADDING = "wait states"  # counted along with the kinds
_FP8 = re.compile("fp8|bf8|f8f6f4")


class RegisterCount(NamedTuple):
    declared: int | None  # as the descriptor holds it, rounded up to its granule
    used: int  # the highest number in the code, plus one


class Peak(NamedTuple):
    live: int
    site: Site  # the first instruction after which so many are live


class Loop(NamedTuple):
    """The counts take in inner loops, and leave out the functions that it calls."""

    label: str | None
    depth: int  # 1 if no loop is around it
    parent: int | None  # the index of the loop around it
    first: Site  # by address
    last: Site
    instructions: int
    mix: Mapping[str, int]
    nop_wait_states: int


class Usage(NamedTuple):
    """The fields are public, as the keys of `info --format json`. Those of a descriptor are None without one."""

    file: str
    kernel: str | None
    target: str
    wave: int
    vgprs: RegisterCount
    agprs: RegisterCount
    sgprs: RegisterCount
    lds: int | None
    scratch: int | None
    occupancy: int | None
    limited_by: tuple[str, ...]
    instructions: int
    mix: Mapping[str, int]
    nop_wait_states: int
    fp8: str | None  # the dialect, if it converts or multiplies fp8 or bf8
    next_step: NextStep | None
    vector_peak: Peak
    scalar_peak: Peak
    unused: Unused | None
    loops: tuple[Loop, ...]  # in the order of the code, each followed by its inner loops


def usage_of(graph: Graph) -> Iterator[Usage]:
    """Of each kernel with the functions that it calls. Code with no kernel counts as a whole."""
    kernels = [entry for entry in graph.program.entries if entry.is_kernel]
    yield from (_usage(graph, entry) for entry in kernels)
    if graph.blocks and not kernels:
        yield _usage(graph, None)


def _usage(graph: Graph, entry: Entry | None) -> Usage:
    program, descriptor = graph.program, entry.descriptor if entry else None
    blocks = graph.reachable([entry.position]) if entry else [one for one in graph.blocks if one.start < one.end]
    blocks.sort(key=lambda block: block.start)
    code = {one for block in blocks for one in program.instructions[block.start : block.end]}
    vector_peak, scalar_peak = (Peak(live, site_at(program, at)) for live, at in graph.derived(Pressure).peaks(blocks))
    used = graph.registers_in(blocks)
    vgprs, agprs, sgprs = (
        RegisterCount(declared, registers.highest(used, file))
        for file, declared in zip("vas", _declared(descriptor), strict=True)
    )
    allocation = Allocation(entry, descriptor, used) if entry and descriptor else None
    limits = allocation.limits if allocation else {}
    occupancy = min(limits.values(), default=None)
    return Usage(
        program.file,
        entry.name if entry else None,
        program.target.id,
        (descriptor.target if descriptor else program.target).wave,
        vgprs,
        agprs,
        sgprs,
        descriptor["group_segment_fixed_size"] if descriptor else None,
        descriptor["private_segment_fixed_size"] if descriptor else None,
        occupancy,
        _causes([name for name, waves in limits.items() if waves == occupancy]),
        *_summed_up(_counts(graph, blocks)),
        fp8_dialect(program.target.processor) if any(_FP8.search(one.opcode.base) for one in code) else None,
        allocation.next_step() if allocation else None,
        vector_peak,
        scalar_peak,
        allocation.unused(graph, blocks, {one.traits for one in code}) if allocation else None,
        _loops(graph, blocks),
    )


def _counts(graph: Graph, blocks: Iterable[Block]) -> Counter[str]:
    code = [one for block in blocks for one in graph.program.instructions[block.start : block.end]]
    counts = Counter(_KIND_OF.of(code))
    counts[_PADDING] = sum(one.wait_states for one in code if one.traits & traits.NOP)
    return counts


def _summed_up(counts: Counter[str]) -> tuple[int, Mapping[str, int], int]:
    mix = {kind: counts[kind] for kind in _KINDS}
    return sum(mix.values()), mix, counts[_PADDING]


def _loops(graph: Graph, blocks: list[Block]) -> tuple[Loop, ...]:
    every = graph.derived(loops.loops_of)
    pending = [every[block] for block in reversed(blocks) if block in every and every[block].outer is None]
    indexes: dict[loops.Loop | None, int] = {}
    ordered: list[loops.Loop] = []
    depths: dict[loops.Loop | None, int] = {None: 0}
    while pending:
        ordered.append(loop := pending.pop())
        indexes[loop], depths[loop] = len(indexes), depths[loop.outer] + 1
        pending += sorted(loop.inner, key=lambda inner: -inner.head.start)
    counts: dict[loops.Loop, Counter[str]] = {}
    bounds: dict[loops.Loop, tuple[int, int]] = {}
    for loop in reversed(ordered):
        counts[loop] = sum((counts[inner] for inner in loop.inner), _counts(graph, loop.blocks))
        spans = [(block.start, block.end - 1) for block in loop.blocks] + [bounds[inner] for inner in loop.inner]
        bounds[loop] = min(spans)[0], max(last for _, last in spans)
    return tuple(
        Loop(
            _label(graph, loop),
            depths[loop],
            indexes.get(loop.outer),
            site_at(graph.program, bounds[loop][0]),
            site_at(graph.program, bounds[loop][1]),
            *_summed_up(counts[loop]),
        )
        for loop in ordered
    )


def _labels(graph: Graph) -> Mapping[int, Sequence[str]]:
    return graph.program.labels()


def _label(graph: Graph, loop: loops.Loop) -> str | None:
    """Of several at its head, the one that a branch back names."""
    names = graph.derived(_labels).get(graph.program.addresses[loop.head.start], ())
    branches = [origin.text for block in loop.latches if (origin := graph.program.origin(block.end - 1))]
    words = set(re.findall(r"[\w.$]+", " ".join(branches)))
    return next((name for name in names if name in words), names[-1] if names else None)


def _declared(descriptor: Descriptor | None) -> tuple[int | None, ...]:
    if descriptor is None:
        return None, None, None
    return descriptor.vgprs, descriptor.agprs, descriptor.sgprs


def _causes(lowest: list[str]) -> tuple[str, ...]:
    """Where less of a resource would not help, it is not to blame."""
    if "hardware" in lowest:
        return ("hardware",)
    return tuple(name for name in lowest if name != "lds" or "workgroup size" not in lowest)
