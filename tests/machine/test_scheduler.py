"""Waves that part, meet, wait for each other, or never end."""

import numpy as np
import pytest
from machine.launching import execute, kernel

import wavesmith
from wavesmith import jobs, running
from wavesmith.machine import scheduler
from wavesmith.options import Options

START = "s_load_dwordx2 s[4:5], s[0:1], 0 | v_lshlrev_b32 v1, 2, v0 | s_waitcnt lgkmcnt(0)"


def launched(body, grid=1, block=64, words=256, **options):
    data = np.zeros(words, np.uint32)
    source = kernel(f"{START} | {body}")
    return data, wavesmith.run(source, {0: data}, grid=grid, block=block, sanitize=False, **options)


def test_only_active_lanes_are_written():
    wave = execute("v_cmp_gt_u32 vcc, 5, v0 | s_and_saveexec_b64 s[8:9], vcc | v_add_f32 v1, 1.0, v2", v2=2.0)
    assert wave.v1.view(np.float32).tolist() == [3.0] * 5 + [0.0] * 59
    assert (wave.vcc, wave.exec, wave.s8_9) == (31, 31, 2**64 - 1)


def test_waves_that_loop_for_different_times_meet_again():
    loop = "v_readfirstlane_b32 s8, v0 | again: v_add_u32 v2, 1, v2 | s_sub_u32 s8, s8, 64 | s_cbranch_scc0 again"
    data, result = launched(f"v_mov_b32 v2, 0 | {loop} | global_store_dword v1, v2, s[4:5]", block=200)
    assert data.tolist() == [1] * 64 + [2] * 64 + [3] * 64 + [4] * 8 + [0] * 56
    assert (result.instructions, result.findings) == (4 * 7 + 3 * 10, [])


@pytest.mark.parametrize("grid", [2, 300])
def test_the_first_workgroup_may_wait_for_the_last(grid):
    body = f"""v_mov_b32 v3, 0 | s_cmp_eq_u32 s2, 0 | s_cbranch_scc0 others
        poll: global_load_dword v2, v3, s[4:5] sc0 sc1 | s_waitcnt vmcnt(0) | v_cmp_eq_u32 vcc, 0, v2
        s_cbranch_vccnz poll | global_store_dword v3, v2, s[4:5] offset:4 | s_endpgm
        others: s_cmp_eq_u32 s2, {grid - 1} | s_cbranch_scc0 end
        v_mov_b32 v2, 7 | global_store_dword v3, v2, s[4:5] | end:"""
    data, result = launched(body, grid)
    assert (data[:2].tolist(), result.findings) == ([7, 7], [])


@pytest.mark.parametrize("body", ["again: s_branch again", "again: s_add_u32 s8, s8, 1 | s_branch again"])
def test_a_wave_that_never_ends(body):
    assert [one.rule for one in launched(body, limit=1000)[1].findings] == ["run/step-limit"]


BUSY = "v_add_u32 v2, 1, v2 | s_add_u32 s9, s9, 1"


@pytest.mark.parametrize(
    "loop",
    [
        f"again: {BUSY} | global_store_dword v1, v2, s[4:5] | s_cmp_lt_u32 s8, 9 | s_cbranch_scc1 again",
        f"again: {BUSY} | s_barrier | v_cmp_gt_u32 vcc, 999, v0 | s_cbranch_vccnz again",
        f"again: s_mov_b32 s8, 5 | in: {BUSY} | s_sub_u32 s8, s8, 1 | s_cbranch_scc0 in | s_branch again",
    ],
)
def test_a_loop_whose_test_never_changes_is_told_at_once_whatever_the_grid(loop):
    _, result = launched(f"s_mov_b32 s8, 0 | {loop}", grid=10**6, block=128)
    (finding,) = result.findings
    assert finding.rule == "run/step-limit" and finding.source.endswith("again")
    assert result.instructions < 128 * 20_000


@pytest.mark.parametrize(
    "test",
    [
        "s_lshr_b32 s8, s9, 12 | s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 again",
        "s_cmp_eq_u32 s8, 0 | s_mov_b32 s8, s10 | v_readfirstlane_b32 s10, v3 | v_lshrrev_b32 v3, 12, v2 | "
        "s_cbranch_scc1 again",
        "s_cmp_eq_u32 s9, 4096 | s_cmov_b32 s8, 1 | s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 again",
        "global_atomic_add v3, v1, v4, s[4:5] sc0 | v_lshrrev_b32 v3, 12, v3 | v_cmp_eq_u32 vcc, 0, v3 | "
        "s_cbranch_vccnz again",
        "s_memtime s[10:11] | s_lshr_b32 s10, s10, 14 | s_cbranch_scc0 again",
    ],
)
def test_a_loop_whose_test_changes_late_is_left_to_end(test):
    assert launched(f"v_mov_b32 v4, 1 | again: {BUSY} | {test}")[1].findings == []


def test_one_batch_reaches_the_limit_before_the_others_begin():
    _, result = launched("again: s_add_u32 s8, s8, 2 | s_cmp_lg_u32 s8, 1 | s_cbranch_scc1 again", 10**6, limit=45_000)
    assert ([one.rule for one in result.findings], result.instructions) == (["run/step-limit"], 128 * 45_000)


def test_few_batches_are_resident_however_small_their_waves():
    source = jobs.text_input(kernel("", next_free_vgpr=4, accum_offset=4))
    _, room = scheduler._batches(running.prepare(source, Options(), {}, 10**6, 64))
    assert 304 * 32 <= room * 128 <= 20_000  # no fewer waves than an MI300X holds


def test_the_limit_allows_exactly_so_many_instructions():
    assert [len(launched("s_nop 0", limit=limit)[1].findings) for limit in (4, 5)] == [1, 0]


def test_a_barrier_does_not_wait_for_a_wave_that_has_ended():
    body = "v_readfirstlane_b32 s8, v0 | s_cmp_eq_u32 s8, 64 | s_cbranch_scc1 end | s_barrier | end:"
    assert launched(body, block=192)[1].findings == []


def test_a_wait_with_no_signal_is_a_deadlock():
    (finding,) = wavesmith.run(kernel("s_barrier_wait -1", "gfx1200"), {}, grid=1, block=64).findings
    assert (finding.rule, finding.instruction) == ("run/deadlock", "s_barrier_wait 0xffff")


def test_a_jump_out_of_the_code_is_a_finding():
    (finding,) = launched("s_setpc_b64 s[4:5]")[1].findings
    assert (finding.rule, finding.line) == ("run/out-of-bounds", 6)


def test_an_instruction_out_of_scope_is_named_with_its_line():
    with pytest.raises(wavesmith.Error, match=r":6: cannot run `s_trap 2`: .* out of scope"):
        launched("s_trap 2")
