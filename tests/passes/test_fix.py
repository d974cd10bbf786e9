"""`fix` adds the least that is enough, and leaves the rest of the text as it is."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CDNA, TARGETS, instructions_of, lines, run

import wavesmith

MFMA = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0"
READ = "v_accvgpr_read_b32 v4, a0"
LOADS = "ds_read_b32 v0, v8 | ds_read_b32 v1, v8"
REPAIRS = {
    "pads": (f"{MFMA} |   {READ} ; why", f"{MFMA} |   s_nop 6 |   {READ} ; why"),
    "widens a nop": (f"{MFMA} | s_nop 1 ; mine | {READ}", f"{MFMA} | s_nop 6 ; mine | {READ}"),
    "waits no more than it must": (f"{LOADS} | v_mov_b32 v2, v0", f"{LOADS} | s_waitcnt lgkmcnt(1) | v_mov_b32 v2, v0"),
    "tightens a wait": (
        f"{LOADS} | s_waitcnt vmcnt(3) | v_mov_b32 v2, v1",
        f"{LOADS} | s_waitcnt vmcnt(3) lgkmcnt(0) | v_mov_b32 v2, v1",
    ),
    "slows only the short arm": (
        f"s_cbranch_scc1 join | {MFMA} | join: | {READ}",
        f"s_cbranch_scc1 join | {MFMA} | s_nop 6 | join: | {READ}",
    ),
    "keeps a numeric branch": (
        f"s_cbranch_scc1 3 | {LOADS.split(' | ')[0]} | v_mov_b32 v2, v0 | s_endpgm",
        f"s_cbranch_scc1 4 | {LOADS.split(' | ')[0]} | s_waitcnt lgkmcnt(0) | v_mov_b32 v2, v0 | s_endpgm",
    ),
    "leaves what is silenced": (f"{MFMA} | {READ} ; wavesmith: ignore[hazard/mfma-result-read]",) * 2,
    "leaves warnings": ("v_cmp_eq_u32 vcc, v0, v1 | v_cndmask_b32 v2, v3, v4, vcc",) * 2,
}


@pytest.mark.parametrize(("before", "after"), REPAIRS.values(), ids=REPAIRS)
def test_repair(before, after):
    assert wavesmith.fix(lines(before), "gfx942") == lines(after)


def test_line_ends_stay():
    assert wavesmith.fix(f"{MFMA}\r\n\t{READ}\r\n", "gfx942") == f"{MFMA}\r\n\ts_nop 6\r\n\t{READ}\r\n"


def test_a_delay_keeps_pointing_at_its_instruction():
    source = lines(
        "ds_load_b32 v0, v8 | v_mov_b32 v1, 0 | s_delay_alu instid0(VALU_DEP_1) | v_mov_b32 v2, v1 | v_mov_b32 v3, v0"
        " | v_mov_b32 v4, v3"
    ).replace("(VALU_DEP_1)", "(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)")
    assert "instskip(SKIP_2)" in wavesmith.fix(source, "gfx1200")


def test_no_wait_lands_inside_a_clause():
    source = lines("s_clause 1 | global_load_b64 v[0:1], v[8:9], off | global_load_b32 v2, v[0:1], off")
    mended = wavesmith.fix(source, "gfx1200")
    assert "s_wait_loadcnt" in mended
    assert "s_clause 1" not in mended.replace("0x", "")


CDNA_FORMS = [
    "v_mfma_f32_16x16x16f16 v[{q}:{q}+3], v[{p}:{p}+1], v[{p}:{p}+1], v[{q}:{q}+3]",
    "v_mov_b32_dpp v{a}, v{b} row_shr:1",
    "global_load_dword v{a}, v{b}, s[0:1]",
    "global_store_dwordx4 v{a}, v[{q}:{q}+3], s[0:1]",
    "ds_read_b32 v{a}, v{b}",
    "s_waitcnt vmcnt(1)",
]
RDNA_FORMS = [
    "global_load_dword v{a}, v{b}, s[0:1]",
    "ds_read_b32 v{a}, v{b}",
    "ds_write_b32 v{a}, v{b}",
    "s_mov_b32 s{s}, s1",
]
COMMON_FORMS = [
    "v_exp_f32 v{a}, v{b}",
    "v_add_f32 v{a}, s{s}, v{b}",
    "v_readfirstlane_b32 s{s}, v{b}",
    "s_load_dword s{s}, s[4:5], 0",
    "s_nop 0",
]
WMMA = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[8:15], v[0:7]"
EXPERT = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2"


@st.composite
def programs(draw, target):
    """Their branches may count words, so that moving code has to mend them."""
    forms = COMMON_FORMS + (CDNA_FORMS if target in CDNA else RDNA_FORMS) + [WMMA, EXPERT] * (target == "gfx1250")
    forms += ["s_cbranch_scc1 l{goal}", "s_cbranch_vccz l{goal}", "s_branch l{goal}"]
    fields = st.tuples(st.sampled_from(forms), *(st.integers(0, most) for most in (11, 11, 2, 30)))
    statements = [
        f"l{number}: {form.format(a=a, b=b, s=s, p=b & 6, q=a & 12, goal=goal)}"
        for number, (form, a, b, s, goal) in enumerate(draw(st.lists(fields, min_size=30, max_size=30)))
    ]
    labelled = "\n".join([*statements, "l30: s_endpgm\n"])
    return labelled if draw(st.booleans()) else "".join(f"{one}\n" for one in instructions_of(labelled, target))


def outline(source, target):
    """All but padding and waits, with each branch's goal as the number of such instructions before it."""
    kept, numbers, address = [], {}, 0
    for one in instructions_of(source, target):
        numbers[address] = len(kept)
        address += one.size
        if not one.opcode.name.startswith(("s_nop", "v_nop", "s_wait")):
            kept.append(str(one) if one.branch_offset is None else (one.opcode.name, address + one.branch_offset))
    return [one if isinstance(one, str) else (one[0], numbers[one[1]]) for one in kept]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("strict", [False, True])
