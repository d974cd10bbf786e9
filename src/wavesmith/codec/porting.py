"""What to tell the author of an instruction that belongs to other GPUs."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from wavesmith.isa.opcodes import Row, Table, table_of, without_suffix
from wavesmith.isa.operations import Gap
from wavesmith.isa.processors import PROCESSORS, listed
from wavesmith.isa.targets import Target

_SAME_EFFECT = 1
_WIDTHS = re.compile(r"\d+")
_SHAPE = re.compile(r"\d+x\d+x\d+\.")


def why_absent(name: str, target: Target) -> str | None:
    """None if no GPU has it."""
    found = {one: row for one in PROCESSORS if (row := _row_named(name, table_of(one)))}
    if not (owners := list(found)):
        return None
    nearest = _nearest(name, found[owners[0]], table_of(target.processor))
    advice = f"; the nearest here is {nearest}" if nearest else ""
    return f"instruction not supported on this GPU: {target.name} lacks {name}, which is on {listed(owners)}{advice}"


def _row_named(name: str, table: Table) -> Row | None:
    if rows := table.by_name.get(name):
        return table.row(rows[0])
    first_halves = (table.row(rows[0]) for pair, rows in table.by_name.items() if pair.startswith(f"{name}::"))
    return next((row._replace(operation=row.operation.partition(" :: ")[0]) for row in first_halves), None)


def _nearest(name: str, foreign: Row, table: Table) -> str | None:
    own = {other: table.row(rows[0]) for other, rows in table.by_name.items() if "::" not in other}
    words = name.split("_")

    def closeness(other: str) -> tuple[float, ...]:
        theirs, kinship = other.split("_"), _kinship(foreign, own[other])
        # What a scalar unit lacks, a vector unit may have.
        if theirs[0] != words[0] and kinship != _SAME_EFFECT and (words[0], theirs[0]) != ("s", "v"):
            return (0,)
        if not kinship and theirs[:2] != words[:2]:
            return (0,)
        widths = _WIDTHS.findall(other) == _WIDTHS.findall(name)
        by_words, by_letters = SequenceMatcher(None, words, theirs).ratio(), SequenceMatcher(None, name, other).ratio()
        return 1 + kinship, by_words, widths, theirs[-1].endswith("32"), by_letters

    nearest = max(own, key=closeness)
    return without_suffix(own[nearest].mnemonic) if closeness(nearest)[0] else None


def _kinship(one: Row, other: Row) -> int:
    """Higher is closer: a new name, the same operation or outline, that on other types, or the same kind of effect."""
    same_traits = one.traits == other.traits
    if {without_suffix(one.mnemonic), *one.aliases.split()} & {without_suffix(other.mnemonic), *other.aliases.split()}:
        return 7
    if one.operation in (gap.value for gap in Gap):
        return _SAME_EFFECT * (" " in one.traits and one.traits.split()[-1:] == other.traits.split()[-1:])
    if one.operation == other.operation:
        return 5 + same_traits
    if _outline(one) == _outline(other):
        return 4
    return 2 + same_traits if re.split("[: ]", one.operation)[0] == re.split("[: ]", other.operation)[0] else 0


def _outline(row: Row) -> str:
    """The operation, apart from the shapes of matrices and from how often it rounds."""
    return _SHAPE.sub("", row.operation).replace("mad:", "fma:")
