"""Whether an access or an invalidation reaches the level of memory that all workgroups share."""

from __future__ import annotations

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.memory import DEVICE_SCOPE, Cache, invalidated_by

# The first of these fields that an opcode has decides: its least value for the whole device, and how that is spelt.
_DEVICE_WIDE = {"scope": (DEVICE_SCOPE, "scope:SCOPE_DEV"), "sc1": (1, "sc1"), "glc": (1, "glc")}


def _field_of(instruction: Instruction) -> str | None:
    return next((name for name in _DEVICE_WIDE if name in instruction.opcode.modifiers.masks), None)


def is_device_wide(instruction: Instruction) -> bool:
    name = _field_of(instruction)
    return name is None or instruction.field(name) >= _DEVICE_WIDE[name][0]


def device_wide_form(load: Instruction) -> str:
    words = [word for word in str(load).split(" ") if not word.startswith("scope:")]
    last = [word for word in words if word in ("nv", "tfe")]  # these come after the cache bits
    return " ".join([*[word for word in words if word not in last], _DEVICE_WIDE[_field_of(load) or "glc"][1], *last])


def refreshes(instruction: Instruction, load: Instruction) -> bool:
    """Whether it invalidates the cache that the load reads through."""
    cache = Cache.SCALAR if load.traits & traits.SMEM else Cache.VECTOR
    return invalidated_by(instruction.opcode.base) is cache and is_device_wide(instruction)
