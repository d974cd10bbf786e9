"""Vega's and CDNA's hazards on SGPRs, EXEC, M0 and the hardware registers."""

from __future__ import annotations

from collections.abc import Callable

from wavesmith.codec import Instruction, Opcode
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import EXEC, EXECZ, HWREGS, LDS_DIRECT, M0, SCALAR, VCC, VCCZ, span
from wavesmith.isa.wait_states import WaitStates
from wavesmith.rules.hazards.row import VECTOR_ISSUE, Always, Hazard, Producer, Side, operands, reads, sources, writes
from wavesmith.rules.rule import Doubt, Rule

MANUAL = 'The Vega and CDNA manuals, "Manually Inserted Wait States"'
BOTH = f"{MANUAL}; LLVM 22's hazard recogniser."
LLVM = "LLVM 22's hazard recogniser."
_MODE, _TRAP_STATUS, _VSKIP_BIT = span("hwreg", 1), span("hwreg", 3), 28

SGPR_TO_MEMORY = Rule(
    "hazard/sgpr-to-memory",
    "A vector memory instruction reads an SGPR that a VALU has just written",
    "The hardware assumes that there is no dependency, so the address, offset or descriptor may be the old one.",
    BOTH,
)
EXEC_TO_MEMORY = Rule(
    "hazard/exec-to-memory",
    "A vector memory instruction follows a VALU's write to EXEC",
    """LLVM counts EXEC among the SGPRs that a memory instruction reads: with the old mask, the wrong lanes would take
    part. The manuals name only SGPRs, and MIOpen's implicit GEMMs put a load right after v_cmpx throughout.""",
    LLVM,
    Doubt.ONLY_LLVM,
    routine=True,
)
LANE_SELECT = Rule(
    "hazard/lane-select",
    "v_readlane or v_writelane takes its lane from an SGPR that a VALU has just written",
    "The lane is chosen early in the pipeline, from the old value.",
    BOTH,
)
SGPR_TO_VALU = Rule(
    "hazard/sgpr-to-valu",
    "A VALU reads, as a constant, an SGPR that a VALU has just written",
    "The new value is not forwarded, so the old one may be read.",
    BOTH,
)
MASK_TO_VALU = Rule(
    "hazard/mask-to-valu",
    "v_cndmask or an add with carry takes a mask that a VALU has just written",
    "LLVM pads this like any other read of an SGPR. The manuals ask for no wait state before a carry-in.",
    LLVM,
    Doubt.ONLY_LLVM,
    routine=True,
)
REWRITTEN_SGPR = Rule(
    "hazard/rewritten-sgpr",
    "An SGPR is read soon after a VALU wrote it, but a SALU has rewritten it since",
    "The value that is read is the SALU's. LLVM still measures the distance from the VALU.",
    LLVM,
    Doubt.ONLY_LLVM,
    routine=True,
)
VCC_AS_CONSTANT = Rule(
    "hazard/vcc-as-constant",
    "A VALU reads VCC as a constant right after a VALU wrote it implicitly",
    "The dependency check does not know that VCC and the SGPR which holds it are one register.",
    f"{MANUAL}.",
    Doubt.ONLY_MANUAL,
)
DIV_FMAS = Rule(
    "hazard/vcc-to-div-fmas",
    "v_div_fmas follows a VALU's write to VCC",
    "It reads VCC to decide whether to scale its result, and may see the old value.",
    BOTH,
)
ZERO_FLAG = Rule(
    "hazard/zero-flag",
    "A VALU reads VCCZ or EXECZ as data soon after a VALU wrote VCC or EXEC",
    "The flag is worked out after the write, so the old one may be read.",
    f"{MANUAL}.",
)
EXEC_TO_LANES = Rule(
    "hazard/exec-to-cross-lane",
    "A DPP, lane or matrix instruction follows a VALU's write to EXEC",
    "The new EXEC is not forwarded to these, so they may run with the old one. A write by a SALU needs no wait.",
    BOTH,
)
M0_READ = Rule(
    "hazard/m0-read",
    "An instruction uses M0 right after a SALU wrote it",
    """Messages, relative moves, interpolations, src_lds_direct and loads to LDS read M0 early, and may see the old
    value.""",
    BOTH,
)
M0_TO_BUFFER = Rule(
    "hazard/m0-to-buffer-lds-load",
    "A buffer load to LDS follows a SALU's write to M0",
    "M0 holds the LDS address. The manuals list global and scratch loads to LDS, and not this one.",
    f"{LLVM[:-1]}; ROCm/composable_kernel pull request 1052.",
    Doubt.ONLY_LLVM,
    routine=True,
)
HARDWARE_REGISTER = Rule(
    "hazard/hardware-register",
    "A hardware register is used right after s_setreg or s_setvskip wrote it",
    """The write takes effect late. s_getreg may give the old value, a second write may be lost, and a vector
    instruction may run or be skipped by the old VSKIP. A write counts as one to VSKIP if it names that bit alone or
    sets it from a constant.""",
    BOTH,
)


