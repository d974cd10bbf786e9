"""Portable conversions."""

from collections import Counter

import pytest
from support import ROOT, llvm_assemble, needs_llvm

import wavesmith
from wavesmith.isa.conversions import CONVERSIONS
from wavesmith.isa.processors import PROCESSORS

SELECTIONS = [
    ("gfx942", "cvt.f32.fp8 v0, v2, 0", "v_cvt_f32_fp8_sdwa v0, v2 src0_sel:BYTE_0"),
    ("gfx950", "cvt.f32.fp8 v0, v2, 0", "v_cvt_f32_fp8 v0, v2"),
    ("gfx950", "cvt.f32.bf8 v0, s2, 3", "v_cvt_f32_bf8_sdwa v0, s2 src0_sel:BYTE_3"),
    ("gfx942", "cvt.pk.f32.fp8 v[0:1], v2, 0", "v_cvt_pk_f32_fp8 v[0:1], v2"),
    ("gfx942", "cvt.pk.f32.fp8 v[0:1], v2, 1", "v_cvt_pk_f32_fp8_sdwa v[0:1], v2 src0_sel:WORD_1"),
    ("gfx942", "cvt.sr.fp8.f32 v0, v1, v2, 2", "v_cvt_sr_fp8_f32 v0, v1, v2 op_sel:[0,0,0,1]"),
    ("gfx1200", "cvt.f32.fp8 v0, v2, 1", "v_cvt_f32_fp8 v0, v2 byte_sel:1"),
    ("gfx1200", "cvt.pk.fp8.f32 v0, v1, 1.0, 1", "v_cvt_pk_fp8_f32 v0, v1, 1.0 op_sel:[0,0,1]"),
    ("gfx1250", "cvt.f32.fp8.e5m3 v0, v2, 2", "v_cvt_f32_fp8 v0, v2 byte_sel:2 clamp"),
    (
        "gfx950",
        "cvt.scalef32.pk.fp4.f32 v0, v1, v2, v3, 3",
        "v_cvt_scalef32_pk_fp4_f32 v0, v1, v2, v3 op_sel:[0,0,1,1]",
    ),
    ("gfx1170", "cvt.f32.bf8 v0, v2, 3", "v_cvt_f32_bf8 v0, v2 byte_sel:3"),
    ("gfx1310", "cvt.f32.bf8 v0, v2, 3", "v_cvt_f32_bf8 v0, v2 byte_sel:3"),
]


@pytest.mark.parametrize(("target", "portable", "selected"), SELECTIONS)
def test_selection(target, portable, selected):
    assert wavesmith.lower(f"  {portable} ; kept\n", target) == f"  {selected} ; kept\n"
    assert wavesmith.assemble(portable, target) == wavesmith.assemble(selected, target)


@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda processor: processor.name)
def test_one_row_applies_or_none(processor):
    assert len({row.name for row in CONVERSIONS}) == 40
    assert set(Counter(row.name for row in CONVERSIONS if row.applies_to(processor)).values()) <= {1}


def test_a_missing_conversion_names_the_targets_that_have_it():
    with pytest.raises(wavesmith.SourceError, match=r"gfx942.*gfx950"):
        wavesmith.lower("cvt.scalef32.f32.fp8 v0, v1, v2, 0", "gfx942")


def test_a_selector_out_of_range_is_refused():
    with pytest.raises(wavesmith.SourceError, match="selector"):
        wavesmith.lower("cvt.pk.f32.fp8 v[0:1], v2, 2", "gfx942")


@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1200"])
def test_the_example_serves_three_targets(target):
    assert wavesmith.check_file(ROOT / "examples" / "dequantize.s", target) == []


@needs_llvm
@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1200"])
def test_llvm_takes_the_lowered_example(target):
    source = (ROOT / "examples" / "dequantize.s").read_text()
    assert llvm_assemble(wavesmith.lower(source, target), target) == wavesmith.assemble(source, target)
