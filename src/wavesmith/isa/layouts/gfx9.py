"""The encodings of Vega and CDNA, from the "Microcode Formats" chapter of their manuals."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import common, graphics
from wavesmith.isa.layouts.common import array, number, vgpr
from wavesmith.isa.layouts.schema import Field, Format, Layout, Modifier, Place, WidthRule, bit, flag
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.isa.processors import Processor

_ENCODING = Field(26, 31)
_NO_SADDR = 0x7F
_SDWA, _DPP = 0xF9, 0xFA

REGISTERS = {
    "flat_scratch_lo": (102, OperandKind.SPECIAL),
    "flat_scratch_hi": (103, OperandKind.SPECIAL),
    "xnack_mask_lo": (104, OperandKind.SPECIAL),
    "xnack_mask_hi": (105, OperandKind.SPECIAL),
    "vcc_lo": (106, OperandKind.SPECIAL),
    "vcc_hi": (107, OperandKind.SPECIAL),
    "m0": (124, OperandKind.M0),
    "exec_lo": (126, OperandKind.EXEC),
    "exec_hi": (127, OperandKind.EXEC_HI),
    "src_shared_base": (235, OperandKind.APERTURE),
    "src_shared_limit": (236, OperandKind.APERTURE),
    "src_private_base": (237, OperandKind.APERTURE),
    "src_private_limit": (238, OperandKind.APERTURE),
    "src_pops_exiting_wave_id": (239, OperandKind.STATUS),
    "src_vccz": (251, OperandKind.STATUS),
    "src_execz": (252, OperandKind.STATUS),
    "src_scc": (253, OperandKind.STATUS),
}
HARDWARE_REGISTERS = {
    1: "MODE", 2: "STATUS", 3: "TRAPSTS", 4: "HW_ID", 5: "GPR_ALLOC", 6: "LDS_ALLOC", 7: "IB_STS",
    15: "SH_MEM_BASES", 16: "TBA_LO", 17: "TBA_HI", 18: "TMA_LO", 19: "TMA_HI",
}  # fmt: skip
_CHIPLET_REGISTERS = {
    20: "XCC_ID", 21: "SQ_PERF_SNAPSHOT_DATA", 22: "SQ_PERF_SNAPSHOT_DATA1",
    23: "SQ_PERF_SNAPSHOT_PC_LO", 24: "SQ_PERF_SNAPSHOT_PC_HI",
}  # fmt: skip
MESSAGES = {
    1: "INTERRUPT", 2: "GS", 3: "GS_DONE", 4: "SAVEWAVE", 5: "STALL_WAVE_GEN", 6: "HALT_WAVES",
    7: "ORDERED_PS_DONE", 8: "EARLY_PRIM_DEALLOC", 9: "GS_ALLOC_REQ", 10: "GET_DOORBELL", 15: "SYSMSG",
}  # fmt: skip
_COUNTERS = {"vmcnt": Field(0, 3, 14, 15), "expcnt": Field(4, 6), "lgkmcnt": Field(8, 11)}
_GS_OPERATIONS = {1: "GS_OP_CUT", 2: "GS_OP_EMIT", 3: "GS_OP_EMIT_CUT"}
_SYSTEM_OPERATIONS = {1: "SYSMSG_OP_ECC_ERR_INTERRUPT", 2: "SYSMSG_OP_REG_RD", 4: "SYSMSG_OP_TTRACE_PC"}
MESSAGE_OPERATIONS = {2: _GS_OPERATIONS, 3: {0: "GS_OP_NOP", **_GS_OPERATIONS}, 15: _SYSTEM_OPERATIONS}
DPP_SOURCES = {
    "src0": vgpr(32, sext=bit(52), neg=bit(52), abs=bit(53)),
    "src1": vgpr(9, sext=bit(54), neg=bit(54), abs=bit(55)),
}


def describe(processor: Processor) -> Layout:
    chiplets = _CHIPLET_REGISTERS if Feature.CHIPLET_REGISTERS in processor.features else {}
    draws = Feature.COMPUTE_ONLY not in processor.features
    vector = *_short_vector(Feature.ROW_BROADCASTS in processor.features), *_long_vector(), *_vector_memory(draws)
    return Layout(
        formats=(*common.SCALAR_FORMATS, *_scalar_memory(), *vector, *(graphics.formats(0x31, 0x35) if draws else ())),
        sgprs=102,
        registers=REGISTERS | (graphics.REGISTERS if draws else {}),
        counters=_COUNTERS,
        waits={"s_waitcnt": _COUNTERS},
        hardware_registers=HARDWARE_REGISTERS | chiplets,
        messages=MESSAGES,
        message_operations=MESSAGE_OPERATIONS,
        exports=graphics.EXPORTS,
    )


def _scalar_memory() -> Iterator[Format]:
    def variant(name: str, kind: int, places: dict[str, Place], modifiers: dict[str, Modifier]) -> Format:
        marks = {_ENCODING: 0x30, Field(17, 17, 14, 14): kind}
        shared = {"sdata": Place(Field(6, 12)), "sbase": Place(Field(0, 5), shift=1)}
        return Format(name, 8, marks, Field(18, 25), shared | places, modifiers | {"glc": flag("glc", 16)})

    offsets = {
        "offset": number("offset", 32, 52, "signed_hex", always=True),
        "offset.buffer": number("offset", 32, 51, "hex", always=True),
    }
    yield variant("SMEM", 1, {"offset": Place(Field(32, 52))}, {})
    yield variant("SMEM_SGPR", 0, {"soffset": Place(Field(32, 38))}, {})
    yield variant("SMEM_BOTH", 3, {"soffset": Place(Field(57, 63))}, offsets)


def _select(keyword: str, low: int, names: tuple[str, ...]) -> Modifier:
    return common.choice(keyword, Field(low, low + (len(names) - 1).bit_length() - 1), names, always=True)


def plain_vector_formats() -> Iterator[Format]:
    every = {"vdst": vgpr(17), "sdst": Place(Field(17, 24)), "src0": Place(common.SHORT_SRC0), "src1": vgpr(9)}
    for name, marks, op, others in common.SHORT_VECTOR_FORMATS:
        yield Format(name, 4, marks, op, {key: every[key] for key in (*others, "src0")})


def with_sdwa(plain: Format) -> Format:
    parts = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
    selects = {"src0_sel": _select("src0_sel", 48, parts), "src1_sel": _select("src1_sel", 56, parts)}
    sources = {
        "src0": vgpr(32, sext=bit(51), neg=bit(52), abs=bit(53), scalar=bit(55)),
        "src1": vgpr(9, sext=bit(59), neg=bit(60), abs=bit(61), scalar=bit(63)),
    }
    places = {key: sources.get(key, place) for key, place in plain.places.items()}
    if plain.name == "VOPC":
        places["sdst"] = Place(Field(40, 46), present=bit(47), implied="vcc")
    else:
        selects = {
            "clamp": flag("clamp", 45),
            "omod": common.output_modifier(46),
            "dst_sel": _select("dst_sel", 40, parts),
            "dst_unused": _select("dst_unused", 43, ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE")),
        } | selects
    return Format(f"{plain.name}_SDWA", 8, {**plain.marks, common.SHORT_SRC0: _SDWA}, plain.op, places, selects)


def _short_vector(has_broadcasts: bool) -> Iterator[Format]:
    controls = {0x130: "wave_shl:1", 0x134: "wave_rol:1", 0x138: "wave_shr:1", 0x13C: "wave_ror:1"}
    controls |= {0x142: "row_bcast:15", 0x143: "row_bcast:31"}
    dpp = common.dpp_modifiers(32, controls, "row_newbcast" * has_broadcasts)
    dpp |= {"bound_ctrl": common.old_bound_control(51)}
    for plain in plain_vector_formats():
        places = {key: DPP_SOURCES.get(key, place) for key, place in plain.places.items()}
        yield with_sdwa(plain)
        yield Format(f"{plain.name}_DPP", 8, {**plain.marks, common.SHORT_SRC0: _DPP}, plain.op, places, dpp)
        yield plain


def _matrix(start: int) -> tuple[dict[str, Place], dict[str, Modifier]]:
    """The MFMA's reading of a VOP3P instruction that begins at bit `start`."""
    cbsz, blgp = number("cbsz", start + 8, start + 10), number("blgp", start + 61, start + 63)
    sources = common.long_sources(start, (bit(start + 59), bit(start + 60), bit(start + 15)))
    sources["src0"].rules = (common.matrix_format("cbsz", cbsz.field),)
    sources["src1"].rules = (common.matrix_format("blgp", blgp.field),)
    modifiers = {"cbsz": cbsz, "abid": number("abid", start + 11, start + 14), "blgp": blgp}
    # From gfx940 on, the f64 MFMAs read the bits of blgp as the signs of A, B and C.
    modifiers["neg"] = array("neg", start + 61, start + 63)
    return {"vdst": vgpr(start, accumulator=bit(start + 15)), **sources}, modifiers


