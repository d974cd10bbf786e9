"""Plans each instruction once, into a step that runs it for all the lanes of many waves."""

from __future__ import annotations

from functools import lru_cache

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Gap
from wavesmith.machine.steps import alu, barriers, control, indexed, lanes, matrix, memory, wave_state
from wavesmith.machine.steps.memory import direct
from wavesmith.machine.steps.step import Planner, Step, UnrunnableError

BY_OPERATION: dict[str, Planner] = {
    **control.PLANNERS,
    **barriers.PLANNERS,
    **lanes.PLANNERS,
    **indexed.PLANNERS,
    **wave_state.PLANNERS,
    **matrix.PLANNERS,
}
_REASONS = {
    Gap.FOREIGN: "images, graphics, ray tracing and traps are out of scope",
    Gap.UNDEFINED: "wavesmith has no definition of it",
}


@lru_cache(16_384)
def step_of(instruction: Instruction) -> Step:
    operation, kind = instruction.opcode.operation, instruction.traits
    if kind & traits.UNKNOWN or instruction.fault:
        raise UnrunnableError(instruction.fault or "it is no instruction of this target")
    if operation is Gap.NONE:
        return lambda _: None
    if isinstance(operation, Gap):
        raise UnrunnableError(_REASONS[operation])
    if not kind & (traits.SALU | traits.VALU) and operation.name not in BY_OPERATION:
        return memory.plan(instruction, operation)
    if kind & (traits.BRANCH | traits.INDIRECT) and operation.name not in BY_OPERATION:
        return control.plan_computed(instruction, operation)
    step = BY_OPERATION.get(operation.name, alu.plan)(instruction, operation)
    return direct.before(step) if instruction.reads & registers.LDS_DIRECT else step


def step_under(instruction: Instruction, steering: int) -> Step:
    """`steering` is those bits of MODE that change what the vector instructions are."""
    if steering & wave_state.VSKIP and instruction.traits & (traits.VALU | traits.VMEM | traits.DS):
        return lambda _: None
    if steering & wave_state.INDEX_MODE and instruction.traits & traits.VALU:
        return indexed.plan_in_index_mode(instruction, step_of)
    return step_of(instruction)
