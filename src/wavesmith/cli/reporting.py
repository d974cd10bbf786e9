"""The formats in which `check` and `run` report their findings."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from enum import StrEnum
from functools import partial

from wavesmith import __version__
from wavesmith.cli.console import FAULTS_FOUND, SUCCESS, tell
from wavesmith.cli.settings import Settings
from wavesmith.report.tally import Tally, Writer


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    HTML = "html"


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=list(map(str, Format)), default=Format.TEXT)
    parser.add_argument("--no-group", action="store_true", help="in text, give each finding an entry of its own")


def status_of(tally: Tally, chosen: Settings) -> int:
    return FAULTS_FOUND if tally.count("error") or (chosen.strict and tally.findings) else SUCCESS


def writer_for(arguments: Namespace, chosen: Settings) -> Writer:
    format = Format(arguments.format)
    if format is Format.JSON:
        from wavesmith.report.json import JsonWriter

        return JsonWriter(sys.stdout)
    if format is Format.SARIF:
        from wavesmith.report.sarif import SarifWriter

        return SarifWriter(sys.stdout, __version__, partial(tell, "note"))
    if format is Format.HTML:
        from wavesmith.report.html import HtmlWriter

        return HtmlWriter(sys.stdout)
    from wavesmith.report.text import TextWriter, UngroupedWriter

    return (UngroupedWriter if arguments.no_group else TextWriter)(sys.stdout, chosen.only_counted())
