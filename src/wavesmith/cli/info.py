"""Show each kernel's registers, LDS, scratch, occupancy, instruction mix and loops."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from wavesmith import jobs
from wavesmith.analysis import graph_of
from wavesmith.cli import settings
from wavesmith.cli.console import BAD_INPUT, SUCCESS, tell, tell_caveat
from wavesmith.cli.tasks import results_of
from wavesmith.inputs import Input
from wavesmith.objfile.parts import Part
from wavesmith.report.json import ListWriter
from wavesmith.report.tally import Tally
from wavesmith.report.usage import usage_of
from wavesmith.report.usage_formats import as_json, as_text


def configure(parser: ArgumentParser) -> None:
    settings.add_paths(parser)
    settings.add_source_options(parser)
    settings.add_jobs(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: Namespace) -> int:
    chosen = settings.Settings(arguments, arguments.paths[0])
    options = chosen.options
    is_json = arguments.format == "json"

    def describe(source: Input, parts: list[Part] | None, _: int) -> Iterator[list[str]]:
        for program in jobs.programs_of(source, options, parts):
            tell_caveat(program.target)
            graph = graph_of(program)
            yield list(map(as_json if is_json else as_text, usage_of(graph)))
            graph.drop_derived()

    tally, writer = Tally(), ListWriter(sys.stdout, '{"kernels": [')
    for kernels in results_of(describe, arguments.paths, arguments.jobs, tally, chosen.excludes):
        if is_json:
            writer.add(kernels)
        else:
            sys.stdout.writelines(f"{text}\n\n" for text in kernels)
    if is_json:
        writer.close("]}")
    if not tally.checked and not tally.failed:
        tell("error", "nothing was read")
    return BAD_INPUT if tally.failed or not tally.checked else SUCCESS
