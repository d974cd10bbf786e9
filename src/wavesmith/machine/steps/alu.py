"""The instructions that `semantics` defines, on arrays."""

from __future__ import annotations

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Operation
from wavesmith.machine.steps import routes
from wavesmith.machine.steps.step import Step, UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.semantics import scalar, vector
from wavesmith.semantics.arrays import ARRAYS, Words
from wavesmith.semantics.numeric import FORMULAS
from wavesmith.semantics.numeric.call import Call
from wavesmith.semantics.operations import definition_of
from wavesmith.semantics.vector_plans import Part, plan_of

_UNKNOWN_OPERAND = "the manuals give no result for these operands"


def plan(instruction: Instruction, operation: Operation) -> Step:
    is_integer_scalar = instruction.traits & traits.SALU and definition_of(operation)
    return _scalar(instruction) if is_integer_scalar else _vector(instruction)


def _scalar(instruction: Instruction) -> Step:
    if (planned := scalar.plan_of(instruction)) is None:
        raise UnrunnableError(_UNKNOWN_OPERAND)
    needs_address = instruction.traits & traits.GET_PC

    def step(waves: Waves) -> None:
        waves.write_all(scalar.run(planned, ARRAYS, waves.read, needs_address and waves.next_address), None)

    return step


def flags_of(instruction: Instruction) -> list[tuple[int, int]]:
    """Each register that takes a compare's result or a carry, with the word of the lane mask that it gets."""
    if instruction.traits & traits.SALU:
        return [(registers.lowest(registers.SCC), 0)]
    masks = [instruction.registers("sdst"), instruction.opcode.writes & (registers.EXEC | registers.VCC)]
    return [(bit, word) for mask in masks for word, bit in enumerate(registers.members(mask))]


def _vector(instruction: Instruction) -> Step:
    """Scalar floats take this way too, as instructions with one lane."""
    if (planned := plan_of(instruction)) is None:
        raise UnrunnableError(_UNKNOWN_OPERAND)
    formulas = {part.operation.name: FORMULAS[part.operation.name] for part in planned.parts if not part.definition}
    router = routes.dpp(instruction) if instruction.traits & traits.DPP else None
    flags = flags_of(instruction)

    def step(waves: Waves) -> None:
        def numeric(own: Instruction, part: Part, inputs: list[list[Words]]) -> list[Words]:
            return formulas[part.operation.name](Call(own, part.operation, waves.mode, waves.note_inexact), inputs)

        if planned.is_disputed:
            waves.note_inexact()
        route = router and router(waves)
        read, lanes = (route.reader(waves.read), route.written) if route else (waves.read, waves.active)
        writes = vector.execute(planned, ARRAYS, read, numeric)
        if writes and writes[0][0] == vector.FLAG:
            flag = writes.pop(0)[1]
            if instruction.traits & traits.VALU:
                flag = waves.mask_of(flag != 0 if lanes is None else lanes & (flag != 0))
            else:
                flag = flag[None]
            writes += [(bit, flag[word]) for bit, word in flags if word < len(flag)]
        waves.write_all(writes, lanes)

    return step
