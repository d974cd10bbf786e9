"""Runs one instruction on registers that are given by name."""

from functools import cache

from hypothesis import strategies

from wavesmith.codec import codec_for
from wavesmith.isa import registers
from wavesmith.isa.targets import target_named
from wavesmith.semantics.sources import LANE

EDGES = [0, 1, 2, 31, 32, 33, 63, 64, 0x7FFF, 0x8000, 0xFFFF, 0x800000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF]
WORDS = strategies.sampled_from(EDGES) | strategies.integers(0, 2**32 - 1)


@cache
def parsed(text, target="gfx942", wave=None):
    found = target_named(target)
    return codec_for(found.in_wave(wave) if wave else found).parse(text)[0]


def reader(**values):
    return lambda bit: values["lane" if bit == LANE else registers.name_of(bit)]


def by_name(results):
    return None if results is None else {registers.name_of(bit): value for bit, value in results}


def signed(value, width=32):
    value %= 2**width
    return value - 2**width if value >= 2 ** (width - 1) else value


def every_opcode(target, unit):
    """Of the unit, without DPP."""
    opcodes = codec_for(target_named(target)).opcodes
    return [
        opcodes.at(row)
        for row in range(len(opcodes.table.lines))
        if unit in (kind := opcodes.table.row(row).traits.split()) and "dpp" not in kind
    ]
