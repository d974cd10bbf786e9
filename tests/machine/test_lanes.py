"""Values that move between lanes. Each lane of v1 starts with 100 more than its number, and v2 with 7."""

import numpy as np
import pytest
from machine.launching import execute

ALL = "row_mask:0xf bank_mask:0xf"
OLD = 7


def moved(body, target="gfx942", wave=None, **values):
    width = wave or (64 if target.startswith("gfx9") else 32)
    return execute(body, target, wave=wave, **{"v1": 100 + np.arange(width), "v2": OLD} | values)


def sources(words):
    """The lane that each word came from, `.` for the old value and `z` for zero."""
    return " ".join({OLD: ".", 0: "z"}.get(word, str(word - 100)) for word in words.tolist())


@pytest.mark.parametrize(
    ("control", "first", "expected"),
    [
        ("quad_perm:[3,3,0,1]", 4, "7 7 4 5"),
        ("row_shl:2", 12, "14 15 . . 18"),
        ("row_shr:3", 15, "12 . . . 16"),
        ("row_ror:1", 15, "14 31 16"),
        ("wave_shl:1", 62, "63 ."),
        ("wave_rol:1", 62, "63 0"),
        ("wave_shr:1", 0, ". 0"),
        ("wave_ror:1", 0, "63 0"),
        ("row_mirror", 15, "0 31 30"),
        ("row_half_mirror", 7, "0 15 14"),
        ("row_bcast:15", 31, "15 31 31"),
        ("row_bcast:31", 31, ". 31 31"),
        ("row_newbcast:3", 47, "35 51"),
    ],
)
def test_dpp_controls(control, first, expected):
    words = moved(f"v_mov_b32_dpp v2, v1 {control} {ALL}").v2
    assert sources(words[first:][: len(expected.split())]) == expected


@pytest.mark.parametrize(
    ("modifiers", "expected"),
    [
        (f"row_shr:1 {ALL}", ". 0 . . 3 4 5 6"),
        (f"row_shr:1 {ALL} bound_ctrl:1", "z 0 . z 3 4 5 6"),
        (f"row_xmask:1 {ALL} fi:1", "1 0 . 2 5 4 7 6"),
        ("row_share:5 row_mask:0x1 bank_mask:0x2", ". . . . 5 5 5 5"),
        ("row_share:5 row_mask:0x2 bank_mask:0xf bound_ctrl:1", ". . . . . . . ."),
        ("dpp8:[7,2,0,0,1,1,6,2]", "7 z . 0 1 1 6 z"),
        ("dpp8:[7,2,0,0,1,1,6,2] fi:1", "7 2 . 0 1 1 6 2"),
    ],
)
@pytest.mark.parametrize("wave", [32, 64])
def test_dpp_with_lane_2_inactive(modifiers, expected, wave):
    assert (
        sources(moved(f"s_mov_b32 exec_lo, ~4 | v_mov_b32_dpp v2, v1 {modifiers}", "gfx1100", wave).v2[:8]) == expected
    )


def test_dpp_moves_only_the_first_source_and_both_its_words():
    assert moved(f"v_sub_u32_dpp v1, v1, v1 row_shl:3 {ALL}").v1[11:14].tolist() == [3, 3, 113]
    wave = moved(f"v_mov_b64_dpp v[4:5], v[0:1] row_newbcast:2 {ALL}")
    assert wave.v4_5[:, 20].tolist() == [18, 118]


def test_a_compare_gives_zero_in_the_lanes_that_dpp_disables():
    wave = moved("v_cmp_lt_u32 vcc_lo, v1, v1 row_shr:1 row_mask:0x3 bank_mask:0x7", "gfx1200", vcc=2**32 - 1)
    assert wave.vcc == 0x0FFE0FFE


