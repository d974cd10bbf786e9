"""Races are judged by what orders the accesses: counters, barriers, flags and atomics."""

import numpy as np
import pytest
from machine.launching import kernel

import wavesmith

# v1 is the lane's word, v2 that of a lane in the other wave, and s8 the wave's first work-item.
START = """s_load_dwordx2 s[4:5], s[0:1], 0 | v_lshlrev_b32 v1, 2, v0 | v_xor_b32 v2, 0x100, v1 | v_mov_b32 v9, 0
    v_readfirstlane_b32 s8, v0 | s_waitcnt lgkmcnt(0)"""
START_12 = """s_load_b64 s[4:5], s[0:1], 0 | v_lshlrev_b32 v1, 2, v0 | v_xor_b32 v2, 0x80, v1 | s_wait_kmcnt 0"""
AWAIT = "s_waitcnt vmcnt(0) lgkmcnt(0)"
LDS, MEMORY = "run/lds-race", "run/memory-race"


def found(body, target="gfx942", grid=1, block=128, **settings):
    start = START_12 if target.startswith("gfx12") else START
    source = kernel(f"{start} | {body}", target, group_segment_fixed_size=2048, **settings)
    result = wavesmith.run(source, {0: np.arange(1 << 16, dtype=np.uint32)}, grid=grid, block=block)
    return [one for one in result.findings if one.rule in (LDS, MEMORY, "wait/lds-read-before-load")]


def rules(*arguments, **options):
    return {one.rule for one in found(*arguments, **options)}


WRITE, READ = "ds_write_b32 v1, v0", "ds_read_b32 v3, v2"


@pytest.mark.parametrize(("first", "second"), [(WRITE, READ), (READ, WRITE), (WRITE, "ds_write_b32 v2, v0")])
@pytest.mark.parametrize(
    ("between", "races"),
    [
        (AWAIT, True),
        (f"s_barrier | {AWAIT}", True),
        ("ds_read_b32 v4, v1 offset:1024 | s_waitcnt lgkmcnt(2) | s_barrier", True),
        ("ds_read_b32 v4, v1 offset:1024 | s_waitcnt lgkmcnt(1) | s_barrier", False),
    ],
)
def test_only_a_wait_and_then_a_barrier_orders_lds(first, second, between, races):
    assert rules(f"{first} | {between} | {second}") == ({LDS} if races else set())


def test_the_finding_names_both_ends_and_the_missing_wait():
    (finding,) = found(f"{WRITE} | s_barrier | {READ}")
    assert (finding.instruction, finding.producer.instruction) == (READ, WRITE)
    assert "wave 0 reads byte 256 of LDS, which wave 1 writes" in finding.message
    assert "lgkmcnt" in finding.message


@pytest.mark.parametrize(("offset", "expected"), [(0, {LDS}), (1, set())])
def test_bytes_of_one_word_are_told_apart(offset, expected):
    assert rules(f"ds_write_b8 v1, v0 | ds_read_u8 v3, v2 offset:{offset}") == expected


def test_every_reader_is_remembered():
    late = f"ds_read_b32 v3, v9 | s_cmp_eq_u32 s8, 64 | s_cbranch_scc1 on | {AWAIT} | on: s_barrier"
    body = f"{late} | s_cmp_eq_u32 s8, 0 | s_cbranch_scc0 end | ds_write_b32 v9, v0 | end:"
    assert rules(body, block=256) == {LDS}
    assert not rules(body.replace("s8, 64", "s8, 1"), block=256)


@pytest.mark.parametrize(("value", "expected"), [("v9", set()), ("v0", {LDS})])
@pytest.mark.parametrize(
    "apart", ["", "s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 on | ds_write_b32 v9, {0} | s_branch end | on: "]
)
def test_waves_may_write_the_same_value_and_read_it_back(value, apart, expected):
    assert rules(f"{apart.format(value)}ds_write_b32 v9, {value} | end: ds_read_b32 v3, v9") == expected


def test_atomics_race_only_with_plain_accesses():
    add = "ds_add_u32 v1, v0 | ds_add_u32 v2, v0"
    assert (rules(add), rules(f"{add} | {READ}")) == (set(), {LDS})
    assert not rules(f"{add} | {AWAIT} | s_barrier | {READ}")


@pytest.mark.parametrize(
    ("before", "between", "races"),
    [
        ("ds_add_u32 v1, v0", "s_nop 0 | " * 126, False),
        ("s_nop 0", "s_nop 0 | " * 127, True),
        ("s_nop 0", "s_barrier | ", True),
        (WRITE, "", True),
    ],
    ids=["at the limit", "too far", "past a barrier", "a plain write"],
)
def test_the_first_guess_of_a_compare_and_swap_races_with_no_atomic(before, between, races):
    body = f"{before} | {READ} | s_nop 0 | {between} ds_cmpst_rtn_b32 v4, v1, v3, v0"
    assert rules(body) == ({LDS} if races else set())


def test_a_wave_that_has_ended_is_waited_for():
    assert not rules(f"s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 on | {WRITE} | s_endpgm | on: s_barrier | {READ}")


@pytest.mark.parametrize(("count", "expected"), [(1, {"wait/lds-read-before-load"}), (0, set())])
def test_a_wave_waits_for_its_own_load_to_lds(count, expected):
    load = "s_lshl_b32 m0, s8, 2 | s_nop 0 | global_load_lds_dword v1, s[4:5]"
    assert rules(f"{load} | s_waitcnt vmcnt({count}) | ds_read_b32 v3, v1") == expected


