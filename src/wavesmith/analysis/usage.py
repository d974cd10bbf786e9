"""What each kernel takes of the machine, and what its code is made of."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from wavesmith.analysis.graph import Graph
from wavesmith.isa import registers, traits
from wavesmith.isa.conversions import fp8_dialect
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.occupancy import LARGEST_WORKGROUP, wave_limits
from wavesmith.program import Entry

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
_FP8 = re.compile("fp8|bf8|f8f6f4")


class RegisterCount(NamedTuple):
    declared: int | None  # as the descriptor holds it, rounded up to its granule
    used: int  # the highest number in the code, plus one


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
    limited_by: list[str]
    instructions: int
    mix: dict[str, int]
    nop_wait_states: int
    fp8: str | None  # the dialect, if it converts or multiplies fp8 or bf8


def usage_of(graph: Graph) -> Iterator[Usage]:
    """Of each kernel with the functions that it calls. Code with no kernel counts as a whole."""
    kernels = [entry for entry in graph.program.entries if entry.is_kernel]
    yield from (_usage(graph, entry) for entry in kernels)
    if graph.blocks and not kernels:
        yield _usage(graph, None)


def _usage(graph: Graph, entry: Entry | None) -> Usage:
    program, descriptor = graph.program, entry.descriptor if entry else None
    blocks = graph.reachable([entry.position]) if entry else graph.blocks
    code = Counter(one for block in blocks for one in program.instructions[block.start : block.end])
    mix = dict.fromkeys(_KINDS, 0)
    for instruction, times in code.items():
        mix[next(kind for kind, wanted in _KINDS.items() if (instruction.traits or traits.UNKNOWN) & wanted)] += times
    used = graph.registers_in(blocks)
    vgprs, agprs, sgprs = (
        RegisterCount(declared, registers.highest(used, file))
        for file, declared in zip("vas", _declared(descriptor), strict=True)
    )
    limits = _limits(entry, descriptor) if entry and descriptor else {}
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
        code.total(),
        mix,
        sum(times * one.wait_states for one, times in code.items() if one.traits & traits.NOP),
        fp8_dialect(program.target.processor) if any(_FP8.search(one.opcode.base) for one in code) else None,
    )


def _declared(descriptor: Descriptor | None) -> tuple[int | None, ...]:
    if descriptor is None:
        return None, None, None
    return descriptor.vgprs, descriptor.agprs, descriptor.sgprs


def _limits(entry: Entry, descriptor: Descriptor) -> dict[str, int]:
    metadata = entry.metadata or {}
    largest, sgprs = metadata.get(".max_flat_workgroup_size"), descriptor.sgprs
    sizes = 1, largest if isinstance(largest, int) and 0 < largest < LARGEST_WORKGROUP else LARGEST_WORKGROUP
    match metadata.get(".reqd_workgroup_size"):
        case [int(x), int(y), int(z)] if 0 < x * y * z <= LARGEST_WORKGROUP:
            sizes = x * y * z, x * y * z
    # LLVM goes by the exact count, which only the metadata keeps.
    if sgprs and isinstance(exact := metadata.get(".sgpr_count"), int) and sgprs - 8 < exact <= sgprs:
        sgprs = exact
    return wave_limits(descriptor, sgprs, sizes)


def _causes(lowest: list[str]) -> list[str]:
    """Where less of a resource would not help, it is not to blame."""
    if "hardware" in lowest:
        return ["hardware"]
    return [name for name in lowest if name != "lds" or "workgroup size" not in lowest]
