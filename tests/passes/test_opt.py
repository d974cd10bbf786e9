"""The SDWA peephole keeps every stored value, and the test of that notices when a guard is taken out."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from passes.storing import stores_of
from support import instructions_of, lines

import wavesmith
from wavesmith.passes import folds

EXTRACTS = [
    *(f"v_{shift} {{t}}, {amount}, {{a}}" for shift in ("lshrrev_b32", "ashrrev_i32") for amount in (8, 16, 24)),
    *(f"v_bfe_{sign}32 {{t}}, {{a}}, {field}" for sign in "ui" for field in ("8, 8", "16, 8", "0, 16", "4, 8")),
    "v_and_b32 {t}, 0xff, {a}",
    "v_and_b32 {t}, 0xffff, {a}",
    "v_lshrrev_b16 {t}, 8, {a}",
    "v_and_b32 {t}, 0xffffff, {a}",
    "v_and_b32 {t}, 0xff00, {a}",
    "v_ashrrev_i16 {t}, 8, {a}",
    "v_lshrrev_b32_e64 {t}, 16, s0",
    "v_add_u32 {t}, {a}, {b}",
]
USERS = [
    *(f"v_{name} {{d}}, {{t}}, {{b}}" for name in ("add_u32", "max_i32", "mul_u32_u24", "add_u16")),
    "v_sub_u32 {d}, {b}, {t}",
    "v_xor_b32 {d}, {t}, {t}",
    "v_add_u32_sdwa {d}, sext({t}), {b} src0_sel:BYTE_1",
    "v_add_u32_sdwa {d}, {t}, {b} dst_sel:BYTE_0 dst_unused:UNUSED_PRESERVE",
    "v_add_u32_sdwa {t}, {t}, {b} dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE",
    "v_lshlrev_b32 {d}, 16, {t}",
    "v_lshlrev_b32 {d}, 24, {t}",
    "v_lshlrev_b16 {d}, 8, {t}",
    "v_cvt_f32_fp8 {d}, {t}",
    "v_cvt_pk_f32_fp8 v[2:3], {t}",
]
OTHERS = [
    "s_mov_b64 exec, {mask}",
    "s_mov_b64 exec, 15",
    "s_mov_b64 exec, -1",
    "s_or_saveexec_b64 s[10:11], -1",
    "s_mov_b32 s0, {mask}",
    "v_mov_b32 {a}, {b}",
    "v_mov_b32 {t}, 7",
    "ds_write_b32 v15, {t}",
    "ds_write_b32 v15, {d}",
    "v_readlane_b32 s9, {t}, 1",
    "s_lshr_b32 s20, s20, 1\ns_bitcmp1_b32 s20, 0\ns_cbranch_scc1 l{label}",  # the bits run out, so every loop ends
]
GROUPS = 6


def some(forms, *counts):
    return st.sampled_from(counts).flatmap(lambda count: st.tuples(*[st.sampled_from(forms)] * count))


NAMES = st.fixed_dictionaries(
    dict.fromkeys("abd", st.sampled_from([f"v{number}" for number in range(6)]))
    | {"t": st.sampled_from([f"v{number}" for number in range(4, 9)])}
    | {"mask": st.integers(0, 15), "label": st.integers(0, GROUPS)}
)
FORMS = st.tuples(some(EXTRACTS, 1), some(OTHERS, 0, 0, 1), some(USERS, 1, 1, 2), some(OTHERS, 0, 1, 2))


@st.composite
def programs(draw):
    statements = []
    for group in range(GROUPS):
        names = draw(NAMES)
        statements += [f"l{group}:", *(form.format(**names) for forms in draw(FORMS) for form in forms)]
    ending = [f"l{GROUPS}:", "s_mov_b64 exec, 15", *(f"ds_write_b32 v15, v{number}" for number in range(5)), "s_endpgm"]
    return "\n".join(statements + ending) + "\n"


def for_rdna2(program):
    """In wave32. Halves of floats take the place of fp8, since they have SDWA there and 16-bit integers do not."""
    changes = {
        "v_add_u32": "v_add_nc_u32", "v_sub_u32": "v_sub_nc_u32", "v_add_u16": "v_add_f16",
        "v_cvt_f32_fp8": "v_cvt_f16_u16", "v_cvt_pk_f32_fp8 v[2:3]": "v_cvt_f16_i16 v4",
        "_b64 exec": "_b32 exec_lo", "_b64 s[10:11]": "_b32 s10",
    }  # fmt: skip
    for old, new in changes.items():
        program = program.replace(old, new)
    return program


def saving_on_random_programs(count, target="gfx950", port=str):
    savings = []

    # Two tests expect a failure, and have no use for the smallest one.
    @settings(max_examples=count, phases=[Phase.generate], report_multiple_bugs=False)
    @given(programs(), st.integers(0, 1000))
    def attempt(program, seed):
        source = wavesmith.fix(port(program), target, strict=True)
        optimized = wavesmith.optimize(source, target)
        before, after = instructions_of(source, target), instructions_of(optimized, target)
        is_same = stores_of(optimized, target, seed) == stores_of(source, target, seed)
        assert is_same, f"a stored value changed:\n{source}\n{optimized}"
        assert wavesmith.check(optimized, target) == []
        assert wavesmith.optimize(optimized, target) == optimized
        savings.append(len(before) - len(after))

    attempt()
    return sum(savings)


def test_every_stored_value_is_kept():
    assert saving_on_random_programs(80) > 80


def test_every_stored_value_is_kept_on_rdna2():
    assert saving_on_random_programs(40, "gfx1030", for_rdna2) > 20


@pytest.mark.parametrize(
    ("source", "folded"),
    [
        ("v_lshrrev_b32 v9, 16, v1 | v_add_f16 v0, v9, v2", "v0, v1, v2 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE"),
        ("v_lshrrev_b32 v0, 16, v1 | v_add_f16 v0, v0, v2", "v0, v1, v2 dst_sel:DWORD dst_unused:UNUSED_PAD"),
        ("v_ashrrev_i32 v0, 16, v1 | v_add_f16 v0, v0, v2", None),  # the sign stays in the high half
        ("v_add_f16 v9, v1, v2 | v_lshlrev_b32 v0, 16, v9", "v0, v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD"),
        ("v_lshrrev_b16 v9, 8, v1 | v_add_nc_u32 v0, v9, v2", None),  # the high half of v9 is not the shift's
        ("v_lshrrev_b32 v9, 16, s1 | v_add_nc_u32 v0, s2, v9", "v0, s2, s1 dst_sel:DWORD"),
        ("v_lshrrev_b32 v9, 16, s1 | v_cndmask_b32 v0, s2, v9, vcc_lo", None),  # three scalar sources
        ("v_lshrrev_b32 v9, 16, v1 | v_cmp_eq_u32 s4, v9, v2 | v_mov_b32 v0, s4", "s4, v1, v2 src0_sel:WORD_1"),
    ],
)
def test_folds_on_rdna2(source, folded):
    source = lines(f"{source} | ds_write_b32 v15, v0 | s_endpgm")
    optimized = wavesmith.optimize(source, "gfx1030")
    assert f"_sdwa {folded}" in optimized if folded else optimized == source
    assert stores_of(optimized, "gfx1030", 1) == stores_of(source, "gfx1030", 1)


@pytest.fixture
def fresh_folds():
    folds._with_source.cache_clear()
    yield
    folds._with_source.cache_clear()


def test_a_run_notices_a_missing_liveness_check(monkeypatch):
    monkeypatch.setattr(folds.Finder, "_is_dead", lambda *_: True)
    with pytest.raises(AssertionError, match="a stored value changed"):
        saving_on_random_programs(300)


def test_a_run_notices_a_missing_guard_on_conversions(monkeypatch, fresh_folds):
    """The assembler would refuse sext, so the unguarded fold drops it."""

    def unguarded(user, extracted, selected):
        field = extracted.then(selected)
        return field and field._replace(is_signed=False)

    monkeypatch.setattr(folds, "_field_for_bare_source", unguarded)
    with pytest.raises(AssertionError, match="a stored value changed"):
        saving_on_random_programs(300)


def test_a_fold_keeps_the_names_of_its_author():
    source = "x = 1 | v_lshrrev_b32 v9, 16, v[x] | v_add_u32 v0, v9, v2 ; sum | ds_write_b32 v3, v0 | s_endpgm"
    optimized = wavesmith.optimize(lines(source), "gfx942").splitlines()
    assert len(optimized) == 4
    assert optimized[1].startswith("v_add_u32_sdwa v0, v[x], v2 ")
    assert optimized[1].endswith("src0_sel:WORD_1 src1_sel:DWORD ; sum")


@pytest.mark.parametrize(
    ("change", "is_folded"),
    [
        ("s_mov_b64 exec, -1", True),
        ("s_or_saveexec_b64 s[2:3], -1", True),
        ("s_mov_b32 exec_lo, -1", False),
        ("s_mov_b64 exec, 0xffffffff", False),
    ],
)
def test_a_write_in_all_lanes_ends_a_temporary(change, is_folded):
    fold = "v_lshrrev_b32 v9, 16, v1 | v_add_u32 v0, v9, v2 | ds_write_b32 v3, v0"
    source = lines(f"{fold} | {change} | v_mov_b32 v9, 0 | s_mov_b64 exec, s[4:5] | ds_write_b32 v3, v9 | s_endpgm")
    assert (wavesmith.optimize(source, "gfx942") != source) == is_folded


@pytest.mark.parametrize(
    "source",
    [
        "v_bfe_i32 v9, v1, 8, 8 | v_cvt_f32_fp8 v0, v9",  # it would need sext
        "v_add_u32 v9, v1, v2 | v_lshlrev_b32 v0, 16, v9 | v_add_u32 v0, v0, v0 | ds_write_b32 v3, v9",
        "v_lshrrev_b32 v0, 16, v1 | v_add_u32_sdwa v0, v0, v2 dst_sel:BYTE_0 dst_unused:UNUSED_PRESERVE",
        "v_lshrrev_b32 v0, 16, v0 | v_add_u32_sdwa v0, v0, v2 dst_sel:BYTE_0 dst_unused:UNUSED_PRESERVE",
        "v_exp_f32 v2, v2 | v_lshrrev_b32 v9, 16, v1 | v_add_u32 v0, v9, v2",  # the shift is a wait state
    ],
)
def test_left_alone(source):
    source = lines(f"{source} | ds_write_b32 v3, v0 | s_endpgm")
    assert wavesmith.optimize(source, "gfx950") == source
