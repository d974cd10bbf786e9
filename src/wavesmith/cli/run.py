"""Run a kernel on the CPU, and report what it wrote and what it did wrong.

The exit code is 0 with no errors, 1 if the kernel has errors, and 2 if it could not be run.
"""

from __future__ import annotations

import gc
import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TextIO

from wavesmith import running
from wavesmith.cli import reporting, run_values, run_watch, settings
from wavesmith.cli.console import tell, tell_caveat
from wavesmith.cli.outputs import Inputs, destination, write_files
from wavesmith.errors import Error, quoted
from wavesmith.inputs import Input, open_input
from wavesmith.machine.launch import Launch
from wavesmith.machine.profile.observer import Profiler
from wavesmith.options import STEP_LIMIT
from wavesmith.project.sieve import read_baseline, sift
from wavesmith.report import profile
from wavesmith.report.baseline import Baseline, baseline_text
from wavesmith.report.tally import Tally, counted
from wavesmith.report.terminal import printable

_PATIENCE, _REFRESH = 1.0, 0.1  # seconds before a progress bar shows, and between its updates


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a source, code object, bundle or library; - for standard input")
    parser.add_argument("--grid", required=True, metavar="X[,Y,Z]", help="workgroups")
    parser.add_argument("--block", required=True, metavar="X[,Y,Z]", help="lanes of each workgroup")
    parser.add_argument("--kernel", metavar="NAME", help="if the file has several")
    parser.add_argument("--lds", default="0", metavar="BYTES", help="added to the descriptor's")
    parser.add_argument("--limit", default=str(STEP_LIMIT), metavar="N", help="the most instructions of one wave")
    parser.add_argument("--no-sanitize", action="store_true", help="report only wild addresses and hangs")
    parser.add_argument("--profile", action="store_true", help="show hot lines, bank conflicts and cache lines")
    parser.add_argument(
        "--profile-lines", metavar="N", help=f"how many hot lines, or all (default {profile.HOT_LINES})"
    )
    run_values.configure(parser)
    run_watch.configure(parser)
    settings.add_source_options(parser)
    settings.add_rule_options(parser, "exit with 1 on warnings too, and show the routine ones")
    reporting.add_format(parser)
    parser.add_argument("--write-baseline", metavar="FILE", help="add the findings to this file, and report none")


def run(arguments: Namespace) -> int:
    gc.enable()  # a launch may go on for long, and what its batches leave must not pile up
    chosen, source = settings.Settings(arguments, arguments.path), open_input(arguments.path)
    rules, recorder = chosen.rules() - chosen.ignored_in(source.name), _recorder(arguments)
    baseline = None if recorder else read_baseline(chosen.baseline, [arguments.path])
    grid, block = ([_number(one, name) for one in getattr(arguments, name).split(",")] for name in ("grid", "block"))
    loaded = running.Loaded(source, chosen.options, arguments.kernel)
    _tell_notes(source)
    tell_caveat(loaded.program.target)
    values = run_values.Values(arguments, loaded.entry)
    launch = loaded.launch(values.for_launch, grid, block, _number(arguments.lds, "lds"))
    others = [*(loaded.assembly.included if loaded.assembly else ()), *settings.files_for(arguments, arguments.path)]
    values.protect(Inputs([source.name, *others, *filter(None, [chosen.baseline, arguments.write_baseline])]))
    if recorder:
        Inputs([source.name, *others]).protect_from(destination(recorder.path))
    # The other formats have standard output to themselves.
    stream = sys.stdout if arguments.format == reporting.Format.TEXT else sys.stderr
    hot_lines, profiler = _hot_lines(arguments.profile_lines), Profiler(launch)
    profilers = [profiler] if arguments.profile or arguments.profile_lines else []
    with _Progress(launch).shown() as progress:
        watchers = [*run_watch.watchers(arguments, loaded, launch, partial(progress.say, stream)), *profilers]
        running.execute(launch, _number(arguments.limit, "limit"), not arguments.no_sanitize, watchers, progress.update)
    rows = profiler.rows()
    for line in [*_account(launch), *values.summaries(), *(profile.as_text(rows, hot_lines) if rows else ())]:
        print(printable(line), file=stream)

    graph, tally, writer = running.graph_of(launch), Tally(), reporting.writer_for(arguments, chosen)
    _, findings, tally.baselined, _ = sift(graph, running.violations_in(launch, rules), chosen, baseline)
    _tell_notes(source)  # its line table is read only now
    if recorder:
        entries = recorder.counts | Counter(map(recorder.entry_for, findings))
        write_files({destination(recorder.path): baseline_text(entries).encode()})
        tell("note", f"recorded {counted(len(findings), 'finding')} in {recorder.path}")
        findings, tally.baselined = [], len(findings)
    tally.checked, tally.instructions, tally.profile = 1, graph.count_instructions(), rows
    tally.record(source.name, Counter([(one.severity, one.rule) for one in findings]))
    writer.add(writer.digest(graph, findings))
    writer.finish(tally)
    if tally.count("error") and arguments.in_place:
        tell("note", "the kernel has errors, so --in-place has changed no file")
    write_files(values.files(in_place=arguments.in_place and not tally.count("error")))
    return reporting.status_of(tally, chosen)


