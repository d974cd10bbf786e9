"""Instructions that may only issue once the addresses of all earlier memory instructions are translated."""

from collections.abc import Iterator

from wavesmith.analysis.graph import CONTROL, Graph
from wavesmith.analysis.paths import can_run
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.counters import Guards
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Doubt, Rule, Violation, wait_for
from wavesmith.rules.waits.effects import effects_for

UNTRANSLATED = Rule(
    "wait/untranslated-address",
    "A scalar prefetch or an endless sleep comes while an earlier address may be untranslated",
    """The manual asks for xcnt(0) before every scalar prefetch, of data or of code, and before an s_sleep or
    s_monitor_sleep with bit 15 set, which lasts until the wave is woken. What ends wait/replay-source-overwritten is
    enough here too, except that the prefetch itself is not taken to wait for vector memory instructions. Of several
    prefetches in a row, the first is reported.""",
    'The CDNA 5 manual, "Prefetching Data" and "Program Control Instructions".',
    Doubt.ONLY_MANUAL,
)
_UNTIL_WOKEN = 1 << 15


def check(graph: Graph) -> Iterator[Violation]:
    target = graph.program.target
    if not (target.may_replay and target.has(Feature.REPLAY_COUNTER)):
        return
    positions = graph.positions_of(
        {one for one in graph.distinct_with(traits.SLEEP | traits.PREFETCH) if _needs_translation(one)}
    )
    instructions, effects = graph.program.instructions, effects_for(target.processor, True, False)
    queues, start = effects.queues, 0
    # For each queue of xcnt: its youngest operation, and the queues in which that has yet to complete.
    pending: dict[int, tuple[int, set[int]]] = {}
    for position in positions:
        # The hardware waits at every branch, so only straight code counts.
        start = next((at for at in range(position - 1, start - 1, -1) if instructions[at].traits & CONTROL), start)
        for at, effect in enumerate(effects.memo.of(instructions[start:position]), start):
            for awaited in [queue for queue, count in effect.waits if not count]:
                for _, running in pending.values():
                    running.discard(awaited)
                pending = {queue: one for queue, one in pending.items() if one[1] and queue != awaited}
            if instructions[at].traits & CONTROL:
                pending = {}
            for queue, _ in effect.issues:
                if queues[queue].guards is Guards.REPLAY_SOURCES:
                    completions = {one for one, _ in effect.issues if queues[one].guards is Guards.COMPLETION}
                    pending[queue] = at, completions
        if pending and position > start and can_run(graph, position):
            producer = max(at for at, _ in pending.values())
            message = "the address of an earlier memory instruction may be untranslated here; it needs xcnt(0)"
            remedy = wait_for({"xcnt": 0}, target)
            yield Violation(UNTRANSLATED, position, message, "", producer, "counts on xcnt", needed=0, remedy=remedy)
        start = position + 1


def _needs_translation(instruction: Instruction) -> bool:
    if instruction.traits & traits.SLEEP:
        return bool(instruction.immediate & _UNTIL_WOKEN)
    return bool(instruction.traits & traits.PREFETCH and instruction.traits & traits.SMEM)
