"""A launch reports the waits and hazards that lie on some wave's own path, and no others."""

import random

import numpy as np
import pytest
from machine.launching import kernel

import wavesmith
from wavesmith.isa.targets import target_named
from wavesmith.rules.launches import taken
from wavesmith.rules.launches.taken.verdicts import rules_for

READ = "wait/read-before-load"
# s[4:5] is an array, s6 and s7 are numbers from the caller, and s2 is the workgroup.
START = "s_load_dwordx4 s[4:7], s[0:1], 0 | v_mov_b32 v1, 0 | v_mov_b32 v2, 0 | s_waitcnt lgkmcnt(0)"
START_12 = "s_load_b128 s[4:7], s[0:1], 0 | v_mov_b32 v1, 0 | v_mov_b32 v2, 0 | s_wait_kmcnt 0"
LOAD, WAIT, USE = "global_load_dword v2, v1, s[4:5]", "s_waitcnt vmcnt(0)", "v_mov_b32 v3, v2"


def source_of(body, target):
    start = START_12 if target.startswith("gfx12") else START
    return kernel(f"{start} | {body}", target, group_segment_fixed_size=256, next_free_vgpr=256)


def found(body, s6=0, s7=0, target="gfx942", grid=1, **options):
    arguments = {0: np.zeros(64, np.uint32), 8: np.uint32(s6), 12: np.uint32(s7)}
    result = wavesmith.run(source_of(body, target), arguments, grid=grid, block=32, **options)
    return [one for one in result.findings if not one.rule.startswith("run/")]


def rules(*arguments, **options):
    return [one.rule for one in found(*arguments, **options)]


def skipping(register, body, label):
    return f"s_cmp_eq_u32 {register}, 0 | s_cbranch_scc1 {label} | {body} | {label}: s_nop 0"


def test_an_argument_settles_a_static_finding():
    body = f"{LOAD} | {skipping('s6', WAIT, 'on')} | {USE}"
    (static,) = [one for one in wavesmith.check(source_of(body, "gfx942")) if one.rule == READ]
    assert not found(body, 1)
    (own,) = found(body, 0)
    for field in ("rule", "severity", "line", "message", "producer", "registers", "needed", "path", "remedy"):
        assert getattr(own, field) == getattr(static, field)


def test_the_edges_of_two_waves_make_no_path():
    assert not found(f"{skipping('s2', LOAD, 'one')} | {skipping('s2', WAIT, 'two')} | {USE}", grid=2)


@pytest.mark.parametrize("kept", [0, 1 << 20])
def test_the_finding_names_a_wave_that_took_the_path_and_counts_all(kept, monkeypatch):
    monkeypatch.setattr(taken, "_MOST_KEPT", kept)
    (one,) = found(f"{LOAD} | s_cmp_lt_u32 s2, 5 | s_cbranch_scc0 on | {WAIT} | on: {USE}", grid=300)
    assert (one.occurrence.workgroup, one.occurrence.wave, one.times) == ((5, 0, 0), 0, 295)


@pytest.mark.parametrize(("trips", "times"), [(1, []), (2, [1]), (3000, [2999])])
def test_a_fault_round_a_loop_needs_a_second_trip(trips, times):
    body = f"top: {USE} | {WAIT} | {LOAD} | s_sub_u32 s6, s6, 1 | s_cmp_lg_u32 s6, 0 | s_cbranch_scc1 top"
    assert [one.times for one in found(body, trips)] == times


@pytest.mark.parametrize(("trips", "expected"), [(9, [READ]), (10, [])])
def test_the_trips_of_a_loop_count_towards_a_wait(trips, expected):
    loop = "top: global_load_dword v9, v1, s[4:5] | s_sub_u32 s6, s6, 1 | s_cmp_lg_u32 s6, 0 | s_cbranch_scc1 top"
    assert rules(f"{LOAD} | {loop} | s_waitcnt vmcnt(10) | {USE}", trips) == expected


@pytest.mark.parametrize(("offset", "expected"), [(8, []), (12, [READ])])
def test_a_jump_goes_where_an_argument_says(offset, expected):
    assert (
        rules(f"{LOAD} | s_getpc_b64 s[8:9] | s_add_u32 s8, s8, s6 | s_setpc_b64 s[8:9] | {WAIT} | {USE}", offset)
        == expected
    )


def test_a_function_returns_to_its_own_caller():
    call = "s_call_b64 s[30:31], f"
    assert not found(f"{call} | {USE} | {LOAD} | {call} | s_endpgm | f: s_setpc_b64 s[30:31]")
    assert rules(f"{LOAD} | {call} | {USE} | s_endpgm | f: s_setpc_b64 s[30:31]") == [READ]


@pytest.mark.parametrize(("pads", "expected"), [(0, [3]), (1, [])])
def test_a_hazard_has_the_distance_of_the_taken_path(pads, expected):
    body = "s_cmp_eq_u32 s6, 0 | v_readfirstlane_b32 s8, v1 | s_cbranch_scc1 on | s_nop 0 | on: s_nop 1"
    assert [one.found for one in found(f"{body} | v_readlane_b32 s9, v1, s8", pads)] == expected


@pytest.mark.parametrize(("aperture", "expected"), [("", []), ("s_mov_b64 s[4:5], src_shared_base", [READ])])
def test_the_address_settles_a_flat_load(aperture, expected):
    assert rules(f"{aperture} | v_mov_b64 v[4:5], s[4:5] | flat_load_dword v2, v[4:5] | {WAIT} | {USE}") == expected


