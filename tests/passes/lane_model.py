"""A wave of a few lanes, for the programs that the SDWA peephole reads and writes.

It computes with `wavesmith.semantics`, which tests/semantics holds to values that were worked out apart from it.
"""

import struct
from functools import partial

from hypothesis import strategies as st

from wavesmith.isa import registers, traits
from wavesmith.semantics.arithmetic import INTEGERS, ONES
from wavesmith.semantics.scalar import execute
from wavesmith.semantics.vector import execute_lane

LANES = 4
(EXEC,) = registers.members(registers.named("exec_lo"))
FIRST_BYTES = {"BYTE_1": 1, "BYTE_2": 2, "BYTE_3": 3, "WORD_1": 2}
SCALARS = list(registers.members(registers.span("s", 0, 4)))
VECTORS = list(registers.members(registers.span("v", 0, 16)))
_WORDS = struct.Struct(f"<{len(SCALARS) + LANES * len(VECTORS)}I")
# Hypothesis favours zeros, which would hide a wrong choice of bytes. Through this mask, even those give varied bytes.
_MASK = [0x9E3779B1 * (number + 1) & ONES for number in range(_WORDS.size // 4)]
# The registers' first values, and the way of each branch. Later branches are not taken, so every run ends.
STARTS = st.tuples(
    st.binary(min_size=_WORDS.size, max_size=_WORDS.size).map(
        lambda data: [word ^ mask for word, mask in zip(_WORDS.unpack(data), _MASK, strict=True)]
    ),
    st.lists(st.booleans(), max_size=20),
)


def from_fp8(instruction, read):
    """These have no definition yet. Any one-to-one map will do, since only the choice of the bytes is under test."""
    destination, source = instruction.operands
    assert "sext" not in source.text, "the hardware does not allow sext here"
    select = instruction.modifiers.partition("src0_sel:")[2]
    bits = read(next(registers.members(source.reads))) >> 8 * FIRST_BYTES.get(select, 0)
    bits &= 0xFF if select.startswith("BYTE") else ONES
    results = registers.members(destination.writes)
    return [(bit, 0x9E3779B1 * (bits >> 8 * at & 0xFF) + 1 & ONES) for at, bit in enumerate(results)]


class Wave:
    def __init__(self, words):
        values = iter(words)
        self.scalars = {bit: next(values) for bit in SCALARS} | {EXEC: (1 << LANES) - 1, EXEC + 1: 0}
        self.lanes = [{bit: next(values) for bit in VECTORS} for _ in range(LANES)]
        self.stores = []

    def read(self, lane, register):
        return self.lanes[lane][register] if register in self.lanes[lane] else self.scalars[register]

    def run(self, instruction):
        active = [lane for lane in range(LANES) if self.scalars[EXEC] >> lane & 1]
        if instruction.traits & traits.SALU:
            self.scalars.update(execute(instruction, INTEGERS, self.scalars.__getitem__, 0))
        elif instruction.traits & traits.STORE:
            (data,) = registers.members(instruction.operands[1].reads)
            self.stores += [(lane, self.read(lane, data)) for lane in active]
        elif instruction.traits & traits.LANE_READ:
            _, source, lane = instruction.operands
            self.stores.append(self.read(lane.value, *registers.members(source.reads)))
        else:
            for lane in active:
                read = partial(self.read, lane)
                is_fp8 = "fp8" in instruction.opcode.name
                self.lanes[lane].update(
                    from_fp8(instruction, read) if is_fp8 else execute_lane(instruction, INTEGERS, read)
                )


def stores_of(instructions, words, ways):
    """What the program stores, by lane."""
    wave, at, taken = Wave(words), 0, iter(ways)
    starts = [sum(one.size for one in instructions[:number]) for number in range(len(instructions) + 1)]
    while not (instruction := instructions[at]).traits & traits.END:
        at += 1
        wave.run(instruction)
        if instruction.traits & traits.BRANCH and next(taken, False):
            at = starts.index(starts[at] + instruction.branch_offset)
    return wave.stores
