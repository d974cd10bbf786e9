"""`relax` takes out what no rule needs, and no more."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from machine.launching import kernel
from passes.storing import stores_of
from passes.test_same_results import HAZARDS
from support import TARGETS, lines, run

import wavesmith
from wavesmith.isa.processors import PROCESSORS

A, B = "global_load_dword v1, v[8:9], off", "global_load_dword v2, v[8:9], off"
STORE, DRAIN, USE_A, USE_B = (
    "global_store_dword v[8:9], v0, off",
    "s_waitcnt vmcnt(0)",
    "v_not_b32 v3, v1",
    "v_not_b32 v3, v2",
)
SGPR, READER = "v_readfirstlane_b32 s4, v0", "global_load_dword v1, v2, s[4:5]"
LOAD12, DS12 = "global_load_b32 v1, v[8:9], off", "ds_load_b32 v2, v8"
WIDE_MFMA = "v_mfma_f32_16x16x4f16 v[0:15], v[32:33], v[34:35], v[16:31]"
END = " | s_endpgm"


def relaxed(text, target="gfx942"):
    result = wavesmith.relax(lines(text), target)
    assert wavesmith.relax(result, target) == result
    return " | ".join(line.strip() for line in result.splitlines())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{SGPR} | s_nop 15 | s_nop 15 | {READER}", f"{SGPR} | s_nop 4 | {READER}"),
        (f"{SGPR} | s_nop 0xf ; why | {READER}", f"{SGPR} | s_nop 4 ; why | {READER}"),
        (f"{SGPR} | .long 0xbf80000f | {READER}", f"{SGPR} | .long 0xBF800004 | {READER}"),
        (".long 0xbf840001 | s_nop 7", ".long 0xbf840001 | s_nop 0"),  # the branch cannot be adjusted
        ("here: s_nop 3 | v_nop", "here:"),
        (
            f"{A} | {B} | {DRAIN} | {USE_A} | {DRAIN} | {USE_B}",
            f"{A} | {B} | s_waitcnt vmcnt(1) | {USE_A} | {DRAIN} | {USE_B}",
        ),
        (f"{A} | {DRAIN} | {DRAIN} | {USE_A}", f"{A} | {DRAIN} | {USE_A}"),
        (f"{STORE} | {A} | {DRAIN}", f"{STORE} | {A} | s_waitcnt vmcnt(1)"),
        (
            f"{A} | {DRAIN} | l: | {DRAIN} | {USE_A} | s_cbranch_scc0 l",
            f"{A} | {DRAIN} | l: | {USE_A} | s_cbranch_scc0 l",
        ),
        ("s_cbranch_scc0 2 | s_nop 0 | v_not_b32 v0, v0", "s_cbranch_scc0 1 | v_not_b32 v0, v0"),
        (f"{SGPR} | .rept 2 | s_nop 7 | .endr | {READER}", f"{SGPR} | .rept 2 | s_nop 2 | .endr | {READER}"),
        (
            f".macro m | s_nop 9 | .endm | m | {SGPR} | m | {READER}",
            f".macro m | s_nop 4 | .endm | m | {SGPR} | m | {READER}",
        ),
        (f"{A} | s_nop 7 | {STORE}", f"{A} | s_nop 0 | {STORE}"),  # it ends a clause
    ],
)
def test_takes_out_what_is_needless(before, after):
    assert relaxed(before + END) == after + END


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{A} | {DRAIN} | {one}{END}"
            for one in ("s_barrier", "buffer_wbl2", "s_sendmsg 1", "ds_add_u32 v8, v9", "s_dcache_inv")
        ),
        f"{A} | {DRAIN} | s_swappc_b64 s[30:31], s[4:5] | {DRAIN}{END}",
        f"{STORE} | {DRAIN}{END}",
        f"ds_add_u32 v0, v1 | s_waitcnt lgkmcnt(0){END}",
        f"ds_read_b32 v1, v0 | .rept 20 | ds_read_b32 v2, v0 | .endr | s_waitcnt lgkmcnt(14) | {USE_A}{END}",
        f"ds_write_b32 v0, v1 | s_waitcnt lgkmcnt(0){END}",
        f"buffer_load_dword v0, s[0:3], 0 offen lds | {DRAIN}{END}",
        f"ds_read_b32 v1, v0 | s_waitcnt lgkmcnt(0) | buffer_load_dword v0, s[0:3], 0 offen lds{END}",
        f"{A} | {DRAIN}",  # what follows a fragment is not known
        f"{SGPR} | s_nop 1",
        f".type f,@function | f: | s_nop 0 | {DRAIN} | {A} | {DRAIN} | s_setpc_b64 s[30:31]",
        f"{A} | {B} | s_waitcnt vmcnt(1) | {USE_B}{END}",  # too weak already
        f"{SGPR} | s_nop 1 | {READER}{END}",
        f"s_nop 7 | .long 0xffffffff | s_nop 7{END}",
        "s_nop 7 | s_setpc_b64 s[4:5]",
        f"n = 3 | s_nop n | s_waitcnt vmcnt(n) | .long 0xbf800003, 0xbf800003{END}",
        f"s_nop 7 ; wavesmith: ignore[perf]{END}",
        f".macro m | s_nop 7 | .endm | m | m ; wavesmith: ignore[perf]{END}",
        f".macro m | {DRAIN} | .endm | m | {A} | m | {USE_A}{END}",
        f"v_not_b32 v0, v0 | .p2align 6{END}",
    ],
)
def test_leaves_alone(text):
    assert relaxed(text) == text


@pytest.mark.parametrize(
    ("target", "before", "after"),
    [
        (
            "gfx1200",
            f"{LOAD12} | {DS12} | s_wait_loadcnt_dscnt 0 | {USE_B}",
            f"{LOAD12} | {DS12} | s_wait_dscnt 0x0 | {USE_B}",
        ),
        ("gfx1200", "s_wait_storecnt 0 | s_wait_alu 0", "s_wait_storecnt 0"),
        (
            "gfx1100",
            "s_nop 1 | s_nop 15 | s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
            "s_nop 0 | s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
        ),
        ("gfx90a", f"{WIDE_MFMA} | s_nop 15 | v_mov_b32 v16, 0", f"{WIDE_MFMA} | s_nop 6 | v_mov_b32 v16, 0"),
        ("gfx1250", "v_nop | v_nop | global_prefetch_b8 v0, s[4:5]", "v_nop | global_prefetch_b8 v0, s[4:5]"),
        ("gfx1100", f"s_clause 2 | {LOAD12} | s_nop 0 | {LOAD12}", f"s_clause 0x1 | {LOAD12} | {LOAD12}"),
    ],
)
def test_later_gpus(target, before, after):
    assert relaxed(before + END, target) == after + END


def test_a_delay_keeps_its_distance():
    delay = "s_delay_alu instid0(VALU_DEP_1) | instskip({}) | instid1(VALU_DEP_1)\n"
    source = delay.format("SKIP_1") + lines(f"{USE_A} | s_nop 0 | {USE_B}{END}")
    assert wavesmith.relax(source, "gfx1100") == delay.format("NEXT") + lines(f"{USE_A} | {USE_B}{END}")


@pytest.mark.parametrize("target", [one.name for one in PROCESSORS if one.name != "gfx1310"])
def test_every_target(target):
    assert relaxed("s_nop 3 | v_not_b32 v0, v0" + END, target) == "v_not_b32 v0, v0" + END


def test_an_included_file_is_left_to_its_other_users(tmp_path):
    (tmp_path / "pad.inc").write_text("s_nop 7\n")
    source = lines('.include "pad.inc"' + END)
    assert wavesmith.relax(source, "gfx942", include=tmp_path) == source


def test_perf_is_the_same_analysis_and_off_by_default():
    source = lines(f"{DRAIN} | {SGPR} | s_nop 9 | {READER}{END}")
    assert wavesmith.check(source, "gfx942") == wavesmith.check(source, "gfx942", select="all") == []
    remedies = [one.remedy for one in wavesmith.check(source, "gfx942", select="perf")]
    assert [one.split()[0] for one in remedies] == ["remove", "change"]
    assert remedies[1].endswith("`s_nop 4`")
    assert wavesmith.fix(source, "gfx942", strict=True, select="perf") == source


def test_the_command_tells_savings_in_loops_first():
    result = run("relax", "-", "--target", "gfx942", stdin=lines("s_nop 1 | l: | s_nop 2 | s_cbranch_scc0 l" + END))
    assert result.stdout == lines("l: | s_cbranch_scc0 l" + END)
    first, _, inside, outside = result.stderr.splitlines()
    assert "`s_nop 2`" in first
    assert "inside loops: saved 3 wait states" in inside
    assert "outside loops: saved 2 wait states" in outside


def findings(source, target):
    found = wavesmith.check(source, target, select="all", ignore="mfma-manual-margin")
    return Counter((one.rule, one.found, one.needed) for one in found)


def spare_for(target):
    waits = (
        ["s_wait_dscnt 0", "s_wait_dscnt 1", "s_wait_alu 0"]
        if "gfx12" in target
        else ["s_waitcnt 0", "s_waitcnt lgkmcnt(1)"]
    )
    return ["s_nop 0", "s_nop 5", "v_nop", *waits]


@settings(max_examples=25)
@given(st.sampled_from(TARGETS), st.booleans(), st.data())
def test_random_programs_get_no_new_finding_and_give_the_same_bits(target, is_mended, data):
    register, spare = st.integers(0, 3), st.lists(st.sampled_from(spare_for(target)), max_size=2)
    steps = data.draw(st.lists(st.tuples(st.sampled_from(HAZARDS), register, register, spare), min_size=3, max_size=10))
    body = "".join("\n".join([form.format(one, other), *pads, ""]) for form, one, other, pads in steps)
    stores = "".join(f"ds_write_b32 v15, v{at}\n" for at in range(4))
    again = "s_xor_b32 s2, s2, 1\ns_cmp_eq_u32 s2, 1\ns_cbranch_scc1 again\n"
    source = f"v_mov_b32 v15, 0\ns_mov_b32 s2, 0\nds_write_b32 v15, v0\nagain:\n{body}{again}{stores}s_endpgm\n"
    source = wavesmith.fix(source, target, strict=True) if is_mended else source
    result = wavesmith.relax(source, target)
    assert not findings(result, target) - findings(source, target)
    assert wavesmith.relax(result, target) == result
    assert stores_of(result, target, 0) == stores_of(source, target, 0)


def test_the_sanitizer_finds_nothing_in_a_relaxed_kernel():
    body = """s_load_dwordx2 s[4:5], s[0:1], 0 | v_lshlrev_b32 v0, 2, v0 | v_xor_b32 v4, 256, v0 | s_waitcnt 0
    global_load_dword v1, v0, s[4:5] | s_nop 7 | global_load_dword v2, v4, s[4:5] | s_waitcnt 0 | ds_write_b32 v0, v1
    s_waitcnt 0 | s_barrier | s_waitcnt 0 | ds_read_b32 v3, v4 | s_waitcnt 0 | v_add_u32 v3, v3, v2 | s_nop 7
    global_store_dword v0, v3, s[4:5] | s_endpgm"""
    sizes = {"group_segment_fixed_size": 512, "user_sgpr_kernarg_segment_ptr": 1, "kernarg_size": 8}
    source, words = kernel(lines(body), "gfx942", **sizes), np.arange(128, dtype=np.uint32)
    result = wavesmith.relax(source)
    assert (result.count("s_waitcnt"), result.count("s_nop")) == (4, 0)
    assert wavesmith.run(result, {0: words}, grid=1, block=128).findings == []
    assert words.tolist() == [2 * (lane ^ 64) for lane in range(128)]
