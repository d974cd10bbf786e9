"""Vector operations on integers."""

from __future__ import annotations

import re

from tools.isa_tables.operations.patterns import SWAPPED, THREE, TWO, compares, look_up

_WORDS = "src0:b32 src1:b32 src2:b32"
_COMPARES = {
    pattern.replace("_lg_", "_ne_"): template
    for pattern, template in compares("cmpx?", r"[iu]\d+", "src0:{t}", "src1:{t}").items()
}
_PATTERNS = {
    **{pattern: template.replace(" ", ":mask ", 1) for pattern, template in _COMPARES.items()},
    r"cmpx?_f_[iu]\d+": f"never:mask {TWO}",
    r"cmpx?_t_[iu]\d+": f"not_never:mask {TWO}",
    r"swap_b16": "swap:b16 src0:b16 :: swap:b16 vdst:b16",
    r"swap_b32": "swap src0:b32 :: swap vdst:b32",
    r"pk_mov_b32": "pair move_words:b32 src0:b32 src1:b32",
    r"mov_b\d+|accvgpr_(mov|read|write)_b32": "move{w} src0:{t}",
    r"cndmask_b\d+": f"select src2:mask {SWAPPED}",
    r"add_(co_|nc_)?[iu]\d+": f"add{{s}}{{w}} {TWO}",
    r"sub_(co_|nc_)?[iu]\d+": f"subtract{{s}}{{w}} {TWO}",
    r"subrev_(co_|nc_)?u\d+": f"subtract {SWAPPED}",
    r"(addc_co|add_co_ci)_u32": f"add_with_carry {TWO} src2:mask",
    r"(subb_co|sub_co_ci)_u32": f"subtract_with_borrow {TWO} src2:mask",
    r"(subbrev_co|subrev_co_ci)_u32": f"subtract_with_borrow {SWAPPED} src2:mask",
    r"mul_(lo_[iu]\d+|[iu]32_[iu]24|u64)": f"multiply{{s}}{{w}} {TWO}",
    r"mul_hi_[iu]32(_[iu]24)?": f"multiply_high{{s}} {TWO}",
    r"mad_(legacy_)?[iu](16|32)": f"multiply_add{{s}} {THREE}",
    r"mad_([iu]32)_[iu](16|24)": f"multiply_add{{s}} {TWO} src2:{{1}}",
    r"mad_(co_|nc_)?([iu]64)_[iu]32": f"multiply_add{{s}}64 {TWO} src2:{{2}}",
    r"(min|max)_[iu]\d+": f"{{1}}{{s}}{{w}} {TWO}",
    r"pk_(min|max)3_i16": f"pair {{1}}_{{1}}_rectified:i16 {THREE}",
    r"(min|max)3_[iu]\d+": f"{{1}}_{{1}}{{s}} {THREE}",
    r"(min|max)(min|max)_[iu]32": f"{{1}}_{{2}}{{s}} {THREE}",
    r"med3_[iu]\d+": f"median{{s}} {THREE}",
    r"add_(min|max)_[iu](\d+)": f"add_{{1}}{{s}} {THREE} {{2}}",
    r"bitop3_b\d+": f"truth_table {THREE} bitop3",
    r"bitop2_b32": f"truth_table {TWO} 0 bitop3",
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
    r"alignbit_b32": f"align_bits {TWO} src2:u5",
    r"alignbyte_b32": f"align_bytes {TWO} src2:u2",
    r"perm_b32": f"permute_bytes {THREE}",
    r"perm_pk16_b4_u4": "look_up:b64 src0:b32 src1:b32 src2:b64",
    r"perm_pk16_b6_u4": "look_up:b96 src0:b32 src1:b64 src2:b64",
    r"perm_pk16_b8_u4": "look_up:b128 src0:b64 src1:b64 src2:b64",
    r"lerp_u8": f"average_bytes {_WORDS}",
    r"sad_u(\d+)": f"distances{{1}}_add:u32 {_WORDS}",
    r"sad_hi_u8": f"distances_add_high {_WORDS}",
    r"msad_u8": f"masked_distances_add {_WORDS}",
    r"qsad_pk_u16_u8": "sliding_distances:b64 src0:b64 src1:b32 src2:b64",
    r"mqsad_pk_u16_u8": "sliding_masked_distances:b64 src0:b64 src1:b32 src2:b64",
    r"mqsad_u32_u8": "sliding_masked_distances:b128 src0:b64 src1:b32 src2:b128",
    r"sat_pk_u8_i16": "signed_to_bytes:b16 src0:i16 src0:i16@16",
    r"sat_pk4_[iu]4_[iu]8": "to_nibbles{s}:b16 src0:{t} src0:{t}@8 src0:{t}@16 src0:{t}@24",
    r"ashr_pk_u8_i32": f"shift_to_bytes:b16 {THREE}",
    r"ashr_pk_i8_i32": f"shift_to_signed_bytes:b16 {THREE}",
    # The last argument says which factors are signed.
    r"dot(\d)_u32_u\d+": f"dot{{1}} {_WORDS} 0",
    r"dot(\d)_i32_i\d+": f"dot{{1}}_signed {_WORDS} 3",
    r"dot(\d)_i32_iu\d+": f"dot{{1}}_signed {_WORDS} neg_lo",
    r"dot(\d)c_i32_i\d+": "dot{1}_signed src0:b32 src1:b32 vdst:b32 3",
}


def operation_of(name: str) -> str | None:
    operation = look_up(_PATTERNS, name)
    if operation is None and name.startswith("v_pk_"):
        single = operation_of(name.replace("_pk", ""))
        return single and f"pair {single}"
    # The first type in a mnemonic is that of its result.
    result = re.search(r"_([biu]\d+)(_|$)", name)
    if operation and result and result[1].endswith("16") and re.match(r"(?!pair )\w+ ", operation):
        return operation.replace(" ", f":{result[1]} ", 1)
    return operation
