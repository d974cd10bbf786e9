"""Macros, directives and expressions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TILE, lines, llvm_assemble, needs_llvm

import wavesmith

# A source, and a plain one for the same bytes.
SAME = [
    (".long 1+1<<2, 010, 0b11, 1==1, 7/2, -7%4, !0, 'a', 2>1&&1", ".long 5, 8, 3, -1, 3, -3, 1, 97, 1"),
    (r".macro m a, b=2 | .long \a, \b | .endm | m 1 | m b=4, a=3 | m 5 6", ".long 1, 2, 3, 4, 5, 6"),
    (r".macro m rest:vararg | .long \rest | .endm | m 1, 2, 3", ".long 1, 2, 3"),
    (r".macro m | l\@: s_branch l\@ | .endm | m | m", "s_branch -1 | s_branch -1"),
    (r".macro m n | .if \n == 0 | .exitm | .endif | .long \n | m \n-1 | .endm | m 2", ".long 2, 1"),
    (".macro m | .long 1 | .endm | m | .purgem m | .macro m | .long 2 | .endm | m", ".long 1, 2"),
    (r".altmacro | .macro m n | v_mov_b32 v\n, 0 | .endm | m %(2*3)", "v_mov_b32 v6, 0"),
    (r".macro m size | v_mov_b\size\()_e32 v0, 0 | .endm | m 32", "v_mov_b32 v0, 0"),
    ("i = 0 | .rept 3 | v_mov_b32 v[i], i | i = i + 1 | .endr", "v_mov_b32 v0, 0 | v_mov_b32 v1, 1 | v_mov_b32 v2, 2"),
    (
        r".irp r, s0, s4 | s_mov_b32 \r, 0 | .endr | .irpc c, 12 | .long \c | .endr",
        "s_mov_b32 s0, 0 | s_mov_b32 s4, 0 | .long 1, 2",
    ),
    ('.if 0 | .long 1 | .elseif 1 | .long 2 | .else | .error "no" | .endif', ".long 2"),
    (".ifdef x | .long 1 | .endif | x = 0 | .ifdef x | .long 2 | .endif | .ifeq x | .long 3 | .endif", ".long 2, 3"),
    (".ifc a,a | .long 1 | .endif | .ifb | .long 2 | .endif | .iflt -1 | .long 3 | .endif", ".long 1, 2, 3"),
    ("1: s_branch 1f | 1: s_branch 1b", "s_branch 0 | s_branch -1"),
    (".set base, 4 | ds_read_b64 v[base+2:base+3], v[base] offset:base*2", "ds_read_b64 v[6:7], v4 offset:8"),
    # From its third time on, a statement is not parsed again.
    (
        "i = 2 | .rept 4 | v_add_f32 v[ i + 1 ],-v[i + 1], 1-i | s_setreg_b32 hwreg(1, i+1, 2), s0 | i = i-1 | .endr",
        " | ".join(f"v_add_f32 v{n}, -v{n}, {2 - n} | s_setreg_b32 hwreg(1, {n}, 2), s0" for n in (3, 2, 1, 0)),
    ),
    (
        ".set i, 0 | .rept 6 | .if i % 3 | .long i | .elseif i | .long 9 | .endif | .set i, i + 1 | .endr",
        ".long 1, 2, 9, 4, 5",
    ),
    (
        r".irp n, 1, 2 | .macro m | .long \n | .endm | m | m | m | .purgem m | .endr",
        ".long 1, 1, 1, 2, 2, 2",
    ),
    (r".macro m a | .long \a, \+ | .endm | m 7 | m 7 | m 7 | m 7", ".long 7, 0, 7, 1, 7, 2, 7, 3"),
    ("i = 1 | .rept 4 | i = i * 0x7fffffff * 8 + 3 | .endr | .quad i >> 1", ".quad 0x7ffff42600000555"),
    (
        "i = 9 | .rept 3 | v_mov_b32 v[i], 0 | .long .amdgcn.next_free_vgpr | .amdgcn.next_free_vgpr = 0 | .endr",
        " | ".join(["v_mov_b32 v9, 0 | .long 10"] * 3),
    ),
    ("v_add_f32 v0 v1 v2", "v_add_f32 v0, v1, v2"),
    (
        's_nop 1 | .p2align 4 | .fill 2, 2, 7 | .ascii "ab\\0\\n"',
        "s_nop 1 | .rept 3 | s_nop 0 | .endr | .long 0x70007, 0xa006261",
    ),
    (
        ".long .amdgcn.gfx_generation_number | v_mov_b32 v9, 0 | .long .amdgcn.next_free_vgpr",
        ".long 9 | v_mov_b32 v9, 0 | .long 10",
    ),
    (".rodata | .long 1 | .text | .long 2 | .pushsection .data | .long 3 | .popsection | .long 4", ".long 2, 4"),
    ("a: s_mov_b32 s0, b - a | b:", "s_mov_b32 s0, lit(8)"),
    ("s_nop /* one | two */ 1 // three | # four | s_nop 2 ; five", "s_nop 1 | s_nop 2"),
]


@pytest.mark.parametrize(("source", "plain"), SAME)
def test_source_means_the_same_as_its_plain_form(source, plain):
    assert wavesmith.assemble(lines(source), "gfx942") == wavesmith.assemble(lines(plain), "gfx942")


@needs_llvm
@pytest.mark.parametrize("source", [source for source, _ in SAME])
def test_llvm_agrees(source):
    assert wavesmith.assemble(lines(source), "gfx942") == llvm_assemble(lines(source), "gfx942")


def operations_on(operands):
    layouts = st.sampled_from(["{}{}{}", "({} {} {})"])
    operators = st.sampled_from(["+", "-", "*", "&", "|", "^", "==", "!=", "<", ">=", "&&", "||"])
    shifts_and_divisions = st.sampled_from(["<<", ">>", "/", "%"])
    return st.builds(str.format, layouts, operands, operators, operands) | st.builds(
        str.format, layouts, operands, shifts_and_divisions, st.integers(1, 19)
    )


NUMBERS = st.builds("{}{}".format, st.sampled_from(["", "-", "~", "!"]), st.integers(0, 39))


@needs_llvm
@settings(max_examples=12)
@given(st.lists(operations_on(st.recursive(NUMBERS, operations_on, max_leaves=5)), min_size=30, max_size=30))
def test_random_expressions_follow_llvm(expressions):
    source = "".join(f".quad {expression}\n" for expression in expressions)
    assert wavesmith.assemble(source, "gfx942") == llvm_assemble(source, "gfx942")


def test_a_symbol_may_be_defined_after_its_use():
    assert wavesmith.assemble(lines("s_mov_b32 s0, later | later = 4"), "gfx942")[4:] == b"\4\0\0\0"


def test_include_and_define(tmp_path):
    (tmp_path / "pad.inc").write_text("s_nop COUNT\n")
    code = wavesmith.assemble('.include "pad.inc"', "gfx942", include=[tmp_path], define={"COUNT": 3})
    assert code == wavesmith.assemble("s_nop 3", "gfx942")


def test_an_error_in_a_macro_gives_the_body_and_its_uses():
    source = lines(r".macro inner r | v_mov_b32 \r, 0 | .endm | .macro outer | inner s0 | .endm | outer")
    with pytest.raises(wavesmith.SourceError) as caught:
        wavesmith.assemble(source, "gfx942")
    assert caught.value.line == 2
    assert [(use.name, use.line) for use in caught.value.uses] == [("inner", 5), ("outer", 7)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (".macro m | m | .endm | m", "256"),
        (".rept 100000 | .rept 100000 | s_nop 0 | .endr | .endr", "2,000,000"),
        (r".macro m x | m \x\x | .endm | m a", "MiB"),
        (".fill 1000000000, 4, 0", "MiB"),
        (".long " + "(" * 5000 + "1" + ")" * 5000, "nest"),
        (".macro m | s_nop 0", "endm"),
        (".if 1 | s_nop 0", "endif"),
        (".long 1/0", "zero"),
        ("s_branch nowhere", "nowhere"),
        ("a: | a:", "already"),
        ('.error "stop"', "stop"),
    ],
)
def test_bad_source_gets_a_message(source, cause):
    with pytest.raises(wavesmith.SourceError, match=cause):
        wavesmith.assemble(lines(source), "gfx942")


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "no last newline": str.rstrip,
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "pasted blanks": lambda text: text.replace("  v_", "\xa0\xa0v_"),
    "Latin-1 comment": lambda text: text.replace("; steps", "; \udce9tapes"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it(save):
    assert wavesmith.assemble_object(save(TILE)) == wavesmith.assemble_object(TILE)
    assert [one.line for one in wavesmith.check(save(TILE))] == [one.line for one in wavesmith.check(TILE)]
    assert wavesmith.fix(save(TILE)).split() == save(wavesmith.fix(TILE)).split()


def test_utf16_is_named():
    with pytest.raises(wavesmith.Error, match="UTF-16"):
        wavesmith.check(TILE.encode("utf-16"))


def test_mangled_sources_are_checked_or_get_a_message():
    outcomes = set()
    sources = [TILE] * 10 + [lines(source) for source, _ in SAME]
    pieces = [*"\n,:\"'\\()[]{}=@.-&*!", "/*", "", "-1", "1<<63", "99999999999", ".endm", ".endr", ".else", "\x7f"]

    @settings(max_examples=600)
    @given(st.sampled_from(sources), st.lists(st.sampled_from(pieces), min_size=1, max_size=3), st.data())
    def attempt(source, inserted, data):
        for piece in inserted:
            at = data.draw(st.integers(0, len(source)))
            source = source[:at] + piece + source[at + data.draw(st.integers(0, 3)) :]
        try:
            wavesmith.check(source, "gfx942")
            wavesmith.assemble_object(source, "gfx942")
            outcomes.add("read")
        except wavesmith.Error:
            outcomes.add("refused")

    attempt()
    assert outcomes == {"read", "refused"}


def test_a_lone_surrogate_is_refused_with_its_line():
    with pytest.raises(wavesmith.Error, match=":2: a lone surrogate"):
        wavesmith.check("s_nop 0\n; \ud800", "gfx942")


def test_a_source_may_define_the_older_version_symbols_itself():
    older = ".option.machine_version_stepping"
    source = f".byte {older}\n.ifndef {older}\n.set {older}, 3\n.endif\n.byte {older}\n"
    assert wavesmith.assemble(source, "gfx906") == bytes([6, 3])


@pytest.mark.parametrize(("file", "use"), [("v", "v_mov_b32 v0, 0"), ("s", "s_mov_b32 s0, 0")])
def test_a_negative_count_of_registers_stays_until_one_is_used(file, use):
    count = f".amdgcn.next_free_{file}gpr"
    code = wavesmith.assemble(f".set {count}, -1\ns_nop 0\n.long {count}\n{use}\n.long {count}\n", "gfx942")
    assert (code[4:8].hex(), code[12:].hex()) == ("ffffffff", "01000000")
