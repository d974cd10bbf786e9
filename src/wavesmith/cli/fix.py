"""Insert the fewest wait states and the weakest waits that clear every error.

The exit code is 0 if all is mended, 1 if findings remain that no insertion can mend, and 2 if a file could not be read.
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import TYPE_CHECKING

from wavesmith import jobs
from wavesmith.cli import rewriting, settings
from wavesmith.cli.console import BAD_INPUT, FAULTS_FOUND, SUCCESS, tell
from wavesmith.errors import Error
from wavesmith.inputs import Input, files_in, open_input
from wavesmith.passes.fix import fix
from wavesmith.project.sieve import read_baseline, sift
from wavesmith.report.tally import counted
from wavesmith.rules import RULES, check_graph

if TYPE_CHECKING:
    from wavesmith.passes.draft import Draft
    from wavesmith.report.baseline import Baseline
    from wavesmith.report.finding import Finding


def configure(parser: ArgumentParser) -> None:
    settings.add_paths(parser, "sources, code objects")
    rewriting.add_options(parser)
    settings.add_rule_options(parser, "mend warnings too")


def run(arguments: Namespace) -> int:
    chosen, paths = settings.Settings(arguments, arguments.paths[0]), arguments.paths
    is_single = len(paths) == 1 and not os.path.isdir(paths[0])
    if not (is_single or arguments.diff or arguments.in_place):
        raise Error("several files or a folder need --diff or --in-place")
    baseline, totals = read_baseline(chosen.baseline, paths), Counter[str]()
    for path in files_in(paths, chosen.excludes, lambda note: tell("note", note)):
        try:
            source = open_input(path)
            if source.is_binary and path not in paths:
                tell("note", f"skipped {path}: a binary is rewritten only where it is named")
            else:
                totals += _mend(source, arguments, chosen, baseline)
        except Error as error:
            if is_single:
                raise
            tell("error", error)
            totals["failed"] += 1
    if not totals["files"] and not totals["failed"] and not all(map(chosen.excludes, paths)):
        raise Error("there was nothing to mend")
    if baseline and totals["baselined"]:
        hidden = counted(totals["baselined"], "finding")
        tell("note", f"left alone {hidden} that the baseline {baseline.path} hides; --no-baseline mends those too")
    left = f"{counted(totals['left'], 'finding')} left"
    if totals["warnings"]:
        left = (
            f"{counted(totals['left'], 'error')} and {counted(totals['warnings'], 'warning')} left; `check` shows them"
        )
    tell("note", f"{counted(totals['changes'], 'change')}, {left}")
    return BAD_INPUT if totals["failed"] else FAULTS_FOUND if totals["left"] else SUCCESS


def _mend(source: Input, arguments: Namespace, chosen: settings.Settings, baseline: Baseline | None) -> Counter[str]:
    rules = chosen.rules(warnings=chosen.strict) - chosen.ignored_in(source.name)
    draft = jobs.draft_of(source, chosen.options)
    draft = fix(draft, rules, lambda graph, found: sift(graph, found, chosen, baseline).violations)
    rewriting.deliver(draft, source, arguments, [baseline.path] if baseline else [])
    every_rule = chosen.rules(warnings=True) - chosen.ignored_in(source.name)
    sifted = [sift(graph, check_graph(graph, every_rule), chosen, baseline) for graph in draft.graphs]
    found = [finding for one in sifted for finding in one.findings]
    left = [finding for finding in found if finding.rule in rules]
    _tell_what_is_left(left, draft, source)
    return Counter(
        files=1,
        changes=len(draft.changes),
        left=len(left),
        warnings=len(found) - len(left),
        baselined=sum(one.baselined for one in sifted),
    )


def _tell_what_is_left(left: list[Finding], draft: Draft, source: Input) -> None:
    for one in (one for one in left if not RULES[one.rule].advisory):
        why = "; its line gives several instructions as data, so split it" if one.remedy and draft.has_converged else ""
        line = draft.first_line(one.file, one.line or 0)
        tell(one.severity, f"{one.file}:{line}: not mended: [{one.rule}] {one.message}{why}")
    for rule, count in Counter(one.rule for one in left if RULES[one.rule].advisory).items():
        why = "the wait could drain a prefetch; `check --strict` shows where"
        tell("warning", f"{source.name}: not mended: [{rule}] {counted(count, 'finding')}, since {why}")
    if not draft.has_converged:
        tell("note", f"{source.name}: stopped before the repairs converged; run `fix` on the result to go on")
