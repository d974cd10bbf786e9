"""The steps that the Python interface and the command line share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from wavesmith.errors import Error, UnreadCodeError, UnsupportedTargetError, quoted
from wavesmith.inputs import Input, image_of, parts_of, unread_note
from wavesmith.isa.targets import Target, target_named
from wavesmith.objfile.elf import FIRST_WITH_GENERICS
from wavesmith.objfile.image import Image
from wavesmith.objfile.parts import Part, unbundled
from wavesmith.objfile.programs import kernels_in, programs_in
from wavesmith.options import Options
from wavesmith.program import Program

if TYPE_CHECKING:
    from wavesmith.passes.draft import Draft
    from wavesmith.source.assembly import Assembly
    from wavesmith.source.text import Files, SourceFile

_Result = TypeVar("_Result")
_MOST_NAMED = 10  # of the damaged members of one file


def text_input(source: str, name: str = "<source>") -> Input:
    try:
        return Input(name, memoryview(source.encode(errors="surrogateescape")))
    except UnicodeEncodeError as error:
        line = source.count("\n", 0, error.start) + 1
        raise Error(f"{name}:{line}: a lone surrogate is not text") from None


def _opened(source: Input) -> tuple[SourceFile, Files]:
    from wavesmith.source.text import Files, SourceFile, decode

    files = Files()
    return files.add(SourceFile(source.name, decode(source.data))), files


def assembled(source: Input, options: Options) -> Assembly:
    """Lowered, with every origin in the text as it is."""
    if source.is_binary:
        raise Error(f"{source.name}: this is a binary, not source")
    assembly = lowered(*_opened(source), options)
    _note_overruled(source, options, assembly.image.target)
    if (image := assembly.image).target.processor.members and image.version < FIRST_WITH_GENERICS:
        needs = f"{image.target.name} needs code object version {FIRST_WITH_GENERICS}"
        source.notes.append(f"{source.name}: {needs}; version {image.version} cannot mark code as generic")
    return assembly


def lowered(main: SourceFile, files: Files, options: Options) -> Assembly:
    from wavesmith.source.assembler import assemble

    assembly = assemble(main, files, options)
    if not any(section.unlowered for section in assembly.sections):
        return assembly
    from wavesmith.passes.inject import patches_for

    return assemble(main, files, options, patches_for(assembly))


def _note_overruled(source: Input, options: Options, own: Target) -> None:
    if not options.target:
        return
    given = target_named(options.target)
    settings = ((given.xnack, own.xnack), (given.sramecc, own.sramecc))
    suited = (own.processor, *own.processor.members * source.is_binary)
    if given.processor not in suited or any(asked not in (None, used) for asked, used in settings):
        source.notes.append(f"{source.name}: its own target, {own.id}, overrules the given {given.id}")


def object_file(assembly: Assembly, relocatable: bool) -> bytes:
    from wavesmith.objfile.linker import link
    from wavesmith.objfile.writer import write_relocatable

    try:
        return (write_relocatable if relocatable else link)(assembly.image)
    except Error as error:
        raise Error(f"{assembly.main.path}: {error}") from None


def _note(binary: Input, place: str, text: str) -> None:
    binary.notes.append(f"{binary.name}: {place}{text}")


def _from_each_image(
    binary: Input, options: Options, parts: list[Part] | None, use: Callable[[Image], Iterable[_Result]]
) -> Iterator[_Result]:
    """Damage is raised once all the rest is read. If there is no image, the reason is raised."""
    wanted = target_named(options.target) if options.target else None
    has_image, reason, damage = False, "it has no GPU code", []
    for part in parts_of(binary) if parts is None else parts:
        for entry in unbundled(part):
            try:
                image, has_image = image_of(entry, wanted), True
                if binary.is_code_object:
                    _note_overruled(binary, options, image.target)
                if image.line_table:
                    image.line_table.tell = partial(_note, binary, entry.place)
                yield from use(image)
            except UnreadCodeError as error:
                binary.unread.add(str(error))
            except UnsupportedTargetError as error:
                reason = reason if entry.label.startswith("host") else str(error)
            except Error as error:
                damage.append(f"{entry.place}{error}")
    if damage:
        more = [f"and {len(damage) - _MOST_NAMED:,} more"] * (len(damage) > _MOST_NAMED)
        raise Error(f"{binary.name}: {'; '.join(damage[:_MOST_NAMED] + more)}")
    if not has_image:
        raise UnsupportedTargetError(
            unread_note(binary.name, binary.unread) if binary.unread else f"{binary.name}: {reason}"
        )


def images_of(binary: Input, options: Options, parts: list[Part] | None = None) -> Iterator[Image]:
    """Of the whole file, or of some of its parts."""
    return _from_each_image(binary, options, parts, lambda image: [image])


def programs_of(source: Input, options: Options, parts: list[Part] | None = None) -> Iterator[Program]:
    def programs(image: Image) -> Iterator[Program]:
        if not image.is_linked:
            from wavesmith.objfile.relocate import place_for_analysis

            place_for_analysis(image)
        yield from (found := programs_in(image, source.name))
        reached = {entry.name for program in found for entry in program.entries}
        if image.is_linked and (lost := [one.name for one in kernels_in(image) if one.name not in reached]):
            raise Error(f"it is damaged: the descriptor of kernel {quoted(lost[0])} points to no code")

    if source.is_binary:
        yield from _from_each_image(source, options, parts, programs)
        return
    try:
        assembly = assembled(source, options)
    except UnsupportedTargetError as error:
        # A given target asks for one GPU's code, so nothing that was wanted is missed.
        raise (error if options.target else UnreadCodeError(str(error))) from None
    yield from (read := assembly.programs())
    if not read:
        _note_preprocessor(source, assembly)


def _note_preprocessor(source: Input, assembly: Assembly) -> None:
    """For a source with no instruction to hang a warning on. All of its code may lie behind an #include."""
    from wavesmith.source.preprocessor import is_inclusion
    from wavesmith.source.text import preprocessor_notes

    source.notes += preprocessor_notes(assembly.files)
    if any(is_inclusion(line.text) for file in assembly.files for line in file.preprocessor_lines):
        source.unread.add("code behind #include")


def listing(image: Image, name: str) -> str:
    from wavesmith.listing import listing_of

    try:
        return listing_of(image)
    except Error as error:
        raise Error(f"{name}: {error}") from None


def only_image(binary: Input, options: Options) -> Image:
    if not binary.is_code_object:
        raise Error(f"{binary.name}: this is not a code object")
    return next(images_of(binary, options._replace(target=None)))


def draft_of(source: Input, options: Options) -> Draft:
    """A code object is rewritten through its source form."""
    from wavesmith.passes.draft import Draft

    if source.is_binary:
        image = only_image(source, options)
        _note_overruled(source, options, image.target)
        source, options = text_input(listing(image, source.name), source.name), Options(relocatable=not image.is_linked)
    draft = Draft(*_opened(source), options)
    _note_overruled(source, options, draft.assembly.image.target)
    return draft


def code_object_of(draft: Draft) -> bytes:
    return object_file(
        assembled(text_input(draft.main.text, draft.main.path), draft.options), draft.options.relocatable
    )
