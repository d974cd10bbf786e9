"""The profile of a launch: its counts, and how each format shows them."""

import json
import re
from collections import Counter

import numpy as np
import pytest
from machine.launching import kernel
from support import ROOT, run

import wavesmith
from wavesmith.isa.data_paths import CDNA4
from wavesmith.isa.features import Feature
from wavesmith.isa.processors import PROCESSORS
from wavesmith.isa.targets import target_named
from wavesmith.machine.profile import banks


def rows_of(body, target="gfx942", wave=None, args=None, grid=1, block=None, **settings):
    source = kernel(body, target, wave, group_segment_fixed_size=32768, **settings)
    block = block or target_named(target).in_wave(wave).wave
    result = wavesmith.run(source, args or {}, grid=grid, block=block, sanitize=False, profile=True)
    assert result.findings == [] and sum(row.count for row in result.profile) == result.instructions
    return result.profile


def strided(instruction, stride, target="gfx942", wave=None, **options):
    return rows_of(f"v_mul_u32_u24 v1, {stride}, v0\n{instruction}", target, wave, **options)[-2]


READ, READ64, READ128 = "ds_read_b32 v4, v1", "ds_read_b64 v[4:5], v1", "ds_read_b128 v[4:7], v1"


@pytest.mark.parametrize(("stride", "conflict"), [(4, 1), (8, 2), (12, 1), (128, 32), (0, 1)])
def test_conflicts_of_a_word_on_gfx942(stride, conflict):
    row = strided(READ, stride)
    assert (row.bank_conflict, row.collision is not None, row.cache_lines) == (conflict, conflict > 1, 0)


@pytest.mark.parametrize(
    ("instruction", "stride", "extra"),
    [(READ, 16, 6), (READ, 256, 62), (READ64, 8, 0), (READ64, 32, 12), (READ64, 128, 60), (READ128, 16, 0),
     (READ128, 32, 8), (READ128, 64, 24), (READ128, 128, 56)],
)  # fmt: skip
def test_extra_turns_are_the_conflicts_that_an_mi300x_counts(instruction, stride, extra):
    """As published in docs/empirical-lds of nod-ai/amd-shark-ai."""
    assert strided(instruction, stride).lds_extra_turns == extra


@pytest.mark.parametrize(
    ("target", "wave", "instruction", "stride", "conflict"),
    [
        ("gfx950", 64, READ, 4, 1),
        ("gfx950", 64, READ, 128, 32),
        ("gfx950", 64, READ, 256, 64),
        ("gfx950", 64, READ64, 128, 16),
        ("gfx950", 64, "ds_write_b32 v1, v0", 256, 32),
        ("gfx1250", 32, READ, 8, 1),
        ("gfx1250", 32, READ, 128, 16),
        ("gfx1030", 32, READ, 128, 32),
        ("gfx1100", 64, READ, 4, 1),
        ("gfx1201", 64, READ, 256, 32),
        ("gfx942", 64, "ds_read_u8 v4, v1", 1, 1),
        ("gfx942", 64, "ds_write_b16 v1, v0", 64, 16),
        ("gfx942", 64, "ds_read_b96 v[4:6], v1", 16, 1),
        ("gfx942", 64, "ds_read2_b32 v[4:5], v1 offset1:32", 4, 1),
        ("gfx942", 64, "ds_write2_b32 v1, v0, v0 offset1:1", 8, 2),
        ("gfx942", 64, "ds_write_b32 v1, v0", 0, 1),
        ("gfx942", 64, "ds_add_u32 v1, v0", 0, 32),
        ("gfx942", 64, "ds_add_u32 v1, v0", 4, 1),
        ("gfx942", 64, "ds_bpermute_b32 v4, v1, v0", 128, 0),
        ("gfx942", 64, f"s_mov_b64 exec, 7\n{READ}", 128, 3),
        ("gfx942", 64, f"s_mov_b64 exec, 0\n{READ}", 128, 0),
    ],
)
def test_conflicts(target, wave, instruction, stride, conflict):
    assert strided(instruction, stride, target, wave).bank_conflict == conflict


@pytest.mark.parametrize(
    ("target", "instruction", "lanes"),
    [
        ("gfx942", READ128, [0, 1, 2, 3, 20, 21, 22, 23]),
        ("gfx942", "ds_write_b128 v1, v[4:7]", range(8)),
        ("gfx950", READ128, [0, 1, 2, 3, 12, 13, 14, 15, *range(20, 28)]),
        ("gfx1100", READ128, [0, 1, 2, 3, 20, 21, 22, 23]),
        ("gfx1201", READ128, range(8)),
    ],
)
def test_the_lanes_that_collide(target, instruction, lanes):
    collision = strided(f"{instruction} offset:16", 256, target, grid=2).collision
    assert collision == ((0, 0, 0), 0, 4, tuple(lanes), tuple(256 * lane + 16 for lane in lanes))


def test_every_target_puts_each_lane_in_one_group():
    for processor in PROCESSORS:
        paths = processor.resources.data_paths
        for wave in () if Feature.CONVERSIONS_ONLY in processor.features else processor.wave_sizes:
            for banking in {*paths.reads, *paths.writes}:
                assert sorted(lane for group in banking.groups(wave) for lane in group) == list(range(wave))