def _constants(instruction: Instruction) -> int:
    is_masked = instruction.traits & (traits.SELECT | traits.CARRY_IN)
    return instruction.registers("src0", "src1") if is_masked else sources(instruction)


def _has_implicit_result(opcode: Opcode) -> bool:
    return "sdst" in opcode.positions and "sdst" not in opcode.format.places


def _implicit_vcc(instruction: Instruction) -> int:
    return instruction.writes if _has_implicit_result(instruction.opcode) else 0


def _masks(instruction: Instruction) -> int:
    """LLVM also takes a read of one half of VCC as a read of the other."""
    other_half = VCC & ~instruction.reads if instruction.reads & VCC else 0
    return other_half | instruction.registers("src2") * bool(instruction.traits & (traits.SELECT | traits.CARRY_IN))


def _zero_flags(instruction: Instruction) -> int:
    return VCC * bool(instruction.reads & VCCZ) | EXEC * bool(instruction.reads & EXECZ)


def _m0_for_lds(instruction: Instruction) -> int:
    return M0 if instruction.traits & traits.INTERPOLATION or instruction.reads & LDS_DIRECT else 0


def _sets_vskip(instruction: Instruction) -> int:
    offset, size = instruction.immediate >> 6 & 31, (instruction.immediate >> 11) + 1
    if not instruction.writes & _MODE or not offset <= _VSKIP_BIT < offset + size:
        return 0
    return VECTOR_ISSUE * (size == 1 or instruction.bits >> 32 + _VSKIP_BIT - offset & 1)


_REWRITE = Side("SALU", "writes", "it", traits.SALU, writes)
_WRITES_SGPR = Producer(Side("VALU", "writes", "an SGPR", traits.VALU, writes, SCALAR), _REWRITE, outlives_marks=True)
_WRITES_VCC = Producer(
    Side("VALU", "writes", "VCC implicitly", traits.VALU, _implicit_vcc, VCC), _REWRITE, only=_has_implicit_result
)
_COMPARES_TO_EXEC = Producer(Side("compare", "writes", "EXEC", traits.COMPARE, writes, EXEC))
_WRITES_M0 = Producer(Side("SALU", "writes", "M0", traits.SALU, writes, M0))
_SETS_REGISTER = Producer(Side("s_setreg", "writes", "a hardware register", traits.SETREG, writes, HWREGS))
_SETS_VSKIP = Producer(Side("s_setreg", "writes", "VSKIP", traits.SETREG, _sets_vskip))
_SETVSKIP = Producer(Side("s_setvskip", "writes", "MODE", traits.SET_VSKIP, Always(_MODE)))

_LANES = traits.LANE_READ | traits.LANE_WRITE
_M0_READERS = traits.MESSAGE | traits.INDEXED | traits.THREAD_ADDRESSED | traits.GDS | traits.LDS_DMA
_GETS_REGISTER = Side("s_getreg", "reads", "it", traits.GETREG, reads)
_FORWARDING = Feature.FORWARDING_HAZARDS


def after_valu(
    rule: Rule,
    consumer: Side,
    wait_states: int | Callable[[WaitStates], int],
    feature: Feature = Feature.SOFTWARE_WAIT_STATES,
) -> list[Hazard]:
    row = Hazard(rule, _WRITES_SGPR, consumer, wait_states, feature)
    return [row, row._replace(rule=REWRITTEN_SGPR, marked=True)]


