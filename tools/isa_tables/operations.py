"""Which operation of `wavesmith.semantics` each opcode is, and on what. Written from the manuals.

A pattern matches a whole mnemonic, without its unit and suffix, and the first that does decides. In a template, `{1}`
is the pattern's first group, and `{t}` the type that ends the mnemonic. `{w}` is `64` if that type is so wide, and
`{s}` is `_signed` if it is signed.
"""

from __future__ import annotations

import re

from wavesmith.isa.opcodes import Row
from wavesmith.isa.operations import Gap

_TWO, _SWAPPED, _THREE = "src0:{t} src1:{t}", "src1:{t} src0:{t}", "src0:{t} src1:{t} src2:{t}"
_RELATIONS = {
    "eq": ("equal{w}", False), "lg": ("not_equal{w}", False), "lt": ("less{s}", False),
    "ge": ("not_less{s}", False), "gt": ("less{s}", True), "le": ("not_less{s}", True),
}  # fmt: skip
_HALVES = {"l": "u16", "h": "u16@16"}


def _compares(prefix: str, types: str, *sources: str) -> dict[str, str]:
    return {
        f"{prefix}_{relation}_{types}": " ".join([operation, *(sources[::-1] if swaps else sources)])
        for relation, (operation, swaps) in _RELATIONS.items()
    }


_SCALAR = {
    r"\w+_f(16|32)(_[iu]32)?|cvt_\w+": Gap.UNDEFINED.value,
    r"mov_b\d+": "move{w} src0:{t}",
    r"movk_i32": "move simm16:i16",
    r"sext_i32_i\d+": "move src0:{t}",
    r"cselect_b\d+": f"select{{w}} scc {_TWO}",
    r"cmov_b\d+": "select{w} scc src0:{t} sdst:{t}",
    r"cmovk_i32": "select scc simm16:i16 sdst:i32",
    r"add_(co_|nc_)?[iu]\d+": f"add{{s}}{{w}} {_TWO}",
    r"sub_(co_|nc_)?[iu]\d+": f"subtract{{s}}{{w}} {_TWO}",
    r"(addc|add_co_ci)_u32": f"add_with_carry {_TWO} scc",
    r"(subb|sub_co_ci)_u32": f"subtract_with_borrow {_TWO} scc",
    r"addk_(co_)?i32": "add_signed sdst:i32 simm16:i16",
    r"lshl(\d)_add_u32": "shift_left_add src0:u32 {1} src1:u32",
    r"mul_(i32|u64)": f"multiply{{w}} {_TWO}",
    r"mul_hi_[iu]32": f"multiply_high{{s}} {_TWO}",
    r"mulk_i32": "multiply sdst:i32 simm16:i16",
    r"(min|max)_[iu]32": f"{{1}}{{s}} {_TWO}",
    r"abs_i32": "absolute src0:i32",
    r"absdiff_i32": f"distance {_TWO}",
    r"not_b\d+": "not{w} src0:{t}",
    r"(n?and|n?or|xn?or)_b\d+": f"{{1}}{{w}} {_TWO}",
    r"(and|or)(n2|_not1)_b\d+": f"{{1}}_not{{w}} {_TWO}",
    r"(n?and|n?or|xn?or)_saveexec_b\d+": "{1}{w} src0:{t} exec:{t}",
    r"(and|or)(n2|_not1)_(save|wr)exec_b\d+": "{1}_not{w} src0:{t} exec:{t}",
    r"(and|or)(n1|_not0)_(save|wr)exec_b\d+": "{1}_not{w} exec:{t} src0:{t}",
    r"lshl_b\d+": "shift_left{w} src0:{t} src1:u32",
    r"(lshr_b|ashr_i)\d+": "shift_right{s}{w} src0:{t} src1:u32",
    r"bfe_[iu]\d+": "extract{s}{w} src0:{t} src1:u32 src1:u7@16",
    r"bfm_b\d+": "field_mask{w} src0:u32 src1:u32",
    **{f"pack_{x}{y}_b32_b16": f"pack src0:{_HALVES[x]} src1:{_HALVES[y]}" for x in _HALVES for y in _HALVES},
    r"bitset0_b\d+": "clear_bit{w} sdst:{t} src0:u32",
    r"bitset1_b\d+": "set_bit{w} sdst:{t} src0:u32",
    r"brev_b\d+": "reverse_bits{w} src0:{t}",
    r"bitreplicate_b64_b32": "double_bits src0:b32",
    r"wqm_b\d+": "whole_quads{w} src0:{t}",
    r"quadmask_b\d+": "quad_mask{w} src0:{t}",
    r"bcnt0_i32_b\d+": "count_zeros src0:{t}",
    r"bcnt1_i32_b\d+": "count_ones src0:{t}",
    r"ff0_i32_b\d+": "lowest_zero src0:{t}",
    r"(ff1|ctz)_i32_b\d+": "lowest_one src0:{t}",
    r"(flbit|clz)_i32_[bu]\d+": "leading_zeros src0:{t}",
    r"(flbit|cls)_i32(_i64)?": "leading_signs src0:{t}",
    **_compares("cmp", r"[iu]\d+", "src0:{t}", "src1:{t}"),
    **_compares("cmpk", "i32", "sdst:i32", "simm16:i16"),
    **_compares("cmpk", "u32", "sdst:u32", "simm16:u16"),
    r"bitcmp0_b\d+": "not_bit_set{w} src0:{t} src1:u32",
    r"bitcmp1_b\d+": "bit_set{w} src0:{t} src1:u32",
    r"get_?pc_[bi]64": "move64 pc:u64",
    # The operation of a branch gives its condition, and that of an indirect jump or call its destination.
    r"cbranch_scc0": "zero scc",
    r"cbranch_scc1": "move scc",
    r"cbranch_(vcc|exec)z": "zero {1}:mask",
    r"cbranch_(vcc|exec)nz": "not_zero {1}:mask",
    r"(set|swap)_?pc_[bi]64": "move64 src0:u64",
    r"add_pc_i64": "add64 pc:u64 src0:i64",
    r"cbranch_(cdbg\w+|[gi]_fork|join)|subvector_loop_\w+|rfe_\w+|movrel\w+|set_gpr_idx_(on|idx|mode)|[gs]etreg_\w+"
    r"|sendmsg_rtn_\w+|get_(barrier_state|shader_cycles_u64)|barrier_(signal_isfirst|leave)"
    r"|alloc_vgpr": Gap.OPAQUE.value,
    r"branch|call_[bi]64|nop|wait\w+|barrier(_init|_join|_signal|_wait)?|wakeup(_barrier)?|endpgm\w*|code_end|trap"
    r"|clause|delay_alu|(denorm|round)_mode|(inc|dec)perflevel|icache_inv|(monitor_)?sleep(_var)?|sendmsg(halt)?"
    r"|set(halt|kill|prio|prio_inc_wg|vskip)|set_(gpr_idx_off|inst_prefetch_distance|vgpr_msb)|ttracedata(_imm)?"
    r"|version": Gap.NONE.value,
}