def _tell_notes(source: Input) -> None:
    while source.notes:
        tell("note", source.notes.pop(0))


def _recorder(arguments: Namespace) -> Baseline | None:
    """One launch shows only some of the findings, so the baseline keeps those that it has."""
    if not arguments.write_baseline:
        return None
    recorder = Baseline(arguments.write_baseline, [arguments.path])
    return recorder.read() if os.path.isfile(recorder.path) and os.path.getsize(recorder.path) else recorder


def _number(text: str, option: str) -> int:
    if (number := run_values.integer(text)) is None:
        raise Error(f"--{option} takes whole numbers, not {quoted(text)}")
    return number


def _hot_lines(text: str | None) -> int | None:
    if text == "all":
        return None
    if (number := profile.HOT_LINES if text is None else run_values.integer(text)) is None or number < 1:
        raise Error(f"--profile-lines takes a number from 1 up, or all, not {quoted(str(text))}")
    return number


def _account(launch: Launch) -> Iterator[str]:
    shape = launch.shape
    size = f"{counted(shape.workgroups, 'workgroup')} of {counted(shape.waves, 'wave')}"
    yield f"Ran {launch.kernel.name} on {launch.target.name}: {size}, {counted(launch.instructions, 'instruction')}."
    if launch.dropped_stores:
        yield f"The range checks of buffers dropped {counted(launch.dropped_stores, 'store')}, counted by lane."
    if launch.approximate:
        yield f"A GPU may give other bits for {', '.join(sorted(launch.approximate))}."


class _Progress:
    """A bar on a terminal, once a run turns out to be long. It makes way for what a watch prints."""

    def __init__(self, launch: Launch) -> None:
        self._launch, self._due, self._open = launch, time.monotonic() + _PATIENCE, ExitStack()
        self._draw: Callable[[int], None] | None = None

    @contextmanager
    def shown(self) -> Iterator[_Progress]:
        with self._open:
            yield self

    def say(self, stream: TextIO, line: str) -> None:
        if stream.isatty():
            self._open.close()
            self._draw, self._due = None, time.monotonic() + _PATIENCE
        print(printable(line), file=stream)

    def update(self, ended: int) -> None:
        if time.monotonic() >= self._due and sys.stderr.isatty():
            self._draw, self._due = self._draw or self._begin(), time.monotonic() + _REFRESH
            self._draw(ended)

    def _begin(self) -> Callable[[int], None]:
        from rich.console import Console
        from rich.progress import Progress

        bars = Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
        bar, launch = self._open.enter_context(bars).add_task("", total=self._launch.shape.workgroups), self._launch
        return lambda ended: bars.update(
            bar, completed=ended, description=counted(launch.instructions, "instruction"), refresh=True
        )
