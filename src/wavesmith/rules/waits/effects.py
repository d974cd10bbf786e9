"""What each instruction does to the queues of operations in flight, worked out once for each distinct one."""

from __future__ import annotations

from functools import cache
from typing import Final

from wavesmith.analysis.memo import Memo, RunMemo
from wavesmith.analysis.runs import Run
from wavesmith.codec import Instruction
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.waits import counter_limits, counts_of
from wavesmith.isa import registers, traits
from wavesmith.isa.counters import Guards, Queue, queues_of
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.processors import Processor
from wavesmith.rules.waits.pages import horizon_of

# These tell a load of one half of a register from a load of the other.
LOW_HALF, HIGH_HALF = registers.pseudo(4), registers.pseudo(5)
# An operation watches registers in up to five ways, each in its own range of bits: for any use, for a write, for those
# two by a memory instruction, and for a write by a VALU. So one `&` tells whether an instruction may concern any.
WRITTEN: Final = registers.VECTOR.bit_length()
BY_MEMORY: Final = 2 * WRITTEN
BY_VALU: Final = 4 * WRITTEN
_ONE_RANGE: Final = (1 << WRITTEN) - 1 & ~(LOW_HALF | HIGH_HALF)
_MEMORY: Final = traits.VMEM | traits.DS | traits.EXPORT | traits.LDS_DIRECT
_RESULTS: Final = (Guards.RESULTS, Guards.FLAT_RESULTS)
_NONE: Final[list[tuple[int, int]]] = []
_OWN_WAITS = {"wait_exp": "expcnt", "wait_va_vdst": "va_vdst"}  # modifiers that wait, and their counters


def in_every_range(mask: int) -> int:
    twice = mask | mask << WRITTEN
    return twice | twice << BY_MEMORY | mask << BY_VALU


def registers_in(guarded: int) -> int:
    guarded |= guarded >> BY_MEMORY
    return (guarded | guarded >> WRITTEN) & _ONE_RANGE


class Effect:
    """Queues are given by their index. `issues` has what it guards in each, which may be nothing."""

    __slots__ = ("guards", "is_event", "issues", "touches", "waits")

    def __init__(self, touches: int, issues: list[tuple[int, int]], waits: list[tuple[int, int]]) -> None:
        self.touches, self.issues, self.waits = touches, issues, waits
        self.is_event = len(issues) + len(waits) > 0
        self.guards = 0  # in any of them
        for _, mask in issues:
            self.guards = self.guards | mask if self.guards else mask


class RunEffects:
    """Of a run's instructions, those that issue or wait, with their offsets in it."""

    __slots__ = ("events", "is_harmless", "offsets", "size", "touches")

    def __init__(self, run: Run) -> None:
        self.size, self.touches = run.size, run.touches
        self.events: list[Effect] = []
        self.offsets: list[int] = []
        self.is_harmless = not run.uses_own_load  # none of them can be too early for another


class _Habits:
    """What all instructions of an opcode share: the queues that they join, and the waits that they imply."""

    def __init__(self, opcode: Opcode, queues: tuple[Queue, ...]) -> None:
        kind = opcode.traits
        self.joined = [index for index, queue in enumerate(queues) if queue.counts(kind)]
        self.drains = [(index, 0) for index, queue in enumerate(queues) if kind & (queue.drained_by | traits.FULL_WAIT)]
        self.waits = bool(kind & (traits.WAIT | traits.LDS_DIRECT)) or "wait_exp" in opcode.modifiers.masks
        self.is_event = bool(self.joined or self.drains or self.waits)
        # It is a memory instruction, and in each queue it guards just what it writes.
        self.is_usual = not kind & (traits.SALU | traits.VALU | traits.LOW_HALF | traits.HIGH_HALF) and all(
            queues[at].guards in _RESULTS and not kind & queues[at].passive for at in self.joined
        )


