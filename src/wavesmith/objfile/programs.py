"""The instructions of an `Image` whose sections have their addresses."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.addresses import Addresses
from wavesmith.codec.constants import signed
from wavesmith.isa import descriptor
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.targets import Target
from wavesmith.objfile import image
from wavesmith.objfile.image import Image, Section, Symbol
from wavesmith.objfile.notes import kernel_metadata
from wavesmith.objfile.repeats import Gap, shortened
from wavesmith.program import Entry, Linkage, Program
from wavesmith.records import Record


class Kernel(Record):
    symbol: Symbol  # of the descriptor
    descriptor: Descriptor
    address: int  # of the first instruction

    @property
    def name(self) -> str:
        return self.symbol.name.removesuffix(".kd")


class Stretch(Record):
    """Code from one function's start to the next. Decoding starts afresh at each."""

    section: Section
    address: int
    target: Target
    instructions: list[Instruction]
    gaps: list[Gap]


def kernels_in(source: Image) -> list[Kernel]:
    kernels = []
    for symbol in source.symbols:
        if symbol.name.endswith(".kd") and symbol.section and symbol.offset >= 0:
            data = symbol.section.data[symbol.offset : symbol.offset + descriptor.SIZE]
            if len(data) == descriptor.SIZE:
                bits = int.from_bytes(data, "little")
                address = symbol.address + signed(descriptor.ENTRY.get(bits), 64)
                kernels.append(Kernel(symbol, Descriptor(bits, source.target), address))
    return kernels


def stretches_in(source: Image, kernels: list[Kernel], shorten: bool = False) -> Iterator[Stretch]:
    for section, start, stop, target in code_in(source, kernels):
        with memoryview(section.data)[start - section.address : stop - section.address] as view:
            code, gaps = shortened(view, codec_for(target)) if shorten else (bytes(view), [])
        yield Stretch(section, start, target, codec_for(target).decode(code), gaps)


def code_in(source: Image, kernels: list[Kernel]) -> Iterator[tuple[Section, int, int, Target]]:
    """Where each stretch starts and stops. Objects among the code are left out.

    A function has the wave size of the kernel before it.
    """
    targets = {kernel.address: kernel.descriptor.target for kernel in kernels}
    entries = sorted(targets)
    target = targets[entries[0]] if targets else source.target
    symbols: dict[Section | None, list[Symbol]] = {}
    for symbol in source.symbols:
        symbols.setdefault(symbol.section, []).append(symbol)
    for section in sorted((one for one in source.sections if one.is_code), key=attrgetter("address")):
        own = symbols.get(section, [])
        objects = {one.address: one.address + one.size for one in own if one.kind == image.OBJECT and one.size}
        cuts = {*objects, *objects.values(), *(one.address for one in own if one.kind == image.FUNCTION)}
        end = section.address + len(section.data)
        cuts.update(entries[bisect_right(entries, section.address) : bisect_left(entries, end)])
        for start, stop in pairwise([section.address, *sorted(at for at in cuts if section.address < at < end), end]):
            target = targets.get(start, target)
            if start < stop and (start not in objects or start in targets):
                yield section, start, stop, target


def _add_addresses(stretch: Stretch, addresses: Addresses) -> int:
    """Gives its end."""
    if not stretch.gaps:
        return addresses.extend(stretch.address, stretch.instructions)
    packed, address, first = Addresses(), stretch.address, 0
    packed.extend(0, stretch.instructions)
    for gap in stretch.gaps:
        end = packed.first_from(gap.offset)
        address, first = addresses.extend(address, stretch.instructions[first:end]) + gap.size, end
    return addresses.extend(address, stretch.instructions[first:])


def program_of(instructions: list[Instruction], target: Target, address: int = 0) -> Program:
    """For code with no symbols."""
    addresses = Addresses()
    addresses.extend(address, instructions)
    return Program("", target, instructions, addresses, [0], [])


def programs_in(source: Image, file: str) -> list[Program]:
    """One for each wave size that it has code for."""
    kernels = kernels_in(source)
    metadata = kernel_metadata(source)
    starts = {one.address: Entry(one.name, 0) for one in source.symbols if one.section and one.kind == image.FUNCTION}
    for kernel in kernels:
        starts.pop(kernel.address, None)
    code = sorted(one.address for one in source.sections if one.is_code and one.size and not source.is_linked)
    entries = [
        (
            one.address,
            Entry(one.name, 0, one.descriptor, metadata.get(one.symbol.name), None, _linkage(one, source, code)),
        )
        for one in kernels
    ]

    def labels() -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for symbol in source.symbols:
            if symbol.name and symbol.section and symbol.section.is_code and symbol.kind != image.SECTION:
                names.setdefault(symbol.address, []).append(symbol.name)
        return names

    programs: dict[Target, Program] = {}
    ends: dict[Target, int] = {}
    for stretch in stretches_in(source, kernels, shorten=True):
        program = programs.setdefault(
            stretch.target, Program(file, stretch.target, [], Addresses(), [], [], labels=labels)
        )
        if ends.get(stretch.target) != stretch.address:
            program.starts.append(len(program.instructions))
        ends[stretch.target] = _add_addresses(stretch, program.addresses)
        program.instructions.extend(stretch.instructions)
        for gap in stretch.gaps:
            program = programs[stretch.target] = program._replace(left_out=program.left_out + gap.instructions)
    for program in programs.values():
        for address, entry in sorted([*starts.items(), *entries], key=lambda pair: pair[0]):
            if (position := program.addresses.position_at(address)) is not None:
                program.entries.append(entry._replace(position=position))
    lines = source.line_table.at if source.line_table else None
    found = [program._replace(author_line_at=lines) for program in programs.values()]
    described = {one.symbol.name for one in kernels}
    # Another object file may define a descriptor that this one declares.
    described |= {one.name for one in source.symbols if not one.is_defined}
    if found and (unknown := [name for name in metadata if name not in described]):
        found[0] = found[0]._replace(unknown_symbols=unknown)
    return found


def _linkage(kernel: Kernel, source: Image, unlinked_code: list[int]) -> Linkage:
    symbol, section = kernel.symbol, bisect_right(unlinked_code, kernel.address)
    return Linkage(
        symbol.binding != image.LOCAL and symbol.visibility in (image.DEFAULT, image.PROTECTED),
        kernel.address - (unlinked_code[section - 1] if section else 0),
        symbol.address if source.is_linked else symbol.offset,
    )
