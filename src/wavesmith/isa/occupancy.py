"""How many waves of a kernel one SIMD can hold, by the method behind the `; Occupancy` comment of LLVM 22."""

from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.features import Feature
from wavesmith.records import Record

LARGEST_WORKGROUP = 1024
_SGPR_POOL = 800
_SIMDS, _BARRIERS = 4, 16  # of a compute unit


class Demand(Record):
    vgprs: int  # as `Descriptor.vector_registers` counts them
    sgprs: int | None  # with VCC and the like. None where every wave has them all
    lds: int


def wave_limits(descriptor: Descriptor, demand: Demand, workgroup_sizes: tuple[int, int]) -> dict[str, int]:
    """The waves that each resource allows, for the best of the workgroup sizes from the first to the second."""
    target = descriptor.target
    granules, granule = _vector_file(descriptor)
    limits = {
        "hardware": target.processor.resources.waves,
        "vgprs": max(granules // _ceiling(demand.vgprs, granule), 1),
    }
    if demand.sgprs:
        limits["sgprs"] = _SGPR_POOL // demand.sgprs
    smallest, largest = (_ceiling(size, target.wave) for size in workgroup_sizes)
    limits["workgroup size"] = _by_workgroups(descriptor, smallest, largest, 0)
    limits["lds"] = _by_workgroups(descriptor, smallest, largest, demand.lds)
    return limits


def demand_for(descriptor: Descriptor, now: Demand, workgroup_sizes: tuple[int, int], waves: int) -> Demand | None:
    """The most of each resource, up to what it takes now, that allows so many waves. None if nothing does."""
    limits, resources = wave_limits(descriptor, now, workgroup_sizes), descriptor.target.processor.resources
    if min(limits["hardware"], limits["workgroup size"]) < waves:
        return None
    granules, granule = _vector_file(descriptor)
    smallest, largest = (_ceiling(size, descriptor.target.wave) for size in workgroup_sizes)
    # More workgroups can mean fewer waves, so each share of the LDS is tried in turn.
    shares = (min(resources.lds // groups, now.lds) for groups in range(1, resources.waves * _SIMDS + 1))
    return Demand(
        min(granules // waves * granule, now.vgprs),
        now.sgprs and min(_SGPR_POOL // waves, now.sgprs),
        next((lds for lds in shares if _by_workgroups(descriptor, smallest, largest, lds) >= waves), 0),
    )


def _vector_file(descriptor: Descriptor) -> tuple[int, int]:
    """How many granules a SIMD has, and the registers in each."""
    target = descriptor.target
    resources, scale = target.processor.resources, target.wave // target.processor.wave_sizes[0]
    return resources.vgpr_pool // resources.vgpr_granule, resources.vgpr_granule // scale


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
