"""The graph, its dominators, and the jumps and calls that it follows."""

import pytest
from support import lines

import wavesmith
from wavesmith import jobs
from wavesmith.analysis import graph_of
from wavesmith.analysis.calls import CallView
from wavesmith.analysis.dominators import Dominators
from wavesmith.analysis.timing import Moment, just_after, later
from wavesmith.options import Options

CALL, RETURN = "s_swappc_b64 s[30:31], s[4:5]", "s_setpc_b64 s[30:31]"
FUNCTIONS = f"s_endpgm | f: | s_nop 1 | {RETURN} | .type g,@function | g: | s_nop 2 | {RETURN}"


def program(source, target="gfx942"):
    return next(jobs.programs_of(jobs.text_input(lines(source)), Options(target=target)))


def address_of(label, pair=4):
    low = f"s_add_u32 s{pair}, s{pair}, {label}@rel32@lo+4"
    high = f"s_addc_u32 s{pair + 1}, s{pair + 1}, {label}@rel32@hi+12"
    return f"s_getpc_b64 s[{pair}:{pair + 1}] | {low} | {high}"


def reached(source, target="gfx942"):
    """The first instruction of each function that the last call goes to, and the number of jumps not followed."""
    graph = graph_of(program(source, target))
    code = graph.program.instructions
    call = max(at for at, one in enumerate(code) if "swap" in str(one))
    return [str(code[at]) for at in graph.destinations.get(call, ())], len(graph.unknown_jumps)


@pytest.mark.parametrize(
    "before",
    [
        f"{address_of('f')} | .rept 500 | s_cbranch_scc1 0 | .endr",
        f"{address_of('f', 8)} | s_mov_b64 s[4:5], s[8:9]",
        f"{address_of('f')} | top: | {CALL} | s_cbranch_scc1 top",
        f"{address_of('f')} | {address_of('far', 8)} | s_setpc_b64 s[8:9] | s_endpgm | far:",
        f"{address_of('f')} | v_writelane_b32 v0, s4, 7 | s_mov_b32 s4, 0 | v_readlane_b32 s4, v0, 7",
    ],
)
def test_an_address_is_followed_from_afar(before):
    assert reached(f"{before} | {CALL} | {FUNCTIONS}") == (["s_nop 1"], 0)


@pytest.mark.parametrize(
    "choice",
    [
        f"{address_of('f')} | s_cbranch_scc1 a | {address_of('g')} | a:",
        f"{address_of('f')} | {address_of('g', 8)} | s_cmp_eq_u32 s0, 0 | s_cselect_b64 s[4:5], s[4:5], s[8:9]",
        f"{address_of('f')} | s_and_b32 s0, s0, 8 | s_add_u32 s4, s4, s0",
    ],
)
def test_a_call_goes_to_each_label_that_it_may_hold(choice):
    assert reached(f"{choice} | {CALL} | {FUNCTIONS}") == (["s_nop 1", "s_nop 2"], 0)


def test_the_call_of_gfx1250():
    source = "s_get_pc_i64 s[4:5] | s_add_nc_u64 s[4:5], s[4:5], f@rel64+4 | s_swap_pc_i64 s[30:31], s[4:5] | s_endpgm"
    assert reached(f"{source} | f: | s_nop 1 | s_set_pc_i64 s[30:31]", "gfx1250") == (["s_nop 1"], 0)


def test_a_return_may_go_through_a_copy():
    function = "s_endpgm | f: | s_nop 1 | s_mov_b64 s[8:9], s[30:31] | s_setpc_b64 s[8:9]"
    assert reached(f"{address_of('f')} | {CALL} | {function}") == (["s_nop 1"], 0)


def test_what_is_known_of_a_call_is_followed_and_the_rest_is_reported():
    assert reached(f"s_cbranch_scc1 a | {address_of('f')} | a: | {CALL} | s_endpgm | f: | s_nop 1 | {RETURN}") == (
        ["s_nop 1"],
        1,
    )
    assert reached(f"{address_of('elsewhere')} | {CALL} | s_endpgm") == ([], 1)


def test_unknown_calls_are_one_finding_a_kernel():
    (finding,) = wavesmith.check(lines(f".rept 3 | {CALL} | .endr | s_endpgm"), "gfx942")
    assert finding.rule == "kernel/indirect-jump" and "2 more" in finding.message


def test_a_load_stays_in_flight_across_a_call():
    source = lines(f"{address_of('f')} | ds_read_b32 v1, v0 | {CALL} | v_mov_b32 v2, v1 | {FUNCTIONS}")
    (finding,) = wavesmith.check(source, "gfx942")
    assert (finding.line, [step.instruction for step in finding.path]) == (6, [CALL, RETURN])


def test_resolving_banks_leaves_the_program_as_it_was():
    original = program("s_set_vgpr_msb 1 | v_mov_b32 v0, v1", "gfx1250")
    assert "v257" in str(graph_of(original).program.instructions[1])
    assert "v257" not in str(original.instructions[1])


def test_writes_merge_at_joins_and_at_loop_heads():
    graph = graph_of(program("s_nop 0 | top: | s_cbranch_scc1 a | s_nop 1 | a: | s_cbranch_scc1 top | s_endpgm"))
    entry, head, arm, join, end = (graph.block_of(position) for position in range(5))
    dominators = Dominators(CallView(graph))
    assert [dominators.parent(block) for block in (entry, head, arm, join, end)] == [None, entry, head, head, join]
    merges = dominators.merges(dict.fromkeys(graph.blocks, 0) | {arm: 1})
    assert [merges[block] for block in (head, arm, join, end)] == [1, 0, 1, 0]


def test_a_matrix_instruction_waits_for_the_pipe():
    mfma = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0"  # 8 passes
    code = program(f"{mfma} | s_nop 2 | {mfma} | v_nop").instructions
    moments = [later(just_after(code[0]), code, 1, end, 100) for end in (1, 2, 3, 4)]
    assert moments == [Moment(0, 7), Moment(3, 7), Moment(8, 15), Moment(9, 15)]


@pytest.mark.parametrize(
    ("after", "starts"), [(".long 0xbfff0000", [0, 8]), ("s_nop 0", [0, 8]), ("s_endpgm", [0, 4, 8])]
)
def test_a_function_need_not_return(after, starts):
    source = lines(
        f"k: | s_call_b64 s[34:35], f | {after} | f: | v_mov_b32 v1, v0 | s_endpgm | .rodata | .amdhsa_kernel k"
        " | .amdhsa_next_free_vgpr 16 | .amdhsa_next_free_sgpr 48 | .amdhsa_accum_offset 16 | .end_amdhsa_kernel"
    )
    assert wavesmith.check(source, "gfx942") == []
    assert [block.addresses[0] for block in wavesmith.blocks(source, "gfx942")] == starts
    assert [usage.vgprs.used for usage in wavesmith.info(source, "gfx942")] == [2]
