"""What a kernel's descriptor declares, against its code and its metadata."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Block, Graph
from wavesmith.isa import registers
from wavesmith.isa.descriptor import Descriptor
from wavesmith.program import Entry
from wavesmith.rules.rule import Doubt, Rule, Violation

_USAGE = 'AMDGPUUsage, "Kernel Descriptor"'
_OUT_OF_RANGE = f'{_USAGE}; the ISA manuals, "Out-of-Range behavior".'
VGPR_COUNT = Rule(
    "kernel/vgpr-count",
    "The code uses a VGPR beyond those that the descriptor allocates",
    """A read beyond the allocation gives v0, and a write is dropped. The count is taken as the descriptor holds it,
    rounded up to its granule. Raise .amdhsa_next_free_vgpr.""",
    _OUT_OF_RANGE,
)
AGPR_COUNT = Rule(
    "kernel/agpr-count",
    "The code uses an AGPR beyond those that the descriptor leaves room for",
    """AGPRs follow the VGPRs in one allocation, so .amdhsa_next_free_vgpr must be at least accum_offset plus the
    number of AGPRs. gfx908 keeps them in a file of their own, of which a wave gets as many as it gets VGPRs.""",
    _OUT_OF_RANGE,
)
SGPR_COUNT = Rule(
    "kernel/sgpr-count",
    "The code uses an SGPR beyond those that the descriptor allocates",
    """A read beyond the allocation gives s0, and a write is dropped. The hardware allocates in units of 16, and
    the allocation holds VCC too, where the code uses it. Raise .amdhsa_next_free_sgpr.""",
    f'{_OUT_OF_RANGE[:-1]} and "SGPR Allocation and storage".',
)
ACCUM_OFFSET = Rule(
    "kernel/accum-offset",
    "The code uses one register both as a VGPR and as an AGPR",
    """The registers from accum_offset on belong to the AGPRs, so such a VGPR and an AGPR cannot both hold their
    values. Raise .amdhsa_accum_offset, and .amdhsa_next_free_vgpr with it.""",
    f'{_USAGE}; the CDNA manuals, "VGPR Allocation and Alignment".',
)
BEYOND_OFFSET = Rule(
    "kernel/vgpr-beyond-accum-offset",
    "The code uses a VGPR at or above accum_offset, though not the AGPR that lies there",
    """The manuals do not say whether such a VGPR is in range. Some of AMD's shipped kernels use them.""",
    ACCUM_OFFSET.source,
    Doubt.UNSTATED,
)
METADATA = Rule(
    "kernel/metadata-mismatch",
    "The descriptor and the metadata disagree",
    """The runtime sizes the arguments, LDS and scratch from one and the hardware starts the wave from the other.
    Compared are those three sizes and the wave size. A kernarg size of 0 in the descriptor means unstated.""",
    f'{_USAGE} and "Code Object V3 and Above Metadata".',
)
REGISTER_METADATA = Rule(
    "kernel/metadata-register-count",
    "The metadata counts more vector registers than the descriptor allocates",
    """The hardware follows the descriptor. The runtime uses the metadata's count only to estimate occupancy, so one
    of the two is stale.""",
    f'{_USAGE} and "Code Object V3 and Above Metadata".',
    Doubt.UNSTATED,
)
RULES = (VGPR_COUNT, AGPR_COUNT, SGPR_COUNT, ACCUM_OFFSET, BEYOND_OFFSET, METADATA, REGISTER_METADATA)


def check(graph: Graph) -> Iterator[Violation]:
    for entry in graph.program.entries:
        if entry.descriptor:
            yield from _registers(graph, entry, entry.descriptor)
            yield from _metadata(entry, entry.descriptor)


def _registers(graph: Graph, entry: Entry, descriptor: Descriptor) -> Iterator[Violation]:
    blocks = graph.reachable([entry.position])
    used = graph.registers_in(blocks)
    total, offset, sgprs = descriptor.vector_registers, descriptor.accum_offset, descriptor.allocated_sgprs
    limits = [(VGPR_COUNT, "v", total, f"allocates {total} vector registers")]
    if (agprs := descriptor.agprs) is not None:
        limits.append((AGPR_COUNT, "a", agprs, f"leaves room for {agprs} AGPRs"))
    if offset is not None and registers.highest(used, "v") <= total:
        overlap = (used & registers.AGPRS) >> registers.FILE_BASES["a"] & used >> registers.FILE_BASES["v"] + offset
        limits.append((ACCUM_OFFSET if overlap else BEYOND_OFFSET, "v", offset, f"starts the AGPRs at v{offset}"))
    if sgprs is not None:
        room = sgprs - 2 * bool(used & registers.VCC)
        limits.append((SGPR_COUNT, "s", room, f"leaves room for {room} SGPRs"))
    for rule, file, limit, claim in limits:
        if (count := registers.highest(used, file)) > limit:
            position, beyond = _first_use(graph, blocks, registers.span(file, limit, count - limit))
            message = f"{entry.name} uses registers up to {file}{count - 1}, and its descriptor {claim}"
            note = f"uses {registers.describe(beyond)}"
            yield Violation(rule, position, message, note, registers=beyond, found=limit, needed=count)


def _first_use(graph: Graph, blocks: list[Block], mask: int) -> tuple[int, int]:
    instructions = graph.program.instructions
    block = min((one for one in blocks if graph.registers_in([one]) & mask), key=lambda one: one.start)
    uses = ((at, instructions[at].touches & mask) for at in range(block.start, block.end))
    return next(use for use in uses if use[1])


def _metadata(entry: Entry, descriptor: Descriptor) -> Iterator[Violation]:
    stated = {key: value for key, value in (entry.metadata or {}).items() if isinstance(value, int)}
    declared = {
        ".kernarg_segment_size": descriptor["kernarg_size"] or None,
        ".group_segment_fixed_size": descriptor["group_segment_fixed_size"],
        ".private_segment_fixed_size": descriptor["private_segment_fixed_size"],
        ".wavefront_size": descriptor.target.wave,
    }
    faults = [(METADATA, key, value) for key, value in declared.items() if value not in (None, stated.get(key, value))]
    if stated.get(".vgpr_count", 0) > descriptor.vector_registers:
        faults.append((REGISTER_METADATA, ".vgpr_count", descriptor.vector_registers))
    for rule, key, value in faults:
        message = f"the metadata of {entry.name} gives {key} as {stated[key]}, and its descriptor as {value}"
        yield Violation(rule, entry.position, message, origin=entry.origin)
