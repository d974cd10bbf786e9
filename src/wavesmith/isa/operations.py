"""The `operation` column of the opcode tables. The `semantics` layer says what each name computes."""

from __future__ import annotations

from enum import Enum
from functools import cache
from typing import NamedTuple

from wavesmith.isa.bit_fields import WHOLE, BitField


class Gap(Enum):
    """Why an opcode has no operation."""

    NONE = "none"  # it computes nothing
    OPAQUE = "opaque"  # its operands do not decide its result, or where that goes
    UNDEFINED = "undefined"  # they do, and the definition has yet to be written


class Argument(NamedTuple):
    name: str  # of an operand or an implicit register, or `pc`, `lane` or a number
    part: BitField  # the bits that count. Fewer than 32 are widened to a word
    is_mask: bool  # a bit for each lane, so the wave's size decides its width


class Operation(NamedTuple):
    name: str
    arguments: tuple[Argument, ...]
    result: BitField  # the bits that count, where they are fewer than a word has


_GAPS = {gap.value: gap for gap in Gap}


@cache
def parse(text: str) -> Operation | Gap:
    """Such as `extract src0:u32 src1:u5 src1:u7@16`."""
    if text in _GAPS:
        return _GAPS[text]
    head, *arguments = map(_argument, text.split())
    return Operation(head.name, tuple(arguments), head.part)


def _argument(text: str) -> Argument:
    name, _, kind = text.partition(":")
    if kind in ("", "mask"):
        return Argument(name, WHOLE, kind == "mask")
    width, _, offset = kind[1:].partition("@")
    return Argument(name, BitField(int(offset or 0), int(width), kind[0] == "i"), False)
