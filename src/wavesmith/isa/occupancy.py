"""How many waves of a kernel one SIMD can hold, by the method behind the `; Occupancy` comment of LLVM 22."""

from __future__ import annotations

from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.features import Feature

LARGEST_WORKGROUP = 1024
_SGPR_POOL = 800
_SIMDS, _BARRIERS = 4, 16  # of a compute unit


def wave_limits(descriptor: Descriptor, sgprs: int | None, workgroup_sizes: tuple[int, int]) -> dict[str, int]:
    """The waves that each resource allows, for the best of the workgroup sizes from the first to the second."""
    target = descriptor.target
    resources, scale = target.processor.resources, target.wave // target.processor.wave_sizes[0]
    granule = resources.vgpr_granule // scale
    allocated = _ceiling(descriptor.vector_registers, granule) * granule
    limits = {"hardware": resources.waves, "vgprs": max(resources.vgpr_pool // scale // allocated, 1)}
    if sgprs:
        limits["sgprs"] = _SGPR_POOL // sgprs
    smallest, largest = (_ceiling(size, target.wave) for size in workgroup_sizes)
    limits["workgroup size"] = _by_workgroups(descriptor, smallest, largest, 0)
    limits["lds"] = _by_workgroups(descriptor, smallest, largest, descriptor["group_segment_fixed_size"])
    return limits


def _by_workgroups(descriptor: Descriptor, smallest: int, largest: int, lds: int) -> int:
    """A workgroup lies on one unit, with all its waves, its LDS and a barrier. Sizes are in waves."""
    resources = descriptor.target.processor.resources
    simds, pool, barriers = _SIMDS, resources.lds, _BARRIERS
    if descriptor["workgroup_processor_mode"]:
        barriers *= 2
    elif descriptor.target.has(Feature.WORKGROUP_PROCESSORS):
        simds, pool = simds // 2, pool // 2
    slots, fitting = resources.waves * simds, pool // max(lds, 1)

    def groups(size: int) -> int:
        return min(slots // size, fitting, barriers if size > 1 else slots)

    waves = largest * groups(largest)
    if smallest * groups(smallest) > waves:  # as many groups as the smallest size allows, each as large as will fit
        waves = groups(smallest) * min(slots // groups(smallest), largest)
    return max(_ceiling(waves, simds), 1)


def _ceiling(number: int, divisor: int) -> int:
    return -(-number // divisor)
