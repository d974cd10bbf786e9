"""Hazards of v_accvgpr_read and v_accvgpr_write, where they run in the matrix unit and not as plain moves."""

from __future__ import annotations

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import AGPRS, EXEC, VGPRS
from wavesmith.rules.hazards.row import Hazard, Producer, Select, Side, reads, writes
from wavesmith.rules.hazards.scalar import EXEC_TO_LANES, LLVM, after_valu
from wavesmith.rules.rule import Doubt, Rule

_BOTH = f'The CDNA 1 manual, "Dependency Resolution"; {LLVM}'
_MEMORY = traits.VMEM | traits.DS
_FEATURE = Feature.ACCUMULATOR_MOVE_HAZARDS

VALU_TO_WRITE = Rule(
    "hazard/valu-to-accvgpr-write",
    "v_accvgpr_write reads a VGPR that a VALU has just written",
    "It runs in the matrix unit, to which nothing is forwarded, so the AGPR may get the old value.",
    _BOTH,
)
WRITE_TO_READ = Rule(
    "hazard/accvgpr-write-to-read",
    "v_accvgpr_read reads an AGPR that v_accvgpr_write has just written",
    "The write comes late in the matrix unit's pipeline and the read early, so it may give the old value.",
    _BOTH,
)
WRITE_TO_WRITE = Rule(
    "hazard/accvgpr-rewrite",
    "v_accvgpr_write writes an AGPR that another has just written",
    "LLVM keeps the two as far apart as a write and a read. The manual's table does not have this pair.",
    LLVM,
)
READ_TO_MEMORY = Rule(
    "hazard/accvgpr-read-to-memory",
    "A memory instruction reads a VGPR that v_accvgpr_read has just written",
    """LLVM keeps these apart, as if the address or data could be the old value. The manual's table does not have this
    pair, and MIOpen's implicit GEMMs write their results to LDS right after reading them.""",
    LLVM,
    Doubt.ONLY_LLVM,
    routine=True,
)
ACROSS_MOVE = Rule(
    "hazard/valu-to-memory-across-accvgpr",
    "A memory instruction reads a VALU's result with only v_accvgpr_read or v_accvgpr_write between them",
    """The hardware normally waits by itself here. LLVM adds a wait state where one of these moves lies between the two,
    whatever its registers are. The manual's table does not have this case.""",
    LLVM,
)


def _of_write(select: Select) -> Select:
    """Besides an MFMA, only these two moves can name an AGPR."""
    return lambda one: select(one) if one.writes & AGPRS else 0


def _result_of_read(instruction: Instruction) -> int:
    return instruction.writes if instruction.reads & AGPRS else 0


def _side(noun: str, action: str, what: str, select: Select, within: int) -> Side:
    return Side(noun, action, what, traits.VALU, select, within, without=traits.MFMA)


_VALU = Producer(_side("VALU", "writes", "a VGPR", writes, VGPRS), frequent=True)
_VALU_BEFORE_MOVE = Producer(
    _side("VALU", "writes", "a VGPR", lambda one: 0 if one.reads & AGPRS else one.writes, VGPRS),
    _side("move", "issues", "", lambda one: VGPRS if one.touches & AGPRS else 0, VGPRS),
    outlives_marks=True,
    frequent=True,
)
_WRITE = Producer(_side("v_accvgpr_write", "writes", "an AGPR", writes, AGPRS))
_READ = Producer(_side("v_accvgpr_read", "writes", "a VGPR", _result_of_read, VGPRS))

HAZARDS = (
    Hazard(VALU_TO_WRITE, _VALU, _side("v_accvgpr_write", "reads", "it", _of_write(reads), VGPRS), 2, _FEATURE),
    *after_valu(EXEC_TO_LANES, _side("v_accvgpr_write", "reads", "EXEC", _of_write(reads), EXEC), 4, _FEATURE),
    Hazard(WRITE_TO_READ, _WRITE, _side("v_accvgpr_read", "reads", "it", reads, AGPRS), 3, _FEATURE),
    Hazard(WRITE_TO_WRITE, _WRITE, _side("v_accvgpr_write", "writes", "it", writes, AGPRS), 3, _FEATURE),
    Hazard(READ_TO_MEMORY, _READ, Side("memory instruction", "reads", "it", _MEMORY, reads), 2, _FEATURE),
    Hazard(
        ACROSS_MOVE,
        _VALU_BEFORE_MOVE,
        Side("memory instruction", "reads", "it after a move to or from an AGPR", _MEMORY, reads),
        2,
        _FEATURE,
        marked=True,
    ),
)
