"""Control that leaves the code, or goes where the graph cannot follow."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby

from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.isa import traits
from wavesmith.rules.rule import Doubt, Rule, Violation

STRAY_BRANCH = Rule(
    "kernel/stray-branch",
    "A branch goes into the middle of an instruction, or out of the code",
    """The hardware then runs the second half of an instruction, or whatever lies there, as code. This usually comes
    from a numeric offset that was not updated when code was added or removed.""",
    'The ISA manuals, "Branching".',
)
RUNS_OFF_END = Rule(
    "kernel/runs-off-end",
    "A kernel or function can run past its last instruction",
    """No s_endpgm, jump or return ends this path, so the wave goes on into padding, data or the next kernel. A path
    that ends in a trap or a call is taken not to come back. Code with neither a descriptor nor a function symbol is
    taken as a fragment, and may end anywhere.""",
    'The ISA manuals, "Program Control".',
)
INDIRECT_JUMP = Rule(
    "kernel/indirect-jump",
    "A jump or call goes to an address that the code does not show",
    """An address that is worked out from s_getpc_b64 is followed, wherever that is done and with all the values that
    it can have, and so are returns. For any other, hazards and loads in flight are not traced to the code that it
    reaches. A function that is called this way is taken to wait for all loads, as LLVM's calling convention has it.
    Each kernel or function gets one finding, on the first such instruction.""",
    'AMDGPUUsage, "Calling Conventions".',
    Doubt.UNSTATED,
)
RULES = (STRAY_BRANCH, RUNS_OFF_END, INDIRECT_JUMP)


def check(graph: Graph) -> Iterator[Violation]:
    program = graph.program
    for position in graph.stray_branches:
        instruction = program.instructions[position]
        address = program.addresses[position] + instruction.size + (instruction.branch_offset or 0)
        is_inside = program.addresses[0] <= address < program.addresses[-1] + program.instructions[-1].size
        where = "in the middle of an instruction" if is_inside else "outside the code"
        yield Violation(STRAY_BRANCH, position, f"this branch goes to {address:#x}, which is {where}")
    starts = sorted(entry.position for entry in program.entries)
    for _, own in groupby(sorted(graph.unknown_jumps), lambda position: bisect_right(starts, position)):
        first, *others = own
        kind = "call" if program.instructions[first].traits & traits.CALL else "jump"
        message = f"this {kind} goes through a register, so nothing is traced across it"
        yield Violation(INDIRECT_JUMP, first, message + f", nor across {len(others):,} more after it" * bool(others))
    if not program.entries:
        return
    ends = {len(program.instructions), *program.starts, *(one.position for one in program.entries if one.is_kernel)}
    for block in graph.reachable(entry.position for entry in program.entries):
        if block.start < block.end and (last := _open_end(graph, block, ends)) is not None:
            yield Violation(RUNS_OFF_END, last, "execution can go on past the end of the code from here")


def _open_end(graph: Graph, block: Block, ends: set[int]) -> int | None:
    instructions, last = graph.program.instructions, block.end - 1
    if last in graph.branches_to_end:
        return last
    if block.end not in ends or (instructions[last].traits & CONTROL and not instructions[last].traits & traits.BRANCH):
        return None
    while last > 0 and last >= block.start and instructions[last].traits & (traits.NOP | traits.FILL):
        last -= 1
    return None if instructions[last].traits & (traits.TRAP | traits.CALL) else max(last, block.start)
