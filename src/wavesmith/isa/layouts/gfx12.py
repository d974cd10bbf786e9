"""The encodings of RDNA 4, from the "Microcode Formats" chapter of its manual, and gfx1250's additions to them."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import common, rdna
from wavesmith.isa.layouts.common import choice, number, vgpr
from wavesmith.isa.layouts.rdna import ENCODING, NULL, TOP_BYTE
from wavesmith.isa.layouts.schema import DST, SRC0, SRC1, Field, Format, Layout, Modifier, Place, bit, flag
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.isa.processors import Processor

_WAVE_REGISTERS = {
    1: "MODE", 2: "STATUS", 4: "STATE_PRIV", 5: "GPR_ALLOC", 6: "LDS_ALLOC", 17: "EXCP_FLAG_PRIV", 18: "EXCP_FLAG_USER",
    19: "TRAP_CTRL", 20: "SCRATCH_BASE_LO", 21: "SCRATCH_BASE_HI", 23: "HW_ID1", 24: "HW_ID2", 26: "SCHED_MODE",
    31: "DVGPR_ALLOC_LO", 32: "DVGPR_ALLOC_HI",
}  # fmt: skip
_OTHER_REGISTERS = {
    7: "IB_STS", 10: "PERF_SNAPSHOT_DATA", 11: "PERF_SNAPSHOT_PC_LO", 12: "PERF_SNAPSHOT_PC_HI",
    15: "PERF_SNAPSHOT_DATA1", 16: "PERF_SNAPSHOT_DATA2", 29: "SHADER_CYCLES_LO", 30: "SHADER_CYCLES_HI",
}  # fmt: skip
_COUNTER_BITS = {"loadcnt": 6, "storecnt": 6, "samplecnt": 6, "bvhcnt": 3, "expcnt": 3, "dscnt": 6, "kmcnt": 5}
_COUNTER_BITS |= {"xcnt": 6, "asynccnt": 6, "tensorcnt": 6}
_SCOPES = ("SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS")
_OP = Field(14, 21)


def describe(processor: Processor) -> Layout:
    registers, messages = dict(rdna.REGISTERS), rdna.MESSAGES | {135: "RTN_GET_SE_AID_ID"}
    hardware = {code: f"WAVE_{name}" for code, name in _WAVE_REGISTERS.items()} | _OTHER_REGISTERS
    if Feature.CLUSTERS in processor.features:
        registers |= {
            "src_flat_scratch_base_lo": (230, OperandKind.APERTURE),
            "src_flat_scratch_base_hi": (231, OperandKind.STATUS),
        }
        del registers["src_lds_direct"]
        messages |= {10: "SAVEWAVE_HAS_TDM", 136: "RTN_GET_CLUSTER_BARRIER_STATE"}
        hardware |= {28: "IB_STS2", 33: "XNACK_STATE_PRIV", 34: "XNACK_MASK"}
    waits = {f"s_wait_{name}": {name: Field(0, bits - 1)} for name, bits in _COUNTER_BITS.items()}
    waits |= {f"s_wait_{name}_dscnt": {name: Field(8, 13), "dscnt": Field(0, 5)} for name in ("loadcnt", "storecnt")}
    direct = {
        "wait_va_vdst": number("wait_va_vdst", 16, 19, always=True),
        "wait_vm_vsrc": number("wait_vm_vsrc", 23, 23, always=True),
    }
    formats = (
        *_scalar_memory(),
        *rdna.vector_formats(8),
        *rdna.lds_and_export_formats(direct),
        *_vector_memory(),
        *_images(),
    )
    return Layout(
        formats=(*common.SCALAR_FORMATS, *formats),
        sgprs=106,
        registers=registers,
        counters=rdna.COUNTERS,
        waits=waits | {"s_wait_alu": rdna.ALU_COUNTERS},
        hardware_registers=hardware,
        exports=rdna.EXPORTS,
        messages=messages,
    )


def _cache_policy(hint: Field, scope: Field, volatile: int, scaled: int | None = None) -> dict[str, Modifier]:
    """The temporal hint has other names for each kind of access. An atomic's lowest bit says that it returns."""

    def hints(field: Field, kind: str, names: str, bypass: bool = False) -> Modifier:
        modifier = choice("th", field, [f"TH_{kind}_{name}" for name in names.split()][: 1 << field.width])
        modifier.also = {**modifier.also, "th:TH_DEFAULT": 0} if "RETURN" not in names else modifier.also
        if bypass:
            modifier.in_context = scope.mask, {3: f"th:TH_{kind}_BYPASS"}
        return modifier

    low, width = hint.pieces[0]
    upper = Field(low + 1, low + width - 1)
    modifiers = {"scale_offset": flag("scale_offset", scaled)} if scaled else {}
    modifiers |= {
        "th.returning": hints(upper, "ATOMIC", "RETURN NT_RETURN"),
        "th.atomic": hints(upper, "ATOMIC", "RT NT CASCADE_RT CASCADE_NT"),
        "th.store": hints(hint, "STORE", "RT NT HT WB NT_RT RT_NT NT_HT NT_WB", bypass=True),
        "th.load": hints(hint, "LOAD", "RT NT HT LU NT_RT RT_NT NT_HT", bypass=True),
        "scope": choice("scope", scope, _SCOPES),
        "nv": flag("nv", volatile),
    }
    modifiers["th.returning"].also = {"th:TH_ATOMIC_RT_RETURN": 0}
    for modifier in modifiers.values():
        modifier.group = "cache policy"
    return modifiers


