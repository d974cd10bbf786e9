"""Where the lanes of an instruction go. `buffers` has those that take a resource."""

from __future__ import annotations

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.memory import largest_lds
from wavesmith.isa.transfers import WORD, number_in
from wavesmith.machine.batch import FIRST_VECTOR
from wavesmith.machine.memory import scratch, spaces
from wavesmith.machine.memory.access import Reach, Verb
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.memory import buffers
from wavesmith.machine.steps.memory.operands import Where, number_reader, registers_of, target_of
from wavesmith.machine.waves import Waves, lane_numbers
from wavesmith.semantics import lds
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.arrays import Flags

BLOCK_REGISTERS = 32


def addressing(instruction: Instruction) -> int:
    """The registers that decide where it goes."""
    is_async = instruction.traits & traits.ASYNC and instruction.traits & traits.LDS_DMA
    named = instruction.registers("vaddr", "saddr", "sbase", "soffset", "srsrc", "group0", "group1", "group2", "group3")
    return named | instruction.opcode.reads & registers.M0 | (instruction.registers("vdst", "vdata") if is_async else 0)


def where_of(instruction: Instruction, size: int) -> Where:
    """Of a copy between memory and LDS, this is the side of memory."""
    if instruction.traits & traits.DS:
        offset = instruction.field("offset")
        base = next(iter(registers_of(instruction, "vaddr")), None)
        return in_lds(instruction, lds.access_of(instruction) or lds.Access(base, (offset,), size))
    if instruction.traits & traits.BUFFER:
        return buffers.where_of(instruction, size)
    return (_scalar if instruction.traits & traits.SMEM else _by_pointer)(instruction, size)


def in_lds(instruction: Instruction, access: lds.Access) -> Where:
    """Sums wrap at 32 bits, which compilers rely on when they move a constant into the offset."""
    base, width = access.base, target_of(instruction).wave
    steps = np.array(access.offsets)[:, None, None] + (lane_numbers(width) * access.stride if access.stride else 0)
    wrapped = (steps & ONES).astype(np.uint32)
    # M0 may hold other things above the bits that an address needs.
    mask = (1 << (largest_lds(target_of(instruction)) - 1).bit_length()) - 1

    def where(waves: Waves, verb: Verb, lanes: Flags | None) -> Reach:
        bases = np.zeros((waves.count, 1), np.uint32) if base is None else waves.read(base)
        if base is not None and base < FIRST_VECTOR:
            bases = bases & np.uint32(mask)
        return spaces.in_lds(waves, verb, bases + wrapped, lanes, access.size)

    return where


def _immediate(instruction: Instruction, *, is_signed: bool) -> int:
    if (operand := instruction.operand("offset")) is not None:
        mask, field = instruction.opcode.slots[instruction.opcode.positions["offset"]].mask, operand.value or 0
    else:
        mask, field = instruction.opcode.modifiers.masks.get("offset", 0), instruction.field("offset")
    return signed(field, mask.bit_count()) if mask and is_signed else field


def _scalar(instruction: Instruction, size: int) -> Where:
    resource = registers_of(instruction, "sbase")
    has_resource, aligned = len(resource) == 4, -min(size, WORD)
    scale = size if instruction.field("scale_offset") else number_in(instruction.opcode.operation)
    base, variable = number_reader(instruction, "sbase"), number_reader(instruction, "soffset", scale=scale)
    immediate = _immediate(instruction, is_signed=not has_resource)

    def where(waves: Waves, verb: Verb, _: Flags | None) -> Reach:
        offsets = np.zeros((1, waves.count, 1), np.int64) + (variable(waves) + immediate)
        if has_resource:
            return buffers.scalar_reach(waves, verb, resource[0], offsets & aligned, size)
        return spaces.in_global(waves, verb, base(waves) + offsets & aligned, None, size)

    return where


def _leaves_32_bits(offsets: Offsets | int, lanes: Flags | None) -> bool:
    """The manual gives a scaled offset no width. LLVM scales both products that must wrap and ones that must not."""
    is_wide = np.asarray(offsets).astype(np.int32) != offsets
    return bool(np.any(is_wide if lanes is None else is_wide & lanes))


def _by_pointer(instruction: Instruction, size: int) -> Where:
    """Global, flat and scratch."""
    kind, target = instruction.traits, target_of(instruction)
    has_signed_offsets, is_scratch = target.has(Feature.SIGNED_LANE_OFFSETS), bool(kind & traits.SCRATCH)
    scale = size if instruction.field("scale_offset") else 1
    scalar = number_reader(instruction, "saddr", is_signed=True)
    vector = number_reader(instruction, "vaddr", is_signed=has_signed_offsets or is_scratch, scale=scale)
    # Flat's offset has no sign where the field is narrower than global's.
    is_unsigned = kind & traits.FLAT and instruction.opcode.modifiers.masks["offset"].bit_count() <= 12
    steps: Offsets = np.full((1, 1, 1), _immediate(instruction, is_signed=not is_unsigned))
    if kind & traits.REGISTER_BLOCK:
        steps = steps + spaces.word_steps(WORD * BLOCK_REGISTERS)
    if not instruction.registers("vaddr"):
        steps = steps + np.arange(target.wave) * (0 if is_scratch else WORD)
    space = spaces.in_flat if kind & traits.FLAT else spaces.in_global

    def where(waves: Waves, verb: Verb, lanes: Flags | None) -> Reach:
        offsets = vector(waves)
        if scale > 1 and _leaves_32_bits(offsets, lanes):
            waves.note_inexact()
        addresses: Offsets = offsets + (scalar(waves) + steps)
        if is_scratch:
            addresses = addresses + scratch.displacement(waves.batch, waves.numbers)
            return spaces.in_scratch(waves, verb, addresses, lanes, size)
        return space(waves, verb, np.broadcast_to(addresses, (len(steps), waves.count, waves.width)), lanes, size)

    return where
