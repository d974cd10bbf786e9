"""Facts about LDS and the caches that the opcode tables have no column for."""

from __future__ import annotations

from enum import Enum, auto

from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Target

DEVICE_SCOPE = 2  # in the `scope` field
STORE_WAIT = "s_waitcnt_vscnt"  # where s_waitcnt has no field for stores


class Cache(Enum):
    """Those that other compute units' writes do not reach."""

    SCALAR = auto()
    VECTOR = auto()


_INVALIDATES = {
    **dict.fromkeys(("s_dcache_inv", "s_dcache_inv_vol"), Cache.SCALAR),
    **dict.fromkeys(
        ("buffer_wbinvl1", "buffer_wbinvl1_vol", "buffer_inv", "buffer_gl0_inv", "global_inv", "global_wbinv"),
        Cache.VECTOR,
    ),
}


def invalidated_by(mnemonic: str) -> Cache | None:
    return _INVALIDATES.get(mnemonic)


def is_reduction(mnemonic: str) -> bool:
    """Of an atomic: a minimum, a maximum or a sum of floats gathers a result, where others may count or mark."""
    return any(part in mnemonic for part in ("min", "max", "f16", "f32", "f64"))


def store_counter(target: Target) -> str | None:
    """None where only STORE_WAIT waits for it."""
    if target.has(Feature.SPLIT_COUNTERS):
        return "storecnt"
    return None if target.has(Feature.SEPARATE_STORE_COUNTER) else "vmcnt"


def largest_lds(target: Target) -> int:
    """Of one workgroup, in bytes."""
    return target.processor.resources.lds // (2 if target.has(Feature.WORKGROUP_PROCESSORS) else 1)
