"""Exports and interpolation, as they are up to gfx10."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.isa.layouts.common import vgpr
from wavesmith.isa.layouts.schema import Field, Format, Place, bit, flag
from wavesmith.isa.operand_kinds import OperandKind

REGISTERS = {"src_lds_direct": (254, OperandKind.LDS_DIRECT)}
EXPORTS = {index: f"mrt{index}" for index in range(8)} | {8: "mrtz", 9: "null"}
EXPORTS |= {12 + index: f"pos{index}" for index in range(4)} | {32 + index: f"param{index}" for index in range(32)}

# In VOP3, the attribute lies where src0 would, with its channel above its number.
LONG_PLACES = {"attribute.long": Place(Field(38, 39, 32, 37)), "src1.parameter": Place(Field(41, 48))}
LONG_MODIFIERS = {"high": flag("high", 40)}


def formats(export: int, interpolation: int) -> Iterator[Format]:
    """The arguments are the top six bits of each."""
    encoding, target = Field(26, 31), {"target": Place(Field(4, 9))}
    modifiers = {"done": flag("done", 11), "compr": flag("compr", 10), "vm": flag("vm", 12)}
    # Each of two registers holds two channels, and is written twice.
    pairs = {f"src{index}": vgpr(32 + 8 * (index // 2), present=3 << (index & 2)) for index in range(4)}
    yield Format("EXP_COMPRESSED", 8, {encoding: export, Field(10, 10): 1}, Field(), target | pairs, modifiers)
    channels = {f"src{index}": vgpr(32 + 8 * index, present=bit(index)) for index in range(4)}
    plain = {key: modifiers[key] for key in ("done", "vm")}
    yield Format("EXP", 8, {encoding: export}, Field(), target | channels, plain)
    places = {"vdst": vgpr(18), "src0": vgpr(0), "src0.parameter": Place(Field(0, 7)), "attribute": Place(Field(8, 15))}
    yield Format("VINTRP", 4, {encoding: interpolation}, Field(16, 17), places)
