"""Legal instructions of every opcode, found by decoding random bits. The tests and the benchmark use them."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator

from wavesmith.codec import Instruction, codec_for
from wavesmith.codec.opcode import Opcode
from wavesmith.isa.targets import target_named

_TRIES = 40


def sample_instructions(
    target: str, each: int, wave: int | None = None, seed: int = 0, wanted: Callable[[Opcode], bool] | None = None
) -> Iterator[Instruction]:
    """Up to `each` distinct ones an opcode, whose text says all of their bits."""
    codec, generator = codec_for(target_named(target).in_wave(wave)), random.Random(seed)
    for opcode in filter(wanted, map(codec.opcodes.at, range(len(codec.opcodes.table.lines)))):
        found: dict[str, Instruction] = {}
        free = (1 << 160) - 1 & ~opcode.fixed_mask & ~opcode.ignored
        for attempt in range(_TRIES * each):
            # Fewer ones make aligned registers and default modifiers more likely.
            noise = generator.getrandbits(160) & (generator.getrandbits(160) if attempt % 2 else -1)
            bits = opcode.fixed & ~(free & ~opcode.modifiers.mask) | noise & free
            instruction = codec.decode(bits.to_bytes(20, "little")[: opcode.size_of(bits)])[0]
            if instruction.opcode is opcode and codec.hidden_bits(instruction) == 0:
                found[str(instruction)] = instruction
            if len(found) == each:
                break
        yield from found.values()


def sample_lines(target: str, each: int) -> list[str]:
    return [str(one) for one in sample_instructions(target, each) if one.branch_offset is None]
