"""Matrix instructions. The layouts here go from a lane's item to its element, the reverse of the product's."""

import re

import numpy as np
import pytest
from machine.launching import execute, kernel

import wavesmith
from wavesmith import Error
from wavesmith.isa import registers
from wavesmith.isa.opcodes import table_of
from wavesmith.isa.targets import target_named
from wavesmith.semantics.matrices.operands import undefined_results
from wavesmith.semantics.matrices.plans import plan_of

# The bits of 0, 1, 2 and 3, and of the sign.
SMALL_FLOATS = {
    "fp8": ([0, 0x38, 0x40, 0x44], 0x80), "bf8": ([0, 0x3C, 0x40, 0x42], 0x80),
    "fp8_fnuz": ([0, 0x40, 0x48, 0x4C], 0x80), "bf8_fnuz": ([0, 0x40, 0x44, 0x46], 0x80),
    "fp6": ([0, 8, 16, 20], 32), "bf6": ([0, 12, 16, 18], 32), "fp4": ([0, 2, 4, 5], 8),
}  # fmt: skip
ONES_F16, INFINITE_F16 = 0x3C003C00, 0x7C007C00


def packed(values, kind):
    """From lane and item to register and lane."""
    if kind in SMALL_FLOATS:
        codes, sign = SMALL_FLOATS[kind]
        bits, width = np.array(codes)[abs(values)] | (values < 0) * sign, sign.bit_length()
    elif kind == "bf16":
        bits, width = values.astype("f4").view("u4") >> 16, 16
    else:
        width = int(kind[1:])
        bits = values.astype(f"f{width // 8}").view(f"u{width // 8}") if kind[0] == "f" else values
    string = bits.astype(np.uint64)[..., None] >> np.arange(width, dtype=np.uint64) & 1
    octets = np.packbits(string.reshape(len(values), -1).astype(np.uint8), axis=1, bitorder="little")
    return np.ascontiguousarray(octets).view("u4").T


def laid_out(matrix, place, kind, wave, items):
    return packed(matrix[place(*np.indices((wave, items)))], kind)


def at(first, words):
    return {f"v{first}_{first + len(words) - 1}": words}


def span(first, words):
    return f"v[{first}:{first + len(words) - 1}]"


def draw(*shape, low=-3):
    return np.random.default_rng([*shape, -low]).integers(low, 4, shape)


def floats(words):
    return np.ascontiguousarray(words).view(np.float32)


def mfma_32(lane, item):
    return item // 16, item % 16 // 4 * 8 + lane // 32 * 4 + item % 4, lane % 32


def mfma_16(lane, item):
    return item // 4, lane // 16 * 4 + item % 4, lane % 16


def wmma_32(lane, item):
    return 0, item // 8 * 16 + lane // 16 * 8 + item % 8, lane % 16


def wmma_64(lane, item):
    return 0, lane // 32 * 4 + lane // 16 % 2 * 8 + item, lane % 16


