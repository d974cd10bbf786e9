"""Fills in references between sections that have their addresses."""

from __future__ import annotations

from wavesmith.errors import Error, quoted
from wavesmith.objfile.image import Image, Reference, Relocation, Section, align_up

THROUGH_TABLE = (Reference.GOTPCREL, Reference.GOTPCREL32_LO, Reference.GOTPCREL32_HI)
ABSOLUTE = (Reference.ABS32, Reference.ABS32_LO, Reference.ABS32_HI, Reference.ABS64)
_HIGH = (Reference.ABS32_HI, Reference.REL32_HI, Reference.GOTPCREL32_HI)
_SIZES: dict[int, int] = {Reference.ABS64: 8, Reference.REL64: 8, Reference.REL16: 2}


def apply(section: Section, relocation: Relocation, destination: int) -> None:
    offset, kind, symbol, addend = relocation
    value = destination + addend - (0 if kind in ABSOLUTE else section.address + offset)
    if kind == Reference.REL16:
        value = (value - 4) // 4
        if not -0x8000 <= value < 0x8000:
            raise Error(f"the branch to {quoted(symbol.name)} is further than 16 bits reach")
    size = _SIZES.get(kind, 4)
    if offset + size > len(section.data):
        raise Error("the file is damaged: a relocation points outside its section")
    section.data[offset : offset + size] = ((value >> 32 * (kind in _HIGH)) % (1 << 8 * size)).to_bytes(size, "little")


def place_for_analysis(source: Image) -> None:
    """Give addresses to an image that is not linked, so that its calls can be followed. Code comes first, from 0."""
    address = 0
    for section in sorted(source.sections, key=lambda section: not section.is_code):
        section.address = align_up(address, section.alignment)
        address = align_up(section.address + section.size + 1, 4) if section.size else address
    for section in source.sections:
        for relocation in section.relocations:
            if relocation.symbol.is_defined and relocation.kind not in THROUGH_TABLE:
                apply(section, relocation, relocation.symbol.address)
