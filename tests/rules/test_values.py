"""Unset registers, lost SCC and wiped halves: what is reported, and the harmless reads that are not."""

import pytest

import wavesmith

ERROR, WARNING = "value/unset-register", "value/unset-on-some-path"
STORE = "ds_write_b32 v0, v1"


def kernel(code, target="gfx942", **settings):
    """Lines are separated by `|`. The code starts on line 2."""
    settings = {"next_free_vgpr": 64, "next_free_sgpr": 40, "user_sgpr_kernarg_segment_ptr": 1, **settings}
    settings |= {"accum_offset": 32} if target.startswith("gfx9") else {}
    directives = "".join(f".amdhsa_{name} {value}\n" for name, value in settings.items())
    source = f"k:|{code}|s_endpgm|.rodata|.amdhsa_kernel k|{directives}.end_amdhsa_kernel|"
    return fragment(source, target)


def fragment(code, target="gfx942"):
    return wavesmith.check(code.replace("|", "\n"), target, select=["value/"])


def summary(found):
    return [(one.rule, one.line, *one.registers) for one in found]


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"])
def test_the_first_read_is_reported_and_not_what_follows_from_it(target):
    assert summary(kernel(f"v_or_b32 v2, s20, v0|v_not_b32 v1, v2|{STORE}", target)) == [(ERROR, 2, "s20")]


@pytest.mark.parametrize(
    ("code", "register"),
    [
        ("s_cbranch_scc1 out|out:", "scc"),
        ("s_cbranch_vccz out|out:", "vcc_lo"),
        ("s_cmp_eq_u32 s9, 0|s_cbranch_scc1 out|out:", "s9"),
        ("ds_read_b32 v1, v5", "v5"),
        ("global_load_lds_dword v0, s[0:1]", "m0"),
        ("s_mov_b64 exec, s[8:9]", "s8"),
        (f"v_fmac_f32 v1, v0, v0|{STORE}", "v1"),
        (f"v_not_b32 v2, v9|v_cmp_eq_u32 vcc, 0, v0|v_cndmask_b32 v1, v2, v0, vcc|{STORE}", "v9"),
        ("v_mfma_f32_16x16x4_f32 a[0:3], v0, v0, a[0:3]|ds_write_b32 v0, a1", "a0"),
        ("ds_write_b64 v0, v[2:3]", "v2"),
        ("v_lshl_add_u64 v[2:3], v[0:1], 0, s[0:1]|ds_write_b32 v0, v3", "v1"),
        ("v_pk_mul_f32 v[2:3], v[0:1], s[0:1]|ds_write_b32 v0, v3", "v1"),
    ],
)
def test_harmful_reads(code, register):
    (found,) = kernel(code)
    assert (found.rule, found.line, found.registers[0]) == (ERROR, 2, register)


@pytest.mark.parametrize(
    "code",
    [
        "v_not_b32 v1, v9",
        f"v_not_b32 v1, v9|v_mov_b32 v1, 0|{STORE}",
        f"v_writelane_b32 v1, s2, 0|{STORE}",
        f"v_mov_b32_dpp v1, v0 row_shr:1|{STORE}",
        f"v_cvt_pk_fp8_f32 v1, v0, v0|{STORE}",
        f"v_cmp_eq_u32 vcc, 0, v0|v_mov_b32 v2, v9|v_cndmask_b32 v1, v2, v0, vcc|{STORE}",
        "s_andn2_b64 s[8:9], s[8:9], exec|s_mov_b64 exec, s[8:9]",
        "ds_write_b64 v0, v[0:1]",
        "scratch_store_dword off, v9, s2",
        "v_lshl_add_u64 v[2:3], v[0:1], 0, s[0:1]|ds_write_b32 v0, v2",
        "v_pk_mul_f32 v[2:3], v[0:1], s[0:1] op_sel_hi:[0,1]|ds_write_b64 v0, v[2:3]",
        f"s_swappc_b64 s[30:31], s[0:1]|{STORE}",
        f"s_call_b64 s[30:31], f|{STORE}|s_endpgm|f:|v_mov_b32 v1, 0|s_setpc_b64 s[30:31]",
        f"s_set_gpr_idx_on s2, gpr_idx(DST)|v_mov_b32 v0, 1|s_set_gpr_idx_off|{STORE}",
        f"v_cmpx_eq_u32 vcc, 0, v0|s_cbranch_execz join|v_mov_b32 v1, 0|join:|{STORE}",
        "v_mov_b32 v32, 0|ds_write_b32 v0, a0",
        f"s_cmp_eq_u32 0, 0|s_cbranch_scc1 out|{STORE}|out:",
    ],
)
def test_harmless_reads(code):
    assert kernel(code) == []


