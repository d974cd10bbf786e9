"""Runs a fragment on the emulator, to learn what it stores."""

import numpy as np
from machine.launching import Wave, kernel

from wavesmith import jobs, running
from wavesmith.isa import registers, traits
from wavesmith.machine import scheduler
from wavesmith.options import Options


class _Stores(Wave):
    stored = ()

    def before(self, waves):
        instruction = waves.instruction
        lane = instruction.operand("src1") if instruction.traits & traits.LANE_READ else None
        if instruction.traits & traits.STORE or lane:
            words = waves.read(registers.lowest(instruction.operands[1].reads))
            if lane:
                words = words[:, lane.value]
            elif waves.active is not None:
                words = np.where(waves.active, words.astype(np.int64), -1)
            self.stored += (words.tolist(),)


def stores_of(fragment, target, seed):
    """The data of each LDS write and v_readlane, in order. The seed fills v[0:14], s[0:3] and s20."""
    source = jobs.text_input(kernel(fragment, target, group_segment_fixed_size=4, next_free_vgpr=256))
    lanes, random = 64 if target.startswith("gfx9") else 32, np.random.default_rng(seed)
    sizes = {"v0_14": (15, lanes), "s0_3": 4, "s20": 1}
    observer = _Stores({name: random.integers(0, 2**32, size) for name, size in sizes.items()})
    scheduler.run(running.prepare(source, Options(), {}, 1, lanes), [observer], 100_000)
    assert observer.stored
    return observer.stored
