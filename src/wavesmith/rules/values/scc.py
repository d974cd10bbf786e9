"""A compare or a carry whose SCC is replaced before the instruction that was evidently meant to read it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from wavesmith.analysis.graph import CONTROL, Graph
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.operations import Operation
from wavesmith.isa.registers import SCC
from wavesmith.rules.rule import Doubt, Rule, Violation

LOST_SCC = Rule(
    "value/scc-overwritten",
    "SCC is replaced between a compare or a carry and its evident user",
    """Most scalar arithmetic writes SCC. Here nothing reads the result of a compare, and the next branch or select goes
    by the SCC of some arithmetic. Or nothing reads the carry out of the low word of a sum, and the high word takes in
    another SCC. Move the instruction that writes SCC out from between the two.""",
    'The ISA manuals, "Scalar Condition Code (SCC)".',
    Doubt.UNSTATED,
)
RULES = (LOST_SCC,)
_CARRY_OUT = ("add", "subtract")
_NEARBY = 256  # instructions. Further off, a user is no longer evident


def check(graph: Graph) -> Iterator[Violation]:
    code = graph.program.instructions
    for position in graph.positions_where(lambda opcode: opcode.traits & traits.SALU and opcode.reads & SCC):
        user = code[position]
        is_carry = bool(user.traits & traits.CARRY_IN)
        if (pair := _lost_before(graph, position, is_carry)) is not None:
            producer, replacer = pair
            lost = "carry" if is_carry else "result"
            yield Violation(
                LOST_SCC,
                replacer,
                f"{code[replacer].opcode.name} replaces the {lost} of {code[producer].opcode.name} in SCC "
                f"before {user.opcode.name} reads it",
                "writes scc",
                producer,
                f"nothing reads its {lost}",
                SCC,
            )


def _lost_before(graph: Graph, position: int, is_carry: bool) -> tuple[int, int] | None:
    """The positions of the producer that the user was meant for, and of the next write of SCC."""
    code = graph.program.instructions
    user, replacer, is_read = code[position], None, False
    for at in range(position - 1, max(graph.block_of(position).start, position - _NEARBY) - 1, -1):
        one = code[at]
        if one.traits & (CONTROL | traits.UNKNOWN):
            break
        if one.writes & SCC:
            if _is_low_word(one, user) if is_carry else _is_compare(one):
                return None if replacer is None or is_read else (at, replacer)
            replacer, is_read = at, False
        if is_carry and one.writes & user.registers("sdst") >> 1:
            break
        if one.opcode.reads & SCC:
            # Sums may lie between. Any other user has a search of its own.
            if not one.traits & traits.CARRY_IN:
                break
            is_read = True
    return None


def _is_compare(instruction: Instruction) -> bool:
    return instruction.writes == SCC and isinstance(instruction.opcode.operation, Operation)


@lru_cache(4096)
def _is_low_word(low: Instruction, high: Instruction) -> bool:
    """Whether the two work on the words of the same pairs of registers."""
    operation = low.opcode.operation
    if not isinstance(operation, Operation) or operation.name not in _CARRY_OUT:
        return False
    sources = low.registers("src0", "src1") << 1 & high.registers("src0", "src1")
    return bool(sources) and low.registers("sdst") << 1 == high.registers("sdst")
