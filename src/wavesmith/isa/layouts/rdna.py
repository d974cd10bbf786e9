"""What the families from gfx10 on share: formats, and the names of registers and messages."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.isa.layouts import common
from wavesmith.isa.layouts.common import array, choice, number, vgpr
from wavesmith.isa.layouts.schema import (
    DST,
    SRC0,
    SRC1,
    SRC2,
    VECTOR_BASE,
    Field,
    Format,
    Modifier,
    Place,
    bit,
    flag,
)
from wavesmith.isa.operand_kinds import OperandKind

ENCODING, TOP_BYTE = Field(26, 31), Field(24, 31)
NULL = 124
_DPP16, _DPP8 = 0xFA, 0xE8  # the second has `fi` in its two low bits

REGISTERS = {
    "vcc_lo": (106, OperandKind.SPECIAL),
    "vcc_hi": (107, OperandKind.SPECIAL),
    "null": (NULL, OperandKind.NULL),
    "m0": (125, OperandKind.M0),
    "exec_lo": (126, OperandKind.EXEC),
    "exec_hi": (127, OperandKind.EXEC_HI),
    "src_shared_base": (235, OperandKind.APERTURE),
    "src_shared_limit": (236, OperandKind.APERTURE),
    "src_private_base": (237, OperandKind.APERTURE),
    "src_private_limit": (238, OperandKind.APERTURE),
    "src_scc": (253, OperandKind.STATUS),
    "src_lds_direct": (254, OperandKind.LDS_DIRECT),  # the manuals have dropped it, and llvm-mc still takes it in VOPD
}
DEALLOC_VGPRS = 3
MESSAGES = {
    1: "INTERRUPT", 2: "HS_TESSFACTOR", DEALLOC_VGPRS: "DEALLOC_VGPRS", 9: "GS_ALLOC_REQ", 128: "RTN_GET_DOORBELL",
    129: "RTN_GET_DDID", 130: "RTN_GET_TMA", 131: "RTN_GET_REALTIME", 132: "RTN_SAVE_WAVE", 133: "RTN_GET_TBA",
    134: "RTN_GET_TBA_TO_PC",
}  # fmt: skip
COUNTERS = {"vmcnt": Field(10, 15), "expcnt": Field(0, 2), "lgkmcnt": Field(4, 9)}
ALU_COUNTERS = {
    "hold_cnt": Field(7, 7), "sa_sdst": Field(0, 0), "va_vdst": Field(12, 15), "va_sdst": Field(9, 11),
    "va_ssrc": Field(8, 8), "va_vcc": Field(1, 1), "vm_vsrc": Field(2, 4),
}  # fmt: skip
EXPORTS = {index: f"mrt{index}" for index in range(8)} | {12 + index: f"pos{index}" for index in range(5)}
EXPORTS |= {8: "mrtz", 20: "prim", 21: "dual_src_blend0", 22: "dual_src_blend1"}
DIMENSIONS = ("1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY")
_MATRIX_FORMATS = tuple(f"MATRIX_FMT_{name}" for name in ("FP8", "BF8", "FP6", "BF6", "FP4"))
_SCALE_FORMATS = tuple(f"MATRIX_SCALE_FMT_{name}" for name in ("E8", "E5M3", "E4M3"))
_SCALE_ROWS = ("MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1")


def flags(**positions: int) -> dict[str, Modifier]:
    return {
        name: flag(name, at, "cache policy" if name in ("glc", "slc", "dlc") else "") for name, at in positions.items()
    }


def memory_waits(counters: dict[str, Field]) -> dict[str, dict[str, Field]]:
    # Those for one counter also add an SGPR to their count, which is taken as `null`.
    singles = {f"s_waitcnt_{name}": {name: Field(0, field.width - 1)} for name, field in counters.items()}
    return {"s_waitcnt": counters, **singles}


def scalar_memory(null: int, policy: dict[str, Modifier]) -> Iterator[Format]:
    shared = {"sdata": Place(Field(6, 12)), "sbase": Place(Field(0, 5), shift=1)}
    offset, soffset = Field(32, 52), Field(57, 63)
    offsets = {
        "offset": number("offset", 32, 52, "signed_hex", always=True),
        "offset.buffer": number("offset", 32, 51, "hex", always=True),
    }
    for name, marks, places, modifiers in (
        ("SMEM_SGPR", {offset: 0}, {"soffset": Place(soffset)}, {}),
        ("SMEM", {soffset: null}, {"offset": Place(offset)}, {}),
        ("SMEM_BOTH", {}, {"soffset": Place(soffset)}, offsets),
    ):
        yield Format(name, 8, {ENCODING: 0x3D, **marks}, Field(18, 25), shared | places, modifiers | policy)


def with_dpp(
    plain: Format, src0: Field, extended: dict[str, Place], short: dict[str, Place], bound: Modifier | None = None
) -> Iterator[Format]:
    """A format's DPP16 and DPP8 forms, then itself. The dictionaries replace its sources in those two."""
    start, low = 8 * plain.size, src0.pieces[0][0]
    controls = {0x160 + lanes: f"row_xmask:{lanes}" for lanes in range(16)}
    rows = common.dpp_modifiers(start, controls, "row_share") | {"fi": common.switch("fi", start + 18)}
    rows |= {"bound_ctrl": bound} if bound else {}
    inactive = Modifier("fi", "choice", Field(low, low + 1), names={1: "fi:0", 2: "fi:1"})
    lanes = {"dpp8": Modifier("dpp8", "lanes", Field(start + 8, start + 31), always=True), "fi": inactive}
    for suffix, mark, sources, modifiers in (
        ("DPP", {src0: _DPP16}, extended, rows),
        ("DPP8", {Field(low + 2, low + 8): _DPP8 >> 2}, short, lanes),
    ):
        places = {key: sources.get(key, place) for key, place in plain.places.items()}
        yield Format(
            f"{plain.name}_{suffix}",
            plain.size + 4,
            {**plain.marks, **mark},
            plain.op,
            places,
            {**plain.modifiers, **modifiers},
        )
    yield plain


