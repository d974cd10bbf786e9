"""What probing cannot find out by itself, and corrections to what it finds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product

from wavesmith.isa.layouts import gfx10
from wavesmith.isa.layouts.rdna import NULL
from wavesmith.isa.layouts.schema import VECTOR_BASE, Field, Format

# The register that each operand gets in probes. Tuples that start at these do not overlap.
SENTINELS = {
    "vdst": 64, "sdst": 64, "sdata": 64, "sdst.carry": 56, "src0": 16, "src1": 32, "src2": 96,
    "vaddr": 16, "sbase": 16, "vdata": 32, "vdata1": 48, "srsrc": 40, "ssamp": 72, "soffset": 84, "saddr": 88,
    "scale_a": 8, "scale_b": 12, "simm16": 3, "offset": 4, "literal": 0x1234, "literal.wide": 0x123400001234,
    "vdst_y": 71, "src0_y": 19, "src1_y": 35, "src2_y": 91, "src3": 100, "attribute": 5, "target": 3,
    "src0.parameter": 1, "src1.parameter": 1, "group0": 8, "group1": 16, "group2": 32, "group3": 40,
}  # fmt: skip

# Places and modifiers that only these mnemonics have. They win over the others of their name.
ONLY_FOR = {
    "vdata.gws": r"ds_gws_",
    "lds.store": r"buffer_store_lds",
    "offset.swizzle": r"ds_swizzle",
    "offset.buffer": r"s_buffer_|s_atc_probe_buffer",
    "literal.wide": r"v_fma(mk|ak)_f64",
    "src2.mask": r"v_dual_cndmask",
    "src2_y.mask": r"\w+::v_dual_cndmask",
    "byte_sel.source": r"v_cvt_f(32|16)_(fp8|bf8)",
    "bound_ctrl.swap": r"v_permlane16_swap",
    "fi.swap": r"v_permlane16_swap",
    "attribute.long": r"v_interp_",
    "high": r"v_interp_",
    "op_sel.late": r"v_interp_",
    "src0.parameter": r"v_interp_mov",
    "src1.parameter": r"v_interp_mov",
}

# Flags that can make another row of an opcode: it has other operands with the flag, or needs it.
SELECTORS = ("glc", "lds", "gds")

# Values without which some opcodes do not decode, or hide an operand.
_STARTING_VALUES = {"idxen": 1, "dmask": 1, "dpp_ctrl": 0x151, "dst_sel": 6, "format": 1}
# Names that llvm-mc may take, and that follow from no pattern.
OLDER_NAMES = """
    buffer_atomic_csub buffer_atomic_fcmpswap buffer_atomic_fmax buffer_atomic_fmin flat_atomic_fmax flat_atomic_fmin
    global_atomic_csub global_atomic_fmax global_atomic_fmin flat_atomic_csub_u32 flat_atomic_fcmpswap
    global_atomic_fcmpswap image_atomic_fmax image_atomic_fmin image_atomic_max_num_flt image_atomic_min_num_flt
    s_andn1_saveexec_b32 s_andn1_wrexec_b32 s_andn2_saveexec_b32 s_andn2_wrexec_b32 s_orn1_saveexec_b32
    s_orn2_saveexec_b32 s_inst_prefetch s_add_u64 s_sub_u64 s_max_f16 s_max_f32 s_min_f16 s_min_f32
    v_add3_nc_u32 v_xor_add_u32 v_fma_legacy_f32 v_fmac_legacy_f32 v_interp_p2_new_f32 v_cmp_tru_i32 v_cmp_tru_i64
    v_cmp_tru_u32 v_cmp_tru_u64 v_cmpx_tru_i32 v_cmpx_tru_i64 v_cmpx_tru_u32 v_cmpx_tru_u64
    ds_subrev_u32 ds_subrev_u64 ds_subrev_rtn_u32 ds_subrev_rtn_u64 lds_direct_load lds_param_load ds_load_tr_b64
    ds_load_tr_b128 global_load_tr_b64 global_load_tr_b128
