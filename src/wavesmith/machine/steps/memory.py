"""Loads and stores."""

from __future__ import annotations

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import traits
from wavesmith.isa.operations import Operation
from wavesmith.isa.transfers import bytes_moved
from wavesmith.machine.memory import ports
from wavesmith.machine.memory.access import Verb
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.step import Step, first_of
from wavesmith.machine.waves import Waves


def plan(instruction: Instruction, operation: Operation) -> Step:
    size, is_scalar = bytes_moved(instruction.opcode.base), bool(instruction.traits & traits.SMEM)
    base, index = first_of(instruction, "sbase" if is_scalar else "saddr"), first_of(instruction, "vaddr")
    data = max(first_of(instruction, name) for name in ("sdata", "sdst", "vdst", "vdata"))
    if (operand := instruction.operand("offset")) is not None:
        offset = operand.value or 0
    else:
        offset = signed(instruction.field("offset"), instruction.opcode.modifiers.masks["offset"].bit_count())

    def addresses(waves: Waves) -> Offsets:
        if is_scalar:
            return waves.read_address(base) + offset
        return (waves.read_address(index) if base < 0 else waves.read_address(base) + waves.read(index)) + offset

    def load(waves: Waves) -> None:
        where, lanes = addresses(waves), None if is_scalar else waves.active
        loaded = ports.load(waves, ports.in_global(waves, Verb.LOAD, where, lanes, size), where.shape, size)
        waves.write_all(list(enumerate(np.moveaxis(loaded.view(np.uint32), 2, 0), data)), lanes)

    def store(waves: Waves) -> None:
        words = np.ascontiguousarray(np.moveaxis(waves.block(data, size // 4), 0, 2))
        ports.store(
            waves, ports.in_global(waves, Verb.STORE, addresses(waves), waves.active, size), words.view(np.uint8)
        )

    return load if operation.name == "load" else store