def test_a_call_sets_only_what_its_function_writes():
    code = f"s_call_b64 s[30:31], f|{STORE}|s_endpgm|f:|v_mov_b32 v2, 0|s_setpc_b64 s[30:31]"
    assert summary(kernel(code)) == [(ERROR, 3, "v1")]


def test_a_fragment_has_its_registers_set():
    assert fragment(STORE) == []


@pytest.mark.parametrize(("second_guard", "wanted"), [(0, []), (1, [(WARNING, 8, "v1")])])
def test_only_paths_that_can_be_taken_count(second_guard, wanted):
    write = "s_cmp_eq_u32 s2, 0|s_cbranch_scc1 join|v_mov_b32 v1, 0|join:"
    assert summary(kernel(f"{write}|s_cmp_eq_u32 s2, {second_guard}|s_cbranch_scc1 out|{STORE}|out:")) == wanted


@pytest.mark.parametrize("before", ["", "s_nop 0"])
def test_a_sum_that_nothing_cleared(before):
    code = f"{before}|loop:|v_add_u32 v1, v1, v0|s_sub_u32 s2, s2, 1|s_cbranch_scc0 loop|{STORE}"
    assert summary(kernel(code)) == [(WARNING, 4, "v1")]


@pytest.mark.parametrize(
    ("target", "source", "settings", "hint"),
    [
        ("gfx942", "s3", {}, ".amdhsa_system_sgpr_workgroup_id_y 1"),
        ("gfx1200", "ttmp7", {}, ".amdhsa_system_sgpr_workgroup_id_y 1"),
        ("gfx1200", "s2", {}, "ttmp9"),
        ("gfx1100", "v1", {"system_vgpr_workitem_id": 1}, "packed in v0"),
    ],
)
def test_the_message_says_where_the_value_would_come_from(target, source, settings, hint):
    (found,) = kernel(f"v_mov_b32 v1, {source}|{STORE}", target, **settings)
    assert hint in found.message


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("s_cmp_lt_u32 s8, s9|s_add_u32 s4, s4, 4|s_addc_u32 s5, s5, 0|s_cbranch_scc1 out|out:", [2]),
        ("s_cmp_lt_u32 s8, s9|s_lshl_b32 s4, s4, 1|s_cselect_b32 s5, 1, 2", [2]),
        ("s_add_u32 s4, s4, 4|s_cmp_lt_u32 s8, s9|s_addc_u32 s5, s5, 0", [2]),
        ("s_add_u32 s4, s4, 4|s_add_u32 s6, s6, 4|s_addc_u32 s5, s5, 0|s_addc_u32 s7, s7, 0", [2]),
        ("s_cmp_lt_u32 s8, s9|s_cselect_b32 s5, 1, 2|s_and_b32 s4, s4, 1|s_cbranch_scc1 out|out:", []),
        ("s_cmp_lt_u32 s8, s9|s_addc_u32 s5, s5, 0|s_and_b32 s4, s4, 1|s_cbranch_scc1 out|out:", []),
        ("s_add_u32 s4, s4, 4|s_cselect_b32 s8, 1, 0|s_cmp_lg_u32 s8, 0|s_addc_u32 s5, s5, 0", []),
    ],
)
def test_lost_scc(code, lines):
    assert [one.line for one in fragment(code)] == lines


@pytest.mark.parametrize(("target", "count"), [("gfx942", 1), ("gfx942:sramecc-", 0), ("gfx1250", 1), ("gfx1200", 0)])
def test_halves_merge_only_without_ecc(target, count):
    assert len(fragment(f"ds_read_u16_d16 v1, v0|ds_read_u16_d16_hi v1, v0|{STORE}", target)) == count


@pytest.mark.parametrize(
    "code",
    [
        f"v_mov_b32 v1, 0|ds_read_u16_d16_hi v1, v0|{STORE}",
        "ds_read_u16_d16 v1, v0|ds_read_u16_d16_hi v1, v0|ds_write_b16_d16_hi v0, v1",
    ],
)
def test_a_wiped_half_that_does_not_matter(code):
    assert fragment(code) == []


@pytest.mark.parametrize(("target", "count"), [("gfx1250", 1), ("gfx1200", 0)])
def test_with_ecc_the_other_half_must_wait_for_the_load(target, count):
    source = "global_load_d16_hi_b16 v1, v0, s[2:3]\nv_mov_b16 v1.l, 0\n"
    assert len(wavesmith.check(source, target, select=["wait/"])) == count
