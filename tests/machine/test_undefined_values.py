"""run/undefined-value. Each kernel has the lane's offset in v1 and an array in s[4:5], and stores v2 at the end."""

import numpy as np
import pytest
from machine.launching import kernel

from wavesmith import jobs, running
from wavesmith.machine import scheduler
from wavesmith.options import Options
from wavesmith.rules.launches.undefined import UndefinedValues

STORE = "global_store_dword v1, v2, s[4:5]"
HALF = "s_mov_b32 exec_hi, 0 | {} | s_mov_b64 exec, -1"
RESOURCE = "s_mov_b32 s6, {} | s_mov_b32 s7, 0x20000"
MFMA = "v_mov_b32 v4, 0 | v_mov_b32 v5, 0 | v_mov_b32 v6, 0 | " + HALF.format("v_mov_b32 v7, 0")
ONE_ROW = MFMA + " | s_mov_b32 exec_lo, 0 | s_mov_b32 exec_hi, -2 | v_mov_b32 v7, 0 | s_mov_b64 exec, -1"
PRODUCT = " | v_mfma_f32_16x16x16_f16 v[8:11], v[6:7], v[4:5], 0"
SIZES = {"group_segment_fixed_size": 1024, "private_segment_fixed_size": 16}


def faults(body, target="gfx942", groups=1):
    """Each with the mnemonics of both its ends."""
    text = f"s_load_dwordx2 s[4:5], s[0:1], 0 | v_lshlrev_b32 v1, 2, v0 | {body} | {STORE}".replace(" | ", "\n")
    source = jobs.text_input(kernel(text, target, enable_private_segment=1, **SIZES))
    launch = running.prepare(source, Options(), {0: np.zeros(256, np.uint32)}, groups, 64)
    scheduler.run(launch, [UndefinedValues(launch)], 1000)

    def name(witness):
        return witness and launch.program.instructions[witness.position].opcode.name

    found = [fault for fault in launch.faults.first.values() if fault.rule == "run/undefined-value"]
    return [(name(fault.witness), name(fault.other), fault) for fault in found]


# The text, what makes it harmless, and what just fails to.
PAIRS = [
    ("v_and_b32 v2, {}, v9", "0", "1"),
    ("v_or_b32 v2, {}, v9", "-1", "-2"),
    ("v_xor_b32 v2, v9, {}", "v9", "v8"),
    ("s_sub_u32 s8, s9, {} | v_mov_b32 v2, s8", "s9", "s10"),
    ("v_mul_{} v2, 0, v9", "u32_u24", "f32"),
    ("v_mul_hi_u32 v2, v9, {}", "1", "2"),
    ("v_lshlrev_b32 v3, 16, v9 | v_add_u32 v3, v3, v0 | v_bfe_u32 v2, v3, 0, {}", "16", "17"),
    ("s_mov_b32 s8, {} | v_perm_b32 v2, v9, v0, s8", "0x0d0c0100", "0x0d040100"),
    ("v_lshlrev_b32 v3, 4, v9 | v_bfi_b32 v2, {}, v3, v0", "15", "31"),
    (HALF.format("v_mov_b32 v3, 1") + " | v_cmp_gt_u32 vcc, {}, v0 | v_cndmask_b32 v2, 0, v3, vcc", "32", "33"),
    ("s_mov_b32 s8, -1 | v_cndmask_b32 v2, v0, v1, s[8:9] | s_mov_b32 exec_hi, {}", "0", "1"),
    ("v_writelane_b32 v9, 1, 5 | v_readlane_b32 s8, v9, {} | v_mov_b32 v2, s8", "5", "6"),
    (HALF.format("v_mov_b32 v3, 1") + " | v_and_b32 v4, {}, v1 | ds_bpermute_b32 v2, v4, v3", "127", "255"),
    ("v_mov_b32 v2, 0 | v_writelane_b32 v9, 1, 3 | v_mov_b32_dpp v2, v9 row_newbcast:3 row_mask:{}", "1", "3"),
    ("v_mov_b32_sdwa v3, v0 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE | v_bfe_u32 v2, v3, 8, {}", "8", "9"),
    ("v_lshlrev_b32 v3, 16, v9 | v_pk_add_f16 v2, v3, v3 op_sel_hi:[0,{}]", "0", "1"),
    ("v_lshlrev_b32 v3, 16, v9 | v_fma_mix_f32 v2, v3, 1.0, 0 op_sel:[{},0,0] op_sel_hi:[1,0,0]", "0", "1"),
    ("v_cvt_pkrtz_f16_f32 v3, v0, v9 | v_bfe_u32 v2, v3, 0, {}", "16", "17"),
    ("v_cvt_pk_fp8_f32 v3, v0, v0 | v_cvt_pk_fp8_f32 v{}, v0, v0 op_sel:[0,0,1] | v_mov_b32 v2, v3", "3", "4"),
    ("v_accvgpr_write_b32 a1, v0 | v_accvgpr_read_b32 v2, a{}", "1", "2"),
    (ONE_ROW + PRODUCT + " | v_mov_b32 v2, v{}", "9", "8"),
    ("ds_write_b16 v1, v0 | ds_read_u8 v2, v1 offset:{}", "1", "2"),
    ("ds_write_b32 v1, v0 | ds_read_b32 v2, v1 | ds_write_b32 v1, v{} | ds_read_b32 v2, v1", "0", "9"),
    ("ds_{}_rtn_b32 v3, v1, v0 | ds_read_b32 v2, v1", "wrxchg", "or"),
    ("ds_write_b32 v1, v0 | ds_add_u32 v1, v{} | ds_read_b32 v2, v1", "0", "9"),
    ("scratch_store_dwordx2 off, v[0:1], off | scratch_load_dword v2, off, off offset:{}", "4", "8"),
    ("s_mov_b32 m0, 0 | global_load_lds_dword v1, s[4:5] | ds_read_b32 v2, v1 offset:{}", "0", "4"),
    ("v_lshlrev_b32 v3, 8, v9 | global_store_{} v1, v3, s[4:5] | v_mov_b32 v2, 0", "byte", "short"),
    (RESOURCE + " | buffer_store_dword v9, v1, s[4:7], 0 offen | v_mov_b32 v2, 0", "0", "4"),
    ("v_mov_b32 v2, v{} | global_atomic_add v2, v1, v2, s[4:5] sc0", "0", "9"),
    ("v_and_b32 v3, {}, v9 | global_load_dword v2, v3, s[4:5]", "0", "4"),
    ("s_or_b32 s8, s9, 1 | s_cmp_eq_u32 s8, {} | s_cbranch_scc1 0 | v_mov_b32 v2, 0", "0", "1"),
    ("v_mov_b32 v2, 0 | v_cmpx_gt_u32 vcc, 1, v{}", "0", "9"),
    ("v_mov_b32 v2, 0 | v_cmpx_lt_u32 vcc, 1, v{} | v_mov_b32 v2, 1 | s_mov_b64 exec, -1", "0", "9"),
    ("v_mov_b32 v11, 0 | s_set_gpr_idx_on {}, gpr_idx(SRC0) | v_mov_b32 v2, v10 | s_set_gpr_idx_off", "1", "2"),
    ("s_mov_b32 s11, 0 | s_mov_b32 m0, {} | s_movrels_b32 s8, s10 | v_mov_b32 v2, s8", "1", "2"),
]
ON_GFX1250 = [
    ("v_mov_b32 v2, 0 | s_set_vgpr_msb {} | v_mov_b32 v2, v0 | s_set_vgpr_msb 0", "0x40", "1"),
    ("ds_store_b32 v1, v0 | ds_load_u16_d16_hi v3, v1 | v_lshrrev_b32 v2, 16, v{}", "3", "4"),
    ("v_mov_b32 v11, 0 | s_mov_b32 m0, {} | v_movrels_b32 v2, v10", "1", "2"),
]
ON_GFX1100 = [
    ("v_mov_b16 v3.h, 0 | v_lshrrev_b32 v2, {}, v3", "16", "15"),
    ("ds_store_b32 v1, v0 | ds_load_u16_d16 v2, v1 | ds_load_u16_d16{} v2, v1", "_hi", ""),
]


