"""Puts a listing together: sections, symbols, descriptors and metadata."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from wavesmith.errors import Error
from wavesmith.isa import descriptor
from wavesmith.listing.code import Code
from wavesmith.listing.data import data_lines
from wavesmith.listing.labels import Labels
from wavesmith.listing.printer import bits_comment
from wavesmith.objfile import image
from wavesmith.objfile.image import PADDING, Image, Reference, Section, Symbol
from wavesmith.objfile.notes import notes_in
from wavesmith.objfile.programs import Kernel, code_in, kernels_in
from wavesmith.objfile.relocate import place_for_analysis
from wavesmith.source.descriptors import PREFIX, directives_for
from wavesmith.source.metadata import metadata_lines
from wavesmith.source.section_names import is_dropped, usual_kind_and_flags

_KERNEL_ALIGNMENT = 256
_LINKERS_OWN = (".got", ".relro_padding")
_BINDINGS = {image.GLOBAL: ".globl", image.WEAK: ".weak"}
_VISIBILITIES = {image.PROTECTED: ".protected", image.HIDDEN: ".hidden", image.INTERNAL: ".internal"}
_TYPES = {image.FUNCTION: "@function", image.OBJECT: "@object"}
_QUADS = (Reference.ABS64, Reference.REL64, Reference.RELATIVE64)

# What stands at an address, up to the next such piece: lines, or None for plain data.
_Pieces = dict[int, list[str] | None]


def listing_of(source: Image) -> str:
    if not source.is_linked:
        place_for_analysis(source)
    return "\n".join([*_Writer(source).lines(), ""])


class _Writer:
    def __init__(self, source: Image) -> None:
        self._source = source
        self._labels = Labels(source)
        self._sections = _named(sorted((one for one in source.sections if not _is_linkers_own(one)), key=_rank))
        self._pieces: dict[Section, _Pieces] = {section: {section.address: None} for section in source.sections}
        self._symbols = {symbol.name: symbol for symbol in source.symbols}
        self._implied: dict[Symbol, int] = {}  # kernels, with the visibility to state; `.amdhsa_kernel` does the rest
        self._described: set[Symbol] = set()
        kernels = kernels_in(source)
        self._aligned = {kernel.address for kernel in kernels if kernel.address % _KERNEL_ALIGNMENT == 0}
        # With preloaded arguments, the hardware starts this far in.
        preloading = {one.address for one in kernels if one.descriptor["user_sgpr_kernarg_preload_length"]}
        self._aligned |= {address + _KERNEL_ALIGNMENT for address in preloading & self._aligned}
        code = [(stretch[0], Code(*stretch, self._labels)) for stretch in code_in(source, kernels)]
        for section in self._sections:
            if not section.is_code:
                self._add_references(section)
        for kernel in kernels:
            self._add_descriptor(kernel)
        self._declarations = [line for symbol in self._labels.names for line in self._declare(symbol)]
        labelled = {section: sorted(labels) for section, labels in self._labels.at.items()}
        entries = self._aligned | {one.address for one in source.symbols if one.kind == image.FUNCTION}
        for section, one in code:
            self._pieces[section] |= {one.end: None, **dict(one.pieces(labelled[section], entries))}

    def lines(self) -> Iterator[str]:
        yield f'\t.amdgcn_target "amdgcn-amd-amdhsa--{self._source.target.id}"' + bits_comment(self._source.odd_flags)
        yield f"\t.amdhsa_code_object_version {self._source.version}"
        yield from self._declarations
        for section, name in self._sections.items():
            yield ""
            yield from _notes(section, name) if section.kind == image.NOTE else self._section(section)

    def _place(self, section: Section, address: int, size: int, lines: list[str]) -> None:
        self._pieces[section].setdefault(address + size, None)
        self._pieces[section][address] = lines

    def _add_references(self, section: Section) -> None:
        for relocation in section.relocations:
            if not (text := self._labels.expression(relocation, is_literal=False)):
                raise Error(f"no directive can express a relocation of type {relocation.kind} in {section.name}")
            size, directive = (8, ".quad") if relocation.kind in _QUADS else (4, ".long")
            self._place(section, section.address + relocation.offset, size, [f"\t{directive} {text}"])

    def _add_descriptor(self, kernel: Kernel) -> None:
        own, entry, section = kernel.symbol, self._symbols.get(kernel.name), kernel.symbol.section
        assert section
        names = self._labels.names
        is_usual = entry in names and entry.address == kernel.address and names[own].strip('"') == own.name
        if entry and is_usual and (found := directives_for(kernel.descriptor)):
            values, hidden = found
            settings = [f"\t\t{PREFIX}{name} {value}" for name, value in values.items()]
            end = "\t.end_amdhsa_kernel" + bits_comment(hidden)
            self._pieces[section].pop(own.address + descriptor.ENTRY_OFFSET, None)
            self._pieces[section].pop(own.address + descriptor.ENTRY_OFFSET + 8, None)
            self._place(section, own.address, descriptor.SIZE, [f"\t.amdhsa_kernel {names[entry]}", *settings, end])
            self._labels.at[section][own.address].remove(names[own])
            self._implied[entry] = own.visibility
            self._described.add(own)
        elif label := self._labels.label(kernel.address):
            self._place(section, own.address + descriptor.ENTRY_OFFSET, 8, [f"\t.quad {label}-{names[own]}"])

    def _declare(self, symbol: Symbol) -> Iterator[str]:
        name = self._labels.names[symbol]
        if symbol in self._described or (symbol.section and symbol.section not in self._sections):
            return
        for directive in (
            _BINDINGS.get(symbol.binding),
            _VISIBILITIES.get(self._implied.get(symbol, symbol.visibility)),
        ):
            if directive:
                yield f"\t{directive} {name}"
        if symbol.kind in _TYPES:
            yield f"\t.type {name},{_TYPES[symbol.kind]}"
        if symbol.is_absolute:
            yield f"\t.set {name}, {symbol.offset:#x}"
        if symbol.size:
            is_inside = symbol.section and symbol.section.is_code and symbol.offset + symbol.size <= symbol.section.size
            end = self._labels.label(symbol.address + symbol.size, symbol.section) if is_inside else None
            yield f"\t.size {name}, {f'{end}-{name}' if end else symbol.size}"

    def _section(self, section: Section) -> Iterator[str]:
        yield from _heading(section, self._sections[section])
        pieces, labels, end = self._pieces[section], self._labels.at[section], section.address + section.size
        starts = sorted({*pieces, *labels, end})
        inner: list[str] = []
        current: list[str] | None = None
        base, anchor = section.address, ""
        for address, following in pairwise([*starts, end]):
            if address not in pieces and current is not None and address < end:  # a label inside an instruction
                inner += [f"\t.set {name}, {anchor}+{address - base}" for name in labels[address]]
                continue
            if self._is_aligned_entry(section, address):
                yield "\t.p2align 8"
            yield from (f"{name}:" for name in labels.get(address, ()))
            current, base = pieces.get(address), address
            if current is not None:
                if following not in pieces and following < end:
                    anchor = self._labels.unused(f".Lbefore{base:x}")
                    yield f"{anchor}:"
                yield from current
            elif address < following:
                yield from self._data(section, address, following)
        yield from inner

    def _is_aligned_entry(self, section: Section, address: int) -> bool:
        """The end of one section may be the address of a kernel in the next."""
        return address in self._aligned and 0 < address - section.address < section.size

    def _data(self, section: Section, start: int, end: int) -> Iterator[str]:
        if section.kind == image.NOBITS:
            yield f"\t.zero {end - start}"
            return
        data = bytes(section.data[start - section.address : end - section.address])
        is_padding = len(data) < _KERNEL_ALIGNMENT and data == PADDING * (len(data) // 4)
        yield from () if is_padding and self._is_aligned_entry(section, end) else data_lines(data)


def _rank(section: Section) -> int:
    return 0 if section.is_code else 2 if section.kind == image.NOTE else 1


def _is_linkers_own(section: Section) -> bool:
    return section.name in _LINKERS_OWN and bool(section.flags & image.WRITE) and not section.is_code


def _named(sections: list[Section]) -> dict[Section, str]:
    """With their own names, unless one would have its section dropped, made code, or joined to one of another kind."""
    names: dict[Section, str] = {}
    kinds: dict[str, tuple[int, bool]] = {}
    for section in sections:
        name = "".join(one if one.isprintable() and one not in '"\\' else "_" for one in section.name) or "_"
        kind = section.kind, section.is_code
        if is_dropped(name) or (usual_kind_and_flags(name)[1] & image.EXECUTE and not section.is_code):
            name = f"_{name}"
        while kinds.setdefault(name, kind) != kind:
            name = f"_{name}"
        names[section] = name
    return names


def _heading(section: Section, name: str) -> Iterator[str]:
    flags = "".join(letter for letter, flag in image.SECTION_FLAGS.items() if section.flags & flag and letter.islower())
    kind = next((name for name, one in image.SECTION_TYPES.items() if one == section.kind), "progbits")
    yield "\t.text" if name == ".text" else f'\t.section "{name}","{flags}",@{kind}'
    yield f"\t.p2align {section.alignment.bit_length() - 1}"


def _notes(section: Section, name: str) -> Iterator[str]:
    for data, metadata in notes_in(section):
        if lines := metadata_lines(metadata):
            yield from ["\t.amdgpu_metadata", *lines, "\t.end_amdgpu_metadata"]
        else:
            yield from [*_heading(section, name), *data_lines(data)]
