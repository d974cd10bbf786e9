"""A repair goes before a loop or a macro's use where that is cheaper than in the body."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import instructions_of, lines, run

import wavesmith

MFMA = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0"
READ = "v_accvgpr_read_b32 v4, a0"
GET = f".macro get | {READ} | .endm"
LOADS = " | ".join(f"ds_read_b32 v{n}, v8" for n in range(3))
STEP = r".macro step n | v_add_f32 v20, v20, v\n | .endm"
# A line that starts with + is one that `fix` inserts.
REPAIRS = {
    "before .irp": rf"{MFMA} | +s_nop 6 | .irp n, 0,1,2,3 | v_accvgpr_read_b32 v1\n, a\n | .endr",
    "before .rept": f"{MFMA} | +s_nop 6 | .rept 3 | {READ} | .endr",
    "before nested loops": f"{MFMA} | +s_nop 6 | .rept 2 | .rept 2 | {READ} | .endr | .endr",
    "between nested loops": f".rept 2 | {MFMA} | +s_nop 6 | .rept 2 | {READ} | .endr | .endr",
    "before the one early use": f"{GET} | get | {MFMA} | +s_nop 6 | get | get",
    "before an inner use": f"{GET} | .macro both | {MFMA} | +s_nop 6 | get | get | .endm | both | both",
    "before an outer use": f"{GET} | .macro outer | get | .endm | outer | {MFMA} | +s_nop 6 | outer",
    "in a body that always needs it": f".macro get | +s_nop 6 | {READ} | .endm | {MFMA} | get | {MFMA} | get",
    "in a body that holds both ends": f".rept 2 | {MFMA} | +s_nop 6 | {READ} | .endr",
    "counts down": f"{STEP} | {LOADS} | " + " | ".join(f"+s_waitcnt lgkmcnt({2 - n}) | step {n}" for n in range(3)),
    "one wait before a loop": "ds_read_b32 v0, v8 | +s_waitcnt lgkmcnt(0) | .rept 3 | v_mov_b32 v1, v0 | .endr",
    "no second wait for a use that has one": (
        f"{STEP} | {LOADS} | s_waitcnt lgkmcnt(0) | step 2 | {LOADS} | +s_waitcnt lgkmcnt(0) | step 2"
    ),
    "after a label that a branch enters": (
        f"{MFMA} | s_branch 1f | .macro get | 1: | +s_nop 5 | {READ} | .endm | get | s_endpgm"
    ),
}


@pytest.mark.parametrize("marked", REPAIRS.values(), ids=REPAIRS)
def test_place(marked):
    source = "".join(line for line in lines(marked).splitlines(keepends=True) if line[0] != "+")
    assert wavesmith.fix(source, "gfx942") == lines(marked).replace("\n+", "\n")


def test_an_included_body_is_mended_at_the_use_that_needs_it(tmp_path):
    (tmp_path / "get.inc").write_text(lines(READ))
    source = f'.include "get.inc" | {MFMA} | %s.include "get.inc"'
    assert wavesmith.fix(lines(source % ""), "gfx942", include=[tmp_path]) == lines(source % "s_nop 6 | ")


@pytest.mark.parametrize("files", [["012"], ["210"], ["0", "2", "1"]], ids=str)
def test_a_group_advises_the_wait_of_its_worst_use(tmp_path, files):
    for uses in files:
        (tmp_path / f"{uses}.s").write_text(lines(" | ".join([STEP, LOADS, *(f"step {n}" for n in uses)])))
    report = run("check", "--target", "gfx942", *(f"{uses}.s" for uses in files), cwd=tmp_path).stdout
    assert report.count("fix: insert") == report.count("fix: insert `s_waitcnt lgkmcnt(0)` before line 2") == 1


FORMS = [
    "v_mfma_f32_16x16x16_f16 a[0:3], v[10:11], v[12:13], 0",
    "v_accvgpr_read_b32 v{0}, a{1}",
    "v_exp_f32 v{0}, v{1}",
    "v_add_f32 v{0}, v{1}, v{1}",
    "ds_read_b32 v{0}, v9",
    "global_load_dword v{0}, v9, s[0:1]",
    "s_nop 1",
    "s_waitcnt lgkmcnt(1)",
]


def bodies(macros):
    statements = st.builds(str.format, st.sampled_from(FORMS + macros), st.integers(0, 3), st.integers(0, 3))
    plain = st.lists(statements, min_size=1, max_size=3).map(" | ".join)
    return st.lists(statements | plain.map(".rept 2 | {} | .endr".format), min_size=2, max_size=4).map(" | ".join)


SOURCES = st.builds(
    ".macro inner | {} | .endm | .macro outer | {} | .endm | top: | {} | outer | {} | {}s_endpgm".format,
    bodies([]),
    bodies(["inner"] * 3),
    *[bodies(["inner", "outer"] * 2)] * 2,
    st.sampled_from(["", "s_cbranch_scc1 top | "]),
).map(lines)


@settings(max_examples=60)
@given(SOURCES)
def test_nested_bodies_are_mended_with_padding_and_waits_alone(source):
    def work(text):
        return [str(one) for one in instructions_of(text, "gfx942") if not one.opcode.name.startswith("s_")]

    mended = wavesmith.fix(source, "gfx942", strict=True)
    assert wavesmith.check(mended, "gfx942") == []
    assert work(mended) == work(source)
