"""The opcode tables in `tables`, which `tools/isa_tables` generates. docs/instruction-set.md explains the columns."""

from __future__ import annotations

import mmap
import os
from functools import cache
from typing import NamedTuple

from wavesmith.isa import TABLES
from wavesmith.isa.processors import Processor


class Row(NamedTuple):
    """One encoding of one opcode, still as text."""

    mnemonic: str
    aliases: str
    format: str
    op: str
    operands: str
    modifiers: str
    defaults: str
    ignored: str
    traits: str
    reads: str
    writes: str
    passes: str
    operation: str = "undefined"


def without_suffix(mnemonic: str) -> str:
    return mnemonic.removesuffix("_dpp").removesuffix("_sdwa").removesuffix("_e64").removesuffix("_e32")


class Table:
    """A run needs few of the rows, so each is only indexed until it is asked for."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self._by_code: dict[str, dict[str, list[int]]] = {}
        self._by_name: dict[str, list[int]] = {}

    def row(self, index: int) -> Row:
        return Row(*self.lines[index].split("\t"))

    def format(self, index: int) -> str:
        return self.lines[index].split("\t", 3)[2]

    def rows_coded(self, format: str, op: int | None) -> list[int]:
        """With no op, all of the format."""
        if not self._by_code:
            for number, line in enumerate(self.lines):
                columns = line.split("\t", 4)
                self._by_code.setdefault(columns[2], {}).setdefault(columns[3], []).append(number)
        by_op = self._by_code.get(format, {})
        return [row for rows in by_op.values() for row in rows] if op is None else by_op.get(str(op), [])

    def first_named(self, mnemonic: str) -> int:
        """For one or two, this is quicker than `by_name`."""
        start = mnemonic + "\t"
        return next(number for number, line in enumerate(self.lines) if line.startswith(start))

    @property
    def by_name(self) -> dict[str, list[int]]:
        """Rows by mnemonic or alias without a suffix, the preferred encoding first."""
        if not self._by_name:
            for number, line in enumerate(self.lines):
                mnemonic, aliases, _ = line.split("\t", 2)
                for name in [without_suffix(mnemonic), *aliases.split()]:
                    self._by_name.setdefault(name, []).append(number)
        return self._by_name


def sections_of(family: str, only: str = "") -> list[tuple[list[str], str]]:
    """A family's rows, in sections. Each begins with the processors that have its rows, in brackets.

    With `only`, the sections that lack this processor are passed over, and not even copied.
    """
    sections = []
    path = os.path.join(TABLES, f"{family}.tsv")
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.find(b"[", 0)
        while start >= 0:
            rows = data.find(b"\n", start) + 1
            names, start = data[start:rows].decode().strip("[]\r\n").split(), data.find(b"[", rows)
            if not only or only in names:
                sections.append((names, data[rows : len(data) if start < 0 else start].decode()))
    return sections


def table_of(processor: Processor) -> Table:
    return _table(processor.family, processor.opcodes)


@cache
def _table(family: str, name: str) -> Table:
    return Table([line for _, rows in sections_of(family, name) for line in rows.splitlines()])
