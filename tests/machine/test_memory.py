"""Loads and stores through pointers and in LDS."""

import numpy as np
import pytest
from machine.launching import execute

from wavesmith.machine.events import Observer
from wavesmith.machine.memory.access import Reach, Verb

LANES = np.arange(64)
POINTER = "s_load_dwordx2 s[4:5], s[0:1], 0 | "
LDS, SCRATCH = {"group_segment_fixed_size": 4096}, {"private_segment_fixed_size": 64}


def faults(wave):
    return [fault.message for fault in wave.launch.faults.first.values()]


@pytest.mark.parametrize(
    ("target", "name", "expected"),
    [
        ("gfx942", "ubyte", 0x82), ("gfx942", "sbyte", 0xFFFFFF82), ("gfx942", "ushort", 0x9382),
        ("gfx942", "sshort", 0xFFFF9382), ("gfx942", "sbyte_d16", 0xFF82), ("gfx942", "short_d16_hi", 0x93820000),
        ("gfx942:sramecc-", "sbyte_d16", 0x1111FF82), ("gfx1100", "d16_hi_u8", 0x00822222),
    ],
)  # fmt: skip
def test_narrow_loads(target, name, expected):
    memory = np.array([0, 0x82, 0x93, 0], np.uint8)
    wave = execute(f"{POINTER} global_load_{name} v1, v2, s[4:5] offset:1", target, args={0: memory}, v1=0x11112222)
    assert set(wave.v1) == {expected}


def test_narrow_stores_and_inactive_lanes():
    memory = np.zeros(8, np.uint8)
    body = "global_store_byte_d16_hi v2, v1, s[4:5] | global_store_short v2, v1, s[4:5] offset:2"
    wave = execute(POINTER + body, args={0: memory}, v1=0x44332211, v2=4 * LANES, exec=2)
    assert (memory.tolist(), faults(wave)) == ([0, 0, 0, 0, 0x33, 0, 0x11, 0x22], [])


def test_scaled_and_signed_offsets():
    memory = np.arange(64, dtype=np.uint64)
    body = (
        "global_load_b64 v[2:3], v1, s[4:5] offset:256 scale_offset | s_load_b32 s6, s[4:5], s7 offset:0 scale_offset"
    )
    wave = execute(POINTER + body, "gfx1250", args={0: memory}, v1=-LANES[:32], s7=6)
    assert (wave.v2.tolist(), wave.s6) == (list(range(32, 0, -1)), 3)


@pytest.mark.parametrize(("index", "is_disputed"), [(2**28 - 1, False), (2**28, True), (-(2**28), False)])
def test_a_scaled_offset_is_widened_first_and_is_approximate_beyond_32_bits(index, is_disputed):
    body = (
        "s_sub_nc_u64 s[4:5], s[4:5], s[8:9] | s_mov_b32 exec_lo, 1 | global_load_b64 v[2:3], v1, s[4:5] scale_offset"
    )
    indices = np.where(LANES[:32], 2**30, index)  # inactive lanes do not count
    wave = execute(POINTER + body, "gfx1250", args={0: np.array([7], np.uint64)}, v1=indices, s8_9=8 * index)
    assert (wave.v2[0], bool(wave.launch.approximate)) == (7, is_disputed)


def test_scalar_addresses_lose_their_low_bits_and_scalar_stores_land():
    memory = np.array([5, 6, 7, 0, 0], np.uint32)
    wave = execute(
        POINTER + "s_load_dwordx2 s[6:7], s[4:5], 5 | s_store_dwordx2 s[6:7], s[4:5], s8", args={0: memory}, s8=12
    )
    assert (wave.s6, memory.tolist()) == (6, [5, 6, 7, 6, 7])


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1200"])
def test_a_scalar_load_goes_back_by_a_negative_offset(target):
    body = POINTER + "s_add_u32 s4, s4, 12 | s_addc_u32 s5, s5, 0 | s_load_dword s6, s[4:5], -8"
    wave = execute(body, target, args={0: np.array([5, 6, 7, 8], np.uint32)})
    assert (wave.s6, faults(wave)) == (6, [])


