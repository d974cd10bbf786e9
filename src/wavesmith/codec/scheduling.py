"""The operands of the instructions that schedule the ALUs from gfx10 on."""

from __future__ import annotations

from collections.abc import Sequence

from wavesmith.codec.immediates import Style, code_of, in_range
from wavesmith.codec.tokens import Call
from wavesmith.errors import StatementError
from wavesmith.isa.layouts.rdna import ALU_COUNTERS
from wavesmith.isa.layouts.schema import Field, Layout

ALU_IDLE = sum(field.mask for field in ALU_COUNTERS.values())
DEPENDENCIES = (
    "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
)  # fmt: skip
SKIPS = ("SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4")
DELAY_FIELDS = {
    "instid0": (Field(0, 3), DEPENDENCIES),
    "instskip": (Field(4, 6), SKIPS),
    "instid1": (Field(7, 10), DEPENDENCIES),
}
VERSIONS = {"UC_VERSION_GFX7": 0, "UC_VERSION_GFX10": 4, "UC_VERSION_GFX11": 6, "UC_VERSION_GFX12": 9}
VERSION_BITS = {"UC_VERSION_W64_BIT": 0x2000, "UC_VERSION_W32_BIT": 0x4000, "UC_VERSION_MDP_BIT": 0x8000}


def _argument(call: Call) -> int | str:
    if len(call.arguments) != 1:
        raise StatementError(f"{call.name} takes one argument", call.position)
    return call.arguments[0]


class AluCounters(Style):
    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self._fields = layout.waits.get("s_waitcnt_depctr", ALU_COUNTERS)
        self._idle = sum(field.mask for field in self._fields.values())
        self.calls = tuple(f"depctr_{name}" for name in self._fields)

    def show(self, value: int) -> str:
        waiting = [name for name, field in self._fields.items() if ~value & field.mask]
        named = " ".join(f"depctr_{name}({self._fields[name].get(value)})" for name in waiting or self._fields)
        return hex(value) if value & ~self._idle else named

    def parse(self, calls: Sequence[Call]) -> int:
        value = self._idle
        if len({call.name for call in calls}) < len(calls):
            raise StatementError("a counter is named twice")
        for call in calls:
            field = self._fields[call.name.removeprefix("depctr_")]
            value = value & ~field.mask | field.put(in_range(_argument(call), 0, field.get(-1), call.name))
        return value


class Delay(Style):
    calls = tuple(DELAY_FIELDS)
    names = (*DEPENDENCIES, *SKIPS)
    lossy = True

    def show(self, value: int) -> str:
        parts = [(name, field.get(value), names) for name, (field, names) in DELAY_FIELDS.items() if value & field.mask]
        if any(code >= len(names) for _, code, names in parts):
            return hex(value)
        return " | ".join(f"{name}({names[code]})" for name, code, names in parts) or "0"

    def parse(self, calls: Sequence[Call]) -> int:
        value = 0
        for call in calls:
            field, names = DELAY_FIELDS[call.name]
            value |= field.put(code_of(_argument(call), dict(enumerate(names)), len(names) - 1, call.name))
        return value


class Version(Style):
    def show(self, value: int) -> str:
        if value & 0x1F00:
            return hex(value)
        text = next((name for name, code in VERSIONS.items() if code == value & 0xFF), str(value & 0xFF))
        for index, name in enumerate(name for name, mask in VERSION_BITS.items() if value & mask):
            text = f"({text})|{name}" if index else f"{text}|{name}"
        return text
