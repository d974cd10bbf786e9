"""The padding and the waits that may change, by the line that gives them."""

from __future__ import annotations

import re
from collections.abc import Container

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.instruction import LONGEST_NOP
from wavesmith.isa import traits
from wavesmith.program import Origin
from wavesmith.rules.perf.bounds import Bounds
from wavesmith.rules.selection import ignored_on
from wavesmith.source.text import split_comments

Line = tuple[int, ...]  # the positions of its expansions

_NUMBER = r"(?:0x[0-9a-f]+|0b[01]+|[0-9]+)"
# A count that a symbol or a macro's argument gives may be needed under other values.
_PLAIN = re.compile(
    rf"\ufeff?\s*(?:[^\s:]+\s*:\s*)*(?:[sv]_\w+|\.long(?=\s))"
    rf"(?:\s+(?:null\s*,?\s*)?{_NUMBER}|(?:[\s&,]+\w+\s*\(\s*{_NUMBER}\s*\))*)\s*",
    re.IGNORECASE,
)


def lines_in(graph: Graph, bounds: Bounds, fixed: Container[int]) -> list[Line]:
    """Those whose expansions may all change. `fixed` has positions that may not."""
    program, waits = graph.program, codec_for(graph.program.target).layout.waits
    expansions: dict[object, list[int]] = {}
    barred = set()
    for position in graph.positions_with(traits.NOP | traits.VECTOR_NOP | traits.WAIT):
        origin = program.origin(position)
        key = origin[:2] if origin else position
        own = expansions.setdefault(key, [])
        own.append(position)
        instruction = program.instructions[position]
        is_free = graph.block_of(position) in bounds.understood and position not in bounds.fixed
        is_spelt_out = not origin or len(own) > 1 or _is_literal(origin)
        is_protected = position in fixed or (origin and _is_protected(origin, program.file))
        if is_protected or not (is_free and is_spelt_out and _is_plain(instruction, waits)):
            barred.add(key)
    return [tuple(own) for key, own in expansions.items() if key not in barred]


def _is_plain(instruction: Instruction, waits: Container[str]) -> bool:
    if instruction.traits & traits.NOP:
        return instruction.immediate < LONGEST_NOP  # GPUs differ in how many bits they read
    if instruction.traits & traits.VECTOR_NOP:
        return instruction.size == 4
    return instruction.opcode.base in waits and not instruction.registers("sdst")


def _is_protected(origin: Origin, file: str) -> bool:
    """An included file may serve other sources, which need what this one does not."""
    return origin.file != file or any(map(ignored_on, [origin.text, *(use.text for use in origin.uses)]))


def _is_literal(origin: Origin) -> bool:
    is_cut = origin.text.count("/*") != origin.text.count("*/")
    return not is_cut and bool(_PLAIN.fullmatch(split_comments(origin.text)[0].partition("#")[0]))


def alignment_in(graph: Graph) -> list[int]:
    """The s_nop with which the assembler aligns. There may be fewer once code has moved."""
    origins = ((at, graph.program.origin(at)) for at in graph.positions_with(traits.NOP))
    return [at for at, origin in origins if origin and re.search(r"\.(p2|b)?align", split_comments(origin.text)[0])]