@pytest.mark.parametrize(
    ("order", "expected"),
    [("store signal wait load", set()), ("signal store wait load", {LDS}), ("store signal load wait", {LDS})],
)
def test_a_split_barrier_publishes_at_the_signal_and_orders_from_the_wait(order, expected):
    steps = {"store": "ds_store_b32 v1, v0 | s_wait_dscnt 0", "load": "ds_load_b32 v3, v2"}
    steps |= {"signal": "s_barrier_signal -1", "wait": "s_barrier_wait -1"}
    assert rules(" | ".join(steps[one] for one in order.split()), "gfx1200", block=64) == expected


@pytest.mark.parametrize(("partner", "expected"), [(0x80, set()), (0x100, {LDS})])
def test_a_named_barrier_orders_its_members_only(partner, expected):
    body = f"""v_readfirstlane_b32 s8, v0 | s_lshr_b32 s8, s8, 6 | s_add_co_u32 s8, s8, 1 | s_or_b32 m0, s8, 2 << 16
        s_barrier_init m0 | s_barrier_signal -1 | s_barrier_wait -1 | s_mov_b32 m0, s8 | s_barrier_join m0
        ds_store_b32 v1, v0 | s_wait_dscnt 0 | s_barrier_signal m0 | s_barrier_wait 1
        v_xor_b32 v2, {partner}, v1 | ds_load_b32 v3, v2"""
    assert rules(body, "gfx1250", named_barrier_count=1) == expected


def test_a_flag_in_lds_orders_waves():
    body = f"""s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 poll | {WRITE} | v_mov_b32 v4, 1 | ds_write_b32 v9, v4 offset:1024
        s_endpgm | poll: ds_read_b32 v4, v9 offset:1024 | {AWAIT} | v_cmp_eq_u32 vcc, 0, v4 | s_cbranch_vccnz poll
        {READ}"""
    assert not rules(body)


STORE, LOAD = "global_store_dword v1, v0, s[4:5]", "global_load_dword v3, v2, s[4:5]"


def test_a_workgroup_on_one_cache_needs_no_wait_before_its_barrier():
    body = f"{STORE} | s_barrier | {LOAD}"
    assert (rules(f"{STORE} | {AWAIT} | {LOAD}"), rules(body), rules(body, tg_split=1)) == ({MEMORY}, set(), {MEMORY})


@pytest.mark.parametrize(("count", "expected"), [(1, {MEMORY}), (0, set())])
def test_stores_have_a_counter_of_their_own(count, expected):
    body = f"""global_store_b32 v1, v0, s[4:5] | s_wait_storecnt {count} | s_barrier_signal -1 | s_barrier_wait -1
        global_load_b32 v3, v2, s[4:5]"""
    assert rules(body, "gfx1200", block=64) == expected


@pytest.mark.parametrize(
    ("grid", "wait", "poll", "expected"),
    [
        *[(grid, AWAIT, "vccnz", set()) for grid in (2, 200)],
        *[(grid, "s_nop 0", "vccnz", {MEMORY}) for grid in (2, 200)],
        (200, AWAIT, "execz", {MEMORY}),
    ],
)
def test_a_flag_orders_workgroups_once_the_data_is_awaited(grid, wait, poll, expected):
    flag = "v9, {}, s[4:5] offset:1024 sc0 sc1"
    body = f"""s_cmp_eq_u32 s2, 0 | s_cbranch_scc1 poll | s_cmp_eq_u32 s2, {grid - 1} | s_cbranch_scc0 end
        {STORE} | {wait} | global_store_dword {flag.format("v9")} | s_endpgm
        poll: global_load_dword v4, v9, s[4:5] offset:1024 sc0 sc1 | {AWAIT} | v_cmp_ne_u32 vcc, 0, v4
        s_cbranch_{poll} poll | global_load_dword v3, v1, s[4:5] | end:"""
    assert rules(body, grid=grid, block=64) == expected


@pytest.mark.parametrize(("bits", "expected"), [("glc dlc", set()), ("glc", {MEMORY})])
def test_on_gfx10_a_flag_must_be_read_past_both_caches(bits, expected):
    body = f"""s_cmp_eq_u32 s2, 0 | s_cbranch_scc1 poll
        {STORE} | s_waitcnt_vscnt null, 0 | global_store_dword v9, v9, s[4:5] offset:1024 | s_endpgm
        poll: global_load_dword v4, v9, s[4:5] offset:1024 {bits} | {AWAIT} | v_cmp_ne_u32 vcc_lo, 0, v4
        s_cbranch_vccnz poll | global_load_dword v3, v1, s[4:5]"""
    assert rules(body, "gfx1030", grid=2, block=32) == expected


@pytest.mark.parametrize(("last", "expected"), [(299, set()), (298, {MEMORY})])
def test_the_last_workgroup_to_count_may_read_all(last, expected):
    body = f"""v_lshlrev_b32_e64 v4, 2, s2 | v_mov_b32 v5, 1 | s_mov_b64 exec, 1
        global_store_dword v4, v5, s[4:5] offset:4 | {AWAIT} | global_atomic_add v6, v9, v5, s[4:5] sc0 | {AWAIT}
        v_cmp_eq_u32 vcc, {last}, v6 | s_cbranch_vccz end | s_mov_b64 exec, -1
        global_load_dword v3, v1, s[4:5] offset:4 | global_load_dword v3, v1, s[4:5] offset:948 | end:"""
    assert rules(body, grid=300, block=64) == expected


def test_a_reader_in_another_workgroup_is_remembered_past_a_barrier():
    body = f"{LOAD} | {AWAIT} | s_barrier | s_cmp_eq_u32 s2, 1 | s_cbranch_scc0 end | {STORE} | end:"
    assert (rules(body, grid=2), rules(body.replace("s2, 1", "s2, 0"))) == ({MEMORY}, set())
