"""What the registers of a wave hold when its kernel starts. All others hold whatever an earlier wave left there.

From "Initial Kernel Execution State" in LLVM's AMDGPUUsage, and the ISA manuals' tables "CS SGPR Load". EXEC, which has
a bit for each work-item of the wave, and the scratch base where the hardware sets it up, need no setting.
"""

from collections.abc import Iterator
from enum import Enum
from functools import lru_cache

from wavesmith.isa import registers
from wavesmith.isa.descriptor import Descriptor, settings_of
from wavesmith.isa.features import Feature
from wavesmith.records import Record

# The bytes of a kernel that firmware skips where it has preloaded the arguments.
PRELOAD_PROLOGUE = 256


class Meaning(Enum):
    PRIVATE_SEGMENT_BUFFER = "the buffer resource of scratch"
    DISPATCH_POINTER = "the address of the dispatch packet"
    QUEUE_POINTER = "the address of the queue"
    KERNARG_POINTER = "the address of the arguments"
    DISPATCH_ID = "the dispatch id"
    FLAT_SCRATCH_INIT = "the base of flat scratch"
    PRIVATE_SEGMENT_SIZE = "the size of a work-item's scratch"
    PRELOADED_ARGUMENTS = "preloaded arguments"  # from the word that user_sgpr_kernarg_preload_offset gives
    # With CLUSTERS, in a launch that has them, these three count clusters.
    WORKGROUP_ID_X = "the workgroup id x"
    WORKGROUP_ID_Y = "the workgroup id y"
    WORKGROUP_ID_Z = "the workgroup id z"
    WORKGROUP_INFO = "the workgroup info"  # the number of waves in bits 0 to 5. Bit 31 marks the first wave
    SCRATCH_WAVE_OFFSET = "the wave's offset in scratch"
    WAVE_ID = "the wave's number in its workgroup"
    HAS_GRID_YZ = "whether the workgroup ids y and z are given"
    ID_IN_CLUSTER_X = "the workgroup's place in its cluster, in x"
    ID_IN_CLUSTER_Y = "the workgroup's place in its cluster, in y"
    ID_IN_CLUSTER_Z = "the workgroup's place in its cluster, in z"
    LAST_IN_CLUSTER_X = "the cluster's size in x, less one"
    LAST_IN_CLUSTER_Y = "the cluster's size in y, less one"
    LAST_IN_CLUSTER_Z = "the cluster's size in z, less one"
    LAST_IN_CLUSTER = "the number of workgroups in the cluster, less one"
    WORKITEM_ID_X = "the work-item id x"
    WORKITEM_ID_Y = "the work-item id y"
    WORKITEM_ID_Z = "the work-item id z"


