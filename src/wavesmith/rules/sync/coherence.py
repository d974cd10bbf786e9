"""Whether an access or an invalidation reaches the level of memory that all workgroups share."""

from __future__ import annotations

from collections.abc import Iterable

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.memory import DEVICE_SCOPE, Cache, invalidated_by, reads_through_array

# The first of these fields that an opcode has decides: its least value for the whole device, and how that is spelt.
_DEVICE_WIDE = {"scope": (DEVICE_SCOPE, "scope:SCOPE_DEV"), "sc1": (1, "sc1"), "glc": (1, "glc")}


def _field_of(instruction: Instruction) -> str | None:
    return next((name for name in _DEVICE_WIDE if name in instruction.opcode.modifiers.masks), None)


def _caches_of(instruction: Instruction) -> dict[Cache, str]:
    """Those that it may hit in, each with the modifier that would take it past."""
    caches = {}
    if (name := _field_of(instruction)) and instruction.field(name) < _DEVICE_WIDE[name][0]:
        caches[Cache.SCALAR if instruction.traits & traits.SMEM else Cache.VECTOR] = _DEVICE_WIDE[name][1]
    if name and reads_through_array(instruction.opcode.target, instruction.traits, instruction.field("dlc")):
        caches[Cache.ARRAY] = "dlc"
    return caches


def is_device_wide(instruction: Instruction) -> bool:
    return not _caches_of(instruction)


def device_wide_form(load: Instruction) -> str:
    words = [word for word in str(load).split(" ") if not word.startswith("scope:")]
    last = [word for word in words if word in ("nv", "tfe")]  # these come after the cache bits
    return " ".join([*[word for word in words if word not in last], *_caches_of(load).values(), *last])


def is_refreshed(load: Instruction, others: Iterable[Instruction]) -> bool:
    """Whether they invalidate all the caches that the load may hit in."""
    return _caches_of(load).keys() <= {invalidated_by(one.opcode.base) for one in others if is_device_wide(one)}
