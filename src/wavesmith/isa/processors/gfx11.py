"""RDNA 3 and 3.5, and gfx1170, which has their formats and RDNA 4's matrices and floats."""

from wavesmith.isa import data_paths
from wavesmith.isa.features import Feature
from wavesmith.isa.processors.processor import Processor, Resources, generic

SINCE_GFX11 = frozenset({
    Feature.ARCHITECTED_FLAT_SCRATCH,
    Feature.ALL_SGPRS_ALLOCATED,
    Feature.MEMORY_ORDERING,
    Feature.TWO_SCALAR_SOURCES,
    Feature.WMMA_HAZARDS,
    Feature.PERMLANE_HAZARD,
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
    Feature.SGPR_INIT_FAULT,
    Feature.STRICT_CLAUSES,
    Feature.IMAGE_CLAUSES,
    Feature.SHORT_CLAUSES,
    Feature.LDS_DIRECT_HAZARDS,
    Feature.EXPORTS,
}
LARGE_REGISTER_FILE = Resources(1536, 24, 8, 16, 128 << 10, data_paths.RDNA1)
_SMALL_REGISTER_FILE = Resources(1024, 16, 8, 16, 128 << 10, data_paths.RDNA1)

_GFX1100 = Processor("gfx1100", 0x41, "RDNA 3 (RX 7900)", "gfx11", "gfx1100", (32, 64), _RDNA3, LARGE_REGISTER_FILE)
_GFX1102 = _GFX1100.like("gfx1102", 0x47, "RDNA 3 (RX 7600)", resources=_SMALL_REGISTER_FILE)
_GFX1103 = _GFX1102.like("gfx1103", 0x44, "RDNA 3 (Radeon 780M)", minus=[Feature.SGPR_INIT_FAULT])
_GFX1150 = _GFX1103.like(
    "gfx1150",
    0x43,
    "RDNA 3.5 (Radeon 890M)",
    plus=[Feature.EXPORT_PRIORITY_FAULT, Feature.POINT_SAMPLE_SHORTCUT],
    minus=[Feature.TRANS_USE_HAZARD, Feature.MAD_FORWARDING_FAULT],
    own_opcodes=True,  # scalar floats, and a scalar src1 with DPP
)
_GPUS = (
    _GFX1100,
    _GFX1100.like("gfx1101", 0x46, "RDNA 3 (RX 7800)", minus=[Feature.SGPR_INIT_FAULT]),
    _GFX1102,
    _GFX1103,
    _GFX1150,
    _GFX1150.like("gfx1151", 0x4A, "RDNA 3.5 (Radeon 8060S)", resources=LARGE_REGISTER_FILE),
    _GFX1150.like("gfx1152", 0x55, "RDNA 3.5 (Radeon 860M)"),
    _GFX1150.like("gfx1153", 0x58, "RDNA 3.5", minus=[Feature.POINT_SAMPLE_SHORTCUT]),
)
_GFX1170 = _GFX1150.like(
    "gfx1170",
    0x5D,
    "RDNA 4m",
    plus={Feature.FP8_THROUGH_BYTE_SEL, Feature.DUAL_MOVES_APART, Feature.POSSIBLE_SPARSE_INDEX_HAZARD},
    minus={
        Feature.IEEE_MODE,
        Feature.REPLICATED_MATRICES,
        Feature.DUAL_PARITY_HAZARD,
        Feature.EXPORT_PRIORITY_FAULT,
        Feature.POINT_SAMPLE_SHORTCUT,
    },
    own_opcodes=True,
)

PROCESSORS = (
    *_GPUS,
    _GFX1170,
    generic("gfx11-generic", 0x54, _GFX1103, *(one for one in _GPUS if one is not _GFX1103)),
)