def _long_vector() -> Iterator[Format]:
    packed = {Field(23, 31): 0x1A7}
    scales = {"scale_a": Place(Field(32, 40)), "scale_b": Place(Field(41, 49))}
    scale_selects = {"op_sel": array("op_sel", 11, 13), "op_sel_hi": array("op_sel_hi", 59, 60, 14, 14, always=True)}
    places, modifiers = _matrix(64)
    # v_mfma_ld_scale_b32, then an MFMA whose lowest bit of abid says that it is scaled.
    marks = {Field(16, 31): 0xD3AC, Field(87, 95): 0x1A7, Field(75, 75): 1}
    yield Format("VOP3P_SCALED", 16, marks, Field(80, 86), places | scales, scale_selects | modifiers)
    places, modifiers = _matrix(0)
    yield Format(
        "VOP3P", 8, packed, Field(16, 22), places, common.PACKED_MODIFIERS | {"clamp": common.CLAMP} | modifiers
    )
    places = {"vdst": vgpr(0), "sdst": Place(Field(0, 7)), "sdst.carry": Place(Field(8, 14)), **common.long_sources()}
    places |= graphics.LONG_PLACES
    modifiers = graphics.LONG_MODIFIERS | {"bitop3": common.BITOP3, "op_sel": array("op_sel", 11, 14)}
    modifiers |= {"clamp": common.CLAMP, "op_sel.late": array("op_sel", 11, 14)}
    modifiers |= {"bound_ctrl": common.old_bound_control(12), "fi": common.switch("fi", 11)}
    yield Format("VOP3", 8, {_ENCODING: 0x34}, Field(16, 25), places, modifiers | {"omod": common.output_modifier(59)})


