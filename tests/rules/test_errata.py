"""Where the GPUs of one family part ways."""

import pytest
from support import lines

import wavesmith

GFX11 = ["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx11-generic"]
GFX125 = ["gfx1250", "gfx1251"]
SAMPLE = "{} v0, v[4:6], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D"
KERNEL = (
    "k: | {} | s_endpgm | .rodata | .amdhsa_kernel k | .amdhsa_next_free_vgpr 8 | .amdhsa_next_free_sgpr 8"
    " | .amdhsa_wavefront_size32 {} | .end_amdhsa_kernel"
)
EXPORT = "exp mrt0 v0, v0, v0, v0 done"
TO_MODE = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), 1"

# The rule, a program, the targets to try, and the ends of the names of those on which it is faulty.
CASES = [
    ("hazard/trans-use", "v_exp_f32 v0, v1 | v_add_f32 v2, v0, v0", GFX11, "00 01 02 03 generic"),
    ("kernel/few-initial-sgprs", KERNEL.format("s_nop 0", 1), GFX11, "00 02 generic"),
    ("kernel/few-initial-sgprs", KERNEL.format("s_nop 0", 0), GFX11, ""),
    ("kernel/export-priority", f"{EXPORT} | s_endpgm", GFX11, "50 51 52 53 generic"),
    ("kernel/export-priority", KERNEL.format(EXPORT, 1), GFX11, ""),
    ("wait/", f"{SAMPLE.format('image_sample_l')} | {SAMPLE.format('image_sample_b')}", GFX11, "50 51 52 generic"),
    ("wait/", f"{SAMPLE.format('image_sample_b')} | {SAMPLE.format('image_sample_l')}", GFX11, "50 51 52 generic"),
    ("wait/", f"{SAMPLE.format('image_sample_b')} | {SAMPLE.format('image_sample_c')}", GFX11, ""),
    ("hazard/switch-after-setreg", f"{TO_MODE} | s_set_vgpr_msb 1", GFX125, "50"),
    ("bank/mode-lost", f"s_set_vgpr_msb 1 | {TO_MODE} | v_mov_b32 v0, v1", GFX125, "50"),
]


@pytest.mark.parametrize(("rule", "source", "targets", "faulty"), CASES)
def test_a_fault_is_found_where_the_gpu_has_it(rule, source, targets, faulty):
    found = [target for target in targets if wavesmith.check(lines(source), target, select=[rule])]
    assert found == [target for target in targets if target.endswith(tuple(faulty.split()))]


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (TO_MODE, ["s_set_vgpr_msb 1", "v_mov_b32", TO_MODE, "v_mov_b32", "s_set_vgpr_msb 0x100"]),
        (
            whole := "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE), 1",
            ["s_set_vgpr_msb 1", "v_mov_b32", whole, "s_set_vgpr_msb 0x101", "v_mov_b32", "s_set_vgpr_msb 0x100"],
        ),
    ],
)
def test_lowering_on_gfx1251_minds_only_writes_that_name_the_banks(write, expected):
    lowered = wavesmith.lower(lines(f"v_mov_b32 v0, v257 | {write} | v_mov_b32 v0, v258"), "gfx1251")
    assert all(line.strip().startswith(start) for line, start in zip(lowered.splitlines(), expected, strict=True))
