"""The hazards of gfx11 and gfx12 whose distance is counted in VALU instructions, and not in wait states."""

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import EXEC, SCALAR, SCC, VECTOR
from wavesmith.rules.hazards.row import (
    FAR,
    Always,
    Clock,
    Hazard,
    Producer,
    Side,
    operands,
    sources,
    touches,
    waits_for_alu,
    writes,
)
from wavesmith.rules.hazards.scalar import LLVM
from wavesmith.rules.rule import Doubt, Filler, Rule

_WMMA_MANUAL = 'the CDNA 5 manual, "Requirements for WMMA data hazards"'

CMPX_TO_PERMLANE = Rule(
    "hazard/cmpx-to-permlane",
    "v_permlane follows a compare's write to EXEC",
    """It may run with the old EXEC. Any VALU between the two is enough, except v_nop: the manuals allow that too, but
    LLVM holds that the hardware discards it.""",
    f'The RDNA 1, 3 and 4 and CDNA 5 manuals, "PERMLANE Specific Rules"; {LLVM}',
)
CLASS_TO_PERMLANE = Rule(
    "hazard/cmpx-class-to-permlane",
    "v_permlane follows the long form of v_cmpx_class",
    "LLVM pads after every other form of v_cmpx. This one looks like an oversight: the manuals make no exception.",
    LLVM,
    Doubt.UNCONFIRMED,
    optional=True,
)
WMMA_INPUT = Rule(
    "hazard/wmma-result-as-input",
    "A WMMA takes an unfinished result as A, B or an index",
    "Only the accumulator input waits for an earlier WMMA.",
    f'The RDNA manuals, "Wave Matrix Multiply Accumulate"; {_WMMA_MANUAL}; {LLVM}',
)
WMMA_INDEX = Rule(
    "hazard/wmma-result-as-index",
    "A sparse WMMA takes an unfinished result as its index, on a GPU for which LLVM does not pad that",
    "RDNA 4 needs a VALU between the two. gfx1170 has the same matrix instructions, and no manual that would tell.",
    'The manual of RDNA 4, "Wave Matrix Multiply Accumulate".',
    Doubt.ONLY_MANUAL,
)
WMMA_RESULT = Rule(
    "hazard/wmma-result",
    "A VALU reads or overwrites the result of a WMMA that is still running",
    """The VALUs after a WMMA run beside it, with no interlock. Dual and transcendental instructions count too, though
    llc 22 overlooks them. s_nop does not help, since only VALUs fill the slots. On gfx1251 a WMMA takes 8 or 16
    of them, where llc 22 still pads as for gfx1250.""",
    f"{LLVM[:-1]}, for the distances; LLVM pull requests 183573, 186269 and 203145; {_WMMA_MANUAL}.",
)
WMMA_SOURCE = Rule(
    "hazard/wmma-source-overwrite",
    "A VALU overwrites A, B or the index of a WMMA that is still running",
    "The WMMA reads them pass by pass, so later passes may see the new value.",
    WMMA_RESULT.source,
)
WMMA_ADDEND = Rule(
    "hazard/wmma-addend-overwrite",
    "A VALU overwrites the C input of a WMMA that is still running",
    "Where C is not the destination too, LLVM does not guard it, and wrong results have been reported.",
    "LLVM issue 222932.",
    Doubt.UNCONFIRMED,
)
TRANS_USE = Rule(
    "hazard/trans-use",
    "A VALU reads a transcendental's result that may not be there yet",
    """The interlock fails within five VALUs, of which at most one is another transcendental. A wait for va_vdst(0)
    ends that, and so does any vector memory, LDS or export instruction.""",
    LLVM,
)
TRANS_OVERLAP = Rule(
    "hazard/trans-overlap",
    "The VALU after a transcendental reads its result or overwrites its source",
    """A transcendental takes two cycles, and the next VALU runs beside the second with no interlock. Either half of a
    dual instruction counts, and so does either operand of a swap, though llc 22 overlooks them.""",
    f'The CDNA 5 manual, "Specific Dependency Cases"; {LLVM[:-1]}; LLVM pull request 149024.',
)
TRANS_APART = Rule(
    "hazard/trans-overlap-past-scalar",
    "Only scalar or memory instructions lie between a transcendental and a VALU that overlaps it",
    """LLVM counts only VALUs for hazard/trans-overlap, so it puts a v_nop here. AMD's shipped kernels put an s_nop. The
    manual asks for VALUs after multicycle instructions in general, and for any independent operation here.""",
    TRANS_OVERLAP.source,
    Doubt.ONLY_LLVM,
    routine=True,
)
DUAL_PARITY = Rule(
    "hazard/dual-parity",
    "A dual instruction reads a fresh result, and both halves have even or both odd VGPRs in that place",
    """One of the two sources can lose its interlock. LLVM now avoids forming such pairs. The report gives no distance,
    so this rule takes the four VALUs that s_delay_alu can reach back. Issue the halves apart, or wait.""",
    "LLVM pull request 220348.",
    Doubt.UNCONFIRMED,
)
LDS_DIRECT = Rule(
    "hazard/lds-direct-overwrite",
    "A direct or parameter load from LDS goes into a VGPR that is still in use",
    """These loads do not wait for earlier instructions beyond what their own fields ask. After a VALU, the field for
    va_vdst may be at most the number of VALUs in between.""",
    f'The RDNA manuals, "LDS Parameter Loads" and "LDS Direct Load"; {LLVM}',
)
SCRATCH_BASE = Rule(
    "hazard/scratch-base",
    "The flat scratch base is read soon after a write to s102 or s103",
    "The new value of that SGPR is forwarded in place of the base.",
    LLVM,
)

