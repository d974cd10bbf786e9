"""The code of one source file or code object, in the form that analyses take."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from wavesmith.codec import Instruction
from wavesmith.codec.addresses import Addresses
from wavesmith.errors import Use, quoted
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.occupancy import LARGEST_WORKGROUP
from wavesmith.isa.targets import Target
from wavesmith.records import Record

LAST_LINE = (1 << 31) - 1  # that an author's line may be
_LONGEST_PATH = 1024  # every finding repeats it
_ABSOLUTE = r"[/\\]|[A-Za-z]:"


class Origin(Record):
    """Where in the source an instruction was written. Inside a macro, that is a line of its body."""

    file: str
    line: int
    text: str  # the line as its author wrote it
    uses: tuple[Use, ...] = ()  # the innermost first
    offset: int = 0  # of the instruction in the bytes of that line, which may be data for several


class AuthorLine(NamedTuple):
    """The line of C or Python that a compiler made an instruction from. The fields are public.

    The paths are whatever the input says. They are text, and no file is opened through them.
    """

    file: str  # from `directory`
    line: int  # from 1
    directory: str = ""  # empty if the input does not say

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def as_json(self) -> dict[str, Any]:
        return {"text": str(self), **self._asdict()}


def author_file(root: str, folder: str, name: str) -> tuple[str, str]:
    """The `file` and `directory` of an `AuthorLine`. `root` is where the compiler ran, and `folder` starts there."""
    root, folder, name = (one[-_LONGEST_PATH:] for one in (root, folder, name))
    if re.match(_ABSOLUTE, name):
        root, name = posixpath.split(name)
    elif re.match(_ABSOLUTE, folder):
        root = folder
    elif folder != root:
        name = posixpath.join(folder, name)
    return name.removeprefix("./"), root


class Linkage(Record):
    """How the loader finds a kernel. Before linking, the addresses are offsets in their sections."""

    is_exported: bool
    entry_address: int
    descriptor_address: int


class Occurrence(NamedTuple):
    """Who ran an instruction in a launch, and what it touched. The fields are public."""

    workgroup: tuple[int, int, int]
    wave: int  # within the workgroup
    lane: int | None  # None for what a whole wave does
    address: int | None  # of the data. In LDS or scratch, within the workgroup's or the lane's own


class Entry(Record):
    """A place where execution can start: a kernel, or a function that is called and returns."""

    name: str
    position: int  # of its first instruction
    descriptor: Descriptor | None = None
    metadata: Mapping[str, Any] | None = None
    origin: Origin | None = None  # of the descriptor
    linkage: Linkage | None = None
    settings: Mapping[str, int] | None = None  # of the descriptor, as a source gives them: before any rounding

    @property
    def is_kernel(self) -> bool:
        return self.descriptor is not None

    @property
    def arguments(self) -> list[Mapping[str, Any]]:
        listed = (self.metadata or {}).get(".args")
        return [one if isinstance(one, dict) else {} for one in listed] if isinstance(listed, list) else []

    @property
    def most_work_items(self) -> int:
        """Of a workgroup."""
        match (self.metadata or {}).get(".reqd_workgroup_size"):
            case [int(x), int(y), int(z)] if 0 < x * y * z <= LARGEST_WORKGROUP:
                return x * y * z
        largest = self.stated(".max_flat_workgroup_size") or 0
        return largest if 0 < largest < LARGEST_WORKGROUP else LARGEST_WORKGROUP

    def stated(self, key: str) -> int | None:
        """A number from the metadata, which in a binary may hold anything."""
        value = (self.metadata or {}).get(key)
        return value if isinstance(value, int) else None


class Program(Record):
    """Instructions carry no position, so theirs are kept in parallel sequences."""

    file: str
    target: Target
    instructions: list[Instruction]
    addresses: Addresses
    starts: list[int]  # the positions that no instruction runs on into, such as the start of a section
    entries: list[Entry]  # by position; code before the first one starts at position 0
    origin_at: Callable[[int], Origin] | None = None  # by address; None for a binary
    unlowered: Mapping[int, Instruction] = {}  # by address: those that name v256 and up, and have no switch yet
    # Comments that matter. Where a source gives several programs, the first has them.
    preprocessor_lines: Sequence[Origin] = ()
    ignore_lines: Sequence[Origin] = ()
    left_out: int = 0  # the instructions in the middle of very long fills, where `addresses` has a gap
    unknown_symbols: Sequence[str] = ()  # each `.symbol` of the metadata that names no descriptor, in the first program
    # The line of a setting, of ".symbol" or of an argument with that index, by the name of the descriptor's symbol.
    declared_at: Callable[[str, str | int], Origin | None] | None = None
    labels: Callable[[], Mapping[int, Sequence[str]]] = dict  # by address
    texts: Callable[[], Mapping[str, Sequence[str]]] = dict  # the lines of each source file, by its path
    author_line_at: Callable[[int], AuthorLine | None] | None = None  # by address; its first call may read DWARF

    def origin(self, position: int) -> Origin | None:
        return self.origin_at(self.addresses[position]) if self.origin_at else None

    def author_line(self, position: int) -> AuthorLine | None:
        return self.author_line_at(self.addresses[position]) if self.author_line_at else None

    def declaration(self, entry: Entry, what: str | int) -> Origin | None:
        """The line that states this about a kernel, or else that of its descriptor."""
        return (self.declared_at and self.declared_at(f"{entry.name}.kd", what)) or entry.origin


def preprocessor_warning(line: str) -> str:
    return (
        f"{quoted(line.strip())} is read as a comment; preprocess the file first, as with `cpp -x assembler-with-cpp`"
    )
