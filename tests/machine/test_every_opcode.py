"""The tables name no operation that the machine lacks."""

import pytest
from support import TARGETS

from tools.samples import sample_instructions
from wavesmith.isa.operations import Operation
from wavesmith.machine.steps import step_of
from wavesmith.machine.steps.step import UnrunnableError


@pytest.mark.parametrize("target", TARGETS)
def test_every_operation_plans_into_a_step(target):
    """Random modifiers may be refused, so one instruction of each operation is enough."""
    planned, refused = set(), {}

    def is_wanted(opcode):
        if not isinstance(opcode.operation, Operation) or opcode.operation in planned:
            return False
        return bool(refused.setdefault(opcode.operation, opcode.name))

    for each in (1, 30):
        for instruction in sample_instructions(target, each, wanted=is_wanted):
            try:
                step_of(instruction)
                planned.add(instruction.opcode.operation)
            except UnrunnableError as error:
                refused[instruction.opcode.operation] = f"{instruction}: {error}"
    assert [reason for operation, reason in refused.items() if operation not in planned] == []
    assert len(planned) > 400
