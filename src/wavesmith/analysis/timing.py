"""The least time that a stretch of code can take, in wait states.

An instruction takes at least one. A matrix instruction also holds its pipe for its passes, and the next one cannot
issue until that is free. Other waves and other stalls only add to this.
"""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.codec import Instruction


class Moment(NamedTuple):
    """Counted from the slot after some instruction."""

    now: int
    pipe_free: int

    def start_of(self, instruction: Instruction) -> int:
        return max(self.now, self.pipe_free) if instruction.passes else self.now


def just_after(instruction: Instruction) -> Moment:
    return Moment(0, max(instruction.passes - 1, 0))


def later(moment: Moment, instructions: list[Instruction], start: int, end: int, horizon: int) -> Moment:
    """After the instructions between those positions. The clock stops at the horizon."""
    now, free = moment
    if now + end - start >= horizon:
        return Moment(horizon, horizon)
    for position in range(start, end):
        instruction = instructions[position]
        if passes := instruction.passes:
            now = max(now, free)
            free = now + passes
        now += instruction.wait_states
    return Moment(min(now, horizon), min(max(now, free), horizon))