_MEMORY = traits.VMEM | traits.DS
_HIGH_SGPRS = registers.span("s", 102, 2)
_BASES = (
    registers.named("flat_scratch_base_lo") | registers.span("hwreg", 20),
    registers.named("flat_scratch_base_hi") | registers.span("hwreg", 21),
)


def _valus(instruction: Instruction) -> int:
    """After a wait for all of the wave's activity, nothing is left running."""
    return FAR if instruction.traits & traits.FULL_WAIT else bool(instruction.traits & traits.VALU)


def until_valus_drain(instruction: Instruction) -> int:
    drains = instruction.traits & (_MEMORY | traits.EXPORT) or waits_for_alu(instruction, "va_vdst")
    return FAR if drains else _valus(instruction)


def _until_sources_are_read(instruction: Instruction) -> int:
    is_full_wait = instruction.traits & traits.WAIT and len(instruction.operands) == 1 and not instruction.immediate
    waits_itself = "wait_vm_vsrc" in instruction.opcode.modifiers.masks and not instruction.field("wait_vm_vsrc")
    is_wait = is_full_wait or waits_itself or waits_for_alu(instruction, "vm_vsrc")
    return bool(instruction.traits & (traits.VALU | traits.EXPORT) or is_wait)


def _sgpr_writes(instruction: Instruction) -> int:
    if waits_for_alu(instruction, "sa_sdst") and waits_for_alu(instruction, "va_sdst"):
        return FAR
    return bool(instruction.traits & (traits.SALU | traits.VALU) and instruction.writes & (SCALAR | SCC))


_VALUS = Clock("VALU", _valus)
_REAL_VALUS = Clock("VALU", lambda one: 0 if one.traits & traits.VECTOR_NOP else _valus(one), filler=Filler.MOVE)
_UNDRAINED_VALUS = Clock("VALU", until_valus_drain, ("va_vdst",))
_VALUS_BEFORE_LOAD = _UNDRAINED_VALUS._replace(advance=lambda one: until_valus_drain(one))  # a scan of its own
_UNREAD = Clock("VALU", _until_sources_are_read, ("vm_vsrc",))
_SGPR_WRITES = Clock("SGPR write", _sgpr_writes, ("sa_sdst", "va_sdst"))


def _factors(instruction: Instruction) -> int:
    return instruction.registers("src0", "src1", "src2" if instruction.traits & traits.SPARSE else "") & VECTOR


def _separate_addend(instruction: Instruction) -> int:
    return instruction.registers("src2") & VECTOR & ~instruction.writes & ~_factors(instruction)


def _same_parity(instruction: Instruction) -> int:
    pairs = ([instruction.registers(name + half) & VECTOR for half in ("", "_y")] for name in ("src0", "src1"))
    return sum({one for x, y in pairs if x and y and (x.bit_length() ^ y.bit_length()) & 1 == 0 for one in (x, y)})


def _scratch_base(instruction: Instruction) -> int:
    return sum(registers.span("s", 102 + index) for index, base in enumerate(_BASES) if instruction.reads & base)


def _allowed_valus(load: Instruction) -> int:
    return load.field("wait_vdst") | load.field("wait_va_vdst")


def _unwaited_result(load: Instruction) -> int:
    return 0 if "wait_vm_vsrc" in load.opcode.modifiers.masks and not load.field("wait_vm_vsrc") else load.writes


_COMPARES = Producer(Side("compare", "writes", "EXEC", traits.COMPARE, writes, EXEC, without=traits.LONG_CLASS))
_CLASSIFIES = Producer(Side("v_cmpx_class", "writes", "EXEC", traits.LONG_CLASS, writes, EXEC))
_PERMUTES = Side("v_permlane", "reads", "EXEC", traits.PERMLANE, Always(EXEC))
_WMMA = Producer(Side("WMMA", "writes", "its result", traits.WMMA, writes))
_XDL = Producer(Side("XDL WMMA", "writes", "its result", traits.XDL, writes))
_TRANS = Side("transcendental", "writes", "a VGPR", traits.TRANS, writes, VECTOR)
_NEXT_TRANS = Side("transcendental", "issues", "", traits.TRANS, Always(VECTOR))
_FADING_TRANS = Producer(_TRANS, _NEXT_TRANS, outlives_marks=True, second_mark_ends=True)
_VALU_WRITES = Side("VALU", "writes", "it", traits.VALU, writes, without=traits.WMMA)
_READS = Side("VALU", "reads", "it", traits.VALU, sources)
_MULTIPLIES = Side("WMMA", "reads", "it", traits.WMMA, lambda one: one.registers("src0", "src1") & VECTOR)
_INDEXES = Side("sparse WMMA", "reads", "it", traits.SPARSE, operands("src2"))
_LOADS_DIRECT = Side("LDS direct load", "writes", "it", traits.LDS_DIRECT, writes)
_SLOTS = {2: 2, 4: 4, 8: 8, 16: 16}
_SLOTS_TO_WMMA = {2: 3, 4: 5, 8: 9, 16: 17}
_COEXECUTION = Feature.COEXECUTION_HAZARDS


