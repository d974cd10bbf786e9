"""Indexed registers, hardware registers and barriers."""

import numpy as np
import pytest
from machine.launching import execute, kernel

import wavesmith

METADATA = """.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .wavefront_size: 32, .sgpr_count: 64, .vgpr_count: 128,
     .max_flat_workgroup_size: 256, .cluster_dims: [2, 2, 1]}
.end_amdgpu_metadata
"""


def by_wave(body, waves=4, grid=1, tail="", slot="s8", **settings):
    """What each wave of gfx1250 leaves in s9, and the rules of the findings. A wave finds its number in s8."""
    start = "s_load_b64 s[4:5], s[0:1], 0 | s_bfe_u32 s8, ttmp8, 0x50019 | s_wait_kmcnt 0"
    store = f"v_lshlrev_b32 v1, 2, {slot} | v_mov_b32 v2, s9 | global_store_b32 v1, v2, s[4:5]"
    data = np.zeros(waves * np.prod(grid), np.uint32)
    source = kernel(f"{start} | {body} | {store}", "gfx1250", **settings) + tail
    result = wavesmith.run(source, {0: data}, grid=grid, block=32 * waves, sanitize=False)
    return data.tolist(), [one.rule for one in result.findings]


def faults(wave):
    return [fault.rule for fault in wave.launch.faults.first.values()]


def test_indexed_moves():
    wave = execute("s_movrels_b64 s[8:9], s[10:11] | s_movreld_b32 s20, 5", m0=2, s12_13=2**40 + 3)
    assert (wave.s8_9, wave.s20, wave.s22) == (2**40 + 3, 0, 5)
    wave = execute("v_movrels_b32 v1, v2 | v_movreld_b32 v10, 9 | v_movrelsd_b32 v20, v2", "gfx1100", m0=3, v5=4)
    assert (wave.v1[0], wave.v13[0], wave.v23[0]) == (4, 9, 4)
    wave = execute("v_swaprel_b32 v1, v1 | s_movrelsd_2_b32 s5, s7", "gfx1200", m0=20 << 16 | 10, v11=1, v21=2, s17=3)
    assert (wave.v11[0], wave.v21[0], wave.s25) == (2, 1, 3)


def test_each_wave_has_its_own_index():
    fill = " | ".join(f"v_mov_b32 v{10 + at}, {at * at}" for at in range(4))
    assert by_wave(f"{fill} | s_mov_b32 m0, s8 | v_movrels_b32 v3, v10 | v_readlane_b32 s9, v3, 0") == (
        [0, 1, 4, 9],
        [],
    )


@pytest.mark.parametrize(("index", "is_wild"), [(125, False), (126, True), (2**32 - 1, True)])
def test_an_index_past_the_last_register(index, is_wild):
    wave = execute("v_movrels_b32 v1, v2 | v_movreld_b32 v2, 1", "gfx1100", m0=index, v127=50)
    assert (wave.v1[3], wave.v127[3]) == ((3, 50) if is_wild else (50, 1))
    assert faults(wave) == ["run/out-of-bounds"] * 2 * is_wild


def test_index_mode_moves_only_the_chosen_operands():
    body = """s_set_gpr_idx_on 2, gpr_idx(SRC0) | v_sub_u32 v1, v2, v2 | s_set_gpr_idx_mode gpr_idx(SRC1,DST)
        s_set_gpr_idx_idx 3 | v_add_u32_e64 v10, 1, v1 | s_set_gpr_idx_off | v_mov_b32 v20, v2"""
    wave = execute(body, v2=10, v4=30)
    assert (wave.v1[0], wave.v10[0], wave.v13[0], wave.v20[0], wave.m0) == (20, 0, 31, 10, 0xA003)


def test_vskip_skips_vector_instructions_alone():
    wave = execute("s_setvskip 4, 2 | v_mov_b32 v1, 1 | s_mov_b32 s8, 1 | s_setvskip 4, 0 | v_mov_b32 v2, 1")
    assert (wave.v1[0], wave.s8, wave.v2[0]) == (0, 1, 1)


def test_fields_of_mode():
    body = "s_round_mode 9 | s_denorm_mode 6 | s_setreg_b32 hwreg(HW_REG_MODE, 1, 2), s4"
    wave = execute(f"{body} | s_getreg_b32 s8, hwreg(HW_REG_MODE, 0, 8)", "gfx1100", s4=0xFD)
    assert (wave.s8, wave.launch.approximate) == (0x6B, set())


def test_each_wave_has_its_own_mode():
    body = "s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s8 | s_getreg_b32 s9, hwreg(HW_REG_MODE, 0, 4)"
    assert by_wave(body) == ([0, 1, 2, 3], [])


