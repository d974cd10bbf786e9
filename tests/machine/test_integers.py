"""Vector integer instructions on whole waves, against formulas on unbounded integers."""

import operator
import random
import re

import numpy as np
import pytest
from machine.launching import execute
from semantics.harness import EDGES, parsed, signed

from wavesmith import Error
from wavesmith.isa import registers
from wavesmith.semantics import functions
from wavesmith.semantics.arithmetic import INTEGERS
from wavesmith.semantics.arrays import ARRAYS
from wavesmith.semantics.truth_tables import logic_of
from wavesmith.semantics.vector import execute_lane

ONES = 2**32 - 1
_RANDOM = random.Random(1)
_NOTABLE = [*EDGES, 0x80008000, 0x7FFF7FFF, 0x00FF00FF, 0xFFFF0001, 0x0C0B0A09, 0x0D080703]
WORDS = {
    f"v{n}": np.array([_RANDOM.choice([_RANDOM.choice(_NOTABLE), _RANDOM.getrandbits(32)]) for _ in range(64)])
    for n in range(4, 16)
}
WORDS["v9"][:8], WORDS["v8"][:4] = WORDS["v5"][:8], WORDS["v4"][:4]  # for equal halves and equal numbers
SOURCES = re.compile(r"v\[(\d+):(\d+)\]|v(\d+)")


