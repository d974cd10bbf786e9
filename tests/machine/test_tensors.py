"""Tiles of tensors, to LDS and back."""

import numpy as np
from machine.launching import execute

TENSOR = np.arange(1, 1025, dtype=np.uint16)
SHORTS = 1 << 16


def second(flags, extents, counts, strides):
    sizes = extents[0] << 48 | extents[1] << 80 | sum(count << 112 + 16 * at for at, count in enumerate(counts))
    return SHORTS | flags | sizes | strides[0] << 160 | strides[1] << 208


def run(group1, group2=0, group3=0, first=1, memory=TENSOR, then="", kind=2):
    """Gives LDS as 16-bit elements, and the faults."""
    groups = "s[4:7], s[8:15], s[16:19], s[20:23]"
    address = f"s_load_b64 s[6:7], s[0:1], 0 | s_or_b32 s7, s7, {kind << 30}"
    body = f"{address} | tensor_load_to_lds {groups} | {then and then + groups}"
    values = {"s4": first, "s8_15": group1, "s16_19": group2, "s20_23": group3}
    wave = execute(body, "gfx1250", args={0: memory}, settings={"group_segment_fixed_size": 256}, **values)
    return wave.batch.lds.data.view(np.uint16).tolist(), len(wave.launch.faults.first)


def test_what_lies_beyond_the_tensor_is_zero():
    lds, _ = run(second(0, (3, 2), (4, 3), (10, 0)))
    assert lds[:12] == [1, 2, 3, 0, 11, 12, 13, 0, 0, 0, 0, 0]


def test_padding_skips_lds():
    lds, _ = run(second(1 << 20, (4, 2), (4, 2), (10, 0)))
    assert lds[:10] == [1, 2, 3, 4, 0, 0, 11, 12, 13, 14]


def test_five_dimensions():
    lds, _ = run(second(0, (2, 2), (2, 2, 2), (4, 16)), 2 | 2 << 32 | 64 << 64 | 2 << 112, 256 | 2 << 48 | 2 << 80)
    assert lds[:32] == TENSOR.reshape((4,) * 5)[:2, :2, :2, :2, :2].ravel().tolist()


def test_rows_are_gathered():
    lds, _ = run(second(0, (2, 8), (2, 3), (10, 0)), 5 | 2 << 16 | 8 << 32, first=1 | 1 << 31)
    assert lds[:6] == [51, 52, 21, 22, 0, 0]


def test_a_tile_is_repeated():
    lds, _ = run(second(1 << 19, (2, 1), (2, 1), (10, 0)), 4 << 32 | 100 << 64 | 1 << 112)
    assert lds[:10] == [1, 2, 0, 0, 101, 102, 0, 0, 0, 0]


def test_a_store_drops_what_lies_beyond_the_tensor():
    memory = TENSOR[:16].copy()
    run(second(0, (3, 1), (4, 2), (4, 0)), memory=memory, then="s_add_co_u32 s6, s6, 16 | tensor_store_from_lds ")
    assert memory[8:].tolist() == [1, 2, 3, 12, 13, 14, 15, 16]


def test_it_arrives_at_a_barrier():
    lds, _ = run(second(1 << 18 | 2 << 32, (2, 1), (2, 1), (0, 0)))
    assert lds[8:10] == [0, 0xE000]


def test_a_descriptor_of_another_type_is_ignored():
    tile = second(0, (2, 1), (2, 1), (0, 0))
    assert [run(tile, kind=kind)[0][:2] for kind in range(4)] == [[0, 0], [0, 0], [1, 2], [0, 0]]


def test_a_tile_must_fit_in_lds():
    assert [run(second(0, (200, 1), (count, 1), (0, 0)))[1] for count in (128, 129)] == [0, 1]