class Effects:
    def __init__(self, processor: Processor, may_replay: bool, is_expert: bool) -> None:
        self.queues, self._layout = queues_of(processor, may_replay, is_expert), layout_of(processor)
        limits = counter_limits(self._layout)
        self.limits = [limits[queue.counter] for queue in self.queues]
        self.horizons = [horizon_of(queue) for queue in self.queues]
        self._is_expert = is_expert
        self._guards_sources = may_replay or is_expert
        self._habits: dict[Opcode, _Habits] = {}
        self.memo = Memo(self._compute)
        self.of_runs = RunMemo(self._of_run)

    def _habits_of(self, opcode: Opcode) -> _Habits:
        habits = self._habits.get(opcode)
        if habits is None:
            habits = self._habits[opcode] = _Habits(opcode, self.queues)
        return habits

    def touches_of(self, instruction: Instruction) -> int:
        """As in its effect, which most instructions need for nothing else."""
        return self.memo.one(instruction).touches if self._guards_sources else instruction.touches

    def _of_run(self, run: Run) -> RunEffects:
        found, opcode = RunEffects(run), run.instructions[0].opcode
        habits = self._habits_of(opcode)
        for offset, one in enumerate(run.instructions):
            if one.opcode is not opcode:
                opcode, habits = one.opcode, self._habits_of(one.opcode)
            if habits.is_event:
                found.events.append(effect := self.memo.one(one))
                found.offsets.append(offset)
                found.is_harmless = found.is_harmless and (habits.is_usual or not effect.guards)
            if self._guards_sources:
                found.touches |= self.memo.one(one).touches
        return found

    def _compute(self, instruction: Instruction) -> Effect:
        kind, touches, habits = instruction.traits, instruction.touches, self._habits_of(instruction.opcode)
        issues = _NONE
        if habits.joined:
            issues = [
                (at, instruction.writes if habits.is_usual else self._guarded(instruction, self.queues[at]))
                for at in habits.joined
            ]
        if self._guards_sources:
            touches |= instruction.writes << WRITTEN
            if self._is_expert and kind & _MEMORY:
                touches |= touches << BY_MEMORY
            if self._is_expert and kind & traits.VALU:
                touches |= instruction.writes << BY_VALU
        return Effect(touches, issues, habits.drains + self._waits(instruction) if habits.waits else habits.drains)

    def _guarded(self, instruction: Instruction, queue: Queue) -> int:
        kind, reads, guards = instruction.traits, instruction.reads, queue.guards
        if kind & queue.passive or guards is Guards.LDS_SOURCE:
            return 0
        if guards in _RESULTS:
            half = LOW_HALF if kind & traits.LOW_HALF else HIGH_HALF if kind & traits.HIGH_HALF else 0
            return instruction.writes | half if instruction.writes else 0
        if guards is Guards.SOURCES:
            return reads & (registers.VECTOR | registers.EXEC)
        if guards is Guards.ALU_OPERANDS:
            reads, writes = reads & registers.VECTOR, instruction.writes & registers.VECTOR
            is_slow = bool(kind & (traits.XDL | traits.TRANS | traits.DOUBLE))
            return (writes | reads << WRITTEN) << BY_MEMORY | (reads | writes) * is_slow << BY_VALU
        # The rest have the same key, by which a queue of completions is asked about an operation.
        return reads << WRITTEN

    def _waits(self, instruction: Instruction) -> list[tuple[int, int]]:
        counts, own = counts_of(instruction, self._layout), instruction.opcode.modifiers.masks
        counts |= {counter: instruction.field(name) for name, counter in _OWN_WAITS.items() if name in own}
        counts |= {"vm_vsrc": 0} if "wait_vm_vsrc" in own and not instruction.field("wait_vm_vsrc") else {}
        return [
            (index, counts[queue.counter])
            for index, queue in enumerate(self.queues)
            if queue.counter in counts and (queue.ordered or not counts[queue.counter])
        ]


effects_for = cache(Effects)