def test_the_banks_are_bits_of_mode():
    body = """s_set_vgpr_msb 0x81 | s_getreg_b32 s8, hwreg(HW_REG_MODE, 12, 8)
        s_setreg_b32 hwreg(HW_REG_MODE, 12, 8), s4 | v_mov_b32 v1, 5"""
    wave = execute(body, "gfx1250", s4=1, settings={"next_free_vgpr": 1024})
    assert (wave.s8, wave.v1[0], wave.v257[0]) == (0b0110, 0, 5)


def test_clocks_count_instructions():
    wave = execute("s_memtime s[8:9] | s_nop 0 | s_memrealtime s[10:11]")
    assert (wave.s10_11 - wave.s8_9, wave.launch.approximate) == (2, {"s_memtime", "s_memrealtime"})
    wave = execute(
        "s_get_shader_cycles_u64 s[8:9] | s_sendmsg_rtn_b64 s[10:11], sendmsg(MSG_RTN_GET_REALTIME)", "gfx1250"
    )
    assert (wave.s8_9, wave.s10_11) == (1, 2)


def test_a_register_that_is_not_modelled_is_refused():
    with pytest.raises(wavesmith.Error, match="does not model"):
        execute("s_getreg_b32 s8, hwreg(HW_REG_TBA_LO)")


@pytest.mark.parametrize(("message", "reason"), [("TBA", "trap handlers"), ("CLUSTER_BARRIER_STATE", "does not model")])
def test_a_message_with_no_answer_is_refused_for_its_own_reason(message, reason):
    with pytest.raises(wavesmith.Error, match=reason):
        execute(f"s_sendmsg_rtn_b32 s8, sendmsg(MSG_RTN_GET_{message})", "gfx1250")


def test_one_wave_is_first_at_each_barrier():
    once = "s_barrier_signal_isfirst -1 | s_addc_u32 s9, s9, 0 | s_barrier_wait -1"
    assert by_wave(f"s_mov_b32 s9, 0 | {once} | {once}") == ([2, 0, 0, 0], [])


@pytest.mark.parametrize(("members", "rules"), [(2, []), (3, ["run/deadlock"])])
def test_a_named_barrier_waits_for_its_member_count(members, rules):
    body = f"""s_mov_b32 m0, {members << 16 | 1} | s_barrier_init m0 | s_barrier_signal -1 | s_barrier_wait -1
        s_cmp_lt_u32 s8, 2 | s_cbranch_scc0 out | s_barrier_join 1 | s_barrier_signal 1 | s_barrier_wait 1 | out:"""
    assert by_wave(body, named_barrier_count=1)[1] == rules


def test_leaving_a_named_barrier():
    body = "s_mov_b32 m0, 0x40002 | s_barrier_init m0 | s_barrier_join 2"
    state = by_wave(f"{body} | s_get_barrier_state s9, 2", named_barrier_count=1)
    assert state == ([0x1000041] * 4, [])
    assert by_wave(f"{body} | s_barrier_leave | s_cselect_b32 s9, 1, 0", named_barrier_count=1) == ([0, 0, 0, 1], [])


@pytest.mark.parametrize("number", [-3, -2, 1])
def test_a_barrier_that_does_not_exist_holds_nobody(number):
    assert by_wave(f"s_barrier_signal {number} | s_barrier_wait {number} | s_mov_b32 s9, 1") == ([1] * 4, [])


def test_the_ids_of_clusters():
    slot = """s_and_b32 s10, ttmp6, 15 | s_lshl1_add_u32 s10, ttmp9, s10 | s_bfe_u32 s11, ttmp6, 0x40004
        s_lshl1_add_u32 s11, ttmp7, s11 | s_lshl2_add_u32 s10, s11, s10"""
    body = f"{slot} | s_barrier_signal -3 | s_barrier_wait -3 | s_mov_b32 s9, ttmp6"
    found = by_wave(body, 1, (4, 4), METADATA, "s10", system_sgpr_workgroup_id_y=1)
    assert found == ([0x3011000 | y % 2 << 4 | x % 2 for y in range(4) for x in range(4)], [])


def test_a_cluster_barrier_needs_every_workgroup():
    body = "s_bitcmp1_b32 ttmp6, 0 | s_cbranch_scc1 late | s_barrier_signal -3 | late: s_barrier_wait -3"
    assert by_wave(body, 1, (2, 2), METADATA)[1] == ["run/deadlock"]
    with pytest.raises(wavesmith.Error, match="no whole number"):
        by_wave(body, 1, (3, 2), METADATA)
