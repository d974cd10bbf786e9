"""What a launch says of an access outside what it gave."""

import numpy as np
import pytest
from machine.launching import kernel

import wavesmith

START = "s_load_dwordx2 s[4:5], s[0:1], 0 | s_mov_b64 exec, 1 | s_waitcnt 0 | v_mov_b32 v2, s4 | v_mov_b32 v3, s5"


def launched(body, size=64, **options):
    source = kernel(f"{START} | {body}", group_segment_fixed_size=64, private_segment_fixed_size=64)
    return wavesmith.run(source, {0: np.zeros(size, np.uint8)}, grid=1, block=64, sanitize=False, **options)


@pytest.mark.parametrize(
    ("access", "verb", "where"),
    [
        ("global_load_dword v1, v0, s[4:5]", "reads", "the argument at offset 0"),
        ("global_atomic_add v0, v0, s[4:5]", "updates", "the argument at offset 0"),
        ("flat_store_dword v[2:3], v0", "writes", "the argument at offset 0"),
        ("s_load_dword s8, s[4:5], 0", "reads", "the argument at offset 0"),
        ("scratch_store_dword v0, v0, off", "writes", "the lane's scratch"),
        ("ds_read_b32 v1, v0", "reads", "the workgroup's LDS"),
    ],
)
def test_the_last_word_is_inside_and_the_next_is_not(access, verb, where):
    at = access.removesuffix(" 0") + (" " if access.startswith("s_") else " offset:")
    assert launched(f"{at}60").findings == []
    (finding,) = launched(f"{at}64").findings
    assert finding.message == f"it {verb} up to 4 bytes past the end of {where}, which has 64"
    assert (finding.occurrence.address % 4096, finding.times) == (64, 1)
    assert finding.occurrence.lane == (None if access.startswith("s_") else 0)
    assert launched(f"{at}64", ignore="out-of-bounds").findings == []


@pytest.mark.parametrize(
    ("faulty", "mended", "message"),
    [
        ("s_add_u32 s4, s4, 4096", "s_addc_u32 s5, s5, 0", "4,294,963,200 bytes before the argument"),
        ("s_ashr_i32 s6, s4, 31 | s_or_b32 s5, s5, s6", "v_readfirstlane_b32 s5, v3", "4,096 bytes before a null"),
        ("s_mov_b32 s5, 0", "v_readfirstlane_b32 s5, v3", "from a null pointer"),
    ],
)
def test_a_pointer_that_loses_its_high_word_shows(faulty, mended, message):
    load = "global_load_dword v1, v0, s[4:5]"
    assert message in launched(f"{faulty} | {load}", 8192).findings[0].message
    assert launched(f"{faulty} | {mended} | {load}", 8192).findings == []


def test_the_stores_that_a_range_check_drops_are_counted():
    resource = "s_mov_b32 s6, 64 | s_mov_b32 s7, 0x20000 | s_mov_b64 exec, -1 | v_lshlrev_b32 v1, 2, v0"
    result = launched(f"{resource} | buffer_store_dword v0, v1, s[4:7], 0 offen")
    assert (result.dropped_stores, result.findings) == (48, [])
