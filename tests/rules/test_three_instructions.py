"""The hazards that take three instructions keep to the paths that can be taken, however long, and hide nothing."""

import pytest
from support import lines

import wavesmith

GUARDED = "s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 a | {} | a: | s_cmp_eq_u32 s8, 0 | s_cbranch_scc{} b | {} | b: | {}"
SPLIT = "v_mov_b32 v0, 0 | s_mov_b64 exec, -1 | v_mov_b32 v1, 0"
FAR = ".rept 300 | s_nop 0 | .endr"


def found(text, rule):
    target, wave = ("gfx1200", 32) if rule == "sgpr-reuse" else ("gfx1100", 64)
    findings = wavesmith.check(lines(text + " | s_endpgm"), target, wave=wave)
    return [one.line for one in findings if one.rule == f"hazard/{rule}"]


@pytest.mark.parametrize(
    ("rule", "first", "second"),
    [
        ("sgpr-reuse", "v_mov_b32 v0, s2", "s_mov_b32 s2, 0 | s_mov_b32 s4, s2"),
        ("sgpr-reuse", "v_mov_b32 v0, s2 | s_mov_b32 s2, 0", "s_mov_b32 s4, s2"),
        ("mask-write", "v_cndmask_b32 v0, v1, v2, s[2:3]", "s_mov_b64 s[2:3], 0 | s_mov_b32 s4, s2"),
        ("partial-forwarding", SPLIT, "v_add_f32 v2, v0, v1"),
        ("partial-forwarding", "v_mov_b32 v0, 0", "s_mov_b64 exec, -1 | v_mov_b32 v1, 0 | v_add_f32 v2, v0, v1"),
    ],
)
def test_a_repeated_guard_keeps_the_two_ends_apart(rule, first, second):
    assert not found(GUARDED.format(first, 0, second, "s_nop 0"), rule)
    assert len(found(GUARDED.format(first, 1, second, "s_nop 0"), rule)) == 1


def test_no_length_of_path_changes_a_verdict():
    assert found(f"{SPLIT} | {FAR} | v_add_f32 v2, v0, v1", "partial-forwarding") == [7]
    rewrite = f"v_cndmask_b32 v0, v1, v2, s[2:3] | s_mov_b64 s[2:3], 0 | {FAR}"
    assert not found(f"{rewrite} | s_waitcnt_depctr depctr_sa_sdst(0) | s_mov_b32 s4, s2", "mask-write")
    assert found(f"{rewrite} | s_mov_b32 s4, s2", "mask-write")


def test_each_early_use_is_a_finding_and_one_wait_mends_them():
    text = f"v_mov_b32 v0, s2 | s_mov_b32 s2, 0 | s_mov_b32 s3, 0 | {FAR} | s_cbranch_scc1 a | a:"
    text += " | s_mov_b32 s4, s2 | s_mov_b32 s5, s2 | s_mov_b32 s6, s3"
    assert found(text, "sgpr-reuse") == [9, 10, 11]
    assert [one.producer.line for one in wavesmith.check(lines(text + " | s_endpgm"), "gfx1200")] == [2, 2, 3]
    assert wavesmith.fix(lines(text + " | s_endpgm"), "gfx1200").count("s_wait_alu") == 1
