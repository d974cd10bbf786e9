"""The directives that are AMDGPU's own: the target, descriptors and metadata."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from wavesmith.deferred import Deferred
from wavesmith.errors import MetadataError, StatementError
from wavesmith.expressions import absolute
from wavesmith.isa import descriptor
from wavesmith.isa.targets import Target, target_named
from wavesmith.objfile import elf, image
from wavesmith.objfile.image import Reference
from wavesmith.objfile.notes import metadata_note
from wavesmith.source import descriptors
from wavesmith.source.cursor import Cursor
from wavesmith.source.expander import Directive, Expander
from wavesmith.source.output import Output, Postponed, TracedSection
from wavesmith.source.references import References
from wavesmith.source.symbols import Symbols
from wavesmith.source.text import SourceLine, error_at


class Block:
    """An `.amdhsa_kernel` that is being read. Macros and conditions work inside it."""

    def __init__(self, name: str, place: SourceLine) -> None:
        self.name, self.place = name, place
        self.places: dict[str, SourceLine] = {}  # of the settings
        self.values: dict[str, int] = {}  # of those that are in range
        self.has_error = False


class Kernels:
    def __init__(
        self,
        output: Output,
        references: References,
        symbols: Symbols,
        expander: Expander,
        retarget: Callable[[Target], None],
        version: int,
    ) -> None:
        self._output, self._references, self._symbols, self._expander = output, references, symbols, expander
        self._retarget = retarget
        self.version = version
        self.odd_flags = 0
        self.block: Block | None = None
        self.places: dict[str, SourceLine] = {}  # of the blocks, by kernel
        self.declarations: dict[tuple[str, str | int], SourceLine] = {}  # for `Program.declared_at`
        self.settings: dict[str, dict[str, int]] = {}  # the values of the blocks, by kernel
        self.waves: dict[str, int] = {}  # where a block states the size
        self.directives: dict[str, Directive] = {
            ".amdgcn_target": self._target,
            ".amdhsa_code_object_version": self._version,
            ".amdhsa_kernel": self._begin,
            ".amdgpu_metadata": self._metadata,
            ".amdgpu_lds": self._lds_symbol,
        }

    def _target(self, cursor: Cursor) -> None:
        self._retarget(target_named(cursor.string()))

    def keep_flags(self, hidden_bits: int) -> None:
        if hidden_bits & ~elf.SETTING_FLAGS:
            raise StatementError("the bits in this line's comment would change what it says; delete that comment")
        self.odd_flags = hidden_bits

    def _version(self, cursor: Cursor) -> None:
        self.version = cursor.number()
        if self.version not in image.VERSIONS:
            raise StatementError("only code objects of versions 4 to 6 are supported")

    def _lds_symbol(self, cursor: Cursor) -> None:
        self._references.declare(cursor.name()).binding = image.GLOBAL
        cursor.rest()

    def _begin(self, cursor: Cursor) -> None:
        if self.block:
            raise error_at(self.block.place, "no .end_amdhsa_kernel closes this")
        self.block = Block(cursor.name(), self._expander.place)

    def setting(self, block: Block, directive: str, cursor: Cursor) -> None:
        target = self._symbols.target
        name = descriptors.setting_named(directive, target)
        if name in block.places:
            raise StatementError(f"{directive} is given twice")
        block.places[name] = self._expander.place
        expression = cursor.expression()

        def settle() -> None:
            value = absolute(expression, target)
            descriptors.check_range(name, value, target)
            block.values[name] = value

        if name == "wavefront_size32":
            settle()
            self.waves[block.name] = target.in_wave(32 if block.values[name] else 64).wave
        else:
            self._output.postpone(settle)

    def end(self, block: Block, hidden_bits: int) -> None:
        self.block, self.places[block.name] = None, block.place
        self.settings[block.name] = block.values
        self.declarations.update({(f"{block.name}.kd", name): place for name, place in block.places.items()})
        section = self._output.section
        self._symbols.label(f"{block.name}.kd")

        offset = self._output.emit(bytes(descriptor.SIZE))
        kernel, own = self._references.declare(block.name), self._references.declare(f"{block.name}.kd")
        own.kind, own.size, own.binding, own.visibility = (
            image.OBJECT,
            descriptor.SIZE,
            kernel.binding,
            kernel.visibility,
        )
        # The loader must not bind the kernel's name to other code, since the descriptor holds a fixed offset.
        kernel.visibility = kernel.visibility or image.PROTECTED
        entry = self._symbols.lookup(block.name)
        finish = partial(self._finish, block, section, offset, hidden_bits, entry)
        self._output.postponed.append(Postponed(block.place, finish))

    def _finish(
        self, block: Block, section: TracedSection, offset: int, hidden_bits: int, entry: int | Deferred
    ) -> None:
        if hidden_bits & descriptor.ENTRY.mask or isinstance(entry, int):
            raise StatementError("the descriptor's entry must be the kernel's label")
        if block.has_error or len(block.values) < len(block.places):
            return  # that is reported, and leaves nothing to judge the whole by
        try:
            bits = descriptors.descriptor_bits(block.values, self._symbols.target) ^ hidden_bits
        except descriptors.SettingError as error:
            raise error_at(block.places.get(error.name, block.place), error.cause) from None
        section.data[offset : offset + descriptor.SIZE] = bits.to_bytes(descriptor.SIZE, "little")
        self._references.relative(
            section, offset + descriptor.ENTRY_OFFSET, entry, Reference.REL64, descriptor.ENTRY_OFFSET
        )

    def _metadata(self, _: Cursor) -> None:
        from wavesmith.source.metadata import parse_metadata

        context, index = self._expander.place
        statements = self._expander.take_until([".end_amdgpu_metadata"])
        # Statements have lost their indentation, which YAML needs.
        lines = context.file.lines[context.first + index + 1 : context.first + index + 1 + len(statements)]
        indented = [line[: len(line) - len(line.lstrip())] + text for line, text in zip(lines, statements, strict=True)]
        located: dict[tuple[int, str | int], int] = {}
        try:
            note = metadata_note(document := parse_metadata("\n".join(indented), located))
        except MetadataError as error:
            raise error_at((context, index + min(error.position, len(statements))), error.cause) from None
        for (number, what), line in located.items():
            for kernel in document["amdhsa.kernels"][number : number + 1]:  # a repeated key replaces the first list
                self.declarations[kernel[".symbol"], what] = context, index + min(line, len(statements))
        self._output.push()
        self._output.switch(section := self._output.named(".note"))
        section.flags, section.alignment = image.ALLOC, 4
        self._output.emit(note)
        self._output.pop()
