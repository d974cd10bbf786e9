"""Vega and CDNA."""

from wavesmith.isa.features import Feature
from wavesmith.isa.processors.processor import Processor, Resources

_CDNA2 = frozenset({
    Feature.ACCUMULATOR_REGISTERS,
    Feature.PACKED_WORKITEM_IDS,
    Feature.ALIGNED_VECTOR_TUPLES,
    Feature.KERNARG_PRELOAD,
    Feature.IEEE_MODE,
    Feature.JOINT_COUNTERS,
    Feature.INDEX_MODE,
    Feature.SDWA,
    Feature.ZEROED_HIGH_HALVES,
    Feature.FLUSHING_DOT_PRODUCTS,
    Feature.SOFTWARE_WAIT_STATES,
    Feature.XNACK,
    Feature.SRAMECC,
})  # fmt: skip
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
_RESOURCES = Resources(512, 8, 8, 8, 64 << 10)

_GFX90A = Processor(
    "gfx90a", 0x3F, "CDNA 2 (MI200)", "gfx9", "gfx90a", (64,), _CDNA2 | {Feature.FLUSHING_ATOMIC_ADD}, _RESOURCES
)
_GFX942 = Processor(
    "gfx942",
    0x4C,
    "CDNA 3 (MI300)",
    "gfx9",
    "gfx942",
    (64,),
    _CDNA3 | {Feature.FAULTY_PLAIN_FP8_CONVERSION, Feature.FP8_FNUZ},
    _RESOURCES,
    aliases=(("gfx940", 0x40), ("gfx941", 0x4B)),
)
_GFX950 = Processor(
    "gfx950", 0x4F, "CDNA 4 (MI350)", "gfx9", "gfx950", (64,), _CDNA4, _RESOURCES._replace(lds=160 << 10)
)

PROCESSORS = (_GFX90A, _GFX942, _GFX950)
