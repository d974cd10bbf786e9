"""The encodings of RDNA 1 and 2, from the "Microcode Formats" chapter of their manuals.

They have SDWA, messages and operand codes as gfx9 does, and DPP8, LDS and scalar memory as gfx11 does.
"""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import common, gfx9, graphics, rdna
from wavesmith.isa.layouts.common import array, number, vgpr
from wavesmith.isa.layouts.rdna import ENCODING, flags
from wavesmith.isa.layouts.schema import Field, Format, Layout, Place, WidthRule
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.isa.processors import Processor

NULL = 125
_NO_ADDRESS = 0x7F  # as the scalar base of scratch, it turns the VGPR off too

# FLAT_SCRATCH and XNACK_MASK have become hardware registers, and their codes are those of four more SGPRs.
_REGISTERS = {name: one for name, one in gfx9.REGISTERS.items() if not name.startswith(("flat_scratch", "xnack_mask"))}
_REGISTERS |= {"null": (NULL, OperandKind.NULL)} | graphics.REGISTERS
_HARDWARE_REGISTERS = {code: name for code, name in gfx9.HARDWARE_REGISTERS.items() if name != "HW_ID"}
_HARDWARE_REGISTERS |= {20: "FLAT_SCR_LO", 21: "FLAT_SCR_HI", 23: "HW_ID1", 24: "HW_ID2", 25: "POPS_PACKER"}
_OPTIONAL_REGISTERS = {Feature.XNACK: (22, "XNACK_MASK"), Feature.CYCLE_REGISTER: (29, "SHADER_CYCLES")}
_COUNTERS = {"vmcnt": Field(0, 3, 14, 15), "expcnt": Field(4, 6), "lgkmcnt": Field(8, 13)}


def describe(processor: Processor) -> Layout:
    features = processor.features
    optional = dict(register for feature, register in _OPTIONAL_REGISTERS.items() if feature in features)
    alu = {
        name: one for name, one in rdna.ALU_COUNTERS.items() if name != "hold_cnt" or Feature.HOLD_COUNTER in features
    }
    return Layout(
        formats=(
            *common.SCALAR_FORMATS,
            *rdna.scalar_memory(NULL, flags(glc=16, dlc=14)),
            *_short_vector(),
            *_long_vector(),
            *graphics.formats(0x3E, 0x32),
            rdna.lds_format(),
            *_buffers(),
            *_images(),
            *_flat(),
        ),
        sgprs=106,
        registers=_REGISTERS,
        counters=_COUNTERS,
        waits={**rdna.memory_waits(_COUNTERS), "s_waitcnt_depctr": alu},
        hardware_registers=_HARDWARE_REGISTERS | optional,
        older_hardware_registers={"HW_ID": 23},
        messages=gfx9.MESSAGES | {11: "GET_DDID"},
        message_operations=gfx9.MESSAGE_OPERATIONS,
        exports=graphics.EXPORTS | {16: "pos4", 20: "prim"},
    )


def _short_vector() -> Iterator[Format]:
    for plain in gfx9.plain_vector_formats():
        yield gfx9.with_sdwa(plain)
        if plain.name == "VOPC":
            yield plain
        else:
            bound = common.old_bound_control(51)
            yield from rdna.with_dpp(plain, common.SHORT_SRC0, gfx9.DPP_SOURCES, {"src0": vgpr(32)}, bound)


def _long_vector() -> Iterator[Format]:
    places = {"vdst": vgpr(0), **common.long_sources()}
    modifiers = common.PACKED_MODIFIERS | {"clamp": common.CLAMP}
    yield Format("VOP3P", 8, {rdna.TOP_BYTE: 0xCC}, Field(16, 22), places, modifiers)
    places = places | {"sdst": Place(Field(0, 7)), "sdst.carry": Place(Field(8, 14))} | graphics.LONG_PLACES
    modifiers = graphics.LONG_MODIFIERS | {"op_sel": array("op_sel", 11, 14), "clamp": common.CLAMP}
    yield Format("VOP3", 8, {ENCODING: 0x35}, Field(16, 25), places, modifiers | {"omod": common.output_modifier(59)})


def _buffers() -> Iterator[Format]:
    places = {
        "vdata": vgpr(40, rules=(common.with_status(55),)),
        "vaddr": vgpr(32, rules=(common.buffer_address(12, 13),)),
        "srsrc": Place(Field(48, 52), shift=2),
        "soffset": Place(Field(56, 63)),
    }
    modifiers = flags(idxen=13, offen=12) | {"offset": number("offset", 0, 11)} | flags(glc=14, slc=54, dlc=15)
    yield Format("MUBUF", 8, {ENCODING: 0x38}, Field(18, 25), places, modifiers | flags(lds=16, tfe=55))
    modifiers = {"format": number("format", 19, 25, "full_format")} | modifiers
    yield Format("MTBUF", 8, {ENCODING: 0x3A}, Field(16, 18, 53, 53), places, modifiers)


def _images() -> Iterator[Format]:
    dmask = number("dmask", 8, 11, "hex")
    modifiers = {"dmask": dmask, "dim": rdna.dimension(Field(3, 5))}
    modifiers |= flags(unorm=12, glc=13, slc=25, dlc=7, r128=15, a16=62, tfe=16, lwe=17, d16=63)
    places = {
        "vdata": vgpr(40, rules=common.image_data(dmask.field, 63, 16)),
        "srsrc": Place(Field(48, 52), shift=2),
        "ssamp": Place(Field(53, 57), shift=2),
    }
    # Each further word holds four more registers of the address.
    for words, name in enumerate(("MIMG", "MIMG_LIST5", "MIMG_LIST9", "MIMG_LIST13")):
        address = vgpr(32, more=tuple(Field(low, low + 7) for low in range(64, 64 + 32 * words, 8)))
        marks = {ENCODING: 0x3C, Field(1, 2): words}
        yield Format(name, 8 + 4 * words, marks, Field(18, 24, 0, 0), places | {"vaddr": address}, modifiers)


def _flat() -> Iterator[Format]:
    saddr, op = Field(48, 54), Field(18, 24)
    either = WidthRule("saddr_off", saddr.mask, lambda bits, _: int(saddr.get(bits) == NULL))
    rules = {"FLAT": (), "SCRATCH": (either,), "GLOBAL": (common.global_address(saddr, NULL),)}
    for segment, name in enumerate(rules):
        places = {"vdst": vgpr(56), "vdata": vgpr(40), "vaddr": vgpr(32, rules=rules[name])}
        places |= {"saddr": Place(saddr, absent_code=NULL)} if segment else {}
        offset = number("offset", 0, 11, "signed") if segment else number("offset", 0, 10)
        modifiers = {"offset": offset} | flags(glc=16, slc=17, dlc=12, lds=13)
        marks = {ENCODING: 0x37, Field(14, 15): segment}
        if name == "SCRATCH":
            yield Format("SCRATCH_BARE", 8, marks | {saddr: _NO_ADDRESS}, op, places, modifiers)
        yield Format(name, 8, marks, op, places, modifiers)