"""

_INLINE_ZERO, _EXEC, _ROW_SHIFT = 128, 126, 0x111
PREFIX_SOURCE = Field(50, 58)
# Fields of the image format that a tensor instruction does not use. llvm-mc insists on these values.
TENSOR_UNUSED = Field(0, 2, 22, 25, 56, 63)
TENSOR_BITS = 1 | 1 << 22 | NULL << 56
# The first word of an alias, and that of the mnemonics it may stand for.
ALIAS_FAMILIES = {"lds": "ds", "bvh": "image", "bvh8": "image", "bvh64": "image"}

# Ways to guess an older name from a current one. The names in other targets' tables are tried too.
_RENAMES = (
    (r"^(v_s?mfmac?_\w+?x\d+)(?:_\d+b)?_(\w+)$", r"\1\2"),
    (r"^(v_mfma_\w+?x\d+)(?:_\d+b)?_bf16$", r"\1bf16_1k"),
    (r"^(v_mfma_\w+?x\d+)(?:_\d+b)?_bf16$", r"\1_bf16_1k"),
    (r"^(v_mfma_\w+?x\d+)_\d+b_(\w+)$", r"\1_\2"),
    (r"^(v_smfmac_\w+?x\d+)_([bf][fp]8)_(\w+)$", r"\1\2\3"),
    (r"_b32$", ""),
    (r"^image_bvh", "bvh"),
)


def sentinel(format: Format, key: str) -> int:
    """With two even destinations, a dual instruction has only its long form."""
    return (SENTINELS.get(key) or SENTINELS[key.partition(".")[0]]) + 3 * (key == "vdst_y" and format.name == "VOPD3")


def allows(key: str, mnemonic: str) -> bool:
    return re.match(ONLY_FOR.get(key, ""), mnemonic) is not None


def starting_points(format: Format) -> Iterator[int]:
    """Bits to try under each op until one decodes."""
    bits = sum(
        format.modifiers[key].field.put(value) for key, value in _STARTING_VALUES.items() if key in format.modifiers
    )
    if "dpp_ctrl" in format.modifiers and _STARTING_VALUES["dpp_ctrl"] not in format.modifiers["dpp_ctrl"].names:
        bits ^= format.modifiers["dpp_ctrl"].field.put(_STARTING_VALUES["dpp_ctrl"] ^ _ROW_SHIFT)
    bits |= sum(place.field.put(place.absent_code or 0) for place in format.places.values())
    bits |= format.modifiers["fi"].field.put(1) if format.name.endswith("DPP8") else 0
    if format.name.startswith(("VOPD", "TENSOR", "EXP")):
        yield from (one | TENSOR_BITS * format.name.startswith("TENSOR") for one in _with_sentinels(format))
        return
    if format.name.startswith("SMEM") and ("dlc" in format.modifiers or "scope" in format.modifiers):
        offset = format.places.get("offset") or format.modifiers.get("offset")
        yield offset.field.put(4) if offset else 0
        return
    if "dim" in format.modifiers:
        yield from _image_points(format)
        return
    if format.name == "GLOBAL" and "scale_offset" in format.modifiers:  # which needs a scalar base
        yield 0
    if format.name.startswith("VOP3P_SCALED"):  # the prefix has a third source, which it does not use
        bits |= PREFIX_SOURCE.put(VECTOR_BASE)
    sources = [place.field for place in format.places.values() if place.field.width == 9]
    extras = [0, format.modifiers["op_sel_hi"].field.mask] if "op_sel_hi" in format.modifiers else [0]
    extras += [format.modifiers["matrix_b_fmt"].field.mask] if "matrix_b_fmt" in format.modifiers else []
    for extra, *choice in product(extras, *[(VECTOR_BASE, 0, _INLINE_ZERO)] * len(sources)):
        yield bits | extra | sum(field.put(code) for field, code in zip(sources, choice, strict=True))
    yield format.modifiers["format"].field.put(1) if "format" in format.modifiers else 0
    yield sum(place.field.put(NULL) for key, place in format.places.items() if key == "sdst" and format.name == "SOPK")
    if format.name.startswith("VOP3") and "sdst" in format.places:  # from gfx10 on, v_cmpx names EXEC here
        yield bits | format.places["sdst"].field.put(_EXEC) | sum(field.put(VECTOR_BASE) for field in sources[:2])
    if format.name == "FLAT" and "dlc" in format.modifiers:
        yield from (NULL << 48, gfx10.NULL << 48)

    if format.name == "VOP3":  # v_cvt_pk_f16_fp8 is printed without its suffix, so make the short form impossible
        yield bits | format.places["src0"].field.put(VECTOR_BASE) | format.modifiers["op_sel"].field.put(8)
    if format.name == "SOP1":
        yield format.places["src0"].field.put(_INLINE_ZERO)
    if "dmask" in format.modifiers:  # compare-and-swap has two channels of data
        yield bits | format.modifiers["dmask"].field.put(3)


def _with_sentinels(format: Format) -> Iterator[int]:
    """A dual instruction is only legal with its operands in different banks."""
    for left_out in product(
        *[("", key) for key in format.places if re.fullmatch(r"src[12](_y)?", key) and "VOPD" in format.name]
    ):
        yield sum(
            place.field.put(sentinel(format, key) + VECTOR_BASE * (place.field.width == 9) >> place.shift)
            | place.present
            for key, place in format.places.items()
            if key not in left_out and "." not in key and key != "literal"
        )


def _image_points(format: Format) -> Iterator[int]:
    modifiers = format.modifiers
    for dimension, dmask in product((7, 2, 1) if format.name.endswith("NSA") else (1, 6), (1, 3)):
        yield modifiers["dmask"].field.put(dmask) | modifiers["dim"].field.put(dimension)
    rays = modifiers["dmask"].field.mask | modifiers["r128"].field.mask
    yield rays | (modifiers["unorm"].field.mask if "unorm" in modifiers else 0)


def dual_operands(first: str, total: int, second: str) -> int:
    """How many of all the operands are the first half's. Only in the long form does cndmask name its mask."""

    def count(mnemonic: str) -> int:
        return 2 if "_mov_" in mnemonic else 4 if re.search(r"_(fma|fmaak|fmamk)_", mnemonic) else 3

    return count(first) + ("cndmask" in first and total > count(first) + count(second))


