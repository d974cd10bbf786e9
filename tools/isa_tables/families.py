"""Reads and writes the file of a family, in which what several processors share stands once."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path

from wavesmith.isa import TABLES
from wavesmith.isa.opcodes import Row, sections_of, without_suffix
from wavesmith.isa.processors import PROCESSORS


def _base(row: Row) -> str:
    return without_suffix(row.mnemonic)


def read_family(family: str) -> dict[str, list[Row]]:
    """The rows of each processor that has its own."""
    tables: dict[str, list[Row]] = {}
    for names, text in sections_of(family) if Path(TABLES, f"{family}.tsv").exists() else ():
        for name in names:
            tables.setdefault(name, []).extend(Row(*line.split("\t")) for line in text.splitlines())
    return {name: sorted(rows, key=_base) for name, rows in tables.items()}


def write_family(family: str, tables: dict[str, list[Row]]) -> None:
    """All the rows of one mnemonic stay together, since their order is the assembler's preference."""
    owners: dict[tuple[Row, ...], list[str]] = {}
    for name in (one.name for one in PROCESSORS if one.family == family and one.opcodes == one.name):
        for _, rows in groupby(tables.get(name, ()), _base):
            owners.setdefault(tuple(rows), []).append(name)
    order = sorted(owners, key=lambda rows: (-len(owners[rows]), owners[rows], _base(rows[0])))
    lines = ["\t".join(Row._fields)]
    for names, mnemonics in groupby(order, owners.__getitem__):
        lines += [f"[{' '.join(names)}]", *("\t".join(row) for rows in mnemonics for row in rows)]
    Path(TABLES, f"{family}.tsv").write_text("\n".join([*lines, ""]))
