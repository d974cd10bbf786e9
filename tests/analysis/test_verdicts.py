"""Right code that only its values show to be right, each with a twin in which one value is changed."""

import pytest
from support import lines

import wavesmith

LOAD, WAIT, USE = "ds_read_b32 v1, v0", "s_waitcnt lgkmcnt(0)", "v_mov_b32 v2, v1"
MFMA = "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], 0"


def unless(test, body, label):
    return f"{test} | s_cbranch_scc1 {label} | {body} | {label}:"


def guards(count, changed):
    loads = [unless(f"s_bitcmp0_b32 s4, {at}", f"s_load_dword s{20 + at}, s[0:1], 0", f"p{at}") for at in range(count)]
    waits = [unless(f"s_bitcmp0_b32 s4, {at or changed}", WAIT, f"q{at}") for at in range(count)]
    return " | ".join([*loads, *waits, "v_mov_b32 v2, s20"])


# The source, and the words that make it right and wrong.
CASES = {
    "a constant, however it is set": (
        f"s_movk_i32 s4, {{}} | {LOAD} | {unless('s_cmpk_eq_u32 s4, 7', WAIT, 'a')} | {USE}", 6, 7,
    ),
    "a guard that is repeated with an offset": (
        f"{unless('s_cmp_lt_i32 s4, 5', LOAD, 'a')} | s_add_i32 s5, s4, -5 | "
        f"{unless('s_cmp_lt_i32 s5, {}', WAIT, 'b')} | {USE}",
        0, 1,
    ),
    "two registers compared twice": (
        f"{unless('s_cmp_lt_u32 s4, s5', LOAD, 'a')} | {unless('s_cmp_{}_u32 s5, s4', WAIT, 'b')} | {USE}", "gt", "ge",
    ),
    "thirty guards at once": (guards(30, "{}"), 0, 31),
    "nested guards": (
        f"{LOAD} | s_cmp_eq_u32 s4, 0 | s_cbranch_scc1 a | {unless('s_cmp_eq_u32 s5, 0', WAIT, 'a')} | "
        f"s_cmp_eq_u32 s4, 0 | s_cbranch_scc1 b | {unless('s_cmp_eq_u32 {}, 0', USE, 'b')}", "s5", "s6",
    ),
    "a flag that an earlier branch set": (
        f"s_mov_b32 s5, 0 | {unless('s_cmp_eq_u32 s4, 0', 's_mov_b32 s5, {}', 'a')} | "
        f"{unless('s_cmp_eq_u32 s4, 0', LOAD, 'b')} | {unless('s_cmp_eq_u32 s5, 0', WAIT, 'c')} | {USE}", 1, 0,
    ),
    "a condition kept as a lane mask": (
        f"s_cmp_eq_u32 s4, 0 | s_cselect_b64 s[6:7], -1, 0 | s_cbranch_scc1 a | {LOAD} | a: | "
        f"s_and_b64 vcc, exec, s[6:7] | s_cbranch_vcc{{}} b | {WAIT} | b: | {USE}", "nz", "z",
    ),
    "a value parked in a lane": (
        f"{unless('s_cmp_eq_u32 s4, 0', LOAD, 'a')} | v_writelane_b32 v9, s4, 3 | s_nop 4 | "
        f"v_readlane_b32 s5, v9, {{}} | "
        f"{unless('s_cmp_eq_u32 s5, 0', WAIT, 'b')} | {USE}", 3, 4,
    ),
    "exhaustive cases": (
        f"s_lshr_b32 s4, s4, {{}} | {LOAD} | {unless('s_cmp_lg_u32 s4, 0', WAIT, 'a')} | "
        f"{unless('s_cmp_lg_u32 s4, 1', WAIT, 'b')} | {USE}", 31, 30,
    ),
    "a role that is fixed before a loop": (
        f"top: | {unless('s_cmp_lt_u32 s4, 4', USE, 'a')} | {unless('s_cmp_ge_u32 s4, {}', LOAD, 'b')} | "
        "s_sub_u32 s5, s5, 1 | s_cbranch_scc0 top", 4, 5,
    ),
    "a stage that goes round": (
        f"s_mov_b32 s4, 0 | top: | {unless('s_cmp_lg_u32 s4, 0', LOAD, 'a')} | "
        f"{unless('s_cmp_lg_u32 s4, {}', WAIT, 'b')} | "
        f"{unless('s_cmp_lg_u32 s4, 2', USE, 'c')} | s_add_u32 s4, s4, 1 | "
        f"{unless('s_cmp_lt_u32 s4, 3', 's_mov_b32 s4, 0', 'd')} | "
        "s_sub_u32 s5, s5, 1 | s_cbranch_scc0 top", 1, 3,
    ),
    "the parity of a count that runs down": (
        f"s_mov_b32 s5, s4 | top: | {LOAD} | s_sub_u32 s5, s5, 1 | s_cmp_eq_u32 s5, 0 | s_cbranch_scc1 out | {WAIT} | "
        f"s_sub_u32 s5, s5, 1 | s_cmp_eq_u32 s5, 0 | s_cbranch_scc0 top | out: | "
        f"{unless('s_bitcmp{}_b32 s4, 0', USE, 'a')}",
        1, 0,
    ),
    "the parity of the tiles below a limit": (
        f"s_mov_b32 s5, 0 | s_max_i32 s4, s4, 1 | top: | {LOAD} | s_addk_i32 s5, 32 | s_cmp_lt_i32 s5, s4 | "
        f"s_cbranch_scc0 out | "
        f"{WAIT} | s_addk_i32 s5, 32 | s_cmp_lt_i32 s5, s4 | s_cbranch_scc1 top | out: | s_add_u32 s6, s4, {{}} | "
        f"{unless('s_bitcmp1_b32 s6, 5', USE, 'a')}", 31, 30,
    ),
    "a hazard behind a repeated guard": (
        f"{unless('s_cmp_eq_u32 s4, 0', MFMA, 'a')} | "
        f"{unless('s_cmp_lg_u32 {}, 0', 'v_mov_b32 v2, v8', 'b')}", "s4", "s5",
    ),
    "a hazard in code that cannot run": (
        f"s_mov_b32 s4, {{}} | {unless('s_cmp_eq_u32 s4, 0', MFMA + ' | v_mov_b32 v2, v8', 'a')}", 0, 1,
    ),
    "a flag that a function keeps": (
        f"{unless('s_cmp_eq_u32 s4, 0', LOAD, 'a')} | s_call_b64 s[30:31], f | "
        f"{unless('s_cmp_eq_u32 s4, 0', WAIT, 'b')} | "
        f"{USE} | s_endpgm | f: | s_mov_b32 {{}}, 0 | s_setpc_b64 s[30:31]", "s5", "s4",
    ),
    "an argument that makes a function wait": (
        f"{LOAD} | s_mov_b32 s4, 0 | s_call_b64 s[30:31], f | {WAIT} | {LOAD} | s_mov_b32 s4, {{}} | "
        f"s_call_b64 s[30:31], f | {USE} | s_endpgm | f: | {unless('s_cmp_eq_u32 s4, 0', WAIT, 'a')} | "
        "s_setpc_b64 s[30:31]", 1, 0,
    ),
    "a function that returns to its own caller": (
        f"{LOAD} | s_call_b64 s[30:31], f | {{}} | s_call_b64 s[30:31], f | {USE} | s_endpgm | f: | "
        f"s_setpc_b64 s[30:31]",
        WAIT, "s_nop 0",
    ),
}  # fmt: skip


