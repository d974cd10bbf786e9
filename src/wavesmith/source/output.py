"""The sections that a source fills, and the values in them that have to wait for its end."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise, repeat

from wavesmith.codec import Instruction
from wavesmith.deferred import Address
from wavesmith.errors import LimitError, StatementError
from wavesmith.objfile import image
from wavesmith.objfile.image import Section
from wavesmith.program import Origin
from wavesmith.records import Record
from wavesmith.source.limits import MAX_BYTES
from wavesmith.source.section_names import is_dropped, usual_kind_and_flags
from wavesmith.source.text import SourceLine, origin_of

_MOST_SECTIONS = 30_000  # with a table of relocations for each, ELF can still count them


class Places:
    """The line of each statement of a section. Of lines that follow each other, only the first is kept."""

    def __init__(self, offsets: list[int]) -> None:
        self._offsets = offsets  # one for each statement
        self._numbers: list[int] = []
        self._firsts: list[SourceLine] = []

    def begin(self, place: SourceLine) -> None:
        """The next statement is on this line, and any others are on the lines after it."""
        self._numbers.append(len(self._offsets))
        self._firsts.append(place)

    def keep(self, count: int) -> None:
        """Only the first statements."""
        kept = bisect_right(self._numbers, count - 1)
        del self._offsets[count:], self._numbers[kept:], self._firsts[kept:]

    def __getitem__(self, number: int) -> SourceLine:
        run = bisect_right(self._numbers, number) - 1
        context, index = self._firsts[run]
        return context, index + number - self._numbers[run]

    def __iter__(self) -> Iterator[SourceLine]:
        runs = pairwise([*self._numbers, len(self._offsets)])
        for (context, index), (first, end) in zip(self._firsts, runs, strict=True):
            yield from zip(repeat(context), range(index, index + end - first))


class TracedSection(Section):
    """It knows which statement gave which bytes."""

    def __init__(self, name: str) -> None:
        super().__init__(name, *usual_kind_and_flags(name), 4 if name == ".text" else 1)
        self.is_dropped = is_dropped(name)
        self.offsets: list[int] = []
        self.places = Places(self.offsets)
        self.patches = 0  # statements that lowering has added
        # By offset: instructions that name v256 and up, the forms of portable conversions, and uses of a label.
        self.unlowered: dict[int, Instruction] = {}
        self.conversions: dict[int, str] = {}
        self.symbolic: set[int] = set()

    def size_at(self, index: int) -> int:
        return (self.offsets[index + 1] if index + 1 < len(self.offsets) else self.size) - self.offsets[index]

    def statement_at(self, offset: int) -> int:
        return bisect_right(self.offsets, offset) - 1

    def origin_at(self, offset: int) -> Origin:
        index = self.statement_at(offset)
        return origin_of(self.places[index], offset - self.offsets[index])


class Postponed(Record):
    place: SourceLine
    run: Callable[[], None]


class Patch(Record):
    """Code to put around that of a statement, or in its place."""

    before: bytes
    own: bytes | None
    after: bytes


Patches = Mapping[tuple[str, int], Patch]  # by section and number of the statement in it


class Output:
    def __init__(self, place: Callable[[], SourceLine], patches: Patches | None) -> None:
        self._place, self.patches = place, patches
        self.sections: dict[str, TracedSection] = {}
        self.section = self._previous = self.named(".text")
        self._stack: list[tuple[TracedSection, TracedSection]] = []
        self._data_bytes = 0
        self.postponed: list[Postponed] = []

    def named(self, name: str) -> TracedSection:
        if name not in self.sections:
            if len(self.sections) >= _MOST_SECTIONS:
                raise LimitError(f"a source may have at most {_MOST_SECTIONS:,} sections")
            self.sections[name] = TracedSection(name)
        return self.sections[name]

    def switch(self, section: TracedSection) -> None:
        self._previous, self.section = self.section, section

    def switch_back(self) -> None:
        self.switch(self._previous)

    def push(self) -> None:
        self._stack.append((self.section, self._previous))

    def pop(self) -> None:
        if not self._stack:
            raise StatementError("no .pushsection comes before this")
        self.section, self._previous = self._stack.pop()

    def here(self) -> Address:
        return Address(self.section, len(self.section.data))

    def emit(self, data: bytes, count: int = 1) -> int:
        """Append the bytes `count` times, and give their offset."""
        section = self.section
        if not self.patches or not (patch := self.patches.get((section.name, len(section.offsets) - section.patches))):
            return self._append(data, count)
        section.patches += 2
        self._append(patch.before, 1)
        start = self._append(data if patch.own is None else patch.own, count)
        self._append(patch.after, 1)
        return start

    def _append(self, data: bytes, count: int) -> int:
        section, start = self.section, len(self.section.data)
        self.spend(len(data) * count)
        if section.kind == image.NOBITS and any(data):
            raise StatementError(f"{section.name} can hold only zeros")
        section.places.begin(self._place())
        section.offsets.append(start)
        section.data += data * count if data else b""
        return start

    def spend(self, size: int) -> None:
        self._data_bytes += max(size, 0)
        if self._data_bytes > MAX_BYTES:
            raise LimitError(f"the source gives more than {MAX_BYTES >> 20} MiB of data")

    def postpone(self, run: Callable[[], None]) -> None:
        self.postponed.append(Postponed(self._place(), run))
