"""What only RDNA 3.5 and gfx1251 can run."""

import numpy as np
import pytest
from machine.launching import execute

LANES = np.arange(32)


def test_scalar_floats_of_rdna_3_5():
    wave = execute("s_fmaak_f32 s6, s4, s5, 0.25 | s_cmp_lt_f32 s4, s5", "gfx1151", s4=1.5, s5=4.0)
    assert (wave.s6, wave.scc) == (int(np.float32(6.25).view(np.uint32)), 1)


def test_dpp_leaves_a_scalar_second_source_alone():
    wave = execute("v_sub_nc_u32_e64_dpp v2, v1, s4 row_xmask:1", "gfx1150", v1=LANES + 100, s4=100)
    assert wave.v2.tolist() == (LANES ^ 1).tolist()


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("v_add_nc_u64_dpp v[4:5], v[0:1], v[2:3]", [19 + 1, 119 + 20]),
        ("v_lshlrev_b64_dpp v[4:5], v0, v[2:3]", [1 << 19, 20 << 19]),
        ("v_mad_nc_u64_u32_e64_dpp v[4:5], v1, 2, v[2:3]", [2 * 119 + 1, 20]),
        ("v_cvt_f64_u32_dpp v[4:5], v0", np.array([19.0]).view(np.uint32).tolist()),
    ],
)
def test_dpp_on_64_bits(instruction, expected):
    """Lane 20 takes the first source of lane 19, and the others from itself."""
    wave = execute(f"{instruction} row_share:3", "gfx1251", v0=LANES, v1=LANES + 100, v2=1, v3=LANES)
    assert wave.v4_5[:, 20].tolist() == expected


@pytest.mark.parametrize(("target", "expected"), [("gfx1250", 1), ("gfx1251", 257)])
def test_a_narrow_write_to_mode_replaces_the_banks_on_gfx1250_alone(target, expected):
    body = "s_set_vgpr_msb 1 | s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), 0 | v_mov_b32 v0, v1"
    assert execute(body, target, settings={"next_free_vgpr": 272}, v1=1, v257=257).v0[0] == expected
