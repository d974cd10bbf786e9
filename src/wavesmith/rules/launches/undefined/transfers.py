"""Follows undefined bits through memory instructions, and reports those that reach an address or global memory."""

from __future__ import annotations

import numpy as np

from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Operation
from wavesmith.isa.transfers import WORD
from wavesmith.machine.memory.access import Place, Reach, Route, Transfer, Verb
from wavesmith.machine.memory.regions import Space
from wavesmith.machine.steps.routes import both
from wavesmith.machine.waves import Waves
from wavesmith.rules.launches.undefined.memory_shadow import Cargo, MemoryShadow
from wavesmith.rules.launches.undefined.origins import one_of_wave, report
from wavesmith.rules.launches.undefined.register_shadow import RegisterShadow
from wavesmith.rules.launches.undefined.words import NONE, Word, all_bits, either, whole_elements
from wavesmith.semantics.arrays import Flags, constant

_PLAIN = Route()
Write = tuple[int, Word, Flags | None]


def _lanes_in(reach: Reach) -> Flags | None:
    """Those that reach anything."""
    lanes = np.zeros(reach.shape[1:], np.bool_)
    for place in reach.places:
        if place.lanes is None:
            return None
        lanes |= place.lanes.any(0)
    return lanes


def _verb(waves: Waves) -> Verb:
    operation = waves.instruction.opcode.operation
    assert isinstance(operation, Operation)
    if operation.name.startswith("load"):
        return Verb.LOAD
    return Verb.STORE if operation.name.startswith("store") else Verb.ATOMIC


def _check_address(shadow: RegisterShadow, waves: Waves, transfer: Transfer) -> None:
    if (lanes := transfer.lanes) is not None and lanes.ndim == 3:
        lanes = np.asarray(lanes.any(0))
    reach = transfer.source if isinstance(transfer.source, Reach) else transfer.destination
    assert isinstance(reach, Reach)
    # A resource decides what its range check drops, but a lane's own offset is not used once it is dropped.
    reaching = both(lanes, _lanes_in(reach)) if waves.instruction.traits & traits.BUFFER else lanes
    address = either(
        shadow.any_of(waves, transfer.addressing & ~registers.VECTOR),
        shadow.any_of(waves, transfer.addressing & registers.VECTOR, reaching),
    )
    if address.undefined is not NONE:
        guilty = address.undefined != 0 if lanes is None else (address.undefined != 0) & lanes
        report(waves, "its address", guilty, address.origins, _verb(waves).value)


def _from_registers(shadow: RegisterShadow, waves: Waves, transfer: Transfer) -> Cargo | None:
    sources, reach = transfer.source, transfer.destination
    assert not isinstance(sources, Reach) and isinstance(reach, Reach)
    if not any(shadow.suspects >> register & 1 for register in sources):
        return None
    lanes = transfer.lanes if transfer.lanes is None or transfer.lanes.ndim == 2 else None
    words = [shadow.read(waves, register, lanes) for register in sources]
    if all(word.undefined is NONE for word in words):
        return None
    shape = reach.shape[1:]
    return Cargo(
        np.stack([np.broadcast_to(word.undefined, shape) for word in words]),
        np.stack([np.broadcast_to(word.origins, shape) for word in words]),
    )


def _routed(cargo: Cargo, route: Route) -> Cargo:
    if route.arrange is _PLAIN.arrange:
        return cargo
    undefined = route.arrange(cargo.undefined)
    if route.computes:  # a format's conversion, whose channels change if they take undefined bits
        undefined = whole_elements(undefined ^ route.arrange(np.zeros_like(cargo.undefined)))
    own = np.where(cargo.undefined, cargo.origins, 0).max(0)
    return Cargo(undefined, np.broadcast_to(np.where(own, own, one_of_wave(own, own)), undefined.shape))


def _spoilt(cargo: Cargo | None, word: Word, shape: tuple[int, ...]) -> Cargo:
    """In all its words, where that word is undefined."""
    undefined, origins = cargo or Cargo(np.zeros(shape, np.uint32), np.zeros(shape, np.uint64))
    return Cargo(undefined | word.undefined, np.where(undefined, origins, word.origins))


