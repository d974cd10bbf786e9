"""The encodings of RDNA 3, from the "Microcode Formats" chapter of its manual."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.isa.layouts import common, rdna
from wavesmith.isa.layouts.common import number, vgpr
from wavesmith.isa.layouts.rdna import ENCODING, NULL, flags
from wavesmith.isa.layouts.schema import Field, Format, Layout, Place, bit
from wavesmith.isa.processors import Processor

_HARDWARE_REGISTERS = {
    1: "MODE", 2: "STATUS", 3: "TRAPSTS", 5: "GPR_ALLOC", 6: "LDS_ALLOC", 7: "IB_STS", 15: "SH_MEM_BASES",
    18: "PERF_SNAPSHOT_PC_LO", 19: "PERF_SNAPSHOT_PC_HI", 20: "FLAT_SCR_LO", 21: "FLAT_SCR_HI", 23: "HW_ID1",
    24: "HW_ID2", 27: "PERF_SNAPSHOT_DATA", 29: "SHADER_CYCLES",
}  # fmt: skip


def describe(processor: Processor) -> Layout:
    direct = {"wait_vdst": number("wait_vdst", 16, 19, always=True)}
    scalar = rdna.scalar_memory(NULL, flags(glc=14, dlc=13))
    formats = *scalar, *rdna.vector_formats(7), *rdna.lds_and_export_formats(direct), *_vector_memory()
    return Layout(
        formats=(*common.SCALAR_FORMATS, *formats),
        sgprs=106,
        registers=rdna.REGISTERS,
        counters=rdna.COUNTERS,
        waits={**rdna.memory_waits(rdna.COUNTERS), "s_waitcnt_depctr": rdna.ALU_COUNTERS},
        hardware_registers=_HARDWARE_REGISTERS,
        exports=rdna.EXPORTS,
        messages=rdna.MESSAGES | {5: "STALL_WAVE_GEN", 6: "HALT_WAVES"},
    )


def _vector_memory() -> Iterator[Format]:
    resource, policy = Place(Field(48, 52), shift=2), flags(glc=14, slc=12, dlc=13)
    places = {
        "vdata": vgpr(40, rules=(common.with_status(53),)),
        "vaddr": vgpr(32, rules=(common.buffer_address(54, 55),)),
        "srsrc": resource,
        "soffset": Place(Field(56, 63)),
    }
    modifiers = flags(idxen=55, offen=54) | {"offset": number("offset", 0, 11)} | policy | flags(tfe=53)
    yield Format("MUBUF", 8, {ENCODING: 0x38}, Field(18, 25), places, modifiers)
    modifiers = {"format": number("format", 19, 25, "unified_format")} | modifiers
    yield Format("MTBUF", 8, {ENCODING: 0x3A}, Field(15, 18), places, modifiers)

    dmask = number("dmask", 8, 11, "hex")
    modifiers = {"dmask": dmask, "dim": rdna.dimension(Field(2, 4))} | flags(unorm=7) | policy
    modifiers |= flags(r128=15, a16=16, tfe=53, lwe=54, d16=17)
    places = {
        "vdata": vgpr(40, rules=common.image_data(dmask.field, 17, 53)),
        "srsrc": resource,
        "ssamp": Place(Field(58, 62), shift=2),
    }
    scattered = vgpr(32, more=tuple(Field(low, low + 7) for low in range(64, 96, 8)))
    for name, size, address in (("MIMG_NSA", 12, scattered), ("MIMG", 8, vgpr(32))):
        marks = {ENCODING: 0x3C, Field(0, 0): size > 8}
        yield Format(name, size, marks, Field(18, 25), places | {"vaddr": address}, modifiers)

    saddr = Field(48, 54)
    addresses = {
        "FLAT": vgpr(32),
        "SCRATCH": vgpr(32, present=bit(55)),
        "GLOBAL": vgpr(32, rules=(common.global_address(saddr, NULL),)),
    }
    for segment, (name, address) in enumerate(addresses.items()):
        places = {"vdst": vgpr(56), "vdata": vgpr(40), "vaddr": address}
        places |= {"saddr": Place(saddr, absent_code=NULL)} if segment else {}
        offset = number("offset", 0, 12, "signed") if segment else number("offset", 0, 11)
        modifiers = {"offset": offset} | flags(glc=14, slc=15, dlc=13)
        yield Format(name, 8, {ENCODING: 0x37, Field(16, 17): segment}, Field(18, 24), places, modifiers)
