"""What Vega and gfx908 run, and their successors do not."""

import numpy as np
import pytest
from machine.launching import execute, kernel

import wavesmith

LANES = np.arange(64)
DIRECT = "v_mov_b32 v2, 8 | ds_write_b32 v2, v1 | s_waitcnt 0 | s_mov_b32 m0, {:#x} | s_nop 0 | {}"
LDS = {"group_segment_fixed_size": 1024}


def rules_of(body, block=64):
    """The kernel has its array in s[4:5]."""
    source = kernel(f"s_load_dwordx2 s[4:5], s[0:1], 0 | s_waitcnt 0 | {body}", "gfx906", **LDS)
    return [one.rule for one in wavesmith.run(source, {0: np.zeros(4, np.uint32)}, grid=1, block=block).findings]


@pytest.mark.parametrize(("kind", "value"), [(0, 0x83), (1, 0x8283), (2, 0x80818283), (4, -0x7D), (5, -0x7D7D)])
def test_lds_direct_has_the_type_that_m0_names(kind, value):
    body = DIRECT.format(kind << 16 | 8, "v_add_u32 v3, lds_direct, v0")
    wave = execute(body, "gfx900", settings=LDS, v1=0x80818283)
    assert wave.v3.tolist() == [(value + lane) % 2**32 for lane in range(64)]


def test_lds_direct_can_be_compared_and_read_into_an_sgpr():
    body = DIRECT.format(0x20008, "v_cmp_eq_u32 vcc, lds_direct, v0 | v_readfirstlane_b32 s9, lds_direct")
    wave = execute(body, "gfx908", settings=LDS, v1=5)
    assert (wave.vcc, wave.s9) == (1 << 5, 5)


@pytest.mark.parametrize(("address", "rules"), [(8, []), (12, ["run/undefined-value"]), (2048, ["run/out-of-bounds"])])
def test_the_sanitizer_follows_lds_direct(address, rules):
    use = "v_mov_b32 v3, lds_direct | global_store_dword v2, v3, s[4:5]"
    assert rules_of("v_mov_b32 v1, 1 | " + DIRECT.format(0x20000 | address, use)) == rules


@pytest.mark.parametrize(("between", "rules"), [("s_barrier", []), ("s_nop 0", ["run/lds-race"])])
def test_lds_direct_is_over_when_its_instruction_is(between, rules):
    store = "v_lshlrev_b32 v2, 2, v0 | ds_write_b32 v2, v0 | s_waitcnt 0"
    body = f"{store} | s_barrier | s_mov_b32 m0, 0x20008 | s_nop 0 | v_mov_b32 v3, lds_direct | {between} | {store}"
    assert rules_of(body, 128) == rules


@pytest.mark.parametrize(
    ("instruction", "top", "result"),
    [
        ("ds_sub_src2_u32 v1 offset:64", 0, -2 * LANES),
        ("ds_write_src2_b32 v1 offset:64", 0, 3 * LANES),
        ("ds_add_src2_u32 v1 offset:0x7fc0", 0, LANES + 7),
        ("ds_add_src2_u32 v1 offset:0x8000", -64 << 17, LANES + 7),
    ],
)
def test_src2_atomics_take_their_data_from_lds(instruction, top, result):
    fill = "ds_write_b32 v2, v3 | ds_write_b32 v2, v0 offset:256 | ds_write_b32 v2, v4 offset:512"
    body = f"{fill} | {instruction} | ds_read_b32 v5, v2 offset:256 | s_waitcnt 0"
    wave = execute(body, "gfx906", settings=LDS, v1=4 * np.arange(64) + 256 + top, v2=4 * LANES, v3=7, v4=3 * LANES)
    assert wave.v5.tolist() == (result % 2**32).tolist()


@pytest.mark.parametrize(("target", "name", "result"), [("gfx900", "mad", 0), ("gfx906", "fma", 2.0**-24)])
def test_only_the_fused_mix_keeps_the_whole_product(target, name, result):
    wave = execute(f"v_{name}_mix_f32 v3, v1, v1, -v2", target, v1=1 + 2.0**-12, v2=1 + 2.0**-11)
    assert wave.v3.view(np.float32)[0] == result


def test_the_accumulators_of_gfx908_are_a_file_of_their_own():
    zeros = " | ".join(f"v_accvgpr_write_b32 a{number}, v3" for number in range(4))
    body = f"{zeros} | v_mfma_f32_4x4x1f32 a[0:3], v1, v2, a[0:3] | v_accvgpr_read_b32 v2, a3"
    wave = execute(body, "gfx908", settings={"next_free_vgpr": 4}, v1=2.0, v2=3.0, v3=1.0)
    assert (wave.v2.view(np.float32) == 7).all()
    assert wave.v0.tolist() == LANES.tolist()


@pytest.mark.parametrize(("register", "rules"), [("a7", []), ("a8", ["kernel/agpr-count"])])
def test_gfx908_allocates_as_many_agprs_as_vgprs(register, rules):
    source = kernel(f"v_mov_b32 v7, 0 | s_nop 1 | v_accvgpr_write_b32 {register}, v7", "gfx908", next_free_vgpr=8)
    assert [one.rule for one in wavesmith.check(source) if one.rule.startswith("kernel/")] == rules
