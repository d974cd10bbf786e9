"""What `fix`, `lower`, `opt` and `relax` share: their arguments, and the three ways to deliver a result."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Container, Sequence

from wavesmith import jobs
from wavesmith.cli import settings
from wavesmith.cli.console import tell, tell_caveat
from wavesmith.cli.outputs import Inputs, Stream, destination, file_for, is_stream, write_files
from wavesmith.errors import Error
from wavesmith.inputs import STDIN, Input
from wavesmith.objfile.elf_file import ElfFile
from wavesmith.passes.diff import unified_diff
from wavesmith.passes.draft import Draft
from wavesmith.source.text import encode, preprocessor_notes


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a source, a code object, or - for standard input")
    add_options(parser)


def add_options(parser: ArgumentParser) -> None:
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument(
        "-o", dest="output", type=destination, default=Stream.STDOUT, metavar="OUT", help="default: standard output"
    )
    ways.add_argument("--diff", action="store_true", help="show the change, and write nothing")
    ways.add_argument("--in-place", action="store_true", help="replace the file, and any included file that changes")
    settings.add_source_options(parser)


def deliver(
    draft: Draft, source: Input, arguments: Namespace, also_read: Sequence[str] = (), in_loops: Container[int] = ()
) -> None:
    """The changes to the lines `in_loops` are told first."""
    changed = draft.changed_files()
    tell_caveat(draft.assembly.image.target)
    while source.notes:
        tell("note", source.notes.pop(0))
    for note in preprocessor_notes(draft.originals.values()):
        tell("note", note)
    output = file_for(arguments.output, source.name)
    wants_text = output is Stream.STDOUT or output.lower().endswith(".s")
    if source.is_binary and wants_text:  # any other result is the same file, mended, and may take its place
        Inputs([source.name]).protect_from(output)
    Inputs([*draft.assembly.included, *settings.files_for(arguments, source.name), *also_read]).protect_from(output)
    dropped = _debug_sections(source)  # now, since a large input is mapped and may be about to change
    if arguments.diff:
        write_files({Stream.STDOUT: encode(unified_diff(draft))})
    elif arguments.in_place and source.name == STDIN:
        raise Error("standard input cannot be changed in place")
    elif arguments.in_place and is_stream(source.name):
        raise Error(f"{source.name}: only a regular file can be changed in place")
    elif source.is_binary and (arguments.in_place or not wants_text):
        data = jobs.code_object_of(draft) if changed else bytes(source.data)
        write_files({source.name if arguments.in_place else output: data} if changed or not arguments.in_place else {})
    elif arguments.in_place:
        write_files({new.path: encode(new.text) for _, new in changed})
    elif included := [new.path for _, new in changed if new is not draft.main]:
        raise Error(f"{included[0]}: this included file has to change too; use --in-place or --diff")
    else:
        write_files({output: encode(draft.main.text)})
    if dropped and (changed or (wants_text and not (arguments.diff or arguments.in_place))):
        tell("warning", f"{source.name}: the result lacks its debug sections: {', '.join(dropped)}")
    for file, line, description in sorted(draft.changes, key=lambda change: (change.line not in in_loops, change[:2])):
        description += ", in a loop" * (line in in_loops)
        tell("note", f"{file}:{line}{' of its listing' * source.is_binary}: {description}")


def _debug_sections(source: Input) -> list[str]:
    names = ElfFile(source.data).names if source.is_binary else []
    return [name for name in dict.fromkeys(names) if name.startswith((".debug", ".zdebug"))]
