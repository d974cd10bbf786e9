"""Barriers and flags: the right code that must stay quiet, and the remedies on each kind of target."""

import pytest

import wavesmith

SKIP = "v_readfirstlane_b32 s4, v0\ns_cmp_{0}_u32 s4, 64\ns_cbranch_scc1 {1}\ns_barrier\n{1}:\nds_read_b32 v2, v0\n"
POLL = "poll:\n{}\nv_cmp_eq_u32 vcc{}, 0, v1\ns_cbranch_vccnz poll\ns_endpgm\n"
FLAG = "global_store_b32 v0, v1, s[4:5]\n{}\nv_mov_b32 v2, 1\nglobal_atomic_{} v0, v2, s[6:7]\ns_endpgm\n"


def count(source, target, rule):
    return len(wavesmith.check(source, target, select=[rule]))


@pytest.mark.parametrize(("second", "findings"), [("ge", 0), ("lt", 2)])
def test_only_the_other_waves_pay_back_a_stagger(second, findings):
    assert count(SKIP.format("lt", "a") + SKIP.format(second, "b"), "gfx942", "skipped-barrier") == findings


def test_waves_that_end_skip_nothing():
    assert count(SKIP.format("lt", "a").replace("ds_read_b32 v2, v0", "s_endpgm"), "gfx942", "skipped-barrier") == 0


@pytest.mark.parametrize(("inner", "findings"), [(16, 1), (17, 0)])
def test_a_loop_that_holds_many_others_is_no_poll(inner, findings):
    delays = "".join(f"\ndelay{at}: s_sleep 1\ns_cbranch_scc1 delay{at}" for at in range(inner))
    assert count(POLL.format("global_load_dword v1, v0, s[4:5]" + delays, ""), "gfx942", "cached-poll") == findings


def test_a_loop_that_walks_memory_is_no_poll():
    source = POLL.format("global_load_dword v1, v0, s[4:5]\nv_add_u32 v0, 4, v0", "")
    assert count(source, "gfx942", "cached-poll") == 0


@pytest.mark.parametrize(
    ("target", "rule", "source", "remedy"),
    [
        ("gfx90a", "cached-poll", POLL.format("global_load_dword v1, v0, s[4:5]", ""), "s[4:5] glc"),
        ("gfx942", "cached-poll", POLL.format("s_load_dword s8, s[4:5], 0\nv_mov_b32 v1, s8", ""), " glc"),
        ("gfx1250", "cached-poll", POLL.format("global_load_b32 v1, v0, s[4:5] nv", "_lo"), "scope:SCOPE_DEV nv"),
        ("gfx1100", "store-before-flag", FLAG.format("s_waitcnt vmcnt(0)\ns_barrier", "add_u32"), "s_waitcnt_vscnt"),
        ("gfx1200", "store-before-flag", FLAG.format("s_barrier_signal -1", "add_u32"), "s_wait_storecnt"),
    ],
)
def test_the_remedy_mends_it(target, rule, source, remedy):
    assert count(source, target, rule) == 1
    mended = wavesmith.fix(source, target, strict=True, select=[rule])
    assert remedy in mended
    assert count(mended, target, rule) == 0


def test_a_maximum_is_no_flag():
    assert count(FLAG.format("s_barrier", "max_i32"), "gfx1100", "store-before-flag") == 0
