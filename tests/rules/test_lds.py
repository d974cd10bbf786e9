"""Loads to LDS, and LDS at barriers, are judged by the words that each wave uses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import lines, traced

import wavesmith
from tools.isa_tables.operations.memory import operation_of
from wavesmith.analysis.lds.workgroup import WORKGROUP, Items, first_lanes, items, words_of
from wavesmith.isa.operations import parse
from wavesmith.isa.transfers import bytes_moved
from wavesmith.semantics.arithmetic import INTEGERS, ONES

READ, BARRIER = "wait/lds-read-before-load", "wait/barrier-before-load"
RULES = [READ, BARRIER, "wait/lds-write-before-store", "sync/lds-write-at-barrier", "sync/lds-read-at-barrier"]
KERNEL = """k:
{body}
s_endpgm
.rodata
.amdhsa_kernel k
.amdhsa_next_free_vgpr 16
.amdhsa_next_free_sgpr 32
.amdhsa_accum_offset 16
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .max_flat_workgroup_size: {size},
     .sgpr_count: 32, .vgpr_count: 16}}
.end_amdgpu_metadata
"""
# v1 is the work-item's word, v2 that of one in the other wave, and s4 the wave's first.
ADDRESSES = "v_lshlrev_b32 v1, 2, v0 | v_xor_b32 v2, 0x100, v1 | v_readfirstlane_b32 s4, v1"
LOAD = "buffer_load_dword v1, s[8:11], 0 offen lds"


def found_in(body, size=128):
    return wavesmith.check(KERNEL.format(body=lines(f"{ADDRESSES} | {body}"), size=size), "gfx950", select=RULES)


def rules_in(body, size=128):
    return {one.rule for one in found_in(body, size)}


@pytest.mark.parametrize(("offset", "rules"), [(508, {READ}), (512, set())])
def test_a_read_may_begin_where_the_load_ends(offset, rules):
    assert rules_in(f"s_mov_b32 m0, s4 | {LOAD} | ds_read_b32 v3, v1 offset:{offset}") == rules


def test_the_finding_names_the_bytes():
    (finding,) = found_in(f"s_mov_b32 m0, s4 | {LOAD} | ds_read_b32 v3, v1 offset:384")
    assert finding.note == "reads bytes 384 to 511"


@pytest.mark.parametrize(("address", "size", "rules"), [("v1", 128, set()), ("v2", 128, {BARRIER}), ("v1", 64, set())])
def test_a_wave_may_await_its_own_part_after_the_barrier(address, size, rules):
    body = f"s_mov_b32 m0, s4 | {LOAD} | s_barrier | s_waitcnt vmcnt(0) | ds_read_b32 v3, {address}"
    assert rules_in(body, size) == rules


def test_a_second_barrier_after_the_wait_publishes_the_load():
    assert not rules_in(f"s_mov_b32 m0, s4 | {LOAD} | s_barrier | s_waitcnt vmcnt(0) | s_barrier | ds_read_b32 v3, v2")


# Each leaves in s6 the buffer after the one in s5, out of two or three.
ROTATIONS = {
    "xor": "s_xor_b32 s6, s5, 0x200",
    "counter": "s_add_u32 s7, s7, 1 | s_and_b32 s6, s7, 1 | s_lshl_b32 s6, s6, 9",
    "select": "s_add_u32 s6, s5, 0x200 | s_cmp_lt_u32 s6, 0x600 | s_cselect_b32 s6, s6, 0",
    "branch": "s_add_u32 s6, s5, 0x200 | s_cmp_lt_u32 s6, 0x600 | s_cbranch_scc1 kept | s_mov_b32 s6, 0 | kept:",
}


@pytest.mark.parametrize("rotation", ROTATIONS.values(), ids=ROTATIONS)
@pytest.mark.parametrize(("count", "rules"), [(1, set()), (2, {READ, BARRIER})])
def test_a_ring_of_buffers(rotation, count, rules):
    loop = f"""s_mov_b32 s5, 0 | s_mov_b32 s7, 0 | s_mov_b32 m0, s4 | {LOAD}
        again: {rotation} | s_add_u32 m0, s6, s4 | {LOAD} | s_waitcnt vmcnt({count}) | s_barrier
        v_add_u32 v3, s5, v2 | ds_read_b32 v4, v3 | s_waitcnt lgkmcnt(0) | s_barrier
        s_mov_b32 s5, s6 | s_sub_u32 s12, s12, 1 | s_cbranch_scc0 again"""
    assert rules_in(loop) == rules


def test_an_unknown_address_is_reported_once_and_only_from_its_offset_on():
    reads = "ds_read_b32 v3, v9 offset:512 | ds_read_b32 v4, v9 | ds_read_b32 v5, v9 offset:4"
    (finding,) = found_in(f"s_mov_b32 m0, s4 | {LOAD} | {reads}")
    assert finding.instruction == "ds_read_b32 v4, v9"


def test_a_wait_under_the_same_guard_as_its_load_is_enough():
    guarded = "s_cmp_eq_u32 s12, 0 | s_cbranch_scc1 {0} | {1} | {0}:"
    body = [guarded.format("a", LOAD), guarded.format("b", "s_waitcnt vmcnt(0)"), "ds_read_b32 v3, v1"]
    assert not rules_in(" | ".join(["s_mov_b32 m0, s4", *body]))
    assert rules_in(" | ".join(["s_mov_b32 m0, s4", *body]).replace("s12", "s13", 1)) == {READ}


@pytest.mark.parametrize(("guard", "count"), [("s12", 1), ("s13", 0)])
def test_a_barrier_needs_the_lowest_count_of_the_paths_that_can_be_taken(guard, count):
    write = "s_cmp_eq_u32 s12, 0 | s_cbranch_scc1 a | ds_write_b32 v1, v5 | a:"
    younger = f"s_cmp_eq_u32 {guard}, 0 | s_cbranch_scc1 b | ds_write_b32 v1, v5 offset:512 | b:"
    (finding,) = found_in(f"{write} | {younger} | s_barrier | ds_read_b32 v3, v2")
    assert finding.message.endswith(f"lgkmcnt({count})")


@pytest.mark.parametrize(("count", "rules"), [(0, []), (1, ["sync/lds-write-at-barrier"])])
def test_a_barrier_in_a_function_with_many_callers(count, rules):
    """Two counters go into an address, so each block has many visits, and each write can reach each caller."""
    steps = [
        f"ds_read_b32 v3, v2 offset:{512 * at} | ds_write_b32 v1, v5 offset:{512 * (at + 1)} | "
        f"s_bitcmp1_b32 s12, {at} | s_cbranch_scc1 p{at} | s_call_b64 s[30:31], f | p{at}:"
        for at in range(8)
    ]
    function = f"""s_add_u32 s5, s5, 4 | s_and_b32 s5, s5, 12 | s_cbranch_vccz b | s_add_u32 s6, s6, 16
        b: s_add_u32 s7, s5, s6 | v_mov_b32 v6, s7 | ds_read_b32 v4, v6 offset:32768 | s_waitcnt lgkmcnt({2 * count})
        s_barrier | s_setpc_b64 s[30:31]"""
    body = f"s_mov_b32 s5, 0 | s_mov_b32 s6, 0 | top: | {' | '.join(steps)} | s_branch top | f: | {function}"
    assert [one.rule for one in found_in(body)] == rules


@pytest.mark.parametrize(("offset", "is_found"), [(0, True), (512, False)])
@pytest.mark.parametrize(
    ("first", "second", "rule"),
    [
        ("ds_write_b32 v1, v5", "ds_read_b32 v3, v2", "sync/lds-write-at-barrier"),
        ("ds_read_b32 v3, v2", "ds_write_b32 v1, v5", "sync/lds-read-at-barrier"),
        ("s_mov_b32 m0, s4 | ds_read_b32 v3, v2", LOAD.replace(" lds", " {} lds"), "sync/lds-read-at-barrier"),
    ],
)
def test_lds_in_flight_at_a_barrier_matters_only_to_the_same_words(first, second, rule, offset, is_found):
    second = second.format(f"offset:{offset}") if "{}" in second else f"{second} offset:{offset}"
    found = [(one.rule, one.instruction) for one in found_in(f"{first} | s_barrier | {second}")]
    assert found == [(rule, "s_barrier")] * is_found


@pytest.mark.parametrize(("offset", "is_found"), [(1135, True), (1136, False)])
def test_a_tensor_load_covers_its_padded_tile(offset, is_found):
    # Eight rows of 64 halves, with 16 bytes after each but the last.
    source = f"s_mov_b32 s1, 0\ns_mov_b32 s4, {1 << 16 | 1 << 20 | 4 << 22 | 3 << 25}"
    source += lines(f"""
        s_and_b32 s7, s20, 0xffff | s_or_b32 s7, s7, 64 << 16 | s_mov_b32 s8, 8
        tensor_load_to_lds s[0:3], s[4:11] | v_mov_b32 v0, 0 | ds_load_u8 v1, v0 offset:{offset} | s_endpgm""")
    assert bool(wavesmith.check(source, "gfx1250", select=RULES)) == is_found


def test_sizes_come_from_the_operation():
    sizes = {"ds_read_b64_tr_b16": 8, "ds_load_tr16_b128": 16, "ds_pk_add_f16": 4, "buffer_load_dwordx3": 12}
    sizes |= {"ds_read_u8_d16_hi": 1, "global_load_lds_ushort": 2, "ds_append": 4}
    assert {name: bytes_moved(parse(operation_of(name))) for name in sizes} == sizes


WORDS = st.lists(st.integers(0, ONES), min_size=3, max_size=3)


STEPS = "add subtract multiply and_ or_ xor shift_left shift_right shift_right_signed equal less less_signed"


def three_words(value):
    return list(words_of(value)) if isinstance(value, Items) else [value] * 3


@given(WORDS, WORDS)
def test_work_items_side_by_side_do_not_disturb_each_other(first, second):
    for name in STEPS.split():
        words = [word % 32 for word in second] if "shift" in name else second
        for one, other in [(first, words), (first, words[:1] * 3), (first[:1] * 3, words)]:
            result = getattr(WORKGROUP, name)(items(one), items(other))
            assert three_words(result) == list(map(getattr(INTEGERS, name), one, other))
    assert three_words(WORKGROUP.select(items([1, 0, 1]), items(first), items(second))) == [
        first[0],
        second[1],
        first[2],
    ]
    assert three_words(first_lanes(items(first), 2)) == [first[0], first[0], first[2]]


@pytest.mark.parametrize(("flag", "rules"), [("v_readfirstlane_b32 s5, v9", {READ}), ("s_nop 0", set())])
def test_a_branch_is_not_decided_by_what_its_register_held_for_an_address(flag, rules):
    test = "s_cmp_eq_u32 s5, 0 | s_cbranch_scc1 end"
    body = f"s_mov_b32 s5, 0 | s_add_u32 m0, s4, s5 | {LOAD} | {flag} | {test} | ds_read_b32 v3, v1 | end:"
    assert rules_in(body) == rules


def loads_in_a_loop(wait):
    """No path leads from a load to the read. Without the values, one does with each count that the wait leaves."""
    return (
        f"s_mov_b32 m0, s4 | s_cmp_eq_u32 s0, 0 | s_cbranch_scc1 join | {LOAD} | top: | s_waitcnt vmcnt({wait})"
        " | s_cmp_eq_u32 s1, 0 | s_cbranch_scc1 join | global_store_dword v1, v0, s[2:3] | s_branch top"
        " | join: | s_cmp_eq_u32 s0, 0 | s_cbranch_scc0 out | ds_read_b32 v3, v1 | out:"
    )


def test_a_path_that_cannot_be_taken_is_not_searched_again_for_each_count():
    assert found_in(loads_in_a_loop(4)) == []
    (_, few), (found, many) = (traced(found_in, loads_in_a_loop(wait)) for wait in (15, 60))
    assert found == []
    assert many < 5 * few


def test_a_clash_within_the_block_does_not_hide_a_worse_one_beyond_it():
    """The last write's reader cannot be reached, so the other two writes are tried together."""
    (finding,) = found_in(
        "ds_write_b32 v1, v0 | ds_write_b32 v1, v0 offset:512 | ds_write_b32 v1, v0 offset:1024 | s_barrier"
        " | ds_read_b32 v3, v2 | s_cmp_eq_u32 s0, 0 | s_cbranch_scc1 out | ds_read_b32 v4, v2 offset:512"
        " | s_cmp_eq_u32 s0, 0 | s_cbranch_scc0 out | ds_read_b32 v5, v2 offset:1024 | out:"
    )
    assert finding.needed == 1