def _half_vgpr(low: int, bank: int, **bits: int) -> Place:
    """As a 16-bit operand, the top bit of the number picks the half."""
    return vgpr(low, bank=bank, half=bit(low + 7), **bits)


def _short_vector() -> Iterator[Format]:
    every = {"vdst": _half_vgpr(17, DST), "sdst": Place(Field(17, 24)), "src1": _half_vgpr(9, SRC1)}
    extended = {
        "src0": _half_vgpr(32, SRC0, neg=bit(52), sext=bit(52), abs=bit(53)),
        "src1": _half_vgpr(9, SRC1, neg=bit(54), sext=bit(54), abs=bit(55)),
    }
    for name, marks, op, others in common.SHORT_VECTOR_FORMATS:
        places = {key: every[key] for key in others} | {"src0": Place(common.SHORT_SRC0, bank=SRC0, half=bit(7))}
        yield from with_dpp(
            Format(name, 4, marks, op, places), common.SHORT_SRC0, extended, {"src0": _half_vgpr(32, SRC0)}
        )


def _long_places(start: int = 0, halves: bool = True) -> dict[str, Place]:
    places = {"vdst": vgpr(start), **common.long_sources(start)}
    for place, bank, position in zip(places.values(), (DST, SRC0, SRC1, SRC2), (14, 11, 12, 13), strict=True):
        place.bank, place.half = bank, bit(start + position) * halves
    return places


def _matrix(start: int) -> tuple[dict[str, Place], dict[str, Modifier]]:
    """The reading of a VOP3P instruction whose matrices can have several formats."""
    places = _long_places(start, halves=False)
    fields = Field(start + 11, start + 13), Field(start + 59, start + 60, start + 14, start + 14)
    modifiers = {}
    for source, matrix, field in zip(("src0", "src1"), "ab", fields, strict=True):
        name = f"matrix_{matrix}_fmt"
        modifiers[name] = choice(name, field, _MATRIX_FORMATS)
        places[source].rules = (common.matrix_format(name, field),)
    return places, modifiers


def _long_vector(op_bits: int) -> Iterator[Format]:
    scales = {
        "matrix_a_scale": choice("matrix_a_scale", Field(11, 11), _SCALE_ROWS),
        "matrix_b_scale": choice("matrix_b_scale", Field(59, 59), _SCALE_ROWS),
        "matrix_a_scale_fmt": choice("matrix_a_scale_fmt", Field(61, 62), _SCALE_FORMATS),
        "matrix_b_scale_fmt": choice("matrix_b_scale_fmt", Field(8, 9), _SCALE_FORMATS),
        "matrix_a_reuse": flag("matrix_a_reuse", 13),
        "matrix_b_reuse": flag("matrix_b_reuse", 14),
    }
    places, formats = _matrix(64)
    places |= {"scale_a": Place(Field(32, 40)), "scale_b": Place(Field(41, 49))}
    signs = {"neg_lo": array("neg_lo", 125, 127), "neg_hi": array("neg_hi", 72, 74)}
    # v_wmma_ld_scale_paired_b32 or its 64-bit form, then the WMMA.
    for name, prefix in (("VOP3P_SCALED", 0xCC35), ("VOP3P_SCALED16", 0xCC3A)):
        yield Format(
            name, 16, {Field(16, 31): prefix, Field(88, 95): 0xCC}, Field(80, 87), places, formats | scales | signs
        )

    places, formats = _matrix(0)
    keys = {"index_key": number("index_key", 11, 12), "index_key.half": number("index_key", 11, 11)}
    modifiers = formats | keys | scales | common.PACKED_MODIFIERS | {"clamp": common.CLAMP}
    packed = Format("VOP3P", 8, {TOP_BYTE: 0xCC}, Field(16, 15 + op_bits), places, modifiers)
    source = {"src0": vgpr(64, bank=SRC0, neg=bit(61), abs=bit(8))}
    yield from with_dpp(packed, Field(32, 40), source, source)

    places = _long_places() | {"sdst": Place(Field(0, 7)), "sdst.carry": Place(Field(8, 14))}
    modifiers = {
        "bitop3": common.BITOP3,
        "op_sel": array("op_sel", 11, 14),
        "byte_sel.source": Modifier("byte_sel", "unsigned", Field(12, 12, 11, 11)),
        "byte_sel": number("byte_sel", 13, 14),
        "scale_sel": number("scale_sel", 11, 14),
        "clamp": common.CLAMP,
        "omod": common.output_modifier(59),
        "bound_ctrl.swap": common.switch("bound_ctrl", 12),
        "fi.swap": common.switch("fi", 11),
    }
    source = {"src0": vgpr(64, bank=SRC0, half=bit(11), neg=bit(61), sext=bit(61), abs=bit(8))}
    yield from with_dpp(
        Format("VOP3", 8, {ENCODING: 0x35}, Field(16, 25), places, modifiers), Field(32, 40), source, source
    )


