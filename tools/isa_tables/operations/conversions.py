"""Conversions between formats.

A format of 8 bits or fewer stands in the operation's name, since the target and the clamp bit decide what it means.
A type such as `f16x8` is that many numbers, packed in order. The arguments of a conversion to such a format are the
numbers, then any seed and any scale, and last the destination if the result is one `byte` of it.
"""

from __future__ import annotations

from tools.isa_tables.operations.patterns import TWO, look_up

_WIDE, _NARROW, _BYTE = "(f32|f16|bf16)", "(fp8|bf8|fp6|bf6|fp4)", "(fp8|bf8)"
_HALVES = "src0:{t} src0:{t}@16"
_PLAIN = {
    r"cvt_(f\d+)_([fiu]\d+)": "convert:{1} src0:{t}",
    r"cvt_f32_bf16": "widen_bf16:f32 src0:bf16",
    r"cvt_hi_f32_f16": "convert:f32 src0:f16@16",
    **{f"cvt_f32_ubyte{byte}": f"convert:f32 src0:u8@{8 * byte}" for byte in range(4)},
    r"cvt_off_f32_i4": "sixteenths:f32 src0:i4",
    r"cvt_[iu]32_[iu]16": "move src0:{t}",
    r"cvt_([iu]\d+)_f\d+": "to_integer:{1} src0:{t}",
    r"cvt_(flr|floor)_i32_f32": "to_integer_below:i32 src0:f32",
    r"cvt_(rpi|nearest)_i32_f32": "to_nearest_integer:i32 src0:f32",
    r"cvt_norm_([iu]16)_f16": "to_normalized:{1} src0:f16",
    r"cvt_pk_?norm_([iu]16)_f\d+": f"to_normalized:{{1}}x2 {TWO}",
    r"cvt_pk_([iu]16)_[fiu]32": f"to_integer:{{1}}x2 {TWO}",
    r"cvt_pk_u8_f32": "insert_as_byte src0:f32 src1:u2 src2:b32",
    r"cvt_pkaccum_u8_f32": "insert_as_byte src0:f32 src1:u2 vdst:b32",
    r"cvt_pk_?rtz_f16_f32": f"convert_to_zero:f16x2 {TWO}",
    r"cvt_pk_(b?f16)_f32": f"convert_to_even:{{1}}x2 {TWO}",
    r"cvt_sr_(b?f16)_f32": "convert_stochastic:{1} src0:f32 src1:u32",
    r"cvt_sr_pk_(b?f16)_f32": f"convert_pair_stochastic:{{1}}x2 {TWO} src2:u32",
    r"prng_b32": "next_random src0:b32",
}
_FROM_NARROW = {
    f"cvt_{_WIDE}_{_BYTE}": "from_{t}:{1} src0:b32",
    f"cvt_pk_{_WIDE}_{_BYTE}": "from_{t}:{1}x2 src0:b16",
    f"cvt_scalef32_{_WIDE}_{_BYTE}": "from_{t}_scaled:{1} src0:b32 src1:f32",
    f"cvt_scalef32_pk_{_WIDE}_{_BYTE}": "from_{t}_scaled:{1}x2 src0:b16 src1:f32",
    f"cvt_scalef32_pk_{_WIDE}_fp4": "from_fp4_scaled:{1}x2 src0:b32 src1:f32",
    f"cvt_scalef32_pk32_{_WIDE}_{_NARROW}": "from_{t}_scaled:{1}x32 src0:words src1:f32",
    f"cvt_scale_pk(8|16)_{_WIDE}_{_NARROW}": "from_{t}_block:{2}x{1} src0:words src1:b32",
}
_TO_NARROW = {
    f"cvt_pk_{_BYTE}_f32": f"to_{{1}}:b16 {TWO}",
    f"cvt_pk_{_BYTE}_f16": f"to_{{1}}:b16 {_HALVES}",
    f"cvt_sr_{_BYTE}_{_WIDE}": "to_{1}_stochastic:byte src0:{t} src1:u32 vdst:b32",
    f"cvt_scalef32_pk_{_BYTE}_f32": f"to_{{1}}_scaled:b16 {TWO} src2:f32",
    f"cvt_scalef32_pk_{_BYTE}_b?f16": f"to_{{1}}_scaled:b16 {_HALVES} src1:f32",
    f"cvt_scalef32_sr_{_BYTE}_{_WIDE}": "to_{1}_scaled_stochastic:byte src0:{t} src1:u32 src2:f32 vdst:b32",
    r"cvt_scalef32_pk_fp4_f32": f"to_fp4_scaled:byte {TWO} src2:f32 vdst:b32",
    r"cvt_scalef32_pk_fp4_b?f16": f"to_fp4_scaled:byte {_HALVES} src1:f32 vdst:b32",
    r"cvt_scalef32_sr_pk_fp4_f32": "to_fp4_scaled_stochastic:byte src0:f32x2 src1:u32 src2:f32 vdst:b32",
    r"cvt_scalef32_sr_pk_fp4_b?f16": f"to_fp4_scaled_stochastic:byte {_HALVES} src1:u32 src2:f32 vdst:b32",
    f"cvt_scalef32_2xpk16_{_NARROW}_f32": "to_{1}_scaled:words src0:f32x16 src1:f32x16 src2:f32",
    f"cvt_scalef32_pk32_{_NARROW}_{_WIDE}": "to_{1}_scaled:words src0:{t}x32 src1:f32",
    f"cvt_scalef32_sr_pk32_{_NARROW}_{_WIDE}": "to_{1}_scaled_stochastic:words src0:{t}x32 src1:u32 src2:f32",
    f"cvt_scalef32_pk(8|16)_{_NARROW}_{_WIDE}": "to_{2}_block:words src0:{t}x{1} src1:f32",
    f"cvt_scalef32_sr_pk(8|16)_{_NARROW}_{_WIDE}": "to_{2}_block_stochastic:words src0:{t}x{1} src1:u32 src2:f32",
}


def operation_of(name: str) -> str | None:
    return look_up(_PLAIN | _FROM_NARROW | _TO_NARROW, name)
