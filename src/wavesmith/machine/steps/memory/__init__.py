"""Memory instructions. Each is planned as where its lanes go, a route for its bits, and a move through the ports."""

from __future__ import annotations

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.operations import Operation
from wavesmith.machine.steps.memory import atomics, formats, moves, tensors, transposes
from wavesmith.machine.steps.step import Planner, Step, UnrunnableError

_PLANNERS: dict[str, Planner] = {
    "load": moves.plan_load,
    "store": moves.plan_store,
    "load_transposed": transposes.plan,
    "load_formatted": formats.plan,
    "store_formatted": formats.plan,
    "load_tile": tensors.plan,
    "store_tile": tensors.plan,
    "count_up": atomics.plan_count,
    "count_down": atomics.plan_count,
}


def plan(instruction: Instruction, operation: Operation) -> Step:
    if instruction.traits & traits.GDS:
        raise UnrunnableError("a launch has no GDS")
    if instruction.traits & traits.LDS_OPERAND:
        return atomics.plan_within_lds(instruction, operation)
    return (atomics.plan if operation.name.startswith("atomic_") else _PLANNERS[operation.name])(instruction, operation)