def _shape_of_words(reach: Reach) -> tuple[int, ...]:
    return reach.shape[0] * -(-reach.size // WORD), *reach.shape[1:]


def _report_store(waves: Waves, verb: Verb, reach: Reach, place: Place, cargo: Cargo) -> None:
    undefined = reach.words_of(reach.bytes_of(cargo.undefined)) != 0
    if place.lanes is not None:
        undefined &= place.lanes.repeat(len(undefined) // len(place.lanes), 0)
    if undefined.any():
        first = undefined.argmax(0)[None]
        part, word = np.divmod(first, len(undefined) // len(place.offsets))
        addresses = place.region.address + np.take_along_axis(place.offsets, part, 0) + WORD * word
        use = f"the value that it {'stores in' if verb is Verb.STORE else 'applies to'} {place.region.name}"
        origins = np.take_along_axis(cargo.origins, first, 0)[0]
        report(waves, use, np.asarray(undefined.any(0)), origins, verb.value, addresses[0])


def _to_memory(
    shadow: RegisterShadow, memory: MemoryShadow, waves: Waves, transfer: Transfer, cargo: Cargo | None, doubt: Word
) -> None:
    reach, verb = transfer.destination, _verb(waves)
    assert isinstance(reach, Reach)
    if verb is Verb.ATOMIC and cargo and len(cargo.undefined) != _shape_of_words(reach)[0]:  # it has two operands
        undefined = np.asarray(cargo.undefined.any(0))
        word = Word(NONE, all_bits(undefined), np.where(cargo.undefined, cargo.origins, 0).max(0))
        cargo = _spoilt(None, word, _shape_of_words(reach))
    for place in reach.places:
        if cargo and place.region.space is Space.GLOBAL:
            _report_store(waves, verb, reach, place, cargo)
    if doubt.undefined is not NONE:
        is_local = waves.instruction.traits & (traits.DS | traits.SCRATCH) or verb is Verb.LOAD
        if is_local or (reach.places and all(place.region.space is not Space.GLOBAL for place in reach.places)):
            cargo = _spoilt(cargo, doubt, _shape_of_words(reach)) if reach.shape[-1] > 1 else cargo
        else:
            report(waves, "the EXEC that steers it", doubt.undefined != 0, doubt.origins, verb.value)
            shadow.define(waves, registers.EXEC, None)
    operation = waves.instruction.opcode.operation
    if verb is not Verb.ATOMIC or (isinstance(operation, Operation) and operation.name == "atomic_swap"):
        memory.store(reach, cargo)
    elif cargo:  # it builds on what was there, so it defines nothing
        spoilt = np.broadcast_to(cargo.undefined.any(0), reach.shape)
        places = [one._replace(lanes=both(one.lanes, spoilt)) for one in reach.places]
        memory.store(reach._replace(places=places), cargo._replace(undefined=all_bits(cargo.undefined != 0)))


def _to_registers(
    shadow: RegisterShadow, waves: Waves, transfer: Transfer, cargo: Cargo | None, doubt: Word
) -> list[Write]:
    destinations, lanes, kept = transfer.destination, transfer.lanes, transfer.route.kept
    assert not isinstance(destinations, Reach)
    writes = []
    for at, register in enumerate(destinations):
        word = Word(NONE, cargo.undefined[at], cargo.origins[at]) if cargo and at < len(cargo.undefined) else Word(NONE)
        if kept and at == len(destinations) - 1 - bool(waves.instruction.field("tfe")):
            old = shadow.peek(waves, register)
            word = either(word, old._replace(undefined=old.undefined & constant(kept)))
        own = lanes[at] if lanes is not None and lanes.ndim == 3 else lanes
        if doubt.undefined is not NONE:
            word, own = either(doubt, word), None if own is None else own | (doubt.undefined != 0)
        if word.undefined is not NONE or shadow.suspects >> register & 1:
            writes.append((register, word, own))
    return writes


def follow(shadow: RegisterShadow, memory: MemoryShadow, waves: Waves, transfer: Transfer) -> list[Write]:
    """Gives the writes to registers, which must wait: an atomic may return a value where its operand is."""
    source, destination = transfer.source, transfer.destination
    is_repeat = transfer.route.computes and transfer.route.arrange is _PLAIN.arrange  # an atomic's second transfer
    if transfer.addressing & shadow.suspects and not is_repeat:
        _check_address(shadow, waves, transfer)
    cargo = memory.load(waves, source) if isinstance(source, Reach) else _from_registers(shadow, waves, transfer)
    cargo = cargo and _routed(cargo, transfer.route)
    doubt = Word(NONE)
    if shadow.suspects & registers.EXEC and not waves.instruction.traits & (traits.SMEM | traits.TENSOR):
        doubt = shadow.doubt(waves)
    if not isinstance(destination, Reach):
        return _to_registers(shadow, waves, transfer, cargo, doubt)
    _to_memory(shadow, memory, waves, transfer, cargo, doubt)
    return []
