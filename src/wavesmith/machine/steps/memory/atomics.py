"""Atomics. `semantics.atomics` says what each computes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.operations import FLOATS, Operation
from wavesmith.isa.transfers import WORD, bytes_moved
from wavesmith.machine.memory import ports, spaces
from wavesmith.machine.memory.access import Reach, Route, Transfer, Verb
from wavesmith.machine.steps.memory import addresses
from wavesmith.machine.steps.memory.moves import announce, lanes_of
from wavesmith.machine.steps.memory.operands import read_words, registers_of, target_of, write_words
from wavesmith.machine.steps.step import Step
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import Words
from wavesmith.semantics.atomics import TAKE_TWO, Update, update_of

_COMPUTED = Route(computes=True)
_DISTANCE_BITS, _ADDRESS_MASK = 15, np.uint32((1 << 17) - 1)
_DENORMALS_32, _DENORMALS_OTHER = 4, 6  # in MODE: a bit that allows them as inputs, and one as results


def _update_under(instruction: Instruction, operation: Operation) -> Callable[[int], Update]:
    """By MODE, which only DS instructions obey."""
    name, kind = operation.name.removeprefix("atomic_"), operation.result.type
    if kind in FLOATS and instruction.traits & traits.DS and (name, kind) != ("add", "f64"):
        place = _DENORMALS_32 if kind == "f32" else _DENORMALS_OTHER
        return lambda mode: update_of(name, kind, not mode >> place & 1, not mode >> place & 2)
    flushes = (name, kind) == ("add", "f32") and target_of(instruction).has(Feature.FLUSHING_ATOMIC_ADD)
    return lambda _: update_of(name, kind, flushes, flushes)


def _ones(reach: Reach) -> Words:
    words = np.zeros((reach.size // WORD, *reach.shape[1:]), np.uint32)
    words[0] = 1
    return words


def arrive(waves: Waves, reach: Reach) -> None:
    """Counts each lane once at a barrier in LDS."""
    ports.update(waves, reach, update_of("arrive", "b64"), [reach.bytes_of(_ones(reach))])


def plan(instruction: Instruction, operation: Operation) -> Step:
    size, update_under = bytes_moved(operation), _update_under(instruction, operation)
    where, lanes_in = addresses.where_of(instruction, size), lanes_of(instruction)
    if instruction.traits & traits.ASYNC_BARRIER:
        return lambda waves: arrive(waves, where(waves, Verb.ATOMIC, waves.active))
    names = [one.name for one in operation.arguments if not one.name.isdigit()] or ["vdata", "vdata1", "sdata"]
    sources, addressing = registers_of(instruction, *names), addresses.addressing(instruction)
    operands = [sources]
    if operation.name.removeprefix("atomic_") in TAKE_TWO:
        operands = [sources[: size // WORD], sources[size // WORD :]]
    # With no operand of its own, the result replaces the first.
    destinations = registers_of(instruction, "vdst") or (operands[0] if instruction.traits & traits.RETURNS else ())

    def step(waves: Waves) -> None:
        lanes = lanes_in(waves)
        reach = where(waves, Verb.ATOMIC, lanes)
        announce(waves, Transfer(reach, destinations, Route(), lanes, addressing))
        announce(waves, Transfer(sources, reach, _COMPUTED, lanes, addressing))
        values = [reach.bytes_of(read_words(waves, operand)) for operand in operands]
        found = ports.update(waves, reach, update_under(waves.mode), values)
        write_words(waves, destinations, reach.words_of(found), lanes)

    return step


def plan_within_lds(instruction: Instruction, operation: Operation) -> Step:
    """The data lies a signed number of words from the address. That number is the offset, or the top of the VGPR."""
    size, update_under = bytes_moved(operation), _update_under(instruction, operation)
    (base,), offset = registers_of(instruction, "vaddr"), instruction.field("offset")
    addressing = addresses.addressing(instruction)

    def step(waves: Waves) -> None:
        lanes, word = waves.active, waves.read(base)[None]
        if offset >> _DISTANCE_BITS:
            address, distance = word & _ADDRESS_MASK, word.view(np.int32) >> 32 - _DISTANCE_BITS
        else:
            address, distance = word, np.full(1, signed(offset, _DISTANCE_BITS), np.int32)
        own = address.astype(np.int64)
        source = spaces.in_lds(waves, Verb.LOAD, own + WORD * distance & ONES, lanes, size)
        reach = spaces.in_lds(waves, Verb.ATOMIC, own, lanes, size)
        announce(waves, Transfer(source, reach, _COMPUTED, lanes, addressing))
        values = reach.bytes_of(source.words_of(ports.load(waves, source)))
        ports.update(waves, reach, update_under(waves.mode), [values])

    return step


def plan_count(instruction: Instruction, operation: Operation) -> Step:
    """The wave changes a counter by the number of its active lanes, and they all get what it was."""
    where, destinations = addresses.where_of(instruction, WORD), registers_of(instruction, "vdst")
    update = update_of("add" if operation.name == "count_up" else "subtract", "u32")
    addressing, counted = addresses.addressing(instruction), tuple(registers.members(registers.EXEC))

    def step(waves: Waves) -> None:
        lanes = waves.active
        counts = np.full((waves.count, 1), waves.width) if lanes is None else lanes.sum(1, keepdims=True)
        reach = where(waves, Verb.ATOMIC, counts > 0)
        announce(waves, Transfer(reach, destinations, Route(), lanes, addressing))
        announce(waves, Transfer(counted[: waves.width // 32], reach, _COMPUTED, lanes, addressing))
        found = ports.update(waves, reach, update, [reach.bytes_of(counts[None].astype(np.uint32))])
        write_words(waves, destinations, reach.words_of(found), lanes)

    return step
