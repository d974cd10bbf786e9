"""The tables name no operation that the machine lacks."""

import pytest
from support import TARGETS

from tools.samples import sample_instructions
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Operation
from wavesmith.isa.targets import target_named
from wavesmith.machine.steps import step_of
from wavesmith.machine.steps.step import UnrunnableError

GET_REALTIME = 131


def with_default_modifiers(instruction):
    opcode = instruction.opcode
    bits = instruction.bits & ~opcode.modifiers.mask | opcode.fixed & opcode.modifiers.mask
    if opcode.operation.name == "ask":  # few of the 256 messages have an answer
        bits = bits & ~0xFF | GET_REALTIME
    return Instruction(opcode, bits, instruction.size)


def key(opcode):
    """Random bits seldom make a matrix instruction's long tuples legal, so its shapes count as one."""
    return opcode.operation.name if opcode.traits & (traits.MFMA | traits.WMMA) else opcode.operation


@pytest.mark.parametrize("target", TARGETS)
def test_every_operation_plans_into_a_step(target):
    """Random operands may be refused, so one instruction of each operation is enough."""
    planned, refused, sizes = set(), {}, target_named(target).processor.wave_sizes

    def is_wanted(opcode):
        if not isinstance(opcode.operation, Operation) or key(opcode) in planned:
            return False
        if 64 not in sizes and opcode.writes & registers.EXEC and opcode.name.endswith("exec_b64"):
            return False
        refused.setdefault(key(opcode), f"{opcode.name} has no sample")
        return True

    for each, wave in [(each, wave) for each in (1, 20) for wave in sizes]:
        for instruction in sample_instructions(target, each, wave, wanted=is_wanted):
            try:
                step_of(with_default_modifiers(instruction))
                planned.add(key(instruction.opcode))
            except UnrunnableError as error:
                refused[key(instruction.opcode)] = f"{instruction}: {error}"
    assert [reason for operation, reason in refused.items() if operation not in planned] == []
    assert len(planned) > 400
