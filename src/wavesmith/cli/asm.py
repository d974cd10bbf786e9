"""Assemble and link a source into a loadable code object. It is lowered first, and neither padded nor optimised."""

from argparse import SUPPRESS, ArgumentParser, Namespace

from wavesmith import jobs
from wavesmith.cli import settings
from wavesmith.cli.console import SUCCESS, tell, tell_caveat
from wavesmith.cli.outputs import Inputs, destination, file_for, write_files
from wavesmith.inputs import open_input
from wavesmith.objfile.image import VERSIONS
from wavesmith.source.text import preprocessor_notes


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a source, or - for standard input")
    parser.add_argument("-o", dest="output", type=destination, required=True, metavar="OUT", help="a file, or a folder")
    parser.add_argument("-c", dest="relocatable", action="store_true", help="write a relocatable object for a linker")
    versions = ("--code-object-version", "--amdhsa-code-object-version")
    parser.add_argument(
        *versions,
        dest="version",
        type=int,
        choices=VERSIONS,
        default=VERSIONS[-1],
        help="where the source does not say",
    )
    parser.add_argument("-filetype", "--filetype", choices=("obj",), help=SUPPRESS)
    settings.add_source_options(parser)


def run(arguments: Namespace) -> int:
    options = settings.Settings(arguments, arguments.input).options
    options = options._replace(relocatable=arguments.relocatable, version=arguments.version)
    source = open_input(arguments.input)
    assembly = jobs.assembled(source, options)
    tell_caveat(assembly.image.target)
    for message in [*source.notes, *preprocessor_notes(assembly.files), *assembly.messages]:
        tell("note", message)
    data = jobs.object_file(assembly, arguments.relocatable)
    output = file_for(arguments.output, source.name, ".o" if arguments.relocatable else ".co")
    Inputs([source.name, *assembly.included, *settings.files_for(arguments, arguments.input)]).protect_from(output)
    write_files({output: data})
    return SUCCESS
