"""s_clause and s_delay_alu count instructions, so an insertion near them changes what they mean."""

from collections.abc import Callable, Iterator, Sequence

from wavesmith.analysis import clauses
from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.scheduling import DELAY_FIELDS, SKIPS
from wavesmith.isa import traits
from wavesmith.passes.edits import Deleted, NewStatement
from wavesmith.program import Program

# By position: the instructions that go between it and the one before.
Inserted = Callable[[int], Sequence[Instruction]]
Removed = Callable[[int], bool]

_ALLOWED_IN_CLAUSE = traits.NOP | traits.SET_BANKS
_VALU_DEPENDENCIES, _LONGEST_SEARCH = range(1, 5), 32
_FIRST, _SKIP, _SECOND = (field for field, _ in DELAY_FIELDS.values())


def anchor_of(graph: Graph, position: int) -> int:
    """Where to insert before an instruction: ahead of the s_clause or s_delay_alu that announces it."""
    start, instructions = graph.block_of(position).start, graph.program.instructions
    while position > start and instructions[position - 1].traits & (traits.CLAUSE | traits.DELAY):
        position -= 1
    return position


def rescheduled(graph: Graph, inserted: Inserted, is_removed: Removed) -> Iterator[tuple[int, NewStatement]]:
    """The statements that have to change."""
    instructions, codec = graph.program.instructions, codec_for(graph.program.target)
    for position in graph.positions_with(traits.CLAUSE | traits.DELAY):
        old = instructions[position]
        if old.traits & traits.CLAUSE:
            operand = _clause(graph.program, position, inserted, is_removed)
        else:
            operand = _delay(instructions, position, inserted, is_removed)
        if operand != old.immediate:
            new = codec.decode((old.bits ^ old.immediate | (operand or 0)).to_bytes(old.size, "little"))[0]
            yield position, Deleted.STATEMENT if operand is None else str(new)


def _clause(program: Program, position: int, inserted: Inserted, is_removed: Removed) -> int | None:
    """A clause follows its members, grows by what may stand in it, and ends before anything else."""
    clause, old = program.instructions[position], clauses.members_of(program.instructions, position)
    new: list[Instruction] = []
    for at, member in enumerate(old, position + 1):
        if any(not one.traits & _ALLOWED_IN_CLAUSE for one in inserted(at)):
            break
        new += inserted(at) if is_removed(at) else [*inserted(at), member]
    return clause.immediate if new == old else clauses.operand_for(clause, new, program.target)


def _delay(instructions: Sequence[Instruction], position: int, inserted: Inserted, is_removed: Removed) -> int | None:
    """A dependency that goes out of reach is dropped, which can cost time and never changes a result."""
    operand = instructions[position].immediate
    skip = _SKIP.get(operand)
    if position + 1 + skip >= len(instructions):
        return operand
    first = _dependency(instructions, position + 1, _FIRST.get(operand), inserted, is_removed)
    second = _dependency(instructions, position + 1 + skip, _SECOND.get(operand), inserted, is_removed)
    skip += sum(len(inserted(at)) - is_removed(at - 1) for at in range(position + 2, position + 2 + skip))
    if (first, skip, second) == (_FIRST.get(operand), _SKIP.get(operand), _SECOND.get(operand)):
        return operand
    return _FIRST.put(first) | (_SKIP.put(skip) | _SECOND.put(second) if second and skip < len(SKIPS) else 0) or None


def _dependency(
    instructions: Sequence[Instruction], user: int, code: int, inserted: Inserted, is_removed: Removed
) -> int:
    """VALU_DEP_n counts VALUs back from the instruction that waits."""
    left, at = code if code in _VALU_DEPENDENCIES else 0, user
    while left and at > max(user - _LONGEST_SEARCH, 0):
        code += sum(bool(one.traits & traits.VALU) for one in inserted(at))
        if code not in _VALU_DEPENDENCIES:
            return 0
        at -= 1
        left -= instructions[at].traits & (traits.VALU | traits.TRANS) == traits.VALU
        if instructions[at].traits & traits.VALU and is_removed(at):
            code = code - 1 if left else 0
            left *= bool(code)
    return code
