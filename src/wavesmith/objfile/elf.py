"""The records of a 64-bit little-endian ELF file, and what AMDGPU keeps in its header."""

from struct import Struct

from wavesmith.isa.features import Feature
from wavesmith.isa.processors import GPU_NAMES, PROCESSORS
from wavesmith.isa.targets import Target, target_named
from wavesmith.records import Record

MAGIC = b"\x7fELF"
AMDGPU, HSA_ABI = 224, 64
RELOCATABLE, SHARED = 1, 3
ABSOLUTE_INDEX = 0xFFF1
VERSION_BIAS = 2  # the header's ABI version is the code object's version less this
FIRST_WITH_GENERICS = 6  # the version of the code object from which the header can mark code as generic
_GENERIC_VERSION = 1  # it rises when a new member needs other code; no generic target has had a second yet
_NARROW_FLAGS_AT, _FIRST_GCN_MACHINE = 36, 0x20

HEADER = Struct("<4sBBBBB7xHHIQQQIHHHHHH")
SECTION_HEADER = Struct("<IIQQQQIIQQ")
PROGRAM_HEADER = Struct("<IIQQQQQQ")
SYMBOL = Struct("<IBBHQQ")
RELOCATION = Struct("<QIIq")

_SUPPORTED = {machine: name for one in PROCESSORS for name, machine in one.elf_machines.items()}
_SETTING_CODES = {None: 1, False: 2, True: 3}
_SETTINGS = {0: None, 1: None, 2: False, 3: True}


class Header(Record):
    magic: bytes = MAGIC
    word_size: int = 2
    byte_order: int = 1
    ident_version: int = 1
    abi: int = HSA_ABI
    abi_version: int = 0
    kind: int = SHARED
    machine: int = AMDGPU
    elf_version: int = 1
    entry: int = 0
    segments_at: int = 0
    sections_at: int = 0
    flags: int = 0
    size: int = HEADER.size
    segment_size: int = 0
    segments: int = 0
    section_size: int = SECTION_HEADER.size
    sections: int = 0
    names_index: int = 0


class SectionHeader(Record):
    name: int = 0
    kind: int = 0
    flags: int = 0
    address: int = 0
    offset: int = 0
    size: int = 0
    link: int = 0
    info: int = 0
    alignment: int = 0
    entry_size: int = 0


SETTING_FLAGS = 0xFFFFFF00  # all of the header's flags but the processor


def flags_of(target: Target, version: int) -> int:
    generic = _GENERIC_VERSION * bool(target.processor.members and version >= FIRST_WITH_GENERICS)
    xnack = _SETTING_CODES[target.xnack] * target.has(Feature.XNACK)
    sramecc = _SETTING_CODES[target.sramecc] * target.has(Feature.SRAMECC)
    return target.processor.elf_machines[target.name] | xnack << 8 | sramecc << 10 | generic << 24


def target_of(flags: int) -> Target | None:
    if (name := _SUPPORTED.get(flags & 0xFF)) is None:
        return None
    return target_named(name)._replace(xnack=_SETTINGS[flags >> 8 & 3], sramecc=_SETTINGS[flags >> 10 & 3])


def narrow_gpu_name(data: memoryview) -> str | None:
    """Of a 32-bit file, as the GPUs before GCN have. Its flags lie elsewhere."""
    machine = data[_NARROW_FLAGS_AT] if len(data) > _NARROW_FLAGS_AT and data[4] == 1 else 0
    return GPU_NAMES.get(machine) if machine < _FIRST_GCN_MACHINE else None