_VECTOR = {
    r"nop": Gap.NONE.value,
    r"mov_b\d+|accvgpr_(mov|read|write)_b32": "move{w} src0:{t}",
    r"cndmask_b\d+": f"select src2:mask {_SWAPPED}",
    r"add_(co_|nc_)?[iu]\d+": f"add{{s}}{{w}} {_TWO}",
    r"sub_(co_|nc_)?[iu]\d+": f"subtract{{s}}{{w}} {_TWO}",
    r"subrev_(co_|nc_)?u\d+": f"subtract {_SWAPPED}",
    r"(addc_co|add_co_ci)_u32": f"add_with_carry {_TWO} src2:mask",
    r"(subb_co|sub_co_ci)_u32": f"subtract_with_borrow {_TWO} src2:mask",
    r"(subbrev_co|subrev_co_ci)_u32": f"subtract_with_borrow {_SWAPPED} src2:mask",
    r"mul_(lo_u\d+|[iu]32_[iu]24|u64)": f"multiply{{w}} {_TWO}",
    r"mul_hi_[iu]32(_[iu]24)?": f"multiply_high{{s}} {_TWO}",
    r"mad_u32|mad_[iu]32_[iu]24": f"multiply_add {_TWO} src2:u32",
    r"mad_(co_|nc_)?([iu]64)_[iu]32": f"multiply_add{{s}}64 {_TWO} src2:{{2}}",
    r"(min|max)_[iu](16|32)": f"{{1}}{{s}} {_TWO}",
    r"not_b\d+": "not src0:{t}",
    r"(and|or|xor|xnor)_b\d+": f"{{1}} {_TWO}",
    r"lshlrev_b16": "shift_left src1:{t} src0:u4",
    r"(lshrrev_b|ashrrev_i)16": "shift_right{s} src1:{t} src0:u4",
    r"lshlrev_b\d+": "shift_left{w} src1:{t} src0:u32",
    r"(lshrrev_b|ashrrev_i)\d+": "shift_right{s}{w} src1:{t} src0:u32",
    r"bfe_[iu]32": "extract{s} src0:{t} src1:u32 src2:u5",
    r"bfm_b32": f"field_mask {_TWO}",
    r"bfi_b32": f"merge {_THREE}",
    r"bfrev_b32": "reverse_bits src0:b32",
    r"ffbl_b32|ctz_i32_b32": "lowest_one src0:b32",
    r"ffbh_u32|clz_i32_u32": "leading_zeros src0:u32",
    r"(ffbh|cls)_i32": "leading_signs src0:i32",
    r"bcnt_u32_b32": f"count_ones_add {_TWO}",
    r"mbcnt_lo_u32_b32": "count_low_lanes_add src0:b32 lane src1:u32",
    r"mbcnt_hi_u32_b32": "count_high_lanes_add src0:b32 lane src1:u32",
    r"lshl_add_u32": f"shift_left_add {_THREE}",
    r"lshl_add_u64": "shift_left_add64 src0:u64 src1:u3 src2:u64",
    r"lshl_or_b32": f"shift_left_or {_THREE}",
    r"add_lshl_u32": f"add_shift_left {_THREE}",
    r"(add|or|xor)3_[bu]32": f"{{1}}_{{1}} {_THREE}",
    r"and_or_b32": f"and_or {_THREE}",
    r"xad_u32": f"xor_add {_THREE}",
}


def _look_up(patterns: dict[str, str], name: str) -> str | None:
    kind = name.rpartition("_")[2]
    parts = {"t": kind, "w": "64" * kind.endswith("64"), "s": "_signed" * kind.startswith("i")}
    for pattern, template in patterns.items():
        if found := re.fullmatch(pattern, name.partition("_")[2]):
            return template.format(found[0], *found.groups(), **parts)
    return None


def operation_of(row: Row, name: str, traits: list[str]) -> str:
    if "salu" in traits:
        if (operation := _look_up(_SCALAR, name)) is None:
            raise ValueError(f"{row.mnemonic} has no operation: add it to tools/isa_tables/operations.py")
        return operation
    if "valu" not in traits:
        return Gap.OPAQUE.value
    # Only where an operand's own text shows the half is op_sel understood.
    hides_halves = "op_sel" in row.modifiers and "half" not in row.operands
    if hides_halves or (operation := _look_up(_VECTOR, name)) is None:
        return Gap.UNDEFINED.value
    return operation.replace(" ", ":b16 ", 1) if name.endswith("16") else operation
