"""The contents of an object file, apart from how the file lays them out."""

from enum import IntEnum

from wavesmith.isa.targets import Target
from wavesmith.objfile.line_table import LineTable
from wavesmith.records import Record

# Types and flags of sections.
PROGBITS, SYMTAB, STRTAB, RELA, HASH, DYNAMIC, NOTE, NOBITS, DYNSYM, GNU_HASH = 1, 2, 3, 4, 5, 6, 7, 8, 11, 0x6FFFFFF6
WRITE, ALLOC, EXECUTE, MERGE, STRINGS, INFO_LINK = 1, 2, 4, 0x10, 0x20, 0x40
SECTION_FLAGS = {"a": ALLOC, "w": WRITE, "x": EXECUTE, "M": MERGE, "S": STRINGS}
SECTION_TYPES = {"progbits": PROGBITS, "nobits": NOBITS, "note": NOTE, "init_array": 14, "fini_array": 15}
# Types, bindings and visibilities of symbols.
NOTYPE, OBJECT, FUNCTION, SECTION, FILE = range(5)
LOCAL, GLOBAL, WEAK = range(3)
DEFAULT, INTERNAL, HIDDEN, PROTECTED = range(4)

VERSIONS = (4, 5, 6)  # of the code object
PADDING = bytes.fromhex("000080bf")  # s_nop 0 on every target, with which code is aligned


class Reference(IntEnum):
    """The types of relocation."""

    ABS32_LO = 1
    ABS32_HI = 2
    ABS64 = 3
    REL32 = 4
    REL64 = 5
    ABS32 = 6
    GOTPCREL = 7
    GOTPCREL32_LO = 8
    GOTPCREL32_HI = 9
    REL32_LO = 10
    REL32_HI = 11
    RELATIVE64 = 13
    REL16 = 14


class Section:
    def __init__(
        self, name: str, kind: int = PROGBITS, flags: int = 0, alignment: int = 1, entry_size: int = 0
    ) -> None:
        self.name, self.kind, self.flags = name, kind, flags
        self.alignment, self.entry_size = alignment, entry_size
        self.data = bytearray()
        self.reserved = 0  # zeros after the data that no file holds
        self.address = 0
        self.relocations: list[Relocation] = []
        self.symbol = Symbol("", self, kind=SECTION)

    @property
    def size(self) -> int:
        return len(self.data) + self.reserved

    @property
    def is_code(self) -> bool:
        return bool(self.flags & EXECUTE)


class Symbol:
    def __init__(self, name: str, section: Section | None = None, offset: int = 0, kind: int = NOTYPE) -> None:
        self.name, self.section, self.offset, self.kind = name, section, offset, kind
        self.size = 0
        self.binding = LOCAL
        self.visibility = DEFAULT
        self.is_absolute = False

    @property
    def is_defined(self) -> bool:
        return self.section is not None or self.is_absolute

    @property
    def address(self) -> int:
        return self.offset + (self.section.address if self.section else 0)


class Relocation(Record):
    offset: int
    kind: int  # a Reference
    symbol: Symbol
    addend: int


class Image:
    def __init__(self, target: Target, version: int = VERSIONS[-1]) -> None:
        self.target, self.version = target, version
        self.sections: list[Section] = []
        self.symbols: list[Symbol] = []
        self.odd_flags = 0  # the bits in which the header differs from what LLVM 22 writes for the target
        self.is_linked = False  # its sections have their addresses, and what relocations remain are the loader's
        self.line_table: LineTable | None = None  # of one that was read from a file. It is never written


def align_up(value: int, alignment: int) -> int:
    return -(-value // alignment) * alignment
