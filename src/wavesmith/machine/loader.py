"""Puts a code object into memory, as the runtime's loader would."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.errors import Error, quoted
from wavesmith.machine.memory.regions import GlobalMemory
from wavesmith.machine.parameters import POINTER
from wavesmith.objfile import relocate
from wavesmith.objfile.image import ALLOC, WEAK, WRITE, Image, Reference, Relocation, Section, Symbol, align_up

_LARGEST: Final = 256 << 20
_KNOWN: Final = frozenset(Reference)


def load(image: Image, memory: GlobalMemory) -> int:
    """The image has its addresses. This fills in its references for its base in memory, and gives that base."""
    base, sections = memory.next_address, [one for one in image.sections if one.flags & ALLOC and one.size]
    end = align_up(max([one.address + one.size for one in sections], default=0), POINTER)
    if end > _LARGEST:
        raise Error(f"the code object takes {end:,} bytes of memory, and the limit is {_LARGEST >> 20} MiB")
    table: dict[Symbol, int] = {}  # the slots that a linker would have made. They follow the sections
    for section in sections:
        for relocation in section.relocations:
            if relocation.kind in relocate.THROUGH_TABLE:
                relocate.apply(section, relocation, table.setdefault(relocation.symbol, end + POINTER * len(table)))
            elif relocation.kind:
                _relocate(section, relocation, base)
    data = np.zeros(end + POINTER * len(table), np.uint8)
    for section in sections:
        data[section.address : section.address + len(section.data)] = np.frombuffer(section.data, np.uint8)
    data[end:].view(np.uint64)[:] = [_address_of(symbol, base) % 2**64 for symbol in table]
    writable = [range(one.address, one.address + one.size) for one in sections if one.flags & WRITE]
    memory.add("the code object", data).allow_writes_only_in(writable)
    return base


def _relocate(section: Section, relocation: Relocation, base: int) -> None:
    if relocation.kind not in _KNOWN:
        raise Error(f"{quoted(section.name)} has a relocation of the unknown type {relocation.kind}")
    if relocation.kind == Reference.RELATIVE64:
        relocate.apply(section, relocation._replace(kind=Reference.ABS64), base)
    else:
        address = _address_of(relocation.symbol, base)
        relocate.apply(section, relocation, address if relocation.kind in relocate.ABSOLUTE else address - base)


def _address_of(symbol: Symbol, base: int) -> int:
    if symbol.is_defined:
        return symbol.address + base * (not symbol.is_absolute)
    if symbol.binding == WEAK:
        return 0
    raise Error(f"the code refers to {quoted(symbol.name)}, which it does not define; link it first")
