"""Vega's and CDNA's hazards on VGPRs, apart from the results of matrix instructions."""

from __future__ import annotations

from wavesmith.codec import Instruction, Opcode
from wavesmith.codec.instruction import WHOLE_REGISTER
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import AGPRS, VECTOR, VGPRS
from wavesmith.isa.wait_states import WaitStates
from wavesmith.rules.hazards.row import (
    Always,
    Hazard,
    Pairing,
    Producer,
    Side,
    addend,
    factors,
    operands,
    reads,
    touches,
    writes,
)
from wavesmith.rules.hazards.scalar import BOTH, LLVM, MANUAL
from wavesmith.rules.rule import Doubt, Rule

_LOW_PARTS = (0, 4)  # as dst_sel
_MEMORY = traits.VMEM | traits.DS

VGPR_TO_LANES = Rule(
    "hazard/vgpr-to-cross-lane",
    "A DPP or lane instruction reads a VGPR that a VALU has just written",
    "These take their data from other lanes, past the forwarding network, and may see the old value.",
    BOTH,
)
DPP_OTHER = Rule(
    "hazard/dpp-other-operand",
    "A DPP instruction follows a write to its destination or to an operand that stays in its lane, or a load",
    """Only the first source moves between lanes. LLVM asks for the same distance on every VGPR of the instruction,
    and after a load as after a VALU.""",
    LLVM,
    Doubt.ONLY_LLVM,
    routine=True,
)
VGPR_TO_MFMA = Rule(
    "hazard/valu-to-mfma",
    "An MFMA reads a register that a VALU has just written",
    "There is no forwarding into the matrix unit, so it may see the old value.",
    'The CDNA manuals, "Dependency Resolution"; LLVM 22\'s hazard recogniser.',
)
TRANS = Rule(
    "hazard/trans-result",
    "A VALU reads the result of a transcendental instruction in the next slot",
    "The result of exp, log, rcp, rsq, sqrt, sin and cos is forwarded only to another of them.",
    BOTH,
)
PARTIAL_WRITE = Rule(
    "hazard/partial-write",
    "A VALU uses a register of which the previous one wrote a part",
    """A result that SDWA or op_sel moves within its register is not forwarded. A write counts as a use too, since
    the hardware reads the register to keep its other bits and their ECC.""",
    BOTH,
)
LOW_PART_WRITE = Rule(
    "hazard/low-part-write",
    "A VALU uses a register of which the previous one wrote the lowest byte or word through SDWA",
    """The manuals ask for a wait state where SDWA changes the position of the result, which BYTE_0 and WORD_0 do not.
    LLVM pads after those too. hipBLASLt's kernels write WORD_0 and then WORD_1 with nothing between.""",
    LLVM,
    Doubt.ONLY_LLVM,
)
SCALED_CONVERSION = Rule(
    "hazard/scaled-conversion",
    "A VALU uses a register right after a scaled conversion to fp8, bf8 or fp4 wrote a part of it",
    """The result is not forwarded. The next conversion into the same register counts as a use, and a store does not.

    The change that brought this to LLVM speaks of every such conversion. Its code is narrower, and this rule follows
    llc 22: a wait state is needed where op_sel picks a part other than the lowest, and after every sr_pk_fp4 form.""",
    "LLVM pull requests 117844 and 118589.",
)
PACKED = Rule(
    "hazard/packed-result",
    "A VALU uses the result of a packed instruction in the next slot",
    """LLVM keeps a packed instruction's op_sel_hi for the first source in the bit where other instructions have the
    op_sel of their destination, and so pads it as a partial write. The manuals ask for nothing.""",
    LLVM,
    Doubt.ONLY_LLVM,
)
STORE_DATA = Rule(
    "hazard/store-data-overwrite",
    "A VALU overwrites the data of a store of more than 64 bits",
    """The store reads its data over several cycles, so a part of what reaches memory may be the new value. The manuals
    exempt buffer stores with an SGPR offset, but that was seen to fail on gfx950.""",
    f"{BOTH[:-1]}; LLVM pull request 197267.",
)
STORE_DATA_LOAD = Rule(
    "hazard/store-data-load",
    "A load goes into the data of a store of more than 64 bits",
    "The manuals ask for a wait state before any write to that data. A load takes far longer than that to land.",
    f"{MANUAL}.",
    Doubt.ONLY_MANUAL,
)
DOT_RESULT = Rule(
    "hazard/dot-result",
    "The result of a dot product is used too early",
    "It is forwarded only to the accumulator input of the same opcode.",
    VGPR_TO_MFMA.source,
)
DOT_TO_MFMA = Rule(
    "hazard/dot-to-mfma",
    "An MFMA reads the result of a dot product too early",
    "The manuals ask for this distance before any other opcode. LLVM does not look at this pair.",
    'The CDNA manuals, "Dependency Resolution".',
    Doubt.ONLY_MANUAL,
)
ACROSS_DGEMM = Rule(
    "hazard/valu-to-memory-across-f64-mfma",
    "A memory instruction reads a VALU's result with only an f64 MFMA between them",
    "The hardware normally waits by itself here. An f64 MFMA in between makes it miscount.",
    LLVM,
)


