"""The vector definitions and modifiers, against values worked out by hand and formulas on unbounded integers."""

import pytest
from hypothesis import given, settings, strategies
from semantics.harness import WORDS, by_name, every_opcode, parsed, reader, signed
from support import TARGETS

from wavesmith.isa import registers
from wavesmith.semantics.arithmetic import INTEGERS
from wavesmith.semantics.operations import VARIANTS, definition_of
from wavesmith.semantics.tracing import field_move, set_to
from wavesmith.semantics.vector import execute_lane
from wavesmith.semantics.writes import overwritten_by

ONES = 0xFFFFFFFF


def results(text, target="gfx942", **values):
    return by_name(execute_lane(parsed(text, target), INTEGERS, reader(**values)))


def formulas(x, x_high, y, z, z_high, lane, vcc):
    """The sources are v2, v4 and v6."""
    i, j, bit, long_x, long_z = signed(x), signed(y), vcc >> lane & 1, x | x_high << 32, z | z_high << 32
    product, signed_product = x % 2**24 * (y % 2**24), signed(x, 24) * signed(y, 24)
    two = {
        "add_u32": x + y,
        "sub_u32": x - y,
        "sub_i32": i - j,
        "subrev_u32": y - x,
        "and_b32": x & y,
        "or_b32": x | y,
        "xor_b32": x ^ y,
        "xnor_b32": ~x ^ y,
        "lshlrev_b32": y << x % 32,
        "lshrrev_b32": y >> x % 32,
        "ashrrev_i32": j >> x % 32,
        "min_u32": min(x, y),
        "min_i32": min(i, j),
        "max_u32": max(x, y),
        "max_i32": max(i, j),
        "mul_lo_u32": x * y,
        "mul_hi_u32": x * y >> 32,
        "mul_hi_i32": i * j >> 32,
        "mul_u32_u24": product,
        "mul_i32_i24": signed_product,
        "mul_hi_u32_u24": product >> 32,
        "mul_hi_i32_i24": signed_product >> 32,
        "bfm_b32": 2 ** (x % 32) - 1 << y % 32,
        "bcnt_u32_b32": x.bit_count() + y,
        "mbcnt_lo_u32_b32": (x % 2**lane).bit_count() + y,
        "mbcnt_hi_u32_b32": ((x << 32) % 2**lane).bit_count() + y,
        "add_u16": (x + y) % 65536,
        "subrev_u16": (y - x) % 65536,
        "max_i16": max(signed(x, 16), signed(y, 16)) % 65536,
        "lshlrev_b16": (y << x % 16) % 65536,
        "lshrrev_b16": y % 65536 >> x % 16,
        "ashrrev_i16": (signed(y, 16) >> x % 16) % 65536,
    }
    three = {
        "add3_u32": x + y + z,
        "or3_b32": x | y | z,
        "and_or_b32": x & y | z,
        "xad_u32": (x ^ y) + z,
        "lshl_add_u32": (x << y % 32) + z,
        "lshl_or_b32": x << y % 32 | z,
        "add_lshl_u32": x + y << z % 32,
        "mad_u32_u24": product + z,
        "mad_i32_i24": signed_product + z,
        "bfi_b32": x & y | ~x & z,
        "bfe_u32": (x >> y % 32) % 2 ** (z % 32),
        "bfe_i32": signed(i >> y % 32, z % 32) if z % 32 else 0,
    }
    return {
        **{f"v_{name} v0, v2, v4": value for name, value in two.items()},
        **{f"v_{name} v0, v2, v4, v6": value for name, value in three.items()},
        "v_cndmask_b32 v0, v2, v4, vcc": y if bit else x,
        "v_add_co_u32 v0, vcc, v2, v4": x + y,
        "v_addc_co_u32 v0, vcc, v2, v4, vcc": x + y + bit,
        "v_subb_co_u32 v0, vcc, v2, v4, vcc": x - y - bit,
        "v_subbrev_co_u32 v0, vcc, v2, v4, vcc": y - x - bit,
        "v_mov_b64 v[0:1], v[2:3]": long_x,
        "v_lshlrev_b64 v[0:1], v4, v[2:3]": long_x << y % 64,
        "v_ashrrev_i64 v[0:1], v4, v[2:3]": signed(long_x, 64) >> y % 64,
        "v_lshl_add_u64 v[0:1], v[2:3], 3, v[6:7]": 8 * long_x + long_z,
        "v_mad_u64_u32 v[0:1], vcc, v2, v4, v[6:7]": x * y + long_z,
        "v_mad_i64_i32 v[0:1], vcc, v2, v4, v[6:7]": i * j + long_z,
    }


