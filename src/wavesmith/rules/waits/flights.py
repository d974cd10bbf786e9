"""Operations in flight, and when a later instruction really conflicts with one."""

from __future__ import annotations

from typing import Final, NamedTuple

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.counters import Guards, Queue
from wavesmith.isa.features import Feature
from wavesmith.isa.operand_kinds import Half
from wavesmith.isa.targets import Target
from wavesmith.rules.waits.effects import HIGH_HALF, LOW_HALF, registers_in

ENDED_BY_COMPLETION: Final = (Guards.UNREAD_SOURCES, Guards.REPLAY_SOURCES)
_OWN_PATH: Final = traits.SAMPLE | traits.RAY  # their results may overtake those of other loads


class Early(NamedTuple):
    """An instruction that needs the queue's counter to be at most `most`."""

    position: int
    producer: int
    queue: Queue
    shared: int
    most: int
    time: int  # the least that lies between the two, as far as a rule asks
    branches: tuple[int, ...] = ()


def conflict(target: Target, queue: Queue, guarded: int, kind: int, second: Instruction, touches: int) -> int:
    """The registers that an operation with the traits `kind` guards against the instruction."""
    shared = registers_in(guarded & touches)
    if queue.guards is Guards.UNREAD_SOURCES:
        return shared & registers.VECTOR
    if queue.guards is Guards.SOURCES:
        return shared & second.writes
    if queue.guards is Guards.ALU_OPERANDS or queue.guards is Guards.REPLAY_SOURCES:
        return shared
    if queue.admits(second.traits) and _writes_in_order(target, queue, kind, second.traits):
        shared &= second.reads
    return 0 if guarded & (LOW_HALF | HIGH_HALF) and _uses_other_half(target, guarded, second, shared) else shared


def takes_its_turn(queue: Queue, instruction: Instruction) -> bool:
    """It comes behind the earlier ones in the same queue, so they have read their sources before it writes."""
    return queue.guards in ENDED_BY_COMPLETION and queue.ordered and queue.admits(instruction.traits)


def supersedes(queue: Queue, instruction: Instruction) -> bool:
    """A VALU that overwrites a register finishes after those that used it, so it takes their place."""
    return queue.guards is Guards.ALU_OPERANDS and bool(instruction.traits & traits.VALU)


def _writes_in_order(target: Target, queue: Queue, first: int, second: int) -> bool:
    if second & traits.FLAT:  # it may go to LDS where the first went to memory, or the other way round
        return False
    if not first & traits.VMEM:
        return queue.ordered
    if (first | second) & traits.POINT_SAMPLE and target.has(Feature.POINT_SAMPLE_SHORTCUT):
        return False
    return not (target.has(Feature.UNORDERED_LOAD_WRITES) or (first ^ second) & _OWN_PATH)


def _uses_other_half(target: Target, guarded: int, instruction: Instruction, register: int) -> bool:
    kind = instruction.traits
    half, trait = (Half.HIGH, traits.HIGH_HALF) if guarded & LOW_HALF else (Half.LOW, traits.LOW_HALF)
    if target.may_have_ecc or not target.has(Feature.HALF_LOADS if kind & traits.VALU else Feature.HALF_REGISTERS):
        return False
    uses = [one for one in instruction.operands if one.registers & register]
    return all(one.half is half or (kind & trait and one.name != "vaddr") for one in uses)