def _may_move_result(opcode: Opcode) -> bool:
    return bool(opcode.traits & traits.SDWA) or "op_sel" in opcode.modifiers.masks


def _moved_result(instruction: Instruction) -> int:
    """The destination, if the result does not go to its lowest bits."""
    if instruction.traits & traits.SDWA:
        select = instruction.field("dst_sel")
        is_moved = select != WHOLE_REGISTER and select not in _LOW_PARTS
    elif "op_sel" in instruction.opcode.modifiers.masks:
        is_moved = bool(instruction.field("op_sel") & (12 if instruction.traits & traits.BYTE_RESULT else 8))
    else:
        return 0
    return instruction.registers("vdst") if is_moved or instruction.traits & traits.ALWAYS_PARTIAL else 0


def _low_result(instruction: Instruction) -> int:
    is_low = "dst_sel" in instruction.opcode.modifiers.masks and instruction.field("dst_sel") in _LOW_PARTS
    return instruction.registers("vdst") if is_low else 0


def _packed_result(instruction: Instruction) -> int:
    return instruction.writes * (instruction.opcode.format.modifiers["op_sel_hi"].field.get(instruction.bits) & 1)


def _wide_data(instruction: Instruction) -> int:
    data = instruction.registers("vdata")
    return data if data.bit_count() > 2 else 0


def _dot_result(table: WaitStates) -> int:
    return table.dot_result


def _lane_bound(instruction: Instruction) -> int:
    return instruction.reads & ~instruction.registers("src0")


_NO_SGPR_OFFSET = Pairing("with no SGPR offset", lambda store, _: not store.registers("soffset"))
_SGPR_OFFSET = Pairing("with an SGPR offset", lambda store, _: bool(store.registers("soffset")))
_OTHER_OPCODE = Pairing("with another opcode", lambda first, second: first.opcode is not second.opcode)
_NO_DOT = Pairing("unless the first is a dot product", lambda first, _: not first.traits & traits.DOT)


_VALU_WRITE = Side("VALU", "writes", "a vector register", traits.VALU, writes, VECTOR, without=traits.MFMA)
_WRITES = Producer(_VALU_WRITE, frequent=True)
_WRITES_BEFORE_DGEMM = Producer(
    _VALU_WRITE, Side("f64 MFMA", "issues", "", traits.DGEMM, Always(VECTOR)), outlives_marks=True, frequent=True
)
_LOADS = Producer(Side("load", "writes", "a VGPR", _MEMORY, writes, VECTOR), frequent=True)
_TRANS = Producer(Side("transcendental", "writes", "a VGPR", traits.TRANS, writes, VECTOR))
_UNMOVED = traits.PACKED | traits.MFMA | traits.SCALED_RESULT
_WRITES_PART = Producer(
    Side("VALU", "writes", "a part of a VGPR", traits.VALU, _moved_result, without=_UNMOVED), only=_may_move_result
)
_WRITES_LOW_PART = Producer(Side("VALU", "writes", "the low part of a VGPR", traits.SDWA, _low_result))
_CONVERTS = Producer(Side("conversion", "writes", "a part of a VGPR", traits.SCALED_RESULT, _moved_result))
_PACKED = Producer(Side("packed instruction", "writes", "a VGPR", traits.PACKED, _packed_result))
_STORES = Producer(
    Side(
        "store",
        "reads",
        "over 64 bits of data",
        traits.STORE | traits.ATOMIC,
        _wide_data,
        without=traits.DS | traits.IMAGE,
    )
)
_DOT_WRITE = Side("dot product", "writes", "a VGPR", traits.DOT, writes)
_DOT = Producer(_DOT_WRITE, _DOT_WRITE)

