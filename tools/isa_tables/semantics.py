"""What each opcode is, and what it reads and writes. Probing cannot see this, so it is written from the manuals."""

from __future__ import annotations

import re

from tools.isa_tables.operations import operation_of
from wavesmith.isa.features import Feature
from wavesmith.isa.opcodes import Row, without_suffix
from wavesmith.isa.processors import Processor

_UNITS = {
    "SOP": "salu", "SMEM": "smem", "VOP": "valu", "VINTERP": "valu", "VINTRP": "valu", "DS": "ds",
    "LDSDIR": "lds_direct", "EXP": "export",
    "MUBUF": "vmem buffer", "MTBUF": "vmem buffer", "VBUFFER": "vmem buffer", "TENSOR": "tensor",
    "MIMG": "vmem image", "VIMAGE": "vmem image", "VSAMPLE": "vmem image",
    "FLAT": "vmem flat", "GLOBAL": "vmem global", "SCRATCH": "vmem scratch",
}  # fmt: skip
_SPACES = "s|s_buffer|s_scratch|t?buffer|flat|global|scratch|cluster|tensor|image|ds"

# Patterns match the start of a mnemonic that has no suffix.
_TRAITS = {
    r"s_branch$": "jump",
    r"s_cbranch_(?!join|g_fork)|s_subvector_loop": "branch",
    r"s_call_|s_swap_?pc": "call",
    r"s_(set_?pc|swap_?pc|add_pc|rfe|cbranch_join|cbranch_g_fork)": "indirect",
    r"s_endpgm": "end",
    r"s_code_end": "fill",
    r"s_trap$": "trap",
    r"s_rfe": "trap_return",
    r"s_nop$": "nop",
    r"v_nop$": "vector_nop",
    r"s_get_?pc": "get_pc",
    r"s_\w+_saveexec": "saves_exec",
    r"s_setreg": "setreg",
    r"s_getreg": "getreg",
    r"s_setvskip": "set_vskip",
    r"s_setprio$": "set_priority",
    r"s_sethalt": "set_halt",
    r"s_(monitor_)?sleep$": "sleep",
    r"s_barrier_leave": "barrier_leave",
    r"s_set_vgpr_msb": "set_banks",
    r"s_clause": "clause",
    r"s_delay_alu": "delay",
    r"[sv]_movrel|s_set_gpr_idx_on|v_swaprel": "indexed",
    r"s_set_gpr_idx_on": "index_mode",
    r"s_sendmsg|s_ttracedata$|s_get_barrier_state|s_barrier_signal_isfirst": "message",
    r"s_waitcnt|s_wait_(?!event)": "wait",
    r"s_barrier(_signal|$)": "barrier",
    rf"({_SPACES})_load|ds_read|image_(sample|gather|get|msaa_load|bvh)": "load",
    rf"({_SPACES})_store|ds_write": "store",
    r"\w+_atomic_": "atomic",
    r"\w+_(load|store)_lds_|\w+_(to|from)_lds": "lds_dma",
    r"\w+_async_": "async",
    r"\w+_prefetch_": "prefetch",
    r"(buffer|global)_(wb|inv|gl\d_inv)": "cache_control",
    r"global_wb": "store",
    r"image_gather|image_msaa_load": "gather",
    r"image_(sample|gather|get_lod|msaa_load)": "sample",
    r"image_bvh": "ray",
    r"ds_\w+_addtid": "thread_addressed",
    r"ds_\w+_src2_": "lds_operand",
    r"ds_(swizzle|b?permute|nop)": "no_lds",
    r"\w+_(load|read)_(\w+_d16|d16_(?!hi|format)\w+|format_d16_x|d16_format_x)$": "low_half",
    r"\w+_(load|read|store|write)_\w*d16_hi": "high_half",
    r"\w+_store_b(8|16)$": "low_half",
    r"s_wait_idle": "full_wait",
    r"s_wait_alu|s_waitcnt_depctr": "alu_wait",
    r"ds_atomic_async_barrier": "async_barrier",
    r"s_barrier_wait": "barrier_wait",
    r"v_cmp": "compare",
    r"v_cndmask": "select",
    r"[sv]_(addc|subb|subbrev)_|[sv]_\w+_co_ci_": "carry_in",
    r"v_div_fmas": "div_fmas",
    r"v_fmac?_f64": "fma64",
    r"v_cvt_(scalef32_)?sr_(fp8|bf8)_|v_cvt_scalef32_pk_fp4_": "byte_result",
    r"v_cvt_scalef32_(sr|pk|sr_pk)_(fp8|bf8|fp4)_": "scaled_result",
    r"v_cvt_scalef32_sr_pk_fp4_": "always_partial",
    r"v_mad[am]k_f16|.*_d16_(format_)?xyz$": "keeps_rest",
    r"v_read(first)?lane": "lane_read",
    r"v_writelane": "lane_write",
    r"v_permlane": "permlane",
    r"v_(s_)?(exp|log|rcp|rsq|sqrt|sin|cos|tanh)_": "trans",
    r"v_(?!s?mfma|s?wmma|cvt_pk)\w+_f64|v_cvt_f64": "double",
    r"v_dot": "dot",
    r"v_dual": "dual",
    r"v_s?wmmac?_(?!ld_)": "wmma",
    r"v_s?mfmac?_(?!ld_)": "mfma",
    r"v_s[mw][fm]mac": "sparse",
    r"v_mfma_f64": "dgemm",
    r"v_cvt_scale(f32)?_(sr_|2x)?pk(8|16|32)_": "multipass",
    r"v_m?qsad_|v_cvt_scalef32_sr_pk_fp4_": "early_result",
    r"\w+_(load|store)_block": "register_block",
    r"v_lshl_add_u64": "short_shift",
    r"v_dot\d_i32_iu": "mixed_signs",
    r"ds_ordered_count": "ordered_count",
    r"v_interp_": "interpolation",
}
# By processor, the opcodes of its predecessor that llvm-mc takes and its manual lacks. v_permlane64_b32 is not in
# gfx1250's either, but LLVM selects it there.
_UNDOCUMENTED = dict.fromkeys(
    ("gfx1250", "gfx1251"),
    r"s_alloc_vgpr|v_dual_dot2acc|v_wmma_\w+_16x16x(16_|32_iu4)|v_swmmac_\w+_16x16x(32_|64_iu4)",
)
_IMPLICIT_READS = {
    r"s_(addc|subb|add_co_ci|sub_co_ci|cselect|cmovk?|cbranch_scc)": "scc",
    r"s_cbranch_vcc|v_div_fmas": "vcc",
    r"s_cbranch_exec|s_\w+_(saveexec|wrexec)|s_cbranch_\w*(fork|join)|s_subvector": "exec",
    r"s_(movrel|sendmsg(halt)?$|ttracedata$|set_gpr_idx_(on|idx|mode))|v_movrel|v_swaprel": "m0",
    r"ds_(gws|append|consume|ordered|\w+_addtid)|l?ds_(param|direct)_load|cluster_load": "m0",
    r"\w+_(load|store)_block": "m0",
}
_IMPLICIT_WRITES = {
    r"s_(add|sub|addc|subb|addk|min|max|abs|absdiff)_(co_|co_ci_)?[iu]32": "scc",
    r"s_(cmp|cmpk|bitcmp\d|lshl\d_add|bfe|bcnt\d|wqm|quadmask)_|s_barrier_(signal_isfirst|leave)|s_alloc_vgpr": "scc",
    r"s_(n?and|n?or|xn?or|andn\d|orn\d|not|lsh[lr]|ashr)_": "scc",
    r"s_\w+_(saveexec|wrexec)|s_cbranch_\w*(fork|join)|s_subvector|v_cmpx": "exec",
    r"s_set_gpr_idx_(on|idx|mode)": "m0",
}
# The destination is a source too: it is an accumulator, or only a part of it is written.
_KEEPS_DESTINATION = (
    r"s_(cmovk?|addk|mulk|fmac|bitset\d)_|s_subvector_loop_end|v_(pk_)?f?mac_|v_dot\d(c|acc)|v_s[mw][fm]mac|v_writelane|v_swap"
    r"|v_permlane(\d+_swap|x?16)|v_cvt_pkaccum|v_(fma|mad)_mix(lo|hi)|v_cvt_(scalef32_)?(pk|sr|sr_pk)_(fp8|bf8|fp4)_"
    r"|v_cvt_scalef32_f16_|v_cvt_sr_b?f16_f32"
)
_ONLY_READS_SDST = r"s_(cmpk|setreg|cbranch_i_fork|waitcnt)"