def _scalar_memory() -> Iterator[Format]:
    shared = {"sdata": Place(Field(6, 12)), "sbase": Place(Field(0, 5), shift=1)}
    soffset, offset = Field(57, 63), {"offset": Place(Field(32, 55))}
    policy = _cache_policy(Field(23, 24), Field(21, 22), 20, 56)
    marks, op = {ENCODING: 0x3D}, Field(13, 18)
    # The prefetches have both offsets as operands.
    for name, first in (("SMEM_PREFETCH", 0x24), ("SMEM_PREFETCH_PC", 0x28)):
        places = shared | offset | {"soffset": Place(soffset)}
        yield Format(name, 8, marks | {Field(15, 18): first >> 2}, op, places, policy)
    yield Format("SMEM", 8, marks | {soffset: NULL}, op, shared | offset, policy)
    offsets = {"offset": number("offset", 32, 55, "signed_hex", always=True)}
    yield Format("SMEM_BOTH", 8, marks, op, shared | {"soffset": Place(soffset)}, offsets | policy)


def _vector_memory() -> Iterator[Format]:
    places = {
        "vdata": vgpr(32, bank=DST, rules=(common.with_status(22),)),
        "vaddr": vgpr(64, bank=SRC0, rules=(common.buffer_address(62, 63),)),
        "srsrc": Place(Field(41, 47)),
        "soffset": Place(Field(0, 6)),
    }
    modifiers = {
        "format": number("format", 55, 61, "unified_format"),
        "idxen": flag("idxen", 63),
        "offen": flag("offen", 62),
    }
    modifiers |= {"offset": number("offset", 72, 95, "signed")} | _cache_policy(Field(52, 54), Field(50, 51), 7)
    yield Format("VBUFFER", 12, {ENCODING: 0x31}, _OP, places, modifiers | {"tfe": flag("tfe", 22)})

    saddr = Field(0, 6)
    either = vgpr(64, bank=SRC0, rules=(common.global_address(saddr, NULL),))
    modifiers = {"offset": number("offset", 72, 95, "signed")} | _cache_policy(Field(52, 54), Field(50, 51), 7, 48)
    for name, marks, address in (
        ("FLAT", {TOP_BYTE: 0xEC, saddr: NULL}, vgpr(64, bank=SRC0)),
        ("FLAT_BASED", {TOP_BYTE: 0xEC}, vgpr(64, bank=SRC0)),
        ("SCRATCH", {TOP_BYTE: 0xED}, vgpr(64, bank=SRC0, present=bit(49))),
        ("GLOBAL", {TOP_BYTE: 0xEE}, either),
    ):
        places = {"vdst": vgpr(32, bank=DST), "vdata": vgpr(55, bank=SRC1), "vaddr": address}
        if name != "FLAT":
            places["saddr"] = Place(saddr, absent_code=None if name == "FLAT_BASED" else NULL)
        yield Format(name, 12, marks, _OP, places, modifiers)


def _images() -> Iterator[Format]:
    policy = _cache_policy(Field(52, 54), Field(50, 51), 7)
    addresses = [Field(low, low + 7) for low in range(64, 96, 8)]
    groups = {f"group{index}": Place(field) for index, field in enumerate(addresses)}
    marks = {ENCODING: 0x34, Field(15, 21): 0x62}
    yield Format(
        "TENSOR_2D", 12, marks | {Field(80, 95): NULL << 8 | NULL}, _OP, dict(list(groups.items())[:2]), policy
    )
    yield Format("TENSOR", 12, marks, _OP, groups, policy)

    dmask = number("dmask", 22, 25, "hex")
    for name, encoding, tfe, more in (("VIMAGE", 0x34, 55, [Field(56, 63)]), ("VSAMPLE", 0x39, 3, [])):
        places = {"vdata": vgpr(32, rules=common.image_data(dmask.field, 5, tfe)), "srsrc": Place(Field(41, 47))}
        places["vaddr"] = vgpr(64, more=(*addresses[1:], *more))
        modifiers = {"dmask": dmask, "dim": rdna.dimension(Field(0, 2))}
        if name == "VSAMPLE":
            places["ssamp"], modifiers["unorm"] = Place(Field(55, 61)), flag("unorm", 13)
        positions = {"r128": 4, "a16": 6, "tfe": tfe, **({"lwe": 40} if name == "VSAMPLE" else {}), "d16": 5}
        modifiers |= policy | {keyword: flag(keyword, at) for keyword, at in positions.items()}
        yield Format(name, 12, {ENCODING: encoding}, _OP, places, modifiers)
