"""Lowering v256 and up."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import instructions_of, lines, llvm_assemble, needs_llvm

import wavesmith

DST, SRC0, SRC1, SRC2 = 6, 0, 2, 4  # where each field lies in the mode
# With the field of each register, from the gfx1250 tables of LLVM.
FORMS = {
    "v_mov_b32 v{}, v{}": (DST, SRC0),
    "v_add_f32 v{}, v{}, v{}": (DST, SRC0, SRC1),
    "v_fma_f32 v{}, v{}, v{}, v{}": (DST, SRC0, SRC1, SRC2),
    "v_fmamk_f32 v{}, v{}, 0x1234, v{}": (DST, SRC0, SRC2),
    "ds_load_b32 v{}, v{}": (DST, SRC0),
    "ds_store_2addr_b32 v{}, v{}, v{}": (SRC0, SRC1, SRC2),
    "global_store_b32 v{}, v{}, s[0:1]": (SRC0, SRC1),
    "buffer_store_b32 v{}, v{}, s[0:3], null offen": (DST, SRC0),
    "s_mov_b32 s0, 0": (),
}


def lower(source):
    return wavesmith.lower(lines(source), "gfx1250")


def switches(text):
    return [int(value, 0) for value in re.findall(r"s_set_vgpr_msb (\w+)", text)]


REGISTERS = st.sampled_from([256 * bank + number for bank in (0, 0, 1, 3) for number in range(8)])


@st.composite
def programs(draw):
    statements = []
    for number in range(25):
        if form := draw(st.sampled_from([*FORMS, None])):
            statement = form.format(*(draw(REGISTERS) for _ in FORMS[form]))
        else:
            statement = f"s_cbranch_scc1 l{draw(st.integers(0, 24))}"
        statements += [f"l{number}:", statement]
    return "\n".join([*statements, "s_endpgm\n"])


def as_the_hardware_runs(lowered):
    """With each register's bank put back, and checks on the switches."""
    goals, mode, statements = set(re.findall(r"s_cbranch_scc1 (\w+)", lowered)), 0, []
    for line in re.sub(r" ?/\*.*?\*/| *;.*", "", lowered).splitlines():
        if found := switches(line):
            old, mode, before = *divmod(found[0], 256), mode
            assert old == before
            continue
        assert not mode or not (line.rstrip(":") in goals or "branch" in line)
        fields = list(next((own for form, own in FORMS.items() if form.split()[0] == line.split()[0]), ()))
        banks = [256 * (mode >> field & 3) for field in fields]
        assert all(int(number) < 256 for number in re.findall(r"\bv(\d+)", line))
        statements.append(re.sub(r"\bv(\d+)", lambda found, banks=banks: f"v{int(found[1]) + banks.pop(0)}", line))
    return statements


@settings(max_examples=40)
@given(programs())
def test_random_programs_use_the_registers_that_they_name(source):
    lowered = wavesmith.lower(source, "gfx1250")
    assert as_the_hardware_runs(lowered) == source.splitlines()
    assert wavesmith.lower(lowered, "gfx1250") == lowered
    assert wavesmith.assemble(source, "gfx1250") == wavesmith.assemble(lowered, "gfx1250")
    assert wavesmith.check(lowered, "gfx1250", select="bank") == []


@needs_llvm
@settings(max_examples=4)
@given(programs())
def test_llvm_takes_the_result(source):
    lowered = wavesmith.lower(source, "gfx1250")
    assert llvm_assemble(lowered, "gfx1250") == wavesmith.assemble(lowered, "gfx1250")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("v_mov_b32 v256, v1 | v_add_f32 v257, v1, v514", [0x48]),  # the first switch takes on the later need
        ("v_mov_b32 v256, v1 | s_mov_b32 s0, 0 | v_mov_b32 v257, 0", [0x40]),
        ("v_mov_b32 v256, v1 | s_branch next | next:", [0x40, 0x4000]),
        ("v_fmac_f32_e64 v256, v1, v2", [0x50]),  # tied
        ("v_dual_mov_b32 v256, v514 :: v_dual_mov_b32 v257, v515", [0x42]),
        ("ds_load_b128 v[510:513], v0", [0x40]),  # a tuple takes the bank of its first register
        ("s_set_vgpr_msb 0x40 | v_mov_b32 v0, v1", [0x40]),  # the author's own
    ],
)
def test_switches(source, expected):
    assert switches(lower(f"{source} | s_endpgm")) == expected


def test_a_switch_carries_the_comment_of_llvm():
    assert "msbs: dst=1 src0=2 src1=0 src2=0" in lower("v_mov_b32 v256, v513")


def test_halves_that_need_two_banks_in_one_field_are_refused():
    with pytest.raises(wavesmith.SourceError, match="bank"):
        lower("v_dual_mov_b32 v256, v2 :: v_dual_mov_b32 v1, v3")


def test_a_write_to_mode_keeps_the_banks():
    lowered = lower("v_mov_b32 v256, v1 | s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), 1 | v_mov_b32 v256, v257")
    assert wavesmith.check(lowered, "gfx1250") == []
    assert str(instructions_of(lowered, "gfx1250")[-2]).count("/*v25") == 2


def test_a_macro_whose_uses_differ_is_written_out():
    source = r".macro clear r | v_mov_b32 v[\r], 0 | .endm | clear 1 | clear 300 | clear 600"
    code = wavesmith.assemble(lower(source), "gfx1250")
    assert code == wavesmith.assemble(lines(source), "gfx1250")
    moves = [str(one) for one in wavesmith.disassemble(code, "gfx1250") if "v_mov" in str(one)]
    assert moves == ["v_mov_b32_e32 v1, 0", "v_mov_b32_e32 v44 /*v300*/, 0", "v_mov_b32_e32 v88 /*v600*/, 0"]


def test_a_clause_still_covers_its_loads():
    lowered = lower("s_clause 1 | global_load_b32 v256, v0, s[0:1] | global_load_b32 v512, v0, s[0:1]")
    code = [str(one) for one in instructions_of(lowered, "gfx1250")]
    assert [text.split()[0] for text in code[:2]] == ["s_set_vgpr_msb", "s_clause"]
    assert code[1] == "s_clause 0x2"


@pytest.mark.parametrize(
    ("before", "count"),
    [
        ("", ".amdgcn.next_free_vgpr"),
        (".set used, .amdgcn.next_free_vgpr + 0 | .set .amdgcn.next_free_vgpr, 0 | ", "used"),
    ],
)
def test_a_descriptor_that_counts_its_registers_keeps_its_size(before, count):
    source = (
        f"k: | v_mov_b32 v300, 0 | s_endpgm | {before}.rodata | .p2align 6 | .amdhsa_kernel k"
        f" | .amdhsa_next_free_vgpr {count} | .amdhsa_next_free_sgpr 8 | .end_amdhsa_kernel"
    )
    listing = wavesmith.disassemble_object(wavesmith.assemble_object(lower(source), "gfx1250"))
    assert ".amdhsa_next_free_vgpr 304\n" in listing


def test_a_count_that_differs_between_uses_is_refused():
    source = ".macro note | used = .amdgcn.next_free_vgpr | .endm | v_mov_b32 v300, 0 | note | v_mov_b32 v400, 0 | note"
    with pytest.raises(wavesmith.SourceError, match="would not count v256 and up") as raised:
        lower(source)
    assert raised.value.line == 2