def parts(x, width, count=None, is_signed=False):
    found = [(x >> width * at) % 2**width for at in range(count or 32 // width)]
    return [signed(one, width) for one in found] if is_signed else found


def packed(values, width):
    return sum(value % 2**width << width * at for at, value in enumerate(values))


def limited(x, kind):
    width = int(kind[1:])
    low = -(2 ** (width - 1)) if kind[0] == "i" else 0
    return sorted([low, x, low + 2**width - 1])[1]


def pairwise(formula, is_signed=False):
    return lambda *words: packed(map(formula, *[parts(word, 16, 2, is_signed) for word in words]), 16)


def sad(x, y, width=8, is_masked=False):
    return sum(abs(p - q) for p, q in zip(parts(x, width), parts(y, width), strict=True) if q or not is_masked)


def sliding(x, y, z, width, is_masked):
    return [sad(x >> 8 * at, y, 8, is_masked) + addend for at, addend in enumerate(parts(z, width, 4))]


def dot(x, y, width, signs):
    return sum(map(operator.mul, parts(x, width, None, signs[0]), parts(y, width, None, signs[1])))


def permuted(x, y, selectors):
    own = parts(y, 8) + parts(x, 8)
    choices = own + [255 * (byte > 127) for byte in own[1::2]] + [0] + [255] * 243
    return packed([choices[one] for one in parts(selectors, 8)], 8)


def looked_up(table, indices, width):
    return packed([parts(table, width, 16)[index] for index in parts(indices, 4, 16)], width)


def i16(x):
    return signed(x, 16)


TWO, THREE, LONG = "v0, v4, v8", "v0, v4, v8, v12", "v[0:1], v[4:5], v[8:9]"
MAD, QUAD = "v[0:1], null, v4, v8, v[12:13]", "v[0:1], v[4:5], v8, v[12:13]"
CASES = {
    "gfx1250": {
        f"alignbit_b32 {THREE}": lambda x, y, z: (x << 32 | y) >> z % 32,
        f"alignbyte_b32 {THREE}": lambda x, y, z: (x << 32 | y) >> z % 4 * 8,
        f"perm_b32 {THREE}": permuted,
        f"perm_b32 {TWO}, 0x0d0b0805": lambda x, y: permuted(x, y, 0x0D0B0805),
        f"perm_b32 {TWO}, 0x0c000706": lambda x, y: permuted(x, y, 0x0C000706),
        f"bitop3_b32 {THREE} bitop3:0xca": lambda x, y, z: x & y | ~x & z,
        f"med3_i32 {THREE}": lambda *words: sorted(map(signed, words))[1],
        f"med3_u32 {THREE}": lambda *words: sorted(words)[1],
        f"min3_u32 {THREE}": min,
        f"max3_i32 {THREE}": lambda *words: max(map(signed, words)),
        f"maxmin_u32 {THREE}": lambda x, y, z: min(max(x, y), z),
        f"minmax_i32 {THREE}": lambda x, y, z: max(min(signed(x), signed(y)), signed(z)),
        f"min_i64 {LONG}": lambda x, y: min(signed(x, 64), signed(y, 64)),
        f"max_u64 {LONG}": max,
        f"add_max_i32 {THREE}": lambda x, y, z: max(limited(signed(x) + signed(y), "i32"), signed(z)),
        f"add_min_i32 {THREE} clamp": lambda x, y, z: max(0, min(limited(signed(x) + signed(y), "i32"), signed(z))),
        f"add_min_u32 {THREE}": lambda x, y, z: min(x + y, z),
        f"lerp_u8 {THREE}": lambda *words: packed(
            map(lambda p, q, r: (p + q + r % 2) // 2, *[parts(w, 8) for w in words]), 8
        ),
        f"sad_u8 {THREE}": lambda x, y, z: sad(x, y) + z,
        f"sad_u16 {THREE}": lambda x, y, z: sad(x, y, 16) + z,
        f"sad_u32 {THREE} clamp": lambda x, y, z: limited(abs(x - y) + z, "u32"),
        f"sad_hi_u8 {THREE}": lambda x, y, z: (sad(x, y) << 16) + z,
        f"msad_u8 {THREE}": lambda x, y, z: sad(x, y, 8, True) + z,
        f"qsad_pk_u16_u8 {QUAD}": lambda *words: packed(sliding(*words, 16, False), 16),
        f"mqsad_pk_u16_u8 {QUAD} clamp": lambda *words: packed([min(n, 65535) for n in sliding(*words, 16, True)], 16),
        "mqsad_u32_u8 v[0:3], v[4:5], v8, v[12:15]": lambda *words: packed(sliding(*words, 32, True), 32),
        "sat_pk_u8_i16 v0.l, v4": lambda x: packed([limited(n, "u8") for n in parts(x, 16, 2, True)], 8),
        "sat_pk4_i4_i8 v0.h, v4": lambda x: packed([limited(n, "i4") for n in parts(x, 8, 4, True)], 4) << 16,
        "sat_pk4_u4_u8 v0.l, v4": lambda x: packed([limited(n, "u4") for n in parts(x, 8)], 4),
        f"ashr_pk_i8_i32 {THREE}": lambda x, y, z: packed([limited(signed(n) >> z % 32, "i8") for n in (x, y)], 8),
        "perm_pk16_b4_u4 v[0:1], v4, v8, v[12:13]": lambda x, y, z: looked_up(x << 32 | y, z, 4),
        "perm_pk16_b6_u4 v[0:2], v4, v[8:9], v[12:13]": lambda x, y, z: looked_up(x << 64 | y, z, 6),
        "perm_pk16_b8_u4 v[0:3], v[4:5], v[8:9], v[12:13]": lambda x, y, z: looked_up(x << 64 | y, z, 8),
        "lshl_add_u64 v[0:1], v[4:5], v8, v[12:13]": lambda x, y, z: (x << (y % 8 if y % 8 < 5 else 0)) + z,
        f"add_nc_u64_e64 {LONG} clamp": lambda x, y: limited(x + y, "u64"),
        f"sub_nc_u64_e64 {LONG} clamp": lambda x, y: limited(x - y, "u64"),
        f"pk_add_min_i16 {THREE}": pairwise(lambda x, y, z: min(limited(x + y, "i16"), z), True),
        f"pk_add_max_u16 {THREE}": pairwise(lambda x, y, z: max(limited(x + y, "u16"), z)),
        f"pk_min3_i16 {THREE} clamp": pairwise(lambda *halves: max(0, min(halves)), True),
        f"pk_max3_u16 {THREE} clamp": pairwise(max),
    },
    "gfx1100": {
        f"add_nc_i32 {TWO} clamp": lambda x, y: limited(signed(x) + signed(y), "i32"),
        f"sub_nc_i32 {TWO} clamp": lambda x, y: limited(signed(x) - signed(y), "i32"),
        f"subrev_nc_u32_e64 {TWO} clamp": lambda x, y: max(0, y - x),
        f"mul_i32_i24_e64 {TWO} clamp": lambda x, y: limited(signed(x, 24) * signed(y, 24), "i32"),
        f"mad_u32_u24 {THREE} clamp": lambda x, y, z: limited(x % 2**24 * (y % 2**24) + z, "u32"),
        f"mad_u64_u32 {MAD} clamp": lambda x, y, z: limited(x * y + z, "u64"),
        f"mad_i64_i32 {MAD} clamp": lambda x, y, z: limited(signed(x) * signed(y) + signed(z, 64), "i64"),
        "mad_i64_i32 v[0:1], null, v4, 1, 0x80000000": lambda x: signed(x) - 2**31,
        "mad_u64_u32 v[0:1], null, v4, 1, 0x80000000": lambda x: x + 2**31,
        f"dot4_i32_iu8 {THREE} neg_lo:[0,1,0]": lambda x, y, z: dot(x, y, 8, (0, 1)) + z,
        f"dot8_i32_iu4 {THREE} neg_lo:[1,0,0] clamp": lambda x, y, z: limited(dot(x, y, 4, (1, 0)) + signed(z), "i32"),
        "clz_i32_u32 v0, v4": lambda x: f"{x:032b}".find("1"),
        "ctz_i32_b32 v0, v4": lambda x: f"{x:032b}"[::-1].find("1"),
        "cls_i32 v0, v4": lambda x: f"{x:032b}".find("10"[x >> 31]),
        "bfrev_b32 v0, v4": lambda x: packed(parts(x, 1)[::-1], 1),
    },
    "gfx90a": {
        f"dot2_i32_i16 {THREE}": lambda x, y, z: dot(x, y, 16, (1, 1)) + z,
        f"dot2_i32_i16 {THREE} op_sel:[1,0,0] op_sel_hi:[0,0,1]": lambda x, y, z: (i16(x >> 16) + i16(x)) * i16(y) + z,
    },
    "gfx942": {
        f"add_u16_e64 {TWO} clamp": lambda x, y: limited(x % 65536 + y % 65536, "u16"),
        f"sub_u16_e64 {TWO} clamp": lambda x, y: limited(x % 65536 - y % 65536, "u16"),
        f"add_u16_sdwa {TWO} clamp src0_sel:WORD_1 src1_sel:BYTE_1": lambda x, y: limited(
            (x >> 16) + parts(y, 8)[1], "u16"
        ),
        f"mad_i16 {THREE} clamp": lambda x, y, z: limited(i16(x) * i16(y) + i16(z), "i16") % 65536,
        f"mad_i32_i16 {THREE} op_sel:[1,0,0,0]": lambda x, y, z: i16(x >> 16) * i16(y) + z,
        f"med3_i16 {THREE}": lambda *words: sorted(map(i16, words))[1] % 65536,
        f"pk_sub_i16 {TWO} clamp": pairwise(lambda x, y: limited(x - y, "i16"), True),
        f"pk_mad_u16 {THREE} clamp": pairwise(lambda x, y, z: limited(x * y + z, "u16")),
        f"pk_mul_lo_u16 {TWO}": pairwise(operator.mul),
        f"pk_ashrrev_i16 {TWO}": pairwise(lambda x, y: y >> x % 16, True),
        f"pk_lshlrev_b16 {TWO}": pairwise(lambda x, y: y << x % 16),
        f"pk_min_i16 {TWO}": pairwise(min, True),
        f"pk_mov_b32 {LONG} op_sel:[1,0]": lambda x, y: x >> 32 | y << 32,
        f"pk_mov_b32 {LONG} op_sel:[0,1] op_sel_hi:[0,0]": lambda x, y: x % 2**32 | y >> 32 << 32,
        f"dot2_u32_u16 {THREE} clamp": lambda x, y, z: limited(dot(x, y, 16, (0, 0)) + z, "u32"),
        f"dot2_i32_i16 {THREE}": lambda x, y, z: dot(x, y, 16, (1, 1)) + z,
        f"dot4c_i32_i8 {TWO}": lambda x, y: dot(x, y, 8, (1, 1)),
        f"dot8_u32_u4 {THREE}": lambda x, y, z: dot(x, y, 4, (0, 0)) + z,
    },
}
ZEROED = dict.fromkeys(("v0", "v1", "v2", "v3"), 0)


def run(text, target, wave=None, **values):
    lanes = wave or (64 if target.startswith("gfx9") else 32)
    return execute(text, target, wave=wave, **ZEROED, **{name: row[:lanes] for name, row in WORDS.items()}, **values)


def operands(text):
    return [range(int(first or only), int(last or only) + 1) for first, last, only in SOURCES.findall(text)]


def number(wave, numbers, lane):
    return packed([int(getattr(wave, f"v{one}")[lane]) for one in numbers], 32)


@pytest.mark.parametrize(("target", "text"), [(target, text) for target, own in CASES.items() for text in own])
def test_results(target, text):
    wave, (destination, *sources) = run(f"v_{text}", target), operands(text)
    for lane in range(len(wave.v0)):
        wanted = CASES[target][text](*[number(wave, one, lane) for one in sources]) % 2 ** (32 * len(destination))
        assert number(wave, destination, lane) == wanted, lane

        def read(bit, lane=lane):
            return int(WORDS[name][lane]) if (name := registers.name_of(bit)) in WORDS else 0

        # The analyses get the same, unless the result is in doubt.
        known = execute_lane(parsed(f"v_{text}", target), INTEGERS, read)
        assert (known and packed([word for _, word in known], 32)) == (None if wave.launch.approximate else wanted)


RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


@pytest.mark.parametrize("kind", ["i16", "u16", "i32", "u32", "i64", "u64"])
def test_compares_give_zero_in_inactive_lanes(kind):
    relations, active = RELATIONS | {"f": lambda *_: False, "t": lambda *_: True}, 0xFFFFFF0FFFFFFFFD
    width, sources = int(kind[1:]), "v[4:5], v[8:9]" if "64" in kind else "v4, v8"
    body = "\n".join(
        f"v_cmp_{name}_{kind} s[{8 + 2 * at}:{9 + 2 * at}], {sources}" for at, name in enumerate(relations)
    )
    wave = run(body, "gfx942", exec=active)
    pairs = [
        [parts(number(wave, one, lane), width, 1, kind[0] == "i") for one in operands(sources)] for lane in range(64)
    ]
    for at, relation in enumerate(relations.values()):
        assert getattr(wave, f"s{8 + 2 * at}_{9 + 2 * at}") == packed([relation(*pair) for pair in pairs], 1) & active


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("v_mad_u64_u32 v[0:1], vcc, v4, v8, v[12:13]", lambda x, y, z: x * y + z >> 64),
        ("v_mad_i64_i32 v[0:1], vcc, v4, v8, v[12:13]", lambda x, y, z: signed(x) * signed(y) + signed(z, 64) >> 64),
        ("v_add_co_u32 v0, vcc, v4, v8 clamp", lambda x, y: x + y >> 32),
        ("v_subb_co_u32 v0, vcc, v4, v8, vcc", lambda x, y: x <= y),
        ("v_subrev_co_u32_sdwa v0, vcc, v4, v8 src1_sel:WORD_1", lambda x, y: y >> 16 < x),
    ],
)
def test_carries(text, formula):
    wave = run(text, "gfx942", vcc=2**64 - 1)
    flags = [formula(*[number(wave, one, lane) for one in operands(text)[1:]]) for lane in range(64)]
    assert wave.vcc == packed(flags, 1)


@pytest.mark.parametrize(
    ("target", "size", "text", "wanted"),
    [
        ("gfx942", 64, "v_cmpx_gt_u32 vcc, 3, v0", (7, 7)),
        ("gfx942", 64, "v_cmp_eq_u32_sdwa vcc, v0, v0 src0_sel:BYTE_1", (1, 2**64 - 1)),
        ("gfx1100", 64, "v_cmpx_lt_u32 62, v0", (9 << 32 | 9, 1 << 63)),
        ("gfx1100", 32, "v_cmp_gt_u32 vcc_lo, 3, v0", (9 << 32 | 7, ONES)),
        ("gfx1100", 32, "v_add_co_u32 v1, null, -1, v0", (9 << 32 | 9, ONES)),
    ],
)
def test_where_a_mask_goes(target, size, text, wanted):
    wave = execute(text, target, wave=size, vcc=9 << 32 | 9)
    assert (wave.vcc, wave.exec % 2**size) == wanted


@pytest.mark.parametrize(
    ("target", "text", "wanted"),
    [
        ("gfx942", "v_swap_b32 v1, v2", (6, 3)),
        ("gfx1100", "v_dual_mov_b32 v1, v2 :: v_dual_add_nc_u32 v2, v1, v1", (6, 6)),
        ("gfx1100", "v_dual_cndmask_b32 v1, 9, v2 :: v_dual_lshlrev_b32 v2, 2, v1", (6, 12)),
        ("gfx1250", "v_dual_cndmask_b32 v1, 9, v2, s8 :: v_dual_bitop2_b32 v2, v2, v1 bitop3:0x14", (9, 5)),
    ],
)
def test_both_halves_read_before_either_writes(target, text, wanted):
    wave = execute(text, target, v1=3, v2=6, vcc=1, s8=0)
    assert (wave.v1[0], wave.v2[0]) == wanted


@pytest.mark.parametrize(("target", "wanted"), [("gfx942", [11, 22]), ("gfx1250", [11, 12])])
def test_a_scalar_source_of_packed_floats(target, wanted):
    wave = execute("v_pk_add_f32 v[0:1], s[8:9], v[2:3]", target, s8=10.0, s9=20.0, v2=1.0, v3=2.0)
    assert wave.v0_1[:, 0].view(np.float32).tolist() == wanted


@pytest.mark.parametrize(
    ("target", "text", "wanted"),
    [
        ("gfx942", "v_pk_fmac_f16 v0, 1.0, v1", 0x00004000),
        ("gfx1250", "v_pk_fmac_f16 v0, 1.0, v1", 0x40004000),
        ("gfx1250", "v_pk_mul_f16 v0, 1.0, v1", 0x00004000),
        ("gfx1250", "v_pk_mul_bf16 v0, 1.0, v1", 0x40000000),
        ("gfx1250", "v_pk_mul_bf16 v0, 1.0, v1 op_sel:[1,0]", 0x40004000),
        ("gfx1250", "v_fma_mix_f32_bf16 v0, 1.0, v1, 0 op_sel:[1,0,0] op_sel_hi:[1,1,0]", 0x40000000),
        ("gfx1250", "v_fma_mix_f32_bf16 v0, 1.0, v1, 0 op_sel_hi:[1,1,0]", 0),
    ],
)
def test_which_half_has_an_inline_float(target, text, wanted):
    wave = execute(text, target, v0=0, v1=0x40004000)
    assert (wave.v0[0], bool(wave.launch.approximate)) == (wanted, "bf16" in text)


def test_a_scalar_result_from_a_vector_source_is_refused():
    with pytest.raises(Error, match="the manuals give no result"):
        execute("v_s_rcp_f32 s8, v1", "gfx1250")


def test_every_truth_table():
    assert [logic_of(table).formula(INTEGERS, 0xF0, 0xCC, 0xAA) % 256 for table in range(256)] == list(range(256))


@pytest.mark.parametrize("name", ["count_ones", "lowest_one", "leading_zeros", "leading_signs"])
def test_functions_of_two_words_agree_on_arrays(name):
    function, pairs = getattr(functions, name), [(low, high) for low in EDGES for high in EDGES]
    assert ARRAYS.apply(function, *np.array([pairs], np.uint32).transpose(2, 0, 1))[0].tolist() == [
        function(*pair) for pair in pairs
    ]
