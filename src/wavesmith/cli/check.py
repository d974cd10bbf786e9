"""Find missing wait states, weak waits, wrong register banks and wrong descriptors.

The exit code is 0 with no errors, 1 with errors, and 2 if a file could not be read or nothing was checked.
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from wavesmith import __version__, jobs
from wavesmith.analysis import graph_of
from wavesmith.cli import settings
from wavesmith.cli.console import BAD_INPUT, FAULTS_FOUND, SUCCESS, destination, tell, write_files
from wavesmith.cli.tasks import results_of
from wavesmith.inputs import Input
from wavesmith.objfile.programs import count_instructions
from wavesmith.report.locate import findings_in
from wavesmith.report.tally import Tally, Writer, counted

if TYPE_CHECKING:
    from wavesmith.report.baseline import Baseline, Key
    from wavesmith.rules import Severity


class _Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    HTML = "html"


class _Checked(NamedTuple):
    file: str
    digest: Any
    instructions: int
    findings: Counter[tuple[Severity, str]]
    keys: Counter[Key]  # of all findings, if there is a baseline


def configure(parser: ArgumentParser) -> None:
    settings.add_paths(parser)
    settings.add_source_options(parser)
    settings.add_rule_options(parser, "exit with 1 on warnings too, and show the routine ones")
    settings.add_jobs(parser)
    parser.add_argument("--format", choices=list(map(str, _Format)), default=_Format.TEXT)
    parser.add_argument("--no-group", action="store_true", help="in text, give each finding an entry of its own")
    parser.add_argument("--baseline", metavar="FILE", help="report only findings that this file lacks")
    parser.add_argument("--write-baseline", metavar="FILE", help="record the findings, and report none")


def run(arguments: Namespace) -> int:
    chosen = settings.Settings(arguments, arguments.paths[0])
    options, rules = chosen.options, chosen.rules()
    baseline = _baseline(arguments, chosen.baseline)
    writer, tally = _writer(arguments, chosen), Tally()
    keys: Counter[Key] = Counter()

    def check(source: Input, parts: list[memoryview] | None, _: int) -> Iterator[_Checked]:
        for program in jobs.programs_of(source, options, parts):
            graph = graph_of(program)
            findings, used = list(findings_in(graph, rules)), Counter["Key"]()
            if baseline:
                findings = baseline.new_among(findings, used) * (not arguments.write_baseline)
            counts = Counter([(one.severity, one.rule) for one in findings])
            yield _Checked(source.name, writer.digest(graph, findings), count_instructions(program), counts, used)

    for checked in results_of(check, arguments.paths, arguments.jobs, tally):
        writer.add(checked.digest)
        tally.instructions += checked.instructions
        tally.record(checked.file, checked.findings)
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

        write_files({destination(arguments.write_baseline): baseline_text(keys).encode()})
        tell("note", f"recorded {counted(tally.baselined, 'finding')} in {arguments.write_baseline}")
    return FAULTS_FOUND if tally.count("error") or (chosen.strict and tally.findings) else SUCCESS


def _baseline(arguments: Namespace, stored: str | None) -> Baseline | None:
    if not (path := arguments.write_baseline or stored):
        return None
    from wavesmith.report.baseline import Baseline

    baseline = Baseline(path, arguments.paths)
    return baseline if arguments.write_baseline else baseline.read()


def _writer(arguments: Namespace, chosen: settings.Settings) -> Writer:
    format = _Format(arguments.format)
    if format is _Format.JSON:
        from wavesmith.report.json import JsonWriter

        return JsonWriter(sys.stdout)
    if format is _Format.SARIF:
        from wavesmith.report.sarif import SarifWriter

        return SarifWriter(sys.stdout, __version__, partial(tell, "note"))
    if format is _Format.HTML:
        from wavesmith.report.html import HtmlWriter

        return HtmlWriter(sys.stdout)
    from wavesmith.report.text import TextWriter, UngroupedWriter

    return (UngroupedWriter if arguments.no_group else TextWriter)(sys.stdout, chosen.only_counted())
