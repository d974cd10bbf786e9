"""Speak the Language Server Protocol on standard input and output. An editor starts this; see docs/editors.md."""

from __future__ import annotations

import os
import signal
from argparse import SUPPRESS, ArgumentParser, Namespace
from importlib.util import find_spec

from wavesmith.cli import settings
from wavesmith.errors import Error


def configure(parser: ArgumentParser) -> None:
    settings.add_source_options(parser)
    settings.add_rule_options(parser, "show the routine warnings as warnings, and not as hints")
    parser.add_argument("--stdio", action="store_true", help=SUPPRESS)  # some clients always pass it
    parser.set_defaults(paths=[], exclude=[], force_exclude=False)


def run(arguments: Namespace) -> int:
    if find_spec("pygls") is None:
        raise Error("the language server needs pygls; install it with `pip install 'wavesmith[lsp]'`")
    from wavesmith.lsp.server import serve

    # An orderly end would wait for the thread that reads standard input, and there is nothing to put in order.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    # The protocol gets the only way to standard output, so that a stray print cannot garble it.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return serve(arguments, output)
