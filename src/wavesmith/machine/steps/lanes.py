"""The instructions that move values between lanes."""

from __future__ import annotations

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa.operations import Operation
from wavesmith.machine.steps.step import Planner, Step, first_of
from wavesmith.machine.waves import Waves


def _read_first_lane(instruction: Instruction, _: Operation) -> Step:
    source, destination = first_of(instruction, "src0"), first_of(instruction, "sdst")

    def step(waves: Waves) -> None:
        words, active = waves.read(source), waves.active
        first = words[:, :1] if active is None else np.take_along_axis(words, active.argmax(1)[:, None], 1)
        if destination >= 0:
            waves.write(destination, first)

    return step


PLANNERS: dict[str, Planner] = {"read_first_lane": _read_first_lane}
