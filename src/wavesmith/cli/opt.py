"""Fold byte and word extracts into the instructions that use them, where the target has SDWA."""

from argparse import ArgumentParser, Namespace

from wavesmith import jobs
from wavesmith.cli import rewriting, settings
from wavesmith.cli.console import SUCCESS, tell
from wavesmith.inputs import open_input
from wavesmith.isa.features import Feature
from wavesmith.passes.optimize import instruction_count, optimize
from wavesmith.report.tally import counted


def configure(parser: ArgumentParser) -> None:
    rewriting.add_arguments(parser)


def run(arguments: Namespace) -> int:
    options = settings.Settings(arguments, arguments.input).options
    source = open_input(arguments.input)
    before = jobs.draft_of(source, options)
    after, target = optimize(before), before.assembly.image.target
    rewriting.deliver(after, source, arguments)
    if target.has(Feature.SDWA):
        count = instruction_count(before)
        tell("note", f"saved {count - instruction_count(after):,} of {counted(count, 'instruction')}")
    else:
        tell("note", f"{target.processor.name} has no SDWA, so nothing was folded")
    return SUCCESS
