"""Tells the observers of an access, and moves the bytes. Nothing else touches a region."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa.memory import reads_through_array
from wavesmith.machine.memory.access import Access, Reach, Verb
from wavesmith.machine.memory.regions import Bytes
from wavesmith.machine.memory.turns import in_turn
from wavesmith.machine.waves import Waves
from wavesmith.semantics.atomics import Update

OUT_OF_BOUNDS: Final = "run/out-of-bounds"


def _is_coherent(instruction: Instruction) -> bool:
    """sc0 alone reaches the workgroup, and slc and nt only say how long to keep a line. So does dlc after gfx10."""
    if reads_through_array(instruction.opcode.target, instruction.traits, instruction.field("dlc")):
        return False
    return any(map(instruction.field, ("scope", "sc1", "glc", "scc")))


def _announce(waves: Waves, reach: Reach, verb: Verb, data: Bytes | None = None, operation: str = "") -> None:
    for observer in waves.observers:
        is_coherent = verb is Verb.ATOMIC or _is_coherent(waves.instruction)
        for place in reach.places:
            observer.accessed(waves, Access(*place, verb, reach.size, is_coherent, data, operation))


def load(waves: Waves, reach: Reach) -> Bytes:
    _announce(waves, reach, Verb.LOAD)
    return reach.read()


def store(waves: Waves, reach: Reach, data: Bytes) -> None:
    _announce(waves, reach, Verb.STORE, data)
    reach.write(data)
    waves.launch.changes += bool(reach.places)


def update(waves: Waves, reach: Reach, atomic: Update, operands: list[Bytes]) -> Bytes:
    """Gives what each lane found. Lanes that share an address take effect by wave, and then by lane."""
    _announce(waves, reach, Verb.ATOMIC, operands[0], atomic.name)
    kind = np.dtype(f"u{reach.size}")
    found = np.zeros(reach.shape, kind)
    for region, offsets, lanes in reach.places:
        chosen = np.ones(reach.shape, np.bool_) if lanes is None else lanes
        values = [operand.view(kind)[..., 0][chosen] for operand in operands]
        found[chosen], has_changed = in_turn(region.cells(reach.size), offsets[chosen], atomic, values)
        waves.launch.changes += has_changed
    return found[..., None].view(np.uint8)
