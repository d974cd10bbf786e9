"""Jumps, calls, banks, and the end of a wave."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.operations import Operation
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.start import EXEC_LO
from wavesmith.machine.steps.operands import number_in, write_number
from wavesmith.machine.steps.step import Onward, Planner, Step, UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.semantics import scalar
from wavesmith.semantics.arrays import ARRAYS, Flags

NOWHERE: Final = -1  # the position of an address at which no instruction starts
_EXEC_HI: Final = 2 << EXEC_LO


def _position_at(waves: Waves, address: int) -> int:
    position = waves.launch.program.addresses.position_at(address - waves.launch.code_base)
    return NOWHERE if position is None else position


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


def _subvector_begin(instruction: Instruction, _: Operation) -> Step:
    """The loop runs for the low half of the wave and then for the high one. The register holds the half that waits."""
    saved = instruction.registers("sdst")

    def step(waves: Waves) -> Offsets:
        low, high = (waves.read(row).astype(np.int64) for row in (EXEC_LO, EXEC_LO + 1))
        is_empty, waiting = (low | high) == 0, np.where(low, high, 0)
        write_number(waves, saved, np.where(is_empty, number_in(instruction, "sdst")(waves), waiting))
        write_number(waves, _EXEC_HI, np.where(low, 0, high))
        return _branching(instruction, waves, is_empty)

    return step


def _subvector_end(instruction: Instruction, _: Operation) -> Step:
    saved, read_saved = instruction.registers("sdst"), number_in(instruction, "sdst")

    def step(waves: Waves) -> Offsets:
        low, high = (waves.read(row).astype(np.int64) for row in (EXEC_LO, EXEC_LO + 1))
        waiting = np.array(read_saved(waves))
        goes_on = (high == 0) & (waiting != 0)
        write_number(waves, 1 << EXEC_LO, np.where(high, waiting, np.where(goes_on, 0, low)))
        write_number(waves, _EXEC_HI, np.where(goes_on, waiting, high))
        write_number(waves, saved, np.where(goes_on, low, waiting))
        return _branching(instruction, waves, goes_on)

    return step


def _branching(instruction: Instruction, waves: Waves, is_taken: Flags) -> Offsets:
    label = _position_at(waves, waves.next_address + (instruction.branch_offset or 0))
    return np.where(is_taken[:, 0], label, waves.position + 1)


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
    "subvector_begin": _subvector_begin,
    "subvector_end": _subvector_end,
    "set_banks": _set_banks,
}
