"""The 64 bytes that tell the hardware how to start a kernel, from "Kernel Descriptor" in LLVM's AMDGPUUsage."""

from functools import cache

from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.schema import Field
from wavesmith.isa.processors import Processor
from wavesmith.isa.targets import Target
from wavesmith.records import Record

SIZE, ENTRY_OFFSET = 64, 16
_RSRC3, _RSRC1, _RSRC2, _PROPERTIES = 8 * 44, 8 * 48, 8 * 52, 8 * 56
ENTRY = Field(8 * ENTRY_OFFSET, 8 * ENTRY_OFFSET + 63)
VGPR_BLOCKS, SGPR_BLOCKS = Field(_RSRC1, _RSRC1 + 5), Field(_RSRC1 + 6, _RSRC1 + 9)
ACCUM_BLOCKS = Field(_RSRC3, _RSRC3 + 5)
SGPR_GRANULE, ACCUM_GRANULE = 8, 4


class Setting(Record):
    """A field that the directive `.amdhsa_NAME` sets as it is."""

    name: str
    low: int
    width: int = 1
    default: int = 0
    feature: Feature | None = None
    unless: Feature | None = None
    user_sgprs: int = 0  # that each unit of its value takes

    @property
    def field(self) -> Field:
        return _field(self.low, self.low + self.width - 1)


_field = cache(Field)


_EXCEPTIONS = ("fp_ieee_invalid_op", "fp_denorm_src", "fp_ieee_div_zero", "fp_ieee_overflow", "fp_ieee_underflow")
_ARCHITECTED = Feature.ARCHITECTED_FLAT_SCRATCH
SETTINGS = (
    Setting("group_segment_fixed_size", 0, 32),
    Setting("private_segment_fixed_size", 32, 32),
    Setting("kernarg_size", 64, 32),
    Setting("user_sgpr_count", _RSRC2 + 1, 5, unless=Feature.MORE_USER_SGPRS),
    Setting("user_sgpr_count", _RSRC2 + 1, 6, feature=Feature.MORE_USER_SGPRS),
    Setting("user_sgpr_private_segment_buffer", _PROPERTIES, unless=_ARCHITECTED, user_sgprs=4),
    Setting("user_sgpr_dispatch_ptr", _PROPERTIES + 1, user_sgprs=2),
    Setting("user_sgpr_queue_ptr", _PROPERTIES + 2, user_sgprs=2),
    Setting("user_sgpr_kernarg_segment_ptr", _PROPERTIES + 3, user_sgprs=2),
    Setting("user_sgpr_dispatch_id", _PROPERTIES + 4, user_sgprs=2),
    Setting("user_sgpr_flat_scratch_init", _PROPERTIES + 5, unless=_ARCHITECTED, user_sgprs=2),
    Setting("user_sgpr_kernarg_preload_length", _PROPERTIES + 16, 7, feature=Feature.KERNARG_PRELOAD, user_sgprs=1),
    Setting("user_sgpr_kernarg_preload_offset", _PROPERTIES + 23, 9, feature=Feature.KERNARG_PRELOAD),
    Setting("user_sgpr_private_segment_size", _PROPERTIES + 6, user_sgprs=1),
    Setting("wavefront_size32", _PROPERTIES + 10, default=1, feature=Feature.ALL_SGPRS_ALLOCATED),
    Setting("uses_dynamic_stack", _PROPERTIES + 11),
    Setting("enable_private_segment", _RSRC2, feature=_ARCHITECTED),
    Setting("system_sgpr_private_segment_wavefront_offset", _RSRC2, unless=_ARCHITECTED),
    Setting("system_sgpr_workgroup_id_x", _RSRC2 + 7, default=1),
    Setting("system_sgpr_workgroup_id_y", _RSRC2 + 8),
    Setting("system_sgpr_workgroup_id_z", _RSRC2 + 9),
    Setting("system_sgpr_workgroup_info", _RSRC2 + 10),
    Setting("system_vgpr_workitem_id", _RSRC2 + 11, 2),
    Setting("named_barrier_count", _RSRC3 + 14, 3, feature=Feature.NAMED_BARRIERS),
    Setting("float_round_mode_32", _RSRC1 + 12, 2),
    Setting("float_round_mode_16_64", _RSRC1 + 14, 2),
    Setting("float_denorm_mode_32", _RSRC1 + 16, 2),
    Setting("float_denorm_mode_16_64", _RSRC1 + 18, 2, default=3),
    Setting("dx10_clamp", _RSRC1 + 21, default=1, feature=Feature.IEEE_MODE),
    Setting("ieee_mode", _RSRC1 + 23, default=1, feature=Feature.IEEE_MODE),
    Setting("fp16_overflow", _RSRC1 + 26),
    Setting("tg_split", _RSRC3 + 16, feature=Feature.UNIFIED_VECTOR_FILE),
    Setting("workgroup_processor_mode", _RSRC1 + 29, default=1, feature=Feature.WORKGROUP_PROCESSORS),
    Setting("memory_ordered", _RSRC1 + 30, default=1, feature=Feature.MEMORY_ORDERING),
    Setting("forward_progress", _RSRC1 + 31, default=1, feature=Feature.MEMORY_ORDERING),
    Setting("shared_vgpr_count", _RSRC3, 4, feature=Feature.SHARED_VGPRS),
    Setting("inst_pref_size", _RSRC3 + 4, 6, feature=Feature.SHORT_PREFETCH),
    Setting("inst_pref_size", _RSRC3 + 4, 8, feature=Feature.LONG_PREFETCH),
    Setting("round_robin_scheduling", _RSRC1 + 21, feature=Feature.ROUND_ROBIN_SCHEDULING),
    *(
        Setting(f"exception_{name}", _RSRC2 + 24 + index)
        for index, name in enumerate((*_EXCEPTIONS, "fp_ieee_inexact", "int_div_zero"))
    ),
)


