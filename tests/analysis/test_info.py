"""What `info` advises and counts, and the view of blocks."""

import json
import random

import pytest
from support import lines, run

import wavesmith
from wavesmith.report.usage_formats import as_text

UNIFIED = ("gfx90a", "gfx942", "gfx950")


def kernel(target, code="s_endpgm", vgprs=8, sgprs=8, lds=0, accum_offset=4, name="k", metadata=None):
    text = lines(
        f".text | .p2align 8 | {name}: | {code} | .rodata | .p2align 6 | .amdhsa_kernel {name}"
        f" | .amdhsa_next_free_vgpr {vgprs} | .amdhsa_next_free_sgpr {sgprs} | .amdhsa_group_segment_fixed_size {lds}"
        + f" | .amdhsa_accum_offset {accum_offset}" * (target in UNIFIED)
        + " | .end_amdhsa_kernel"
    )
    if metadata:
        fields = {
            "name": name, "symbol": f"{name}.kd", "kernarg_segment_size": 0, "kernarg_segment_align": 8,
            "group_segment_fixed_size": lds, "private_segment_fixed_size": 0, "wavefront_size": 64,
            "sgpr_count": sgprs + 6, "vgpr_count": vgprs, **metadata,
        }  # fmt: skip
        listed = ", ".join(f".{key}: {value}" for key, value in fields.items())
        text += lines(
            f".amdgpu_metadata | --- | amdhsa.version: [1, 2] | amdhsa.kernels: |   - {{{listed}}} | ..."
            " | .end_amdgpu_metadata"
        )
    return text


def usage(target, code="s_endpgm", **settings):
    (one,) = wavesmith.info(kernel(target, code, **settings), target)
    return one


