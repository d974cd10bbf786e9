"""The `--watch` options of `run`."""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import Final

from wavesmith.cli.run_values import type_named
from wavesmith.errors import Error, quoted
from wavesmith.isa import registers
from wavesmith.machine.launch import Launch
from wavesmith.machine.watch import Chosen, Point, Shown, Watch
from wavesmith.program import Program
from wavesmith.running import Loaded

_WATCH: Final = re.compile(r"(?:(?P<file>.+?):(?=\d+(?::[a-z]|$)))?(?P<place>[^:]+):?(?P<registers>.*)")
_REGISTERS: Final = re.compile(r"(?:(v|a|s|ttmp)(?:(\d{1,4})|\[(\d{1,4})(?::(\d{1,4}))?\])|(\w+))(?::(\w+))?")
_SHOWABLE: Final = registers.VECTOR | registers.SCALAR | registers.SCC


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--watch",
        action="append",
        default=[],
        metavar="PLACE[:REGISTER[:TYPE],...]",
        help="print registers after a line or an address, or at a label: 31:s4,v[2:3]:f32",
    )
    for name, default in (("groups", "0"), ("waves", "0"), ("lanes", "all")):
        parser.add_argument(f"--watch-{name}", default=default, metavar="LIST", help=f"0,4-7 or all; default {default}")


def watchers(arguments: Namespace, loaded: Loaded, launch: Launch, write: Callable[[str], None]) -> list[Watch]:
    before: dict[int, list[Point]] = {}
    after: dict[int, list[Point]] = {}
    program, shape = launch.program, launch.shape
    for text in arguments.watch:
        try:
            if not (found := _WATCH.fullmatch(text.strip())):
                raise Error("it names no place")
            file, place, listed = found.groups()
            is_label = not place[0].isdigit()
            title = f"at {place}" if is_label else f"after {place}" if "x" in place else f"after line {place}"
            shown = [_shown(one) for one in listed.replace(",", " ").split()]
            for position in _positions(loaded, file, place):
                instruction = program.instructions[position]
                point = Point(f"{title}, {instruction}", shown or list(_runs(instruction.reads | instruction.writes)))
                (before if is_label else after).setdefault(position, []).append(point)
        except Error as error:
            raise Error(f"--watch {quoted(text)}: {error}") from None
    counts = {"groups": shape.workgroups, "waves": shape.waves, "lanes": shape.wave}
    chosen = Chosen(*(_Numbers(getattr(arguments, f"watch_{name}"), name, count) for name, count in counts.items()))
    return [Watch(before, after, chosen, write)] if arguments.watch else []


def _positions(loaded: Loaded, file: str | None, place: str) -> list[int]:
    program = loaded.program
    if re.fullmatch(r"[0-9]{1,18}", place):
        return _on_line(program, file, int(place))
    address = int(place, 16) if re.fullmatch(r"0x[0-9a-fA-F]+", place) else loaded.address_of(place)
    if address is None:
        raise Error(f"there is no label {quoted(place)}")
    if (position := program.addresses.position_at(address)) is None:
        raise Error("no instruction of the kernel starts there")
    return [position]


def _on_line(program: Program, file: str | None, line: int) -> list[int]:
    """Where the line uses a macro, the last instruction of each expansion."""
    if program.origin_at is None:
        raise Error("a binary has no lines, so give a symbol or an address such as 0x1a00")

    def is_here(path: str, number: int) -> bool:
        return number == line and (file in (path, os.path.basename(path)) if file else path == program.file)

    origins = list(map(program.origin_at, program.addresses))
    own = [at for at, one in enumerate(origins) if is_here(one.file, one.line)]
    expanded = {at for at, one in enumerate(origins) if any(is_here(use.file, use.line) for use in one.uses)}
    if not own and not expanded:
        raise Error("that line has no instruction")
    return own or [at for at in expanded if at + 1 not in expanded]


def _shown(text: str) -> Shown:
    mask, found = 0, _REGISTERS.fullmatch(text)
    if found and found[1]:
        first = int(found[2] or found[3])
        count = max(int(found[4] or first) - first + 1, 0)
        mask = registers.span(found[1], first, count)
        mask *= registers.highest(mask, found[1]) == first + count
    elif found:
        mask = registers.named(found[5])
    if not found or not mask & _SHOWABLE:
        raise Error(f"{quoted(text)} names no register")
    (shown,) = _runs(mask)
    shown = shown._replace(type=None if found[6] in (None, "hex") else type_named(found[6]))
    if len(shown.rows) % shown.words:
        raise Error(f"{found[6]} takes pairs of registers")
    return shown


def _runs(mask: int) -> Iterator[Shown]:
    for file in (~registers.VECTOR, registers.AGPRS, registers.VGPRS):
        rest = mask & _SHOWABLE & file
        while rest:
            lowest = rest & -rest
            run = rest & ~(rest + lowest)
            yield Shown(range(lowest.bit_length() - 1, run.bit_length()))
            rest ^= run


class _Numbers:
    def __init__(self, text: str, name: str, count: int) -> None:
        self._ranges = []
        for part in (f"0-{count - 1}" if text == "all" else text).split(","):
            found = re.fullmatch(r"(\d{1,30})(?:-(\d{1,30}))?", part.strip())
            if not found or not int(found[1]) <= int(found[2] or found[1]) < count:
                raise Error(f"--watch-{name} takes `all` or a list within 0-{count - 1}, not {quoted(text)}")
            self._ranges.append(range(int(found[1]), int(found[2] or found[1]) + 1))

    def __contains__(self, number: object) -> bool:
        return any(number in one for one in self._ranges)
