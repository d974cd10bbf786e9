"""Ways to write gfx10's instructions that a listing never has, beside llvm-mc."""

import pytest
from support import llvm_encodings, needs_llvm

import wavesmith

TAKEN = [
    "s_getreg_b32 s0, hwreg(HW_REG_HW_ID)",
    "exp null off, off, off, off done",
    "exp mrt0 v1, off, v2, off compr",
    "v_mov_b32 v0, v1 row_shl:1 bound_ctrl:0",
    "v_cmp_lt_u32 vcc_lo, v1, s2 src0_sel:BYTE_1",
    "tbuffer_load_format_x v0, off, s[4:7], s1 format:[BUF_DATA_FORMAT_10_11_11,BUF_NUM_FORMAT_UINT]",
    "tbuffer_load_format_x v0, off, s[4:7], s1 format:[BUF_DATA_FORMAT_INVALID]",
    "image_load v0, [v1, v5], s[0:7] dmask:1 dim:2D",
    "image_sample_d v0, [v1, v3, v5, v7, v9, v11], s[0:7], s[8:11] dmask:1 dim:2D",
    "image_sample_d v0, v[1:8], s[0:7], s[8:11] dmask:1 dim:2D",
    "image_sample_c_d_o v0, [v1, v3, v5, v7, v9, v11, v13, v15, v17, v19, v21], s[0:7], s[8:11] dmask:1 dim:3D",
]
ONLY_ON_RDNA2 = [
    "scratch_load_dword v0, off, off offset:4",
    "s_getreg_b32 s0, hwreg(HW_REG_SHADER_CYCLES)",
    "s_waitcnt_depctr depctr_hold_cnt(0)",
]
REFUSED = [
    "s_mov_b32 flat_scratch_lo, 0",
    "v_cmp_lt_u32 vcc_lo, v1, v2 row_shl:1",
    "v_mov_b32 v0, v1 row_bcast:15",
    "global_load_dword v0, v[2:3], off offset:2048",
    "image_sample_d v0, [v1, v3, v5, v7, v[9:10]], s[0:7], s[8:11] dmask:1 dim:2D",
    "image_load v0, [v1, v5, v7], s[0:7] dmask:1 dim:2D",
]


def assembled(statement, target):
    try:
        return wavesmith.assemble(statement, target)
    except wavesmith.Error:
        return None


@needs_llvm
@pytest.mark.parametrize(("target", "own"), [("gfx1010", []), ("gfx1030", ONLY_ON_RDNA2)])
def test_the_same_are_taken_and_give_the_same_bytes(target, own):
    statements = TAKEN + ONLY_ON_RDNA2 + REFUSED
    ours = {one: code for one in statements if (code := assembled(one, target))}
    assert list(ours) == TAKEN + own
    assert ours == {one: code for one, (_, code) in llvm_encodings(statements, target).items()}