def test_single_lanes_are_read_and_written_whatever_exec_is():
    body = "s_mov_b64 exec, 0x30 | v_readlane_b32 s8, v1, s4 | v_readfirstlane_b32 s9, v1 | v_writelane_b32 v2, s8, 1"
    wave = moved(f"{body} | s_mov_b64 exec, 0 | v_readfirstlane_b32 s10, v1", s4=64 + 40)
    assert (wave.s8, wave.s9, wave.s10, sources(wave.v2[:5])) == (140, 104, 100, ". 40 . . .")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("v_permlane16_b32 v2, v1, s4, s5", "1 0 31 30"),
        ("v_permlanex16_b32 v2, v1, s4, s5", "17 16 15 14"),
        ("v_permlane16_var_b32 v2, v1, v1", "2 3 20 21"),
        ("v_permlanex16_var_b32 v2, v1, v1", "18 19 4 5"),
        ("s_mov_b32 exec_lo, ~1 | v_permlane16_b32 v2, v1, s4, s5", "1 . 31 30"),
        ("s_mov_b32 exec_lo, ~1 | v_permlane16_b32 v2, v1, s4, s5 op_sel:[0,1]", "1 z 31 30"),
        ("s_mov_b32 exec_lo, ~1 | v_permlane16_b32 v2, v1, s4, s5 op_sel:[1,0]", "1 0 31 30"),
        ("v_permlane_bcast_b32 v2, v1, 9, 8", "9 9 17 17"),
        ("v_permlane_up_b32 v2, v1, 1, 8", "13 14 16 16"),
        ("v_permlane_down_b32 v2, v1, 1, 8", "15 15 17 18"),
        ("v_permlane_xor_b32 v2, v1, 16, 16", "14 15 0 1"),
        ("v_permlane_idx_gen_b32 v3, v0, 4 | v_xor_b32 v3, 4, v3 | ds_bpermute_b32 v2, v3, v1", "15 14 17 16"),
        ("v_permlane16_swap_b32 v2, v1", ". . 0 1"),
        ("v_permlane16_swap_b32 v1, v2", "30 31 . ."),
        ("ds_swizzle_b32 v2, v1 offset:swizzle(SWAP,16)", "30 31 0 1"),
        ("ds_swizzle_b32 v2, v1 offset:swizzle(BROADCAST,8,3)", "11 11 19 19"),
        ("ds_swizzle_b32 v2, v1 offset:swizzle(QUAD_PERM,1,2,3,0)", "15 12 17 18"),
        ("ds_swizzle_b32 v2, v1 offset:0xc420", "13 14 15 16"),
        ("ds_swizzle_b32 v2, v1 offset:0xe000", "14 30 1 17"),
        ("s_mov_b32 exec_lo, ~1 | ds_bpermute_b32 v2, v3, v1", "z z z z"),
        ("s_mov_b32 exec_lo, ~1 | ds_bpermute_fi_b32 v2, v3, v1", "0 0 0 0"),
        ("s_mov_b32 exec_lo, 0xffffff | ds_permute_b32 v2, v3, v1 offset:60", "z 23 z z"),
    ],
)
def test_permutes_in_lanes_14_to_17(body, expected):
    assert sources(moved(body, "gfx1250", s4=0x89ABCDEF, s5=0x01234567).v2[14:18]) == expected


def test_the_halves_of_a_wave64():
    wave = moved("v_permlane32_swap_b32 v2, v1", "gfx950")
    assert (sources(wave.v2[31:34]), sources(wave.v1[31:34])) == (". 0 1", ". 32 33")
    assert sources(moved("v_permlane64_b32 v2, v1", "gfx1100", 64).v2[31:33]) == "63 0"
    assert sources(moved("v_permlane64_b32 v2, v1", "gfx1100", 32).v2[:2]) == ". ."


@pytest.mark.parametrize(("target", "expected"), [("gfx942", "33 33"), ("gfx1100", "1 33"), ("gfx1200", "33 33")])
def test_how_far_bpermute_reaches(target, expected):
    assert sources(moved("ds_bpermute_b32 v2, v3, v1 offset:4", target, 64, v3=128 + 256).v2[31:33]) == expected
