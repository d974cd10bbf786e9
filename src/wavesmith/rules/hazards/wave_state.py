"""Hardware registers that s_getreg and s_setreg reach without waiting for the rest of the wave."""

from collections.abc import Iterator

from wavesmith.analysis.dataflow import Union, solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.hardware_registers import SCRATCH_BASE, STATE_PRIV, STATUS, XNACK_STATE, register_of
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.rules.hazards.row import waits_for_alu
from wavesmith.rules.rule import Doubt, Insert, Pad, Rule, Violation

STALE_STATE = Rule(
    "hazard/getreg-after-state-change",
    "s_getreg reads the wave's state right after s_setprio or s_sethalt changed it",
    """It may give the old value of STATE_PRIV or, after s_sethalt, of STATUS. Any instruction between the two is
    enough.""",
    'The RDNA 4 and CDNA 5 manuals, "Specific Dependency Cases".',
    Doubt.ONLY_MANUAL,
)
BUSY_WAVE = Rule(
    "hazard/register-needs-idle-wave",
    "SCRATCH_BASE is read, or an XNACK register is read or written, while the wave may be busy",
    """s_getreg and s_setreg do not wait for earlier instructions. XNACK_STATE_PRIV and XNACK_MASK need an s_wait_idle
    after the last vector instruction, memory instruction or message. The manual asks for an idle wave before a read of
    SCRATCH_BASE too. There this rule also accepts the weaker wait with which LLVM guards that read, for sa_sdst(0) and
    va_sdst(0): see hazard/scratch-base.""",
    'The CDNA 5 manual, "Specific Dependency Cases"; LLVM 22\'s hazard recogniser.',
    Doubt.ONLY_MANUAL,
)
RULES = (STALE_STATE, BUSY_WAVE)
_CHANGED_BY = {STATE_PRIV: traits.SET_PRIORITY | traits.SET_HALT, STATUS: traits.SET_HALT}
# The waits that are owed since the wave last started some work.
_ALU_WAIT, _FULL_WAIT = 1, 2


def check(graph: Graph) -> Iterator[Violation]:
    target, instructions = graph.program.target, graph.program.instructions
    if target.has(Feature.LATE_WAVE_STATE) and graph.traits & (traits.SET_PRIORITY | traits.SET_HALT):
        for position in graph.positions_with(traits.GETREG):
            changers = _CHANGED_BY.get(register_of(instructions[position]), 0)
            if position and instructions[position - 1].traits & changers:
                message = "this read directly follows a change to the wave's state, and may miss it"
                yield Violation(STALE_STATE, position, message, "", position - 1, "changes it", remedy=Pad(1))
    if target.has(Feature.IDLE_BEFORE_GETREG) and any(map(_needed_wait, graph.distinct)):
        activity = _Activity(instructions)
        solve(graph, activity)
        for position in activity.too_early:
            message = "this hardware register needs an idle wave, and earlier instructions may still be running"
            yield Violation(BUSY_WAVE, position, message, remedy=Insert(("s_wait_idle",)))


def _needed_wait(instruction: Instruction) -> int:
    if not instruction.traits & (traits.GETREG | traits.SETREG):
        return 0
    if register_of(instruction) in XNACK_STATE:
        return _FULL_WAIT
    return _ALU_WAIT if instruction.traits & traits.GETREG and register_of(instruction) in SCRATCH_BASE else 0


class _Activity(Union):
    def __init__(self, instructions: list[Instruction]) -> None:
        self._instructions = instructions
        self.too_early: set[int] = set()

    def run(self, block: Block, state: list[int]) -> list[int]:
        (owed,) = state
        for position in range(block.start, block.end):
            instruction = self._instructions[position]
            if not instruction.traits & traits.SALU or instruction.traits & traits.MESSAGE:
                owed = _ALU_WAIT | _FULL_WAIT
            elif instruction.traits & traits.FULL_WAIT:
                owed = 0
            elif waits_for_alu(instruction, "sa_sdst") and waits_for_alu(instruction, "va_sdst"):
                owed &= ~_ALU_WAIT
            elif owed & _needed_wait(instruction):
                self.too_early.add(position)
        return [owed]
