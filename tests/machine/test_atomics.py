"""Atomics take effect lane by lane."""

import numpy as np
import pytest
from machine.launching import execute

LANES = np.arange(64)
POINTER, LDS = "s_load_dwordx2 s[4:5], s[0:1], 0 | ", {"group_segment_fixed_size": 256}


def signed(word):
    return word - (word >> 31 << 32)


MODELS = {
    "add_u32": lambda old, new, _: old + new,
    "sub_u32": lambda old, new, _: old - new,
    "xor_b32": lambda old, new, _: old ^ new,
    "swap_b32": lambda _, new, __: new,
    "min_i32": lambda old, new, _: min(old, new, key=signed),
    "max_u32": lambda old, new, _: max(old, new),
    "inc_u32": lambda old, new, _: 0 if old >= new else old + 1,
    "dec_u32": lambda old, new, _: old - 1 if 0 < old <= new else new,
    "sub_clamp_u32": lambda old, new, _: max(old - new, 0),
    "cond_sub_u32": lambda old, new, _: old if old < new else old - new,
    "cmpswap_b32": lambda old, new, expected: new if old == expected else old,
}


@pytest.mark.parametrize("name", MODELS)
def test_lanes_that_share_an_address_take_turns(name):
    random = np.random.default_rng(1)
    slots, data = random.integers(0, 3, 32), random.integers(-2, 4, (2, 32)) % 2**32
    model, found, active = [1, 2, 3], [7] * 32, 0xFFFF_F7FD
    memory = np.array(model, np.uint32)
    for lane in (lane for lane in range(32) if active >> lane & 1):
        found[lane] = model[slots[lane]]
        model[slots[lane]] = MODELS[name](found[lane], *data[:, lane].tolist()) % 2**32
    body = f"global_atomic_{name} v4, v1, {'v[2:3]' if 'cmp' in name else 'v2'}, s[4:5] th:TH_ATOMIC_RETURN"
    wave = execute(POINTER + body, "gfx1200", args={0: memory}, v1=4 * slots, v2_3=data, v4=7, exec=active)
    assert (memory.tolist(), wave.v4.tolist()) == (model, found)


def test_floats_are_rounded_after_each_lane():
    memory = np.array([2**24], np.float32)
    execute(POINTER + "global_atomic_add_f32 v1, v2, s[4:5]", args={0: memory}, v2=1.0)
    assert memory[0] == 2**24


@pytest.mark.parametrize(("target", "expected"), [("gfx90a", 0), ("gfx942", 64)])
def test_denormal_sums(target, expected):
    memory = np.zeros(1, np.uint32)
    execute(POINTER + "global_atomic_add_f32 v1, v2, s[4:5]", target, args={0: memory}, v2=1)
    assert memory[0] == expected


@pytest.mark.parametrize(
    ("kind", "pair", "expected"), [("f16", 0xBC00_3C00, 0xD400_5400), ("bf16", 0xBF80_3F80, 0xC280_4280)]
)
def test_pairs(kind, pair, expected):
    memory = np.zeros(1, np.uint32)
    execute(POINTER + f"global_atomic_pk_add_{kind} v1, v2, s[4:5]", args={0: memory}, v2=pair)
    assert memory[0] == expected


def test_a_number_wins_over_a_nan_and_zero_has_a_sign():
    body = "ds_store_b32 v1, v2 | ds_max_num_f32 v1, v3 | ds_load_b32 v4, v1"
    old, new = np.zeros((2, 32), np.uint32)
    old[:3], new[:3] = [0x7F80_0001, 0x8000_0000, 0xBF80_0000], [0x3F80_0000, 0, 0xC000_0000]
    wave = execute(body, "gfx1200", settings=LDS, v1=4 * LANES[:32], v2=old, v3=new)
    assert wave.v4[:3].tolist() == [0x3F80_0000, 0, 0xBF80_0000]


@pytest.mark.parametrize(
    ("target", "instruction"), [("gfx942", "ds_cmpst_b32 v1, v2, v3"), ("gfx1100", "ds_cmpstore_b32 v1, v3, v2")]
)
def test_the_order_of_operands_in_lds(target, instruction):
    assert execute(instruction + " | ds_read_b32 v4, v1", target, settings=LDS, v2=0, v3=9).v4[0] == 9


def test_scalar_atomics_return_in_place():
    memory = np.array([2**32 - 1], np.uint64)
    wave = execute(POINTER + "s_atomic_add_x2 s[6:7], s[4:5], 0 glc", args={0: memory}, s6_7=2)
    assert (memory[0], wave.s6_7) == (2**32 + 1, 2**32 - 1)


@pytest.mark.parametrize(("value", "changes"), [(0, 0), (1, 1)])
def test_only_a_change_wakes_those_that_poll(value, changes):
    wave = execute(POINTER + "global_atomic_or v1, v2, s[4:5]", args={0: np.zeros(1, np.uint32)}, v2=value)
    assert wave.launch.changes == changes


def test_append_and_consume_count_the_active_lanes():
    body = "ds_append v1 offset:4 | ds_append v1 offset:4 | ds_consume v2 offset:4 | ds_read_b32 v3, v4"
    assert execute(body, settings=LDS, m0=8, v4=12, exec=0b10110).v1_3[:, 1].tolist() == [3, 6, 3]


@pytest.mark.parametrize(("lanes", "expected"), [(0b011, 0), (0b111, 7 << 29 | 2)])
def test_a_barrier_in_lds_changes_phase_at_the_last_arrival(lanes, expected):
    body = "ds_store_b64 v1, v[2:3] | ds_atomic_async_barrier_arrive_b64 v1 | ds_load_b64 v[4:5], v1"
    assert execute(body, "gfx1250", settings=LDS, v2_3=2, exec=lanes).v4_5[:, 0].tolist() == [expected, 2]
