"""Every opcode, there and back, and beside llvm-mc."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CDNA, TARGETS, instructions_of, llvm_encodings, needs_llvm

import wavesmith
from tools.samples import sample_instructions
from wavesmith.codec import codec_for
from wavesmith.isa.opcodes import table_of
from wavesmith.isa.targets import target_named

# Of these, only the rows that the relative lacks are sampled and, in wave64, those with a mask.
RELATIVES = {
    ("gfx900", None): "gfx90a",
    ("gfx906", None): "gfx90a",
    ("gfx1011", 64): "gfx1030",
    ("gfx1100", 64): "gfx1100",
    ("gfx1150", None): "gfx1100",
    ("gfx1200", 64): "gfx1200",
    ("gfx1251", None): "gfx1250",
}
VARIANTS = [*((target, None) for target in TARGETS), *RELATIVES]


class KnownMiss(NamedTuple):
    kind: str
    targets: str
    pattern: str
    example: str

    def covers(self, kind, target, text):
        return kind == self.kind and re.match(self.targets, target) and re.match(self.pattern, text)


KNOWN_MISSES = [
    KnownMiss(*entry)
    for entry in re.findall(
        r"(?m)^(\w[\w -]+) on (\S+): (.+)\n +(.+)", Path(__file__).with_name("known_misses.txt").read_text()
    )
]


def encodings_of(target):
    """Each row of its table, as far as the columns decide text and bytes."""
    table = table_of(target_named(target).processor)
    return {(row.mnemonic, *row[2:8]) for row in map(table.row, range(len(table.lines)))}


@cache
def samples(target, wave):
    if (target, wave) not in RELATIVES:
        found = list(sample_instructions(target, 2, wave))
        assert len(found) > 3000
        return found
    own = {row[:2] for row in encodings_of(target) - encodings_of(RELATIVES[target, wave])}
    own |= {row[:2] for row in encodings_of(target) if wave and re.search("~|=vcc|=exec", " ".join(row))}
    return list(sample_instructions(target, 2, wave, wanted=lambda one: (one.name, one.format.name) in own))


def misses(ours, target, wave=None):
    """The kind and the text of each statement on which llvm-mc disagrees."""
    theirs = llvm_encodings(list(ours), target, *["-mattr=+wavefrontsize64"] * bool(wave))
    for text, code in ours.items():
        if text not in theirs:
            yield "llvm-mc refuses", text
        elif theirs[text] != (text, code):
            yield "other text" if theirs[text][1] == code else "other bytes", text


@pytest.mark.parametrize(("target", "wave"), VARIANTS)
def test_text_assembles_to_the_same_bytes(target, wave):
    codec = codec_for(target_named(target).in_wave(wave))
    assert samples(target, wave)
    assert [str(one) for one in samples(target, wave) if codec.parse(str(one))[0].code != one.code] == []


@needs_llvm
@pytest.mark.parametrize("target", ["gfx900", "gfx906", "gfx90c", "gfx9-generic"])
def test_vega_has_the_forms_that_llvm_gives_it(target):
    texts = [
        "exp mrt0 v1, v1, off, off done compr vm",
        "exp param3 v1, off, v2, v3",
        "v_interp_mov_f32_e32 v1, p20, attr3.y",
        "v_interp_p2_f16 v1, -v2, attr3.y, v4 high clamp op_sel:[0,0,0,1]",
        "v_add_f32_e64 v0, src_lds_direct, v1",
        "buffer_load_dword v[1:2], off, s[4:7], 0 tfe",
        "image_gather4 v[0:4], v4, s[8:15], s[4:7] dmask:0x1 tfe",
    ]
    assert llvm_encodings(texts, target) == {text: (text, wavesmith.assemble(text, target)) for text in texts}
    assert [str(one) for one in instructions_of("\n".join(texts), target)] == texts


@pytest.mark.parametrize("target", ["gfx950", "gfx1250"])
def test_the_careful_parser_agrees_with_the_quick_one(target):
    codec = codec_for(target_named(target))
    for one in samples(target, None):
        assert codec.parse(str(one).replace(", ", " ,"))[0].code == one.code, one


@needs_llvm
@pytest.mark.parametrize(("target", "wave"), VARIANTS)
def test_bytes_and_text_are_those_of_llvm(target, wave):
    found = misses({str(one): one.code for one in samples(target, wave)}, target, wave)
    assert [
        (kind, text) for kind, text in found if not any(one.covers(kind, target, text) for one in KNOWN_MISSES)
    ] == []


@needs_llvm
@pytest.mark.parametrize("known", KNOWN_MISSES, ids=lambda one: one.example[:40])
def test_a_known_miss_still_occurs(known):
    target, text = known.example.split(maxsplit=1)
    (instruction,) = instructions_of(text, target)
    assert list(misses({str(instruction): instruction.code}, target)) == [(known.kind, str(instruction))]
    assert known.covers(known.kind, target, str(instruction))


@pytest.mark.parametrize("target", ["gfx1100", "gfx1250"])
@pytest.mark.parametrize("op_sel", ["", "op_sel:[1,0,1,1]", "op_sel:[1,0,0,1]", "op_sel:[1,0,0,0]"])
def test_a_high_half_that_accumulates_has_several_spellings(target, op_sel):
    """Those of llvm-mc's assembler and disassembler, and that of older listings."""
    (fmac,) = instructions_of(f"v_fmac_f16_e64 v1.h, v2.h, v3.l {op_sel}", target)
    assert (fmac.code.hex(), str(fmac)) == ("014836d502070200", "v_fmac_f16_e64 v1.h, v2.h, v3.l op_sel:[1,0,1,1]")
    with pytest.raises(wavesmith.SourceError, match="op_sel conflicts"):
        wavesmith.assemble("v_fmac_f16_e64 v1.l, v2.h, v3.l op_sel:[1,0,1,1]", target)


