"""llvm-mc 22 does not know gfx1170. The bytes and refusals here are those of the assembler in Triton 3.9."""

import numpy as np
import pytest
from support import lines

import wavesmith
from tools.samples import sample_instructions
from wavesmith.codec import codec_for
from wavesmith.isa.targets import target_named

ENCODINGS = [
    (32, "v_max_num_f32_e32 v0, v1, v2", "01050020"),
    (32, "v_min_num_f64 v[0:1], v[2:3], s[4:5]", "000029d702090002"),
    (32, "v_med3_num_f32 v0, v1, v2, v3", "000031d601050e04"),
    (32, "v_maximum_f32 v0, v1, -v2", "000066d701050242"),
    (32, "v_pk_minimum_f16 v0, v1, v2", "00401dcc0105021a"),
    (32, "v_dot4_f32_fp8_bf8 v0, v1, v2, v3", "004024cc01050e1c"),
    (32, "v_cvt_f32_fp8_e32 v0, v1", "01d9007e"),
    (32, "v_dual_min_num_f32 v0, v1, v2 :: v_dual_mov_b32 v3, v4", "0105d0ca04010200"),
    (32, "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v6", "020110ca06010000"),
    (32, "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]", "004040cc0819021c"),
    (32, "v_swmmac_i32_16x16x64_iu4 v[0:7], v[8:9], v[12:15], v16", "004056cc0819421c"),
    (32, "global_load_b32 v0, v1, s[2:3] glc", "004052dc01000200"),
    (64, "v_wmma_f32_16x16x16_fp8_bf8 v[0:3], v8, v9, v[0:3]", "004047cc0813021c"),
    (64, "v_swmmac_f32_16x16x32_f16 v[0:3], v[8:9], v[12:15], v16 index_key:3", "005850cc0819421c"),
]
REFUSED = [
    "v_dot2acc_f32_f16 v0, v1, v2",
    "v_dual_max_f32 v0, v1, v2 :: v_dual_mov_b32 v3, v4",
    "v_dual_add_f32 v0, v2, v3 :: v_dual_add_f32 v1, v2, v4",
    "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]",
    "s_wait_loadcnt 0",
    "s_maximum_f32 s0, s1, s2",
]
KERNEL = lines(
    "k: | s_load_b64 s[0:1], s[0:1], 0 | v_mov_b32 v0, 0 | {} | s_waitcnt lgkmcnt(0) | global_store_b32 v0, v1, s[0:1]"
    " | s_endpgm | .rodata | .amdhsa_kernel k | .amdhsa_next_free_vgpr 8 | .amdhsa_next_free_sgpr 8"
    " | .amdhsa_user_sgpr_kernarg_segment_ptr 1 | .amdhsa_wavefront_size32 1 | {} | .end_amdhsa_kernel"
)


@pytest.mark.parametrize(("wave", "text", "code"), ENCODINGS)
def test_encodings(wave, text, code):
    (theirs,) = wavesmith.disassemble(bytes.fromhex(code), "gfx1170", wave=wave)
    assert str(theirs) == text
    ours = int.from_bytes(wavesmith.assemble(text, "gfx1170", wave=wave), "little")
    assert not (ours ^ theirs.bits) & ~theirs.opcode.ignored  # Triton fills unused sources with an inline 0


@pytest.mark.parametrize("text", REFUSED)
def test_refusals(text):
    with pytest.raises(wavesmith.SourceError):
        wavesmith.assemble(text, "gfx1170")


def test_an_older_name_gives_the_renumbered_opcode():
    new = wavesmith.assemble("v_med3_num_f32 v0, v1, v2, v3", "gfx1170")
    assert wavesmith.assemble("v_med3_f32 v0, v1, v2, v3", "gfx1170") == new
    assert wavesmith.assemble("v_med3_f32 v0, v1, v2, v3", "gfx1150") != new


def test_no_new_opcode_shares_its_bytes_with_another():
    older = codec_for(target_named("gfx1150")).opcodes.table.by_name
    codec = codec_for(target_named("gfx1170"))
    new = {name for name in codec.opcodes.table.by_name if name not in older}
    samples = list(sample_instructions("gfx1170", 1, wanted=lambda opcode: opcode.base in new))
    assert {one.opcode.base for one in samples} == new
    assert [one for one in samples if codec.parse(str(one))[0].code != one.code] == []


@pytest.mark.parametrize("setting", ["ieee_mode", "dx10_clamp", "round_robin_scheduling"])
def test_settings_that_the_descriptor_lacks(setting):
    with pytest.raises(wavesmith.SourceError, match=setting):
        wavesmith.assemble_object(KERNEL.format("", f".amdhsa_{setting} 0"), "gfx1170")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("v_max_f32 v1, 0x7f800001, v0", 0.0),  # with no IEEE mode, a signalling NaN loses like any other
        ("v_maximum_f32 v1, 0x7fc00000, v0", np.nan),
        ("v_cvt_f32_fp8 v1, 0x7e00 byte_sel:1", 448.0),  # OCP's largest
    ],
)
def test_floats_are_those_of_rdna4(body, expected):
    out = np.ones(1, np.float32)
    wavesmith.run(KERNEL.format(body, ""), {0: out}, grid=1, block=1, target="gfx1170")
    np.testing.assert_equal(out[0], expected)
