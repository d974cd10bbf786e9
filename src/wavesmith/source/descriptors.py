"""`.amdhsa_kernel` blocks to descriptors and back, with llvm-mc's defaults and range checks."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, lru_cache

from wavesmith.errors import Error, StatementError, quoted, suggestion
from wavesmith.isa import descriptor
from wavesmith.isa.descriptor import Descriptor, extra_sgprs, settings_of
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.targets import Target
from wavesmith.objfile.image import align_up

PREFIX = ".amdhsa_"


class SettingError(StatementError):
    """One setting does not go with the others."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(cause)
        self.name = name


@cache
def limits_of(target: Target) -> dict[str, int]:
    """The directives that the target has, with the highest value of each."""
    limits = {name: (1 << setting.width) - 1 for name, setting in settings_of(target.processor).items()}
    limits |= {"next_free_vgpr": 1 << 16, "reserve_vcc": 1, "reserve_xnack_mask": 1}
    limits["next_free_sgpr"] = 1 << 32 if target.has(Feature.ALL_SGPRS_ALLOCATED) else layout_of(target.processor).sgprs
    if target.has(Feature.KERNARG_PRELOAD):
        limits["user_sgpr_kernarg_preload_length"] = 32 if target.has(Feature.MORE_USER_SGPRS) else 16
    if target.has(Feature.UNIFIED_VECTOR_FILE):
        limits["accum_offset"] = 256
    if not target.has(Feature.ARCHITECTED_FLAT_SCRATCH):
        limits["reserve_flat_scratch"] = 1
    return limits


def setting_named(directive: str, target: Target) -> str:
    name, limits = directive.removeprefix(PREFIX), limits_of(target)
    if name in limits and name != directive:
        return name
    if name in ("accum_offset", "reserve_flat_scratch") or any(name == one.name for one in descriptor.SETTINGS):
        raise StatementError(f"{directive} is not supported on {target.name}")
    hint = suggestion(directive, [PREFIX + name for name in limits])
    raise StatementError(f"unknown .amdhsa_kernel directive {quoted(directive)}{hint}")


def check_range(name: str, value: int, target: Target) -> None:
    highest = limits_of(target)[name]
    if not 0 <= value <= highest:
        raise StatementError(f"value out of range: {PREFIX}{name} goes from 0 to {highest}, and this is {value}")
    if name == "reserve_xnack_mask" and value != target.may_replay:
        raise StatementError(f"{PREFIX}{name} does not match the target id")


def descriptor_bits(given: Mapping[str, int], target: Target) -> int:
    """All but the offset of the entry. Each value is in its own range."""
    settings = settings_of(target.processor)
    is_unified = target.has(Feature.UNIFIED_VECTOR_FILE)
    for name in ["next_free_vgpr", "next_free_sgpr"] + ["accum_offset"] * is_unified:
        if name not in given:
            raise StatementError(f"the directive {PREFIX}{name} is required")
    values = {name: setting.default for name, setting in settings.items()} | {"wavefront_size32": target.wave == 32}
    implied = sum(setting.user_sgprs * given.get(name, 0) for name, setting in settings.items())
    values |= {"user_sgpr_count": implied, **given}
    if not implied <= values["user_sgpr_count"] < 1 << settings["user_sgpr_count"].width:
        raise SettingError(
            "user_sgpr_count",
            f"the enabled user SGPRs are {implied}, which is more than {PREFIX}user_sgpr_count allows",
        )
    preloaded = values.get("user_sgpr_kernarg_preload_length", 0)
    if preloaded and 0 < values["kernarg_size"] < 4 * (preloaded + values["user_sgpr_kernarg_preload_offset"]):
        raise SettingError("user_sgpr_kernarg_preload_length", "the preloaded arguments end beyond the kernarg segment")
    bits = sum(setting.field.put(values[name]) for name, setting in settings.items())
    vgprs = max(values["next_free_vgpr"], 1)
    granule = descriptor.vgpr_granule(Descriptor(bits, target).target)
    if (blocks := align_up(vgprs, granule) // granule - 1) + 2 * values.get("shared_vgpr_count", 0) > 63:
        name = "next_free_vgpr" if blocks > 63 else "shared_vgpr_count"
        raise SettingError(name, f"value out of range: a kernel has at most {64 * granule} vector registers")
    if values.get("shared_vgpr_count") and values["wavefront_size32"]:
        raise SettingError("shared_vgpr_count", f"{PREFIX}shared_vgpr_count is for wave64 only")
    bits |= descriptor.VGPR_BLOCKS.put(blocks)
    if not target.has(Feature.ALL_SGPRS_ALLOCATED):
        sgprs = max(values["next_free_sgpr"], values["user_sgpr_count"] * bool(preloaded))
        sgprs += extra_sgprs(
            target, values.get("reserve_vcc", 1), values.get("reserve_flat_scratch", 1), target.may_replay
        )
        bits |= descriptor.SGPR_BLOCKS.put((max(sgprs, 1) - 1) // descriptor.SGPR_GRANULE)
    if is_unified:
        offset = values["accum_offset"]
        if not offset or offset % descriptor.ACCUM_GRANULE:
            raise SettingError("accum_offset", "accum_offset must be from 4 to 256, in steps of 4")
        if offset > align_up(vgprs, descriptor.ACCUM_GRANULE):
            raise SettingError("accum_offset", "accum_offset exceeds the total VGPR allocation")
        bits |= descriptor.ACCUM_BLOCKS.put(offset // descriptor.ACCUM_GRANULE - 1)
    return bits


def directives_for(kernel: Descriptor) -> tuple[dict[str, int], int] | None:
    """The values of a block, and the bits that it cannot express. None if llvm-mc would refuse the block."""
    return _directives_for(kernel.bits & ~descriptor.ENTRY.mask, kernel.target)


@lru_cache(256)  # the kernels of a library have few distinct descriptors
def _directives_for(bits: int, target: Target) -> tuple[dict[str, int], int] | None:
    kernel = Descriptor(bits, target)
    values = {name: kernel[name] for name in settings_of(target.processor)}
    values["next_free_vgpr"] = kernel.vector_registers
    values["next_free_sgpr"] = min(
        max(kernel.sgprs - extra_sgprs(target, 1, 1, 1), 0) if kernel.sgprs else 1 << 32,
        layout_of(target.processor).sgprs,
    )
    if kernel.accum_offset is not None:
        values["accum_offset"] = kernel.accum_offset
    try:
        for name, value in values.items():
            check_range(name, value, target)
        return values, descriptor_bits(values, target) ^ bits
    except Error:
        return None
