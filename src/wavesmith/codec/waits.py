"""Instructions that wait for counters, to counts and back."""

from __future__ import annotations

from collections.abc import Mapping

from wavesmith.codec.codec import Codec
from wavesmith.codec.instruction import Instruction
from wavesmith.isa.layouts.schema import Layout


def counter_limits(layout: Layout) -> dict[str, int]:
    """The highest value of each counter. To wait for it is to wait for nothing."""
    return {name: field.get(-1) for fields in layout.waits.values() for name, field in fields.items()}


def counts_of(instruction: Instruction, layout: Layout) -> dict[str, int]:
    """The counters that it waits for."""
    fields = layout.waits.get(instruction.opcode.base, {})
    return {name: field.get(instruction.bits) for name, field in fields.items() if ~instruction.bits & field.mask}


def tightened(instruction: Instruction, counts: Mapping[str, int], codec: Codec) -> Instruction:
    """The same wait, with those of the counts that it has a field for and that are lower than its own."""
    fields = codec.layout.waits[instruction.opcode.base]
    lowest = {name: min(counts[name], fields[name].get(instruction.bits)) for name in fields.keys() & counts.keys()}
    return with_counts(instruction, lowest, codec)


def with_counts(instruction: Instruction, counts: Mapping[str, int], codec: Codec) -> Instruction:
    """The same wait, with those of the counts that it has a field for. One of -1 waits for nothing."""
    bits = instruction.bits
    for name, field in codec.layout.waits[instruction.opcode.base].items():
        if name in counts:
            bits = bits & ~field.mask | field.put(counts[name])
    return codec.decode(bits.to_bytes(instruction.size, "little"))[0]


def waits_for(counts: Mapping[str, int], codec: Codec) -> list[Instruction]:
    waits, left = [], dict(counts)
    for mnemonic, fields in codec.layout.waits.items():
        if left.keys() & fields.keys():
            opcode = codec.opcodes.at(codec.opcodes.table.first_named(mnemonic))
            idle = Instruction(opcode, opcode.fixed | sum(field.mask for field in fields.values()), opcode.size)
            waits.append(tightened(idle, left, codec))
            left = {name: count for name, count in left.items() if name not in fields}
    return waits
