"""What a caller gives to a launch, as the kernel sees it."""

import json
import struct

import ml_dtypes
import numpy as np
import pytest
from machine.launching import kernel

import wavesmith
from wavesmith.machine.memory.regions import PRIVATE_APERTURE, SHARED_APERTURE

POINTER, INT = ("global_buffer", 8), ("by_value", 4)


def described(body, *parameters, stated=None, **settings):
    """Each parameter is a kind, a size and perhaps a type. The first is named `p0`."""
    listed, offset = [], 0
    for number, (kind, size, *named) in enumerate(parameters):
        offset += -offset % min(size & -size, 8)
        listed.append({".name": f"p{number}", ".offset": offset, ".size": size, ".value_kind": kind})
        listed[-1] |= {".type_name": named[0]} if named else {}
        offset += size
    numbers = {"kernarg_segment_size": offset, "group_segment_fixed_size": 0, "private_segment_fixed_size": 0}
    numbers |= {"kernarg_segment_align": 8, "wavefront_size": 64, "sgpr_count": 64, "vgpr_count": 128}
    own = {f".{key}": value for key, value in (numbers | {"max_flat_workgroup_size": 256} | (stated or {})).items()}
    metadata = {"amdhsa.version": [1, 2], "amdhsa.kernels": [{".name": "k", ".symbol": "k.kd", ".args": listed} | own]}
    return f"{kernel(body, **settings)}.amdgpu_metadata\n{json.dumps(metadata)}\n.end_amdgpu_metadata\n"


def dump(source="s[0:1]", arguments="s[0:1]", offset=8):
    """Copies 56 bytes to the first argument."""
    return (
        f"s_load_dwordx2 s[20:21], {arguments}, 0 | s_mov_b64 exec, 0x3fff | v_and_b32 v0, 63, v0 | "
        "v_lshlrev_b32 v1, 2, v0 | "
        f"global_load_dword v2, v1, {source} offset:{offset} | s_waitcnt 0 | global_store_dword v1, v2, s[20:21]"
    )


def seen(parameters, values, grid=1, block=64, lds=0, body=None, **settings):
    out = np.zeros(56, np.uint8)
    source = described(body or dump(), POINTER, *parameters, **settings)
    args = {0: out} | values if isinstance(values, dict) else [out, *values]
    assert wavesmith.run(source, args, grid=grid, block=block, lds=lds, sanitize=False).findings == []
    return out.tobytes()


@pytest.mark.parametrize(
    ("parameter", "value", "wanted"),
    [
        (INT, -2, "feffffff"), (INT, 2**32 - 1, "ffffffff"), (INT, True, "01"), (INT, 1.0, "0000803f"),
        ((*INT, "float"), 2, "00000040"), (("by_value", 8), 1.0, "000000000000f03f"), (("by_value", 2), 1.0, "003c"),
        (("by_value", 2, "__bf16"), 1.0, "803f"), (("by_value", 2), ml_dtypes.bfloat16(2), "0040"),
        (INT, np.int64(-1), "ffffffff"), (("by_value", 8), np.int32(-1), "ff" * 8), (POINTER, None, ""),
        (("by_value", 3), b"abc", "616263"), (("by_value", 6), np.array((1, 2), "u2,u4")[()], "010002"),
    ],
)  # fmt: skip
def test_values_become_their_bytes(parameter, value, wanted):
    wanted = bytes.fromhex(wanted).ljust(56, b"\0")
    assert seen([parameter], [value]) == seen([parameter], {"p1": value}) == wanted


@pytest.mark.parametrize(
    ("parameter", "values", "message"),
    [
        (INT, [2**32], "does not fit the 4 bytes of argument 1 .p1."), (INT, [-(2**31) - 1], "does not fit"),
        (INT, [1e39], "does not fit"), ((*INT, "int"), [1.5], "is an integer"), (POINTER, [1.5], "is a pointer"),
        (INT, [np.float64(1)], "has 4 bytes, and its value has 8"), (INT, [np.zeros(1)], "would be a pointer"),
        (POINTER, [[1]], "not 'list'"), (POINTER, [np.array([None])], "Python objects"), (INT, ["1"], "not 'str'"),
        (INT, [], "takes 2 arguments, not 1. They are p0: a pointer at 0; p1: 4 bytes at 8"),
        (INT, {16: 1}, "offset 16 has no size"), (INT, {"p11": 1}, "did you mean p1"), (INT, {-4: 1}, "at least 0"),
        (INT, {8: 1, "p1": 1}, "twice"), (INT, {4: np.int32(1)}, "run into"), (INT, {2**40: None}, "the limit"),
    ],
)  # fmt: skip
def test_wrong_values_are_refused(parameter, values, message):
    with pytest.raises(wavesmith.Error, match=message):
        seen([parameter], values)


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        ({"grid": 0}, "at least 1"), ({"grid": 1.5}, "whole number"), ({"grid": (1, 1, 1, 1)}, "one to three"),
        ({"grid": 2**26}, "along one axis"), ({"block": 257}, "is 256"), ({"block": (33, 32)}, "can have 1,024"),
        ({"lds": 65537}, "can have 65,536"), ({"lds": -1}, "at least 0"),
        ({"stated": {"reqd_workgroup_size": [32, 2, 1]}}, "requires a block of 32x2x1"),
        ({"private_segment_fixed_size": 2**31}, "scratch"),
    ],
)  # fmt: skip
def test_wrong_sizes_are_refused(launch, message):
    with pytest.raises(wavesmith.Error, match=message):
        seen([], [], **launch)


