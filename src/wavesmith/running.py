"""From code and arguments to the result of a launch. Importing this loads NumPy."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Final

from wavesmith import jobs
from wavesmith.analysis.graph import Graph
from wavesmith.errors import Error, quoted
from wavesmith.inputs import Input
from wavesmith.machine import arguments, loader
from wavesmith.machine.launch import Launch, Shape, Size, in_clusters
from wavesmith.machine.memory.regions import GlobalMemory
from wavesmith.objfile.image import Image, align_up
from wavesmith.objfile.programs import kernels_in, programs_in
from wavesmith.objfile.relocate import place_for_analysis
from wavesmith.options import Options
from wavesmith.program import Program
from wavesmith.report.finding import Finding
from wavesmith.report.locate import findings_of
from wavesmith.rules import RULES, Violation
from wavesmith.rules.selection import is_silenced

_DYNAMIC_STACK: Final = 4096  # bytes for each lane


def prepare(
    source: Input,
    options: Options,
    values: arguments.Values,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    name: str | None = None,
    lds: int = 0,
) -> Launch:
    traced: list[Program] = []
    if source.is_binary:
        image = _image_with(name, list(jobs.images_of(source, options)))
        if not image.is_linked:
            place_for_analysis(image)
    else:
        assembly = jobs.assembled(source, options)
        traced, image = assembly.programs(), _image_with(name, [assembly.image])
    memory = GlobalMemory()
    base = loader.load(image, memory)
    ((program, kernel),) = [
        (program._replace(origin_at=traced[0].origin_at) if traced else program, entry)
        for program in programs_in(image, source.name)
        for entry in program.entries
        if entry.is_kernel and name in (None, entry.name)
    ]
    descriptor = kernel.descriptor
    assert descriptor is not None
    scratch = descriptor["private_segment_fixed_size"] + _DYNAMIC_STACK * descriptor["uses_dynamic_stack"]
    lds += descriptor["group_segment_fixed_size"]
    shape = Shape(_size(grid), _size(block), descriptor.target.wave, lds, align_up(scratch, 4))
    shape = in_clusters(shape, kernel)
    laid_out = arguments.lay_out(kernel, values, shape, memory)
    packet = arguments.dispatch_packet(shape, laid_out, memory)
    return Launch(program, kernel, descriptor, shape, memory, base, laid_out, packet)


def _image_with(name: str | None, images: list[Image]) -> Image:
    found = [image for image in images for kernel in kernels_in(image) if name in (None, kernel.name)]
    if len(found) != 1:
        raise Error(f"{len(found)} kernels match {quoted(name or '')}")
    return found[0]


def _size(given: int | Sequence[int]) -> Size:
    x, y, z, *_ = [given, 1, 1] if isinstance(given, int) else [*given, 1, 1]
    return x, y, z


def findings_in(launch: Launch, rules: Container[str]) -> list[Finding]:
    violations = [
        Violation(RULES[fault.rule], fault.witness.position, fault.message)
        for fault in launch.faults.first.values()
        if fault.rule in rules
    ]
    kept = [one for one in violations if not (launch.program.origin_at and is_silenced(one, launch.program))]
    return list(findings_of(Graph(launch.program, {}), kept))
