"""Matrix instructions. They ignore EXEC."""

from __future__ import annotations

from wavesmith.codec import Instruction
from wavesmith.isa.operations import Operation
from wavesmith.machine.steps.step import Planner, Step, UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.semantics.matrices.arithmetic import copies_differ, multiply_add
from wavesmith.semantics.matrices.plans import Integer, UndefinedProductError, plan_of


def _multiply_add(instruction: Instruction, operation: Operation) -> Step:
    try:
        product = plan_of(instruction, operation)
    except UndefinedProductError as error:
        raise UnrunnableError(str(error)) from None
    is_exact, destination = isinstance(product.d.element, Integer), product.d.registers

    def step(waves: Waves) -> None:
        if not is_exact or copies_differ(product, waves.block):
            waves.note_inexact()
        # D is the largest thing that a kernel's inner loop touches, so it is worth writing in place.
        room = waves.block(*destination) if isinstance(waves.rows, slice) else None
        if (words := multiply_add(product, waves.block, waves.mode, waves.width, room)) is not room:
            waves.write_block(destination.first, words, None)

    return step


PLANNERS: dict[str, Planner] = {"matrix_multiply_add": _multiply_add}