_USES = Side("VALU", "uses", "it", traits.VALU, touches)
_OVERWRITES = Side("VALU", "writes", "it", traits.VALU, writes)
_MFMA_READS = Side("MFMA", "reads", "it as a VGPR", traits.MFMA, reads, VGPRS)
_AGPR_AS_ADDEND = Side("MFMA", "reads", "it as an AGPR in C", traits.MFMA, addend, AGPRS)
_AGPR_AS_FACTOR = Side("MFMA", "reads", "it as an AGPR in A or B", traits.MFMA, factors, AGPRS)
_FORWARDING = Feature.FORWARDING_HAZARDS

HAZARDS = (
    Hazard(VGPR_TO_LANES, _WRITES, Side("DPP instruction", "reads", "it as src0", traits.DPP, operands("src0")), 2),
    Hazard(
        VGPR_TO_LANES, _WRITES, Side("lane read", "reads", "it", traits.LANE_READ, operands("src0")), 1, _FORWARDING
    ),
    Hazard(VGPR_TO_LANES, _WRITES, Side("lane swap", "reads", "it", traits.PERMLANE, reads), 2, Feature.LANE_SWAPS),
    Hazard(DPP_OTHER, _WRITES, Side("DPP instruction", "uses", "it otherwise", traits.DPP, _lane_bound), 2),
    Hazard(DPP_OTHER, _LOADS, Side("DPP instruction", "uses", "it", traits.DPP, reads), 2),
    Hazard(VGPR_TO_MFMA, _WRITES, _MFMA_READS, lambda table: table.vgpr_to_mfma, pairing=_NO_DOT),
    Hazard(VGPR_TO_MFMA, _DOT, _MFMA_READS, lambda table: table.dot_to_mfma),
    Hazard(VGPR_TO_MFMA, _WRITES, _AGPR_AS_ADDEND, lambda table: table.agpr_to_addend),
    Hazard(VGPR_TO_MFMA, _WRITES, _AGPR_AS_FACTOR, lambda table: table.agpr_to_factor),
    Hazard(TRANS, _TRANS, Side("other VALU", "reads", "it", traits.VALU, reads, without=traits.TRANS), 1, _FORWARDING),
    Hazard(PARTIAL_WRITE, _WRITES_PART, _USES, 1, _FORWARDING),
    Hazard(LOW_PART_WRITE, _WRITES_LOW_PART, _USES, 1, _FORWARDING),
    Hazard(SCALED_CONVERSION, _CONVERTS, _USES, 1, Feature.SCALED_CONVERSIONS),
    Hazard(PACKED, _PACKED, _USES, 1, _FORWARDING),
    Hazard(STORE_DATA, _STORES, _OVERWRITES, lambda table: table.store_data, pairing=_NO_SGPR_OFFSET),
    Hazard(STORE_DATA, _STORES, _OVERWRITES, lambda table: table.offset_store_data, pairing=_SGPR_OFFSET),
    Hazard(STORE_DATA_LOAD, _STORES, Side("load", "writes", "it", _MEMORY, writes), 1, pairing=_NO_SGPR_OFFSET),
    Hazard(
        DOT_RESULT,
        _DOT,
        Side("dot product", "reads", "it as A or B", traits.DOT, operands("src0", "src1")),
        _dot_result,
    ),
    Hazard(
        DOT_RESULT,
        _DOT,
        Side("VALU or memory instruction", "uses", "it", traits.VALU | _MEMORY, touches, without=traits.MFMA),
        _dot_result,
        pairing=_OTHER_OPCODE,
    ),
    Hazard(DOT_TO_MFMA, _DOT, _MFMA_READS, _dot_result),
    Hazard(
        ACROSS_DGEMM,
        _WRITES_BEFORE_DGEMM,
        Side("memory instruction", "reads", "it after an f64 MFMA", _MEMORY, reads),
        lambda table: table.across_dgemm,
        marked=True,
    ),
)
