"""What a source comes to: an image, and the way back from its bytes to lines."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from operator import attrgetter

from wavesmith.deferred import Address
from wavesmith.objfile.image import Image
from wavesmith.objfile.programs import programs_in
from wavesmith.objfile.relocate import place_for_analysis
from wavesmith.program import AuthorLine, Origin, Program
from wavesmith.source.author_lines import AuthorLines
from wavesmith.source.faults import Faults
from wavesmith.source.macros import Body
from wavesmith.source.output import TracedSection
from wavesmith.source.symbols import Symbols
from wavesmith.source.text import SourceFile, SourceLine, origin_of


class Assembly:
    def __init__(
        self,
        image: Image,
        main: SourceFile,
        files: list[SourceFile],
        sections: list[TracedSection],
        descriptors: dict[str, SourceLine],
        settings: dict[str, dict[str, int]],
        declarations: dict[tuple[str, str | int], SourceLine],
        vgpr_counts: list[tuple[SourceLine, int]],
        messages: list[str],
        included: set[str],
        author_lines: AuthorLines,
        symbols: Symbols,
        macros: dict[str, Body],
        faults: Faults,
    ) -> None:
        self.image, self.main, self.sections = image, main, sections
        self.files = files  # the main one, and those that it includes
        self.descriptors = descriptors  # by kernel
        self._settings, self._declarations = settings, declarations
        self.vgpr_counts = vgpr_counts  # where the source reads .amdgcn.next_free_vgpr, and what it gets
        self.messages = messages  # of .print and .warning
        self.included = included  # the paths that .include and .incbin have read
        self._author_lines = author_lines
        self._named, self.definitions, self.macros = symbols.named, symbols.places, macros
        self.faults = faults  # there are none, unless the source is being edited

    @cached_property
    def _code(self) -> list[TracedSection]:
        return [section for section in self.sections if section.is_code and section.size]

    def place_of(self, address: int) -> tuple[TracedSection, int]:
        """Once the image is placed."""
        section = self._code[bisect_right(self._code, address, key=attrgetter("address")) - 1]
        return section, address - section.address

    def address_of(self, label: str) -> int | None:
        """Once the image is placed. It knows the local labels too, which the image has no symbols for."""
        place = self._named[label].value if label in self._named else None
        if isinstance(place, Address) and isinstance(place.section, TracedSection):
            return place.section.address + place.offset
        return None

    def _labels(self) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for name in self._named:
            if (address := self.address_of(name)) is not None:
                names.setdefault(address, []).append(name)
        return names

    def _texts(self) -> dict[str, list[str]]:
        return {file.path: file.lines for file in self.files}

    def programs(self) -> list[Program]:
        """This places the image, which is then no longer fit to be written."""
        place_for_analysis(self.image)
        unlowered = {section.address + at: one for section in self._code for at, one in section.unlowered.items()}

        def origin_at(address: int) -> Origin:
            section, offset = self.place_of(address)
            return section.origin_at(offset)

        def author_line_at(address: int) -> AuthorLine | None:
            return self._author_lines.at(*self.place_of(address))

        def declared_at(symbol: str, what: str | int) -> Origin | None:
            place = self._declarations.get((symbol, what))
            return place and origin_of(place)

        programs = programs_in(self.image, self.main.path)
        for program in programs:
            program.entries[:] = [
                entry._replace(origin=origin_of(self.descriptors[entry.name]), settings=self._settings[entry.name])
                if entry.name in self.descriptors
                else entry
                for entry in program.entries
            ]
        if programs:
            programs[0] = programs[0]._replace(
                preprocessor_lines=[line for file in self.files for line in file.preprocessor_lines],
                ignore_lines=[line for file in self.files for line in file.ignore_lines],
            )
        return [
            program._replace(
                origin_at=origin_at,
                declared_at=declared_at,
                labels=self._labels,
                texts=self._texts,
                unlowered=unlowered,
                author_line_at=None if self._author_lines.is_empty else author_line_at,
            )
            for program in programs
        ]
