"""A load of half a register that wipes the other half, because the register file has ECC."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.operand_kinds import Half
from wavesmith.rules.rule import Doubt, Rule, Violation
from wavesmith.semantics.writes import overwritten_by

WIPED_HALF = Rule(
    "value/d16-wipes-other-half",
    "A d16 load zeroes the other half of its register, which is still needed",
    """With ECC, a d16 or d16_hi load writes all 32 bits, and fills the half that it does not load with zero. Here that
    half was written before the load, has not been read since, and is read after it. Load into another register and
    merge the two. A target id with `:sramecc-` says that there is no ECC.""",
    "The CDNA 5 manual, on d16 loads under ECC; LLVM's d16PreservesUnusedBits, for the other targets with sramecc.",
    Doubt.UNSTATED,
)
RULES = (WIPED_HALF,)
_NEARBY = 256  # instructions before the load in which its other half is sought


def check(graph: Graph) -> Iterator[Violation]:
    if not graph.program.target.may_have_ecc:
        return
    code = graph.program.instructions
    for position in graph.positions_with(traits.LOW_HALF | traits.HIGH_HALF):
        load = code[position]
        if load.traits & traits.LOAD and (register := load.writes & registers.VECTOR):
            half = Half.HIGH if load.traits & traits.LOW_HALF else Half.LOW
            producer = _unread_write(graph, position, register, half)
            if producer is not None and _is_read_later(graph, position, register, half):
                name = f"the {half.name.lower()} half of {registers.describe(register)}"
                message = f"with ECC, {load.opcode.name} zeroes {name}, which is read later"
                yield Violation(
                    WIPED_HALF, position, message, "writes all 32 bits", producer, f"writes {name}", register
                )


def _uses(instruction: Instruction, register: int, half: Half) -> tuple[bool, bool]:
    """Whether it reads that half of the register, and whether it writes it."""
    other = traits.LOW_HALF if half is Half.HIGH else traits.HIGH_HALF
    operands = [
        one
        for one in instruction.operands
        if one.registers & register
        and one.half in (None, half)
        and (one.name == "vaddr" or not instruction.traits & other)
    ]
    return any(one.reads for one in operands), any(one.writes for one in operands)


def _unread_write(graph: Graph, position: int, register: int, half: Half) -> int | None:
    code = graph.program.instructions
    for at in range(position, max(graph.block_of(position).start, position - _NEARBY) - 1, -1):
        if code[at].touches & register:
            reads, writes = _uses(code[at], register, half)
            if writes:
                is_zero = all(one.writes or one.value == 0 for one in code[at].operands)
                return None if is_zero else at
            if reads or (at < position and code[at].writes & register and code[at].traits & traits.LOAD):
                break
    return None


def _is_read_later(graph: Graph, position: int, register: int, half: Half) -> bool:
    for _, one in graph.onward(position):
        if one.touches & register:
            reads, writes = _uses(one, register, half)
            if reads or writes or overwritten_by(one) & register:
                return reads
    return False
