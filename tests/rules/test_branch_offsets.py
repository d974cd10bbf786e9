"""No command leaves a branch with the offset 0x3f on the GPUs that get it wrong."""

import random

import pytest
from support import llvm_assemble, needs_llvm

import wavesmith

FILLER = "v_mov_b32 v9, 0\n"


def faults(source):
    return wavesmith.check(source, "gfx1010", select=["encoding/branch-offset", "kernel/stray-branch"])


def code_of(source, target="gfx1010"):
    return wavesmith.assemble(source, target)


@pytest.mark.parametrize(("target", "offset"), [("gfx1010", 0x40), ("gfx10-1-generic", 0x40), ("gfx1030", 0x3F)])
def test_the_assembler_pads_a_branch_to_a_label(target, offset):
    assert code_of(f"s_branch end\n{FILLER * 63}end:\ns_endpgm\n", target)[0] == offset


@needs_llvm
@pytest.mark.parametrize("seed", range(4))
def test_branches_that_push_each_other_get_llvms_bytes(seed):
    rng, lines = random.Random(seed), []
    for at in range(200):
        lines += [f"l{at}:", f"s_cbranch_scc1 l{at + rng.randint(61, 64)}" if rng.random() < 0.1 else FILLER]
    source = "\n".join([*lines, *(f"l{at}: s_endpgm" for at in range(200, 265)), ""])
    assert code_of(source) == llvm_assemble(source, "gfx1010")


def test_fix_pads_behind_a_numeric_offset():
    source = f"s_cbranch_scc1 63\n{FILLER * 63}s_endpgm\n"
    assert faults(source)[0].remedy.startswith("insert `s_nop 0` after")
    assert code_of(wavesmith.fix(source, "gfx1010")) == code_of(f"s_cbranch_scc1 64\ns_nop 0\n{FILLER * 63}s_endpgm\n")


@pytest.mark.parametrize("operand", ["62", "end"])
def test_a_rewrite_does_not_make_one(operand):
    source = f"s_cbranch_scc1 {operand}\nds_write_b32 v0, v1\ns_mov_b32 exec_lo, -1\n{FILLER * 59}end:\ns_endpgm\n"
    fixed = wavesmith.fix(source, "gfx1010", select=["hazard"])
    assert (code_of(source)[0], code_of(fixed)[0], faults(fixed)) == (62, 64, [])


def test_a_long_chain_of_paddings_is_refused():
    def chain(length):
        """Each branch spans the next, and only the last has the faulty offset at first."""
        lines = [FILLER] * (40 * length + 64)
        for number in range(length):
            lines[40 * number] = f"s_cbranch_scc1 l{number}\n"
            goal = 40 * number + 63 + (number == length - 1)
            lines[goal] = f"l{number}: {FILLER}"
        return "".join(lines)

    assert code_of(chain(16))[0] == 0x40
    with pytest.raises(wavesmith.Error, match=r":1:.* push each other"):
        code_of(chain(17))