@pytest.mark.parametrize(
    ("target", "text", "harmless", "faulty"),
    [
        (target, *pair)
        for target, pairs in {"gfx942": PAIRS, "gfx1250": ON_GFX1250, "gfx1100": ON_GFX1100}.items()
        for pair in pairs
    ],
)
def test_only_what_is_not_masked_away_is_reported(target, text, harmless, faulty):
    assert faults(text.format(harmless), target) == []
    assert len(faults(text.format(faulty), target)) == 1


def test_a_register_is_traced_through_lds_to_its_first_reader():
    body = "v_add_u32 v3, s20, v0 | ds_write_b32 v1, v3 | ds_read_b32 v4, v1 | v_not_b32 v2, v4"
    [(user, reader, fault)] = faults(body, groups=300)
    assert (user, reader) == ("global_store_dword", "v_add_u32_e32")
    assert fault.message.endswith("comes from s20, which nothing wrote")


def test_lds_is_named_with_the_lane_and_address_that_read_it():
    [(_, reader, fault)] = faults(HALF.format("ds_write_b32 v1, v0") + " | ds_read_b32 v2, v1")
    assert (reader, fault.other.lane, fault.other.address, fault.witness.lane) == ("ds_read_b32", 32, 128, 32)
    assert fault.message.endswith("comes from LDS that nothing wrote")


def test_the_value_that_was_selected_gives_the_origin():
    body = "v_not_b32 v3, v8 | v_bfrev_b32 v4, v9 | s_mov_b64 vcc, -1 | v_cndmask_b32 v2, v3, v4, vcc"
    assert [reader for _, reader, _ in faults(body)] == ["v_bfrev_b32_e32"]


def test_an_undefined_exec_is_reported_once():
    assert len(faults(f"v_mov_b32 v2, 0 | v_cmpx_gt_u32 vcc, 1, v9 | {STORE} | {STORE}")) == 1


def test_a_write_by_some_waves_leaves_the_others_undefined():
    [(_, _, fault)] = faults("s_cmp_eq_u32 s2, 2 | s_cbranch_scc1 1 | v_mov_b32 v2, 0", groups=4)
    assert (fault.witness.workgroup, fault.other) == ((2, 0, 0), None)
