"""Dual instructions whose first half is of double precision. The assembler itself refuses other bad pairs."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.rules.restrictions.sites import judged
from wavesmith.rules.rule import Doubt, Rule, Violation

OVERWRITE = Rule(
    "encoding/dual-f64-overlap",
    "The f64 half of a dual instruction overwrites a source of the other half",
    """The halves of a dual instruction normally both read the old values. On some products an f64 half takes several
    cycles, and then it may not write what the other half reads. Give it another destination, or issue the two apart,
    with the second half first.""",
    'The CDNA 5 manual, "Dual Issue VALU".',
    Doubt.UNSTATED,
)
LAST_VGPR = Rule(
    "encoding/dual-f64-last-vgpr",
    "Beside an f64 half, a dual instruction reads the last VGPR of the wave",
    """The second half then gets a wrong value from that register. Issue the two apart, or raise
    .amdhsa_next_free_vgpr past the next multiple of 16. Code without a descriptor is taken to own no more VGPRs than
    it needs.""",
    "LLVM pull request 224741, which is proposed.",
    Doubt.UNCONFIRMED,
)
RULES = (OVERWRITE, LAST_VGPR)
TRAITS = traits.DUAL


def _second_half_reads(dual: Instruction) -> int:
    """Its VGPRs, if the first half is of double precision."""
    reads = 0
    for operand in dual.operands[dual.opcode.second :] if dual.traits & traits.DOUBLE else ():
        reads |= operand.reads
    return reads & registers.VGPRS


def check(graph: Graph) -> Iterator[Violation]:
    instructions = graph.program.instructions
    reads_at = dict(judged(graph, TRAITS, _second_half_reads))
    for position, reads in reads_at.items():
        if shared := reads & instructions[position].registers("vdst"):
            message = f"the f64 half overwrites {registers.describe(shared)}, which the other half reads"
            yield Violation(OVERWRITE, position, message, registers=shared)
    if reads_at:
        yield from _last_vgprs(graph, reads_at)


def _last_vgprs(graph: Graph, reads_at: dict[int, int]) -> Iterator[Violation]:
    granule = graph.program.target.processor.resources.vgpr_granule
    found: dict[int, int] = {}
    owners = [
        (graph.reachable([entry.position]), entry.descriptor.vector_registers)
        for entry in graph.program.entries
        if entry.descriptor
    ]
    described = {block for blocks, _ in owners for block in blocks}
    rest = [block for block in graph.blocks if block not in described]
    owners.append((rest, registers.highest(graph.registers_in(rest), "v")))
    for blocks, count in owners:
        last = registers.span("v", max(count - 1, 0) | granule - 1)
        found |= {at: last for block in blocks for at in range(block.start, block.end) if reads_at.get(at, 0) & last}
    for position, last in found.items():
        message = f"{registers.describe(last)} is the wave's last VGPR, and reads wrongly beside an f64 half"
        yield Violation(LAST_VGPR, position, message, registers=last)
