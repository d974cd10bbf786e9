"""Write code objects as source that can be edited and assembled again.

One code object goes to the file OUT. A folder, a bundle or a library goes to the folder OUT, one .s a code object.
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import chain, count, islice

from wavesmith import jobs
from wavesmith.cli import settings
from wavesmith.cli.console import BAD_INPUT, SUCCESS, tell, tell_caveat
from wavesmith.cli.outputs import (
    Inputs,
    Stream,
    already_holds,
    destination,
    is_stream,
    make_folder,
    names_folder,
    write_files,
)
from wavesmith.cli.tasks import results_of
from wavesmith.errors import Error, UnsupportedTargetError
from wavesmith.inputs import STDIN, STDIN_PATH, Input
from wavesmith.isa.targets import target_named
from wavesmith.objfile.parts import Part
from wavesmith.options import Options
from wavesmith.report.tally import Tally


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "input", metavar="FILE|DIR", help="a code object, bundle, library or folder, or - for standard input"
    )
    parser.add_argument(
        "-o", dest="output", type=destination, default=Stream.STDOUT, metavar="OUT", help="default: standard output"
    )
    settings.add_target(parser)
    settings.add_jobs(parser)


def run(arguments: Namespace) -> int:
    root, output, tally = arguments.input, arguments.output, Tally()
    options = Options(arguments.target and target_named(arguments.target).id)
    is_folder = os.path.isdir(root)

    def disassemble(binary: Input, parts: list[Part] | None, first: int) -> Iterator[tuple[str, bytes]]:
        if not binary.is_binary:
            raise (UnsupportedTargetError if is_folder else Error)(f"{binary.name}: this is not a binary")
        name = os.path.relpath(binary.name, root) if is_folder else os.path.basename(binary.name)
        for number, image in enumerate(jobs.images_of(binary, options, parts)):
            tell_caveat(image.target)
            own = os.path.splitext(name)[0] if binary.is_code_object else f"{name}.{first}.{number}.{image.target.name}"
            yield own, jobs.listing(image, binary.name).encode(errors="surrogateescape")

    inputs = Inputs([STDIN] if root == STDIN_PATH else _files_under(root) if is_folder else [root])
    listings = results_of(disassemble, [root], arguments.jobs, tally)
    ahead = list(islice(listings, 2))
    if output is Stream.STDOUT:
        for _, text in chain(ahead, listings):
            write_files({output: text})
    elif not is_stream(output) and (is_folder or len(ahead) > 1 or names_folder(output)):
        _write_folder(output, chain(ahead, listings), inputs)
    elif ahead:
        inputs.protect_from(output)
        write_files({output: b"".join(text for _, text in chain(ahead, listings))})
    if not tally.checked and not tally.failed:
        tell("error", "nothing was disassembled")
    return BAD_INPUT if tally.failed or not tally.checked else SUCCESS


def _files_under(root: str) -> Iterator[str]:
    return (os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names)


def _write_folder(folder: str, listings: Iterator[tuple[str, bytes]], inputs: Inputs) -> None:
    taken = set()
    for name, text in listings:
        names = (os.path.join(folder, f"{name}{f'.{number}' * (number > 1)}.s") for number in count(1))
        taken.add(path := next(one for one in names if one not in taken))
        if already_holds(path, text):  # from an earlier run, which may have written among the inputs
            continue
        inputs.protect_from(path)
        make_folder(os.path.dirname(path))
        write_files({path: text})
