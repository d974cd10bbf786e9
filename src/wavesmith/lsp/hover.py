"""What a line comes to: its instructions and their bytes, what they read and write, what is live, what is awaited."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import reduce
from operator import or_

from lsprotocol import types

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.liveness import Liveness
from wavesmith.isa import registers, traits
from wavesmith.lsp.awaited import awaited_by
from wavesmith.lsp.reading import Reading
from wavesmith.report.terminal import printable
from wavesmith.source.assembly import Assembly
from wavesmith.source.text import SourceFile, SourceLine

_MOST_ROWS = 16
Section = tuple[str, list[str]]  # a title of ours, and rows that may have any text


def hover(reading: Reading, file: SourceFile, line: int, in_markdown: bool) -> types.MarkupContent | None:
    assembly = reading.assembly
    if assembly is None or (file.path, line) in assembly.faults.failed_lines:
        return None
    spans = list(_addresses_of(assembly, file, line))
    for graph in reading.graphs:
        addresses = graph.program.addresses
        positions = [at for span in spans for at in range(*map(addresses.first_from, span))]
        if positions and (sections := list(_sections(graph, positions, file))):
            if in_markdown:
                return types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(map(_markdown, sections)))
            texts = ("\n  ".join([f"{title}:", *map(printable, rows)]) for title, rows in sections)
            return types.MarkupContent(types.MarkupKind.PlainText, "\n".join(texts))
    return None


def _markdown(section: Section) -> str:
    """Nothing within a fence is markup, as long as the fence is longer than any in the text."""
    text = "\n".join(map(printable, section[1]))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"**{section[0]}**\n{fence}text\n{text}\n{fence}"


def _addresses_of(assembly: Assembly, file: SourceFile, line: int) -> Iterator[tuple[int, int]]:
    """The start and end of what the line gives, in each of its expansions or as the use of a macro."""

    def comes_from_line(place: SourceLine | None) -> bool:
        while place and not (place[0].file is file and place[0].first + place[1] + 1 == line):
            place = place[0].use
        return place is not None

    for section in (one for one in assembly.sections if one.is_code):
        for index, place in enumerate(section.places):
            if comes_from_line(place):
                start = section.address + section.offsets[index]
                yield start, start + section.size_at(index)


def _sections(graph: Graph, positions: list[int], file: SourceFile) -> Iterator[Section]:
    instructions = [graph.program.instructions[at] for at in positions]
    shown, more = instructions[:_MOST_ROWS], _more(len(instructions))
    yield f"Expansion for {graph.program.target.name}", [*map(str, shown), *more]
    yield "Encoding", [*(f"{one.code.hex(' ')}  ({one.opcode.format.name})" for one in shown), *more]
    reads, writes = reduce(or_, (one.reads for one in instructions)), reduce(or_, (one.writes for one in instructions))
    yield (
        "Registers",
        [f"reads:  {registers.describe(reads) or 'none'}", f"writes: {registers.describe(writes) or 'none'}"],
    )
    # The lines of a body are in several places, and the first stands for all.
    last = next((at for index, at in enumerate(positions) if positions[index + 1 : index + 2] != [at + 1]))
    which = "" if last == positions[-1] else ", in its first expansion"
    if (before := _live(graph, positions[0])) and (after := _live(graph, last)):
        yield f"Live registers{which}", [f"before: {_counted(before[0])}", f"after:  {_counted(after[1])}"]
    for position in [at for at in range(positions[0], last + 1) if graph.program.instructions[at].traits & traits.WAIT][
        :4
    ]:
        for counter, count, finished, left in awaited_by(graph, position):
            yield f"{counter}({count}) waits for{which}", _listed(graph, finished, file) or ["nothing"]
            if left:
                yield f"{counter}({count}) leaves in flight", _listed(graph, left, file)


def _liveness(graph: Graph) -> Liveness:
    return Liveness(graph, is_safe=False)


def _live(graph: Graph, position: int) -> tuple[int, int] | None:
    """Before and after it, as `info` counts pressure. None in padding."""
    if (block := graph.block_of(position)) not in graph.predecessors:
        return None
    liveness = graph.derived(_liveness)
    live = [liveness.before(block), *liveness.after_each(block)]
    return live[position - block.start], live[position - block.start + 1]


def _counted(live: int) -> str:
    files = {"VGPR": registers.VGPRS, "AGPR": registers.AGPRS, "SGPR": registers.SGPRS}
    counts = [(name, (live & mask).bit_count()) for name, mask in files.items()]
    listed = ", ".join(f"{count} {name}{'s' * (count > 1)}" for name, count in counts if count)
    return (registers.describe(live) or "none") + (f"  ({listed})" if listed else "")


def _listed(graph: Graph, positions: list[int], file: SourceFile) -> list[str]:
    rows = []
    for position in positions[:_MOST_ROWS]:
        origin = graph.program.origin(position)
        assert origin
        where = "line " if origin.file == file.path else f"{os.path.basename(origin.file)}:"
        rows.append(f"{where}{origin.line}: {graph.program.instructions[position]}")
    return [*rows, *_more(len(positions))]


def _more(count: int) -> list[str]:
    return [f"and {count - _MOST_ROWS:,} more"] if count > _MOST_ROWS else []
