"""What the loader needs in order to find a kernel and start it."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.errors import quoted, suggestion
from wavesmith.isa import descriptor
from wavesmith.rules.rule import Doubt, Rule, Violation

UNKNOWN_SYMBOL = Rule(
    "kernel/unknown-symbol",
    "The metadata's .symbol names no kernel descriptor",
    """The runtime finds a kernel through this name, so it cannot launch this one. The name is that of the descriptor:
    the kernel's, with .kd after it.""",
    'AMDGPUUsage, "Code Object V3 and Above Metadata".',
)
NOT_GLOBAL = Rule(
    "kernel/not-global",
    "The metadata lists a kernel whose descriptor is not exported",
    """A descriptor takes the binding and visibility that its kernel has at that point of the source. A local or hidden
    one is left out of the dynamic symbols, so a search by name fails unless a later step of the build exports it. Put
    .globl and the kernel's name before .amdhsa_kernel.""",
    'AMDGPUUsage, "Symbols".',
    Doubt.UNSTATED,
)
MISALIGNED = Rule(
    "kernel/misaligned",
    "A kernel's first instruction or its descriptor is not aligned",
    """The entry must lie on a multiple of 256 bytes, and the descriptor on a multiple of 64. Put .p2align 8 before the
    kernel's label, and .p2align 6 before .amdhsa_kernel. In a source or an object that is not linked, the offset in
    the section is judged.""",
    'AMDGPUUsage, "Kernel Descriptor".',
)
RULES = (UNKNOWN_SYMBOL, NOT_GLOBAL, MISALIGNED)
_ENTRY_ALIGNMENT = 256


def check(graph: Graph) -> Iterator[Violation]:
    program = graph.program
    unlisted = {f"{one.name}.kd": one.position for one in program.entries if one.is_kernel and one.metadata is None}
    for symbol in program.unknown_symbols:
        hint = suggestion(symbol, unlisted, 0.6) if len(program.unknown_symbols) == 1 else ""
        message = f"the metadata's .symbol {quoted(symbol)} names no kernel descriptor{hint}"
        origin = program.declared_at(symbol, ".symbol") if program.declared_at else None
        yield Violation(UNKNOWN_SYMBOL, next(iter(unlisted.values()), 0), message, origin=origin)
    for entry in program.entries:
        if (linkage := entry.linkage) is None:
            continue
        if entry.metadata is not None and not linkage.is_exported:
            message = f"the descriptor of {entry.name} is local or hidden, so the loader does not export it"
            yield Violation(NOT_GLOBAL, entry.position, message, origin=entry.origin)
        if excess := linkage.entry_address % _ENTRY_ALIGNMENT:
            message = f"{entry.name} starts {excess} bytes past a multiple of {_ENTRY_ALIGNMENT}"
            yield Violation(MISALIGNED, entry.position, message, "needs .p2align 8 before its label")
        if excess := linkage.descriptor_address % descriptor.SIZE:
            message = f"the descriptor of {entry.name} lies {excess} bytes past a multiple of {descriptor.SIZE}"
            yield Violation(MISALIGNED, entry.position, message, "needs .p2align 6 before it", origin=entry.origin)
