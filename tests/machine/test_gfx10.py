"""What RDNA 1 and 2 do in their own way."""

import numpy as np
import pytest
from machine.launching import execute, kernel

import wavesmith

each_wave = pytest.mark.parametrize("wave", [32, 64])
POINTER = "s_load_dwordx2 s[4:5], s[0:1], 0 | s_waitcnt lgkmcnt(0)"
RAW = 3 << 28  # the range check that counts bytes


@pytest.mark.parametrize(
    ("statement", "result"),
    [
        ("v_add_f16 v0, v1, v1", 0xAAAA_4000),
        ("v_add_nc_u16 v0, v1, v1", 0xAAAA_7800),
        ("v_cvt_f16_u16 v0, 2", 0xAAAA_4000),
        ("v_mad_u16 v0, v1, 2, 1 op_sel:[0,0,0,1]", 0x7801_AAAA),
        ("v_add_f16_sdwa v0, v1, v1 dst_sel:WORD_0 dst_unused:UNUSED_PAD", 0x4000),
    ],
)
def test_a_16_bit_result_keeps_the_other_half(statement, result):
    assert execute(statement, "gfx1030", v0=0xAAAA_AAAA, v1=0x5555_3C00).v0[0] == result


@pytest.mark.parametrize(("wave", "mask", "vcc"), [(32, "vcc_lo", 0x1234_0000_0008), (64, "vcc", 8)])
def test_an_sdwa_compare_writes_a_mask_of_the_wave(wave, mask, vcc):
    body = f"v_cmp_eq_u32_sdwa {mask}, v0, s4 src0_sel:BYTE_0 src1_sel:BYTE_1"
    assert execute(body, "gfx1010", wave=wave, s4=0x300, vcc=0x1234 << 32).vcc == vcc


@pytest.mark.parametrize(
    ("mask", "passes"), [(0, 0), (0x5, 1), (0x5 << 32, 1), (0x3 << 32 | 0x5, 2)], ids=["none", "low", "high", "both"]
)
def test_a_subvector_loop_runs_once_for_each_half_with_lanes(mask, passes):
    loop = "again: | s_add_u32 s5, s5, 1 | v_add_nc_u32 v1, 1, v1 | s_subvector_loop_end s4, again | over:"
    body = f"s_mov_b64 exec, s[6:7] | s_subvector_loop_begin s4, over | {loop}"
    after = execute(body, "gfx1030", wave=64, s6_7=mask, s5=0, v1=0)
    assert (after.s5, after.exec) == (passes, mask)
    assert after.v1.tolist() == [mask >> lane & 1 for lane in range(64)]


@pytest.mark.parametrize(
    ("name", "operands", "result"), [("fmin", "v2", -2.0), ("fmax", "v2", 1.5), ("fcmpswap", "v[2:3]", -2.0)]
)
def test_atomics_on_floats(name, operands, result):
    data = np.full(1, 1.5, np.float32)
    execute(
        f"{POINTER} | global_atomic_{name} v1, {operands}, s[4:5]", "gfx1030", args={0: data}, v1=0, v2=-2.0, v3=1.5
    )
    assert data[0] == result


def test_a_resource_numbers_its_format_in_seven_bits():
    data, floats_32_32 = np.arange(64, dtype=np.float32), 64
    body = f"{POINTER} | v_lshlrev_b32 v1, 3, v0 | buffer_load_format_xy v[2:3], v1, s[4:7], 0 offen"
    after = execute(body, "gfx1030", args={0: data}, s6=256, s7=RAW | floats_32_32 << 12 | 5 << 3 | 4)
    assert after.v2_3.T.ravel().view(np.float32).tolist() == data.tolist()


@pytest.mark.parametrize(("bit", "step"), [(31, 1), (30, 2)], ids=["swizzle", "cache swizzle"])
def test_only_the_highest_bit_swizzles_and_then_by_words(bit, step):
    body = f"{POINTER} | s_or_b32 s5, s5, {1 << bit | 8 << 16} | buffer_load_dword v1, v0, s[4:7], 0 idxen"
    after = execute(body, "gfx1010", args={0: np.arange(64, dtype=np.uint32)}, s6=32, s7=2 << 21)
    assert after.v1.tolist() == list(range(0, 32 * step, step))


@each_wave
def test_scratch_is_the_same_through_flat_scratch_and_through_the_buffer(wave):
    """s[0:3] is the resource, s[4:5] the arguments, s[6:7] the base, s8 the workgroup and s9 the wave's offset."""
    body = (
        "s_add_u32 s6, s6, s9 | s_addc_u32 s7, s7, 0 | s_add_u32 s0, s0, s9 | s_addc_u32 s1, s1, 0"
        " | s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6 | s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7"
        " | s_load_dwordx2 s[4:5], s[4:5], 0 | scratch_store_dword off, v0, off offset:8 | s_waitcnt_vscnt null, 0"
        " | buffer_load_dword v1, off, s[0:3], 0 offset:8 | v_lshlrev_b32 v2, 2, v0 | s_waitcnt 0"
        " | global_store_dword v2, v1, s[4:5]"
    )
    enabled = ("user_sgpr_private_segment_buffer", "user_sgpr_flat_scratch_init")
    settings = dict.fromkeys((*enabled, "system_sgpr_private_segment_wavefront_offset"), 1)
    source, out = kernel(body, "gfx1030", wave, private_segment_fixed_size=16, **settings), np.zeros(128, np.uint32)
    assert wavesmith.run(source, {0: out}, grid=1, block=128).findings == []
    assert out.tolist() == list(range(128))
    assert wavesmith.check(source) == []
    unset = "".join(line for line in source.splitlines(keepends=True) if "s_setreg" not in line)
    assert "run/out-of-bounds" in {one.rule for one in wavesmith.run(unset, {0: out}, grid=1, block=128).findings}


@each_wave
def test_a_wave_can_ask_for_its_number(wave):
    body = (
        f"s_get_waveid_in_workgroup s6 | {POINTER} | v_lshlrev_b32 v1, 2, v0 | v_mov_b32 v2, s6"
        " | global_store_dword v1, v2, s[4:5]"
    )
    wavesmith.run(kernel(body, "gfx1010", wave), {0: (out := np.zeros(128, np.uint32))}, grid=1, block=128)
    assert out.tolist() == [item // wave for item in range(128)]
