"""Kernels that llc compiles: they are clean, they can be mended once stripped, and their occupancy agrees."""

import json
import re
from functools import cache

import pytest
from support import CDNA, TARGETS, llvm_assemble, needs_llvm, run

import wavesmith
from tools.compiled import compiled, kernel_text, stripped

pytestmark = needs_llvm
each_target = pytest.mark.parametrize("target", TARGETS)


@cache
def kernels(target):
    return [compiled(kernel_text(target, seed), target) for seed in range(6)]


def errors(source):
    return [str(one) for one in wavesmith.check(source) if one.severity == "error"]


@each_target
def test_compiled_code_has_no_error(target):
    assert [errors(source) for source in kernels(target)] == [[]] * 6


@each_target
def test_the_bytes_are_those_of_llvm(target):
    for source in kernels(target):
        assert wavesmith.assemble(source) == llvm_assemble(source, target)


@each_target
def test_stripped_code_is_found_out_and_mended(target):
    for source in map(stripped, kernels(target)):
        assert errors(source)
        assert errors(wavesmith.fix(source)) == []


@pytest.mark.parametrize("target", CDNA)
def test_folding_brings_no_error(target):
    assert [errors(wavesmith.optimize(source)) for source in kernels(target)] == [[]] * 6


RESOURCES = """
@shared = addrspace(3) global [{lds} x i8] poison
define amdgpu_kernel void @k{number}() #{number} {{
  call void asm sideeffect "", "~{{v{vgpr}}},~{{s{sgpr}}}"()
  {store}
  ret void
}}
attributes #{number} = {{ "amdgpu-flat-work-group-size"="1,{size}" }}
"""


@pytest.mark.parametrize("target", [*TARGETS, "gfx1102"])
def test_occupancy_is_that_of_llvm(target):
    shapes = [
        (vgpr, sgpr, lds, size)
        for vgpr, sgpr in ((3, 9), (40, 99), (72, 20), (100, 80), (127, 9), (200, 9), (255, 40))
        for lds in (0, 3000, 20000, 40000)
        for size in (64, 192, 256, 1024)
        if vgpr < 128 or size < 1024
    ]
    text = "".join(
        RESOURCES.format(
            number=number, vgpr=vgpr, sgpr=sgpr, lds=lds, size=size,
            store="store volatile i8 0, ptr addrspace(3) @shared" * bool(lds),
        ).replace("@shared", f"@shared{number}")
        for number, (vgpr, sgpr, lds, size) in enumerate(shapes)
    )  # fmt: skip
    source = compiled(text, target)
    ours = [
        one["occupancy"] for one in json.loads(run("info", "--format", "json", "-", stdin=source).stdout)["kernels"]
    ]
    theirs = [int(waves) for waves in re.findall(r"; Occupancy: (\d+)", source)]
    assert len(set(theirs)) > 3
    assert [(shape, a, b) for shape, a, b in zip(shapes, ours, theirs, strict=True) if a != b] == []
