"""What a scalar ALU instruction writes, and where it sends control.

A register is its bit number in `isa.registers`, and `read` gives its word. SCC is the word 0 or 1.
`next_address` is that of the following instruction.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Final

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Gap
from wavesmith.semantics.arithmetic import Arithmetic, Word
from wavesmith.semantics.bitwise import is_nonzero
from wavesmith.semantics.operations import Definition, definition_of
from wavesmith.semantics.sources import Kind, Source, fetch, sources_of

_SCC: Final = registers.SCC.bit_length() - 1


class Plan:
    def __init__(
        self,
        definition: Definition,
        sources: list[Source],
        results: list[tuple[int, int]],
        copies: list[tuple[int, int]],
        has_flag: bool,
    ) -> None:
        self.definition, self.sources, self.has_flag = definition, sources, has_flag
        self.results = results  # a register, and the word of the result that it gets
        self.copies = copies  # a register, and the one whose old value it gets
        self.needs_machine = any(source.kind is Kind.APERTURE for source in sources)  # it reads an aperture


@lru_cache(16_384)
def plan_of(instruction: Instruction) -> Plan | None:
    operation = instruction.opcode.operation
    definition = definition_of(operation)
    if isinstance(operation, Gap) or definition is None or instruction.fault or not instruction.traits & traits.SALU:
        return None
    sources: list[Source] = []
    for argument in operation.arguments:
        if (words := sources_of(instruction, argument)) is None:
            return None
        sources += [word.narrowed(argument.part) for word in words]
    if (written := instruction.operand("sdst")) is None or not instruction.opcode.slots[0].is_written:
        return Plan(definition, sources, [(_SCC, 0)], [], False)  # a compare
    named = registers.members(written.writes)
    lanes = registers.members(instruction.opcode.writes & registers.EXEC)
    if lanes and written.writes & registers.EXEC:  # two writes to one register
        return None
    copies = list(zip(named, lanes, strict=False)) if instruction.traits & traits.SAVES_EXEC else []
    results = [(bit, word) for group in ([] if copies else named, lanes) for word, bit in enumerate(group)]
    return Plan(definition, sources, results, copies, bool(instruction.opcode.writes & registers.SCC))


def _plan(instruction: Instruction) -> Plan | None:
    plan = plan_of(instruction)
    return None if plan is None or plan.needs_machine else plan


def execute(
    instruction: Instruction,
    arithmetic: Arithmetic[Word],
    read: Callable[[int], Word],
    next_address: int,
    wants_flag: bool = True,
) -> list[tuple[int, Word]] | None:
    """Each register that it writes, with its value. None without a definition, or if registers do not decide it."""
    if instruction.traits & traits.CALL:
        link = registers.members(instruction.writes)
        return None if instruction.fault else list(zip(link, arithmetic.address(next_address), strict=False))
    if not instruction.writes:
        return [] if instruction.traits & traits.SALU else None
    return None if (plan := _plan(instruction)) is None else run(plan, arithmetic, read, next_address, wants_flag)


def run(
    plan: Plan, arithmetic: Arithmetic[Word], read: Callable[[int], Word], next_address: int, wants_flag: bool = True
) -> list[tuple[int, Word]]:
    definition, words = plan.definition, fetch(plan.sources, arithmetic, read, next_address)
    result = definition.result(arithmetic, *words)
    if not definition.is_wide:
        result = (result,)
    writes = [(bit, read(old)) for bit, old in plan.copies] + [(bit, result[word]) for bit, word in plan.results]
    if plan.has_flag and wants_flag:
        flag = definition.flag
        writes.append((_SCC, flag(arithmetic, *result, *words) if flag else is_nonzero(arithmetic, *result)))
    return writes


def is_taken(instruction: Instruction, arithmetic: Arithmetic[Word], read: Callable[[int], Word]) -> Word | None:
    """Of a conditional branch, as 0 or 1. None if registers do not decide it."""
    if not instruction.traits & traits.BRANCH or (plan := _plan(instruction)) is None:
        return None
    condition: Word = plan.definition.result(arithmetic, *fetch(plan.sources, arithmetic, read))
    return condition


def destination(
    instruction: Instruction, arithmetic: Arithmetic[Word], read: Callable[[int], Word], next_address: int
) -> tuple[Word, Word] | None:
    """Of a jump or call that has no label."""
    if not instruction.traits & traits.INDIRECT or (plan := _plan(instruction)) is None:
        return None
    address: tuple[Word, Word] = plan.definition.result(
        arithmetic, *fetch(plan.sources, arithmetic, read, next_address)
    )
    return address
