"""The options that several commands share."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser

from wavesmith.project.settings import Settings, files_for

__all__ = ["Settings", "add_jobs", "add_paths", "add_rule_options", "add_source_options", "add_target", "files_for"]


def add_target(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--target", "-mcpu", "--mcpu", metavar="T", help="for source that names none; also selects among binaries"
    )


def add_source_options(parser: ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument("--wave", type=int, choices=(32, 64), help="for code that has no descriptor")
    parser.add_argument("-I", dest="include", action="append", default=[], metavar="DIR", help="a folder for .include")
    parser.add_argument(
        "-D",
        "-defsym",
        "--defsym",
        dest="define",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="define a symbol",
    )
    parser.add_argument(
        "-mattr",
        "--mattr",
        action="append",
        default=[],
        metavar="+F,-F",
        help="xnack, sramecc and the wave size, as llvm-mc takes them",
    )
    parser.add_argument("-triple", "--triple", "-arch", "--arch", help=SUPPRESS)
    parser.add_argument("--no-config", action="store_true", help="read no wavesmith.toml or pyproject.toml")


def add_rule_options(parser: ArgumentParser, strict: str) -> None:
    for name, verb in (("--select", "use only"), ("--ignore", "leave out")):
        parser.add_argument(
            name, action="append", default=[], metavar="RULE,...", help=f"{verb} these rules or families"
        )
    parser.add_argument("--strict", action="store_true", help=strict)
    baselines = parser.add_mutually_exclusive_group()
    baselines.add_argument("--baseline", metavar="FILE", help="leave out the findings that this file has")
    baselines.add_argument("--no-baseline", action="store_true", help="set aside the baseline of the settings")


def add_paths(parser: ArgumentParser, kinds: str = "sources, code objects, bundles, libraries") -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"{kinds}, folders, or - for standard input")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="PATTERN,...", help="in a folder, pass over these"
    )
    parser.add_argument("--force-exclude", action="store_true", help="also where they are named as a PATH")


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=int, default=0, metavar="N", help="processes; default: all cores, if there is enough work"
    )