@pytest.mark.parametrize(
    "target", sorted({one.opcodes for one in PROCESSORS if Feature.CONVERSIONS_ONLY not in one.features})
)
def test_consecutive_addresses_never_conflict(target):
    for wave in target_named(target).processor.wave_sizes:
        rows = rows_of(f"v_lshlrev_b32 v1, 4, v0\n{READ128}\nds_write_b128 v1, v[4:7]", target, wave)
        assert [row.bank_conflict for row in rows] == [0, 1, 1, 0]


def test_turns_agree_with_counting_one_lane_at_a_time():
    rng = np.random.default_rng(0)
    for size, is_atomic in [(1, False), (2, False), (4, True), (8, True), (8, False), (12, False), (16, False)]:
        addresses, banking = rng.integers(0, 900, (2, 3, 64)), CDNA4.banking(size, not is_atomic)
        addresses[rng.random(addresses.shape) < 0.4] = -1
        turns = []
        for row in addresses.reshape(-1, 64).tolist():
            for group in banking.groups(64):
                starts = [row[lane] for lane in group if row[lane] >= 0]
                words = [word for at in starts for word in range(at // 4, (at + size + 3) // 4)]
                counts = Counter(word % banking.banks for word in (words if is_atomic else set(words)))
                turns += sorted(counts.values())[-1:]
        assert banks.service_of(addresses, size, banking, is_atomic)[:3] == (sum(turns), len(turns), max(turns))


@pytest.mark.parametrize(
    ("target", "stride", "offset", "lines"),
    [("gfx942", 4, 0, 2), ("gfx90a", 4, 0, 4), ("gfx942", 4, 4, 3), ("gfx942", 0, 126, 2), ("gfx942", 128, 0, 64),
     ("gfx1100", 4, 0, 1)],
)  # fmt: skip
def test_cache_lines(target, stride, offset, lines):
    load = f"s_load_dwordx2 s[4:5], s[0:1], 0\nglobal_load_dword v4, v1, s[4:5] offset:{offset}"
    row = strided(load, stride, target, args={0: np.zeros(4096, np.int32)}, grid=3, kernarg_size=8)
    assert (row.cache_lines, row.count, row.bank_conflict) == (lines, 3, 0)
    assert row.memory_bytes == 3 * 4 * target_named(target).wave


def test_scratch_interleaves_the_lanes():
    settings = {"private_segment_fixed_size": 512, "enable_private_segment": 1}
    assert strided("scratch_store_dwordx2 v1, v[4:5], off", 0, **settings).cache_lines == 4


def test_active_lanes_are_a_mean_over_the_waves():
    rows = rows_of("v_nop\ns_mov_b64 exec, 0xffff\nv_nop", block=96)
    assert [(row.line, row.active_lanes) for row in rows] == [(3, 0.75), (4, None), (5, 0.25), (6, None)]


@pytest.mark.parametrize(
    ("target", "instruction", "products"),
    [
        ("gfx942", "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[0:1], v[2:3], 0", 16 * 4 * 4 * 4),
        ("gfx942", "v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[2:5], v6", 16 * 16 * 32),
        ("gfx1100", "v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]", 16 * 16 * 16),
    ],
)
def test_matrix_operations(target, instruction, products):
    assert [row.matrix_operations for row in rows_of(instruction, target, grid=2)] == [4 * products, 0]


def test_it_is_empty_unless_asked_for():
    assert wavesmith.run(kernel(""), {}, grid=1, block=64).profile == []


def command(*options):
    body = "v_lshlrev_b32 v1, 7, v0\n.rept 3\nds_write_b32 v1, v0\n.endr"
    source = kernel(body, group_segment_fixed_size=8192)
    return run("run", "-", "--grid", "2", "--block", "64", "--profile", *options, stdin=source)


def test_text_sums_the_instructions_of_a_line_and_names_the_lanes():
    text = command("--profile-lines", "1").stdout
    assert re.search(r"The hottest 1 of 3 lines:\n.*\n +5 +6 +100% +32 +ds_write_b32 v1, v0\n", text)
    assert "32-way, 372 extra turns\n    lanes 0, 1, ..., 31 collide in bank 0, at 0x0, 0x80, ..., 0xf80" in text
    assert "--profile-lines takes" in command("--profile-lines", "0").stderr


def test_json_and_the_page_have_it():
    profile = json.loads(command("--format", "json").stdout)["profile"]
    assert [row["bank_conflict"] for row in profile["rows"]] == [0, 32, 32, 32, 0]
    assert (profile["rows"][1]["collision"]["lanes"], profile["totals"]["lds_bytes"]) == (list(range(32)), 1536)
    assert "lanes 0, 1, ..., 31 collide in bank 0" in command("--format", "html").stdout


def test_every_field_is_documented():
    text = (ROOT / "docs" / "profile.md").read_text()
    assert [one for one in wavesmith.ProfileRow._fields + wavesmith.Collision._fields if f"`{one}`" not in text] == []
