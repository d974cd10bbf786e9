"""Conversions to and from the floats of 8, 6 and 4 bits. ml_dtypes is the witness for the formats."""

import ml_dtypes
import numpy as np
import pytest
from machine.launching import execute, execute_on_all

import wavesmith

NAN, INF = float("nan"), float("inf")
WIDE = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
OCP = {
    "fp8": ml_dtypes.float8_e4m3fn, "bf8": ml_dtypes.float8_e5m2, "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn, "fp4": ml_dtypes.float4_e2m1fn,
}  # fmt: skip
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}
ALL_HALVES = np.arange(1 << 16, dtype=np.uint16)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def width(kind):
    return ml_dtypes.finfo(kind).bits


def span(first, count):
    return f"v{first}" if count == 1 else f"v[{first}:{first + count - 1}]"


def convert(target, text, numbers, result, count, scale, settings=None):
    """Each lane converts `count` of the numbers, which are packed here bit by bit. `scale` is v100."""
    codes = numbers.view(f"u{numbers.itemsize}").astype(np.uint32).reshape(-1, count, 1)
    bits = (codes >> np.arange(width(numbers.dtype), dtype=np.uint32) & 1).astype(np.uint8).reshape(len(codes), -1)
    words = np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 32))), 1, "little").view(np.uint32).T
    values = {f"v{40 + at}": word for at, word in enumerate(words)}
    names = [f"v{at}" for at in range(-(-count * width(result) // 32))]
    text = text.format(span(0, len(names)), span(40, len(words)))
    scales = np.broadcast_to(np.uint32(scale), len(codes))
    got = execute_on_all(text, target, results=names, settings=settings, v100=scales, **values)
    bits = np.unpackbits(np.stack(list(got.values()), 1).view(np.uint8), 1, count * width(result), "little")
    codes = bits.reshape(-1, width(result)) @ (1 << np.arange(width(result)))
    return codes.astype(f"u{np.dtype(result).itemsize}").view(result)


def assert_same(got, expected):
    """Bit for bit, but any NaN will do for a NaN."""
    both_nan, bits = np.isnan(got) & np.isnan(expected), f"u{got.itemsize}"
    assert not np.flatnonzero((got.view(bits) != expected.view(bits)) & ~both_nan).tolist()[:5]


def near_every_half(wide):
    """All of a 16-bit type. For f32, all of bf16 and its neighbours, which hold each tie and both its sides."""
    if wide != "f32":
        return ALL_HALVES.view(WIDE[wide])
    words = ALL_HALVES.astype(np.uint32) << 16
    return np.concatenate([words - 1, words, words + 1]).view(np.float32)


PLAIN = [(target, name, (FNUZ if target == "gfx942" else OCP)[name]) for name in FNUZ
         for target in ("gfx942", "gfx950", "gfx1200", "gfx1250")]  # fmt: skip
SCALED = [
    (target, name, wide, count)
    for name, kind in OCP.items()
    for wide in WIDE
    for target, count in (("gfx950", 32 if width(kind) == 6 else 2), ("gfx1250", 16 if width(kind) == 6 else 8))
]


@pytest.mark.parametrize(("target", "name", "kind"), PLAIN)
def test_plain_forms(target, name, kind):
    codes, numbers = np.arange(256, dtype=np.uint8).view(kind), near_every_half("f32")
    assert_same(convert(target, f"v_cvt_pk_f32_{name} {{}}, {{}}", codes, np.float32, 2, 0), codes.astype(np.float32))
    assert_same(convert(target, f"v_cvt_pk_{name}_f32 v0, v40, v41", numbers, kind, 2, 0), numbers.astype(kind))


@pytest.mark.parametrize("name", FNUZ)
def test_plain_forms_of_f16(name):
    codes, numbers = np.arange(256, dtype=np.uint8).view(OCP[name]), near_every_half("f16")
    assert_same(convert("gfx1250", f"v_cvt_pk_f16_{name} v0, v40.l", codes, np.float16, 2, 0), codes.astype(np.float16))
    got = convert("gfx1250", f"v_cvt_pk_{name}_f16 v0.l, v40", numbers, OCP[name], 2, 0)
    assert_same(got, numbers.astype(OCP[name]))


@pytest.mark.parametrize(("target", "name", "wide", "count"), SCALED)
def test_widening_of_every_code_by_every_scale(target, name, wide, count):
    """Each scale fills a wave, so that it does not matter here which lane holds it."""
    codes = (np.arange(256 * 64 * 8 * 4 if count > 8 else 256 * 64 * 8) % 2 ** width(OCP[name])).astype(np.uint8)
    codes = codes.view(OCP[name])
    exponents = np.arange(256, dtype=np.uint32).repeat(len(codes) // count // 256)
    if target == "gfx950":
        text, scale = f"v_cvt_scalef32_pk{32 if count == 32 else ''}", exponents << 23 | 0x80400000
    else:
        text, scale = f"v_cvt_scale_pk{count}", exponents * 0x0101
    got = convert(target, f"{text}_{wide}_{name} {{}}, {{}}, v100", codes, WIDE[wide], count, scale)
    factors = exponents.astype(np.uint8).view(ml_dtypes.float8_e8m0fnu).astype(np.float64).repeat(count)
    assert_same(got, (codes.astype(np.float64) * factors).astype(WIDE[wide]))


@pytest.mark.parametrize(("target", "name", "wide", "count"), SCALED)
def test_narrowing_with_a_scale(target, name, wide, count):
    numbers, text = near_every_half(wide), f"pk{count if count > 2 else ''}_{name}_{wide} {{}}, {{}}"
    if (wide, count) == ("f32", 2):
        text = f"pk_{name}_f32 v0, v40, v41"
    expected = (numbers.astype(np.float64) / 4).astype(OCP[name])
    if (wide, count) == ("f32", 32):
        text = f"2xpk16_{name}_f32 v[0:5], v[40:55], v[56:71]"
        numbers = numbers.reshape(-1, 16, 2).transpose(0, 2, 1).ravel()
    got = convert(target, f"v_cvt_scalef32_{text}, v100", numbers, OCP[name], count, 0x40A00000)
    # Where the format has no NaN, ml_dtypes gives a zero for one, and the manuals say nothing.
    is_defined = ~np.isnan(near_every_half(wide)) | (name in FNUZ)
    assert_same(got[is_defined], expected[is_defined])


@pytest.mark.parametrize(
    ("target", "text", "source", "expected"),
    [
        ("gfx942", "v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_2", 0x00400000, 0x3F800000),
        ("gfx950", "v_cvt_f32_fp8 v0, v1", 0x11223340, 0x40000000),
        ("gfx950", "v_cvt_pk_f32_fp8_sdwa v[0:1], v1 src0_sel:WORD_1", 0x00400000, 0x40000000),
        *[("gfx1200", f"v_cvt_f32_bf8 v0, v1 byte_sel:{at}", 0x40 << 8 * at, 0x40000000) for at in range(4)],
        ("gfx1200", "v_cvt_pk_f32_fp8_e64 v[0:1], v1 op_sel:[1,0]", 0x00400000, 0x40000000),
        ("gfx1250", "v_cvt_f16_fp8 v0.h, v1 byte_sel:1", 0x4000, 0x4000CCDD),
        ("gfx950", "v_cvt_scalef32_f32_fp8 v0, v1, 2.0 op_sel:[1,0,0]", 0x4000, 0x40800000),
        ("gfx950", "v_cvt_scalef32_f16_fp8 v0, v1, 2.0 op_sel:[0,1,1]", 0x400000, 0x4400CCDD),
        ("gfx950", "v_cvt_scalef32_pk_f16_fp8 v0, v1, 1.0 op_sel:[1,0,0]", 0x38400000, 0x3C004000),
        ("gfx950", "v_cvt_scalef32_pk_bf16_fp4 v0, v1, 1.0 op_sel:[1,1,0]", 0xA4000000, 0xBF804000),
        ("gfx942", "v_cvt_pk_fp8_f32 v0, v1, -v1", 1.0, 0xAABBC040),
        ("gfx942", "v_cvt_pk_fp8_f32 v0, v1, -v1 op_sel:[0,0,1]", 0.0, 0x0000CCDD),
        ("gfx1200", "v_cvt_pk_bf8_f32 v0.h, v1, 2.0", 1.0, 0x403CCCDD),
        ("gfx1250", "v_cvt_pk_fp8_f16 v0.l, -v1", 0x40003C00, 0xAABBC0B8),
        ("gfx950", "v_cvt_scalef32_pk_fp4_f32 v0, v1, -v1, 2.0 op_sel:[0,0,1,0]", 4.0, 0xAABBC4DD),
        ("gfx950", "v_cvt_scalef32_pk_fp4_f16 v0, v1, 1.0 op_sel:[0,0,0,1]", 0x40003C00, 0xAA42CCDD),
        ("gfx950", "v_cvt_scalef32_sr_pk_fp4_f32 v0, -v[0:1], 0, 1.0", 2.9, 0xAABBCCC0),
        ("gfx942", "v_cvt_sr_fp8_f32 v0, v1, -1 op_sel:[0,0,1,1]", 1.99, 0x48BBCCDD),
        ("gfx1200", "v_cvt_sr_fp8_f32 v0, v1, 0 byte_sel:1", 1.99, 0xAABB3FDD),
        ("gfx1250", "v_cvt_sr_bf8_f16 v0, v1.h, 0 byte_sel:2", 0x3CFF0000, 0xAA3CCCDD),
        ("gfx1250", "v_cvt_f32_fp8 v0, v1 clamp", 0xFE, 0x47E00000),
        ("gfx1250", "v_cvt_f32_fp8 v0, v1 clamp", 1, 0x37000000),
        ("gfx1250", "v_cvt_pk_fp8_f32 v0.l, v1, 1.0 clamp", 1e6, 0xAABB78FF),
    ],
)
def test_selection(target, text, source, expected):
    assert execute(text, target, v0=0xAABBCCDD, v1=source).v0[0] == expected


@pytest.mark.parametrize(
    ("target", "text", "expected"),
    [
        ("gfx942", "v_cvt_pk_fp8_f32 v0, v2, v3", 0xFF7F),
        ("gfx950", "v_cvt_pk_fp8_f32 v0, v2, v3", 0xFE7E),
        ("gfx950", "v_cvt_scalef32_pk_bf8_f32 v0, v2, v3, 1.0", 0xFB7B),
        ("gfx1250", "v_cvt_pk_bf8_f32 v0.l, v2, v3", 0xFB7B),
        ("gfx1250", "v_cvt_scalef32_pk8_fp8_f32 v[0:1], v[2:9], 1.0", 0x7F7E),
    ],
)
def test_fp16_ovfl_saturates(target, text, expected):
    assert execute(text, target, settings={"fp16_overflow": 1}, v0=0, v2=1e9, v3=-INF).v0[0] == expected


@pytest.mark.parametrize(
    ("name", "select", "lanes", "places"),
    [
        ("fp4", 0, 0, (0, 1)), ("fp4", 3, 16, (2, 3)), ("fp4", 4, 0, (0, 2)), ("fp4", 15, 16, (1, 3)),
        ("fp8", 0, 0, (0, 0)), ("fp8", 3, 16, (2, 2)), ("fp8", 4, 0, (1, 1)), ("fp8", 8, 0, (0, 1)),
    ],
)  # fmt: skip
def test_scales_come_from_one_row_of_lanes(name, select, lanes, places):
    exponents = (np.arange(128, dtype=np.uint8) + 50).reshape(32, 4)
    source, one = ("v20", 2) if name == "fp4" else ("v[20:21]", 0x38)
    text = f"v_cvt_scale_pk8_f32_{name} v[0:7], {source}, v30 scale_sel:{select}"
    wave = execute(text, "gfx1250", v20=one, v30=exponents.view(np.uint32).ravel())
    assert (wave.v0 >> 23).tolist() == [exponents[lanes + lane % 16, places[lane // 16]] for lane in range(32)]


def test_a_scale_sel_without_a_clear_meaning_is_refused():
    with pytest.raises(wavesmith.Error, match="v_cvt_scale_pk8_f32_fp8"):
        execute("v_cvt_scale_pk8_f32_fp8 v[0:7], v[20:21], v30 scale_sel:12", "gfx1250")


@pytest.mark.parametrize(("number", "below"), [(1 + 3 / 64, 0x38), (3 / 8 * 2.0**-9, 0)])
def test_stochastic_rounding_has_no_bias(number, below):
    wave = execute("v_cvt_sr_fp8_f32 v0, v1, v2", "gfx950", v0=0, v1=number, v2=np.arange(64) << 26)
    assert wave.v0.tolist() == [below] * 40 + [below + 1] * 24
    assert wave.launch.approximate == {"v_cvt_sr_fp8_f32"}


def test_each_element_has_its_own_seed():
    """1.25 lies midway between two fp4 numbers, so a seed's top bit decides."""
    pair = execute("v_cvt_scalef32_sr_pk_fp4_f32 v0, v[2:3], v20, 1.0", "gfx950", v0=0, v2_3=1.25, v20=1 << 30)
    block = execute("v_cvt_scalef32_sr_pk8_fp4_f32 v0, v[2:9], v20, 1.0", "gfx1250", v2_9=1.25, v20=0x40008000)
    assert (pair.v0[0], block.v0[0]) == (0x32, 0x22223223)


@pytest.mark.parametrize(("number", "is_listed"), [(INF, False), (NAN, True)])
def test_a_nan_in_fp4_is_approximate(number, is_listed):
    wave = execute("v_cvt_scalef32_pk_fp4_f32 v0, v1, v1, 1.0", "gfx950", v0=0, v1=number)
    assert (wave.v0[0], bool(wave.launch.approximate)) == (0x77, is_listed)
