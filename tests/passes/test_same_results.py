"""`lower` and `fix` leave what a program computes as it was. test_opt.py shows the same of `opt`."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from machine.launching import execute
from passes.storing import stores_of
from support import TARGETS

import wavesmith

HIGH = [bank + number for bank in range(0, 1024, 256) for number in (1, 2)]
OPERATIONS = {
    "v_sub_nc_u32 v{}, v{}, v{}": lambda a, b, _: a - b,
    "v_mad_u32 v{}, v{}, v{}, v{}": lambda a, b, c: a * b + c,
    "v_not_b32 v{}, v{}": lambda a, *_: ~a,
}


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(list(OPERATIONS)), st.booleans(), *[st.sampled_from(HIGH)] * 4), min_size=4))
def test_lowered_code_reaches_the_registers_that_its_author_named(statements):
    """`run` lowers by itself, so the unlowered program is worked out here. A branch skips some of the statements."""
    start = {number: np.random.default_rng(number).integers(0, 2**32, 32, np.uint32) for number in HIGH}
    expected, source = dict(start), ""
    for at, (form, is_skipped, result, *sources) in enumerate(statements):
        source += f"s_cbranch_scc0 l{at}\n" * is_skipped + form.format(result, *sources) + f"\nl{at}:\n"
        if not is_skipped:
            expected[result] = OPERATIONS[form](*(expected[number] for number in sources))
    lowered, values = wavesmith.lower(source + "s_endpgm\n", "gfx1250"), {f"v{at}": one for at, one in start.items()}
    wave = execute(lowered, "gfx1250", settings={"next_free_vgpr": 1024}, **values)
    assert [getattr(wave, f"v{number}").tolist() for number in HIGH] == [expected[number].tolist() for number in HIGH]


# Each is given two VGPRs. A number in a branch counts words, which `fix` must keep right as it pads.
HAZARDS = [
    "v_xor_b32 v{0}, v{1}, v{0}",
    "v_rcp_f32 v{0}, v{1}",
    "v_mov_b32_dpp v{0}, v{1} row_shr:1 row_mask:0xf bank_mask:0xf",
    "v_readfirstlane_b32 s1, v{0}\nv_writelane_b32 v{1}, s1, 3",
    "ds_write_b32 v15, v{0}\nds_read_b32 v{1}, v15",
    "s_bitcmp1_b32 s20, {0}\ns_cbranch_scc1 3\nds_read_b32 v{0}, v15\nv_not_b32_e32 v{1}, v{0}",
]


@settings(max_examples=30)
@given(
    st.sampled_from(TARGETS),
    st.lists(st.tuples(st.sampled_from(HAZARDS), st.integers(0, 3), st.integers(0, 3)), min_size=6, max_size=12),
    st.integers(0, 1000),
)
def test_fixed_code_stores_the_same(target, statements, seed):
    body = [form.format(*numbers) for form, *numbers in statements]
    ending = ["ds_read_b32 v4, v15", *(f"ds_write_b32 v15, v{number}" for number in range(5)), "s_endpgm\n"]
    source = "\n".join(body + ending)
    fixed = wavesmith.fix(source, target)
    assert fixed != source
    assert stores_of(fixed, target, seed) == stores_of(source, target, seed)