def _rows(clock: Clock, *rows: Hazard) -> list[Hazard]:
    return [row._replace(clock=clock) for row in rows]


HAZARDS = (
    *_rows(
        _REAL_VALUS,
        Hazard(CMPX_TO_PERMLANE, _COMPARES, _PERMUTES, 1, Feature.PERMLANE_HAZARD),
        Hazard(CLASS_TO_PERMLANE, _CLASSIFIES, _PERMUTES, 1, Feature.PERMLANE_HAZARD),
    ),
    *_rows(
        _VALUS,
        Hazard(WMMA_INPUT, _WMMA, _MULTIPLIES, 1, Feature.WMMA_HAZARDS),
        Hazard(WMMA_INPUT, _WMMA, _INDEXES, 1, Feature.SPARSE_INDEX_HAZARD),
        Hazard(WMMA_INDEX, _WMMA, _INDEXES, 1, Feature.POSSIBLE_SPARSE_INDEX_HAZARD),
        Hazard(WMMA_INPUT, _XDL, Side("XDL WMMA", "reads", "it", traits.XDL, _factors), _SLOTS_TO_WMMA, _COEXECUTION),
        Hazard(
            WMMA_RESULT,
            _XDL,
            Side("VALU", "uses", "it", traits.VALU, touches, without=traits.WMMA),
            _SLOTS,
            _COEXECUTION,
        ),
        Hazard(
            WMMA_SOURCE,
            Producer(Side("XDL WMMA", "reads", "A, B or an index", traits.XDL, _factors)),
            _VALU_WRITES,
            _SLOTS,
            _COEXECUTION,
        ),
        Hazard(
            WMMA_ADDEND,
            Producer(Side("XDL WMMA", "reads", "C", traits.XDL, _separate_addend)),
            _VALU_WRITES,
            _SLOTS,
            _COEXECUTION,
        ),
        Hazard(
            TRANS_OVERLAP,
            Producer(Side("transcendental", "writes", "a register", traits.TRANS, writes)),
            Side("other VALU", "reads", "it", traits.VALU, sources, without=traits.TRANS),
            1,
            _COEXECUTION,
            if_apart=TRANS_APART,
        ),
        Hazard(
            TRANS_OVERLAP,
            Producer(Side("transcendental", "reads", "a register", traits.TRANS, operands("src0"))),
            Side(
                "other VALU",
                "writes",
                "it",
                traits.VALU,
                lambda one: one.writes if one.traits & traits.LANE_READ else one.writes & VECTOR,
                without=traits.TRANS,
            ),
            1,
            _COEXECUTION,
            if_apart=TRANS_APART,
        ),
    ),
    *_rows(
        _UNDRAINED_VALUS,
        Hazard(TRANS_USE, _FADING_TRANS, _READS, 6, Feature.TRANS_USE_HAZARD),
        Hazard(TRANS_USE, _FADING_TRANS, _READS, 6, Feature.TRANS_USE_HAZARD, marked=True),
        Hazard(
            DUAL_PARITY,
            Producer(Side("VALU", "writes", "a VGPR", traits.VALU, writes, VECTOR), frequent=True),
            Side("dual instruction", "reads", "it beside a VGPR of the same parity", traits.DUAL, _same_parity),
            4,
            Feature.DUAL_PARITY_HAZARD,
        ),
    ),
    *_rows(
        _VALUS_BEFORE_LOAD,
        Hazard(
            LDS_DIRECT,
            Producer(Side("VALU", "uses", "a VGPR", traits.VALU, touches, VECTOR)),
            _LOADS_DIRECT,
            15,
            Feature.LDS_DIRECT_HAZARDS,
            at_most=_allowed_valus,
        ),
    ),
    *_rows(
        _UNREAD,
        Hazard(
            LDS_DIRECT,
            Producer(Side("memory instruction", "uses", "a VGPR", _MEMORY, touches, VECTOR)),
            Side("LDS direct load", "writes", "it", traits.LDS_DIRECT, _unwaited_result),
            1,
            Feature.LDS_DIRECT_HAZARDS,
        ),
    ),
    *_rows(
        _SGPR_WRITES,
        Hazard(
            SCRATCH_BASE,
            Producer(Side("ALU instruction", "writes", "s102 or s103", traits.SALU | traits.VALU, writes, _HIGH_SGPRS)),
            Side("ALU instruction", "reads", "the scratch base", traits.SALU | traits.VALU, _scratch_base),
            10,
            Feature.SCRATCH_BASE_HAZARD,
        ),
    ),
)
