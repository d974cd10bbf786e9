"""The `operation` column of the opcode tables. The `semantics` layer says what each name computes."""

from __future__ import annotations

from enum import Enum
from functools import cache
from typing import NamedTuple


class Gap(Enum):
    """Why an opcode has no operation."""

    NONE = "none"  # it computes nothing
    OPAQUE = "opaque"  # its operands do not decide its result, or where that goes
    UNDEFINED = "undefined"  # they do, and the definition has yet to be written


class BitField(NamedTuple):
    offset: int
    width: int
    is_signed: bool = False


class Argument(NamedTuple):
    name: str  # of an operand or an implicit register, `pc` for the next instruction's address, or a number
    part: BitField  # the bits that count. Fewer than 32 are widened to a word
    is_mask: bool  # a bit for each lane, so the wave's size decides its width


class Operation(NamedTuple):
    name: str
    arguments: tuple[Argument, ...]


_GAPS = {gap.value: gap for gap in Gap}


@cache
def parse(text: str) -> Operation | Gap:
    """Such as `extract src0:u32 src1:u5 src1:u7@16`."""
    if text in _GAPS:
        return _GAPS[text]
    name, *arguments = text.split()
    return Operation(name, tuple(map(_argument, arguments)))


def _argument(text: str) -> Argument:
    name, _, kind = text.partition(":")
    if kind in ("", "mask"):
        return Argument(name, BitField(0, 32), kind == "mask")
    width, _, offset = kind[1:].partition("@")
    return Argument(name, BitField(int(offset or 0), int(width), kind[0] == "i"), False)
