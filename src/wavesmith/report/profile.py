"""The profile of a launch, for a terminal, for programs and for the page."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from wavesmith.machine.profile.rows import Collision, ProfileRow
from wavesmith.report.tally import counted
from wavesmith.report.terminal import printable

Rows = Sequence[ProfileRow]
HOT_LINES = 20
_MOST_LISTED = 5  # in each of the shorter lists
_HEADINGS = ("count", "lanes", "conflict", "cache lines")


def totals_of(rows: Rows) -> dict[str, Any]:
    summed = ("matrix_operations", "memory_bytes", "lds_bytes", "lds_turns", "lds_extra_turns")
    totals = {name: sum(getattr(row, name) for row in rows) for name in summed}
    return totals | {
        "executed": sum(row.count for row in rows),
        "matrix_instructions": sum(row.count for row in rows if row.matrix_operations),
        "operations_per_byte": totals["matrix_operations"] / totals["memory_bytes"] if totals["memory_bytes"] else None,
        "cache_lines": round(sum(row.cache_lines * row.count for row in rows)),
        "active_lanes": _active_lanes(rows),
    }


def _active_lanes(rows: Rows) -> float | None:
    shares = [(row.active_lanes, row.count) for row in rows if row.active_lanes is not None]
    return sum(share * count for share, count in shares) / sum(count for _, count in shares) if shares else None


def as_json(rows: Rows) -> dict[str, Any]:
    return {"totals": totals_of(rows), "rows": [*map(_fields, rows)]}


def _fields(row: ProfileRow) -> dict[str, Any]:
    collision, line = row.collision, row.author_line
    return row._asdict() | {"collision": collision and collision._asdict(), "author_line": line and line.as_json()}


def for_page(rows: Rows) -> dict[str, Any]:
    """Each of `rows` has an address, the cells under `headings`, and any collision in words."""
    cells = [[row.address, *_cells(row), _collision(row.collision) if row.collision else ""] for row in rows]
    return {"summary": list(_summary(rows)), "headings": _HEADINGS, "rows": cells}


def as_text(rows: Rows, most: int | None = HOT_LINES) -> Iterator[str]:
    """`most` is the number of hot lines, or None for all."""
    lines = _by_line(rows)
    several_files = len({row.file for row in rows}) > 1

    def place(row: ProfileRow) -> str:
        own = f"{row.address:#x}" if row.line is None else f"{row.file}:" * several_files + str(row.line)
        return printable(f"{own} ({row.author_line})" if row.author_line else own)

    yield from ["", *_summary(rows)]
    yield from _stretches(rows, place)
    # The lines of a loop all have one count, so among those the ones that ask most of memory come first.
    hot = set(sorted(lines, key=lambda row: (-row.count, -row.lds_extra_turns, -row.cache_lines))[:most])
    title = "Every line that ran:" if len(hot) == len(lines) else f"The hottest {len(hot):,} of {len(lines):,} lines:"
    yield from ["", title, *_table([row for row in lines if row in hot], place)]
    yield from _conflicts(lines, place)
    touching = sorted((row for row in lines if row.cache_lines), key=lambda row: -row.cache_lines * row.count)
    if not hot.issuperset(touching := touching[:_MOST_LISTED]):
        yield from ["", "The lines that touch the most cache lines:", *_table(touching, place)]
    yield ""


def _summary(rows: Rows) -> Iterator[str]:
    totals = totals_of(rows)
    matrix = f"Matrix: {counted(totals['matrix_operations'], 'operation')}"
    if totals["matrix_operations"]:
        matrix += f" in {counted(totals['matrix_instructions'], 'instruction')}"
        if totals["memory_bytes"]:
            matrix += f", {totals['operations_per_byte']:,.1f} for each byte of memory"
    yield f"{matrix}."
    touched = counted(totals["cache_lines"], "cache line")
    yield f"Memory: {counted(totals['memory_bytes'], 'byte')} moved, {touched} touched."
    lds = f"LDS: {counted(totals['lds_bytes'], 'byte')} moved"
    if turns := totals["lds_turns"]:
        extra = totals["lds_extra_turns"]
        share = f"{extra:,} ({_percent(extra / turns)})" if extra else "none"
        lds += f". Bank conflicts cause {share} of the banks' {counted(turns, 'turn')}"
    yield f"{lds}."
    if totals["active_lanes"] is not None:
        yield f"Lanes: {_percent(totals['active_lanes'])} active in vector instructions."


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return "<1%" if 0 < share < 0.01 else f"{min(share, 0.99) if share < 1 else 1:.0%}"


def _by_line(rows: Rows) -> list[ProfileRow]:
    """A line of a macro or a repetition gives several instructions. The one with the worst conflict speaks for all."""
    lines: dict[object, list[ProfileRow]] = {}
    for row in rows:
        lines.setdefault(row.address if row.line is None else (row.file, row.line), []).append(row)
    return [_merged(same) if len(same) > 1 else same[0] for same in lines.values()]


def _merged(rows: Rows) -> ProfileRow:
    totals = totals_of(rows)
    totals |= {"count": totals["executed"], "cache_lines": totals["cache_lines"] / totals["executed"]}
    speaker = max(rows, key=lambda row: (row.bank_conflict, row.count))
    return speaker._replace(**{name: totals[name] for name in ProfileRow._fields if name in totals})


def _cells(row: ProfileRow) -> list[str]:
    lanes = "" if row.active_lanes is None else _percent(row.active_lanes)
    return [f"{row.count:,}", lanes, str(row.bank_conflict or ""), f"{row.cache_lines:,.1f}" * bool(row.cache_lines)]


def _table(rows: Rows, place: Callable[[ProfileRow], str]) -> Iterator[str]:
    table = [["", *_HEADINGS, ""], *([place(row), *_cells(row), row.instruction] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for *cells, text in table:
        yield f"  {'  '.join(map(str.rjust, cells, widths))}  {text}".rstrip()


def _stretches(rows: Rows, place: Callable[[ProfileRow], str]) -> Iterator[str]:
    """Neighbours that ran equally often. They show the loops of a kernel that is too long to list."""
    stretches = [list(same) for _, same in groupby(rows, key=lambda row: row.count)]
    if len(stretches) < 2:
        return
    executed = sum(row.count for row in rows)
    yield from ["", "Where the waves spend their instructions:"]
    for same in sorted(stretches, key=lambda same: -len(same) * same[0].count)[:_MOST_LISTED]:
        span = place(same[0]) + f" to {place(same[-1])}" * (len(same) > 1)
        share = _percent(len(same) * same[0].count / executed)
        yield f"  {share:>4}  {span}: {counted(len(same), 'instruction')}, run {counted(same[0].count, 'time')}"


def _conflicts(lines: Rows, place: Callable[[ProfileRow], str]) -> Iterator[str]:
    """An unrolled loop has one conflict many times, so those of one opcode between the same lanes are one entry."""
    kinds: dict[object, list[ProfileRow]] = {}
    for row in sorted(lines, key=lambda row: -row.lds_extra_turns):
        if row.collision:
            kinds.setdefault((row.instruction.split()[0], row.bank_conflict, row.collision.lanes), []).append(row)
    if kinds:
        yield from ["", "Bank conflicts, the costliest first:"]
    costs = sorted(((sum(row.lds_extra_turns for row in same), same) for same in kinds.values()), key=lambda x: -x[0])
    for extra, (row, *others) in costs[:_MOST_LISTED]:
        assert row.collision
        alike = f", with {counted(len(others), 'other line')} like it" * bool(others)
        yield f"  {place(row)}: {row.instruction}"
        yield f"    {row.bank_conflict}-way, {counted(extra, 'extra turn')}{alike}"
        yield f"    {_collision(row.collision)}"
    if rest := sum(len(same) for _, same in costs[_MOST_LISTED:]):
        yield f"  and {counted(rest, 'more line')}"


def _collision(one: Collision) -> str:
    who = f"workgroup {','.join(map(str, one.workgroup))}, wave {one.wave}"
    lanes, addresses = _series(one.lanes, str), _series(one.addresses, hex)
    return f"lanes {lanes} collide in bank {one.bank}, at {addresses} ({who})"


def _series(numbers: Sequence[int], spell: Callable[[int], str]) -> str:
    spelt = list(map(spell, numbers))
    if len(set(numbers)) == 1:
        return spelt[0]
    is_even = len({after - before for before, after in pairwise(numbers)}) == 1
    return ", ".join([*spelt[:2], "...", spelt[-1]] if is_even and len(numbers) > 4 else spelt)
