"""The GPUs that share most of a table, beside LLVM in what they do not share."""

import pytest
from support import llvm_encodings, needs_llvm

from tools.samples import sample_instructions
from wavesmith.isa.opcodes import table_of
from wavesmith.isa.targets import target_named


def own_rows(target, relative):
    own, other = (table_of(target_named(name).processor).lines for name in (target, relative))
    return {line.partition("\t")[0] for line in set(own) - set(other)}


@needs_llvm
@pytest.mark.parametrize(("target", "relative"), [("gfx1150", "gfx1100"), ("gfx1251", "gfx1250")])
def test_bytes_and_text_are_those_of_llvm(target, relative):
    # Random bits give v_fmac_f16 different halves as its result and its addend, which llvm-mc refuses.
    names = own_rows(target, relative) - {"v_fmac_f16_e64_dpp"}
    ours = {str(one): one.code for one in sample_instructions(target, 1, wanted=lambda one: one.name in names)}
    assert len(ours) > 40
    theirs = llvm_encodings(list(ours), target)
    assert [text for text, code in ours.items() if theirs.get(text) != (text, code)] == []
