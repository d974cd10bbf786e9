"""Whatever a code object calls its keys, symbols and sections, its listing assembles to the same code."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import lines, traced

import wavesmith
from wavesmith import jobs
from wavesmith.inputs import Input
from wavesmith.objfile.image import ALLOC, NOTE, Section
from wavesmith.objfile.linker import link
from wavesmith.objfile.notes import metadata_note, notes_in
from wavesmith.objfile.writer import write_relocatable
from wavesmith.options import Options

SOURCE = lines(
    '.amdgcn_target "amdgcn-amd-amdhsa--gfx1100" | .globl kernel, table | .type kernel,@function'
    " | kernel: s_getpc_b64 s[0:1] | s_add_u32 s0, s0, table@gotpcrel32@lo+4"
    " | s_addc_u32 s1, s1, table@gotpcrel32@hi+12"
    " | loop: v_add_co_ci_u32 v0, vcc_lo, v1, v2, vcc_lo | s_cbranch_scc1 loop | s_endpgm | .size kernel, .-kernel"
    ' | .section own,"aw" | table: .quad table, loop | .long 0xbfbd0000 | .rodata | .p2align 6 | .amdhsa_kernel kernel'
    " | .amdhsa_next_free_vgpr 8 | .amdhsa_next_free_sgpr 8 | .amdhsa_wavefront_size32 1 | .end_amdhsa_kernel"
)
AWKWARD = (
    ".end_amdgpu_metadata", ".END_AMDGPU_METADATA", ".end", ".endif", ".macro", ".text", ".text.a", ".bss", ".note",
    ".got", ".debug_x", ".", "...", "---", "v1", "vcc", "exec_lo", "m0", "off", "abs", "lit", "max", "sext", "s_nop",
    "1", "1b", "²", ".L0", ".Lbefore0", "loop", "true", ".name", ".amdgcn.next_free_vgpr", "a b", "a,b", "a;b", "/*",
    "*/", "//", "#if", '"', "\\", "'", "a:", "a@lo", "a\nb", "\u2028", " ", "$", "k" * 1100, "; wavesmith: bits[0x1]",
    ".amdhsa_kernel a .amdhsa_wavefront_size32 0", ".amdgcn_target gfx90a",
)  # fmt: skip
NAMES = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=4)
VALUES = st.recursive(
    NAMES | st.integers(-5, 5) | st.booleans() | st.none() | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=4,
)


def built(source=SOURCE):
    return jobs.assembled(jobs.text_input(source), Options()).image


def read(code):
    return jobs.only_image(Input("k.co", memoryview(code)), Options())


def through_its_listing(code):
    """The image of the result, whose code must be the same but for addresses."""
    result = read(wavesmith.assemble_object(wavesmith.disassemble_object(code)))
    (text,) = (one.data for one in result.sections if one.is_code and one.data)
    mnemonics = [str(one).split()[0] for one in wavesmith.disassemble(bytes(text), "gfx1100")]
    assert mnemonics == ["s_getpc_b64", "s_add_u32", "s_addc_u32", "v_add_co_ci_u32_e32", "s_cbranch_scc1", "s_endpgm"]
    return result


@settings(max_examples=150)
@given(st.dictionaries(NAMES, VALUES, max_size=3))
@example({".end_amdgpu_metadata": 1, "a": ".text", "b": "s_barrier"})
@example({"a": [{"b": 1, ".END_amdgpu_metadata": 2}], ".name": 3, "k" * 1100: 1})
def test_metadata_stays_data(extra):
    document, image = {"amdhsa.version": [1, 2], "amdhsa.kernels": [], **extra}, built()
    image.sections.append(note := Section(".note", NOTE, ALLOC, 4))
    note.data += metadata_note(document)
    notes = [one for one in through_its_listing(link(image)).sections if one.kind == NOTE]
    assert [metadata for one in notes for _, metadata in notes_in(one)] == [document]


@pytest.mark.parametrize("write", [link, write_relocatable])
@pytest.mark.parametrize("renamed", ["kernel", "table", "loop", "own"])
def test_names_stay_names(renamed, write):
    for name in AWKWARD:
        image = built()
        for one in (*image.symbols, *image.sections):
            if one.name.removesuffix(".kd") == renamed:
                one.name = name + ".kd" * one.name.endswith(".kd")
        if renamed == "own" and (name == ".got" or (write is link and name.startswith((".text", ".bss")))):
            continue  # to a linker, these say what the section is
        result = through_its_listing(write(image))
        assert any(b"\0\0\xbd\xbf" in one.data for one in result.sections if not one.is_code), name


@pytest.mark.parametrize(("specifier", "write"), [("rel32", write_relocatable), ("gotpcrel32", link)])
def test_the_work_is_linear_in_the_relocations(specifier, write):
    def steps(count):
        function = (
            ".globl f{0} | .type f{0},@function | f{0}: s_getpc_b64 s[0:1] | s_add_u32 s0, s0, f{0}@{1}@lo+4"
            " | s_addc_u32 s1, s1, f{0}@{1}@hi+12 | s_endpgm"
        )
        functions = "".join(lines(function.format(number, specifier)) for number in range(count))
        code = write(built('.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n' + functions))
        listing, taken = traced(wavesmith.disassemble_object, code)
        assert listing.count(f"@{specifier}@lo") == count
        return taken

    steps(1)  # loads the tables
    assert steps(400) <= 11 * steps(40)
