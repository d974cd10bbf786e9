"""Instructions that need a certain neighbour, whatever their registers are."""

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.hardware_registers import EXCEPTION_FLAGS, MODE, STATE_PRIV, STATUS, register_of, write_to
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.rdna import ALU_COUNTERS
from wavesmith.rules.hazards.row import waits_for_alu
from wavesmith.rules.hazards.scalar import LLVM
from wavesmith.rules.rule import Doubt, Insert, Rule, Violation, wait_for

_MANUAL = 'The CDNA 5 manual, "Specific Dependency Cases"'

IDLE_BEFORE_GETREG = Rule(
    "hazard/getreg-before-idle",
    "s_getreg reads the status or the exception flags without waiting for the ALUs",
    """It does not wait by itself, and may miss what earlier instructions set. s_wait_alu 0 or s_wait_idle must come
    right before a read of STATUS, STATE_PRIV, EXCP_FLAG_PRIV or EXCP_FLAG_USER.""",
    f"{_MANUAL}; LLVM pull request 153848.",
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
    f"{_MANUAL}; LLVM pull request 184904.",
)
SWITCH_AFTER_SGPR = Rule(
    "hazard/switch-after-setreg-sgpr",
    "s_set_vgpr_msb comes right after MODE is written from an SGPR",
    """The two may run at once, and leave the wrong banks. One instruction between them is enough. The manual says so
    of any write to MODE, and LLVM pads only that of a constant.""",
    f"{_MANUAL}.",
    Doubt.ONLY_MANUAL,
)
RULES = (IDLE_BEFORE_GETREG, ASYNC_BARRIER, SWITCH_AFTER_SETREG, SWITCH_AFTER_SGPR)
_NEED_IDLE = (STATUS, STATE_PRIV, *EXCEPTION_FLAGS)
_IDLE = traits.WAIT | traits.NOP | traits.DELAY | traits.SET_BANKS


def check(graph: Graph) -> Iterator[Violation]:
    target, instructions = graph.program.target, graph.program.instructions
    if target.has(Feature.IDLE_BEFORE_GETREG):
        for position in graph.positions_with(traits.GETREG):
            needs_idle = register_of(instructions[position]) in _NEED_IDLE
            if needs_idle and not all(_waits(graph, position, -1, counter) for counter in ALU_COUNTERS):
                remedy = wait_for(dict.fromkeys(ALU_COUNTERS, 0), target)
                yield Violation(IDLE_BEFORE_GETREG, position, "the ALUs may not be idle here", remedy=remedy)
    if target.has(Feature.ASYNC_BARRIER_HAZARD):
        for position in graph.positions_with(traits.ASYNC_BARRIER):
            for step, at, side in ((-1, position, "before"), (1, position + 1, "after")):
                if at < len(instructions) and not _waits(graph, position, step, "vm_vsrc"):
                    message = f"the asynchronous barrier needs a wait for vm_vsrc(0) right {side} it"
                    yield Violation(ASYNC_BARRIER, at, message, remedy=wait_for({"vm_vsrc": 0}, target))
    for position in graph.positions_with(traits.SET_BANKS) if target.has(Feature.SETREG_REPLACES_BANKS) else ():
        if position and (write := write_to(MODE, instructions[position - 1])):
            rule, fate = (SWITCH_AFTER_SGPR, "may drop") if write.value is None else (SWITCH_AFTER_SETREG, "drops")
            message = f"this switch directly follows a write to MODE, so the hardware {fate} it"
            yield Violation(rule, position, message, "", position - 1, "writes MODE", remedy=Insert(("s_nop 0",)))


def _waits(graph: Graph, position: int, step: int, counter: str) -> bool:
    """Whether the idle instructions next to it, in one direction, wait for the counter."""
    instructions, block = graph.program.instructions, graph.block_of(position)
    for at in range(position + step, block.start - 1 if step < 0 else len(instructions), step):
        if not instructions[at].traits & _IDLE:
            break
        if waits_for_alu(instructions[at], counter):
            return True
    return False
