"""What each opcode is, and what it reads and writes. Probing cannot see this, so it is written from the manuals."""

from __future__ import annotations

import re

from wavesmith.isa.features import Feature
from wavesmith.isa.opcodes import Row, without_suffix
from wavesmith.isa.targets import Processor

_UNITS = {
    "SOP": "salu", "SMEM": "smem", "VOP": "valu", "DS": "ds", "MUBUF": "vmem buffer", "MTBUF": "vmem buffer",
    "MIMG": "vmem image", "FLAT": "vmem flat", "GLOBAL": "vmem global", "SCRATCH": "vmem scratch",
}  # fmt: skip

# Patterns match the start of a mnemonic that has no suffix.
_TRAITS = {
    r"s_branch$": "jump",
    r"s_cbranch_(?!join|g_fork)": "branch",
    r"s_call_|s_swappc": "call",
    r"s_(setpc|swappc|rfe|cbranch_join|cbranch_g_fork)": "indirect",
    r"s_endpgm": "end",
    r"s_trap$": "trap",
    r"s_rfe": "trap_return",
    r"s_nop$": "nop",
    r"s_getpc": "get_pc",
    r"s_add_(co_)?[iu]32": "add",
    r"s_sub_(co_)?[iu]32": "subtract",
    r"s_setreg": "setreg",
    r"s_getreg": "getreg",
    r"s_setvskip": "set_vskip",
    r"[sv]_movrel|s_set_gpr_idx_on|v_swaprel": "indexed",
    r"s_sendmsg|s_ttracedata$": "message",
    r"s_waitcnt$": "wait",
    r"s_barrier$": "barrier",
    r"ds_\w+_addtid": "thread_addressed",
    r"ds_(swizzle|b?permute|nop)": "no_lds",
    r"\w+_(load|read)_(\w+_d16|d16_(?!hi|format)\w+|format_d16_x|d16_format_x)$": "low_half",
    r"\w+_(load|read)_\w*d16_hi": "high_half",
    r"v_cmp": "compare",
    r"v_cndmask": "select",
    r"[sv]_(addc|subb|subbrev)_|[sv]_\w+_co_ci_": "carry_in",
    r"v_div_fmas": "div_fmas",
    r"v_fmac?_f64": "fma64",
    r"v_cvt_(scalef32_)?sr_(fp8|bf8)_|v_cvt_scalef32_pk_fp4_": "byte_result",
    r"v_cvt_scalef32_(sr|pk|sr_pk)_(fp8|bf8|fp4)_": "scaled_result",
    r"v_cvt_scalef32_sr_pk_fp4_": "always_partial",
    r"s_set_gpr_idx_on": "index_mode",
    r"s_code_end": "fill",
    r"v_read(first)?lane": "lane_read",
    r"v_permlane": "permlane",
    r"(s|s_buffer|s_scratch|t?buffer|flat|global|scratch)_load|ds_read|image_(load|sample|gather|get)": "load",
    r"(s|s_buffer|s_scratch|t?buffer|flat|global|scratch|image)_store|ds_write": "store",
    r"\w+_atomic_": "atomic",
    r"\w+_(load|store)_lds_": "lds_dma",
    r"image_gather": "gather",
    r"v_(exp|log|rcp|rsq|sqrt|sin|cos)_": "trans",
    r"v_dot": "dot",
    r"v_writelane": "lane_write",
    r"v_s?mfmac?_(?!ld_)": "mfma",
    r"v_smfmac": "sparse",
    r"v_mfma_f64": "dgemm",
}
_IMPLICIT_READS = {
    r"s_(addc|subb|cselect|cmovk?|cbranch_scc)": "scc",
    r"s_cbranch_vcc|v_div_fmas": "vcc",
    r"s_cbranch_exec|s_\w+_(saveexec|wrexec)|s_cbranch_\w*(fork|join)": "exec",
    r"s_(movrel|sendmsg|ttracedata$|set_gpr_idx_(on|idx|mode))|v_movrel|v_interp": "m0",
    r"ds_(gws|append|consume|ordered|\w+_addtid)": "m0",
}
_IMPLICIT_WRITES = {
    r"s_(add|sub|addc|subb|addk|min|max|abs|absdiff)_[iu]32|s_(cmp|cmpk|bitcmp\d|lshl\d_add|bfe|bcnt\d|wqm|quadmask)_": "scc",
    r"s_(n?and|n?or|xn?or|andn\d|orn\d|not|lsh[lr]|ashr)_": "scc",
    r"s_\w+_(saveexec|wrexec)|s_cbranch_\w*(fork|join)|v_cmpx": "exec",
    r"s_set_gpr_idx_(on|idx|mode)": "m0",
}
# The destination is a source too: it is an accumulator, or only a part of it is written.
_KEEPS_DESTINATION = (
    r"s_(cmovk?|addk|mulk|bitset\d)_|v_(pk_)?f?mac_|v_dot\dc|v_smfmac|v_writelane|v_swap|v_permlane\d+_swap"
    r"|v_cvt_pkaccum|v_(fma|mad)_mix(lo|hi)|v_cvt_(scalef32_)?(pk|sr|sr_pk)_(fp8|bf8|fp4)_|v_cvt_scalef32_f16_|v_cvt_sr_b?f16_f32"
)
_ONLY_READS_SDST = r"s_(cmpk|setreg|cbranch_i_fork)"