def test_random_programs_converge_and_keep_their_shape(target, strict):
    changed = []

    @settings(max_examples=20)
    @given(programs(target))
    def converges(source):
        mended = wavesmith.fix(source, target, strict)
        assert [one.rule for one in wavesmith.check(mended, target) if strict or one.severity == "error"] == []
        assert wavesmith.fix(mended, target, strict) == mended
        assert outline(mended, target) == outline(source, target)
        changed.append(mended != source)

    converges()
    assert sum(changed) >= 5


def test_a_symbol_as_a_branch_offset_counts_words():
    source = lines("N = 2 | s_cbranch_scc0 N | v_exp_f32 v1, v0 | v_add_f32 v2, v1, v1 | s_endpgm")
    assert wavesmith.fix(source, "gfx942").splitlines()[1:4] == ["s_cbranch_scc0 N+1", "v_exp_f32 v1, v0", "s_nop 0"]


PREFETCH = "buffer_load_dword v8, s[0:3], 0 offen lds"


@pytest.mark.parametrize("use", ["ds_read_b32 v0, v9", "s_barrier | s_waitcnt vmcnt(0) | ds_read_b32 v0, v9"])
def test_strict_leaves_a_prefetch_in_flight_and_says_so(use):
    source = lines(f"{PREFETCH} | {use} | s_endpgm")
    result = run("fix", "--strict", "--target", "gfx942", "-", stdin=source)
    assert (result.returncode, result.stdout) == (1, source)
    assert "1 finding, since the wait could drain a prefetch" in result.stderr


def test_a_warning_that_is_left_does_not_stand_in_for_an_error():
    source = f"global_load_dword v1, v8, s[0:1] | s_nop 0 | {PREFETCH} | ds_read_b32 v0, v9 | %sv_mov_b32 v2, v1"
    assert wavesmith.fix(lines(source % ""), "gfx942", strict=True) == lines(source % "s_waitcnt vmcnt(1) | ")


def test_two_faults_that_need_the_same_wait_get_it_once():
    arrive, wait = "ds_atomic_async_barrier_arrive_b64 v1", "s_wait_alu depctr_vm_vsrc(0)"
    mended = wavesmith.fix(lines(f"{wait} | {arrive} | {arrive} | {wait}"), "gfx1250", strict=True)
    assert mended == lines(f"{wait} | {arrive} | {wait} | {arrive} | {wait}")


def test_a_symbolic_wait_that_is_enough_is_not_repeated():
    source = "N = 0 | flat_load_dword v1, v[8:9] | s_waitcnt vmcnt(N) | %sv_mov_b32 v2, v1"
    assert wavesmith.fix(lines(source % ""), "gfx942", strict=True) == lines(source % "s_waitcnt lgkmcnt(0) | ")


def test_it_says_when_it_stops_before_converging(tmp_path):
    """Waits and padding take a round each."""
    (tmp_path / "k.s").write_text(lines(f"{LOADS} | {MFMA} | {READ}"))
    script = "from wavesmith.passes import fix; fix._MOST_ROUNDS = 1; from wavesmith.cli import main; exit(main())"
    command = [sys.executable, "-c", script, "fix", "--target", "gfx942", tmp_path / "k.s"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert "stopped before the repairs converged" in result.stderr
    assert "split it" not in result.stderr
