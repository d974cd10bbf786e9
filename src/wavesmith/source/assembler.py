"""The loop over statements."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from wavesmith.codec import Codec, Instruction, codec_for
from wavesmith.codec.parser import Fixup, FixupKind
from wavesmith.errors import Error, LimitError, SourceError, StatementError, UnsupportedTargetError, quoted, suggestion
from wavesmith.expressions import skip_blanks
from wavesmith.isa import traits
from wavesmith.isa.errata import FAULTY_BRANCH_OFFSET
from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Target, target_named
from wavesmith.objfile.image import NOBITS, Image
from wavesmith.options import Options
from wavesmith.regexes import regex
from wavesmith.source import limits
from wavesmith.source.assembly import Assembly
from wavesmith.source.author_lines import AuthorLines
from wavesmith.source.cursor import HEAD, Cursor
from wavesmith.source.data import Data
from wavesmith.source.declarations import Declarations
from wavesmith.source.descriptors import PREFIX
from wavesmith.source.expander import Directive, Expander, Frame
from wavesmith.source.faults import Faults
from wavesmith.source.kernels import Kernels
from wavesmith.source.output import Output, Patches, TracedSection
from wavesmith.source.recovery import OLD_FORMAT, CannotGoOnError, is_instruction, recover
from wavesmith.source.references import References
from wavesmith.source.shortcuts import Shortcut, Shortcuts
from wavesmith.source.symbols import Symbols
from wavesmith.source.text import (
    HIDDEN_BITS,
    Context,
    Files,
    SourceFile,
    SourceLine,
    error_at,
    origin_of,
    preprocessor_notes,
)

_NAMED_TARGET = regex(r"(?:\.amdgcn_target|amdhsa\.target:)[ \t]*[\"']?([\w.:+-]*gfx[\w:+-]+)")
_STATED_WAVE = regex(r'(?m)^\.amdhsa_kernel[ \t]+"?([^\s"]+)|^\.amdhsa_wavefront_size32[ \t]+([01])\b')
_WORDS = regex(r"\.long[ \t]+(0x[0-9a-fA-F]{1,8}(?:, ?0x[0-9a-fA-F]{1,8}){0,3})")
_MOST_PADDINGS = 16  # rounds, each of which reads the source again
_WITHOUT_EFFECT = (".ident", ".addrsig", ".addrsig_sym", ".extern", ".line", ".loc_label")


class _Assumptions(NamedTuple):
    """What a source may say only after its code. Where it proves one wrong, it is read again."""

    target: Target | None
    waves: dict[str, int]
    padded: frozenset[int] = frozenset()  # the branches to labels, counted from 0, that an s_nop must follow


class _WrongTargetError(Exception):
    def __init__(self, target: Target) -> None:
        self.target = target


def assemble(main: SourceFile, files: Files, options: Options, patches: Patches | None = None) -> Assembly:
    """Without `patches`, an instruction that names v256 or above gets only the low bits of that number."""
    assumptions = _guess(main, options)
    readings = paddings = 0
    while readings - paddings < 3:
        readings += 1
        reader = _Reader(main, files, options, assumptions, patches)
        try:
            assembly = reader.run()
        except _WrongTargetError as wrong:
            assumptions = assumptions._replace(target=wrong.target)
            continue
        default = assembly.image.target.wave
        if any(wave != assumptions.waves.get(name, default) for name, wave in reader.kernels.waves.items()):
            assumptions = assumptions._replace(waves=reader.kernels.waves)
        elif not (faulty := reader.faulty_branches()):
            return assembly
        elif (paddings := paddings + 1) > _MOST_PADDINGS:
            message = f"more than {_MOST_PADDINGS} branches push each other to the faulty offset 0x3f"
            raise error_at(faulty[min(faulty)], message)
        else:
            assumptions = assumptions._replace(padded=assumptions.padded.union(faulty))
    raise Error(f"{main.path}: it names more than one target")


def _guess(main: SourceFile, options: Options) -> _Assumptions:
    text = "\n".join(main.statements) if ".amdgcn_target" in main.text or "amdhsa" in main.text else ""
    named = _NAMED_TARGET.findall(text)
    try:
        # With several, conditions choose, and they may ask what the target is.
        name = named[0] if named and (len(set(named)) == 1 or not options.target) else options.target
        target = target_named(name) if name else None
    except Error:
        target = target_named(options.target) if options.target else None  # the directive will name its line
    if target and options.target and (given := target_named(options.target)).processor is target.processor:
        target = given if name and ":" not in name and ".amdgcn_target" not in text else target
    waves, kernel = {}, ""
    for name, flag in _STATED_WAVE.findall(text):
        kernel = name or kernel
        if flag:
            waves[kernel] = 32 if flag == "1" else 64
    return _Assumptions(target, waves)


class _Reader:
    def __init__(
        self, main: SourceFile, files: Files, options: Options, assumptions: _Assumptions, patches: Patches | None
    ) -> None:
        self._main, self._options, self._assumptions = main, options, assumptions
        self._chosen: Target | None = None
        self._codec: Codec | None = None
        self._known: dict[str, bytes] = {}  # statements that name no symbol, whose registers are already counted
        self._messages: list[str] = []
        self._branches: list[tuple[TracedSection, int, SourceLine]] = []  # to labels, if an offset is faulty
        self._faults = Faults(limits.MAX_ERRORS_IN_EDITOR if options.is_edited else limits.MAX_ERRORS)
        self._output = output = Output(lambda: self._expander.place, patches)
        self._symbols = symbols = Symbols(self._target, output.here, lambda: self._expander.place, self._known.clear)
        self._expander: Expander = Expander(main, files, options.include, symbols)
        self._shortcuts = Shortcuts(self._expander, symbols)
        self._references = references = References(symbols, options.relocatable)
        self.kernels = Kernels(output, references, symbols, self._expander, self._retarget, options.version)
        self._data = Data(output, references, symbols, self._expander)
        self._author_lines = AuthorLines(output)
        self._directives: dict[str, Directive] = {
            **self._expander.directives,
            **self._data.directives,
            **Declarations(output, references, symbols).directives,
            **self.kernels.directives,
            **self._author_lines.directives,
            **dict.fromkeys((".error", ".err", ".abort"), _raise_error),
            **dict.fromkeys((".print", ".warning"), self._message),
        }
        for name, value in options.define.items():
            symbols.assign(name, value)
        symbols.keeps_places = options.is_edited

    def _target(self) -> Target:
        if self._chosen is None:
            if self._assumptions.target is None:
                raise StatementError("the source names no target; add .amdgcn_target, or give --target")
            self._chosen = self._assumptions.target.in_wave(self._options.wave)
        return self._chosen

    def _retarget(self, target: Target) -> None:
        if self._chosen is None:
            self._assumptions = self._assumptions._replace(target=target)
        elif self._chosen.id != target.id:
            raise _WrongTargetError(target)

    def run(self) -> Assembly:
        faults, files = self._faults, self._expander.files_read
        try:
            self._read_all()
        except SourceError as error:
            if not faults.has_lost_block:
                faults.errors.append(error)
        except CannotGoOnError:
            pass
        except UnsupportedTargetError:
            if not faults.errors:
                raise
        if self._options.is_edited and self._assumptions.target:
            self._resolve()  # where reading has stopped early, the branches before that still count
        elif faults.errors:
            raise faults.as_one(preprocessor_notes(files))
        try:
            image = Image(self._target(), self.kernels.version)
            image.odd_flags = self.kernels.odd_flags
            symbols = self._references.object_symbols()
        except StatementError as error:
            raise Error(f"{self._main.path}: {error}") from None
        sections = [section for section in self._output.sections.values() if not section.is_dropped]
        image.sections = list(sections)
        image.symbols = [
            one for one in symbols if not (isinstance(one.section, TracedSection) and one.section.is_dropped)
        ]
        return Assembly(
            image,
            self._main,
            list(files),
            sections,
            self.kernels.places,
            self.kernels.settings,
            self.kernels.declarations,
            self._symbols.vgpr_counts,
            self._messages,
            self._expander.included,
            self._author_lines,
            self._symbols,
            self._expander.macros,
            faults,
        )

    def faulty_branches(self) -> dict[int, SourceLine]:
        """By their numbers, once all is read. One that has its s_nop keeps it, whatever its offset has become."""
        return {
            number: place
            for number, (section, at, place) in enumerate(self._branches)
            if int.from_bytes(section.data[at : at + 2], "little") == FAULTY_BRANCH_OFFSET
            and number not in self._assumptions.padded
        }

    def _read_all(self) -> None:
        frames = self._expander.frames
        while frames:
            self._read(frames[-1])
        if self.kernels.block:
            raise error_at(self.kernels.block.place, "no .end_amdhsa_kernel closes this")
        self._resolve()

    def _resolve(self) -> None:
        faults, postponed = self._faults, self._output.postponed
        self._output.postponed = []
        for place, run in postponed:
            if faults.errors and (faults.is_full or faults.has_failed(place)):
                continue
            try:
                run()
            except StatementError as error:
                faults.add(error_at(place, error.cause), place)
            except SourceError as error:
                faults.add(error, place)

    def _read(self, frame: Frame) -> None:
        """Up to the first statement that may change the frame or the section."""
        section, context, statements, known = self._output.section, frame.context, frame.statements, self._known
        data, offsets, places = section.data, section.offsets, section.places
        shortcuts, frames = self._shortcuts.by_statement, self._expander.frames
        is_plain = self._output.patches is None and section.kind != NOBITS
        index, count, following = frame.position, len(statements), -1
        while index < count:
            text = statements[index]
            code = known.get(text) if is_plain else None
            if code is None and text:
                frame.position = index + 1
                if (shortcut := shortcuts.get(text)) is not None and self._takes(shortcut, text, context, index):
                    if frames[-1] is not frame:
                        return
                    index = frame.position
                    continue
                code = self._plain_code(text) if is_plain else None
                if code is None and not self._located(text, (context, index)):
                    return
            if code is not None:
                if index != following:
                    places.begin((context, index))
                following = index + 1
                offsets.append(len(data))
                data += code
            index += 1
        frame.position = count
        self._expander.finish_frame()

    def _plain_code(self, text: str) -> bytes | None:
        """Of an instruction whose symbols, if it has any, are plain numbers."""
        codec, macros, numbers = self._codec, self._expander.macros, self._symbols.numbers
        if macros and text.split(None, 1)[0] in macros:
            return None
        if text[0] == ".":
            return self._words_of(text)
        if codec is None:
            return None
        if (template := codec.parser.folder.templates.get(text)) is None:
            if (code := self._code_of(codec, text, False)) is not None:
                return code
            if (template := codec.parser.folder.learn(text, numbers)) is None:
                return None
        if self._faults.errors and self._faults.has_failed(self._expander.place):
            return None
        if (folded := template.filled(numbers)) is None:
            return None
        code = self._known.get(folded) or self._code_of(codec, folded, True)
        if code is not None and not template.formulas:
            self._known[text] = code
        return code

    def _words_of(self, text: str) -> bytes | None:
        """Generated sources spell many of their instructions as `.long`."""
        if not (found := _WORDS.fullmatch(text)) or self._output.section.is_dropped:
            return None
        return b"".join([int(word, 16).to_bytes(4, "little") for word in found[1].split(",")])

    def _code_of(self, codec: Codec, text: str, is_folded: bool) -> bytes | None:
        """Of an instruction that means the same everywhere."""
        instruction = codec.parser.parsed.get(text)
        if instruction is None and (encoding := codec.parser.words.encode(text)) is not None:
            if self._options.is_edited:
                codec.parser.remember(text, encoding.instruction())
            code, registers = encoding.code(), encoding.registers
        else:
            if instruction is None and is_folded:
                instruction = codec.parser.parse_constant(text)
            if instruction is None or instruction.mode:
                return None
            code, registers = instruction.code, instruction.touches
        if code is not None:
            self._symbols.used_registers |= registers
            self._known[text] = code
        return code

    def _takes(self, shortcut: Shortcut, statement: str, context: Context, index: int) -> bool:
        try:
            return not self._faults.errors and shortcut.take()
        except Error as error:
            self._fail(error, statement, (context, index))
            return True

    def _located(self, text: str, place: SourceLine) -> bool:
        """Say whether the statement was an instruction, which changes neither the frame nor the section."""
        statement, _, bits = text.partition(HIDDEN_BITS)
        statement = statement.rstrip()
        faults = self._faults
        if faults.errors and (faults.has_failed(place) or faults.calls_lost_macro(statement)):
            self._recover(statement, place)
            return False
        try:
            if self._statement(statement, int(bits, 16) if bits else 0):
                return True
        except Error as error:
            self._fail(error, statement, place)
        else:
            self._shortcuts.note(statement)
        return False

    def _fail(self, error: Error, statement: str, place: SourceLine) -> None:
        if isinstance(error, LimitError):
            raise error_at(place, error.cause) from None
        if isinstance(error, UnsupportedTargetError):
            raise UnsupportedTargetError(str(error_at(place, str(error)))) from None
        if isinstance(error, StatementError):
            error = error_at(place, error.cause, statement[error.position :])
        self._faults.add(error if isinstance(error, SourceError) else error_at(place, str(error)), place, statement)
        self._recover(statement, place)

    def _recover(self, statement: str, place: SourceLine) -> None:
        if self._assumptions.target is None:
            raise CannotGoOnError
        faults, is_edited = self._faults, self._options.is_edited
        if is_edited and self._output.section.is_code and is_instruction(statement, self._expander):
            # It will be one wait state at least, so leaving it out would bring false hazards.
            self._output.emit(codec_for(self._target()).parse("s_nop 0")[0].code)
        try:
            recover(statement, place, faults, self._expander, self.kernels.block, self._directives)
        except CannotGoOnError:
            if faults.is_full or not is_edited:
                raise
            faults.is_adrift = faults.has_lost_block = True

    def _statement(self, text: str, hidden_bits: int) -> bool:
        at = 0
        while (head := HEAD.match(text, at)) and head[3] == ":":
            self._label(head[1] or head[2])
            at = skip_blanks(text, head.end())
        if at == len(text) or text[at] == "#":
            return False
        name = head[1] or head[2] if head else ""
        if head and (head[3] or name in self._expander.macros or name.startswith(".")):
            cursor = Cursor(text, head.end(), self._symbols)
            if head[3]:
                self._assign(name, cursor)
            elif name in self._expander.macros and name not in self._expander.directives:
                self._expander.call(name, cursor)
            else:
                self._directive(name.lower(), cursor, hidden_bits)
            cursor.end()
            return False
        try:
            self._instruction(text[at:], hidden_bits)
        except StatementError as error:
            error.position += at
            raise
        return not at

    def _label(self, name: str) -> None:
        self._symbols.label(name)
        if wave := self._assumptions.waves.get(name):
            self._use_codec(self._target().in_wave(wave))

    def _use_codec(self, target: Target) -> Codec:
        if (codec := codec_for(target)) is not self._codec:
            self._codec = codec
            self._known.clear()
        return codec

    def _assign(self, name: str, cursor: Cursor) -> None:
        if name == ".":
            self._data.advance_to(cursor)
        else:
            self._symbols.assign(name, cursor.expression())

    def _directive(self, name: str, cursor: Cursor, hidden_bits: int) -> None:
        block = self.kernels.block
        if (
            name in _WITHOUT_EFFECT
            or name.startswith(".cfi_")
            or (
                block
                and name.startswith(PREFIX)
                and not name.startswith(f"{PREFIX}next_free")
                and self._options.only_lowering
                and self._target().caveat
            )
            or (self._output.section.is_dropped and name in self._data.directives)
        ):
            cursor.rest()
        elif name in self._directives:
            if name == ".macro":
                self._known.clear()  # a macro may take the name of an instruction or a directive
                self._shortcuts.forget()
            elif name == ".amdgcn_target":
                self.kernels.keep_flags(hidden_bits)
            self._directives[name](cursor)
        elif block and name == ".end_amdhsa_kernel":
            self.kernels.end(block, hidden_bits)
        elif block:
            self.kernels.setting(block, name, cursor)
        elif name in OLD_FORMAT:
            raise StatementError(f"{name} is for code objects of version 2, and only versions 4 to 6 are supported")
        elif name.startswith((".end", PREFIX)):
            raise StatementError(f"{quoted(name)} is outside the block that it belongs to")
        else:
            raise StatementError(
                f"unknown directive {quoted(name)}{suggestion(name, [*self._directives, *self._expander.macros])}"
            )

    def _message(self, cursor: Cursor) -> None:
        origin = origin_of(self._expander.place)
        self._messages.append(f"{origin.file}:{origin.line}: {'.warning' if cursor.is_done else cursor.string()}")

    def _instruction(self, text: str, hidden_bits: int) -> None:
        codec = self._codec or self._use_codec(self._default_target())
        section, references, is_patched = self._output.section, self._references, self._output.patches is not None
        if text[:4].lower() == "cvt.":
            instruction, fixup = self._conversion(text, codec)
        elif self._options.only_lowering and self._target().caveat and not codec.parser.forms(text.split()[0]):
            return
        else:
            instruction, fixup = codec.parse(text, self._symbols)
        if hidden_bits:
            instruction = codec.with_hidden_bits(instruction, hidden_bits)
        self._symbols.used_registers |= instruction.touches
        code = instruction.code
        is_branch = fixup and instruction.traits & (traits.JUMP | traits.BRANCH)
        if is_branch and self._target().has(Feature.BRANCH_OFFSET_FAULT):
            if len(self._branches) in self._assumptions.padded:
                code += codec.parse("s_nop 0", self._symbols)[0].code
            self._branches.append((section, len(section.data), self._expander.place))
        offset = self._output.emit(code)
        if instruction.mode and not is_patched:
            section.unlowered[offset] = instruction
        if fixup:
            section.symbolic.add(offset)
        if fixup and fixup.kind is FixupKind.BRANCH:
            self._output.postpone(partial(references.branch, section, offset, fixup.value))
        elif fixup:
            size = instruction.size - fixup.offset
            self._output.postpone(
                partial(references.fill, section, offset + fixup.offset, size, fixup.value, is_literal=True)
            )

    def _conversion(self, text: str, codec: Codec) -> tuple[Instruction, Fixup | None]:
        from wavesmith.codec.conversions import form_of, parts_of

        section, form = self._output.section, form_of(text, self._target(), self._symbols)
        section.conversions[len(section.data)] = form
        try:
            return codec.parse(form.format(parts_of(text)[1]), self._symbols)
        except StatementError as error:
            raise StatementError(f"on {self._target().name} this is {form.split()[0]}: {error.cause}") from None

    def _default_target(self) -> Target:
        """Code before the first kernel has that kernel's wave size."""
        return self._target().in_wave(next(iter(self._assumptions.waves.values()), None))


def _raise_error(cursor: Cursor) -> None:
    raise StatementError(cursor.string() if cursor.sees('"') else "the source stops itself here")