@cache
def settings_of(processor: Processor) -> dict[str, Setting]:
    features = {None, *processor.features}
    return {one.name: one for one in SETTINGS if one.feature in features and one.unless not in processor.features}


def vgpr_granule(target: Target) -> int:
    return target.processor.resources.descriptor_granule * target.processor.wave_sizes[0] // target.wave


def extra_sgprs(target: Target, vcc: int, flat_scratch: int, xnack: int) -> int:
    """Those that an allocation holds beyond the numbered ones."""
    if target.has(Feature.ALL_SGPRS_ALLOCATED):
        return 2 if vcc else 0
    if flat_scratch or target.has(Feature.ARCHITECTED_FLAT_SCRATCH):
        return 6
    return 4 if xnack else 2 if vcc else 0


class Descriptor:
    def __init__(self, bits: int, target: Target) -> None:
        self.bits = bits
        self._settings = settings_of(target.processor)
        wave = 32 if self["wavefront_size32"] or 64 not in target.processor.wave_sizes else 64
        self.target = target._replace(wave=wave)

    def __getitem__(self, name: str) -> int:
        """A setting, which is 0 where the target lacks it."""
        return self._settings[name].field.get(self.bits) if name in self._settings else 0

    @property
    def vector_registers(self) -> int:
        """VGPRs and AGPRs together or, where each have a file of their own, so many of each."""
        return (VGPR_BLOCKS.get(self.bits) + 1) * vgpr_granule(self.target)

    @property
    def accum_offset(self) -> int | None:
        """The VGPR that is a0."""
        is_unified = self.target.has(Feature.UNIFIED_VECTOR_FILE)
        return (ACCUM_BLOCKS.get(self.bits) + 1) * ACCUM_GRANULE if is_unified else None

    @property
    def vgprs(self) -> int:
        return self.accum_offset or self.vector_registers

    @property
    def agprs(self) -> int | None:
        """None where the target has no such registers."""
        if not self.target.has(Feature.ACCUMULATOR_REGISTERS):
            return None
        return max(self.vector_registers - (self.accum_offset or 0), 0)

    @property
    def sgprs(self) -> int | None:
        """With VCC and the like. None where every wave has them all."""
        is_counted = not self.target.has(Feature.ALL_SGPRS_ALLOCATED)
        return (SGPR_BLOCKS.get(self.bits) + 1) * SGPR_GRANULE if is_counted else None

    @property
    def allocated_sgprs(self) -> int | None:
        """The hardware allocates in larger units than the descriptor counts in."""
        counted, granule = self.sgprs, self.target.processor.resources.sgpr_granule
        return None if counted is None else counted + -counted % granule