def source_type(mnemonic: str) -> str:
    last = mnemonic.rpartition("_")[2]
    return "2" + last if "dot2" in mnemonic else last if last in ("f16", "f32", "f64") else "b32"


def image_address(mnemonic: str) -> str:
    """The parts of the address, which the mnemonic spells out."""
    rays = {"bvh": "1+1+3+3+3,1+1+3+3", "bvh64": "2+1+3+3+3,2+1+3+3", "bvh8": "2+2+3+3+1", "dual": "2+2+3+3+2"}
    words = mnemonic.split("_")
    if ray := [rays[word] for word in words if word in rays]:
        return ray[-1]
    parts = ["extra" for word in words if word in ("o", "b", "c")] + ["coordinates"] * ("resinfo" not in words)
    parts += ["level" for word in words if word in ("l", "cl", "mip", "resinfo")]
    return ",".join(parts + ["gradients16" if "g16" in words else "gradients"] * bool({"d", "cd"} & set(words)))


def bank_flags(format: Format, mnemonic: str, key: str) -> list[str]:
    """Operands whose field of s_set_vgpr_msb is not the usual one for their place."""
    half = mnemonic.split("::")[-key.endswith("_y")]
    if key.startswith("src1") and "fmamk" in half:
        return ["addend"]
    is_tied = re.match(r"v_(pk_)?fmac_|v_swmmac", half) and format.name.startswith("VOP3") and "swmmac" not in half
    return ["tied"] if key == "vdst" and is_tied else []


def unused_bits(format: Format, mnemonic: str) -> int:
    """Bits that llvm-mc 22 wants one way, and that newer compilers and AMD's own kernels set otherwise."""
    if format.name.startswith("TENSOR"):
        return TENSOR_UNUSED.mask
    unused = PREFIX_SOURCE.mask if format.name.startswith("VOP3P_SCALED") else 0
    return unused | (format.modifiers["matrix_b_fmt"].field.mask if re.match("v_s?wmma", mnemonic) else 0)


def takes_no_source_modifiers(format: Format, mnemonic: str) -> bool:
    """The conversions from fp8 and bf8 have the bits for sext, abs and neg, and the hardware does not allow them."""
    return "SDWA" in format.name and re.match(r"v_cvt_(pk_)?f32_(fp8|bf8)_", mnemonic) is not None


def older_names(mnemonic: str) -> set[str]:
    return {re.sub(pattern, replacement, mnemonic) for pattern, replacement in _RENAMES}
