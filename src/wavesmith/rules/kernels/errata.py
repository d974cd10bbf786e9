"""Faults of single GPUs that LLVM avoids by the way in which it starts or ends a whole program."""

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.entry import presets
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Doubt, Rule, Violation

FEW_SGPRS = Rule(
    "kernel/few-initial-sgprs",
    "A wave32 kernel starts with fewer than 16 user and system SGPRs",
    """LLVM records a fault in how gfx1100 and gfx1102 set up such a wave, and pads the user SGPRs of every kernel. It
    does not say what goes wrong, and tinygrad's tests of hardware launch kernels without the padding. To pad, raise
    .amdhsa_user_sgpr_count. That moves the workgroup ids, which follow the user SGPRs.""",
    "LLVM's processor definitions, and the descriptors that clang 22 writes.",
    Doubt.UNCONFIRMED,
    optional=True,
)
EXPORT_PRIORITY = Rule(
    "kernel/export-priority",
    "A shader goes on after its exports without lowering its priority",
    """On RDNA 3.5 a shader that has finished its exports must run at a lower priority than those that have not. LLVM
    starts such a shader with s_setprio 2, and puts s_setprio 0 and two s_nop after each run of exports. Unless the
    shader ends there, it also waits for expcnt and returns to priority 2. Compute code needs none of this, so kernels
    with a descriptor are not judged.""",
    "LLVM pull request 99273.",
    Doubt.UNSTATED,
)
RULES = (FEW_SGPRS, EXPORT_PRIORITY)
_LEAST_SGPRS = 16


def check(graph: Graph) -> Iterator[Violation]:
    target = graph.program.target
    if target.has(Feature.SGPR_INIT_FAULT):
        yield from _few_sgprs(graph)
    if target.has(Feature.EXPORT_PRIORITY_FAULT) and graph.traits & traits.EXPORT:
        yield from _exports(graph)


def _few_sgprs(graph: Graph) -> Iterator[Violation]:
    for entry in graph.program.entries:
        if (descriptor := entry.descriptor) and descriptor.target.wave == 32:
            ends = [registers.highest(one.registers, "s") for one in presets(descriptor)]
            if (count := max(descriptor["user_sgpr_count"], *ends)) < _LEAST_SGPRS:
                message = f"{entry.name} starts with {count} of the {_LEAST_SGPRS} SGPRs that LLVM pads to"
                yield Violation(FEW_SGPRS, entry.position, message, origin=entry.origin)


def _exports(graph: Graph) -> Iterator[Violation]:
    instructions = graph.program.instructions
    compute = set(graph.reachable([entry.position for entry in graph.program.entries if entry.descriptor]))
    for position in graph.positions_with(traits.EXPORT):
        is_judged = position + 1 < len(instructions) and graph.block_of(position) not in compute
        if is_judged and not _may_follow_export(instructions[position + 1]):
            message = "the last export of a run is not followed by s_setprio 0"
            yield Violation(EXPORT_PRIORITY, position + 1, message, "keeps the priority", position, "exports")


def _may_follow_export(instruction: Instruction) -> bool:
    lowers = instruction.traits & traits.SET_PRIORITY and instruction.immediate & 3 == 0
    return bool(lowers or instruction.traits & traits.EXPORT)
