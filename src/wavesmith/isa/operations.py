"""The `operation` column of the opcode tables. The `semantics` and `machine` layers say what each name does."""

from __future__ import annotations

import re
from enum import Enum
from functools import cache

from wavesmith.isa.bit_fields import WHOLE, BitField
from wavesmith.records import Record

FLOATS = ("f16", "bf16", "f32", "f64")
_SIZED = re.compile(r"([iub]|b?f)(\d+)(?:@(\d+))?")


class Gap(Enum):
    """Why an opcode has no operation."""

    NONE = "none"  # it changes nothing that a program can see
    FOREIGN = "foreign"  # it belongs to images, graphics, ray tracing or traps
    UNDEFINED = "undefined"  # the definition has yet to be written


class Argument(Record):
    name: str  # of an operand, a modifier or an implicit register, or `pc`, `lane` or a number
    part: BitField  # the bits that count. Fewer than 32 are widened to a word
    type: str  # as the table has it, without the offset

    @property
    def is_mask(self) -> bool:
        """A bit for each lane, so the wave's size decides its width."""
        return self.type == "mask"

    @property
    def is_raw(self) -> bool:
        """All the registers of the operand, with no modifier applied. The operation gives the type its meaning."""
        return self.type not in ("", "mask") and not _SIZED.fullmatch(self.type)


class Operation(Record):
    name: str
    arguments: tuple[Argument, ...]
    result: Argument  # its type, and the bits that count where they are fewer than a word has
    is_paired: bool = False  # it is done twice, on the halves that op_sel and op_sel_hi pick
    second: Operation | None = None  # of a dual instruction
    has_floats: bool = False


_GAPS = {gap.value: gap for gap in Gap}


@cache
def parse(text: str) -> Operation | Gap:
    """Such as `extract src0:u32 src1:u5 src1:u7@16`, or `pair add:f16 src0:f16 src1:f16`."""
    return _GAPS.get(text) or _operation(text)


def _operation(text: str) -> Operation:
    first, _, second = text.partition(" :: ")
    head, *arguments = map(_argument, first.removeprefix("pair ").split())
    other, has_floats = _operation(second) if second else None, any(one.type in FLOATS for one in (head, *arguments))
    return Operation(head.name, tuple(arguments), head, first.startswith("pair "), other, has_floats)


@cache
def _argument(text: str) -> Argument:
    name, _, kind = text.partition(":")
    if (sized := _SIZED.fullmatch(kind)) is None:
        return Argument(name, WHOLE, kind)
    return Argument(name, BitField(int(sized[3] or 0), int(sized[2]), sized[1] == "i"), kind.partition("@")[0])
