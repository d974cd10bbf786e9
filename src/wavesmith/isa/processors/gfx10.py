"""RDNA 1 and 2."""

from wavesmith.isa import data_paths
from wavesmith.isa.features import Feature
from wavesmith.isa.processors.processor import Processor, Resources, generic

_SHARED = frozenset({
    Feature.ALL_SGPRS_ALLOCATED,
    Feature.MEMORY_ORDERING,
    Feature.TWO_SCALAR_SOURCES,
    Feature.SELECTED_RANGE_CHECKS,
    Feature.FULL_BUFFER_FORMATS,
    Feature.SWIZZLED_WORDS,
    Feature.IEEE_MODE,
    Feature.WORKGROUP_PROCESSORS,
    Feature.SHARED_VGPRS,
    Feature.HALF_WAVE_PERMUTES,
    Feature.SEPARATE_STORE_COUNTER,
    Feature.SDWA,
    Feature.FLUSHING_DOT_PRODUCTS,
    Feature.EXPORTS,
    Feature.STRICT_CLAUSES,
    Feature.DEVICE_LEVEL_BIT,
    Feature.DENORMAL_MODE_HAZARD,
    Feature.SPACED_SCALAR_CONTROL,
    Feature.UNGUARDED_SECOND_HALF,
    Feature.FETCHES_PAST_END,
})  # fmt: skip
_ERRATA = {
    Feature.SCALAR_OVERWRITE_HAZARDS,
    Feature.LDS_BRANCH_HAZARD,
    Feature.PERMLANE_HAZARD,
    Feature.LISTED_ADDRESS_FAULTS,
    Feature.BRANCH_OFFSET_FAULT,
    Feature.PREFETCH_FAULT,
    Feature.FLAT_OFFSET_FAULTS,
    Feature.MISALIGNED_LDS_FAULT,
}
_RDNA1 = _SHARED | _ERRATA | {Feature.SCALAR_CLAUSE_REPLAY, Feature.MIXED_CLAUSES, Feature.XNACK}
_RDNA2 = _SHARED | {Feature.CYCLE_REGISTER, Feature.HOLD_COUNTER, Feature.SCRATCH_WITHOUT_ADDRESS}
_RDNA1_RESOURCES = Resources(1024, 8, 8, 20, 128 << 10, data_paths.RDNA1)
_RDNA2_RESOURCES = Resources(1024, 16, 8, 16, 128 << 10, data_paths.RDNA1)

_GFX1010 = Processor("gfx1010", 0x33, "RDNA 1 (RX 5700)", "gfx10", "gfx1010", (32, 64), _RDNA1, _RDNA1_RESOURCES)
_GFX1011 = _GFX1010.like("gfx1011", 0x34, "RDNA 1 (Pro V520)", own_opcodes=True)  # it adds the dot products
_GFX101X = (_GFX1010, _GFX1011, _GFX1011.like("gfx1012", 0x35, "RDNA 1 (RX 5500)"))
_GFX1030 = Processor("gfx1030", 0x36, "RDNA 2 (RX 6800)", "gfx10", "gfx1030", (32, 64), _RDNA2, _RDNA2_RESOURCES)
_GFX103X = (
    _GFX1030,
    _GFX1030.like("gfx1031", 0x37, "RDNA 2 (RX 6700)"),
    _GFX1030.like("gfx1032", 0x38, "RDNA 2 (RX 6600)"),
    _GFX1030.like("gfx1033", 0x39, "RDNA 2 (Van Gogh)"),
    _GFX1030.like("gfx1034", 0x3E, "RDNA 2 (RX 6500)"),
    _GFX1030.like("gfx1035", 0x3D, "RDNA 2 (Radeon 680M)"),
    _GFX1030.like("gfx1036", 0x45, "RDNA 2 (Ryzen 7000)"),
)

PROCESSORS = (
    *_GFX101X,
    generic("gfx10-1-generic", 0x52, *_GFX101X),
    *_GFX103X,
    generic("gfx10-3-generic", 0x53, *_GFX103X),
)