def runs(rows, run, wave=64):
    return lambda lane, item: (0, lane % rows, (item // run * (wave // rows) + lane // rows) * run + item % run)


def in_blocks(rows):
    return lambda lane, item: (lane // rows, lane % rows, item)


def check(text, target, shape, kinds, places, *, wave=64, copies=1, expect=None, more=None):
    """A and B go by block, row or column, and k. `text` has a gap for the four operands."""
    (blocks, m, n, k), (kind_a, kind_b, kind_d), (place_a, place_b, place_d) = shape, kinds, places
    a, b, c = draw(blocks, m, k), draw(blocks, n, k, low=-2), draw(blocks, m, n, low=-1)
    words_a = laid_out(a, place_a, kind_a, wave, a.size * copies // wave)
    words_b = laid_out(b, place_b, kind_b, wave, b.size * copies // wave)
    words_c = laid_out(c, place_d, kind_d, wave, c.size // wave)
    body = text.format(f"{span(0, words_c)}, {span(32, words_a)}, {span(48, words_b)}, {span(64, words_c)}")
    values = at(32, words_a) | at(48, words_b) | at(64, words_c) | (more or {})
    after = execute(f"s_mov_b32 exec_lo, 1\n{body}", target, wave=wave, **values)
    a, b, c = expect(a, b, c) if expect else (a, b, c)
    expected = laid_out(a @ b.swapaxes(1, 2) + c, place_d, kind_d, wave, c.size // wave)
    assert (after.v0_31[: len(expected)] == expected).all()
    assert not after.v0_31[len(expected) :].any()
    assert bool(after.launch.approximate) == (kind_d != "i32")


@pytest.mark.parametrize(
    ("name", "target", "shape", "kinds", "factor", "result"),
    [
        ("f32_32x32x8_f16", "gfx942", (1, 32, 32, 8), "f16 f16 f32", runs(32, 4), mfma_32),
        ("f32_32x32x4bf16", "gfx90a", (1, 32, 32, 4), "bf16 bf16 f32", runs(32, 2), mfma_32),
        ("f32_32x32x4bf16_1k", "gfx90a", (2, 32, 32, 4), "bf16 bf16 f32", in_blocks(32), mfma_32),
        ("f32_16x16x1_4b_f32", "gfx942", (4, 16, 16, 1), "f32 f32 f32", in_blocks(16), mfma_16),
        ("f32_16x16x8_xf32", "gfx942", (1, 16, 16, 8), "f32 f32 f32", runs(16, 2), mfma_16),
        ("f32_16x16x32_fp8_bf8", "gfx942", (1, 16, 16, 32), "fp8_fnuz bf8_fnuz f32", runs(16, 8), mfma_16),
        ("f32_16x16x32_bf8_fp8", "gfx950", (1, 16, 16, 32), "bf8 fp8 f32", runs(16, 8), mfma_16),
        ("i32_32x32x32_i8", "gfx950", (1, 32, 32, 32), "i8 i8 i32", runs(32, 16), mfma_32),
        ("i32_4x4x4i8", "gfx90a", (16, 4, 4, 4), "i8 i8 i32", in_blocks(4), lambda n, i: (n // 4, i, n % 4)),
        ("f64_16x16x4_f64", "gfx942", (1, 16, 16, 4), "f64 f64 f64", runs(16, 1),
         lambda n, i: (0, 4 * i + n // 16, n % 16)),
        ("f64_4x4x4f64", "gfx90a", (4, 4, 4, 4), "f64 f64 f64", lambda n, i: (n // 4 % 4, n % 4, n // 16),
         lambda n, i: (n // 4 % 4, n // 16, n % 4)),
    ],
)  # fmt: skip
def test_mfma(name, target, shape, kinds, factor, result):
    check(f"v_mfma_{name} {{}}", target, shape, kinds.split(), (factor, factor, result))


@pytest.mark.parametrize(
    ("modifiers", "blocks_a", "blocks_b"),
    [
        ("cbsz:1 abid:1", [1, 1, 3, 3], [0, 1, 2, 3]),
        ("cbsz:2 abid:2 blgp:1", [2, 2, 2, 2], [0, 1, 0, 1]),
        ("blgp:2", [0, 1, 2, 3], [2, 3, 2, 3]),
        ("blgp:3", [0, 1, 2, 3], [1, 2, 3, 0]),
        ("blgp:7", [0, 1, 2, 3], [3, 3, 3, 3]),
    ],
)
def test_broadcasts(modifiers, blocks_a, blocks_b):
    text, places = "v_mfma_f32_16x16x4_4b_f16 {} " + modifiers, (in_blocks(16), in_blocks(16), mfma_16)
    kinds = ("f16", "f16", "f32")
    check(text, "gfx942", (4, 16, 16, 4), kinds, places, expect=lambda a, b, c: (a[blocks_a], b[blocks_b], c))


@pytest.mark.parametrize(
    ("body", "target", "reason"),
    [
        ("v_mfma_f32_16x16x4_4b_f16 v[0:15], v[16:17], v[18:19], 0 cbsz:3", "gfx942", "has 4"),
        ("v_mfma_f32_16x16x4_4b_f16 v[0:15], v[16:17], v[18:19], 0 cbsz:1 abid:2", "gfx942", "abid:2"),
        ("v_swmmac_f32_16x16x64_f16 v[0:7], v[8:15], v[16:31], v32 index_key:1", "gfx1250", "index_key:1"),
    ],
)
def test_modifiers_without_a_meaning_are_refused(body, target, reason):
    with pytest.raises(Error, match=reason):
        execute(body, target)


@pytest.mark.parametrize(("neg", "expected"), [("1,0,0", -19), ("0,1,0", -19), ("0,0,1", 19), ("1,1,1", 19)])
def test_neg_of_doubles(neg, expected):
    a, b, c = (packed(np.full((64, 1), value), "f64") for value in (2, 3, 5))
    after = execute(f"v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], v[0:1] neg:[{neg}]", v0_1=c, v2_3=a, v4_5=b)
    assert (after.v0_1 == packed(np.full((64, 1), expected), "f64")).all()


@pytest.mark.parametrize(
    ("body", "target", "low", "high"),
    [
        ("v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[8:9], -2.0", "gfx942", 0xC0000000, 0xC0000000),
        ("v_mfma_i32_16x16x32_i8 v[0:3], v[8:9], v[8:9], -5", "gfx942", 2**32 - 5, 2**32 - 5),
        ("v_mfma_f64_4x4x4_4b_f64 v[0:1], v[8:9], v[8:9], 1.0", "gfx942", 0, 0x3FF00000),
        ("v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], 1.0", "gfx1100", 0x3F800000, 0x3F800000),
        ("v_wmma_bf16_16x16x16_bf16 v[0:3], v[8:11], v[8:11], 1.0", "gfx1200", 0x3F803F80, 0x3F803F80),
        ("v_wmma_f16_16x16x32_f16 v[0:3], v[8:15], v[8:15], 1.0 neg_lo:[0,0,1]", "gfx1250", 0xBC00BC00, 0xBC00BC00),
    ],
)
def test_a_constant_as_c(body, target, low, high):
    assert np.unique(execute(body, target).v0_1.T, axis=0).tolist() == [[low, high]]


def test_xf32_cuts_its_factors_to_ten_bits():
    after = execute("v_mfma_f32_16x16x8_xf32 v[0:3], v[4:5], v[6:7], 0", v4_5=1 + 2**-10 + 2**-11, v6_7=1.0)
    assert (floats(after.v0_3) == 8 + 2**-7).all()


@pytest.mark.parametrize(("target", "expected"), [("gfx90a", 0), ("gfx942", 16 * 2**-24)])
def test_denormal_halves(target, expected):
    after = execute("v_mfma_f32_16x16x16f16 v[0:3], v[4:5], v[6:7], 0", target, v4_5=0x00010001, v6_7=ONES_F16)
    assert (floats(after.v0_3) == expected).all()


@pytest.mark.parametrize(("mode", "expected"), [(0, 0), (3, 4)])
def test_denormal_singles_follow_the_mode(mode, expected):
    body = "v_mfma_f32_16x16x4_f32 v[0:3], v4, v5, 0"
    assert (execute(body, settings={"float_denorm_mode_32": mode}, v4=1, v5=1.0).v0_3 == expected).all()


@pytest.mark.parametrize(
    ("overflow", "factor", "expected"), [(0, 0x7F00, 0x7F800000), (1, 0x7F00, 0x7F7FFFFF), (1, 0x7F80, 0x7F800000)]
)
def test_fp16_overflow_holds_a_result_in_range(overflow, factor, expected):
    body = "v_mfma_f32_16x16x16_bf16 v[0:3], v[4:5], v[4:5], 0"
    assert (execute(body, settings={"fp16_overflow": overflow}, v4=factor).v0_3 == expected).all()


@pytest.mark.parametrize(("size", "depth", "result"), [(16, 128, mfma_16), (32, 64, mfma_32)])
@pytest.mark.parametrize(("cbsz", "blgp"), [(0, 4), (2, 1), (4, 3)])
def test_mfma_with_formats_and_scales(size, depth, result, cbsz, blgp):
    kinds = [("fp8", "bf8", "fp6", "bf6", "fp4")[number] for number in (cbsz, blgp)]
    places = [runs(size, 16 if number < 2 else 32) for number in (cbsz, blgp)]
    name, formats = f"f32_{size}x{size}x{depth}_f8f6f4", f"cbsz:{cbsz} blgp:{blgp}"
    arguments = "gfx950", (1, size, size, depth), (*kinds, "f32"), (*places, result)
    check(f"v_mfma_{name} {{}} {formats}", *arguments)
    # The scales of A alone would overflow float32.
    powers = draw(2, 64)
    scale_a, scale_b = np.repeat(2.0 ** powers.reshape(2, -1, size).swapaxes(1, 2), 32, 2)
    check(
        f"v_mfma_scale_{name} {{}}, v100, v101 op_sel:[1,0,0] op_sel_hi:[0,1,0] {formats}",
        *arguments,
        more={"v100": 251 + powers[0] << 8, "v101": 3 + powers[1] << 16},
        expect=lambda a, b, c: (a * scale_a, b * scale_b, c),
    )


def replicated(lane, item):
    return 0, lane % 16, item


@pytest.mark.parametrize("wave", [32, 64])
@pytest.mark.parametrize(
    ("text", "kinds"), [("f32_16x16x16_bf16 {}", "bf16 bf16 f32"), ("i32_16x16x16_iu4 {} neg_lo:[1,1,0]", "i4 i4 i32")]
)
def test_wmma_with_copies(wave, text, kinds):
    places = replicated, replicated, lambda lane, item: (0, item * wave // 16 + lane // 16, lane % 16)
    check("v_wmma_" + text, "gfx1100", (1, 16, 16, 16), kinds.split(), places, wave=wave, copies=wave // 16)


def test_copies_that_differ_make_an_integer_product_approximate():
    after = execute("v_wmma_i32_16x16x16_iu4 v[0:7], v[8:9], v[10:11], 0", "gfx1100", v8=np.arange(32))
    assert after.launch.approximate == {"v_wmma_i32_16x16x16_iu4"}


@pytest.mark.parametrize(("op_sel", "expected"), [(0, 0x12344C40), (1, 0x4C805678)])
def test_op_sel_picks_the_half_of_c_and_d(op_sel, expected):
    body = f"v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[16:23] op_sel:[0,0,{op_sel}]"
    assert (execute(body, "gfx1100", v0_7=0x12345678, v8_15=ONES_F16, v16_23=0x40003C00).v0_7 == expected).all()


@pytest.mark.parametrize(
    ("text", "target", "wave", "depth", "kinds", "run"),
    [
        ("f32_16x16x16_f16 {}", "gfx1200", 32, 16, "f16 f16 f32", 4),
        ("f16_16x16x16_f16 {}", "gfx1200", 64, 16, "f16 f16 f16", 4),
        ("f32_16x16x16_bf8_fp8 {}", "gfx1200", 64, 16, "bf8 fp8 f32", 4),
        ("i32_16x16x32_iu4 {} neg_lo:[1,1,0]", "gfx1200", 32, 32, "i4 i4 i32", 16),
        ("f32_16x16x16_f16 {}", "gfx1170", 32, 16, "f16 f16 f32", 4),
        ("bf16_16x16x32_bf16 {}", "gfx1250", 32, 32, "bf16 bf16 bf16", 8),
        ("f32_16x16x4_f32 {}", "gfx1250", 32, 4, "f32 f32 f32", 2),
        ("f16_16x16x128_fp8_bf8 {}", "gfx1250", 32, 128, "fp8 bf8 f16", 8),
    ],
)
def test_wmma(text, target, wave, depth, kinds, run):
    places = runs(16, run, wave), runs(16, run, wave), wmma_32 if wave == 32 else wmma_64
    check("v_wmma_" + text, target, (1, 16, 16, depth), kinds.split(), places, wave=wave)


def test_neg_goes_by_halves_and_c_takes_abs_first():
    text, places = "v_wmma_f32_16x16x16_f16 {} neg_lo:[1,0,1] neg_hi:[0,0,1]", (runs(16, 4, 32),) * 2 + (wmma_32,)
    kinds, signs = ("f16", "f16", "f32"), np.tile([-1, 1], 8)
    check(text, "gfx1200", (1, 16, 16, 16), kinds, places, wave=32, expect=lambda a, b, c: (a * signs, b, -abs(c)))


@pytest.mark.parametrize(
    ("modifiers", "c", "expected"),
    [
        ("", 0, 64 * 255 * 255),
        ("neg_lo:[1,0,0]", 0, -64 * 255),
        ("neg_lo:[1,1,0]", 2**31 - 1, 2**31 + 63),
        ("neg_lo:[1,1,0] clamp", 2**31 - 1, 2**31 - 1),
        ("neg_lo:[0,1,0] clamp", -(2**31), -(2**31)),
    ],
)
def test_signs_and_clamp_of_integers(modifiers, c, expected):
    body = f"v_wmma_i32_16x16x64_iu8 v[0:7], v[8:15], v[8:15], v[0:7] {modifiers}"
    assert (execute(body, "gfx1250", v0_7=c, v8_15=-1).v0_7 == expected % 2**32).all()


def test_a_sum_in_f32_with_a_result_in_bf16():
    body = "v_wmma_bf16f32_16x16x32_bf16 v[0:3], v[8:15], v[8:15], v[16:23]"
    assert (execute(body, "gfx1250", v8_15=0x3F803F80, v16_23=0.5).v0_3 == 0x42024202).all()


def test_wmma_with_formats_and_scales():
    powers = draw(32, 4)
    scales = packed(powers + 127, "i8")[0]
    text = "v_wmma_scale_f32_16x16x128_f8f6f4 {}, v100, s4 matrix_b_fmt:MATRIX_FMT_FP6 matrix_a_scale:MATRIX_SCALE_ROW1"
    check(
        text, "gfx1250", (1, 16, 16, 128), ("fp8", "fp6", "f32"), (runs(16, 16, 32), runs(16, 32, 32), wmma_32),
        wave=32, more={"v100": scales, "s4": 0x11223380},
        expect=lambda a, b, c: (a * np.repeat(2.0 ** powers[16:], 32, 1), b * 2, c),
    )  # fmt: skip


def test_wmma_of_32_rows_with_a_scale_for_every_16():
    def tall(lane, item):
        return 0, item // 64 * 16 + lane % 16, runs(16, 32, 32)(lane, item % 64)[2]

    scales = draw(32, 8, low=0)
    check(
        "v_wmma_scale16_f32_32x16x128_f4 {}, v[100:101], 0 matrix_a_scale_fmt:MATRIX_SCALE_FMT_E4M3",
        "gfx1250", (1, 32, 16, 128), ("fp4", "fp4", "f32"), (tall, runs(16, 32, 32), wmma_32),
        wave=32, more={"v100_101": packed(scales, "fp8")}, expect=lambda a, b, c: (a * np.repeat(scales, 16, 1), b, c),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("text", "target", "wave", "size", "depth", "kind", "run_a", "run_b", "shift", "result"),
    [
        ("v_smfmac_f32_16x16x32_f16 {} abid:3", "gfx942", 64, 16, 32, "f16", 4, 8, 24, mfma_16),
        ("v_smfmac_f32_32x32x16_bf16 {} cbsz:1 abid:3", "gfx942", 64, 32, 16, "bf16", 4, 8, 0, mfma_32),
        ("v_smfmac_f32_16x16x64_f16 {} abid:1", "gfx950", 64, 16, 64, "f16", 8, 8, 16, mfma_16),
        ("v_smfmac_f32_32x32x64_fp8_fp8 {} abid:1", "gfx950", 64, 32, 64, "fp8", 16, 16, 0, mfma_32),
        ("v_swmmac_f32_16x16x32_f16 {} index_key:1", "gfx1200", 32, 16, 32, "f16", 4, 8, 16, wmma_32),
        ("v_swmmac_f32_16x16x32_f16 {} index_key:3", "gfx1200", 64, 16, 32, "f16", 4, 8, 24, wmma_64),
        ("v_swmmac_f32_16x16x64_bf16 {}", "gfx1250", 32, 16, 64, "bf16", 8, 16, 0, wmma_32),
        ("v_swmmac_f32_16x16x128_fp8_fp8 {}", "gfx1250", 32, 16, 128, "fp8", 8, 16, 0, wmma_32),
    ],
)
def test_sparse(text, target, wave, size, depth, kind, run_a, run_b, shift, result):
    a, b, c = draw(1, size, depth // 2), draw(1, size, depth), draw(1, size, size, low=-1)
    pairs = np.array([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)])
    indices = pairs[draw(1, size, depth // 4, low=-2)].reshape(a.shape)
    dense = np.zeros_like(b)
    np.put_along_axis(dense, np.arange(depth // 2) // 2 * 4 + indices, a, 2)
    held = indices[runs(size, run_a, wave)(*np.indices((wave, a.size // wave)))]
    words_a = laid_out(a, runs(size, run_a, wave), kind, wave, a.size // wave)
    words_b = laid_out(b, runs(size, run_b, wave), kind, wave, b.size // wave)
    words_c = laid_out(c, result, "f32", wave, c.size // wave)
    words_k = packed(np.pad(held, [(0, 0), (shift // 2, -(shift // 2 + held.shape[1]) % 16)]), "i2")
    body = text.format(", ".join(map(span, (0, 32, 48, 64), (words_c, words_a, words_b, words_k))))
    after = execute(body, target, wave=wave, **at(0, words_c), **at(32, words_a), **at(48, words_b), **at(64, words_k))
    expected = laid_out(dense @ b.swapaxes(1, 2) + c, result, "f32", wave, c.size // wave)
    assert (after.v0_31[: len(expected)] == expected).all()


def test_a_factor_is_read_anew_when_its_registers_or_its_type_change():
    after = execute(
        """
        v_mfma_f32_16x16x16_f16 v[0:3], v[16:17], v[18:19], 0
        v_mfma_f32_16x16x16_bf16 v[4:7], v[16:17], v[18:19], 0
        v_mov_b32 v16, 0
        v_mfma_f32_16x16x16_f16 v[8:11], v[16:17], v[18:19], 0
        """,
        v16_19=ONES_F16,
    )
    assert np.unique(floats(after.v0_11).reshape(3, -1), axis=1).tolist() == [[16], [16 * 2.0**-14], [8]]


def test_an_infinity_that_no_index_picks_does_no_harm():
    b = np.array([[ONES_F16], [INFINITE_F16]] * 2)
    after = execute("v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[8:11], v12", v4_5=ONES_F16, v8_11=b, v12=0x44)
    assert (floats(after.v0_3) == 16).all()


def test_undefined_bits_spread_along_a_row_and_a_column():
    after = execute("v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], v[20:35]")
    instruction, masks = after.launch.program.instructions[0], np.zeros((36, 1, 64), np.uint32)
    masks[17, 0, 32 + 13], masks[18, 0, 7], masks[22, 0, 40] = 0xFF00, 0xFF, 0xFF

    def read(first, count):
        return masks[first - registers.FILE_BASES["v"] :][:count]

    expected = np.zeros((1, 32, 32), int)
    expected[0, 13, :] = expected[0, :, 7] = expected[0, 6, 8] = -1
    found = undefined_results(plan_of(instruction, instruction.opcode.operation), read)
    assert (found[:, 0] == laid_out(expected, mfma_32, "i32", 64, 16)).all()


def test_a_result_does_not_depend_on_the_waves_beside_it():
    """The second wave of three jumps ahead, so that the others run with a gap between them."""
    source = kernel(
        """
        s_load_dwordx2 s[4:5], s[0:1], 0
        v_readfirstlane_b32 s6, v0
        v_lshlrev_b32 v1, 4, v0
        s_waitcnt lgkmcnt(0)
        global_load_dwordx4 v[4:7], v1, s[4:5]
        s_waitcnt vmcnt(0)
        s_cmp_eq_u32 s6, 64
        s_cbranch_scc1 done
        v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], 0
        s_nop 15
        global_store_dwordx4 v1, v[8:11], s[4:5]
        done:
        """
    )
    data = np.tile(np.random.default_rng(0).standard_normal(512).astype(np.float16), (3, 1))
    alone = data[0].copy()
    wavesmith.run(source, {0: alone}, grid=1, block=64)
    wavesmith.run(source, {0: data}, grid=1, block=192)
    assert alone.tobytes() == data[0].tobytes() == data[2].tobytes() != data[1].tobytes()


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"])
def test_every_opcode_writes_its_destination_and_nothing_else(target):
    table = table_of(target_named(target).processor)
    rows = [table.row(number) for number, line in enumerate(table.lines) if "matrix_multiply_add" in line]
    assert len(rows) >= 6
    words = np.random.default_rng(0).integers(0x2000_2000, 0x3000_0000, (128, target_named(target).wave))
    words[:32] = 0
    for row in rows:
        widths = [int(width) for width in re.findall(r"\(\w+,(\d+)", row.operands)]
        listed = [span(first, range(width)) for first, width in zip((0, 32, 48, 64, 96, 98), widths, strict=False)]
        after = execute(f"{row.mnemonic} {', '.join(listed)}", target, v0_127=words)
        written = widths[0] // 2 if "swmmac_bf16f32" in row.mnemonic else widths[0]
        assert (after.v0_127 != words).any(axis=1).tolist() == [True] * written + [False] * (128 - written), row