def check(source, target="gfx942", **options):
    return wavesmith.check(lines(source + " | s_endpgm"), target, ignore=["clause-replay-if-xnack"], **options)


@pytest.mark.parametrize(("source", "right", "wrong"), CASES.values(), ids=CASES)
def test_values_rule_out_a_path(source, right, wrong):
    assert check(source.format(right)) == []
    assert {one.severity for one in check(source.format(wrong))} == {"error"}


@pytest.mark.parametrize(("count", "places"), [(11, 0), (12, 12)])
def test_shared_code_jumps_back_only_to_the_user_that_left_its_address(count, places):
    """Each of twelve steps leaves its own load in flight, and uses the one from eleven steps before."""
    steps = [
        f"global_load_dword v{10 + at}, v0, s[0:1] | s_waitcnt vmcnt({count}) | v_mov_b32 v2, v{10 + (at + 1) % 12} | "
        "s_getpc_b64 s[6:7] | s_cbranch_vccz shared"
        for at in range(12)
    ]
    shared = "s_add_u32 s8, s6, 4 | s_addc_u32 s9, s7, 0 | s_setpc_b64 s[8:9]"
    found = check(f"top: | {' | '.join(steps)} | s_branch top | shared: | {shared}", select=["read-before-load"])
    assert len(found) == places


def test_the_bank_mode_follows_the_values():
    source = (
        unless("s_cmp_eq_u32 s4, 0", "s_set_vgpr_msb 1", "a")
        + " | "
        + unless("s_cmp_eq_u32 {}, 0", "s_set_vgpr_msb 0x100", "b")
    )
    rules = [{one.rule for one in check(f"{source.format(name)} | {USE}", "gfx1250")} for name in ("s4", "s5")]
    assert rules == [set(), {"bank/modes-disagree"}]


def test_every_early_use_is_a_finding_and_one_wait_mends_them():
    source = f"top: | {USE} | {LOAD} | {USE} | s_cbranch_scc1 a | {USE} | a: | {USE} | s_cbranch_vccz top"
    assert [one.line for one in check(source)] == [2, 4, 6, 8]
    assert wavesmith.fix(lines(source), "gfx942").count("s_waitcnt") == 1


def test_an_ignored_finding_hides_no_later_one():
    found = check(f"{LOAD} | {USE} ; wavesmith: ignore[read-before-load] | {USE}")
    assert [one.line for one in found] == [3]


def test_reading_and_overwriting_a_result_is_one_finding():
    source = f"{MFMA} | v_add_f32 v9, v8, v8"
    assert [one.rule for one in check(source)] == ["hazard/mfma-result-read"]
    assert [one.rule for one in check(source, select=["mfma-result-overwrite"])] == ["hazard/mfma-result-overwrite"]


@pytest.mark.parametrize("label", ["", "a: | "])
def test_the_matrix_pipe_softens_a_hazard_and_its_ignore_comment_still_holds(label):
    other = MFMA.replace("8:11", "12:15")
    source = f"{MFMA} | {label}{other} | {other} | v_mov_b32 v2, v8{{}} | s_endpgm | s_branch a" + " | a:" * (not label)
    (finding,) = check(source.format(""))
    assert (finding.rule, finding.found, finding.needed) == ("hazard/covered-by-matrix-pipe", 2, 7)
    assert check(source.format(" ; wavesmith: ignore[mfma-result-read]")) == []
