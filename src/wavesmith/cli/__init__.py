"""The command line. A command is a row of `_COMMANDS`, and a module with `configure(parser)` and `run(arguments)`."""

from __future__ import annotations

import argparse
import gc
import io
import os
import signal
import sys
from argparse import ArgumentParser, HelpFormatter, Namespace
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import NoReturn

from wavesmith import __version__
from wavesmith.cli.console import BAD_INPUT, CLOSED_PIPE, INTERRUPTED, tell
from wavesmith.errors import Error

_COMMANDS = {
    "check": "find missing wait states, weak waits and wrong descriptors",
    "fix": "repair them in the source",
    "relax": "take out the padding and the waits that no rule needs",
    "run": "run a kernel on the CPU",
    "lower": "select portable conversions, and switch banks for v256 and up",
    "opt": "fold byte and word extracts into SDWA",
    "info": "show each kernel's registers, occupancy and instruction mix",
    "asm": "assemble a source into a loadable code object",
    "disasm": "turn code objects into source",
    "lsp": "serve an editor: findings as you type, quick fixes, hovers",
    "explain": "describe a rule, or list them all",
    "targets": "list the supported GPUs",
}


class _Stopped(BaseException):
    """A signal asks the process to end. As an exception, it lets everything be put in order first."""

    def __init__(self, number: int) -> None:
        self.number = number


def _stop(number: int, _: object) -> NoReturn:
    raise _Stopped(number)


def script() -> NoReturn:
    """The process's entry. It skips Python's own ending, which would spend a tenth of the run on freeing caches."""
    _replace_closed_streams()
    vars(argparse)["_"] = str  # all else is in English, and the search for its translations is slow
    try:
        signal.signal(signal.SIGTERM, _stop)
        status = main()
        with suppress(OSError):
            sys.stdout.flush()
        _end_workers()
        os._exit(status)
    except KeyboardInterrupt:
        _end_workers()
        os._exit(INTERRUPTED)
    except _Stopped as stopped:
        signal.signal(stopped.number, signal.SIG_DFL)
        _end_workers()
        signal.raise_signal(stopped.number)
        os._exit(128 + stopped.number)  # the first process of a container outlives its own signal


def _end_workers() -> None:
    if workers := sys.modules.get(f"{__name__}.workers"):
        workers.end_all()


def _replace_closed_streams() -> None:
    """Input and output are opened the wrong way round, so that using them fails. Messages are just dropped."""
    for name, mode, access in (("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, errors="backslashreplace"))


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and give its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.disable()  # instructions are many and hold no cycles; the commands that read many files collect between them
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        # Unreadable input is an Error, so this is the output. Python would try again to flush it on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return CLOSED_PIPE
        with suppress(OSError):  # it may be standard error that failed
            tell("error", f"cannot write the output: {error.strerror}")
        return BAD_INPUT


def _run(argv: Sequence[str]) -> int:
    try:
        arguments = _parse(argv)
        status: int = arguments.run(arguments)
    except Error as error:
        tell("error", error)
        return BAD_INPUT
    sys.stdout.flush()
    return status


class _Parser(ArgumentParser):
    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        sys.stdout.flush()  # while `main` can still meet a closed pipe
        super().exit(status, message)

    def _print_message(self, message: str, file: object = None) -> None:
        sys.stdout.write(message)  # argparse would hide a failure

    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}; see `{self.prog} --help`")


def _parse(argv: Sequence[str]) -> Namespace:
    # With no width, argparse imports shutil and every compression library to ask the terminal for one.
    formatter = partial(HelpFormatter, width=100)
    parser = _Parser(
        prog="wavesmith",
        description="Check, repair, run, assemble and disassemble AMD GPU code.",
        formatter_class=formatter,
    )
    parser.add_argument("--version", action="version", version=f"wavesmith {__version__}")
    commands = parser.add_subparsers(title="commands", prog=parser.prog, metavar="COMMAND", required=True)
    is_named = bool(argv) and argv[0] in _COMMANDS  # only the command that runs is set up
    for name in argv[:1] if is_named else _COMMANDS:
        command = commands.add_parser(name, help=_COMMANDS[name], formatter_class=formatter, allow_abbrev=False)
        if is_named:
            module = import_module(f"{__name__}.{name}")
            module.configure(command)
            command.description = module.__doc__
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])
