"""The race detector against a model that compares every pair of accesses."""

from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from machine.launching import kernel

import wavesmith

WAVES = 3
ACCESSES = st.tuples(st.sampled_from(["read", "write", "add"]), st.integers(0, 3), st.sampled_from([1, 4]))
STEPS = st.lists(ACCESSES | st.tuples(st.just("wait"), st.integers(0, 1), st.none()), max_size=3)
PHASES = st.lists(st.lists(STEPS, min_size=WAVES, max_size=WAVES), min_size=1, max_size=4)
TEXT = {
    ("read", 1): "ds_read_u8 v3, v1",
    ("read", 4): "ds_read_b32 v3, v1",
    ("write", 1): "ds_write_b8 v1, v2",
    ("write", 4): "ds_write_b32 v1, v2",
}


def span(verb, place, size):
    """Two words for each lane, and bytes at their edges."""
    return range(place // 2 * 4, place // 2 * 4 + 4) if size == 4 or verb == "add" else range(2 * place, 2 * place + 1)


def source_of(phases):
    lines, value = ["v_readfirstlane_b32 s8, v0 | v_and_b32 v1, 63, v0 | v_lshlrev_b32 v1, 3, v1"], 0
    for number, phase in enumerate(phases):
        for wave, steps in enumerate(phase):
            lines.append(f"s_cmp_eq_u32 s8, {64 * wave} | s_cbranch_scc0 past_{number}_{wave}")
            for verb, place, size in steps:
                if verb == "wait":
                    lines.append(f"s_waitcnt lgkmcnt({place})")
                else:
                    value += 1  # no two writes agree in any byte
                    text = TEXT.get((verb, size), "ds_add_u32 v1, v9")
                    lines.append(f"v_mov_b32 v2, {value * 0x01010101} | {text} offset:{span(verb, place, size)[0]}")
            lines.append(f"past_{number}_{wave}:")
        lines.append("s_barrier")
    return kernel(" | ".join(["v_mov_b32 v9, 0", *lines]), "gfx942", group_segment_fixed_size=512)


def has_race(phases):
    accesses = []
    for wave in range(WAVES):
        pending = []
        for number, phase in enumerate(phases):
            for verb, place, size in phase[wave]:
                if verb == "wait":
                    for one in pending[: max(len(pending) - place, 0)]:
                        one.setdefault("over", number)
                else:
                    pending.append({"wave": wave, "verb": verb, "bytes": set(span(verb, place, size)), "at": number})
        accesses += pending
    return any(
        one["wave"] != other["wave"]
        and one["bytes"] & other["bytes"]
        and (one["verb"] != other["verb"] or one["verb"] == "write")
        and one.get("over", len(phases)) >= other["at"]
        and other.get("over", len(phases)) >= one["at"]
        for one, other in combinations(accesses, 2)
    )


@settings(max_examples=80)
@given(PHASES)
def test_a_race_is_found_exactly_where_some_pair_is_unordered(phases):
    result = wavesmith.run(source_of(phases), {0: np.zeros(1)}, grid=2, block=64 * WAVES)
    assert any(one.rule == "run/lds-race" for one in result.findings) == has_race(phases)
