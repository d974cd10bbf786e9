"""Buffer resources, their range checks and their formats."""

import numpy as np
import pytest
from machine.launching import execute

from wavesmith import Error

LANES = np.arange(64)
RAW, WORDS = 3 << 28, np.arange(100, 1124, dtype=np.uint32)
IN_ORDER = 4 | 5 << 3 | 6 << 6 | 7 << 9


def through(resource, body, target, memory=WORDS, **values):
    """The resource is all but the base, as one number, and comes to s[4:7]."""
    setup = f"s_load_dwordx2 s[4:5], s[0:1], 0 | s_or_b32 s5, s5, {resource >> 32 & 0xFFFFFFFF} | "
    wave = execute(setup + body, target, args={0: memory}, s6_7=resource >> 64, **values)
    assert not wave.launch.faults.first
    return wave


def resource(records, stride=0, last=0, swizzle=0):
    return stride << 48 | swizzle << 62 | records << 64 | last << 96


@pytest.mark.parametrize(
    ("target", "described", "expected"),
    [
        ("gfx942", resource(27), [105, 0, 0, 0]),  # the scalar offset and the last byte count
        ("gfx942", resource(28), [105, 106, 0, 0]),
        ("gfx950", resource(3), [0, 0, 0, 0]),  # the scalar offset alone is past the end
        ("gfx1100", resource(27, last=RAW), [105, 0, 0, 0]),
        ("gfx1100", resource(28, last=RAW), [105, 106, 0, 0]),
        ("gfx1200", resource(1, last=2 << 28), [105, 106, 107, 108]),
        ("gfx1200", resource(0, last=2 << 28), [0, 0, 0, 0]),
        ("gfx1250", 27 << 57, [105, 0, 0, 0]),
        ("gfx1250", 28 << 57, [105, 106, 0, 0]),
        ("gfx1250", 1 << 101, [105, 106, 107, 108]),
    ],
)
def test_each_word_is_checked(target, described, expected):
    wave = through(described, "buffer_load_dwordx4 v[4:7], v1, s[4:7], s8 offen offset:4", target, v1=12, s8=4, v4_7=1)
    assert wave.v4_7[:, 3].tolist() == expected


@pytest.mark.parametrize(
    ("target", "described"),
    [("gfx90a", resource(3, 16)), ("gfx1100", resource(3, 16)), ("gfx1250", 48 << 57 | 4 << 108 | 1 << 122)],
)
def test_records_are_indexed(target, described):
    wave = through(
        described, "v_mov_b32 v3, 4 | v_mov_b32 v2, v0 | buffer_load_dword v1, v[2:3], s[4:7], s8 idxen offen", target
    )
    assert wave.v1[:4].tolist() == [101, 105, 109, 0]


def test_swizzled_records_are_interleaved():
    described = resource(64, 8, 1 << 23, swizzle=2)  # eight records at a time, and the lane is the index
    wave = through(described, "buffer_load_dwordx2 v[2:3], off, s[4:7], 0", "gfx942")
    assert wave.v2_3[:, [0, 7, 9]].tolist() == [[100, 107, 117], [108, 115, 125]]


def test_dropped_stores_are_counted_and_are_no_fault():
    memory = np.zeros(4, np.uint32)
    wave = through(
        resource(12), "buffer_store_dword v0, v1, s[4:7], 0 offen", "gfx942", memory, v1=4 * LANES, exec=0xFF
    )
    assert (memory.tolist(), wave.launch.dropped_stores) == ([0, 1, 2, 0], 5)


def test_scalar_loads_are_checked_by_the_word():
    assert through(resource(2, 4), "s_buffer_load_dwordx2 s[8:9], s[4:7], 4", "gfx942", s9=1).s8_9 == 101


def test_a_load_to_lds_writes_zeros_for_what_is_out_of_range():
    body = "ds_write_b32 v1, v1 | buffer_load_dword v1, s[4:7], 0 offen lds | ds_read_b32 v2, v1"
    wave = through(resource(8), body, "gfx942", settings={"group_segment_fixed_size": 256}, v1=4 * LANES)
    assert wave.v2[:4].tolist() == [100, 101, 0, 0]


def test_typed_loads_convert_and_fill_in():
    memory = np.array([0x7F, 0x80], np.uint8)
    body = "tbuffer_load_format_xyzw v[4:7], off, s[4:7], 0 format:[BUF_FMT_8_8_SNORM]"
    wave = through(resource(2, last=RAW), body, "gfx1100", memory)
    assert wave.v4_7[:, 0].copy().view(np.float32).tolist() == [1, -1, 0, 1]


def test_the_resource_gives_the_format_and_the_order():
    memory = np.array([1 | 2 << 10 | 3 << 20 | 2 << 30], np.uint32)
    last = 7 | 6 << 3 | 1 << 6 | 4 << 9 | 4 << 12 | 9 << 15  # (w, z, 1, x) of 2_10_10_10 UINT
    wave = through(resource(4, last=last), "buffer_load_format_d16_xyzw v[4:5], off, s[4:7], 0", "gfx90a", memory)
    assert wave.v4_5[:, 0].tolist() == [0x0003_0002, 0x0001_0001]


def test_formatted_stores_round_and_saturate():
    memory, last = np.zeros(4, np.uint8), IN_ORDER | 10 << 15  # 8_8_8_8 UNORM
    values = np.array([[0.2], [2], [-1], [1]], np.float32)
    through(resource(4, last=last), "buffer_store_format_xyzw v[4:7], off, s[4:7], 0", "gfx90a", memory, v4_7=values)
    assert memory.tolist() == [51, 255, 0, 255]


def test_an_undefined_format_is_refused():
    with pytest.raises(Error, match="RESERVED_6"):
        through(resource(4, last=6 << 12 | 4 << 15), "buffer_load_format_x v1, off, s[4:7], 0", "gfx90a")


def test_a_typed_store_writes_the_whole_element():
    memory = np.full(3, 9, np.uint32)
    body = "tbuffer_store_format_x v1, off, s[4:7], 0 format:[BUF_FMT_32_32_UINT]"
    through(resource(12, last=RAW), body, "gfx1100", memory, v1=5)
    assert memory.tolist() == [5, 0, 9]
