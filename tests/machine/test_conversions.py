"""Conversions between integers and the floats of 16 bits and more."""

import ml_dtypes
import numpy as np
import pytest
from machine.launching import execute, execute_on_all

NAN, INF = float("nan"), float("inf")
ALL_HALVES = np.arange(1 << 16, dtype=np.uint32)


@pytest.mark.parametrize(
    ("target", "text", "source", "expected"),
    [
        ("gfx942", "v_cvt_i32_f32 v0, v1", -2.75, -2),
        ("gfx942", "v_cvt_i32_f32 v0, v1", 2.0**31, 0x7FFFFFFF),
        ("gfx942", "v_cvt_i32_f32 v0, v1", -INF, 0x80000000),
        ("gfx942", "v_cvt_i32_f32 v0, v1", NAN, 0),
        ("gfx942", "v_cvt_u32_f32 v0, v1", -1.0, 0),
        ("gfx942", "v_cvt_u32_f32 v0, -v1", -1e10, 0xFFFFFFFF),
        ("gfx942", "v_cvt_f32_i32 v0, v1", -3, 0xC0400000),
        ("gfx942", "v_cvt_f32_u32 v0, v1", 0xFFFFFFFF, 0x4F800000),
        ("gfx942", "v_cvt_f32_u32 v0, v1", 2**24 + 1, 0x4B800000),
        ("gfx942", "v_cvt_f32_i32 v0, v1 clamp", 7, 0x3F800000),
        ("gfx942", "v_cvt_f32_i32_sdwa v0, sext(v1) src0_sel:BYTE_1", 0xFE00, 0xC0000000),
        ("gfx942", "v_cvt_f32_ubyte1 v0, v1", 0x0102FF04, 0x437F0000),
        ("gfx942", "v_cvt_f32_ubyte3 v0, v1", 0x02030405, 0x40000000),
        ("gfx942", "v_cvt_off_f32_i4 v0, v1", 0x18, 0xBF000000),
        ("gfx942", "v_cvt_rpi_i32_f32 v0, v1", -2.5, -2),
        ("gfx942", "v_cvt_flr_i32_f32 v0, v1", -2.25, -3),
        ("gfx1100", "v_cvt_nearest_i32_f32 v0, v1", 2.5, 3),
        ("gfx942", "v_cvt_f16_f32 v0, v1", 1.0, 0x3C00),
        ("gfx1100", "v_cvt_f16_f32 v0.l, v1", 1.0, 0xAABB3C00),
        ("gfx1100", "v_cvt_f16_f32 v0.h, v1", 65520.0, 0x7C00CCDD),
        ("gfx1100", "v_cvt_f32_f16 v0, v1.h", 0xC0000000, 0xC0000000),
        ("gfx942", "v_cvt_f16_i16 v0, v1", 0x1234FFFE, 0xC000),
        ("gfx942", "v_cvt_f16_u16 v0, v1", 0xFFFF, 0x7C00),
        ("gfx942", "v_cvt_i16_f16 v0, v1", 0xFBFF, 0x8000),
        ("gfx942", "v_cvt_norm_i16_f16 v0, v1", 0xC000, 0x8001),
        ("gfx942", "v_cvt_pknorm_u16_f32 v0, v1, -1.0", 0.25, 0x4000),
        ("gfx1100", "v_cvt_i32_i16 v0, v1.h", 0x80000001, 0xFFFF8000),
        ("gfx942", "v_cvt_pk_i16_i32 v0, v1, -5", 40000, 0xFFFB7FFF),
        ("gfx942", "v_cvt_pk_u16_u32 v0, 7, v1", 0x80000000, 0xFFFF0007),
        ("gfx1100", "v_cvt_pk_i16_f32 v0, v1, -v1", 3.9, 0xFFFD0003),
        ("gfx942", "v_cvt_pkrtz_f16_f32 v0, v1, -v1", 1e9, 0xFBFF7BFF),
        ("gfx950", "v_cvt_pk_f16_f32 v0, v1, 2.0", 1e9, 0x40007C00),
        ("gfx950", "v_cvt_pk_bf16_f32 v0, 1.0, v1", 0x3F818000, 0x3F823F80),
        ("gfx950", "v_cvt_f32_bf16 v0, -v1", 0x12340001, 0x80010000),
        ("gfx942", "v_cvt_pk_u8_f32 v0, v1, 6, v0", 300.0, 0xAAFFCCDD),
        ("gfx942", "v_cvt_pkaccum_u8_f32 v0, v1, 1", 17.0, 0xAABB11DD),
        ("gfx950", "v_prng_b32 v0, v1", 0x80000001, 2 ^ 197),
        ("gfx950", "v_cvt_sr_f16_f32 v0, v1, -1 op_sel:[0,0,1]", 0x3F800001, 0x3C01CCDD),
        ("gfx950", "v_cvt_sr_bf16_f32 v0, v1, 0", 0x3F80FFFF, 0xAABB3F80),
        ("gfx1250", "v_cvt_sr_pk_bf16_f32 v0, v1, v1, 0x7FFF8000", 0x3F808000, 0x3F803F81),
        ("gfx942", "v_cvt_f64_i32 v[2:3], v1; v_cvt_f32_f64 v0, v[2:3]", -3, 0xC0400000),
        ("gfx942", "v_cvt_f64_f32 v[2:3], v1; v_cvt_u32_f64 v0, v[2:3]", 3e9, 3_000_000_000),
        ("gfx1200", "v_readfirstlane_b32 s4, v1; s_cvt_f16_f32 s5, s4; v_mov_b32 v0, s5", -2.0, 0xC000),
        ("gfx1200", "s_cvt_hi_f32_f16 s5, 0x3C004000; s_cvt_i32_f32 s5, s5; v_mov_b32 v0, s5", 0, 1),
    ],
)
def test_result(target, text, source, expected):
    assert execute(text.replace("; ", "\n"), target, v0=0xAABBCCDD, v1=source).v0[0] == expected % 2**32


