"""RDNA 4, and what follows it."""

from wavesmith.isa import data_paths
from wavesmith.isa.features import Feature
from wavesmith.isa.processors.gfx11 import LARGE_REGISTER_FILE, SINCE_GFX11
from wavesmith.isa.processors.processor import Processor, Resources, generic

_SINCE_GFX12 = SINCE_GFX11 | {
    Feature.LONG_PREFETCH,
    Feature.ROUND_ROBIN_SCHEDULING,
    Feature.WORKGROUP_IDS_IN_TTMPS,
    Feature.DUAL_SHARES_SOURCES,
    Feature.DUAL_MOVES_APART,
    Feature.SPARSE_INDEX_HAZARD,
    Feature.SPLIT_COUNTERS,
    Feature.UNORDERED_LOAD_WRITES,
    Feature.HALF_LOADS,
    Feature.EXPERT_SCHEDULING,
    Feature.LATE_WAVE_STATE,
    Feature.FP8_THROUGH_BYTE_SEL,
}
_RDNA4 = _SINCE_GFX12 | {
    Feature.SELECTED_RANGE_CHECKS,
    Feature.WORKGROUP_PROCESSORS,
    Feature.LDS_DIRECT_HAZARDS,
    Feature.EXPORTS,
    Feature.SGPR_READ_HAZARD,
    Feature.SHORT_CLAUSES,
}
_PARTIAL = frozenset(
    {
        Feature.ARCHITECTED_FLAT_SCRATCH,
        Feature.ALL_SGPRS_ALLOCATED,
        Feature.TWO_SCALAR_SOURCES,
        Feature.FP8_THROUGH_BYTE_SEL,
        Feature.CONVERSIONS_ONLY,
    }
)
_CDNA5 = _SINCE_GFX12 | {
    Feature.ALIGNED_VECTOR_TUPLES,
    Feature.KERNARG_PRELOAD,
    Feature.MORE_USER_SGPRS,
    Feature.NAMED_BARRIERS,
    Feature.WIDE_LITERALS,
    Feature.CLUSTERS,
    Feature.WIDE_BUFFER_RESOURCES,
    Feature.SIGNED_LANE_OFFSETS,
    Feature.GLOBALLY_ADDRESSED_SCRATCH,
    Feature.VGPR_BANKS,
    Feature.SETREG_REPLACES_BANKS,
    Feature.COEXECUTION_HAZARDS,
    Feature.MATRIX_SATURATION,
    Feature.SCRATCH_BASE_HAZARD,
    Feature.IDLE_BEFORE_GETREG,
    Feature.ASYNC_BARRIER_HAZARD,
    Feature.REPLAY_COUNTER,
    Feature.ASYNC_COUNTERS,
    Feature.FP8_E5M3,
    Feature.BF16_IN_HIGH_HALF,
    Feature.SPREAD_PACKED_SCALARS,
    Feature.MIXED_CLAUSES,
    Feature.XNACK,
    Feature.SRAMECC,
}
_RDNA4_RESOURCES = LARGE_REGISTER_FILE._replace(data_paths=data_paths.RDNA4)

_GFX1200 = Processor("gfx1200", 0x48, "RDNA 4 (RX 9060)", "gfx12", "gfx1200", (32, 64), _RDNA4, _RDNA4_RESOURCES)
_GFX1201 = _GFX1200.like("gfx1201", 0x4E, "RDNA 4 (RX 9070)")
_GFX1250 = Processor(
    "gfx1250",
    0x49,
    "Instinct",
    "gfx12",
    "gfx1250",
    (32,),
    _CDNA5,
    Resources(1024, 16, 16, 16, 320 << 10, data_paths.CDNA5),
)

PROCESSORS = (
    _GFX1200,
    _GFX1201,
    generic("gfx12-generic", 0x59, _GFX1200, _GFX1201),
    _GFX1250,
    _GFX1250.like("gfx1251", 0x5A, "Instinct", [Feature.SLOW_WMMA], [Feature.SETREG_REPLACES_BANKS], own_opcodes=True),
    Processor("gfx1310", 0x50, "RDNA", "gfx12", "gfx1310", (32, 64), _PARTIAL, _RDNA4_RESOURCES),
)
