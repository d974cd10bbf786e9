"""No memory instruction may crash us, whatever its operands hold."""

import contextlib
from random import Random

import numpy as np
import pytest
from machine.launching import kernel

from wavesmith import jobs, running
from wavesmith.codec import codec_for
from wavesmith.isa import traits
from wavesmith.isa.operations import Gap
from wavesmith.machine.barriers import Barriers
from wavesmith.machine.batch import FIRST_VECTOR, Batch
from wavesmith.machine.memory.regions import PRIVATE_APERTURE, SHARED_APERTURE
from wavesmith.machine.memory.scratch import WINDOW
from wavesmith.machine.start import EXEC_LO
from wavesmith.machine.steps import step_of
from wavesmith.machine.steps.step import UnrunnableError
from wavesmith.machine.waves import MemoryObserver, Waves
from wavesmith.options import Options

MEMORY = traits.SMEM | traits.VMEM | traits.DS | traits.TENSOR


class Bounds(MemoryObserver):
    count = 0

    def accessed(self, waves, access):
        self.count += 1
        assert access.offsets.ndim == 3
        assert access.offsets.shape[1] == waves.count
        assert access.lanes is None or access.lanes.shape == access.offsets.shape
        assert 0 <= access.offsets.min() <= access.offsets.max() <= len(access.region.data) - access.size


def instructions(target, random):
    opcodes = codec_for(target).opcodes
    for row, line in enumerate(opcodes.table.lines):
        if line.startswith("v_") or not (opcode := opcodes.at(row)).traits & MEMORY or opcode.operation is Gap.FOREIGN:
            continue
        assert opcode.operation is not Gap.UNDEFINED or opcode.traits & traits.NO_LDS, opcode
        for _ in range(40):
            bits = random.getrandbits(8 * opcode.size) & random.getrandbits(8 * opcode.size)
            bits &= ~opcode.modifiers.masks.get("offset", 0) if random.random() < 0.7 else -1
            code = (bits & ~opcode.fixed_mask | opcode.fixed_bits).to_bytes(opcode.size, "little")
            if (one := codec_for(target).decode(code)[0]).opcode.name == opcode.name and not one.fault:
                yield one
                break


def try_them_all(name, wave, seed):
    source = kernel("s_nop 0", name, wave, group_segment_fixed_size=512, private_segment_fixed_size=256)
    launch = running.prepare(jobs.text_input(source), Options(wave=wave), {0: np.zeros(4096, np.uint8)}, 2, 2 * wave)
    pointer = int(launch.arguments.data[:8].view(np.uint64)[0])
    batch, random, numbers, bounds = Batch(launch, range(2)), Random(seed), np.random.default_rng(seed), Bounds()
    for instruction in instructions(launch.target, random):
        bases = random.sample([0, 0, pointer, pointer, WINDOW, SHARED_APERTURE, PRIVATE_APERTURE, -8], 2)
        most = random.choice([1, 64, 4096, 2**32])
        for file, first in ((batch.scalars, 0), (batch.vectors, FIRST_VECTOR)):
            rows = [bit - first for bit in range(first, first + len(file)) if instruction.reads >> bit & 1]
            values = np.array(bases)[numbers.integers(0, random.choice([1, 2]), file.shape[1:])]
            for row in rows:
                file[row] = values >> 32 if row % 2 else values + numbers.integers(0, most, file.shape[1:])
        batch.scalars[EXEC_LO : EXEC_LO + 2] = random.choice([2**32 - 1, 2**32 - 1, 0, random.getrandbits(32)])
        waves = Waves(batch, np.array(random.choice([[0, 1, 2, 3], [0, 3], [2]])), Barriers(batch, []), [bounds])
        with np.errstate(all="ignore"), contextlib.suppress(UnrunnableError):
            step_of(instruction)(waves)
    return bounds.count


@pytest.mark.parametrize(("name", "wave"), [("gfx90a", 64), ("gfx950", 64), ("gfx1200", 64), ("gfx1250", 32)])
def test_every_opcode_stays_inside_its_regions(name, wave):
    assert try_them_all(name, wave, 1) > 50
