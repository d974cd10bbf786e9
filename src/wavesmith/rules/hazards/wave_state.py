"""Hardware registers that s_getreg and s_setreg reach without waiting for the rest of the wave."""

from collections.abc import Iterable, Iterator

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.hardware_registers import SCRATCH_BASE, STATE_PRIV, STATUS, XNACK_STATE, register_of
from wavesmith.analysis.paths import Distance, Opened, Search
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
    if target.has(Feature.IDLE_BEFORE_GETREG) and any(
        map(_needed_wait, graph.distinct_with(traits.GETREG | traits.SETREG))
    ):
        yield from _Activity(graph).violations()


def _needed_wait(instruction: Instruction) -> int:
    if not instruction.traits & (traits.GETREG | traits.SETREG):
        return 0
    if register_of(instruction) in XNACK_STATE:
        return _FULL_WAIT
    return _ALU_WAIT if instruction.traits & traits.GETREG and register_of(instruction) in SCRATCH_BASE else 0


class _Activity:
    ends_at_unknown_calls = False

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def violations(self) -> Iterable[Violation]:
        found: list[Violation] = []
        opened: list[Opened] = []
        for block in self._graph.blocks:
            owed, early = self._advance(block, 0)
            found += early
            opened += [(block, owed, (), block.start)] if owed else []
        search = Search(self._graph, self, opened)
        found += search.faults(lambda trail: self._advance(trail.block, trail.thing)[1], lambda _: False)
        return {one.position: one for one in found}.values()

    def kin(self, thing: int) -> None:
        return None

    def through(self, block: Block, thing: int, distance: Distance) -> list[tuple[int, Distance]]:
        owed, _ = self._advance(block, thing)
        return [(owed, ())] if owed else []

    def _advance(self, block: Block, entering: int) -> tuple[int, list[Violation]]:
        """Work from earlier blocks is followed only until this one starts its own."""
        owed, early = entering, list[Violation]()
        for position in range(block.start, block.end):
            instruction = self._graph.program.instructions[position]
            if not instruction.traits & traits.SALU or instruction.traits & traits.MESSAGE:
                if entering:
                    return 0, early
                owed = _ALU_WAIT | _FULL_WAIT
            elif instruction.traits & traits.FULL_WAIT:
                owed = 0
            elif waits_for_alu(instruction, "sa_sdst") and waits_for_alu(instruction, "va_sdst"):
                owed &= ~_ALU_WAIT
            elif owed & _needed_wait(instruction):
                message = "this hardware register needs an idle wave, and earlier instructions may still be running"
                early.append(Violation(BUSY_WAVE, position, message, remedy=Insert(("s_wait_idle",))))
        return owed, early
