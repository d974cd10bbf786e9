"""Instructions that are unknown, illegal, faulty, or beyond what the other rules can follow."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Final

from wavesmith.analysis.graph import Graph, within
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.targets import Target
from wavesmith.rules.rule import Doubt, Rule, Violation

UNKNOWN = Rule(
    "encoding/unknown",
    "Execution reaches bytes that are no instruction of the target",
    """The hardware raises an illegal-instruction exception, or runs something that these tables lack. In either case
    the other rules cannot see what it reads and writes. A run of such words gets one finding.""",
    "The opcode tables, which hold what llvm-mc 22 decodes.",
)
ILLEGAL = Rule(
    "encoding/illegal",
    "An instruction has operands or bits that the hardware does not allow",
    """The word decodes, but an assembler would refuse its text: a misaligned tuple, too many scalar sources, or an
    operand of the wrong class. Such words come from generators and patches that write bits directly.""",
    "The checks of llvm-mc 22, and the operand rules in the ISA manuals.",
)
SOURCE_MODIFIER = Rule(
    "encoding/fp8-source-modifier",
    "A conversion from fp8 or bf8 has sext, abs or neg set",
    """The SDWA forms of v_cvt_f32_fp8, v_cvt_f32_bf8, v_cvt_pk_f32_fp8 and v_cvt_pk_f32_bf8 have the bits for these
    modifiers, and the hardware does not allow them. Apply the modifier in an instruction of its own.""",
    "LLVM pull request 83843.",
)
FAULTY = Rule(
    "encoding/faulty-fp8-conversion",
    "The plain form of v_cvt_f32_fp8 or v_cvt_f32_bf8 is faulty on this GPU",
    """LLVM never selects these two without SDWA on gfx942, even for byte 0, because of a hardware fault. Write the
    SDWA form with src0_sel:BYTE_0, or the portable cvt.f32.fp8.""",
    "LLVM's feature cvt-fp8-vop1-bug. No manual describes the fault.",
    Doubt.UNCONFIRMED,
)
INDEXED = Rule(
    "encoding/indexed-registers",
    "M0 decides which registers an instruction uses",
    """With s_set_gpr_idx_on, v_movrel* and s_movrel*, the registers in the text are only a base. The other rules see
    that base, so a hazard or a missing wait on the register that is really used goes unnoticed.""",
    'The ISA manuals, "GPR Indexing".',
    Doubt.UNSTATED,
)
PARTIAL = Rule(
    "encoding/partial-target",
    "The target is one of which wavesmith knows the fp8 conversions only",
    "Its other instructions, its hazards and its counters are unknown, so a quiet check says nothing about the code.",
    "llvm-mc 22 does not know gfx1310. Its conversions are those of the LLVM in Triton 3.9.",
    Doubt.UNSTATED,
)
RULES = (UNKNOWN, ILLEGAL, SOURCE_MODIFIER, FAULTY, INDEXED, PARTIAL)
_NOTABLE: Final = traits.UNKNOWN | traits.INDEXED | traits.FAULTY


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    program = graph.program
    instructions = program.instructions
    if caveat := program.target.caveat:
        yield Violation(PARTIAL, 0, f"{caveat}, so hazards and waits are not checked")
        return
    positions = sorted({*graph.illegal, *graph.positions_with(_NOTABLE)})
    notable = {one: _finding(one, program.target) for one in {instructions[at] for at in positions}}
    for block in graph.blocks if notable else ():
        for position in within(block, positions):
            rule, message = notable[instructions[position]]
            continues_run = position > block.start and instructions[position - 1].traits & traits.UNKNOWN
            if not (rule is UNKNOWN and continues_run):
                yield Violation(rule, position, message)


def _finding(instruction: Instruction, target: Target) -> tuple[Rule, str]:
    name = instruction.opcode.base
    if instruction.traits & traits.UNKNOWN:
        return UNKNOWN, f"{instruction.bits:#010x} is no instruction of {target.name}, so what it does is not checked"
    if any(operand.has_barred_modifier for operand in instruction.operands):
        return SOURCE_MODIFIER, f"{name} has the bit of sext, abs or neg set, and allows none of them"
    if instruction.fault:
        return ILLEGAL, f"this {name} is illegal: {instruction.fault}"
    if instruction.traits & traits.FAULTY:
        return FAULTY, f"{name} without SDWA is faulty on {target.name}; use {name}_sdwa with src0_sel:BYTE_0"
    return INDEXED, f"{name} indexes registers through M0, so hazards and waits on them are not checked"
