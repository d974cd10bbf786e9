"""The supported GPUs, and the settings that a file can fix for one."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.errors import Error
from wavesmith.isa.features import Feature


class Processor(NamedTuple):
    name: str  # also names the opcode table
    title: str
    elf_machines: dict[str, int]  # each name it goes by, with the value of EF_AMDGPU_MACH
    layout: str  # names the instruction formats and operand codes, see `layouts`
    wave_sizes: tuple[int, ...]  # the default comes first
    features: frozenset[Feature]

    def __hash__(self) -> int:
        return hash(self.name)


class Target(NamedTuple):
    """A processor with its settings. `None` leaves a setting open: the code must work either way."""

    name: str  # as the user or the file spelt it, which may be another name of the processor
    processor: Processor
    wave: int
    xnack: bool | None = None
    sramecc: bool | None = None

    def has(self, feature: Feature) -> bool:
        return feature in self.processor.features


_CDNA2 = frozenset({
    Feature.ACCUMULATOR_REGISTERS,
    Feature.ALIGNED_VECTOR_TUPLES,
    Feature.KERNARG_PRELOAD,
    Feature.SOFTWARE_WAIT_STATES,
    Feature.XNACK,
    Feature.SRAMECC,
})  # fmt: skip
_CDNA3 = _CDNA2 | {Feature.ARCHITECTED_FLAT_SCRATCH, Feature.CHIPLET_REGISTERS, Feature.SEPARATE_XDL, Feature.FORWARDING_HAZARDS}
_CDNA4 = _CDNA3 | {Feature.SLOWER_MATRIX_RESULTS, Feature.LANE_SWAPS, Feature.SCALED_CONVERSIONS}

PROCESSORS = (
    Processor("gfx90a", "CDNA 2 (MI200)", {"gfx90a": 0x3F}, "gfx9", (64,), _CDNA2),
    Processor("gfx942", "CDNA 3 (MI300)", {"gfx942": 0x4C, "gfx940": 0x40, "gfx941": 0x4B}, "gfx9", (64,), _CDNA3),
    Processor("gfx950", "CDNA 4 (MI350)", {"gfx950": 0x4F}, "gfx9", (64,), _CDNA4),
)


def target_named(name: str) -> Target:
    """The target for a processor's name, with its default settings."""
    for processor in PROCESSORS:
        if name in processor.elf_machines:
            return Target(name, processor, processor.wave_sizes[0])
    raise Error(f"unknown target {name!r}; the targets are {', '.join(one.name for one in PROCESSORS)}")
