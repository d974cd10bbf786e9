"""Jumps, calls, banks, and the end of a wave."""

from __future__ import annotations

from bisect import bisect_left
from typing import Final

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.operations import Operation
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.step import Onward, Planner, Step, UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.semantics import scalar
from wavesmith.semantics.arrays import ARRAYS

NOWHERE: Final = -1  # the position of an address at which no instruction starts


def _position_at(waves: Waves, address: int) -> int:
    addresses, own = waves.launch.program.addresses, address - waves.launch.code_base
    position = bisect_left(addresses, own)
    return position if addresses[position : position + 1] == [own] else NOWHERE


def _link(instruction: Instruction, waves: Waves) -> None:
    if instruction.traits & traits.CALL:
        waves.write_all(scalar.execute(instruction, ARRAYS, waves.read, waves.next_address) or [], None)


def _jump(instruction: Instruction, _: Operation) -> Step:
    offset = instruction.branch_offset or 0

    def step(waves: Waves) -> int:
        _link(instruction, waves)
        return _position_at(waves, waves.next_address + offset)

    return step


def plan_computed(instruction: Instruction, _: Operation) -> Step:
    """A conditional branch, or a jump or call through registers."""
    offset = instruction.branch_offset or 0

    def branch(waves: Waves) -> int | Offsets | None:
        if (is_taken := scalar.is_taken(instruction, ARRAYS, waves.read)) is None:
            raise UnrunnableError("wavesmith has no definition of its condition")
        if not (taken := np.count_nonzero(is_taken)):
            return None
        label = _position_at(waves, waves.next_address + offset)
        return label if taken == is_taken.size else np.where(is_taken[:, 0], label, waves.position + 1)

    def jump(waves: Waves) -> int | Offsets:
        if (words := scalar.destination(instruction, ARRAYS, waves.read, waves.next_address)) is None:
            raise UnrunnableError("wavesmith has no definition of its destination")
        addresses, which = np.unique((words[1].astype(np.int64) << 32 | words[0]).ravel(), return_inverse=True)
        positions = [_position_at(waves, address) for address in addresses.tolist()]
        _link(instruction, waves)
        return positions[0] if len(positions) == 1 else np.array(positions)[which]

    return branch if instruction.traits & traits.BRANCH else jump


def _end(waves: Waves) -> Onward:
    waves.barriers.end(waves.numbers)
    return Onward.REGROUP


def _set_banks(instruction: Instruction, _: Operation) -> Step:
    def step(waves: Waves) -> None:
        waves.banks = instruction.immediate & 0xFF

    return step


PLANNERS: dict[str, Planner] = {
    "jump": _jump,
    "call": _jump,
    "end": lambda *_: _end,
    "set_banks": _set_banks,
}