@settings(max_examples=150)
@given(strategies.tuples(*[WORDS] * 7), strategies.integers(0, 63))
def test_agrees_with_unbounded_integers(words, lane):
    values = dict(zip(("v2", "v3", "v4", "v6", "v7", "vcc_lo", "vcc_hi"), words, strict=True))
    for text, value in formulas(*words[:5], lane, words[5] | words[6] << 32).items():
        wanted = {f"v{at}": value >> 32 * at & ONES for at in range(1 + ("v[0:1]" in text))}
        assert results(text, lane=lane, **values) == wanted, text


@pytest.mark.parametrize(
    ("target", "text", "wanted"),
    [
        ("gfx942", "v_mov_b32_sdwa v0, v1 src0_sel:BYTE_1", 0xC3),
        ("gfx942", "v_mov_b32_sdwa v0, sext(v1) src0_sel:BYTE_1", 0xFFFFFFC3),
        ("gfx942", "v_mov_b32_sdwa v0, sext(v1) src0_sel:WORD_1", 0xFFFFA1B2),
        ("gfx942", "v_add_u32_sdwa v0, 1, v1 src0_sel:BYTE_1 src1_sel:BYTE_3", 0xA1),
        ("gfx942", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD", 0xD400),
        ("gfx942", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", 0xFFFFD400),
        ("gfx942", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", 0x1122D444),
        ("gfx942", "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE", 0xC3D43344),
        ("gfx942", "v_cndmask_b32_e64 v0, 0, |v1|, vcc", 0x21B2C3D4),
        ("gfx942", "v_cndmask_b32_e64 v0, 0, -v0, vcc", 0x91223344),
        ("gfx1100", "v_cndmask_b32 v0, 0, v1, vcc_lo", 0xA1B2C3D4),
        ("gfx1100", "v_mov_b16 v0.l, v1.h", 0x1122A1B2),
        ("gfx1100", "v_add_nc_u16 v0.h, v1.l, v1.h", 0x65863344),
        ("gfx1100", "v_add_nc_u16 v0.l, s0, v1.l op_sel:[1,0,0]", 0x1122C3D9),
        ("gfx942", "v_add_u16 v0, 1.0, v1", None),
        ("gfx942", "v_add_u32_e64 v0, v1, v1 clamp", ONES),
        ("gfx942", "v_mad_u32_u24 v0, v1, v1, v1 clamp", None),
        ("gfx942", "v_pk_add_u16 v0, v1, v1 neg_lo:[1,0]", None),
        ("gfx942", "v_mad_legacy_u16 v0, 0, v1, v1", 0xC3D4),
        ("gfx942", "v_mad_u16 v0, 0, v1, v1", 0x1122C3D4),
        ("gfx942", "v_mad_u16 v0, 0, v1, v1 op_sel:[0,0,1,1]", 0xA1B23344),
        ("gfx942", "v_pk_add_u16 v0, v1, 1", 0xA1B2C3D5),
        ("gfx942", "v_pk_add_u16 v0, v1, -2", 0xA1B1C3D2),
        ("gfx942", "v_pk_add_u16 v0, v1, 1 op_sel:[1,0] op_sel_hi:[0,0]", 0xC3D5A1B3),
        ("gfx1100", "v_pk_add_u16 v0, v1, 2.0", 0xE1B2C3D4),
        ("gfx1100", "v_pk_add_u16 v0, v1, 0x10002", 0xA1B3C3D6),
        ("gfx1100", "v_swap_b16 v0.l, v0.h", 0x33441122),
        ("gfx1100", "v_alignbit_b32 v0, v0, v1, v0.h", 0x286CB0F5),
        ("gfx950", "v_ashr_pk_u8_i32 v0, v0, v1, 24 op_sel:[0,0,0,1]", 0x00113344),
        ("gfx942", "v_mov_b32_dpp v0, v1 row_shr:1", None),
        ("gfx942", "v_add_f32 v0, v1, v1", None),
        ("gfx942", "s_mov_b32 s0, 1", None),
    ],
)
def test_modifiers(target, text, wanted):
    found = results(text, target, v0=0x11223344, v1=0xA1B2C3D4, s0=0x50000, vcc_lo=4, vcc_hi=0, lane=2)
    assert found == (None if wanted is None else {"v0": wanted})


@pytest.mark.parametrize("target", TARGETS)
def test_an_operation_takes_every_source_of_its_opcode(target):
    defined = [opcode for opcode in every_opcode(target, "valu") if definition_of(opcode.operation)]
    assert len(defined) > 100
    for opcode in defined:
        halves = [half for half in (opcode.operation, opcode.operation.second) if half]
        named = {one.name for half in halves for one in half.arguments if not one.name.isdigit()}
        named -= {"lane", "vcc", *opcode.modifiers.masks}
        assert named == {slot.name for slot in opcode.slots if slot.is_read}, opcode
        operation = opcode.operation
        if not operation.is_paired:
            arguments = operation.arguments[: -1 if operation.name in VARIANTS else None]
            words = [1] * sum(max(1, one.part.width // 32) for one in arguments)
            result = definition_of(operation, 32).result(INTEGERS, *words)
            width = 1 if operation.result.is_mask else opcode.slots[0].decode(opcode.fixed).width
            assert (len(result) if isinstance(result, tuple) else 1) == width, opcode


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("v_and_b32 v0, 0xff, v1", (0, 8, False, 0)),
        ("v_and_b32 v0, 0xff00, v1", (8, 8, False, 8)),
        ("v_lshrrev_b32 v0, 48, v1", (16, 16, False, 0)),
        ("v_ashrrev_i32 v0, 24, v1", (24, 8, True, 0)),
        ("v_lshrrev_b16 v0, 8, v1", (8, 8, False, 0)),
        ("v_bfe_i32 v0, v1, 8, 8", (8, 8, True, 0)),
        ("v_bfe_u32 v0, v1, 24, 16", (24, 8, False, 0)),
        ("v_lshlrev_b32 v0, 16, v1", (0, 16, False, 16)),
        ("v_and_b32 v0, 0xf0f, v1", None),
        ("v_or_b32 v0, 1, v1", None),
        ("v_ashrrev_i16 v0, 8, v1", None),
        ("v_bfe_u32 v0, v1, 8, 0", None),
        ("v_lshrrev_b32_e64 v0, v1, 16", None),
        ("v_lshrrev_b32 v0, v2, v1", None),
    ],
)
def test_the_field_that_an_instruction_moves(text, wanted):
    move = field_move(parsed(text))
    assert (move and (*move.field, move.shift)) == wanted


def test_registers_that_always_get_a_number():
    assert set_to(parsed("s_orn2_b64 exec, s[0:1], 0"), ONES) == registers.EXEC
    assert set_to(parsed("s_mov_b64 exec, 0xffffffff"), ONES) == registers.named("exec_lo")
    assert set_to(parsed("s_and_saveexec_b64 s[0:1], -1"), ONES) == 0


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("gfx942", "v_add_u16 v0, v1, v1"),
        ("gfx942", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT"),
        ("gfx942", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE"),
        ("gfx942", "v_mov_b32_sdwa v0, v1 dst_sel:DWORD dst_unused:UNUSED_PRESERVE"),
        ("gfx1100", "v_mov_b16 v0.h, v1.l"),
    ],
)
def test_a_register_is_overwritten_if_its_old_value_has_no_effect(target, text):
    is_same = results(text, target, v0=0, v1=5) == results(text, target, v0=ONES, v1=5)
    assert bool(overwritten_by(parsed(text, target))) == is_same
