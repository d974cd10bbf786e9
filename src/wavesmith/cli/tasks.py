"""Cuts the files of a run into pieces of work, and keeps the account of how each file went."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Generic, TypeVar

from wavesmith.cli.console import tell
from wavesmith.errors import Error, UnreadCodeError, UnsupportedTargetError
from wavesmith.inputs import STDIN, STDIN_PATH, Input, files_in, open_input, parts_of, unread_note
from wavesmith.objfile.parts import Part
from wavesmith.records import Record
from wavesmith.report.tally import Omission, Tally

Result = TypeVar("Result")
# It gets the file, and the part to look at with its number, or None and 0 for all of the file.
Work = Callable[[Input, list[Part] | None, int], Iterable[Result]]

_WORTH_SPLITTING = _WORTH_PROCESSES = 1 << 19  # bytes
_WORTH_COLLECTING = 1 << 22  # bytes of binaries: the cycles that they leave take a few times as much
_MOST_ERRORS = 10  # for one file
_PATIENCE = 1.0  # seconds before a progress bar shows


class Task(Record):
    path: str
    part: int | None
    size: int
    is_last: bool  # of its file


class Outcome(Record, Generic[Result]):
    results: list[Result]
    error: Error | None
    notes: Sequence[str] = ()
    unread: Iterable[str] = ()


@lru_cache(1)
def _opened(path: str) -> Input:
    return open_input(path)


@lru_cache(1)
def _parts(path: str) -> list[Part]:
    return parts_of(_opened(path))


def _tasks(path: str) -> list[Task]:
    try:
        size = os.path.getsize(path)
        if size > _WORTH_SPLITTING and _opened(path).is_binary and len(parts := _parts(path)) > 1:
            return [Task(path, number, part.size, number + 1 == len(parts)) for number, part in enumerate(parts)]
    except (OSError, Error):
        size = 0  # the task will meet the same error, and report it in its turn
    return [Task(path, None, size, True)]


def results_of(
    work: Work[Result], paths: Iterable[str], jobs: int, tally: Tally, excludes: Callable[[str], bool] = lambda _: False
) -> Iterator[Result]:
    """In the order of the files, however many processes there are. Errors and notes go to standard error."""

    uncollected = 0

    def attempt(task: Task) -> Outcome[Result]:
        nonlocal uncollected
        if uncollected > _WORTH_COLLECTING:
            gc.collect(0)  # the cycles that earlier tasks have left
            uncollected = 0
        uncollected += task.size
        results: list[Result] = []
        try:
            source = Input(_opened(task.path).name, _opened(task.path).data)  # with notes of its own
        except Error as error:
            return Outcome(results, error)
        uncollected += 0 if source.is_binary else _WORTH_COLLECTING  # a small source can expand to much
        try:
            parts = None if task.part is None else [_parts(task.path)[task.part]]
            for result in work(source, parts, task.part or 0):
                results.append(result)
        except Error as error:
            return Outcome(results, error, source.notes, source.unread)
        return Outcome(results, None, source.notes, source.unread)

    _opened.cache_clear()
    _parts.cache_clear()
    tasks = [task for path in files_in(paths, excludes, partial(tell, "note")) for task in _tasks(path)]
    if jobs < 0:
        raise Error("-j takes a positive number")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(jobs or (cores if sum(task.size for task in tasks) > _WORTH_PROCESSES else 1), len(tasks))
    outcomes: Iterable[Outcome[Result] | None] = map(attempt, tasks)
    if processes > 1 and hasattr(os, "fork") and not any(task.path == STDIN_PATH for task in tasks):
        from wavesmith.cli.workers import in_parallel

        outcomes = in_parallel(attempt, tasks, processes)
    done = False
    errors: list[Error] = []
    unread: set[str] = set()
    for task, outcome in zip(_with_progress(tasks), outcomes, strict=True):
        outcome = outcome or Outcome([], Error(f"{task.path}: the process that was reading it died"))
        for note in outcome.notes:
            tell("note", note)
        yield from outcome.results
        done = done or bool(outcome.results)
        errors += [outcome.error] if outcome.error else []
        unread.update(outcome.unread)
        if task.is_last:
            _account(STDIN if task.path == STDIN_PATH else task.path, done, errors, unread, tally)
            done, errors, unread = False, [], set()


def _account(name: str, done: bool, errors: list[Error], unread: set[str], tally: Tally) -> None:
    is_unread = bool(unread) or any(isinstance(error, UnreadCodeError) for error in errors)
    tally.unread += is_unread
    if unread:
        tell("note", note := unread_note(name, unread))
        tally.omissions.append(Omission(name, "unread", [note]))
    if failures := [error for error in errors if not isinstance(error, UnsupportedTargetError)]:
        tally.failed += 1
        tally.omissions.append(Omission(name, "failed", list(map(str, failures[:_MOST_ERRORS]))))
        for failure in failures[:_MOST_ERRORS]:
            tell("error", failure)
        if len(failures) > _MOST_ERRORS:
            tell("error", f"{name}: and {len(failures) - _MOST_ERRORS:,} more")
    elif done:
        tally.checked += 1
    else:
        tally.skipped += 1
        if not unread:
            reason = str(errors[0]) if errors else f"{name}: it has no code"
            tell("note", f"skipped {reason}")
            tally.omissions.append(Omission(name, "unread" if is_unread else "skipped", [reason]))


def _with_progress(tasks: list[Task]) -> Iterator[Task]:
    start, pending = time.monotonic(), iter(tasks)
    for done, task in enumerate(pending, 1):
        yield task
        if sys.stderr.isatty() and time.monotonic() - start > _PATIENCE and done < len(tasks):
            from rich.console import Console
            from rich.progress import Progress

            # No thread of its own, since workers may still be forked.
            with Progress(
                console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
            ) as progress:
                bar, shown = progress.add_task("Reading", total=len(tasks), completed=done), 0.0
                for later in pending:
                    progress.advance(bar)
                    if time.monotonic() - shown > 0.1:
                        progress.refresh()
                        shown = time.monotonic()
                    yield later