@pytest.mark.parametrize("target", TARGETS)
@settings(max_examples=25)
@given(code=st.binary(min_size=1600, max_size=1700))
def test_any_bytes_disassemble_and_none_is_lost(target, code):
    instructions = wavesmith.disassemble(code, target)
    assert b"".join(one.code for one in instructions) == code
    assert all(map(str, instructions))


@pytest.mark.parametrize("target", TARGETS)
@settings(max_examples=15)
@given(data=st.data())
def test_any_code_survives_the_source_form(target, data):
    first = data.draw(st.integers(0, 29))
    words = [word for one in samples(target, None)[first::30] if one.branch_offset is None for word in one.code]
    for bit in data.draw(st.lists(st.integers(0, 8 * len(words) - 1), min_size=len(words) // 30, unique=True)):
        words[bit // 8] ^= 1 << bit % 8
    source = "k:\n" + "".join(f".byte {', '.join(map(str, words[at : at + 4]))}\n" for at in range(0, len(words), 4))
    listing = wavesmith.disassemble_object(wavesmith.assemble_object(source, target))
    assert wavesmith.assemble(listing) == bytes(words)


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("gfx1250", "024019cf0101c50009480020"),  # VOPD3 that VOPD could say too
        ("gfx1250", "0400f5d583000000"),  # VOP3 that VOP1 could say too, with no suffix to tell them apart
        ("gfx1200", "01505dd602810d20"),  # the high half of a constant
        ("gfx942", "f9eabf7d95ea0680"),  # VCC named as an SDWA compare's destination
    ],
)
def test_encodings_that_share_their_text_are_kept(target, code):
    source = f".byte {', '.join(map(str, bytes.fromhex(code)))}\ns_endpgm\n"
    listing = wavesmith.disassemble_object(wavesmith.assemble_object(source, target))
    assert wavesmith.assemble(listing).hex().startswith(code)


@pytest.mark.parametrize("target", ["gfx940", *CDNA[1:]])
def test_f64_mfmas_spell_blgp_as_neg(target):
    text = "v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], v[6:7] neg:[1,0,1]"
    code = wavesmith.assemble(text, target)
    assert code[7] >> 5 == 0b101
    assert str(wavesmith.disassemble(code, target)[0]) == text


@pytest.mark.parametrize("target", ["gfx900", "gfx908", "gfx942"])
def test_the_signed_name_of_the_low_product_is_accepted(target):
    assert wavesmith.assemble("v_mul_lo_i32 v0, v1, v2", target).hex() == "000085d201050200"


def test_instructions_tell_what_they_use():
    (add,) = instructions_of("v_add_f64 v[0:1], -s[2:3], 1.0", "gfx942")
    assert add.opcode.name == "v_add_f64"
    assert [operand.text for operand in add.operands] == ["v[0:1]", "-s[2:3]", "1.0"]
    assert wavesmith.register_names(add.writes) == ("v0", "v1")
    assert wavesmith.register_names(add.reads) == ("s2", "s3", "exec_lo", "exec_hi")


def test_more_instructions_than_the_decoder_remembers():
    """Each differs from the others in its literal alone, and all come twice."""
    words = [0x7E0002FF.to_bytes(4, "little") + (number * 26_833).to_bytes(4, "little") for number in range(160_000)]
    assert [one.code for one in wavesmith.disassemble(b"".join(words * 2), "gfx942")] == words * 2
