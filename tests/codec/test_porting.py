"""What those who move code to another GPU are told."""

import json

import pytest
from support import run

import wavesmith
from wavesmith.isa.processors import PROCESSORS, listed


@pytest.mark.parametrize(
    ("target", "name", "owner", "nearest"),
    [
        ("gfx942", "s_load_b64", "gfx1100", "s_load_dwordx2"),
        ("gfx942", "ds_load_2addr_b32", "gfx1100", "ds_read2_b32"),
        ("gfx942", "v_mfma_f32_16x16x32_f16", "gfx950", "v_mfma_f32_16x16x16_f16"),
        ("gfx942", "s_wait_loadcnt", "gfx1200", "s_waitcnt"),
        ("gfx942", "s_add_f32", "gfx1200", "v_add_f32"),
        ("gfx942", "v_mad_f32", "gfx90", "v_fma_f32"),
        ("gfx942", "v_dual_mov_b32", "gfx1100", "v_mov_b32"),
        ("gfx942", "global_inv", "gfx1200", "buffer_inv"),
        ("gfx1200", "v_mfma_f32_32x32x8_f16", "gfx942", "v_wmma_f32_16x16x16_f16"),
        ("gfx942", "s_delay_alu", "gfx1100", ""),
    ],
)
def test_a_missing_instruction_names_its_targets_and_the_nearest_here(target, name, owner, nearest):
    with pytest.raises(wavesmith.Error) as raised:
        wavesmith.assemble(f"{name} v0", target)
    owners, _, advice = str(raised.value).splitlines()[0].partition("; the nearest here is ")
    assert owner in owners.partition("which is on")[2]
    assert advice == nearest


def test_a_run_of_more_than_three_targets_is_a_range():
    family = [one for one in PROCESSORS if one.family == "gfx11"]
    assert listed(family[:3]) == ", ".join(one.label for one in family[:3])
    assert listed(family[:4]) == f"{family[0].label} to {family[3].label}"


@pytest.mark.parametrize(
    ("target", "code", "dialect"),
    [
        ("gfx942", "cvt.f32.fp8 v0, v1, 0", "FNUZ"),
        ("gfx950", "cvt.f32.fp8 v0, v1, 0", "OCP"),
        ("gfx942", "v_mfma_f32_16x16x32_bf8_bf8 v[0:3], v[4:5], v[6:7], 0", "FNUZ"),
        ("gfx942", "v_cvt_f32_f16 v0, v1", None),
    ],
)
def test_info_names_the_dialect_of_fp8(target, code, dialect):
    (kernel,) = json.loads(run("info", "-", "--target", target, "--format", "json", stdin=code).stdout)["kernels"]
    assert kernel["fp8"] == dialect
    assert (f"  fp8           {dialect}," in run("info", "-", "--target", target, stdin=code).stdout) == bool(dialect)
