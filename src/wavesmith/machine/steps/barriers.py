"""The instructions that signal, await and set up barriers."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import registers
from wavesmith.isa.operations import Operation
from wavesmith.machine.barriers import CLUSTER_BARRIER, NO_BARRIER, WORKGROUP_BARRIER, Scope
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.operands import M0, write_number
from wavesmith.machine.steps.step import Onward, Planner, Step
from wavesmith.machine.waves import Waves


class _Use(NamedTuple):
    """The waves that name a barrier which exists. For the others the instruction does nothing."""

    rows: Offsets
    waves: Offsets
    barriers: Offsets

    @classmethod
    def of(cls, waves: Waves, barriers: Offsets) -> _Use:
        rows = np.flatnonzero(barriers != NO_BARRIER)
        return cls(rows, waves.numbers[rows], barriers[rows])

    def turns(self) -> Offsets:
        """For each wave, how many before it name the same barrier."""
        order = np.argsort(self.barriers, kind="stable")
        ordered, turns = self.barriers[order], np.empty_like(order)
        turns[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
        return turns

    def answer(self, waves: Waves, destination: int, values: np.typing.ArrayLike) -> None:
        column = np.zeros((waves.count, 1), np.int64)
        column[self.rows, 0] = values
        write_number(waves, destination, column)


def _user(instruction: Instruction, only_named: bool = False) -> Callable[[Waves], _Use]:
    operand = instruction.operand("src0")
    if instruction.registers("src0") == registers.M0:
        return lambda waves: _Use.of(waves, waves.barriers.indices(waves.numbers, _m0(waves) & 31))
    number = WORKGROUP_BARRIER if operand is None else signed((operand.value or 0) % 2**32, 32)
    number = max(number, 0) if only_named else number
    return lambda waves: _Use.of(waves, waves.barriers.indices(waves.numbers, number))


def _m0(waves: Waves) -> Offsets:
    return waves.read(M0)[:, 0].astype(np.int64)


def _set_members(instruction: Instruction, waves: Waves, use: _Use) -> None:
    if instruction.registers("src0") == registers.M0:
        members = _m0(waves)[use.rows] >> 16 & 127
        waves.barriers.expected[use.barriers[members > 0]] = members[members > 0]


def _signal(instruction: Instruction, _: Operation) -> Step:
    user, asks_if_first = _user(instruction), instruction.writes & registers.SCC

    def step(waves: Waves) -> Onward:
        use, barriers = user(waves), waves.barriers
        _set_members(instruction, waves, use)
        if asks_if_first:
            earlier = barriers.arrived[use.barriers] + use.turns()
            use.answer(waves, registers.SCC, earlier % np.maximum(barriers.expected[use.barriers], 1) == 0)
        barriers.signal(use.waves, use.barriers, waves.position)
        return Onward.REGROUP

    return step


def _wait(instruction: Instruction, _: Operation) -> Step:
    """Any number from 0 up means the named barrier that the wave has joined."""
    number = signed(instruction.immediate, 16)
    scopes = {WORKGROUP_BARRIER: Scope.WORKGROUP, CLUSTER_BARRIER: Scope.CLUSTER}
    scope = Scope.NAMED if number >= 0 else scopes.get(number)

    def step(waves: Waves) -> Onward:
        if scope is not None:
            waves.barriers.wait(waves.numbers, scope)
        return Onward.REGROUP

    return step


def _signal_and_wait(waves: Waves) -> Onward:
    waves.barriers.signal(waves.numbers, waves.batch.group_of[waves.numbers], waves.position)
    waves.barriers.wait(waves.numbers, Scope.WORKGROUP)
    return Onward.REGROUP


def _init(instruction: Instruction, _: Operation) -> Step:
    user = _user(instruction, only_named=True)

    def step(waves: Waves) -> None:
        _set_members(instruction, waves, use := user(waves))
        waves.barriers.arrived[use.barriers] = 0

    return step


def _join(instruction: Instruction, _: Operation) -> Step:
    user = _user(instruction, only_named=True)
    return lambda waves: waves.barriers.join(*user(waves)[1:])


def _leave(waves: Waves) -> Onward:
    use = _Use.of(waves, waves.barriers.joined(waves.numbers))
    use.answer(waves, registers.SCC, waves.barriers.expected[use.barriers] - use.turns() == 1)
    waves.barriers.leave(use.waves)
    return Onward.REGROUP


def _state(instruction: Instruction, _: Operation) -> Step:
    user = _user(instruction)

    def step(waves: Waves) -> None:
        use, barriers = user(waves), waves.barriers
        counts = (barriers.arrived[use.barriers] & 127) << 16 | (barriers.expected[use.barriers] & 127) << 4
        use.answer(waves, instruction.registers("sdst"), barriers.named // 4 << 24 | counts | 1)

    return step


PLANNERS: dict[str, Planner] = {
    "barrier": lambda *_: _signal_and_wait,
    "barrier_signal": _signal,
    "barrier_wait": _wait,
    "barrier_init": _init,
    "barrier_join": _join,
    "barrier_leave": lambda *_: _leave,
    "barrier_state": _state,
}
