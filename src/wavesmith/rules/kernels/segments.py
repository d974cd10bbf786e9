"""The LDS and scratch that a descriptor asks for, against the target and the code."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from wavesmith.analysis.graph import Graph, within
from wavesmith.analysis.paths import can_run
from wavesmith.analysis.pointers import Holders
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.entry import Meaning, holders_of
from wavesmith.isa.features import Feature
from wavesmith.isa.memory import largest_lds
from wavesmith.isa.transfers import offset_unit
from wavesmith.program import Entry
from wavesmith.rules.rule import Doubt, Rule, Violation

LDS_SIZE = Rule(
    "kernel/lds-size",
    "The descriptor asks for more LDS than a workgroup can have",
    """No compute unit can take the workgroup, so the launch fails. Where two compute units pool their LDS, one
    workgroup can still have only half of the pool.""",
    'The ISA manuals, "Local Data Share".',
)
LDS_OFFSET = Rule(
    "kernel/lds-offset",
    "The constant offset of an LDS access lies past the kernel's LDS",
    """Beyond the allocation a write is dropped and a read gives 0. The code is still right if the launch adds dynamic
    LDS, or if the address register is negative. A kernel that declares no LDS, or has an argument for dynamic LDS, is
    taken to get it from the launch. Each kernel gets one finding, on the access that reaches furthest.""",
    'The ISA manuals, "Out-of-Range behavior".',
    Doubt.UNSTATED,
)
NO_SCRATCH = Rule(
    "kernel/no-private-segment",
    "The code uses scratch, and the descriptor gives it none",
    """The wave gets scratch only if the descriptor enables the private segment, and either gives it a size or declares
    a dynamic stack. Otherwise the access faults, or lands in memory that is not the wave's own. Buffer accesses through
    the private segment's resource count as scratch. Each kernel gets one finding, on its first access.""",
    'AMDGPUUsage, "Kernel Descriptor" and "Flat Scratch".',
)
RULES = (LDS_SIZE, LDS_OFFSET, NO_SCRATCH)
_DYNAMIC_LDS = ("dynamic_shared_pointer", "hidden_dynamic_lds_size")


def check(graph: Graph) -> Iterator[Violation]:
    program = graph.program
    offsets = {one: _lds_offset(one) for one in graph.distinct_with(traits.DS)}
    furthest = max(offsets.values(), default=0)
    for entry in program.entries:
        if (descriptor := entry.descriptor) is None:
            continue
        size, limit = descriptor["group_segment_fixed_size"], largest_lds(program.target)
        if size > limit:
            message = f"{entry.name} asks for {size:,} bytes of LDS, and a workgroup can have {limit:,}"
            origin = program.declaration(entry, "group_segment_fixed_size")
            yield Violation(LDS_SIZE, entry.position, message, found=limit, needed=size, origin=origin)
        if 0 < size <= furthest and not any(one.get(".value_kind") in _DYNAMIC_LDS for one in entry.arguments):
            yield from _lds_accesses(graph, entry, size, offsets)
        yield from _scratch(graph, entry, descriptor)


def _positions(graph: Graph, entry: Entry, kind: int) -> list[int]:
    positions = graph.positions_with(kind)
    return [at for block in graph.reachable([entry.position]) for at in within(block, positions)] if positions else []


@lru_cache(8192)
def _lds_offset(access: Instruction) -> int:
    if access.traits & (traits.NO_LDS | traits.GDS):
        return 0
    if "offset1" in access.opcode.modifiers.masks:
        return max(access.field("offset0"), access.field("offset1")) * offset_unit(access.opcode.operation)
    return access.field("offset")


def _lds_accesses(graph: Graph, entry: Entry, size: int, offsets: dict[Instruction, int]) -> Iterator[Violation]:
    reaches = {at: offsets[graph.program.instructions[at]] for at in sorted(_positions(graph, entry, traits.DS))}
    if past := [at for at, offset in reaches.items() if offset >= size and can_run(graph, at)]:
        position = max(past, key=reaches.__getitem__)
        message = f"{entry.name} has {size:,} bytes of LDS, and this offset alone is {reaches[position]:,}"
        yield Violation(LDS_OFFSET, position, message)


def _scratch(graph: Graph, entry: Entry, descriptor: Descriptor) -> Iterator[Violation]:
    is_architected = descriptor.target.has(Feature.ARCHITECTED_FLAT_SCRATCH)
    switch = "enable_private_segment" if is_architected else "system_sgpr_private_segment_wavefront_offset"
    missing = [] if descriptor[switch] else [switch]
    if not descriptor["private_segment_fixed_size"] and not descriptor["uses_dynamic_stack"]:
        missing.append("private_segment_fixed_size")
    if not missing:
        return
    accesses = _positions(graph, entry, traits.SCRATCH)
    if graph.traits & traits.BUFFER and (resource := holders_of(descriptor, Meaning.PRIVATE_SEGMENT_BUFFER)):
        # The prologue adds the wave's offset to the first words, so the last one tells this resource from others.
        for at, held in Holders(graph, entry.position, 1 << resource.bit_length() - 1).at.items():
            accesses += [at] * (held.get(graph.program.instructions[at].registers("srsrc").bit_length() - 1) == 0)
    if taken := [at for at in accesses if can_run(graph, at)]:
        settings = " and ".join(f".amdhsa_{name}" for name in missing)
        yield Violation(NO_SCRATCH, min(taken), f"{entry.name} uses scratch, and its descriptor leaves {settings} at 0")
