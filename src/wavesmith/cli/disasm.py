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
from wavesmith.cli.console import BAD_INPUT, SUCCESS, Stream, destination, tell, tell_caveat, write_files
from wavesmith.cli.tasks import results_of
from wavesmith.errors import Error, UnsupportedTargetError
from wavesmith.inputs import Input
from wavesmith.isa.targets import target_named
from wavesmith.objfile.parts import Part
from wavesmith.options import Options
from wavesmith.report.tally import Tally
from wavesmith.source.text import encode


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
            yield own, encode(jobs.listing(image, binary.name))

    listings = results_of(disassemble, [root], arguments.jobs, tally)
    ahead = list(islice(listings, 2))
    if output is not Stream.STDOUT and (
        is_folder or len(ahead) > 1 or output.endswith(os.sep) or os.path.isdir(output)
    ):
        _write_folder(output, chain(ahead, listings))
    else:
        for _, text in chain(ahead, listings):
            write_files({output: text})
    if not tally.checked and not tally.failed:
        tell("error", "nothing was disassembled")
    return BAD_INPUT if tally.failed or not tally.checked else SUCCESS


def _write_folder(folder: str, listings: Iterator[tuple[str, bytes]]) -> None:
    taken = set()
    for name, text in listings:
        names = (os.path.join(folder, f"{name}{f'.{number}' * (number > 1)}.s") for number in count(1))
        taken.add(path := next(one for one in names if one not in taken))
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        except OSError as error:
            raise Error(f"cannot write {path}: {error.strerror}") from None
        write_files({path: text})