def _cache_policy(first: int, streaming: int, system: int) -> dict[str, Modifier]:
    """gfx940 renamed all three bits. An opcode's row says which names it has."""
    positions = {"glc": first, "sc0": first, "slc": streaming, "nt": streaming, "scc": system, "sc1": system}
    return {name: flag(name, position, "cache policy") for name, position in positions.items()}


def _vector_memory(has_tfe: bool) -> Iterator[Format]:
    """The bit that was `tfe` came to pick AGPRs."""
    data = {name: vgpr(low, accumulator=bit(25)) for name, low in (("vdst", 56), ("vdata", 40), ("vdata1", 48))}
    modifiers = common.DS_OFFSETS | {"gds": flag("gds", 16)}
    # GWS instructions keep their data where the others have their address.
    places = data | {"vaddr": vgpr(32), "vdata.gws": vgpr(32, accumulator=bit(25))}
    yield Format("DS", 8, {_ENCODING: 0x36}, Field(17, 24), places, modifiers)

    resource = Place(Field(48, 52), shift=2)
    places = {
        "vdata": vgpr(40, rules=(common.with_status(55),)) if has_tfe else vgpr(40, accumulator=bit(55)),
        "vaddr": vgpr(32, rules=(common.buffer_address(12, 13),)),
        "srsrc": resource,
        "soffset": Place(Field(56, 63)),
    }
    addressing = {"idxen": flag("idxen", 13), "offen": flag("offen", 12), "offset": number("offset", 0, 11)}
    lds = flag("lds", 16)
    modifiers = addressing | {"lds.store": lds} | _cache_policy(14, 17, 15) | {"lds": lds}
    modifiers |= {"tfe": flag("tfe", 55)} if has_tfe else {}
    yield Format("MUBUF", 8, {_ENCODING: 0x38}, Field(18, 24), places, modifiers)
    modifiers = {"format": number("format", 19, 25, "split_format")} | addressing | _cache_policy(14, 54, 53)
    yield Format("MTBUF", 8, {_ENCODING: 0x3A}, Field(15, 18), places, modifiers)

    dmask = number("dmask", 8, 11, "hex")
    rules = common.image_data(dmask.field, 63, 16 if has_tfe else None)
    places = {"vdata": vgpr(40, accumulator=bit(16) * (not has_tfe), rules=rules), "vaddr": vgpr(32), "srsrc": resource}
    modifiers = {"dmask": dmask, "unorm": flag("unorm", 12)} | _cache_policy(13, 25, 7)
    flags = {"a16": 15, "tfe": 16, "lwe": 17, "da": 14, "d16": 63}
    modifiers |= {name: flag(name, at) for name, at in flags.items() if has_tfe or name != "tfe"}
    places["ssamp"] = Place(Field(53, 57), shift=2)
    yield Format("MIMG", 8, {_ENCODING: 0x3C}, Field(18, 24), places, modifiers)

    saddr = Field(48, 54)
    either = WidthRule("saddr_off", saddr.mask, lambda bits, _: int(saddr.get(bits) == _NO_SADDR))
    addresses = {
        "FLAT": {"vaddr": vgpr(32)},
        "SCRATCH": {"vaddr": vgpr(32, rules=(either,)), "vaddr.sve": vgpr(32, present=bit(13))},
        "GLOBAL": {"vaddr": vgpr(32, rules=(common.global_address(saddr, _NO_SADDR),))},
    }
    for segment, (name, address) in enumerate(addresses.items()):
        places = {"vdst": vgpr(56, accumulator=bit(55)), "vdata": vgpr(40, accumulator=bit(55)), **address}
        if segment:
            places["saddr"] = Place(saddr, absent_code=_NO_SADDR)
        offset = number("offset", 0, 12, "signed") if segment else number("offset", 0, 11)
        modifiers = {"offset": offset} | _cache_policy(16, 17, 25) | {"lds": flag("lds", 13)}
        yield Format(name, 8, {_ENCODING: 0x37, Field(14, 15): segment}, Field(18, 24), places, modifiers)
