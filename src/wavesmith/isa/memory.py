"""Facts about LDS and the caches that the opcode tables have no column for."""

from __future__ import annotations

from enum import Enum, auto

from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Target

DEVICE_SCOPE = 2  # in the `scope` field
STORE_WAIT = "s_waitcnt_vscnt"  # where s_waitcnt has no field for stores


class Cache(Enum):
    """Those that other compute units' writes do not reach."""

    SCALAR = auto()
    VECTOR = auto()
    ARRAY = auto()  # RDNA's L1, which lies behind both and serves one shader array


_INVALIDATES = {
    **dict.fromkeys(("buffer_gl1_inv", "s_gl1_inv"), Cache.ARRAY),
    **dict.fromkeys(("s_dcache_inv", "s_dcache_inv_vol"), Cache.SCALAR),
    **dict.fromkeys(
        ("buffer_wbinvl1", "buffer_wbinvl1_vol", "buffer_inv", "buffer_gl0_inv", "global_inv", "global_wbinv"),
        Cache.VECTOR,
    ),
}


def invalidated_by(mnemonic: str) -> Cache | None:
    return _INVALIDATES.get(mnemonic)


def reads_through_array(target: Target | None, kind: int, dlc: int) -> bool:
    """Whether an instruction with these traits may hit in L1 whatever its glc is. Stores and atomics always pass it."""
    return bool(kind & traits.LOAD and not dlc and target and target.has(Feature.DEVICE_LEVEL_BIT))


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
