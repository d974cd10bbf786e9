"""Turn portable conversions into the target's instructions, and reach v256 and up through s_set_vgpr_msb."""

from argparse import ArgumentParser, Namespace

from wavesmith import jobs
from wavesmith.cli import rewriting, settings
from wavesmith.cli.console import SUCCESS
from wavesmith.inputs import open_input
from wavesmith.passes.lower import lower


def configure(parser: ArgumentParser) -> None:
    rewriting.add_arguments(parser)


def run(arguments: Namespace) -> int:
    options = settings.Settings(arguments, arguments.input).options._replace(only_lowering=True)
    source = open_input(arguments.input)
    rewriting.deliver(lower(jobs.draft_of(source, options)), source, arguments)
    return SUCCESS