def _matching(patterns: dict[str, str], name: str) -> list[str]:
    return [word for pattern, words in patterns.items() if re.match(pattern, name) for word in words.split()]


def _traits(row: Row, name: str, processor: Processor) -> list[str]:
    traits = next(unit for prefix, unit in _UNITS.items() if row.format.startswith(prefix)).split()
    traits += _matching(_TRAITS, name)
    traits += [one for one in ("dpp", "sdwa") if one.upper() in row.format]
    if row.format.startswith("VOP3P") and ("op_sel_hi" in row.modifiers or "dot2" in name) and "mfma" not in name:
        traits.append("packed")
    if "gds!" in row.modifiers:
        traits.append("gds")
    is_plain_fp8 = re.fullmatch("v_cvt_f32_(fp8|bf8)", name) and row.format in ("VOP1", "VOP3")
    if is_plain_fp8 and Feature.FAULTY_PLAIN_FP8_CONVERSION in processor.features:
        traits.append("faulty")
    if re.search(r"lds\S*!", row.modifiers):
        traits.append("lds_dma")
    # gfx90a runs all but the f64 MFMAs on the XDL unit. Later GPUs leave out those with f32 inputs too.
    on_vector_unit = "dgemm" in traits or (Feature.SEPARATE_XDL in processor.features and name.endswith("_f32"))
    if "mfma" in traits and not on_vector_unit:
        traits.append("xdl")
    return list(dict.fromkeys(traits))


def _passes(name: str, processor: Processor) -> str:
    """Of an MFMA, from the manuals. Where the elements' formats matter, 4 and 6 bits come before 8."""
    size = int(name.split("_")[3 + ("scale" in name)].partition("x")[0])
    if name.endswith("f64"):
        return "4" if size == 4 else "16" if Feature.SLOWER_MATRIX_RESULTS in processor.features else "8"
    if name.endswith("f8f6f4"):
        return f"{size // 4} {size // 2}"
    is_faster = Feature.SEPARATE_XDL in processor.features and not re.search(r"_\d+b_|_f32$", name)
    return str(size // (4 if is_faster else 2))


def with_semantics(row: Row, processor: Processor) -> Row:
    name = without_suffix(row.mnemonic)
    traits = _traits(row, name, processor)
    operands = [re.split(r"[.(]", spec)[0] for spec in row.operands.split()]
    data = [
        one for one in operands if one in ("vdata", "sdata") and "#" not in row.operands.split()[operands.index(one)]
    ]
    writes = [one for one in operands if one in ("vdst", "sdst") and not re.match(_ONLY_READS_SDST, name)]
    reads = [one for one in operands if one not in writes]
    returns = "atomic" in traits and "vdst" not in operands and "!" in row.modifiers
    if "vdst" not in operands and ("load" in traits or re.match("s_mem(real)?time", name)):
        writes += data
        reads = [one for one in reads if one not in data]
    elif returns:
        writes += data
    if re.match("s_setreg", name):
        writes, reads = ["simm16"], [one for one in reads if one != "simm16"]
    if re.match(r"v_swap|v_permlane\d+_swap", name):
        writes.append("src0")
    if re.match(_KEEPS_DESTINATION, name):
        reads += writes[:1]
    if "dpp" in traits and "vdst" in writes:  # lanes that the masks turn off keep their value
        reads.append("vdst")
    reads += _matching(_IMPLICIT_READS, name) + ["m0"] * ("lds_dma" in traits or "gds" in traits)
    if {"valu", "vmem", "ds"} & set(traits) and not re.match("v_(read|write)lane", name):
        reads.append("exec")
    writes += _matching(_IMPLICIT_WRITES, name)
    row = row._replace(passes=_passes(name, processor) if "mfma" in traits else "")
    return row._replace(
        traits=" ".join(traits), reads=" ".join(dict.fromkeys(reads)), writes=" ".join(dict.fromkeys(writes))
    )
