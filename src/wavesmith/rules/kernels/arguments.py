"""The kernel's arguments: where the metadata puts them, and where the code loads them from."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import can_run
from wavesmith.analysis.pointers import Holders, constant_in
from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import registers, traits
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.entry import Meaning, holders_of
from wavesmith.program import Entry, Program
from wavesmith.rules.rule import Rule, Violation

_METADATA = 'AMDGPUUsage, "Code Object V3 and Above Metadata"'
LOAD_PAST = Rule(
    "kernel/load-past-arguments",
    "The code uses a value that it loads from beyond the kernel's arguments",
    """The runtime fills only as many bytes as the kernel declares, hidden arguments included. What lies after them is
    left over from something else. Usually an argument was added to the code and not to the metadata.

    The pointer is followed through copies and sums with constants, and preloaded arguments count as loaded. Words that
    nothing reads do not count, since LLVM rounds a load up to the next width. The size is the larger of
    .kernarg_segment_size and .amdhsa_kernarg_size. With no metadata, a size of 0 means unstated.""",
    f'{_METADATA} and "Kernel Descriptor"; Tensile pull request 557.',
)
LAYOUT = Rule(
    "kernel/argument-layout",
    "An argument in the metadata overlaps another, or lies outside the segment",
    """The runtime copies each argument to its .offset, in a buffer of .kernarg_segment_size bytes. Of two that
    overlap, one spoils the other, and one that ends beyond the buffer does not arrive whole.""",
    f"{_METADATA}.",
)
RULES = (LOAD_PAST, LAYOUT)


def check(graph: Graph) -> Iterator[Violation]:
    for entry in graph.program.entries:
        if descriptor := entry.descriptor:
            yield from _layout(graph.program, entry)
            stated = entry.stated(".kernarg_segment_size")
            if stated is not None or descriptor["kernarg_size"]:
                size = max(stated or 0, descriptor["kernarg_size"])
                yield from _preloads(graph, entry, descriptor, size)
                yield from _loads(graph, entry, descriptor, size)


def _layout(program: Program, entry: Entry) -> Iterator[Violation]:
    spans = []
    for index, argument in enumerate(entry.arguments):
        offset, size = argument.get(".offset"), argument.get(".size")
        if isinstance(offset, int) and isinstance(size, int) and size > 0:
            spans.append((offset, index, offset + size))
    limit, reached, holder = entry.stated(".kernarg_segment_size"), 0, 0
    for start, index, end in sorted(spans):
        fault = ""
        if start < 0 or (limit is not None and end > limit):
            fault = f"and .kernarg_segment_size is {limit}"
        elif start < reached:
            fault = f"and argument {holder} goes up to byte {reached - 1}"
        if fault:
            message = f"argument {index} of {entry.name} takes bytes {start} to {end - 1}, {fault}"
            yield Violation(LAYOUT, entry.position, message, origin=program.declaration(entry, index))
        if end > reached:
            reached, holder = end, index


def _preloads(graph: Graph, entry: Entry, descriptor: Descriptor, size: int) -> Iterator[Violation]:
    setting = "user_sgpr_kernarg_preload_length"
    start = 4 * descriptor["user_sgpr_kernarg_preload_offset"]
    beyond = _beyond(holders_of(descriptor, Meaning.PRELOADED_ARGUMENTS), start, size)
    if used := _used(graph, entry.position, beyond):
        message = (
            f"{entry.name} has {size} bytes of arguments, and preloads {registers.describe(used)} from beyond them"
        )
        origin = graph.program.declaration(entry, setting)
        yield Violation(LOAD_PAST, entry.position, message, registers=used, origin=origin)


def _loads(graph: Graph, entry: Entry, descriptor: Descriptor, size: int) -> Iterator[Violation]:
    if not (pointer := holders_of(descriptor, Meaning.KERNARG_POINTER)):
        return
    for position, held in Holders(graph, entry.position, pointer & -pointer).at.items():
        load = graph.program.instructions[position]
        base = load.registers("sbase", "saddr")
        added = held.get((base & -base).bit_length() - 1)
        if added is None or not load.traits & traits.LOAD or base.bit_count() != 2:
            continue
        start = added + _least_offset(graph, position, load)
        if (used := _used(graph, position + 1, _beyond(load.writes, start, size))) and can_run(graph, position):
            end = start + 4 * (used.bit_length() - (load.writes & -load.writes).bit_length() + 1)
            message = f"{entry.name} has {size} bytes of arguments, and this load needs {end}"
            note = f"loads {registers.describe(used)} from beyond them"
            yield Violation(LOAD_PAST, position, message, note, registers=used, found=size, needed=end)


def _least_offset(graph: Graph, position: int, load: Instruction) -> int:
    """An offset in a register is unsigned, so one that is not known adds at least 0."""
    if (operand := load.operand("offset")) is not None:
        return int(operand.text, 0)
    width = load.opcode.modifiers.masks.get("offset", 0).bit_count()
    offset = signed(load.field("offset"), width) if width else 0
    register = load.registers("soffset")
    return offset + ((constant_in(graph, position, register) or 0) if register else 0)


def _beyond(words: int, start: int, size: int) -> int:
    """Of consecutive registers that are filled from byte `start` on, those that get no byte of the arguments."""
    inside = min(max(-((start - size) // 4), 0), words.bit_count())
    return words & words << inside


def _used(graph: Graph, start: int, wanted: int) -> int:
    """Those of the registers that some path from here reads. To park one in a lane, as a spill does, is no use."""
    instructions = graph.program.instructions
    if not wanted or start == len(instructions):
        return 0
    used, pending, seen = 0, [(graph.block_of(start), start, wanted)], dict[Block, int]()
    while pending:
        block, first, held = pending.pop()
        for instruction in instructions[first : block.end]:
            used |= 0 if instruction.traits & traits.LANE_WRITE else instruction.reads & held
            if not (held := held & ~instruction.writes & ~used):
                break
        for successor in block.successors:
            if fresh := held & ~seen.get(successor, 0):
                seen[successor] = seen.get(successor, 0) | fresh
                pending.append((successor, successor.start, fresh))
    return used
