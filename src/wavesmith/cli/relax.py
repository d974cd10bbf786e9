"""Shorten or remove the padding, and weaken or remove the waits, that no rule needs."""

from argparse import ArgumentParser, Namespace

from wavesmith import jobs
from wavesmith.cli import rewriting, settings
from wavesmith.cli.console import SUCCESS, tell
from wavesmith.inputs import open_input
from wavesmith.passes.relax import relax
from wavesmith.report.tally import counted


def configure(parser: ArgumentParser) -> None:
    rewriting.add_arguments(parser)


def run(arguments: Namespace) -> int:
    options = settings.Settings(arguments, arguments.input).options
    source = open_input(arguments.input)
    relaxed = relax(jobs.draft_of(source, options))
    in_loops = {one.line for one in relaxed.saved if one.is_in_loop}
    rewriting.deliver(relaxed.draft, source, arguments, in_loops=in_loops)
    for where in ("inside", "outside"):
        wait_states, removed, weakened = relaxed.totals(in_loops=where == "inside")
        waits = f"removed {counted(removed, 'wait')} and weakened {weakened:,}"
        tell("note", f"{where} loops: saved {counted(wait_states, 'wait state')}, {waits}")
    for note in relaxed.notes():
        tell("note", f"{source.name}: {note}")
    return SUCCESS
