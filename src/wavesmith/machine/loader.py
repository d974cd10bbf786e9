"""Puts a code object into memory, as the runtime's loader would."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.errors import Error, quoted
from wavesmith.machine.memory.regions import GlobalMemory
from wavesmith.objfile import relocate
from wavesmith.objfile.image import ALLOC, Image, Reference, Symbol, align_up

_POINTER: Final = 8
_LARGEST: Final = 1 << 30


def load(image: Image, memory: GlobalMemory) -> int:
    """The image has its addresses. This fills in the references that depend on its base, which it gives."""
    base, sections = memory.next_address, [one for one in image.sections if one.flags & ALLOC and one.size]
    table = align_up(max([one.address + one.size for one in sections], default=0), _POINTER)
    slots: dict[Symbol, int] = {}
    for section in sections:
        for relocation in section.relocations:
            symbol = relocation.symbol
            if relocation.kind == Reference.RELATIVE64:
                relocate.apply(section, relocation._replace(kind=Reference.ABS64), base)
            elif not symbol.is_defined:
                raise Error(f"the code refers to {quoted(symbol.name)}, which it does not define")
            elif relocation.kind in relocate.THROUGH_TABLE:
                relocate.apply(section, relocation, slots.setdefault(symbol, table + _POINTER * len(slots)))
            elif relocation.kind in relocate.ABSOLUTE:
                relocate.apply(section, relocation, symbol.address + base * (not symbol.is_absolute))
    if table > _LARGEST:
        raise Error(f"the code object takes more than {_LARGEST >> 30} GiB of memory")
    data = np.zeros(table + _POINTER * len(slots), np.uint8)
    for section in sections:
        data[section.address : section.address + len(section.data)] = np.frombuffer(section.data, np.uint8)
    data[table:].view(np.uint64)[:] = [base + symbol.address for symbol in slots]
    memory.add("the code object", data)
    return base
