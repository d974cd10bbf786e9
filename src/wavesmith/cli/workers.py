"""Forked processes that work through a list. Unlike the standard pools, this knows which item a dead one had."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
# Neighbouring files share most of their instructions, so a process gets a run of them and decodes those once.
_LONGEST_RUN = 48
_AHEAD = 2 * _LONGEST_RUN  # results for each process that may wait for an earlier, slower one


class _Worker:
    def __init__(self, run: Callable[[int], object]) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(target=self._serve, args=(run, theirs), daemon=True)
        self.items: list[int] = []  # it is at the first
        sys.stdout.flush()
        self.process.start()
        theirs.close()

    def _serve(self, run: Callable[[int], object], connection: Connection) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops us
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        self.connection.close()
        try:
            while True:
                connection.send(run(connection.recv()))
        except (EOFError, BrokenPipeError, ConnectionResetError):
            return

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _end_with_parent() -> None:
    """For a parent that is killed, and so cannot stop us."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def end_all() -> None:
    """For a process that ends while results are still to come."""
    for process in multiprocessing.active_children():
        process.kill()
        process.join()


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], processes: int) -> Iterator[Result | None]:
    """The results in order, with None where the process died."""
    workers: list[_Worker] = []
    results: dict[int, Result | None] = {}
    unsent = list(reversed(range(len(items))))
    try:
        for turn in range(len(items)):
            while turn not in results:
                workers += [_Worker(lambda index: function(items[index])) for _ in range(processes - len(workers))]
                for worker in workers:
                    # With more at hand, a worker need not wait for us. Near the end that would leave others idle.
                    length = min(len(unsent) // (4 * processes), _LONGEST_RUN)
                    if len(worker.items) <= bool(length) and unsent and unsent[-1] < turn + _AHEAD * processes:
                        for _ in range(length or 1):
                            _send(worker, unsent.pop())
                ready = wait([worker.connection for worker in workers if worker.items])
                for worker in [worker for worker in workers if worker.connection in ready]:
                    index = worker.items.pop(0)
                    try:
                        results[index] = worker.connection.recv()
                    except (EOFError, OSError):
                        results[index] = None
                        unsent = sorted([*unsent, *worker.items], reverse=True)
                        workers.remove(worker)
                        worker.stop()
            yield results.pop(turn)
    finally:
        for worker in workers:
            worker.stop()


def _send(worker: _Worker, index: int) -> None:
    worker.items.append(index)
    with suppress(OSError):  # it has died, which shows when its answer is read
        worker.connection.send(index)
