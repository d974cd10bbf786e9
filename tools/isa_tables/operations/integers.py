"""Vector operations on integers."""

from __future__ import annotations

from tools.isa_tables.operations.patterns import SWAPPED, THREE, TWO, compares, look_up

_COMPARES = {
    pattern.replace("_lg_", "_ne_"): template
    for pattern, template in compares("cmpx?", r"[iu](?:16|32)", "src0:{t}", "src1:{t}").items()
}
_PATTERNS = {
    **{pattern: template.replace(" ", ":mask ", 1) for pattern, template in _COMPARES.items()},
    r"mov_b\d+|accvgpr_(mov|read|write)_b32": "move{w} src0:{t}",
    r"cndmask_b\d+": f"select src2:mask {SWAPPED}",
    r"add_(co_|nc_)?[iu]\d+": f"add{{s}}{{w}} {TWO}",
    r"sub_(co_|nc_)?[iu]\d+": f"subtract{{s}}{{w}} {TWO}",
    r"subrev_(co_|nc_)?u\d+": f"subtract {SWAPPED}",
    r"(addc_co|add_co_ci)_u32": f"add_with_carry {TWO} src2:mask",
    r"(subb_co|sub_co_ci)_u32": f"subtract_with_borrow {TWO} src2:mask",
    r"(subbrev_co|subrev_co_ci)_u32": f"subtract_with_borrow {SWAPPED} src2:mask",
    r"mul_(lo_u\d+|[iu]32_[iu]24|u64)": f"multiply{{w}} {TWO}",
    r"mul_hi_[iu]32(_[iu]24)?": f"multiply_high{{s}} {TWO}",
    r"mad_u32|mad_[iu]32_[iu]24": f"multiply_add {TWO} src2:u32",
    r"mad_(co_|nc_)?([iu]64)_[iu]32": f"multiply_add{{s}}64 {TWO} src2:{{2}}",
    r"(min|max)_[iu](16|32)": f"{{1}}{{s}} {TWO}",
    r"not_b\d+": "not src0:{t}",
    r"(and|or|xor|xnor)_b\d+": f"{{1}} {TWO}",
    r"lshlrev_b16": "shift_left src1:{t} src0:u4",
    r"(lshrrev_b|ashrrev_i)16": "shift_right{s} src1:{t} src0:u4",
    r"lshlrev_b\d+": "shift_left{w} src1:{t} src0:u32",
    r"(lshrrev_b|ashrrev_i)\d+": "shift_right{s}{w} src1:{t} src0:u32",
    r"bfe_[iu]32": "extract{s} src0:{t} src1:u32 src2:u5",
    r"bfm_b32": f"field_mask {TWO}",
    r"bfi_b32": f"merge {THREE}",
    r"bfrev_b32": "reverse_bits src0:b32",
    r"ffbl_b32|ctz_i32_b32": "lowest_one src0:b32",
    r"ffbh_u32|clz_i32_u32": "leading_zeros src0:u32",
    r"(ffbh|cls)_i32": "leading_signs src0:i32",
    r"bcnt_u32_b32": f"count_ones_add {TWO}",
    r"mbcnt_lo_u32_b32": "count_low_lanes_add src0:b32 lane src1:u32",
    r"mbcnt_hi_u32_b32": "count_high_lanes_add src0:b32 lane src1:u32",
    r"lshl_add_u32": f"shift_left_add {THREE}",
    r"lshl_add_u64": "shift_left_add64 src0:u64 src1:u3 src2:u64",
    r"lshl_or_b32": f"shift_left_or {THREE}",
    r"add_lshl_u32": f"add_shift_left {THREE}",
    r"(add|or|xor)3_[bu]32": f"{{1}}_{{1}} {THREE}",
    r"and_or_b32": f"and_or {THREE}",
    r"xad_u32": f"xor_add {THREE}",
}


def operation_of(name: str) -> str | None:
    operation = look_up(_PATTERNS, name)
    return operation.replace(" ", ":b16 ", 1) if operation and name.endswith("16") and "cmp" not in name else operation
