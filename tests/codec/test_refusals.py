"""What llvm-mc refuses is refused, with line, column and cause."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TARGETS, llvm_accepts, needs_llvm

import wavesmith
from tools.samples import sample_lines

REFUSALS = [
    ("gfx942", "v_add_f64 v[1:2], v[2:3], v[4:5]", "alignment"),
    ("gfx942", "s_load_dwordx4 s[2:5], s[0:1], 0", "alignment"),
    ("gfx942", "v_fma_f32 v0, s0, s1, v1", "constant bus"),
    ("gfx1100", "v_fma_f32 v0, s0, s1, s2", "constant bus"),
    ("gfx942", "v_fma_f32 v0, 0x12345, v1, v2", "literal"),
    ("gfx942", "s_add_u32 s0, 0x12345, 0x54321", "literal"),
    ("gfx942", "v_and_b32_e64 v0, v1, v2 clamp", "clamp"),
    ("gfx942", "v_mov_b32 v0, v256", "out of range"),
    ("gfx942", "v_mov_b32 v0", "too few operands"),
    (
        "gfx942",
        "v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], v[6:7] blgp:1",
        "invalid modifier: blgp is not supported",
    ),
    ("gfx942", "v_mfma_f32_4x4x1_16b_f32 v[0:3], v4, v5, v[0:3] neg:[1,0,0]", "invalid modifier: neg is not supported"),
    ("gfx942", "v_add_f32_e64 v0, v1, v2 mul:hwreg(1, 2)", "invalid modifier 'mul:hwreg(1,2)'"),
    ("gfx90a", "v_mfma_f64_4x4x4f64 v[0:1], v[2:3], v[4:5], v[6:7] neg:[1,0,0]", "neg"),
    ("gfx942", "v_cvt_f32_fp8_sdwa v0, sext(v1) src0_sel:BYTE_1", "sext"),
    ("gfx950", "v_cvt_pk_f32_bf8_sdwa v[0:1], -v2 src0_sel:WORD_1", "neg"),
    ("gfx942", "s_buffer_load_dword s0, s[4:7], -4", "negative"),
    ("gfx1200", "buffer_load_b32 v0, off, s[0:3], null offset:-4", "negative"),
    ("gfx1100", "v_dual_mov_b32 v0, v4 :: v_dual_add_f32 v1, v8, v9", "banks"),
    ("gfx942", "v_ad_f32 v0, v1, v2", "did you mean v_add_f32"),
    ("gfx90a", "v_cvt_f32_fp8 v0, v1", "gfx942"),
]


@pytest.mark.parametrize(("target", "statement", "cause"), REFUSALS)
def test_refusal_names_its_cause(target, statement, cause):
    with pytest.raises(wavesmith.SourceError) as caught:
        wavesmith.assemble(f"s_nop 0\n  {statement}\n", target)
    assert cause in caught.value.cause
    assert caught.value.line == 2
    assert 3 <= caught.value.column <= 3 + len(statement)


@needs_llvm
@pytest.mark.parametrize(("target", "statement", "cause"), REFUSALS)
def test_llvm_refuses_it_too(target, statement, cause):
    assert not llvm_accepts(statement, target)


@pytest.mark.parametrize(
    ("statement", "wave", "sets"),
    [
        ("v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[16:23], v24", 32, 2),
        ("v_swmmac_f32_16x16x32_f16 v[0:3], v[8:9], v[16:19], v24", 64, 4),
        ("v_swmmac_i32_16x16x32_iu4 v[0:3], v8, v16, v24", 64, 2),
        ("v_swmmac_i32_16x16x64_iu4 v[0:3], v8, v[16:17], v24", 64, 2),
    ],
)
def test_the_wave_size_decides_the_last_index_key(statement, wave, sets):
    wavesmith.assemble(f"{statement} index_key:{sets - 1}", "gfx1200", wave=wave)
    with pytest.raises(wavesmith.SourceError, match="index_key"):
        wavesmith.assemble(f"{statement} index_key:{sets}", "gfx1200", wave=wave)


def test_dual_instructions_need_wave32():
    with pytest.raises(wavesmith.SourceError, match="wave32"):
        wavesmith.assemble("v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v5", "gfx1100", wave=64)


@pytest.mark.parametrize("target", TARGETS[2:])
def test_mangled_statements_assemble_or_get_a_message(target):
    statements, outcomes = sample_lines(target, 1), set()
    pieces = [*",:[]()|-+.~ ", "", "v", "0x", "99999999999999999999", "1e400", "off", "::", "\N{MINUS SIGN}"]

    @settings(max_examples=200)
    @given(st.integers(0, len(statements) - 1), st.sampled_from(pieces), st.integers(0, 2), st.data())
    def attempt(number, piece, removed, data):
        statement = statements[number]
        at = data.draw(st.integers(statement.find(" ") + 1, len(statement) - 1))
        try:
            wavesmith.assemble(statement[:at] + piece + statement[at + removed :], target)
            outcomes.add("assembled")
        except wavesmith.SourceError:
            outcomes.add("refused")

    attempt()
    assert outcomes == {"assembled", "refused"}
