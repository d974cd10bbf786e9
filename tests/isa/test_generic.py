"""Generic targets: what they take from their members, and their code objects beside LLVM's."""

from pathlib import Path

import pytest
from support import lines, llvm_object, needs_llvm, run

import wavesmith
from wavesmith.isa.features import BURDENS, Feature
from wavesmith.isa.opcodes import table_of
from wavesmith.isa.processors import PROCESSORS

GENERICS = [one for one in PROCESSORS if one.members]
each_generic = pytest.mark.parametrize("generic", GENERICS, ids=lambda one: one.name)

# What only some members have, and generic code does without. The other choice is `BURDENS`.
DONE_WITHOUT = {
    Feature.FLUSHING_DOT_PRODUCTS,
    Feature.FP8_FNUZ,
    Feature.LANE_SWAPS,
    Feature.SCALED_CONVERSIONS,
    Feature.SLOWER_MATRIX_RESULTS,  # the distances are the worst of the members' own
    Feature.SRAMECC,
}

VERSIONS = lines(".long .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_minor, .amdgcn.gfx_generation_stepping")


@each_generic
def test_every_difference_between_members_is_classed(generic):
    features = [member.features for member in generic.members]
    differences = frozenset.union(*features) - frozenset.intersection(*features)
    assert differences - BURDENS - DONE_WITHOUT == set()
    assert differences & generic.features <= BURDENS
    assert not BURDENS & DONE_WITHOUT


@each_generic
def test_every_member_has_its_opcodes(generic):
    def codes(processor):
        return {tuple(line.split("\t", 4)[2:4]) for line in table_of(processor).lines}

    own = codes(generic)
    assert all(own <= codes(member) for member in generic.members)


def test_a_fault_of_any_member_counts():
    source = lines("v_exp_f32 v0, v1 | v_add_f32 v2, v0, v0")
    found = [bool(wavesmith.check(source, target)) for target in ("gfx1100", "gfx1150", "gfx11-generic")]
    assert found == [True, False, True]


@needs_llvm
@each_generic
@pytest.mark.parametrize("version", [5, 6])
def test_header_and_symbols_are_those_of_llvm_and_survive_a_listing(generic, version):
    source = f'.amdgcn_target "amdgcn-amd-amdhsa--{generic.name}"\n.amdhsa_code_object_version {version}\n'
    source += "s_endpgm\n.rodata\n" + VERSIONS
    theirs = llvm_object(source, generic.name, link=True)
    listing = wavesmith.disassemble_object(theirs)
    assert "bits[" not in listing
    for ours in map(wavesmith.assemble_object, (source, listing)):
        assert (ours[:16], ours[0x30:0x34]) == (theirs[:16], theirs[0x30:0x34])
        assert wavesmith.disassemble_object(ours) == listing


def test_a_later_generic_version_survives_a_listing():
    code = bytearray(wavesmith.assemble_object("s_endpgm", "gfx12-generic"))
    assert code[0x30:0x34] == b"\x59\0\0\1"
    code[0x33] = 2
    assert wavesmith.assemble_object(wavesmith.disassemble_object(bytes(code)))[0x30:0x34] == b"\x59\0\0\2"


@pytest.mark.parametrize("version", [5, 6])
def test_an_older_code_object_gets_a_note(version, tmp_path):
    flags = ("--target", "gfx11-generic", "--code-object-version", version, "-o", Path(tmp_path, "k.co"))
    assert ("needs code object version 6" in run("asm", "-", *flags, stdin="s_endpgm").stderr) == (version < 6)