HAZARDS = (
    *after_valu(SGPR_TO_MEMORY, Side("memory instruction", "reads", "it", traits.VMEM, reads, ~EXEC), 5),
    *after_valu(EXEC_TO_MEMORY, Side("memory instruction", "reads", "EXEC", traits.VMEM, reads, EXEC), 5),
    *after_valu(LANE_SELECT, Side("lane instruction", "reads", "it as the lane", _LANES, operands("src1")), 4),
    *after_valu(SGPR_TO_VALU, Side("VALU", "reads", "it as a constant", traits.VALU, _constants), 2, _FORWARDING),
    *after_valu(
        MASK_TO_VALU,
        Side("VALU", "reads", "it as a mask", traits.VALU, _masks),
        2,
        _FORWARDING,
    ),
    *after_valu(DIV_FMAS, Side("v_div_fmas", "reads", "VCC", traits.DIV_FMAS, Always(VCC)), 4),
    *after_valu(EXEC_TO_LANES, Side("DPP instruction", "reads", "EXEC", traits.DPP, Always(EXEC)), 5),
    *after_valu(EXEC_TO_LANES, Side("lane instruction", "reads", "EXEC", _LANES, Always(EXEC)), 4, _FORWARDING),
    *after_valu(
        EXEC_TO_LANES, Side("MFMA", "reads", "EXEC", traits.MFMA, Always(EXEC)), lambda table: table.exec_to_mfma
    ),
    Hazard(
        EXEC_TO_LANES,
        _COMPARES_TO_EXEC,
        Side("lane swap", "reads", "EXEC", traits.PERMLANE, Always(EXEC)),
        4,
        Feature.LANE_SWAPS,
    ),
    Hazard(ZERO_FLAG, _WRITES_SGPR, Side("VALU", "reads", "VCCZ or EXECZ", traits.VALU, _zero_flags), 5),
    Hazard(
        VCC_AS_CONSTANT,
        _WRITES_VCC,
        Side("VALU", "reads", "it as a constant", traits.VALU, _constants),
        lambda table: table.vcc_alias,
    ),
    Hazard(
        M0_READ,
        _WRITES_M0,
        Side(
            "message, relative move or LDS access",
            "reads",
            "it",
            _M0_READERS,
            reads,
            without=traits.BUFFER | traits.INDEX_MODE,
        ),
        1,
    ),
    Hazard(
        M0_READ,
        _WRITES_M0,
        Side(
            "buffer store from LDS",
            "reads",
            "it",
            traits.BUFFER,
            lambda one: M0 * bool(one.traits & traits.LDS_DMA),
            without=traits.LOAD,
        ),
        1,
    ),
    Hazard(
        M0_READ,
        _WRITES_M0,
        Side("interpolation or VALU with src_lds_direct", "reads", "it", traits.VALU, _m0_for_lds),
        lambda table: table.m0_to_lds_operand,
    ),
    Hazard(
        M0_TO_BUFFER,
        _WRITES_M0,
        Side(
            "buffer load to LDS",
            "reads",
            "it",
            traits.LDS_DMA,
            reads,
            without=traits.GLOBAL | traits.SCRATCH | traits.STORE,
        ),
        1,
    ),
    Hazard(HARDWARE_REGISTER, _SETS_REGISTER, _GETS_REGISTER, 2),
    Hazard(HARDWARE_REGISTER, _SETS_REGISTER, Side("s_setreg", "writes", "it", traits.SETREG, writes), 2),
    Hazard(
        HARDWARE_REGISTER,
        _SETS_REGISTER,
        Side("s_rfe", "reads", "TRAPSTS", traits.TRAP_RETURN, Always(_TRAP_STATUS)),
        1,
    ),
    Hazard(HARDWARE_REGISTER, _SETVSKIP, _GETS_REGISTER, 2),
    Hazard(
        HARDWARE_REGISTER,
        _SETS_VSKIP,
        Side("vector instruction", "issues", "", traits.VALU | traits.VMEM | traits.DS, Always(VECTOR_ISSUE)),
        2,
    ),
)
