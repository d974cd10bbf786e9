"""Single instructions that gfx10 gets wrong, and that llvm-mc takes."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import errata, registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.transfers import WORD
from wavesmith.rules.restrictions.sites import judged
from wavesmith.rules.rule import Doubt, Insert, Replace, Rule, Violation

BRANCH_OFFSET = Rule(
    "encoding/branch-offset",
    "A branch has the offset 0x3f, which gfx1010 to gfx1012 get wrong",
    """An s_nop after the branch makes the offset 0x40. Where the branch names a label, the assembler adds it, as
    llvm-mc does. So this concerns numeric offsets and patched binaries. Rewrites add it too, where they have to change
    a numeric offset to 0x3f.""",
    "LLVM 21's feature offset-3f-bug, and its assembler.",
)
PREFETCH_MODE = Rule(
    "encoding/instruction-prefetch",
    "s_inst_prefetch can hang gfx1010 to gfx1012",
    "It is only a hint, so `fix` puts s_nop 0 in its place.",
    "LLVM 21's feature inst-fwd-prefetch-bug.",
)
FLAT_OFFSET = Rule(
    "encoding/flat-offset",
    "A flat instruction has an offset, which gfx1010 to gfx1012 ignore in global memory",
    """It is right only if the address lies in LDS or scratch. Add the offset to the address, or write a global
    instruction. `fix` cannot tell which memory is meant, and leaves it.""",
    "LLVM 21's feature flat-segment-offset-bug.",
    Doubt.UNSTATED,
)
SCRATCH_OFFSET = Rule(
    "encoding/scratch-offset",
    "A scratch instruction adds a negative offset that is no multiple of 4 to a VGPR",
    "gfx1010 to gfx1012 then go to the wrong address. Add the offset to the VGPR first.",
    "LLVM 21's feature negative-unaligned-scratch-offset-bug.",
)
MISALIGNED = Rule(
    "encoding/misaligned-lds",
    "In WGP mode, an LDS access of several words is not aligned to its size",
    """gfx1010 to gfx1012 get it wrong. Three words need the alignment of four. It is reported where the code shows
    the low bits of the address in all lanes. A flat access to LDS has the fault too, and is not checked. Split the
    access, as ds_read2_b32 does, or set .amdhsa_workgroup_processor_mode 0.""",
    "LLVM 21's feature lds-misaligned-bug.",
)
OWN_SOURCE = Rule(
    "encoding/wave64-own-source",
    "In wave64, a VALU reads the SGPR that takes the low half of its own mask",
    """It runs as two halves, and the first may write that SGPR before the second has read it. A carry that is read
    from the pair that it goes to is fine, since each half has its own SGPR.""",
    'The RDNA 1 and RDNA 2 manuals, "Wave64 Destination Restrictions".',
    Doubt.ONLY_MANUAL,
    routine=True,
)
RULES = (BRANCH_OFFSET, PREFETCH_MODE, FLAT_OFFSET, SCRATCH_OFFSET, MISALIGNED, OWN_SOURCE)
_BRANCHES = traits.JUMP | traits.BRANCH
TRAITS = _BRANCHES | traits.SALU | traits.VALU | traits.FLAT | traits.SCRATCH | traits.DS
_OFFSET_BITS = 12


def check(graph: Graph) -> Iterator[Violation]:
    target = graph.program.target
    yield from faulty_branches(graph)
    if target.has(Feature.PREFETCH_FAULT):
        for position, _ in judged(graph, traits.SALU, lambda one: errata.sets_prefetch_mode(one.opcode.base)):
            message = f"s_inst_prefetch can hang {target.name}"
            yield Violation(PREFETCH_MODE, position, message, remedy=Replace(("s_nop 0",)))
    if target.has(Feature.FLAT_OFFSET_FAULTS):
        for position, (rule, message) in judged(graph, traits.FLAT | traits.SCRATCH, _faulty_offset):
            yield Violation(rule, position, f"{target.name} {message}")
    if target.has(Feature.MISALIGNED_LDS_FAULT):
        # The analysis of LDS addresses would slow the start-up for every other GPU.
        from wavesmith.rules.restrictions.misaligned import misaligned_accesses

        for position, size in misaligned_accesses(graph):
            message = f"this address is no multiple of {size}, which {target.name} needs in WGP mode"
            yield Violation(MISALIGNED, position, message)
    if target.has(Feature.UNGUARDED_SECOND_HALF) and target.wave == 64:
        for position, shared in judged(graph, traits.VALU, _own_source):
            message = (
                f"the first half of the wave may overwrite {registers.describe(shared)} before the second reads it"
            )
            yield Violation(OWN_SOURCE, position, message, registers=shared)


def faulty_branches(graph: Graph) -> Iterator[Violation]:
    target = graph.program.target
    if target.has(Feature.BRANCH_OFFSET_FAULT):
        for at, _ in judged(graph, _BRANCHES, lambda one: errata.is_faulty_branch_offset(target, one.branch_offset)):
            message = f"{target.name} gets a branch with the offset {errata.FAULTY_BRANCH_OFFSET:#x} wrong"
            yield Violation(BRANCH_OFFSET, at, message, remedy=Insert(("s_nop 0",), is_after=True))


def _faulty_offset(access: Instruction) -> tuple[Rule, str] | None:
    offset = signed(access.field("offset"), _OFFSET_BITS)
    if access.traits & traits.FLAT:
        return (FLAT_OFFSET, f"ignores offset:{offset} if the address lies in global memory") if offset else None
    if offset < 0 and offset % WORD and access.registers("vaddr"):
        return SCRATCH_OFFSET, f"goes to the wrong address with offset:{offset} and a VGPR"
    return None


def _own_source(valu: Instruction) -> int:
    mask = valu.registers("sdst") if not valu.traits & traits.LANE_READ else 0
    takes_mask = valu.traits & (traits.SELECT | traits.CARRY_IN)
    return mask & -mask & valu.registers("src0", "src1", "" if takes_mask else "src2")
