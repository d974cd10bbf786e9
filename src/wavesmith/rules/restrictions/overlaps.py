"""Instructions whose destination may not lie on their own sources."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.values.contents import Contents
from wavesmith.analysis.values.ranges import ANY
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.rules.restrictions.sites import judged
from wavesmith.rules.rule import Doubt, Rule, Violation

CONVERSION = Rule(
    "encoding/conversion-overlap",
    "A scaled conversion of 8 or more values overwrites one of its sources",
    """It runs in several passes, and an early one may destroy what a later one reads. The destination must lie apart
    from the data, the scale and the seed. The manual makes no exception for packing in place, though two of AITER's
    kernels do that. LLVM only keeps v_cvt_scalef32_2xpk16_* apart since after release 22.""",
    'The CDNA 5 manual, "Conversion with Scale" and each opcode\'s notes. For gfx950, LLVM pull request 188809.',
)
EARLY_RESULT = Rule(
    "encoding/early-result",
    "An instruction overwrites a source that LLVM always keeps apart from its result",
    """This concerns the first two sources of WMMAs, of v_qsad and v_mqsad, and of v_cvt_scalef32_sr_pk_fp4_*. On
    gfx1100 it also concerns the factors of v_mad_u64_u32 and v_mad_i64_i32, which have a forwarding fault there.
    Accumulating in place is fine.""",
    'LLVM 21\'s early-clobber constraints, and its feature mad-intra-fwd-bug; the RDNA 3 manual, "WMMA".',
    Doubt.UNCONFIRMED,
)
ORDERED_COUNT = Rule(
    "encoding/ordered-count-overlap",
    "ds_ordered_count returns its result in its source",
    "An attempt that is turned down may still write the result, so after a context switch it cannot be run again.",
    "The RDNA 3 manual, in its programming rule for ordered counts.",
    Doubt.ONLY_MANUAL,
)
_BLOCK_SOURCE = 'The CDNA 5 manual, "Block VGPR Load & Store". The same sentence in RDNA 4\'s lacks its "not".'
BLOCK = Rule(
    "encoding/block-load-overlap",
    "A block load overwrites its own address",
    """Each bit of M0 selects one of the 32 registers, and none that is selected may hold the address. Move the
    address, or clear its bit.""",
    _BLOCK_SOURCE,
)
POSSIBLE_BLOCK = Rule(
    "encoding/block-load-overlap-if-selected",
    "A block load has its address among its 32 registers, and M0 may select it",
    f"It is right only if M0 has a 0 for each register of the address. See {BLOCK.name}.",
    _BLOCK_SOURCE,
    Doubt.UNSTATED,
)
RULES = (CONVERSION, EARLY_RESULT, ORDERED_COUNT, BLOCK, POSSIBLE_BLOCK)
TRAITS = traits.MULTIPASS | traits.EARLY_RESULT | traits.WMMA | traits.ORDERED_COUNT | traits.REGISTER_BLOCK
_M0 = registers.M0.bit_length() - 1


def _overlap(instruction: Instruction) -> tuple[Rule, int] | None:
    has = instruction.traits
    if has & traits.MULTIPASS:
        rule, sources = CONVERSION, instruction.registers("src0", "src1", "src2")
    elif has & traits.REGISTER_BLOCK:
        rule, sources = BLOCK, instruction.registers("vaddr")
    elif has & traits.ORDERED_COUNT:
        rule, sources = ORDERED_COUNT, instruction.registers("vaddr")
    else:
        rule, sources = EARLY_RESULT, instruction.registers("src0", "src1")
    shared = sources & instruction.registers("vdst")
    return (rule, shared) if shared else None


def check(graph: Graph) -> Iterator[Violation]:
    instructions = graph.program.instructions
    found = dict(judged(graph, TRAITS, _overlap))
    block_loads = [position for position, (rule, _) in found.items() if rule is BLOCK]
    held = Contents(graph, block_loads).at if block_loads else {}
    for position, (rule, shared) in found.items():
        instruction, condition = instructions[position], ""
        if rule is BLOCK:
            mask = held[position][_M0].range if position in held else ANY
            first = registers.lowest(instruction.registers("vdst"))
            if certain := shared & mask.ones << first:
                shared = certain
            else:
                rule, shared, condition = POSSIBLE_BLOCK, shared & ~(mask.zeros << first), ", if M0 selects it"
        if shared:
            message = f"{instruction.opcode.base} overwrites its own source {registers.describe(shared)}{condition}"
            yield Violation(rule, position, message, registers=shared)
