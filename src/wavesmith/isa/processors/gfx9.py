"""Vega and CDNA."""

from wavesmith.isa import data_paths, wait_states
from wavesmith.isa.features import Feature
from wavesmith.isa.processors.processor import Processor, Resources, generic

_VEGA = frozenset({
    Feature.IEEE_MODE,
    Feature.JOINT_COUNTERS,
    Feature.INDEX_MODE,
    Feature.SDWA,
    Feature.ZEROED_HIGH_HALVES,
    Feature.SOFTWARE_WAIT_STATES,
    Feature.XNACK,
})  # fmt: skip
_CDNA2 = _VEGA | {
    Feature.ACCUMULATOR_REGISTERS,
    Feature.UNIFIED_VECTOR_FILE,
    Feature.PACKED_WORKITEM_IDS,
    Feature.ALIGNED_VECTOR_TUPLES,
    Feature.KERNARG_PRELOAD,
    Feature.COMPUTE_ONLY,
    Feature.ROW_BROADCASTS,
    Feature.FLUSHING_DOT_PRODUCTS,
    Feature.SRAMECC,
}
_CDNA3 = _CDNA2 | {
    Feature.ARCHITECTED_FLAT_SCRATCH,
    Feature.CHIPLET_REGISTERS,
    Feature.SEPARATE_XDL,
    Feature.MFMA_DENORMALS,
    Feature.MATRIX_SATURATION,
    Feature.FORWARDING_HAZARDS,
    Feature.FP8_THROUGH_SDWA,
}
_CDNA4 = _CDNA3 | {Feature.SLOWER_MATRIX_RESULTS, Feature.LANE_SWAPS, Feature.SCALED_CONVERSIONS}
_RESOURCES = Resources(512, 8, 8, 8, 64 << 10, data_paths.VEGA)

_GFX900 = Processor(
    "gfx900",
    0x2C,
    "Vega 10 (MI25)",
    "gfx9",
    "gfx900",
    (64,),
    _VEGA,
    Resources(256, 4, 4, 10, 64 << 10, data_paths.VEGA),
    wait_states=wait_states.VEGA,
)
_GFX90C = _GFX900.like("gfx90c", 0x32, "Vega (Ryzen 4000 and 5000)")
_GFX906 = _GFX900.like("gfx906", 0x2F, "Vega 20 (MI50)", plus={Feature.SRAMECC}, own_opcodes=True)
_GFX908 = _GFX906.like(
    "gfx908",
    0x30,
    "CDNA (MI100)",
    plus={
        Feature.ACCUMULATOR_REGISTERS,
        Feature.MFMA_DENORMALS,
        Feature.FLUSHING_ATOMIC_ADD,
        Feature.ACCUMULATOR_MOVE_HAZARDS,
    },
    own_opcodes=True,
    wait_states=wait_states.CDNA1,
)
_GFX90A = Processor(
    "gfx90a",
    0x3F,
    "CDNA 2 (MI200)",
    "gfx9",
    "gfx90a",
    (64,),
    _CDNA2 | {Feature.FLUSHING_ATOMIC_ADD},
    _RESOURCES,
    wait_states=wait_states.CDNA2,
)
_GFX942 = Processor(
    "gfx942",
    0x4C,
    "CDNA 3 (MI300)",
    "gfx9",
    "gfx942",
    (64,),
    _CDNA3 | {Feature.FAULTY_PLAIN_FP8_CONVERSION, Feature.FP8_FNUZ},
    _RESOURCES._replace(data_paths=data_paths.CDNA3),
    aliases=(("gfx940", 0x40), ("gfx941", 0x4B)),
    wait_states=wait_states.CDNA3,
)
_GFX950 = Processor(
    "gfx950",
    0x4F,
    "CDNA 4 (MI350)",
    "gfx9",
    "gfx950",
    (64,),
    _CDNA4,
    _RESOURCES._replace(lds=160 << 10, data_paths=data_paths.CDNA4),
    wait_states=wait_states.CDNA4,
)

_GFX9 = generic("gfx9-generic", 0x51, _GFX900, _GFX906, _GFX90C, own_opcodes=True)
_GFX9_4 = generic("gfx9-4-generic", 0x5F, _GFX942, _GFX950, own_opcodes=True)
# Its members read the same bytes as different numbers, so it has no fp8 at all.
_GFX9_4 = _GFX9_4._replace(features=_GFX9_4.features - {Feature.FP8_THROUGH_SDWA, Feature.FAULTY_PLAIN_FP8_CONVERSION})

PROCESSORS = (_GFX900, _GFX906, _GFX908, _GFX90A, _GFX90C, _GFX942, _GFX950, _GFX9, _GFX9_4)
