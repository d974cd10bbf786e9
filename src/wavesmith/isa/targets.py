"""The supported GPUs, and the settings that a file can fix for one."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.errors import Error, UnsupportedTargetError, quoted, suggestion
from wavesmith.isa.features import Feature


class Resources(NamedTuple):
    """What the waves on a compute unit share. VGPRs are counted in the default wave size."""

    vgpr_pool: int  # of one SIMD
    vgpr_granule: int  # in which the hardware allocates
    descriptor_granule: int  # in which the descriptor counts
    waves: int  # the most on one SIMD
    lds: int  # bytes
    sgpr_granule: int = 16  # in which the hardware allocates, where a wave does not get them all


class Processor(NamedTuple):
    name: str
    title: str
    elf_machines: dict[str, int]  # each name it goes by, with the value of EF_AMDGPU_MACH
    layout: str  # names the instruction formats and operand codes, see `layouts`
    wave_sizes: tuple[int, ...]  # the default comes first
    features: frozenset[Feature]
    resources: Resources
    table: str = ""  # the processor whose opcodes it has, if not its own

    @property
    def label(self) -> str:
        return self.name + " (partial)" * (Feature.CONVERSIONS_ONLY in self.features)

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

    @property
    def version(self) -> tuple[int, int, int]:
        """Major, minor and stepping, for the predefined symbols."""
        return int(self.name[3:-2]), int(self.name[-2], 16), int(self.name[-1], 16)

    @property
    def id(self) -> str:
        settings = {"sramecc": self.sramecc, "xnack": self.xnack}
        return self.name + "".join(f":{name}{'+' if on else '-'}" for name, on in settings.items() if on is not None)

    @property
    def may_replay(self) -> bool:
        """Whether a page fault can make a memory instruction run again."""
        return self.has(Feature.XNACK) and self.xnack is not False

    @property
    def may_have_ecc(self) -> bool:
        """Whether a load of half a VGPR may write all of it."""
        return self.has(Feature.SRAMECC) and self.sramecc is not False

    @property
    def caveat(self) -> str | None:
        partial = f"{self.name} is a partial target: wavesmith knows its fp8 conversions only"
        return partial if self.has(Feature.CONVERSIONS_ONLY) else None

    def in_wave(self, wave: int | None) -> Target:
        if wave is not None and wave not in self.processor.wave_sizes:
            raise Error(f"{self.name} has no wave{wave}")
        return self._replace(wave=wave or self.wave)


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

_SINCE_GFX11 = frozenset({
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
_SINCE_GFX12 = _SINCE_GFX11 | {
    Feature.LONG_PREFETCH,
    Feature.ROUND_ROBIN_SCHEDULING,
    Feature.WORKGROUP_IDS_IN_TTMPS,
    Feature.DUAL_SHARES_SOURCES,
    Feature.SPLIT_COUNTERS,
    Feature.UNORDERED_LOAD_WRITES,
    Feature.HALF_LOADS,
    Feature.EXPERT_SCHEDULING,
    Feature.LATE_WAVE_STATE,
    Feature.FP8_THROUGH_BYTE_SEL,
}
_RDNA3 = _SINCE_GFX11 | {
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
_RDNA4 = _SINCE_GFX12 | {
    Feature.SELECTED_RANGE_CHECKS,
    Feature.WORKGROUP_PROCESSORS,
    Feature.LDS_DIRECT_HAZARDS,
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
_GFX1250 = _SINCE_GFX12 | {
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

_CDNA, _RDNA = Resources(512, 8, 8, 8, 64 << 10), Resources(1536, 24, 8, 16, 128 << 10)

PROCESSORS = (
    Processor(
        "gfx90a", "CDNA 2 (MI200)", {"gfx90a": 0x3F}, "gfx9", (64,), _CDNA2 | {Feature.FLUSHING_ATOMIC_ADD}, _CDNA
    ),
    Processor(
        "gfx942",
        "CDNA 3 (MI300)",
        {"gfx942": 0x4C, "gfx940": 0x40, "gfx941": 0x4B},
        "gfx9",
        (64,),
        _CDNA3 | {Feature.FAULTY_PLAIN_FP8_CONVERSION, Feature.FP8_FNUZ},
        _CDNA,
    ),
    Processor("gfx950", "CDNA 4 (MI350)", {"gfx950": 0x4F}, "gfx9", (64,), _CDNA4, _CDNA._replace(lds=160 << 10)),
    Processor("gfx1100", "RDNA 3 (RX 7900)", {"gfx1100": 0x41}, "gfx11", (32, 64), _RDNA3, _RDNA),
    Processor("gfx1170", "RDNA", {"gfx1170": 0x5D}, "gfx12", (32, 64), _PARTIAL, _RDNA),
    Processor("gfx1200", "RDNA 4 (RX 9060)", {"gfx1200": 0x48}, "gfx12", (32, 64), _RDNA4, _RDNA),
    Processor("gfx1201", "RDNA 4 (RX 9070)", {"gfx1201": 0x4E}, "gfx12", (32, 64), _RDNA4, _RDNA, "gfx1200"),
    Processor(
        "gfx1250", "Instinct", {"gfx1250": 0x49}, "gfx12", (32,), _GFX1250, Resources(1024, 16, 16, 16, 320 << 10)
    ),
    Processor("gfx1310", "RDNA", {"gfx1310": 0x50}, "gfx12", (32, 64), _PARTIAL, _RDNA),
)

# The GPUs that wavesmith can only name, by the EF_AMDGPU_MACH that llvm-mc 22 writes for them.
_OTHER_MACHINES = {
    0x20: "gfx600", 0x21: "gfx601", 0x22: "gfx700", 0x23: "gfx701", 0x24: "gfx702",
    0x25: "gfx703", 0x26: "gfx704", 0x28: "gfx801", 0x29: "gfx802", 0x2A: "gfx803",
    0x2B: "gfx810", 0x2C: "gfx900", 0x2D: "gfx902", 0x2E: "gfx904", 0x2F: "gfx906",
    0x30: "gfx908", 0x31: "gfx909", 0x32: "gfx90c", 0x33: "gfx1010", 0x34: "gfx1011",
    0x35: "gfx1012", 0x36: "gfx1030", 0x37: "gfx1031", 0x38: "gfx1032", 0x39: "gfx1033",
    0x3A: "gfx602", 0x3B: "gfx705", 0x3C: "gfx805", 0x3D: "gfx1035", 0x3E: "gfx1034",
    0x42: "gfx1013", 0x43: "gfx1150", 0x44: "gfx1103", 0x45: "gfx1036", 0x46: "gfx1101",
    0x47: "gfx1102", 0x4A: "gfx1151", 0x51: "gfx9-generic", 0x52: "gfx10-1-generic", 0x53: "gfx10-3-generic",
    0x54: "gfx11-generic", 0x55: "gfx1152", 0x58: "gfx1153", 0x59: "gfx12-generic", 0x5A: "gfx1251",
    0x5F: "gfx9-4-generic",
}  # fmt: skip
GPU_NAMES = _OTHER_MACHINES | {number: name for one in PROCESSORS for name, number in one.elf_machines.items()}
# The supported processors on which code for a generic target runs.
GENERIC_TARGETS = {
    "gfx9-4-generic": ("gfx942", "gfx950"),
    "gfx11-generic": ("gfx1100",),
    "gfx12-generic": ("gfx1200", "gfx1201"),
}


def target_named(text: str) -> Target:
    """From a processor's name or a target id, with or without its triple: `amdgcn-amd-amdhsa--gfx942:xnack-`."""
    triple_and_name, *settings = text.strip().lower().split(":")
    name = triple_and_name[max(triple_and_name.find("gfx"), 0) :]
    names = {name: processor for processor in PROCESSORS for name in processor.elf_machines}
    if name not in names:
        hint = suggestion(name, names, 0.75) or f"; the targets are {', '.join(one.label for one in PROCESSORS)}"
        raise UnsupportedTargetError(f"unknown or unsupported target {quoted(name)}{hint}")
    target = Target(name, names[name], names[name].wave_sizes[0])
    for setting in settings:
        if setting in ("xnack+", "xnack-") and target.has(Feature.XNACK):
            target = target._replace(xnack=setting.endswith("+"))
        elif setting in ("sramecc+", "sramecc-") and target.has(Feature.SRAMECC):
            target = target._replace(sramecc=setting.endswith("+"))
        else:
            raise Error(f"{name} has no setting {quoted(setting)}")
    return target