def _matching(patterns: dict[str, str], name: str) -> list[str]:
    return [word for pattern, words in patterns.items() if re.match(pattern, name) for word in words.split()]


def _traits(row: Row, name: str, processor: Processor) -> list[str]:
    traits = next(unit for prefix, unit in _UNITS.items() if row.format.startswith(prefix)).split()
    traits += _matching(_TRAITS, name.partition("::")[0])
    if "/dmask" in row.operands and "msaa_load" in name:  # on gfx10 it is a plain load, of one sample
        traits = [trait for trait in traits if trait not in ("gather", "sample")]
    conditions = {
        "wide_shift": re.match("v_(lshlrev|lshrrev|ashrrev)_[bi]64", name)
        and Feature.WIDE_LITERALS not in processor.features,
        "long_class": "_class_" in name and row.format.startswith("VOP3"),
        "dpp": "DPP" in row.format,
        "sdwa": "SDWA" in row.format,
        "packed": row.format.startswith("VOP3P")
        and ("op_sel_hi" in row.modifiers or "dot2" in name)
        and not re.match("v_(mf|wm)ma", name),
        "spaced": name == "tensor_stop"
        or (
            row.format.startswith(("MIMG_NSA", "MIMG_LIST"))
            and name.startswith(("image_sample", "image_get_lod", "image_gather"))
            and "ssamp" in row.operands
        ),
        "point_sample": processor.family == "gfx11" and re.fullmatch("image_sample(_lz?)?", name),
        "gds": "gds!" in row.modifiers,
        "full_wait": name == "s_waitcnt" and Feature.SPLIT_COUNTERS in processor.features,
        "lds_dma": re.search(r"lds\S*!", row.modifiers),
        "returns": "atomic" in traits and re.search(r"(glc|sc0|returning)!", row.modifiers),
        "faulty": re.fullmatch("v_cvt_f32_(fp8|bf8)", name)
        and row.format in ("VOP1", "VOP3")
        and Feature.FAULTY_PLAIN_FP8_CONVERSION in processor.features,
        "undocumented": processor.name in _UNDOCUMENTED and re.search(_UNDOCUMENTED[processor.name], name),
        "early_result": re.match("v_mad_[iu]64_[iu]32", name) and Feature.MAD_FORWARDING_FAULT in processor.features,
        "no_inline_constant": row.format == "VOP1"
        and name.endswith("_bf16")
        and Feature.BF16_IN_HIGH_HALF in processor.features,
        # gfx90a runs all but the f64 MFMAs on the XDL unit. Later GPUs leave out those with f32 inputs too.
        "xdl": {"mfma", "wmma"} & set(traits)
        and "dgemm" not in traits
        and not (name.endswith("_f32") and processor.features & {Feature.SEPARATE_XDL, Feature.COEXECUTION_HAZARDS}),
    }
    return list(dict.fromkeys([*traits, *(trait for trait, holds in conditions.items() if holds)]))


