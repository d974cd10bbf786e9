"""The steps that the Python interface and the command line share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from wavesmith.errors import Error, UnsupportedTargetError
from wavesmith.inputs import Input, images_in, parts_of
from wavesmith.isa.targets import target_named
from wavesmith.objfile.image import Image
from wavesmith.objfile.programs import programs_in
from wavesmith.objfile.relocate import place_for_analysis
from wavesmith.options import Options
from wavesmith.program import Program

if TYPE_CHECKING:
    from wavesmith.passes.draft import Draft
    from wavesmith.source.assembly import Assembly
    from wavesmith.source.text import Files, SourceFile


def text_input(source: str, name: str = "<source>") -> Input:
    try:
        return Input(name, memoryview(source.encode(errors="surrogateescape")))
    except UnicodeEncodeError as error:
        line = source.count("\n", 0, error.start) + 1
        raise Error(f"{name}:{line}: a lone surrogate is not text") from None


def _opened(source: Input) -> tuple[SourceFile, Files]:
    from wavesmith.source.text import Files, SourceFile, decode

    files = Files()
    return files.add(SourceFile(source.name, decode(bytes(source.data)))), files


def assembled(source: Input, options: Options) -> Assembly:
    """Lowered, with every origin in the text as it is."""
    from wavesmith.source.assembler import assemble

    if source.is_binary:
        raise Error(f"{source.name}: this is a binary, not source")
    main, files = _opened(source)
    assembly = assemble(main, files, options)
    if not any(section.unlowered for section in assembly.sections):
        return assembly
    from wavesmith.passes.inject import patches_for

    return assemble(main, files, options, patches_for(assembly))


def object_file(assembly: Assembly, relocatable: bool) -> bytes:
    from wavesmith.objfile.linker import link
    from wavesmith.objfile.writer import write_relocatable

    try:
        return (write_relocatable if relocatable else link)(assembly.image)
    except Error as error:
        raise Error(f"{assembly.main.path}: {error}") from None


def images_of(binary: Input, options: Options, parts: list[memoryview] | None = None) -> Iterator[Image]:
    """Of the whole file, or of some of its parts. If there is none, the reason is raised."""
    wanted = target_named(options.target) if options.target else None
    reason: Error | None = UnsupportedTargetError("it has no GPU code")
    try:
        for part in parts_of(binary) if parts is None else parts:
            for image in images_in(part, wanted):
                if isinstance(image, Image):
                    reason = None
                    yield image
                elif reason:
                    reason = image
        if reason:
            raise reason
    except Error as error:
        raise type(error)(f"{binary.name}: {error}") from None


def programs_of(source: Input, options: Options, parts: list[memoryview] | None = None) -> Iterator[Program]:
    if not source.is_binary:
        yield from assembled(source, options).programs()
        return
    for image in images_of(source, options, parts):
        try:
            if not image.is_linked:
                place_for_analysis(image)
            programs = programs_in(image, source.name)
        except Error as error:
            raise Error(f"{source.name}: {error}") from None
        yield from programs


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
        source, options = text_input(listing(image, source.name), source.name), Options(relocatable=not image.is_linked)
    return Draft(*_opened(source), options)


def code_object_of(draft: Draft) -> bytes:
    return object_file(
        assembled(text_input(draft.main.text, draft.main.path), draft.options), draft.options.relocatable
    )
