"""Float operations, against exact fractions and against values worked out from the manuals."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from machine.launching import execute
from machine.rationals import BF16, DOWN, F16, F32, F64, NEAREST, TO_ZERO, UP

QUICK = settings(max_examples=4)
INF, QUIET, SIGNALLING, INVALID, MINUS_ZERO = 0x7F800000, 0x7FC00001, 0x7F800002, 0xFFC00000, 0x80000000
ONE, TWO, HALF = 0x3F800000, 0x40000000, 0x3F000000
RELATIONS = ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"]
FLUSH, NOT_IEEE = {"float_denorm_mode_32": 0}, {"ieee_mode": 0}


def on_lanes(body, kind, rows, target="gfx942", **mode):
    """A lane for each row. `{0}` to `{2}` hold its numbers, `{3}` the result, and the rest are spare."""
    names = [f"v[{2 * n}:{2 * n + 1}]" if kind is F64 else f"v{2 * n}" for n in range(10)]
    values = {}
    for n, column in enumerate(zip(*rows, strict=True)):
        lanes = np.resize(np.array(column, np.uint64), 32 if target == "gfx1250" else 64)
        values |= {f"v{2 * n}": lanes, f"v{2 * n + 1}": lanes >> np.uint64(32)}
    wave = execute(body.format(*names, t=kind.name), target, settings=mode, **values)
    words = wave.v7.astype(np.uint64) << np.uint64(32) | wave.v6
    return [word % (2 * kind.sign) for word in words.tolist()[: len(rows)]]


def rounding_mode(rounding):
    return {"float_round_mode_32": rounding, "float_round_mode_16_64": rounding}


def rows_of(kind, width):
    return st.lists(st.tuples(*[kind.finite()] * width), min_size=16, max_size=16)


def assert_rounded(kind, results, values, rounding):
    """An exact zero may have either sign here."""
    got = [bits if value else bits % kind.sign for bits, value in zip(results, values, strict=True)]
    assert got == [kind.bits(value, rounding) for value in values]


@pytest.mark.parametrize("rounding", [NEAREST, UP, DOWN, TO_ZERO])
@pytest.mark.parametrize("kind", [F16, F32, F64], ids=lambda kind: kind.name)
@QUICK
@given(data=st.data())
def test_sums_and_products_round_once(kind, rounding, data):
    rows = data.draw(rows_of(kind, 3))
    # An addend that cancels the rounded product leaves only what an unfused operation loses.
    rows += [
        (a, b, min(c := kind.bits(-kind.value(a) * kind.value(b)), c & kind.sign | kind.infinity - 1))
        for a, b, _ in rows
    ]
    for body, exact in {
        "v_add_{t} {3}, {0}, {1}": lambda a, b, _: a + b,
        "v_mul_{t} {3}, {0}, {1}": lambda a, b, _: a * b,
        "v_fma_{t} {3}, {0}, {1}, {2}": lambda a, b, c: a * b + c,
    }.items():
        results = on_lanes(body, kind, rows, **rounding_mode(rounding))
        assert_rounded(kind, results, [exact(*map(kind.value, row)) for row in rows], rounding)


@QUICK
@given(rows_of(BF16, 3))
def test_bf16_fma_rounds_once(rows):
    results = on_lanes("v_pk_fma_bf16 {3}, {0}, {1}, {2}", BF16, rows, "gfx1250")
    assert_rounded(BF16, results, [BF16.value(a) * BF16.value(b) + BF16.value(c) for a, b, c in rows], NEAREST)


@pytest.mark.parametrize("kind", [F32, F64], ids=lambda kind: kind.name)
def test_a_far_smaller_addend_breaks_a_tie(kind):
    factors = kind.bits(Fraction(3, 2)), kind.bits(1) + 1
    above, below = (kind.bits(Fraction(sign, 2**120)) for sign in (1, -1))
    results = on_lanes("v_fma_{t} {3}, {0}, {1}, {2}", kind, [(*factors, above), (*factors, below)])
    assert results == [factors[0] + 2, factors[0] + 1]


@pytest.mark.parametrize("kind", [F16, F32, F64], ids=lambda kind: kind.name)
@pytest.mark.parametrize("rounding", [NEAREST, UP, DOWN, TO_ZERO])
def test_signs_of_zero(kind, rounding):
    one, minus, mode = kind.bits(1), kind.sign, rounding_mode(rounding)
    cancelled = minus * (rounding == DOWN)
    rows = [(one, minus | one), (0, minus), (0, 0), (minus, minus)]
    assert on_lanes("v_add_{t} {3}, {0}, {1}", kind, rows, **mode) == [cancelled, cancelled, 0, minus]
    assert on_lanes("v_mul_{t} {3}, {0}, {1}", kind, rows[1:], **mode) == [minus, 0, 0]


# What LLVM emits for a / b: {0} is a, and {1} is b.
DIVISION = """v_div_scale_{t} {4}, vcc, {1}, {1}, {0}
v_rcp_{t} {5}, {4}
v_div_scale_{t} {6}, vcc, {0}, {1}, {0}
v_fma_{t} {7}, -{4}, {5}, 1.0
v_fma_{t} {5}, {7}, {5}, {5}
v_mul_{t} {8}, {6}, {5}
v_fma_{t} {7}, -{4}, {8}, {6}
v_fma_{t} {8}, {7}, {5}, {8}
v_fma_{t} {7}, -{4}, {8}, {6}
v_div_fmas_{t} {3}, {7}, {5}, {8}
v_div_fixup_{t} {3}, {3}, {1}, {0}"""


@pytest.mark.parametrize("kind", [F32, F64], ids=lambda kind: kind.name)
@settings(max_examples=10)
@given(data=st.data())
def test_division_is_correctly_rounded(kind, data):
    rows = [(a, b if kind.value(b) else 1) for a, b in data.draw(rows_of(kind, 2))]
    assert_rounded(kind, on_lanes(DIVISION, kind, rows), [kind.value(a) / kind.value(b) for a, b in rows], NEAREST)


def test_division_by_and_of_special_values():
    rows = [(0, 0), (INF, INF), (ONE, MINUS_ZERO), (MINUS_ZERO, ONE), (ONE, INF), (INF, 0), (SIGNALLING, QUIET)]
    assert on_lanes(DIVISION, F32, rows) == [INVALID, INVALID, INF | MINUS_ZERO, MINUS_ZERO, 0, INF, 0x7FC00002]


@pytest.mark.parametrize("angle", [1.0, 1e22, 1e300])
def test_the_segments_of_two_over_pi_reduce_any_angle(angle):
    rows = [(F64.bits(Fraction(angle)), segment) for segment in range(3)]
    segments = sum(map(F64.value, on_lanes("v_trig_preop_f64 {3}, {0}, v2", F64, rows)))
    quarters = Fraction(angle) * segments / (2**128 if angle >= 2.0**945 else 1) % 4
    assert math.sin(quarters * math.pi / 2) == pytest.approx(math.sin(angle), abs=1e-14)


@pytest.mark.parametrize("kind", [F16, F32, F64], ids=lambda kind: kind.name)
def test_compares_and_classes(kind):
    one, nan = kind.bits(1), kind.infinity | 1 << kind.fraction_bits - 1
    chosen = "\nv_mov_b32 v7, 0\nv_cndmask_b32 v6, 0, 1, vcc"
    less_equal_greater_unordered = [(0, one), (0, kind.sign), (one, 0), (nan, one)]
    # The opcodes are numbered so that the bits of each say for which of those four it holds.
    for number, name in enumerate(RELATIONS):
        results = on_lanes(f"v_cmp_{name}_{{t}} vcc, {{0}}, {{1}}{chosen}", kind, less_equal_greater_unordered)
        assert results == [number >> bit & 1 for bit in range(4)], name
    sizes = [0, 1, one, kind.infinity]
    classes = [kind.infinity + 1, nan, *(kind.sign | size for size in sizes[::-1]), *sizes]
    rows = [(bits, mask) for at, bits in enumerate(classes) for mask in (1 << at, 0x3FF ^ 1 << at)]
    assert on_lanes("v_cmp_class_{t} vcc, {0}, v2" + chosen, kind, rows, **FLUSH) == [1, 0] * 10


def case(body, sources, result, target="gfx942", mode=None):
    return pytest.param(body, sources, result, target, mode, id=f"{target} {body}")


@pytest.mark.parametrize(
    ("body", "sources", "result", "target", "mode"),
    [
        case("v_sub_f32 v3, v0, v1", (INF, INF), INVALID),
        case("v_add_f32 v3, v0, v1", (SIGNALLING, QUIET), 0x7FC00002),
        case("v_fma_f32 v3, v0, v1, v2", (INF, 0, QUIET), QUIET),
        case("v_mul_f16 v3, v0, v1", (0x3C00, 0x7C01), 0x7E01),
        case("v_subrev_f32 v3, v0, v1", (1.0, 4.0), 3.0),
        case("v_mul_legacy_f32 v3, v0, v1", (MINUS_ZERO, QUIET), 0),
        case("v_fma_dx9_zero_f32 v3, v0, v1, v2", (0, INF, 5.0), 5.0, "gfx1100"),
        case("v_mullit_f32 v3, v0, v1, v2", (2.0, 3.0, 0.0), 0xFF7FFFFF, "gfx1100"),
        case("v_mad_f32 v3, v0, v1, v2", (ONE + 1, ONE + 1, 0xBF800002), 0, "gfx90a"),
        case("v_mad_f32 v3, v0, v1, v2", (1, ONE, 0), 0, "gfx90a"),
        case("v_fmaak_f32 v3, v0, v1, 0x41200000", (2.0, 3.0), 16.0),
        case("v_fmamk_f32 v3, v0, 0x41200000, v1", (2.0, 3.0), 23.0),
        case("v_fmaak_f64 v[2:3], v[0:1], v[0:1], 0x40240000", (0, TWO), 0x402C0000, "gfx1250"),
        case("v_fmac_f32 v3, v0, v1", (2.0, 3.0, 0, 1.0), 7.0),
        case("v_dual_fmac_f32 v3, v0, v1 :: v_dual_mul_f32 v4, v1, v2", (2.0, 3.0, 0, 1.0), 7.0, "gfx1100"),
        case("v_pk_fma_f16 v3, v0, v1, v2 neg_hi:[0,0,1]", (0x40004200, 0x40004000, 0x3C003C00), 0x42004700),
        case("v_pk_fmac_f16 v3, v0, v1", (0x40004200, 0x40004000, 0, 0x3C003C00), 0x45004700, "gfx1100"),
        case("s_mov_b32 s4, 2.0\ns_fmac_f32 s4, s4, 4.0\nv_mov_b32 v3, s4", (), 10.0, "gfx1200"),
        case("s_cmp_lt_f16 1.0, 2.0\ns_cselect_b32 s4, 7, 8\nv_mov_b32 v3, s4", (), 7, "gfx1200"),
        case("v_s_rcp_f16 s4, 2.0\nv_mov_b32 v3, s4", (), 0x3800, "gfx1200"),
        case("v_pk_add_bf16 v3, v0, 1.0 op_sel:[0,1] op_sel_hi:[1,0]", (0x40004000,), 0x40004040, "gfx1250"),
        case("v_fma_mix_f32_bf16 v3, v0, 2.0, 0 op_sel:[0,1,0] op_sel_hi:[0,1,0]", (3.0,), 6.0, "gfx1250"),
        # MODE and the output modifiers.
        case("v_mul_f32 v3, v0, v1", (0x00400000, TWO), 0, mode={"float_denorm_mode_32": 2}),
        case("v_mul_f32 v3, v0, v1", (0x00400000, TWO), 0x00800000, mode={"float_denorm_mode_32": 1}),
        case("v_mul_f32 v3, v0, v1", (0x80800000, HALF), MINUS_ZERO, mode={"float_denorm_mode_32": 1}),
        case("v_add_f16 v3, v0, v0", (0x7BFF,), 0x7BFF, mode={"fp16_overflow": 1}),
        case("v_add_f16 v3, v0, v0", (0x7C00,), 0x7C00, mode={"fp16_overflow": 1}),
        case("v_exp_f16 v3, v0", (0x7BFF,), 0x7BFF, mode={"fp16_overflow": 1}),
        case("v_add_f32 v3, v0, v0 mul:4", (1.0,), 2.0),
        case("v_add_f32 v3, v0, v0 mul:4", (1.0,), 8.0, mode=FLUSH | NOT_IEEE),
        case("v_add_f32 v3, v0, v0 div:2", (MINUS_ZERO,), 0, "gfx1200"),
        case("v_max_f32 v3, v0, v0 clamp", (3.0,), 1.0),
        case("v_add_f32 v3, v0, v0 clamp", (QUIET,), 0),
        case("v_add_f32 v3, v0, v0 clamp", (QUIET,), QUIET, mode={"dx10_clamp": 0}),
        # Minima and maxima.
        case("v_min_f32 v3, v0, v1", (0, MINUS_ZERO), MINUS_ZERO),
        case("v_max_f16 v3, v0, v1", (0x8000, 0), 0),
        case("v_max_f32 v3, v0, v1", (QUIET, 2.0), 2.0),
        case("v_max_f32 v3, v0, v1", (2.0, SIGNALLING), 0x7FC00002),
        case("v_max_f32 v3, v0, v1", (2.0, SIGNALLING), 2.0, mode=NOT_IEEE),
        case("v_max_num_f32 v3, v0, v1", (2.0, SIGNALLING), 2.0, "gfx1200"),
        case("v_maximum_f32 v3, v0, v1", (2.0, QUIET), QUIET, "gfx1200"),
        case("v_minimum3_f32 v3, v0, v1, v2", (3.0, 2.0, 1.0), 1.0, "gfx950"),
        case("v_minmax_f32 v3, v0, v1, v2", (5.0, 3.0, 1.0), 3.0, "gfx1100"),
        case("v_maximumminimum_f32 v3, v0, v1, v2", (5.0, 3.0, 4.0), 4.0, "gfx1200"),
        case("v_med3_f32 v3, v0, v1, v2", (3.0, 9.0, 4.0), 4.0),
        case("v_med3_f32 v3, v0, v1, v2", (3.0, QUIET, 4.0), 3.0),
        # Parts of a float, and functions.
        case("v_rndne_f32 v3, v0", (2.5,), 2.0),
        case("v_ceil_f32 v3, v0", (-0.5,), MINUS_ZERO),
        case("v_fract_f32 v3, v0", (-1e-20,), ONE - 1),
        case("v_fract_f64 v[2:3], v[0:1]", (0, 0xBFF40000), 0x3FE80000),
        case("v_ldexp_f32 v3, v0, v1", (3.0, -150), 2),
        case("v_ldexp_f32 v3, v0, v1", (1, 0x7FFFFFFF), INF),
        case("v_ldexp_f16 v3, v0, v1", (0x3C00, 0xFFFF), 0x3800),
        case("v_frexp_mant_f32 v3, v0", (12.0,), 0.75),
        case("v_frexp_exp_i32_f32 v3, v0", (1,), -148),
        case("v_pack_b32_f16 v3, v0, -v1", (0x3C00, 0x4000), 0xC0003C00),
        case("v_sqrt_f32 v3, v0", (-1.0,), INVALID),
        case("v_rcp_f32 v3, v0", (1,), INF),
        case("v_exp_f32 v3, v0", (-127.0,), 0),
        case("v_log_f32 v3, v0", (8.0,), 3.0),
        case("v_sin_f32 v3, v0", (1000.75,), -1.0),
        case("v_cos_f32 v3, v0", (0.25,), 0),
        case("v_tanh_f32 v3, v0", (-20.0,), -1.0, "gfx1250"),
        case("v_cubeid_f32 v3, v0, v1, v2", (1.0, -3.0, 2.0), 3.0),
        case("v_cubesc_f32 v3, v0, v1, v2", (4.0, -3.0, 2.0), -2.0),
        case("v_cubetc_f32 v3, v0, v1, v2", (1.0, -3.0, 2.0), -2.0),
        case("v_cubema_f32 v3, v0, v1, v2", (1.0, -3.0, 2.0), -6.0),
        # Mixed formats. 0x40004200 holds 3 and then 2.
        case("v_fma_mix_f32 v3, v0, -v0, |v1| op_sel:[0,1,0] op_sel_hi:[1,1,0]", (0x40004200, -10.0), 4.0),
        case("v_fma_mix_f32 v3, v0, 2.0, 1.0 op_sel_hi:[1,1,0]", (0x40004200,), 7.0),
        case("v_fma_mixlo_f16 v3, v0, v0, 0", (2.0, 0, 0, 0x12345678), 0x12344400),
        case("v_fma_mixhi_f16 v3, v0, v0, 0", (2.0, 0, 0, 0x12345678), 0x44005678),
        case("v_fma_mix_f32_bf16 v3, v0, v0, 0 op_sel:[1,0,0] op_sel_hi:[1,1,0]", (0x40004040,), 6.0, "gfx1250"),
        case("v_dot2_f32_f16 v3, v0, v0, v1 neg_lo:[0,0,1] neg_hi:[1,0,0]", (0x40004200, 1.0), 4.0),
        case("v_dot2c_f32_f16 v3, 2.0, v0", (0x40004200, 0, 0, 1.0), 11.0),
        case("v_dot2_f32_f16 v3, v0, v1, 0", (1, 0x3C00), 0),
        case("v_dot2_f32_f16 v3, v0, v1, 0", (1, 0x3C00), 2.0**-24, "gfx1100"),
        case("v_dot2_f16_f16 v3, v0, v0, v1", (0x40004200, 0x3C00, 0, 0), 0x4B00, "gfx1100"),
        case("v_dot4_f32_fp8_bf8 v3, v0, v1, v2", (0x40384038, 0x3C3C4040, 1.0), 10.0, "gfx1200"),
    ],
)
def test_one_instruction(body, sources, result, target, mode):
    wave = execute(body, target, settings=mode, **{f"v{n}": value for n, value in enumerate(sources)})
    expected = int(np.float32(result).view(np.uint32)) if isinstance(result, float) else result % 2**32
    assert hex(wave.v3[0]) == hex(expected)


def test_only_approximations_are_named():
    wave = execute("v_exp_f32 v1, v0\nv_fma_f32 v2, v0, v0, v0\nv_dot2c_f32_f16 v3, v0, v0", v0=1.0)
    assert set(wave.launch.approximate) == {"v_exp_f32", "v_dot2c_f32_f16"}