@pytest.mark.parametrize(
    ("text", "setting", "source", "expected"),
    [
        ("v_cvt_f16_f32 v0, v1", {"float_round_mode_16_64": 1}, 0x3F800001, 0x3C01),
        ("v_cvt_pk_f16_f32 v0, v1, 0", {"float_round_mode_16_64": 1}, 0x3F800001, 0x3C00),
        ("v_cvt_f32_u32 v0, v1", {"float_round_mode_32": 3}, 0xFFFFFFFF, 0x4F7FFFFF),
        ("v_cvt_f16_f32 v0, v1", {"fp16_overflow": 1}, 1e9, 0x7BFF),
        ("v_cvt_f16_f32 v0, v1", {"fp16_overflow": 1}, INF, 0x7C00),
        ("v_cvt_f16_f32 v0, v1", {"float_denorm_mode_16_64": 0}, -(2.0**-20), 0x8000),
        ("v_cvt_f32_f16 v0, v1", {"float_denorm_mode_16_64": 0}, 1, 0),
    ],
)
def test_mode(text, setting, source, expected):
    assert execute(text, "gfx950", settings=setting, v1=source).v0[0] == expected


@pytest.mark.parametrize("low", [0, 1, 0x1000, 0x7FFF, 0x8000, 0x8001])
@pytest.mark.parametrize(("name", "kind"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_every_high_half_of_f32_rounds_as_in_ml_dtypes(name, kind, low):
    source = ALL_HALVES << 16 | low
    got = execute_on_all(f"v_cvt_pk_{name}_f32 v0, v1, 0", "gfx950", v1=source)["v0"].astype(np.uint16)
    with np.errstate(all="ignore"):
        expected, is_nan = source.view(np.float32).astype(kind), np.isnan(source.view(np.float32))
        assert (np.isnan(got.view(kind)) == is_nan).all()
    assert (got == expected.view(np.uint16))[~is_nan].all()
