"""RDNA 3 and 3.5."""

from wavesmith.isa.features import Feature
from wavesmith.isa.processors.processor import Processor, Resources

SINCE_GFX11 = frozenset({
    Feature.ARCHITECTED_FLAT_SCRATCH,
    Feature.ALL_SGPRS_ALLOCATED,
    Feature.MEMORY_ORDERING,
    Feature.TWO_SCALAR_SOURCES,
    Feature.WMMA_HAZARDS,
    Feature.HALF_REGISTERS,
    Feature.SPREAD_PACKED_CONSTANTS,
    Feature.VGPR_DEALLOCATION,
    Feature.PACKED_WORKITEM_IDS,
})  # fmt: skip
_RDNA3 = SINCE_GFX11 | {
    Feature.SELECTED_RANGE_CHECKS,
    Feature.IEEE_MODE,
    Feature.WORKGROUP_PROCESSORS,
    Feature.SHARED_VGPRS,
    Feature.HALF_WAVE_PERMUTES,
    Feature.SHORT_PREFETCH,
    Feature.SEPARATE_STORE_COUNTER,
    Feature.TRANS_USE_HAZARD,
    Feature.REPLICATED_MATRICES,
    Feature.WAVE64_FORWARDING_HAZARDS,
    Feature.DUAL_PARITY_HAZARD,
    Feature.MAD_FORWARDING_FAULT,
    Feature.STRICT_CLAUSES,
    Feature.SHORT_CLAUSES,
    Feature.LDS_DIRECT_HAZARDS,
}
LARGE_REGISTER_FILE = Resources(1536, 24, 8, 16, 128 << 10)

_GFX1100 = Processor("gfx1100", 0x41, "RDNA 3 (RX 7900)", "gfx11", "gfx1100", (32, 64), _RDNA3, LARGE_REGISTER_FILE)

PROCESSORS = (_GFX1100,)
