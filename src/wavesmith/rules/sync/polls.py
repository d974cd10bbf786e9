"""A loop that waits for a word of memory to change, and reads it through a cache."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import can_run
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Gap
from wavesmith.rules.rule import Replace, Violation
from wavesmith.rules.sync.coherence import device_wide_form, is_device_wide, is_refreshed
from wavesmith.rules.sync.pages import CACHED_POLL

# A loop with one of these does more than wait.
_WORK = traits.STORE | traits.ATOMIC | traits.DS | traits.LDS_DMA | traits.CALL | traits.MFMA | traits.WMMA
_MASK_OPERATIONS = ("and", "or", "move", "select", "xor", "not")  # and their variants
_MOST_INNER = 16  # branches back within a loop that only waits. With no bound, a deep nest would take quadratic time


def check(graph: Graph) -> Iterator[Violation]:
    ranks = {block: rank for rank, block in enumerate(graph.blocks)}
    latches: dict[Block, list[Block]] = {}
    for block, rank in ranks.items():
        for successor in block.successors:
            if ranks.get(successor, rank + 1) <= rank:
                latches.setdefault(successor, []).append(block)
    idle: dict[Block, bool] = {}
    found: dict[int, Violation] = {}
    going_back = {block for own in latches.values() for block in own}
    for head, own in latches.items():
        if body := _idle_loop(graph, head, own, going_back, ranks, idle):
            found |= {one.position: one for one in _polls(graph, sorted(body, key=ranks.__getitem__))}
    yield from found.values()


def _idle_loop(
    graph: Graph,
    head: Block,
    latches: list[Block],
    going_back: set[Block],
    ranks: dict[Block, int],
    idle: dict[Block, bool],
) -> set[Block]:
    """Its blocks, or none if it does any work, holds many other loops or has a second way in."""
    body, pending = {head, *latches}, list({head, *latches})
    spare = _MOST_INNER + len(set(latches))
    while pending:
        block = pending.pop()
        if block not in idle:
            code = graph.program.instructions[block.start : block.end]
            idle[block] = not any(one.traits & _WORK and not one.traits & traits.CACHE_CONTROL for one in code)
        spare -= block in going_back
        if not idle[block] or spare < 0 or ranks[block] < ranks[head]:
            return set()
        if block is not head:
            pending += [one for one in graph.predecessors[block] if one not in body]
            body.update(graph.predecessors[block])
    return body


class _Round:
    """One round of a loop, as what each value is made from.

    That is a set of the registers as the round found them, with further bits for the loads whose results go into it.
    """

    def __init__(self, code: dict[int, Instruction]) -> None:
        self.marks: dict[int, int] = {}  # of the loads, by position
        self.inputs: dict[int, int] = {}  # of each instruction
        self._made: dict[int, int] = {}
        counting = 0
        for position, instruction in code.items():
            # EXEC only picks the lanes, unless it is what is tested or changed.
            is_passive = not instruction.traits & traits.SALU and not instruction.writes & registers.EXEC
            inputs = self.inputs[position] = registers.traced(
                instruction.reads & ~(registers.EXEC * is_passive), self._made
            )
            if instruction.traits & traits.LOAD:
                self.marks[position] = 1 << registers.VECTOR.bit_length() + len(self.marks)
            operation = instruction.opcode.operation
            is_logic = not isinstance(operation, Gap) and operation.name.startswith(_MASK_OPERATIONS)
            counting |= 0 if is_logic or instruction.traits & traits.COMPARE else instruction.writes
            for register in registers.members(instruction.writes):
                self._made[register] = inputs | self.marks.get(position, 0)
        # A mask of finished lanes also feeds itself, but never gets anywhere on its own.
        self.counters = sum(
            1 << one
            for one in registers.members(counting & ~registers.EXEC)
            if self.closure(self._made[one]) >> one & 1
        )

    def closure(self, inputs: int) -> int:
        """With all that went into them in earlier rounds."""
        fresh = inputs
        while fresh := registers.traced(fresh, self._made) & ~inputs:
            inputs |= fresh
        return inputs


def _polls(graph: Graph, body: list[Block]) -> Iterator[Violation]:
    code = {at: graph.program.instructions[at] for block in body for at in range(block.start, block.end)}
    loads = [at for at, one in code.items() if one.traits & traits.LOAD and not one.traits & traits.SCRATCH]
    if not (cached := [at for at in loads if not is_device_wide(code[at])]):
        return
    round, inside = _Round(code), set(body)
    exits = [block.end - 1 for block in body if block.start < block.end and not inside.issuperset(block.successors)]
    tests = {at: round.closure(round.inputs[at]) for at in exits}
    changing = round.counters | sum(round.marks.values())
    for position in cached:
        load = code[position]
        ends = [at for at, inputs in tests.items() if inputs & round.marks[position] and not inputs & round.counters]
        if not ends or round.closure(round.inputs[position]) & changing:
            continue
        if is_refreshed(load, code.values()) or not can_run(graph, position):
            continue
        message = "this loop waits for a word to change, and may read it from a stale cache in every round"
        remedy = Replace((device_wide_form(load),))
        yield Violation(
            CACHED_POLL, position, message, "may hit the cache", ends[0], "tests what it read", remedy=remedy
        )