def test_m0_picks_the_registers_of_a_block():
    memory = np.arange(3, dtype=np.uint32) + 10
    wave = execute(POINTER + "global_load_block v[32:63], v1, s[4:5]", "gfx1200", args={0: memory}, m0=5, v33=7)
    assert (wave.v32_35[:, 0].tolist(), faults(wave)) == ([10, 7, 12, 0], [])


def test_two_addresses():
    body = """ds_write2st64_b64 v1, v[2:3], v[4:5] offset0:1 offset1:3 | ds_read_b32 v10, v1 offset:1540
        ds_read2_b64 v[6:9], v1 offset0:192 offset1:64"""
    data = np.arange(256).reshape(4, 64)
    wave = execute(body, settings=LDS, v1=8 * LANES, v2_5=data)
    assert (wave.v6_9 == data[[2, 3, 0, 1]]).all()
    assert (wave.v10 == data[3]).all()


def test_lds_addresses_wrap_and_may_come_from_the_lane():
    body = "ds_write_addtid_b32 v0 offset:8 | ds_read_b32 v2, v1 offset:32"
    assert (execute(body, settings=LDS, m0=16, v1=4 * LANES - 8).v2 == LANES).all()


@pytest.mark.parametrize(("offset", "expected"), [(4092, []), (4093, ["up to 1 bytes past the end of the workgroup"])])
def test_the_end_of_lds(offset, expected):
    wave = execute(f"ds_read_b32 v2, v1 offset:{offset}", settings=LDS, v2=9)
    assert [message[9:52] for message in faults(wave)] == expected
    assert not wave.v2.any()


@pytest.mark.parametrize(("name", "stride"), [("dword", 4), ("dwordx3", 16), ("dwordx4", 16)])
def test_loads_to_lds(name, stride):
    memory = np.arange(300, dtype=np.uint32)
    body = f"{POINTER} global_load_lds_{name} v1, s[4:5] offset:4 | ds_read_b32 v3, v2 offset:68"
    wave = execute(body, "gfx950", args={0: memory}, settings=LDS, m0=64, v1=16 * LANES, v2=stride * LANES)
    assert (wave.v3 == 4 * LANES + 1).all()


def test_asynchronous_copies():
    memory = np.arange(64, dtype=np.uint8)
    body = "global_load_async_to_lds_b8 v1, v0, s[4:5] | global_store_async_from_lds_b8 v2, v0, s[4:5]"
    execute(POINTER + body, "gfx1250", args={0: memory}, settings=LDS, v1=31 - LANES[:32], v2=LANES[32:])
    assert memory[32:].tolist() == list(range(31, -1, -1))


@pytest.mark.parametrize(("offset", "count"), [(60, 0), (61, 1)])
def test_each_lane_has_its_own_scratch(offset, count):
    body = f"scratch_store_dword off, v0, s4 offset:{offset - 8} | scratch_load_dword v2, v1, off"
    wave = execute(body, settings=SCRATCH, s4=8, v1=60)
    assert len(faults(wave)) == count
    assert (wave.v2 == LANES * (1 - count)).all()


def test_a_flat_access_reaches_three_spaces_at_once():
    memory = np.zeros(1, np.uint32)
    body = """s_mov_b64 s[6:7], src_shared_base | s_mov_b64 s[8:9], src_private_base
        v_mov_b32 v2, s4 | v_mov_b32 v3, s5 | s_mov_b64 exec, 2 | v_mov_b32 v2, 8 | v_mov_b32 v3, s7
        s_mov_b64 exec, 4 | v_mov_b32 v2, 8 | v_mov_b32 v3, s9 | s_mov_b64 exec, 7
        flat_store_dword v[2:3], v1 | flat_load_dword v4, v[2:3]
        ds_read_b32 v5, v7 | scratch_load_dword v6, v7, off"""
    wave = execute(POINTER + body, args={0: memory}, settings=LDS | SCRATCH, v1=LANES + 10, v7=8)
    assert (memory[0], wave.v4_6[:, :3].tolist()) == (10, [[10, 11, 12], [11, 11, 11], [0, 0, 12]])