@pytest.mark.parametrize(("switches", "expected"), [(0, [READ]), (1, [])])
def test_registers_are_those_of_the_real_banks(switches, expected):
    body = f"global_load_b32 v2, v1, s[4:5] | {skipping('s6', 's_set_vgpr_msb 1', 'on')} | {USE}"
    assert rules(body, switches, target="gfx1250") == expected


@pytest.mark.parametrize(("mode", "expected"), [(0, []), (2, ["wait/unfinished-valu"])])
def test_an_argument_may_set_expert_mode(mode, expected):
    body = "s_setreg_b32 hwreg(26, 0, 2), s6 | v_mov_b32 v4, 0 | global_load_b32 v2, v4, s[4:5]"
    assert rules(body, mode, target="gfx1200") == expected


def test_a_producer_that_is_reached_in_two_ways_makes_one_finding():
    product = "v_mfma_f32_4x4x1_16b_f32 v[4:7], v1, v1, v[4:7]"
    assert len(found(f"{skipping('s2', 's_nop 0', 'on')} | {product} | s_branch 0 | v_mov_b32 v5, v4", grid=2)) == 1


def test_only_the_wave_whose_flat_load_reached_lds_is_at_fault():
    choose = "s_cmp_eq_u32 s2, 2 | s_cselect_b64 exec, 1, 0 | v_mov_b64 v[4:5], s[8:9] | s_mov_b64 exec, 7"
    body = f"s_mov_b64 s[8:9], src_shared_base | v_mov_b64 v[4:5], s[4:5] | {choose} | flat_load_dword v2, v[4:5]"
    (one,) = found(f"{body} | {WAIT} | {USE}", grid=4)
    assert (one.rule, one.occurrence.workgroup, one.times) == (READ, (2, 0, 0), 1)


def test_a_launch_that_is_stopped_still_reports():
    assert rules(f"{LOAD} | {USE} | s_nop 0 | s_nop 0", limit=7) == [READ]
    assert not rules(f"{LOAD} | {USE}", limit=5)


def test_a_load_to_lds_that_is_seen_to_be_overtaken_is_an_error():
    (one,) = found("s_mov_b32 m0, 0 | s_nop 0 | global_load_lds_dword v1, s[4:5] | ds_read_b32 v3, v1")
    assert (one.rule, one.severity) == ("wait/lds-read-before-load", "error")


_COMMON = "v_mov_b32 v{a}, v{b} | v_readfirstlane_b32 s1{a}, v{b} | v_add_f32 v{a}, s1{b}, v{b} | v_exp_f32 v{a}, v{b}"
_COMMON += " | s_mov_b32 s1{a}, s1{b} | s_nop {n} | v_readlane_b32 s1{a}, v{b}, s1{b}"
_JOINT = "global_load_dword v{a}, v1, s[4:5] | ds_read_b32 v{a}, v1 | s_waitcnt vmcnt({n}) | s_waitcnt lgkmcnt({n})"
_SPLIT = "global_load_b32 v{a}, v1, s[4:5] | ds_load_b32 v{a}, v1 | s_wait_loadcnt {n} | s_wait_dscnt {n}"
_FORMS = {
    "gfx942": f"{_JOINT} | v_mfma_f32_4x4x1_16b_f32 v[4:7], v{{a}}, v{{b}}, v[4:7]",
    "gfx1100": _JOINT,
    "gfx1200": f"{_SPLIT} | s_wait_alu 0",
    "gfx1250": f"{_SPLIT} | s_set_vgpr_msb 64 | s_set_vgpr_msb 0 | v_exp_f32 v2, v{{b}}",
}


@pytest.mark.parametrize("target", _FORMS)
def test_a_launch_finds_what_the_static_check_finds_in_its_traces_written_out(target):
    """Bits of the workgroup's number and the trip choose the branches. A comment tells the copies of a line."""
    chosen, forms, seen = random.Random(target), f"{_COMMON} | {_FORMS[target]}".split(" | "), set()
    group = "ttmp9" if target.startswith("gfx12") else "s2"

    def places(findings):
        own = [one for one in findings if one.rule in rules_for(target_named(target))]
        return {(one.rule.replace("write-before", "read-before"), one.source.split(";")[-1]) for one in own}

    for _ in range(8):
        trips, head = chosen.randint(1, 3), f"s_mov_b32 s20, {group} | s_mov_b32 s21, 0"
        code = [
            chosen.choice(forms).format(a=chosen.randint(2, 5), b=chosen.randint(2, 5), n=chosen.randint(0, 2))
            + f" ;{at}"
            for at in range(15)
        ]
        parts = [(chosen.randint(0, 2), code[at], " | ".join(code[at + 1 : at + 3])) for at in range(0, 15, 3)]
        count = "s_add_u32 s20, s20, 3 | s_add_u32 s21, s21, 1 | s_cmp_lt_u32 s21, " + str(trips)
        loop = [
            f"{kept} | s_bitcmp1_b32 s20, {bit} | s_cbranch_scc1 on{at} | {rest} | on{at}:"
            for at, (bit, kept, rest) in enumerate(parts)
        ]
        expected = set()
        for number in range(3):
            trace = [head]
            for bits in range(number, number + 3 * trips, 3):
                for bit, kept, rest in parts:
                    trace += [kept, f"s_bitcmp1_b32 s20, {bit} | s_branch 0", *[rest] * (~bits >> bit & 1)]
                trace += [count, "s_branch 0"]
            expected |= places(wavesmith.check(source_of(" | ".join(trace), target)))
        body = " | ".join([head, "top:", *loop, count, "s_cbranch_scc1 top"])
        assert places(found(body, target=target, grid=3)) == expected, body
        seen |= {rule.partition("/")[0] for rule, _ in expected}
    assert seen == {"wait", "hazard"}
