"""The formats and fields that have stayed the same through the generations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from wavesmith.isa.layouts.schema import VECTOR_BASE, Field, Format, Modifier, Place, WidthRule, bit, flag

_SDST, _SSRC0, _SSRC1, _SIMM16 = (Place(Field(*ends)) for ends in ((16, 22), (0, 7), (8, 15), (0, 15)))
SCALAR_FORMATS = (
    Format("SOP1", 4, {Field(23, 31): 0x17D}, Field(8, 15), {"sdst": _SDST, "src0": _SSRC0}),
    Format("SOPC", 4, {Field(23, 31): 0x17E}, Field(16, 22), {"src0": _SSRC0, "src1": _SSRC1}),
    Format("SOPP", 4, {Field(23, 31): 0x17F}, Field(16, 22), {"simm16": _SIMM16}),
    Format("SOPK", 4, {Field(28, 31): 0xB}, Field(23, 27), {"sdst": _SDST, "simm16": _SIMM16}),
    Format("SOP2", 4, {Field(30, 31): 0x2}, Field(23, 29), {"sdst": _SDST, "src0": _SSRC0, "src1": _SSRC1}),
)

# The one-word vector formats: name, marks, opcode field, and the operands that they have beside src0.
SHORT_VECTOR_FORMATS = (
    ("VOP1", {Field(25, 31): 0x3F}, Field(9, 16), ("vdst", "sdst")),
    ("VOPC", {Field(25, 31): 0x3E}, Field(17, 24), ("src1",)),
    ("VOP2", {Field(31, 31): 0}, Field(25, 30), ("vdst", "src1")),
)
SHORT_SRC0 = Field(0, 8)  # some of its codes announce a second word


def vgpr(low: int, **details: Any) -> Place:
    """Eight bits that hold the number of a VGPR."""
    return Place(Field(low, low + 7), VECTOR_BASE, **details)


def number(keyword: str, low: int, high: int, style: str = "unsigned", always: bool = False) -> Modifier:
    return Modifier(keyword, style, Field(low, high), always=always)


def choice(keyword: str, field: Field, names: Sequence[str], always: bool = False) -> Modifier:
    """Its values have names, and may be given by number too."""
    spelt = {code: f"{keyword}:{name}" for code, name in enumerate(names)}
    return Modifier(keyword, "choice", field, names=spelt, also={f"{keyword}:{n}": n for n in spelt}, always=always)


def array(keyword: str, *ends: int, always: bool = False) -> Modifier:
    return Modifier(keyword, "array", Field(*ends), always=always)


def output_modifier(low: int) -> Modifier:
    names = {1: "mul:2", 2: "mul:4", 3: "div:2"}
    return Modifier("omod", "choice", Field(low, low + 1), names=names, also={"mul:1": 0, "div:1": 0})


def switch(keyword: str, position: int) -> Modifier:
    """A flag that is written with its value."""
    return Modifier(keyword, "choice", Field(position, position), names={1: f"{keyword}:1"}, also={f"{keyword}:0": 0})


def old_bound_control(position: int) -> Modifier:
    """Older assemblers spelt the set bit as 0, and before gfx11 llvm-mc still takes it so."""
    field = Field(position, position)
    return Modifier("bound_ctrl", "choice", field, names={1: "bound_ctrl:1"}, also={"bound_ctrl:0": 1})


def dpp_modifiers(start: int, controls: dict[int, str], broadcast: str) -> dict[str, Modifier]:
    """For a DPP word that begins at bit `start`. `controls` are the patterns that only this generation has."""
    names = {code: f"quad_perm:[{code & 3},{code >> 2 & 3},{code >> 4 & 3},{code >> 6}]" for code in range(256)}
    for base, name in ((0x100, "row_shl"), (0x110, "row_shr"), (0x120, "row_ror")):
        names |= {base + lanes: f"{name}:{lanes}" for lanes in range(1, 16)}
    broadcasts = {0x150 + lane: f"{broadcast}:{lane}" for lane in range(16) if broadcast}
    names |= {0x140: "row_mirror", 0x141: "row_half_mirror", **controls, **broadcasts}
    control = Field(start + 8, start + 16)
    return {
        "dpp_ctrl": Modifier("dpp_ctrl", "choice", control, names=names, always=True),
        "dpp_ctrl.wide": Modifier("dpp_ctrl", "choice", control, names=broadcasts, always=True),  # 64-bit operations
        "row_mask": number("row_mask", start + 28, start + 31, "hex", always=True),
        "bank_mask": number("bank_mask", start + 24, start + 27, "hex", always=True),
        "bound_ctrl": switch("bound_ctrl", start + 19),
    }


def long_sources(start: int = 0, accumulators: tuple[int, int, int] = (0, 0, 0)) -> dict[str, Place]:
    """The sources of VOP3 and VOP3P. An integer source uses the bit of `neg` for `sext`."""
    return {
        f"src{index}": Place(
            Field(start + 32 + 9 * index, start + 40 + 9 * index),
            neg=bit(start + 61 + index),
            sext=bit(start + 61 + index),
            abs=bit(start + 8 + index),
            accumulator=accumulators[index],
        )
        for index in range(3)
    }


PACKED_MODIFIERS = {
    "op_sel": array("op_sel", 11, 13),
    "op_sel_hi": array("op_sel_hi", 59, 60, 14, 14),
    "neg_lo": array("neg_lo", 61, 63),
    "neg_hi": array("neg_hi", 8, 10),
}
BITOP3 = Modifier("bitop3", "truth_table", Field(61, 63, 8, 10, 59, 60))
CLAMP = flag("clamp", 15)
DS_OFFSETS = {
    "offset": number("offset", 0, 15),
    "offset.swizzle": number("offset", 0, 15, "swizzle"),
    "offset0": number("offset0", 0, 7),
    "offset1": number("offset1", 8, 15),
}


def buffer_address(offen: int, idxen: int) -> WidthRule:
    mask = bit(offen) | bit(idxen)
    return WidthRule("idxen_offen", mask, lambda bits, _: (bits & mask).bit_count())


def with_status(tfe: int) -> WidthRule:
    return WidthRule("tfe", bit(tfe), lambda bits, width: width + (bits >> tfe & 1))


def image_data(dmask: Field, d16: int, tfe: int | None) -> tuple[WidthRule, ...]:
    """The width follows dmask, or is four channels."""
    status = 0 if tfe is None else bit(tfe)

    def width(bits: int, channels: int) -> int:
        return (channels + 1 >> 1 if bits >> d16 & 1 else channels) + bool(bits & status)

    mask = bit(d16) | status
    by_dmask = WidthRule("dmask", dmask.mask | mask, lambda bits, _: width(bits, dmask.get(bits).bit_count() or 1))
    return by_dmask, WidthRule("gather", mask, lambda bits, _: width(bits, 4))


def global_address(saddr: Field, absent: int) -> WidthRule:
    """Beside a scalar base, the vector address is a 32-bit offset."""
    return WidthRule("saddr", saddr.mask, lambda bits, _: 2 if saddr.get(bits) == absent else 1)


def matrix_format(name: str, field: Field) -> WidthRule:
    """The row gives the width for 8-bit elements. Formats 2 and 3 have 6 bits, and format 4 has 4."""
    return WidthRule(name, field.mask, lambda bits, width: width * {2: 6, 3: 6, 4: 4}.get(field.get(bits), 8) // 8)
