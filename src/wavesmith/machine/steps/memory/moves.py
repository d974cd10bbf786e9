"""Loads, stores, and copies between memory and LDS."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.operations import Operation
from wavesmith.isa.transfers import WORD, bytes_moved
from wavesmith.machine.memory import ports, spaces
from wavesmith.machine.memory.access import Reach, Route, Transfer, Verb
from wavesmith.machine.steps.memory import addresses
from wavesmith.machine.steps.memory.operands import M0, Where, read_words, registers_of, write_words
from wavesmith.machine.steps.step import Step, UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.semantics import lds
from wavesmith.semantics.arrays import Flags, Words

_HALF, _SIXTEEN = 0xFFFF, np.uint32(16)
Lanes = Callable[[Waves], Flags | None]


def announce(waves: Waves, transfer: Transfer) -> None:
    for observer in waves.observers:
        observer.transferred(waves, transfer)


def carry_out(waves: Waves, transfer: Transfer) -> None:
    if transfer.route.kept and waves.launch.target.may_have_ecc:
        transfer = transfer._replace(route=transfer.route._replace(kept=0))
    announce(waves, transfer)
    source, destination, route, lanes, _ = transfer
    words = source.words_of(ports.load(waves, source)) if isinstance(source, Reach) else read_words(waves, source)
    words = route.arrange(words)
    if isinstance(destination, Reach):
        ports.store(waves, destination, destination.bytes_of(words))
    else:
        write_words(waves, destination, words, lanes, route.kept)


def lanes_of(instruction: Instruction) -> Lanes:
    """Those that take part. M0 says which registers of a block do."""
    if instruction.traits & traits.SMEM:
        return lambda _: None
    if instruction.traits & traits.REGISTER_BLOCK:
        bits = np.arange(addresses.BLOCK_REGISTERS, dtype=np.uint32)[:, None, None]
        return lambda waves: spaces.both(waves.active, waves.read(M0) >> bits & 1 != 0)
    return lambda waves: waves.active


def kept_half(instruction: Instruction) -> int:
    """What a load of half a register leaves alone, unless the GPU has ECC."""
    return _HALF if instruction.traits & traits.HIGH_HALF else _HALF << 16


def _load_route(instruction: Instruction, operation: Operation) -> Route:
    part, is_half = operation.result.part, instruction.traits & (traits.LOW_HALF | traits.HIGH_HALF)
    if not is_half and not part.is_signed:
        return Route()

    def arrange(words: Words) -> Words:
        if part.is_signed:
            words = words.astype(f"i{part.width // 8}").astype(np.uint32)
        if is_half == traits.HIGH_HALF:
            return words << _SIXTEEN
        return words & np.uint32(_HALF) if is_half else words

    return Route(arrange, kept_half(instruction) if is_half else 0)


def in_lds(instruction: Instruction) -> Where:
    """The LDS side of a copy."""
    access = lds.access_of(instruction)
    assert access
    return addresses.in_lds(instruction, access)


def plan_load(instruction: Instruction, operation: Operation) -> Step:
    where = addresses.where_of(instruction, bytes_moved(operation))
    route, lanes_in, addressing = (
        _load_route(instruction, operation),
        lanes_of(instruction),
        addresses.addressing(instruction),
    )
    destinations = registers_of(instruction, "vdst", "vdata", "sdata", "sdst")
    into_lds = in_lds(instruction) if instruction.traits & traits.LDS_DMA else None

    def step(waves: Waves) -> None:
        lanes = lanes_in(waves)
        source = where(waves, Verb.LOAD, lanes)
        destination = into_lds(waves, Verb.STORE, lanes) if into_lds else destinations
        carry_out(waves, Transfer(source, destination, route, lanes, addressing))

    return step


def plan_store(instruction: Instruction, operation: Operation) -> Step:
    kind, size = instruction.traits, bytes_moved(operation)
    where, lanes_in, addressing = (
        addresses.where_of(instruction, size),
        lanes_of(instruction),
        addresses.addressing(instruction),
    )
    route = Route(lambda words: words >> _SIXTEEN) if kind & traits.HIGH_HALF else Route()
    sources = registers_of(instruction, "vdata", "vdata1", "sdata")
    from_lds = in_lds(instruction) if kind & traits.LDS_DMA else None
    if not from_lds and len(sources) * WORD < size:
        raise UnrunnableError("its data lies in no register")

    def step(waves: Waves) -> None:
        lanes = lanes_in(waves)
        source = from_lds(waves, Verb.LOAD, lanes) if from_lds else sources
        carry_out(waves, Transfer(source, where(waves, Verb.STORE, lanes), route, lanes, addressing))

    return step
