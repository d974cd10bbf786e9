"""The opcode tables in `tables`, which `tools/isa_tables` generates. docs/instruction-set.md explains the columns."""

from __future__ import annotations

import os
from functools import cache, cached_property
from typing import NamedTuple

from wavesmith.isa.targets import Processor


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


def without_suffix(mnemonic: str) -> str:
    return mnemonic.removesuffix("_dpp").removesuffix("_sdwa").removesuffix("_e64").removesuffix("_e32")


class Table:
    """A run needs few of the rows, so each is only indexed until it is asked for."""

    def __init__(self, text: str) -> None:
        self.lines = text.splitlines()[1:]

    def row(self, index: int) -> Row:
        return Row(*self.lines[index].split("\t"))

    @cached_property
    def by_code(self) -> dict[tuple[str, str], list[int]]:
        """Rows by format and op."""
        index: dict[tuple[str, str], list[int]] = {}
        for number, line in enumerate(self.lines):
            _, _, format, op, _ = line.split("\t", 4)
            index.setdefault((format, op), []).append(number)
        return index

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        """Rows by mnemonic or alias without a suffix, the preferred encoding first."""
        index: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines):
            mnemonic, aliases, _ = line.split("\t", 2)
            for name in (without_suffix(mnemonic), *aliases.split()) if aliases else (without_suffix(mnemonic),):
                index.setdefault(name, []).append(number)
        return index


@cache
def table_of(processor: Processor) -> Table:
    with open(
        os.path.join(os.path.dirname(__file__), "tables", f"{processor.table or processor.name}.tsv"), encoding="ascii"
    ) as file:
        return Table(file.read())
