"""Values that must survive a call, or a long run of tests."""

from support import lines

import wavesmith


def rules_in(text):
    return {one.rule for one in wavesmith.check(lines(text), "gfx942")}


def test_an_address_in_a_lane_survives_a_function_that_reloads_the_lanes_vgpr():
    text = (
        "s_getpc_b64 s[0:1] | here: | s_add_u32 s0, s0, leaf-here | s_addc_u32 s1, s1, 0"
        " | v_writelane_b32 v41, s0, 0 | v_writelane_b32 v41, s1, 1 | s_swappc_b64 s[30:31], s[0:1]"
        " | v_readlane_b32 s0, v41, 0 | v_readlane_b32 s1, v41, 1 | s_swappc_b64 s[30:31], s[0:1] | s_endpgm"
        " | leaf: | scratch_store_dword off, v41, s32 | v_writelane_b32 v41, s9, 0"
        " | {} | s_waitcnt vmcnt(0) | s_setpc_b64 s[30:31]"
    )
    assert "kernel/indirect-jump" not in rules_in(text.format("scratch_load_dword v41, off, s32"))
    assert "kernel/indirect-jump" in rules_in(text.format("v_mov_b32 v41, 0"))


def test_the_first_of_many_tests_of_a_counter_still_holds():
    text = (
        "global_load_dword v1, v0, s[0:1] | s_mov_b32 s6, s4"
        " | .rept 40 | s_cmp_lt_u32 s6, s5 | s_cbranch_scc0 out | s_add_u32 s6, s6, 1 | .endr"
        " | s_cmp_lt_u32 s4, {} | s_cbranch_scc1 out | v_add_f32 v2, v1, v1 | out: | s_endpgm"
    )
    assert "wait/read-before-load" not in rules_in(text.format("s5"))
    assert "wait/read-before-load" in rules_in(text.format("s7"))
