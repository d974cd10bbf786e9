"""VGPRs that are used after the wave has given them back."""

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.paths import Endless, Opened, Search, Trail, can_run, route_of
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.rdna import DEALLOC_VGPRS
from wavesmith.rules.rule import Rule, Violation

AFTER_DEALLOC = Rule(
    "kernel/vgpr-after-dealloc",
    "A VGPR is used after the message that gives the wave's VGPRs back",
    """After MSG_DEALLOC_VGPRS another wave may own the registers, and this one cannot get them again. Stores that
    were issued before the message are safe. Send it last, right before s_endpgm. `fix` does not move it.""",
    'The RDNA 3, RDNA 4 and CDNA 5 manuals, "VGPR Allocation and Alignment".',
)
RULES = (AFTER_DEALLOC,)


def check(graph: Graph) -> Iterator[Violation]:
    if not graph.program.target.has(Feature.VGPR_DEALLOCATION) or not graph.traits & traits.MESSAGE:
        return
    messages = graph.positions_of({one for one in graph.distinct_with(traits.MESSAGE) if deallocates(one)})
    firsts = {graph.block_of(position): position for position in reversed(messages) if can_run(graph, position)}
    found = [one for block, message in firsts.items() for one in _uses(graph, message, message + 1, block.end, ())]

    def uses_on(trail: Trail) -> list[Violation]:
        return _uses(graph, trail.origin, trail.block.start, trail.block.end, route_of(trail))

    opened: list[Opened] = [(block, None, (), message) for block, message in firsts.items() if block.successors]
    found += Search(graph, Endless(), opened).faults(uses_on, lambda _: True)
    yield from {one.position: one for one in reversed(found)}.values()


def deallocates(instruction: Instruction) -> bool:
    is_sent = instruction.traits & traits.MESSAGE and "simm16" in instruction.opcode.positions
    return bool(is_sent) and instruction.immediate & 0xFF == DEALLOC_VGPRS


def _uses(graph: Graph, message: int, start: int, end: int, route: tuple[int, ...]) -> list[Violation]:
    found = []
    for position in range(start, end):
        if used := graph.program.instructions[position].touches & registers.VECTOR:
            names = registers.describe(used)
            text = f"{names} is used after the wave has given its VGPRs back"
            notes = f"uses {names}", message, "gives them back"
            found.append(Violation(AFTER_DEALLOC, position, text, *notes, used, branches=route))
    return found
