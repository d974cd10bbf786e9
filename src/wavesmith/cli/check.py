"""Find missing wait states, weak waits, wrong register banks and wrong descriptors.

The exit code is 0 with no errors, 1 with errors, and 2 if a file could not be read or nothing was checked.
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from wavesmith import __version__, jobs
from wavesmith.analysis import graph_of
from wavesmith.cli import settings
from wavesmith.cli.console import BAD_INPUT, FAULTS_FOUND, SUCCESS, tell, write_files
from wavesmith.cli.tasks import results_of
from wavesmith.inputs import Input
from wavesmith.objfile.programs import count_instructions
from wavesmith.report.locate import findings_in
from wavesmith.report.tally import Tally, Writer, counted

if TYPE_CHECKING:
    from wavesmith.report.baseline import Baseline, Key


class _Checked(NamedTuple):
    digest: Any
    instructions: int
    findings: Counter[tuple[str, str]]
    keys: Counter[Key]  # of all findings, if there is a baseline


def configure(parser: ArgumentParser) -> None:
    settings.add_paths(parser)
    settings.add_source_options(parser)
    settings.add_rule_options(parser, "exit with 1 on warnings too")
    settings.add_jobs(parser)
    parser.add_argument("--format", choices=("text", "json", "sarif", "html"), default="text")
    parser.add_argument("--baseline", metavar="FILE", help="report only findings that this file lacks")
    parser.add_argument("--write-baseline", metavar="FILE", help="record the findings, and report none")


def run(arguments: Namespace) -> int:
    chosen = settings.Settings(arguments, arguments.paths[0])
    options, rules = chosen.options, chosen.rules()
    baseline = _baseline(arguments, chosen.baseline)
    writer, tally = _writer(arguments.format), Tally()
    keys: Counter[Key] = Counter()

    def check(source: Input, parts: list[memoryview] | None, _: int) -> Iterator[_Checked]:
        for program in jobs.programs_of(source, options, parts):
            graph = graph_of(program)
            findings, used = list(findings_in(graph, rules)), Counter["Key"]()
            if baseline:
                findings = baseline.new_among(findings, used) * (not arguments.write_baseline)
            counts = Counter[tuple[str, str]]([(one.severity, one.rule) for one in findings])
            yield _Checked(writer.digest(graph, findings), count_instructions(program), counts, used)

    for checked in results_of(check, arguments.paths, arguments.jobs, tally):
        writer.add(checked.digest)
        tally.instructions += checked.instructions
        tally.findings.update(checked.findings)
        tally.baselined += checked.keys.total() - checked.findings.total() if baseline else 0
        if arguments.write_baseline:
            keys |= checked.keys
    writer.finish(tally)
    if not tally.checked and not tally.failed:
        tell("error", "nothing was checked")
    if tally.failed or not tally.checked:
        return BAD_INPUT
    if arguments.write_baseline:
        from wavesmith.report.baseline import baseline_text

        write_files({arguments.write_baseline: baseline_text(keys).encode()})
        tell("note", f"recorded {counted(tally.baselined, 'finding')} in {arguments.write_baseline}")
    return FAULTS_FOUND if tally.count("error") or (chosen.strict and tally.findings) else SUCCESS


def _baseline(arguments: Namespace, stored: str | None) -> Baseline | None:
    if not (path := arguments.write_baseline or stored):
        return None
    from wavesmith.report.baseline import Baseline

    baseline = Baseline(path, arguments.paths)
    return baseline if arguments.write_baseline else baseline.read()


def _writer(format: str) -> Writer:
    if format == "json":
        from wavesmith.report.json import JsonWriter

        return JsonWriter(sys.stdout)
    if format == "sarif":
        from wavesmith.report.sarif import SarifWriter

        return SarifWriter(sys.stdout, __version__)
    if format == "html":
        from wavesmith.report.html import HtmlWriter

        return HtmlWriter(sys.stdout)
    from wavesmith.report.text import TextWriter

    return TextWriter(sys.stdout)
