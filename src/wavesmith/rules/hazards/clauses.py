"""Runs of memory instructions that a page fault may replay. These span several instructions, so they are no row."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Doubt, Pad, Rule, Violation

_WHY = """Scalar memory instructions that follow each other form a clause, and on gfx9 so do vector ones. With XNACK,
    a page fault replays the clause, so none of them may write a register that any of them reads. One other instruction,
    such as s_nop 0, ends the clause."""
_SOURCE = 'The CDNA and RDNA 1 manuals, "Scalar Memory Clauses"; LLVM 22\'s hazard recogniser.'
REPLAY = Rule("hazard/clause-replay", "A memory clause overwrites its own inputs, and XNACK is on", _WHY, _SOURCE)
POSSIBLE_REPLAY = Rule(
    "hazard/clause-replay-if-xnack",
    "A memory clause overwrites its own inputs, and the target id leaves XNACK open",
    f"{_WHY} If the code only runs without XNACK, say so with `:xnack-` in its target id.",
    _SOURCE,
    Doubt.UNSTATED,
    routine=True,
)
STORE_IN_CLAUSE = Rule(
    "hazard/store-in-clause",
    "A store follows a load in one clause, and XNACK may be on",
    "If the two share an address, a replayed load reads what the store wrote. LLVM ends the clause before every store.",
    "LLVM 22's hazard recogniser.",
    Doubt.UNSTATED,
    routine=True,
)
RULES = (REPLAY, POSSIBLE_REPLAY, STORE_IN_CLAUSE)
_UNITS = traits.SMEM | traits.VMEM


def check(graph: Graph) -> Iterator[Violation]:
    target, instructions = graph.program.target, graph.program.instructions
    units = (
        _UNITS if target.has(Feature.SOFTWARE_WAIT_STATES) else traits.SMEM * target.has(Feature.SCALAR_CLAUSE_REPLAY)
    )
    if not target.may_replay or not units:
        return
    previous, unit, start, read, written = -2, 0, 0, 0, 0
    for position in graph.positions_with(units):
        instruction = instructions[position]
        if position != previous + 1 or instruction.traits & _UNITS != unit:
            unit, start, read, written = instruction.traits & _UNITS, position, 0, 0
        elif written and (violation := _joins(graph, start, position, read, written)):
            yield violation
            start, read, written = position, 0, 0
        previous, read, written = position, read | instruction.reads, written | instruction.writes


def _joins(graph: Graph, start: int, position: int, read: int, written: int) -> Violation | None:
    target, instructions = graph.program.target, graph.program.instructions
    last = instructions[position]
    if shared := (read | last.reads) & (written | last.writes):
        names = registers.describe(shared)
        rule, message = REPLAY if target.xnack else POSSIBLE_REPLAY, f"{names} is both read and written in this clause"
    elif last.traits & (traits.STORE | traits.ATOMIC | traits.LDS_DMA):
        rule, message = STORE_IN_CLAUSE, "this writes memory in a clause that has a load"
    else:
        return None
    earlier = range(position - 1, start - 1, -1)
    producer = next((at for at in earlier if instructions[at].touches & shared), position - 1)
    message += ", which a page fault would replay"
    return Violation(
        rule, position, message, "joins the clause", producer, "is in the clause", shared, 0, 1, (), Pad(1)
    )
