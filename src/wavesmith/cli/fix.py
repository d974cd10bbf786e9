"""Insert the fewest wait states and the weakest waits that clear every error.

The exit code is 0 if all is mended, and 1 if findings remain that no insertion can mend.
"""

from argparse import ArgumentParser, Namespace

from wavesmith import jobs
from wavesmith.cli import rewriting, settings
from wavesmith.cli.console import FAULTS_FOUND, SUCCESS, tell
from wavesmith.inputs import open_input
from wavesmith.passes.fix import fix
from wavesmith.report.locate import findings_in
from wavesmith.report.tally import counted


def configure(parser: ArgumentParser) -> None:
    rewriting.add_arguments(parser)
    settings.add_rule_options(parser, "mend warnings too")


def run(arguments: Namespace) -> int:
    chosen, source = settings.Settings(arguments, arguments.input), open_input(arguments.input)
    rules = chosen.rules(warnings=chosen.strict)
    draft = fix(jobs.draft_of(source, chosen.options), rules)
    rewriting.deliver(draft, source, arguments)
    left = [finding for graph in draft.graphs for finding in findings_in(graph, rules)]
    for one in left:
        why = "; its line gives several instructions as data, so split it" if one.remedy and draft.has_converged else ""
        line = draft.first_line(one.file, one.line or 0)
        tell(one.severity, f"{one.file}:{line}: not mended: [{one.rule}] {one.message}{why}")
    if not draft.has_converged:
        tell("note", f"{source.name}: stopped before the repairs converged; run `fix` on the result to go on")
    tell("note", f"{counted(len(draft.changes), 'change')}, {counted(len(left), 'finding')} left")
    return FAULTS_FOUND if left else SUCCESS