def _mfma_passes(name: str, processor: Processor) -> str:
    """From the manuals. Where the elements' formats matter, the figure for 4 and 6 bits comes before that for 8."""
    size = int(name.split("_")[3 + ("scale" in name)].partition("x")[0])
    if name.endswith("f64"):
        return "4" if size == 4 else "16" if Feature.SLOWER_MATRIX_RESULTS in processor.features else "8"
    if name.endswith("f8f6f4"):
        return f"{size // 4} {size // 2}"
    is_faster = Feature.SEPARATE_XDL in processor.features and not re.search(r"_\d+b_|_f32$", name)
    return str(size // (4 if is_faster else 2))


def _wmma_passes(name: str, processor: Processor) -> str:
    """The VALU slots that it runs beside: as llc 22 pads them on gfx1250, and LLVM pull request 203145 on gfx1251."""
    if Feature.SLOW_WMMA in processor.features:
        is_long = re.search(r"_iu[48]$|_wmma_\w+x128_", name)
        return "8 16 16" if name.endswith("f8f6f4") else "16" if is_long else "8"
    if name.endswith("f8f6f4"):
        return "4 8"
    return str((2 if "swmmac" in name else 4) * (2 if re.search("_iu[48]$", name) else 1))


def _dual_roles(row: Row, name: str, operands: list[str]) -> tuple[list[str], list[str]]:
    halves = dict(zip(("vdst", "vdst_y"), name.split("::"), strict=True))
    reads = [one for one in operands if one not in halves or re.search("fmac|dot2acc", halves[one])]
    return [*reads, *["vcc"] * ("cndmask" in name and row.format == "VOPD")], list(halves)


def _roles(row: Row, name: str, traits: list[str], operands: list[str]) -> tuple[list[str], list[str]]:
    """The operands that it reads, and those that it writes."""
    specs = dict(zip(operands, row.operands.split(), strict=True))
    data = [one for one in operands if one in ("vdata", "sdata") and "#" not in specs[one] and "vdst" not in operands]
    writes = [one for one in operands if one in ("vdst", "sdst") and not re.match(_ONLY_READS_SDST, name)]
    writes = [] if "lds_dma" in traits else writes  # an asynchronous load has its LDS address in that place
    writes += data if "load" in traits or re.match("s_mem(real)?time|s_get_waveid", name) else []
    writes += ["simm16"] if "setreg" in traits else []
    reads = [one for one in operands if one not in writes]
    writes += data if "returns" in traits else []
    writes += ["src0"] if re.match(r"v_swap|v_permlane\d+_swap", name) else []
    writes += ["vaddr"] if name.startswith("ds_bvh_stack") else []
    # Lanes that the masks of DPP turn off keep their value.
    adds_to_result = name == "v_interp_p2_f32" and "attribute" in operands
    if re.match(_KEEPS_DESTINATION, name) or adds_to_result or ("dpp" in traits and "vdst" in writes):
        reads += writes[:1]
    return reads, writes


def _keeps_high_half(row: Row, operation: str, processor: Processor) -> bool:
    """Of a 16-bit result whose place no operand or modifier names."""
    is_half = re.match(r"\w+:[biuf]16 ", operation) and row.format.startswith("VOP")
    is_half = is_half and "dst_sel" not in row.modifiers and "half" not in row.operands
    return bool(is_half) and not processor.features & {Feature.ZEROED_HIGH_HALVES, Feature.HALF_REGISTERS}


def with_semantics(row: Row, processor: Processor) -> Row:
    name = without_suffix(row.mnemonic)
    traits = _traits(row, name, processor)
    operands = [re.split(r"[.(]", spec)[0] for spec in row.operands.split()]
    reads, writes = _dual_roles(row, name, operands) if "dual" in traits else _roles(row, name, traits, operands)
    uses_m0 = "gds" in traits or ("lds_dma" in traits and not {"async", "tensor"} & set(traits))
    uses_m0 |= "interpolation" in traits and "attribute" in operands
    reads += _matching(_IMPLICIT_READS, name) + ["m0"] * uses_m0
    if {"valu", "vmem", "ds", "export", "lds_direct"} & set(traits) and not re.match("v_(read|write)lane", name):
        reads.append("exec")
    writes += _matching(_IMPLICIT_WRITES, name)
    operation = operation_of(row, name, traits)
    traits += ["keeps_rest"] * _keeps_high_half(row, operation, processor)
    passes = _mfma_passes(name, processor) if "mfma" in traits else ""
    passes = _wmma_passes(name, processor) if "wmma" in traits else passes
    joined = (" ".join(dict.fromkeys(names)) for names in (traits, reads, writes))
    columns = dict(zip(("traits", "reads", "writes"), joined, strict=True))
    return row._replace(**columns, passes=passes, operation=operation)