def test_a_flat_address_names_the_lane_where_scratch_is_global():
    body = """scratch_store_b32 off, v0, off offset:8 | v_add_nc_u32 v2, src_flat_scratch_base_lo, v2
        v_add_nc_u32 v3, src_flat_scratch_base_hi, v3 | flat_load_b32 v4, v[2:3]"""
    assert (execute(body, "gfx1250", settings=SCRATCH, v2=8, v3=(LANES[:32] ^ 1) << 20).v4 == LANES[:32] ^ 1).all()


def test_the_private_segment_buffer_and_flat_scratch_reach_the_same_bytes():
    settings = SCRATCH | {"user_sgpr_private_segment_buffer": 1, "user_sgpr_flat_scratch_init": 1}
    body = """s_mov_b64 flat_scratch, s[6:7] | buffer_store_dwordx2 v[0:1], off, s[0:3], s20 offset:4
        scratch_load_dwordx2 v[2:3], v4, off"""
    wave = execute(body, "gfx90a", settings=settings, s20=16 * 64, v1=LANES + 100, v4=20)
    assert (wave.v2_3 == [LANES, LANES + 100]).all()


def test_the_clock_goes_on():
    wave = execute("s_memtime s[4:5] | s_nop 0 | s_memrealtime s[6:7]")
    assert wave.s4_5 < wave.s6_7


@pytest.mark.parametrize(
    ("target", "instruction", "size", "lane", "expected"),
    [
        ("gfx950", "ds_read_b64_tr_b16 v[2:3], v1", 2, 21, [69, 85, 101, 117]),
        ("gfx950", "ds_read_b64_tr_b8 v[2:3], v1", 1, 9, [9, 25, 41, 57, 73, 89, 105, 121]),
        ("gfx1250", "ds_load_tr8_b64 v[2:3], v1", 1, 9, [33, 41, 49, 57, 97, 105, 113, 121]),
        ("gfx1250", "ds_load_tr16_b128 v[2:5], v1", 2, 9, [65, 73, 81, 89, 97, 105, 113, 121]),
    ],
)
def test_transposing_loads(target, instruction, size, lane, expected):
    """Each element's value is its number in memory."""
    lanes, step = LANES[: 64 if target == "gfx950" else 32], size * len(expected)
    memory = np.arange(1024).astype(f"u{size}")
    fill = "global_load_dwordx4 v[8:11], v7, s[4:5] | ds_write_b128 v7, v[8:11] | "
    wave = execute(POINTER + fill + instruction, target, args={0: memory}, settings=LDS, v1=step * lanes, v7=16 * lanes)
    assert wave.v2_5[: step // 4, lane].copy().view(memory.dtype).tolist() == expected


def test_an_observer_can_follow_bits_along_a_transfer():
    seen = []

    class Follower(Observer):
        def transferred(self, _, transfer):
            if transfer.destination == (513,):
                assert isinstance(transfer.source, Reach)
                seen.append((transfer.route.arrange(np.full((1, 1, 1), 0x80, np.uint32)).item(), transfer.addressing))

        def accessed(self, _, access):
            seen.append((access.verb, access.size, access.is_coherent))

    body = POINTER + "global_load_sbyte_d16_hi v1, v2, s[4:5] sc1"
    execute(body, args={0: np.zeros(1)}, observers=[Follower()])
    assert seen == [(Verb.LOAD, 8, False), (0xFF800000, 1 << 514 | 3 << 4), (Verb.LOAD, 1, True)]
