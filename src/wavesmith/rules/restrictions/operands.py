"""Opcodes, constants and modifiers that llvm-mc takes and the target's manual does not."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.rules.restrictions.sites import judged
from wavesmith.rules.rule import Doubt, Rule, Violation

UNDOCUMENTED = Rule(
    "encoding/undocumented-opcode",
    "llvm-mc takes the opcode for this GPU, and the GPU's manual has no such opcode",
    """For gfx1250, llvm-mc 22 still takes RDNA 4's shapes of WMMA and SWMMAC, v_dual_dot2acc_* and s_alloc_vgpr. A
    kernel that is ported from gfx1200 therefore assembles. gfx1250's own matrix instructions have a larger K.""",
    "The opcode lists of the CDNA 5 manual, against llvm-mc 22.",
    Doubt.UNCONFIRMED,
)
UNSUPPORTED = Rule(
    "encoding/unsupported-operand",
    "An instruction has a constant or a modifier that its manual rules out",
    """v_lshl_add_u64 shifts by 4 at most. The dot products v_dot*_i32_iu* use neg_lo to mark their two factors as
    signed, and are undefined with any other bit of neg_lo or neg_hi. On gfx1250, s_barrier_signal_isfirst may not name
    the cluster's barrier.""",
    'The manuals, under V_LSHL_ADD_U64, "Packed Math" and S_BARRIER_SIGNAL_ISFIRST.',
)
BF16_CONSTANT = Rule(
    "encoding/bf16-inline-constant",
    "The 32-bit form of a one-source bf16 instruction has an inline constant",
    """The constant comes as an f32, so its bf16 lies in the high half, which this form cannot select. Use the _e64
    form with op_sel on the source, or put the value in a register.""",
    'The CDNA 5 manual, "Input Operands" and "Inline Constants with Packed Math".',
    Doubt.UNCONFIRMED,
)
RULES = (UNDOCUMENTED, UNSUPPORTED, BF16_CONSTANT)
TRAITS = traits.UNDOCUMENTED | traits.SHORT_SHIFT | traits.MIXED_SIGNS | traits.NO_INLINE_CONSTANT | traits.BARRIER
_LONGEST_SHIFT, _CLUSTER_BARRIER, _WORD = 4, -3, 0xFFFFFFFF


def _constant(instruction: Instruction, name: str) -> int | None:
    operand = instruction.operand(name)
    is_constant = operand and operand.kind in (OperandKind.INLINE, OperandKind.LITERAL)
    return operand.value & _WORD if operand and is_constant and operand.value is not None else None


def _objection(instruction: Instruction) -> tuple[Rule, str] | None:
    has, name = instruction.traits, instruction.opcode.base
    if has & traits.UNDOCUMENTED:
        return UNDOCUMENTED, f"llvm-mc takes {name} here, but this GPU's manual has no such instruction"
    if has & traits.SHORT_SHIFT and (count := _constant(instruction, "src1") or 0) > _LONGEST_SHIFT:
        return UNSUPPORTED, f"{name} shifts by {_LONGEST_SHIFT} at most, and this one by {count}"
    if has & traits.MIXED_SIGNS and (instruction.field("neg_lo") >> 2 or instruction.field("neg_hi")):
        return UNSUPPORTED, f"{name} is undefined with neg_hi, or with neg_lo on its addend"
    if has & traits.BARRIER and has & traits.MESSAGE and _constant(instruction, "src0") == _CLUSTER_BARRIER & _WORD:
        return UNSUPPORTED, f"{name} may not name the cluster's barrier"
    if has & traits.NO_INLINE_CONSTANT and (source := instruction.operands[1]).kind is OperandKind.INLINE:
        return BF16_CONSTANT, f"{name} cannot take the inline constant {source.text} in its 32-bit form"
    return None


def check(graph: Graph) -> Iterator[Violation]:
    for position, (rule, message) in judged(graph, TRAITS, _objection):
        yield Violation(rule, position, message)
