"""Two waves that differ only in undefined bits must agree afterwards in every bit that is called defined."""

import numpy as np
import pytest
from machine.launching import kernel

from tools.samples import sample_instructions
from wavesmith import jobs, running
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Operation
from wavesmith.machine.barriers import Barriers
from wavesmith.machine.batch import Batch
from wavesmith.machine.steps import step_of
from wavesmith.machine.steps.step import UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.options import Options
from wavesmith.rules.launches.undefined.followers import follower_of
from wavesmith.rules.launches.undefined.register_shadow import RegisterShadow
from wavesmith.rules.launches.undefined.words import Word

HELD = registers.SCALAR | registers.SCC | registers.VECTOR
MASKS = np.array([0, 0, 0, 1, 0xFF, 0xFF00, 0xFFFF, 0xFFFF0000, 0x80000000, 0xFFFFFFFF], np.uint32)


def wrongly_defined(instruction, batch, rng):
    waves, shadow = Waves(batch, np.arange(2), Barriers(batch, []), []), RegisterShadow(batch)
    shadow.suspects = batch.scalars[:] = 0
    for register in registers.members(instruction.touches & HELD | registers.EXEC):
        width = waves.read(register).shape[1]
        undefined = rng.choice(MASKS, (1, width)) * (rng.random() < 0.6 and not registers.EXEC >> register & 1)
        values = rng.integers(0, 2**32, (3, width), np.uint32)
        if 1 << register == registers.SCC:
            values, undefined = values & 1, undefined & 1
        waves.write_lanes(register, values[2] & ~undefined | values[:2] & undefined, None)
        shadow.write(waves, register, Word(values, undefined), None)
    follower_of(instruction).follow(shadow, waves)
    step_of(instruction)(waves)
    results = {register: shadow.peek(waves, register) for register in registers.members(instruction.writes)}
    return [
        registers.name_of(register)
        for register, (value, undefined, _) in results.items()
        if ((value[0] ^ value[1]) & ~undefined).any()
    ]


@pytest.mark.parametrize(("target", "wave"), [("gfx950", 64), ("gfx1250", 32)])
def test_no_bit_that_can_change_is_called_defined(target, wave):
    launch = running.prepare(jobs.text_input(kernel("s_nop 0", target)), Options(), {}, 2, wave)
    batch, rng, seen, faults = Batch(launch, range(2)), np.random.default_rng(0), set(), {}

    def is_wanted(opcode):
        operation = opcode.operation
        if not isinstance(operation, Operation) or not opcode.traits & (traits.SALU | traits.VALU):
            return False
        is_new = operation.name not in seen
        seen.add(operation.name)
        # Probes may miss single bits of narrow elements, and the others change more than registers.
        return is_new and not operation.name.startswith(("from_", "index", "set_", "barrier"))

    count = 0
    for instruction in sample_instructions(target, 3, wave, wanted=is_wanted):
        try:
            step_of(instruction)
            with np.errstate(all="ignore"):
                wrong = instruction.writes and wrongly_defined(instruction, batch, rng)
        except UnrunnableError:
            continue
        count += 1
        if wrong:
            faults[str(instruction)] = wrong
    assert faults == {}
    assert count > 300
