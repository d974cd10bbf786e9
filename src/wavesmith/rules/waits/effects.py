"""What each instruction does to the queues of operations in flight, worked out once for each distinct one."""

from __future__ import annotations

from functools import cache

from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.codec.waits import counter_limits, counts_of
from wavesmith.isa import registers, traits
from wavesmith.isa.counters import Guards, queues_of
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.targets import Processor

LDS = registers.pseudo(0)


class Effect:
    """Queues are given by their index. `issues` has the registers that it guards in each, which may be none."""

    __slots__ = ("is_event", "issues", "touches", "waits", "writes")

    def __init__(self, touches: int, writes: int, issues: list[tuple[int, int]], waits: list[tuple[int, int]]) -> None:
        self.touches, self.writes, self.issues, self.waits = touches, writes, issues, waits
        self.is_event = bool(issues or waits)


class Effects(Memo[Effect]):
    def __init__(self, processor: Processor) -> None:
        self.queues, self._layout = queues_of(processor), layout_of(processor)
        limits = counter_limits(self._layout)
        self.limits = [limits[queue.counter] for queue in self.queues]
        self._joined = cache(self._queues_joined_by)

    def _queues_joined_by(self, kind: int) -> list[int]:
        return [index for index, queue in enumerate(self.queues) if kind & queue.traits and not kind & queue.without]

    def compute(self, instruction: Instruction) -> Effect:
        kind, touches = instruction.traits, instruction.reads | instruction.writes
        issues = [(index, self._guarded(instruction, self.queues[index].guards)) for index in self._joined(kind)]
        if kind & traits.BARRIER or (kind & traits.DS and instruction.writes and not kind & traits.NO_LDS):
            touches |= LDS
        return Effect(touches, instruction.writes, issues, self._waits(instruction) if kind & traits.WAIT else [])

    def _guarded(self, instruction: Instruction, guards: Guards) -> int:
        if guards is Guards.SOURCES:
            return instruction.reads & registers.VECTOR
        fills_lds = instruction.traits & traits.LDS_DMA and instruction.traits & traits.LOAD
        return LDS if fills_lds else instruction.writes

    def _waits(self, instruction: Instruction) -> list[tuple[int, int]]:
        counts = counts_of(instruction, self._layout)
        return [
            (index, counts[queue.counter])
            for index, queue in enumerate(self.queues)
            if queue.counter in counts and (queue.ordered or not counts[queue.counter])
        ]


effects_for = cache(Effects)
