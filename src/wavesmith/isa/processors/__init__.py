"""The supported GPUs, with a module for each family."""

from collections.abc import Collection
from itertools import groupby

from wavesmith.isa.processors import gfx9, gfx10, gfx11, gfx12
from wavesmith.isa.processors.processor import Processor

__all__ = ["GPU_NAMES", "PROCESSORS", "Processor", "listed"]

PROCESSORS: tuple[Processor, ...] = (*gfx9.PROCESSORS, *gfx10.PROCESSORS, *gfx11.PROCESSORS, *gfx12.PROCESSORS)
_LONGEST_LIST = 3

# The GPUs that wavesmith can only name, by the EF_AMDGPU_MACH that llvm-mc 22 writes for them.
_OTHER_MACHINES = {
    0x20: "gfx600", 0x21: "gfx601", 0x22: "gfx700", 0x23: "gfx701", 0x24: "gfx702", 0x25: "gfx703",
    0x26: "gfx704", 0x28: "gfx801", 0x29: "gfx802", 0x2A: "gfx803", 0x2B: "gfx810", 0x2D: "gfx902",
    0x2E: "gfx904", 0x31: "gfx909", 0x3A: "gfx602", 0x3B: "gfx705", 0x3C: "gfx805", 0x42: "gfx1013",
    # These are from later releases.
    0x57: "gfx1154", 0x5B: "gfx12-5-generic", 0x5C: "gfx1172", 0x5E: "gfx1171", 0x62: "gfx11-7-generic",
}  # fmt: skip
# Those before GCN count from 1.
_R600 = "r600 r630 rs880 rv670 rv710 rv730 rv770 cedar cypress juniper redwood sumo barts caicos cayman turks"
_OTHER_MACHINES |= {number: f"{name} (R600 class)" for number, name in enumerate(_R600.split(), 1)}
GPU_NAMES = _OTHER_MACHINES | {number: name for one in PROCESSORS for name, number in one.elf_machines.items()}


def listed(processors: Collection[Processor]) -> str:
    """For a sentence, with ranges for long runs. A generic target goes without saying where all its members are."""
    parts, gpus = [], [one for one in PROCESSORS if not one.members]
    for (is_chosen, _), group in groupby(gpus, lambda one: (one in processors, one.family)):
        labels = [one.label for one in group if is_chosen]
        parts += [f"{labels[0]} to {labels[-1]}"] if len(labels) > _LONGEST_LIST else labels
    return ", ".join(parts + [one.name for one in processors if not set(processors).issuperset(one.members)])