class Preset(Record):
    """`width` bits from bit `low` of a register on. More than 32 go on in the next registers."""

    meaning: Meaning
    file: str  # "s", "ttmp" or "v"
    number: int
    width: int = 32
    low: int = 0

    @property
    def registers(self) -> int:
        return registers.span(self.file, self.number, (self.low + self.width + 31) // 32)


class Supply(Record):
    """With `.amdhsa_SETTING VALUE`, the wave would have this preset."""

    setting: str
    value: int
    preset: Preset


# In the order of their registers.
_USER_SGPRS = {
    "user_sgpr_private_segment_buffer": Meaning.PRIVATE_SEGMENT_BUFFER,
    "user_sgpr_dispatch_ptr": Meaning.DISPATCH_POINTER,
    "user_sgpr_queue_ptr": Meaning.QUEUE_POINTER,
    "user_sgpr_kernarg_segment_ptr": Meaning.KERNARG_POINTER,
    "user_sgpr_dispatch_id": Meaning.DISPATCH_ID,
    "user_sgpr_flat_scratch_init": Meaning.FLAT_SCRATCH_INIT,
    "user_sgpr_private_segment_size": Meaning.PRIVATE_SEGMENT_SIZE,
    "user_sgpr_kernarg_preload_length": Meaning.PRELOADED_ARGUMENTS,
}
_WORKGROUP_IDS = {
    "system_sgpr_workgroup_id_x": Meaning.WORKGROUP_ID_X,
    "system_sgpr_workgroup_id_y": Meaning.WORKGROUP_ID_Y,
    "system_sgpr_workgroup_id_z": Meaning.WORKGROUP_ID_Z,
}
_AFTER_THE_IDS = {
    "system_sgpr_workgroup_info": Meaning.WORKGROUP_INFO,
    "system_sgpr_private_segment_wavefront_offset": Meaning.SCRATCH_WAVE_OFFSET,
}
CLUSTER_FIELDS = (
    Meaning.ID_IN_CLUSTER_X, Meaning.ID_IN_CLUSTER_Y, Meaning.ID_IN_CLUSTER_Z,
    Meaning.LAST_IN_CLUSTER_X, Meaning.LAST_IN_CLUSTER_Y, Meaning.LAST_IN_CLUSTER_Z, Meaning.LAST_IN_CLUSTER,
)  # fmt: skip
_WORKITEM_IDS = (Meaning.WORKITEM_ID_X, Meaning.WORKITEM_ID_Y, Meaning.WORKITEM_ID_Z)


@lru_cache(16)
def presets(descriptor: Descriptor) -> tuple[Preset, ...]:
    """Several may share a register, whose other bits can then be taken as 0."""
    return (*_in_sgprs(descriptor), *_in_ttmps(descriptor), *_in_vgprs(descriptor))


def preset_registers(descriptor: Descriptor) -> int:
    mask = 0
    for preset in presets(descriptor):
        mask |= preset.registers
    return mask


def holders_of(descriptor: Descriptor, meaning: Meaning) -> int:
    """The registers that hold it, or 0 if the descriptor does not ask for it."""
    return next((preset.registers for preset in presets(descriptor) if preset.meaning is meaning), 0)


def supplies(descriptor: Descriptor, missing: int) -> list[Supply]:
    """The single changes of the descriptor that would set all of these registers, the likeliest first."""
    kernarg = "user_sgpr_kernarg_segment_ptr"
    changes = [(name, 1) for name in (kernarg, *_WORKGROUP_IDS, *_AFTER_THE_IDS)]
    changes += [("system_vgpr_workitem_id", 1), ("system_vgpr_workitem_id", 2)]
    settings, found = settings_of(descriptor.target.processor), []
    for name, value in changes:
        if name in settings and descriptor[name] < value:
            count = descriptor["user_sgpr_count"] + settings[name].user_sgprs
            changed = _with(_with(descriptor, name, value), "user_sgpr_count", count)
            if not missing & ~preset_registers(changed):
                found.append(Supply(name, value, next(one for one in presets(changed) if one.registers & missing)))
    return found


def _with(descriptor: Descriptor, name: str, value: int) -> Descriptor:
    field = settings_of(descriptor.target.processor)[name].field
    return Descriptor(descriptor.bits & ~field.mask | field.put(value) & field.mask, descriptor.target)


def _in_sgprs(descriptor: Descriptor) -> Iterator[Preset]:
    settings, number = settings_of(descriptor.target.processor), 0
    for name, meaning in _USER_SGPRS.items():
        if descriptor[name]:
            count = descriptor[name] * settings[name].user_sgprs
            yield Preset(meaning, "s", number, 32 * count)
            number += count
    # The count may be more than the enabled ones take. Old tools leave it at 0, and mean those.
    number = max(number, descriptor["user_sgpr_count"])
    has_ttmps = descriptor.target.has(Feature.WORKGROUP_IDS_IN_TTMPS)
    for name, meaning in (_AFTER_THE_IDS if has_ttmps else _WORKGROUP_IDS | _AFTER_THE_IDS).items():
        if descriptor[name]:
            yield Preset(meaning, "s", number)
            number += 1


def _in_ttmps(descriptor: Descriptor) -> Iterator[Preset]:
    if descriptor.target.has(Feature.CLUSTERS):
        yield from (Preset(meaning, "ttmp", 6, 4, 4 * index) for index, meaning in enumerate(CLUSTER_FIELDS))
    if descriptor.target.has(Feature.WORKGROUP_IDS_IN_TTMPS):
        yield Preset(Meaning.WORKGROUP_ID_X, "ttmp", 9)
        yield Preset(Meaning.WAVE_ID, "ttmp", 8, 5, 25)
        if descriptor["system_sgpr_workgroup_id_y"] or descriptor["system_sgpr_workgroup_id_z"]:
            yield Preset(Meaning.HAS_GRID_YZ, "ttmp", 8, 1, 30)
            yield Preset(Meaning.WORKGROUP_ID_Y, "ttmp", 7, 16)
        # LLVM takes all of ttmp7 for y unless the kernel asks for z.
        if descriptor["system_sgpr_workgroup_id_z"]:
            yield Preset(Meaning.WORKGROUP_ID_Z, "ttmp", 7, 16, 16)


def _in_vgprs(descriptor: Descriptor) -> Iterator[Preset]:
    is_packed = descriptor.target.has(Feature.PACKED_WORKITEM_IDS)
    for index, meaning in enumerate(_WORKITEM_IDS[: descriptor["system_vgpr_workitem_id"] + 1]):
        yield Preset(meaning, "v", 0, 10, 10 * index) if is_packed else Preset(meaning, "v", index)
