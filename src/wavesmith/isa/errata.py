"""The instructions that gfx10's errata single out, where no trait tells them apart."""

from __future__ import annotations

from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Target

FAULTY_BRANCH_OFFSET = 0x3F  # in words
PLAIN_IMAGE = 8  # bytes. A longer image instruction lists its address registers one by one (NSA)
SCALAR_FILLER = "s_mov_b32 null, 0"
_FLOAT_ATOMICS = ("atomic_fmin", "atomic_fmax", "atomic_fcmpswap")


def is_faulty_branch_offset(target: Target, offset: int | None) -> bool:
    """`offset` is in bytes from the end of the branch."""
    return offset == 4 * FAULTY_BRANCH_OFFSET and target.has(Feature.BRANCH_OFFSET_FAULT)


def is_float_atomic(mnemonic: str) -> bool:
    return any(part in mnemonic for part in _FLOAT_ATOMICS)


def sets_denormal_mode(mnemonic: str) -> bool:
    return mnemonic == "s_denorm_mode"


def sets_prefetch_mode(mnemonic: str) -> bool:
    return mnemonic == "s_inst_prefetch"


def uses_scalar_pipeline(mnemonic: str, format: str) -> bool:
    """Of a SALU instruction that is no wait. The sequencer handles the others by itself."""
    return format != "SOPP" and mnemonic != "s_version"
