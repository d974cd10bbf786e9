"""Instructions that need a certain neighbour, whatever their registers are."""

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.hardware_registers import MODE, write_to
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.rdna import ALU_COUNTERS
from wavesmith.rules.hazards.row import waits_for_alu
from wavesmith.rules.hazards.scalar import LLVM
from wavesmith.rules.rule import Insert, Rule, Violation, wait_for

IDLE_BEFORE_GETREG = Rule(
    "hazard/getreg-before-idle",
    "s_getreg reads the status or the exception flags without waiting for the ALUs",
    """It does not wait by itself, and may miss what earlier instructions set. s_wait_alu 0 or s_wait_idle must come
    right before a read of STATUS, STATE_PRIV, EXCP_FLAG_PRIV or EXCP_FLAG_USER.""",
    "LLVM pull request 153848.",
)
ASYNC_BARRIER = Rule(
    "hazard/async-barrier",
    "ds_atomic_async_barrier_arrive_b64 lacks a wait for vm_vsrc(0) before or after it",
    "LLVM puts that wait on both sides, to work around a hardware fault.",
    LLVM,
)
SWITCH_AFTER_SETREG = Rule(
    "hazard/switch-after-setreg",
    "s_set_vgpr_msb comes right after a constant is written to MODE",
    "The hardware drops the switch. One instruction between the two is enough.",
    "LLVM pull request 184904.",
)
RULES = (IDLE_BEFORE_GETREG, ASYNC_BARRIER, SWITCH_AFTER_SETREG)
_NEED_IDLE = (2, 4, 17, 18)  # hardware registers
_IDLE = traits.WAIT | traits.NOP | traits.DELAY | traits.SET_BANKS


def check(graph: Graph) -> Iterator[Violation]:
    target, instructions = graph.program.target, graph.program.instructions
    if target.has(Feature.IDLE_BEFORE_GETREG):
        for position in graph.positions_with(traits.GETREG):
            needs_idle = instructions[position].immediate & 63 in _NEED_IDLE
            if needs_idle and not all(_waits(graph, position, -1, counter) for counter in ALU_COUNTERS):
                remedy = wait_for(dict.fromkeys(ALU_COUNTERS, 0), target)
                yield Violation(IDLE_BEFORE_GETREG, position, "the ALUs may not be idle here", remedy=remedy)
    if target.has(Feature.ASYNC_BARRIER_HAZARD):
        for position in graph.positions_with(traits.ASYNC_BARRIER):
            for step, at, side in ((-1, position, "before"), (1, position + 1, "after")):
                if at < len(instructions) and not _waits(graph, position, step, "vm_vsrc"):
                    message = f"the asynchronous barrier needs a wait for vm_vsrc(0) right {side} it"
                    yield Violation(ASYNC_BARRIER, at, message, remedy=wait_for({"vm_vsrc": 0}, target))
    for position in graph.positions_with(traits.SET_BANKS) if target.has(Feature.VGPR_BANKS) else ():
        if position and (write := write_to(MODE, instructions[position - 1])) and write.value is not None:
            message = "this switch directly follows a write to MODE, so the hardware drops it"
            yield Violation(
                SWITCH_AFTER_SETREG, position, message, "", position - 1, "writes MODE", remedy=Insert(("s_nop 0",))
            )


def _waits(graph: Graph, position: int, step: int, counter: str) -> bool:
    """Whether the idle instructions next to it, in one direction, wait for the counter."""
    instructions, block = graph.program.instructions, graph.block_of(position)
    for at in range(position + step, block.start - 1 if step < 0 else len(instructions), step):
        if not instructions[at].traits & _IDLE:
            break
        if waits_for_alu(instructions[at], counter):
            return True
    return False