def test_hidden_arguments_and_pointers_to_lds():
    kinds = ["dynamic_shared_pointer"] * 3 + ["hidden_dynamic_lds_size", "hidden_block_count_y", "hidden_group_size_x"]
    kinds += ["hidden_grid_dims", "hidden_remainder_x", "hidden_shared_base"]
    data = seen([(kind, 4) for kind in kinds], [None, 20, 4], (1, 3), 256, 8, group_segment_fixed_size=4)
    assert struct.unpack_from("<9I", data) == (4, 16, 48, 48, 3, 256, 2, 0, SHARED_APERTURE >> 32)


def test_the_dispatch_packet_and_the_queue():
    data = seen([], [], (2, 3), 64, 65536, dump("s[0:1]", "s[2:3]", 0), user_sgpr_dispatch_ptr=1)
    assert struct.unpack_from("<5H2x5I", data) == (2, 2, 64, 1, 1, 128, 3, 1, 0, 65536)
    data = seen([], [], body=dump("s[0:1]", "s[2:3]", 64), user_sgpr_queue_ptr=1)
    assert struct.unpack_from("<2I", data) == (SHARED_APERTURE >> 32, PRIVATE_APERTURE >> 32)


class Tensor:
    """Offers DLPack and nothing else."""

    def __init__(self, array, device=1):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, lambda: (device, 0)


class OldTensor(Tensor):
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = lambda: array.__dlpack__(), array.__dlpack_device__


class SharedScalar(np.int64):
    """As every scalar is in NumPy 2.6."""

    def __dlpack__(self, **options):
        return np.array(self).__dlpack__(**options)

    def __dlpack_device__(self):
        return 1, 0


@pytest.mark.parametrize("values", [[SharedScalar(7)], {8: SharedScalar(7)}])
def test_a_scalar_that_offers_dlpack_is_no_pointer(values):
    assert seen([("by_value", 8)], values) == b"\7".ljust(56, b"\0")


def poke(array, offset, *others):
    """Writes the byte 7 at that distance from the first argument's pointer."""
    body = "s_load_dwordx2 s[4:5], s[0:1], 0 | s_mov_b64 exec, 1 | v_mov_b32 v1, 7 | s_waitcnt 0 | "
    source = described(f"{body}global_store_byte v0, v1, s[4:5] offset:{offset}", *[POINTER] * (1 + len(others)))
    return " ".join(one.message for one in wavesmith.run(source, [array, *others], grid=1, block=64).findings)


@pytest.mark.parametrize("wrap", [lambda same: same, Tensor, OldTensor])
@pytest.mark.parametrize(
    ("view", "first", "lowest", "highest"),
    [
        (lambda a: a[::-1], 23, 0, 23),
        (lambda a: a[2:11:4], 2, 2, 10),
        (lambda a: a.reshape(4, 6).T[1:], 1, 1, 23),
        (lambda a: a.view(np.uint32)[2, ...], 8, 8, 11),
    ],
)
def test_views_are_changed_in_place_and_end_where_they_do(wrap, view, first, lowest, highest):
    base = np.zeros(24, np.uint8)
    assert poke(wrap(view(base)), lowest - first) == poke(wrap(view(base)), highest - first) == ""
    assert "before argument 0 (p0)" in poke(wrap(view(base)), lowest - first - 1)
    assert "past the end of argument 0 (p0)" in poke(wrap(view(base)), highest - first + 1)
    assert np.flatnonzero(base).tolist() == [lowest, highest]


def test_odd_arrays():
    narrow, fixed = np.zeros(2, ml_dtypes.float8_e5m2), np.frombuffer(bytes(4), np.uint8)
    assert poke(narrow, 1) == "" and narrow.tobytes() == b"\0\7"
    assert "which has 0" in poke(np.zeros((3, 0)), 0)
    assert "read-only" in poke(fixed, 0) and not fixed.any()
    assert "read-only" in poke(Tensor(fixed), 0)
    with pytest.raises(wavesmith.Error, match="on a GPU"):
        poke(Tensor(fixed, device=10), 0)


def test_overlapping_arrays_keep_their_distance_and_their_rights():
    base = np.zeros(16, np.uint8)
    low, high, same = struct.unpack_from("<3Q", seen([POINTER] * 3, [base[:9], base[8:], base[8:]]))
    assert high == same == low + 8
    (fixed := base[:9]).flags.writeable = False
    assert "a read-only part" in poke(fixed, 7, base[8:])
    assert poke(fixed, 8, base[8:]) == "" and np.flatnonzero(base).tolist() == [8]
