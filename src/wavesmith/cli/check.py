"""Find missing wait states, weak waits, wrong register banks and wrong descriptors.

The exit code is 0 with no errors, 1 with errors, and 2 if a file could not be read or nothing was checked.
"""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from wavesmith import jobs
from wavesmith.analysis import graph_of
from wavesmith.cli import reporting, settings
from wavesmith.cli.console import BAD_INPUT, SUCCESS, tell
from wavesmith.cli.tasks import results_of
from wavesmith.errors import Error
from wavesmith.inputs import Input, open_input
from wavesmith.objfile.parts import Part
from wavesmith.project.sieve import read_baseline, sift
from wavesmith.records import Record
from wavesmith.report.tally import Tally, counted
from wavesmith.rules import RULES, check_graph

if TYPE_CHECKING:
    from wavesmith.options import Options
    from wavesmith.report.baseline import Baseline, Known
    from wavesmith.rules import Severity

_MOST_LISTED = 10  # entries of the baseline


class _Checked(Record):
    file: str
    digest: Any
    instructions: int
    findings: Counter[tuple[Severity, str]]
    baselined: int
    entries: Counter[Known]  # of the baseline: those that were used, or those to write


def configure(parser: ArgumentParser) -> None:
    settings.add_paths(parser)
    settings.add_source_options(parser)
    settings.add_rule_options(parser, "exit with 1 on warnings too, and show the routine ones")
    settings.add_jobs(parser)
    reporting.add_format(parser)
    parser.add_argument("--write-baseline", metavar="FILE", help="record the findings, and report none")


def run(arguments: Namespace) -> int:
    chosen = settings.Settings(arguments, arguments.paths[0])
    options, rules = chosen.options, chosen.rules()
    if arguments.write_baseline:
        from wavesmith.report.baseline import Baseline

        recorder, baseline = Baseline(arguments.write_baseline, arguments.paths), None
    else:
        recorder, baseline = None, read_baseline(chosen.baseline, arguments.paths)
    writer, tally = reporting.writer_for(arguments, chosen), Tally()
    entries: Counter[Known] = Counter()
    unshown = chosen.only_counted() if arguments.format == reporting.Format.TEXT and not recorder else ()

    def check(source: Input, parts: list[Part] | None, _number: int) -> Iterator[_Checked]:
        if recorder:
            _protect(source, options, arguments)
        for program in jobs.programs_of(source, options, parts):
            graph = graph_of(program)
            violations = check_graph(graph, rules - chosen.ignored_in(source.name))
            violations, findings, baselined, used = sift(graph, violations, chosen, baseline, unshown)
            if recorder:
                baselined, used = len(findings), Counter(map(recorder.entry_for, findings))
                violations, findings = [], []
            names = Counter([one.rule.name for one in violations])
            counts = Counter({(RULES[name].severity, name): count for name, count in names.items()})
            digest = writer.digest(graph, findings)
            graph.drop_derived()
            yield _Checked(source.name, digest, graph.count_instructions(), counts, baselined, used)

    for checked in results_of(check, arguments.paths, arguments.jobs, tally, chosen.excludes):
        writer.add(checked.digest)
        tally.instructions += checked.instructions
        tally.record(checked.file, checked.findings)
        tally.baselined += checked.baselined
        for entry, count in checked.entries.items():
            entries[entry] = max(entries[entry], count)
    writer.finish(tally)
    if all(map(chosen.excludes, arguments.paths)):
        tell("note", "every path is excluded")
        return SUCCESS
    if not tally.checked and not tally.failed:
        tell("error", "nothing was checked")
    if refuses_unread := chosen.strict and tally.unread:
        tell("error", f"code was skipped in {counted(tally.unread, 'file')}, which --strict forbids")
    if tally.failed or not tally.checked or refuses_unread:
        if recorder:
            tell("error", f"{recorder.path} was not written, since it would lack the files that were not checked")
        return BAD_INPUT
    if recorder:
        from wavesmith.cli.outputs import destination, write_files
        from wavesmith.report.baseline import baseline_text

        with suppress(Error):  # what is no baseline has nothing to keep
            kept = recorder.read().counts if os.path.isfile(recorder.path) else {}
            entries.update({known: count for known, count in kept.items() if known.needs_launch})
        write_files({destination(recorder.path): baseline_text(entries).encode()})
        tell("note", f"recorded {counted(tally.baselined, 'finding')} in {recorder.path}")
    if baseline:
        _tell_unused(baseline, entries, chosen)
    return reporting.status_of(tally, chosen)


def _protect(source: Input, options: Options, arguments: Namespace) -> None:
    """From --write-baseline. Only assembling a source tells what it includes."""
    from wavesmith.cli.outputs import Inputs, destination

    may_include = not source.is_binary and re.search(rb"(?i)\.inc(?:lude|bin)", source.data)
    included = jobs.assembled(source, options).included if may_include else ()
    paths = [source.name, *included, *settings.files_for(arguments, arguments.paths[0])]
    Inputs(paths).protect_from(destination(arguments.write_baseline))


def _tell_unused(baseline: Baseline, used: Counter[Known], chosen: settings.Settings) -> None:
    rules, target = chosen.rules(), chosen.options.target

    def was_checked(path: str, known: Known) -> bool:
        is_selected = known.rule not in RULES or known.rule in rules - chosen.ignored_in(path)
        is_passed_over = (
            target and not target.startswith(known.key.target) and os.path.isfile(path) and open_input(path).is_binary
        )
        return is_selected and not known.needs_launch and not is_passed_over and not chosen.excludes(path)

    if unused := baseline.unused(used, was_checked):
        tell(
            "note",
            f"{len(unused):,} of the entries in {baseline.path} no longer match, and --write-baseline drops them:",
        )
        for one in sorted(unused, key=str)[:_MOST_LISTED]:
            tell("note", f"  {one.key.file}: [{one.rule}] {one.key.instruction}")