@pytest.mark.parametrize("target", ["gfx900", "gfx908", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1250"])
def test_the_advice_is_enough_and_one_less_is_not(target):
    draw, steps = random.Random(target), 0
    for _ in range(25):
        now = {
            "vgprs": draw.randint(5, draw.choice([24, 256])),
            "sgprs": draw.randint(70, 102),
            "lds": draw.choice([0, draw.randint(1, 65536)]),
            "metadata": draw.choice([None, {"max_flat_workgroup_size": draw.choice([64, 192, 256, 1024])}]),
        }
        before = usage(target, **now)
        if (step := before.next_step) is None:
            assert usage(target, metadata=now["metadata"]).occupancy == before.occupancy
            continue
        steps += 1
        after = now | {one.resource: now[one.resource] - one.fewer for one in step.savings}
        assert usage(target, **after).occupancy == step.waves > before.occupancy
        for one in step.savings:
            assert (one.now, one.at_most) == (now[one.resource], after[one.resource])
            assert usage(target, **after | {one.resource: one.at_most + 1}).occupancy <= before.occupancy
    assert steps > 5


def test_a_binary_counts_from_its_metadata_or_else_from_its_descriptor():
    def text(metadata):
        source = kernel("gfx942", vgprs=172, metadata=metadata)
        return as_text(wavesmith.info(wavesmith.assemble_object(source, "gfx942"))[0])

    assert "4 VGPRs fewer give 3 waves" in text({"max_flat_workgroup_size": 256})
    for metadata in (None, {"max_flat_workgroup_size": 256, "vgpr_count": 20}):
        assert "VGPRs from 176 to 168, by the descriptor's count" in text(metadata)


def test_accumulators_in_the_advice():
    def savings(*arguments, **settings):
        return [(one.resource, one.fewer) for one in usage(*arguments, **settings).next_step.savings]

    assert savings("gfx908", "v_accvgpr_write_b32 a129, v3 | s_endpgm", vgprs=130) == [("agprs", 2)]
    assert savings("gfx908", "v_accvgpr_write_b32 a128, v129 | s_endpgm", vgprs=130) == [("vgprs", 2), ("agprs", 1)]
    assert savings("gfx942", vgprs=130, accum_offset=132) == [("vgprs", 2), ("accum_offset", 4)]


def test_unused_registers_are_told_from_rounding():
    code = "v_accvgpr_write_b32 a1, v5 | s_call_b64 s[2:3], f | s_endpgm | f: | v_mov_b32 v1, s6 | s_setpc_b64 s[2:3]"
    unused = usage("gfx942", code, vgprs=11, accum_offset=8).unused
    assert unused[:3] == (((0, 0), (2, 4)), ((0, 0), (2, 2)), ((0, 1), (4, 5), (7, 7)))
    assert unused[3:] == (((6, 7),), ((3, 7),), None)


def test_unused_registers_follow_the_banks():
    code = "s_set_vgpr_msb 0x40 | v_mov_b32 v1, v0 | s_set_vgpr_msb 0x4000 | s_endpgm"
    assert usage("gfx1250", code, vgprs=260).unused.vgprs == ((1, 256), (258, 259))


@pytest.mark.parametrize(
    ("target", "code", "unknown"),
    [
        ("gfx1100", "v_movrels_b32 v0, v1", [True, False]),
        ("gfx942", "s_set_gpr_idx_on s0, 1", [True, False]),
        ("gfx942", "s_movrels_b32 s0, s1", [False, True]),
        ("gfx942", "s_swappc_b64 s[2:3], s[0:1]", [True, True]),
        ("gfx942", ".long 0xffffffff", [True, True]),
    ],
)
def test_no_register_is_called_unused_that_may_be_used_unnamed(target, code, unknown):
    unused = usage(target, f"{code} | s_endpgm").unused
    assert [unused.vgprs is None, unused.sgprs is None] == unknown
    assert unused.doubt


def test_a_shared_function_brings_no_pressure_from_other_kernels():
    call = "s_call_b64 s[2:3], f"
    big = kernel("gfx942", f"{call} | global_store_dwordx4 v[4:5], v[0:3], off | s_endpgm", name="big")
    small = kernel("gfx942", f"{call} | ds_write_b32 v7, v7 | s_endpgm | f: | s_nop 0 | s_setpc_b64 s[2:3]")
    peaks = {one.kernel: (one.vector_peak.live, one.scalar_peak.live) for one in wavesmith.info(big + small, "gfx942")}
    assert peaks == {"big": (6, 2), "k": (1, 2)}


def loops(code):
    (one,) = wavesmith.info(lines(code), "gfx942")
    return [(o.label, o.parent, o.first.line, o.last.line, o.instructions, o.nop_wait_states) for o in one.loops]


def test_loops_nest_and_take_the_label_that_is_branched_to():
    code = "a: | other: | s_nop 1 | .Lb: s_nop 2 | s_cbranch_scc0 .Lb | s_cbranch_vccz a | s_cbranch_scc1 a | s_endpgm"
    assert loops(code) == [("a", None, 3, 7, 5, 5), (".Lb", 0, 4, 5, 2, 3)]


def test_a_loop_with_two_entries_is_one_loop():
    assert loops("s_cbranch_scc0 b | a: s_nop 0 | b: s_cbranch_scc1 a | s_endpgm") == [("a", None, 2, 3, 2, 1)]


def test_two_calls_and_a_branch_back_make_no_loop():
    call = "s_call_b64 s[2:3], f"
    assert loops(f"s_branch b | a: s_endpgm | b: {call} | {call} | s_branch a | f: s_setpc_b64 s[2:3]") == []


def test_hundreds_of_loops_stay_readable():
    source = lines(
        ".macro spin | 1: s_cbranch_scc0 1b | .endm | .rept 300 | spin | .endr"
        " | hot: v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3] | s_cbranch_scc0 hot | s_endpgm"
    )
    command = "info", "-", "--target", "gfx942"
    text = run(*command, stdin=source).stdout
    assert text.count("\n") < 35
    assert all(part in text for part in ("hot, lines 7 to 8", "line 2 (from line 4)", "and 291 more"))
    (listed,) = json.loads(run(*command, "--format", "json", stdin=source).stdout)["kernels"]
    assert (len(listed["loops"]), listed["loops"][-1]["first"]["line"]) == (301, 7)


def test_safe_sets_keep_what_inactive_lanes_hold():
    code = lines("s_mov_b64 exec, s[0:1] | v_mov_b32 v1, 0 | s_mov_b64 exec, -1 | ds_write_b32 v0, v1 | s_endpgm")
    live = [wavesmith.register_names(wavesmith.blocks(code, "gfx942", safe=safe)[0].live_in) for safe in (True, False)]
    assert ["v1" in names for names in live] == [True, False]


def test_blocks_are_of_one_kernel():
    source = kernel("gfx942") + kernel("gfx942", "s_call_b64 s[2:3], f | s_endpgm | f: s_setpc_b64 s[2:3]", name="two")
    found = wavesmith.blocks(source, "gfx942", kernel="two")
    assert [(one.successors, one.calls) for one in found] == [((1,), (2,)), ((), ()), ((), ())]
    with pytest.raises(AttributeError):
        found[0].live_in = 0
    for name, message in ((None, "several kernels"), ("three", "no kernel")):
        with pytest.raises(wavesmith.Error, match=message):
            wavesmith.blocks(source, "gfx942", kernel=name)