def _dual() -> Iterator[Format]:
    """Two operations in one. The operands of the second end in `_y`, and the op holds both of theirs."""
    places = {
        "vdst": vgpr(56, bank=DST, parity=bit(56)),
        "src0": Place(Field(0, 8), bank=SRC0),
        "src1": vgpr(9, bank=SRC1),
        # One destination is even and the other odd, so this one has no low bit.
        "vdst_y": Place(Field(49, 55), VECTOR_BASE, 1, bank=DST, parity=bit(56)),
        "src0_y": Place(Field(32, 40), bank=SRC0),
        "src1_y": vgpr(41, bank=SRC1),
    }
    yield Format("VOPD", 8, {ENCODING: 0x32}, Field(17, 25), places)
    places = {}
    for suffix, (result, first, second, third), signs in (("", (64, 0, 48, 56), 41), ("_y", (88, 32, 72, 80), 44)):
        places |= {
            f"vdst{suffix}": vgpr(result, bank=DST),
            f"src0{suffix}": Place(Field(first, first + 8), bank=SRC0, neg=bit(signs)),
            f"src1{suffix}": vgpr(second, bank=SRC1, neg=bit(signs + 1)),
            f"src2{suffix}": vgpr(third, bank=SRC2, neg=bit(signs + 2)),
            f"src2{suffix}.mask": Place(Field(third, third + 7)),
        }
    table = Modifier("bitop3", "truth_table", Field(80, 87))
    yield Format("VOPD3", 12, {TOP_BYTE: 0xCF}, Field(12, 23), places, {"bitop3": table})


def vector_formats(packed_op_bits: int) -> Iterator[Format]:
    yield from _short_vector()
    yield from _long_vector(packed_op_bits)
    yield from _dual()
    modifiers = {
        "clamp": common.CLAMP,
        "op_sel": array("op_sel", 11, 14),
        "wait_exp": number("wait_exp", 8, 10, always=True),
    }
    yield Format("VINTERP", 8, {TOP_BYTE: 0xCD}, Field(16, 22), _long_places(), modifiers)


def lds_format() -> Format:
    places = {
        "vdst": vgpr(56, bank=DST),
        "vaddr": vgpr(32, bank=SRC0),
        "vdata": vgpr(40, bank=SRC1),
        "vdata1": vgpr(48, bank=SRC2),
    }
    return Format(
        "DS",
        8,
        {ENCODING: 0x36},
        Field(18, 25),
        places | {"vdata.gws": vgpr(32)},
        common.DS_OFFSETS | {"gds": flag("gds", 17)},
    )


def lds_and_export_formats(direct_waits: dict[str, Modifier]) -> Iterator[Format]:
    yield lds_format()
    yield Format(
        "LDSDIR", 4, {TOP_BYTE: 0xCE}, Field(20, 21), {"vdst": vgpr(0), "attribute": Place(Field(8, 15))}, direct_waits
    )
    places = {"target": Place(Field(4, 9))} | {
        f"src{index}": vgpr(32 + 8 * index, present=bit(index)) for index in range(4)
    }
    yield Format("EXP", 8, {ENCODING: 0x3E}, Field(), places, {"done": flag("done", 11), "row_en": flag("row_en", 13)})


def dimension(field: Field) -> Modifier:
    names = {code: f"dim:SQ_RSRC_IMG_{name}" for code, name in enumerate(DIMENSIONS)}
    also = {f"dim:{name}": code for code, name in enumerate(DIMENSIONS)}
    return Modifier("dim", "choice", field, names=names, also=also, always=True)
