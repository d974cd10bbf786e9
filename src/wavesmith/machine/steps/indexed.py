"""Registers that M0 picks. Waves whose indices differ take turns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Final

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.operations import Operation
from wavesmith.machine.memory.ports import OUT_OF_BOUNDS
from wavesmith.machine.steps import routes
from wavesmith.machine.steps.lanes import Move, perform
from wavesmith.machine.steps.operands import M0, number_in, words_of, write_number
from wavesmith.machine.steps.step import Onward, Planner, Step, first_of
from wavesmith.machine.steps.wave_state import INDEX_MODE, set_mode
from wavesmith.machine.waves import Waves
from wavesmith.semantics.sources import Kind, Source

_V0, _A0, _TTMP0 = (registers.FILE_BASES[file] for file in ("v", "a", "ttmp"))
# What is added to the source and to the destination, given M0.
_OFFSETS: Final[dict[str, Callable[[int], tuple[int, int]]]] = {
    "indexed_source": lambda index: (index, 0),
    "indexed_destination": lambda index: (0, index),
    "indexed_both": lambda index: (index, index),
    "indexed_apart": lambda index: (index & 1023, index >> 16 & 1023),
    "indexed_swap": lambda index: (index & 1023, index >> 16 & 1023),
}
_ENABLES: Final = {"src0": 1 << 12, "src1": 1 << 13, "src2": 1 << 14, "vdst": 1 << 15}  # in M0


def by_index(waves: Waves) -> Iterator[tuple[Waves, int]]:
    """Each value of M0, with the waves that have it."""
    indices = waves.read(M0)[:, 0].copy()
    for index in np.unique(indices).tolist():
        yield waves.only(indices == index), index


def _reaches(waves: Waves, first: int, offset: int, count: int = 1) -> bool:
    """Whether an index stays among the registers that the wave has of that kind. It is reported if not."""
    descriptor = waves.launch.descriptor
    if first >= _A0:
        end = _V0 + descriptor.vgprs if first >= _V0 else min(_A0 + (descriptor.agprs or 0), _V0)
    else:
        end = _TTMP0 if first < _TTMP0 else _TTMP0 + registers.TTMPS.bit_count()
    if offset and first + offset + count > end:
        message = f"the index {offset:,} leads from {registers.name_of(first)} past the registers that the wave has"
        waves.report(OUT_OF_BOUNDS, message, np.ones((waves.count, 1), np.bool_))
        return False
    return True


def moves_of(instruction: Instruction, operation: Operation, waves: Waves, index: int) -> list[Move]:
    """A source out of range is the first register of its kind, and a destination out of range drops the move."""
    count, destination = instruction.operands[0].width, first_of(instruction, instruction.operands[0].name)
    sources, (source_offset, offset) = words_of(instruction, "src0", count), _OFFSETS[operation.name](index)
    is_vector, is_swap = instruction.traits & traits.VALU, operation.name == "indexed_swap"
    if destination < 0 or not _reaches(waves, destination, offset, count):
        return []
    if source_offset and sources[0].kind is Kind.REGISTER:
        first = sources[0].number + source_offset
        if not _reaches(waves, sources[0].number, source_offset, count):
            if is_swap:
                return []
            first = _V0 if is_vector else 0
        sources = [Source(Kind.REGISTER, first + word) for word in range(count)]
    if instruction.traits & traits.DPP:
        route = routes.dpp(instruction)(waves)
    else:
        route = routes.from_any(waves, routes.LANES[:, : waves.width])
    moves = [Move(destination + offset + word, source, route) for word, source in enumerate(sources)]
    if is_swap:
        moves.append(Move(sources[0].number, Source(Kind.REGISTER, destination + offset), route))
    return moves


def _move(instruction: Instruction, operation: Operation) -> Step:
    def step(waves: Waves) -> Onward | None:
        for some, index in by_index(waves):
            perform(some, moves_of(instruction, operation, some, index))
        return Onward.REGROUP if instruction.writes & registers.EXEC else None

    return step


@lru_cache(4096)
def _moved(instruction: Instruction, offsets: tuple[int, ...]) -> Instruction:
    opcode, bits = instruction.opcode, instruction.bits
    for slot, offset in zip(opcode.slots, offsets, strict=True):
        if offset:
            bits += opcode.format.places[slot.name].field.put(offset)
    return Instruction(opcode, bits, instruction.size)


def in_index_mode(instruction: Instruction, waves: Waves, index: int) -> Instruction | None:
    """With the registers that it uses under s_set_gpr_idx_on. None if one is out of range."""
    enables = _ENABLES
    if instruction.operand("literal") and [one.name for one in instruction.operands][-1] == "src1":
        enables = enables | {"src1": enables["src2"]}  # of v_fmamk, whose last operand is the addend
    offsets = []
    for operand in instruction.operands:
        offset = index & 0xFF if operand.registers & registers.VECTOR and index & enables.get(operand.name, 0) else 0
        if offset and not _reaches(waves, first_of(instruction, operand.name), offset, operand.width):
            return None
        offsets.append(offset)
    return _moved(instruction, tuple(offsets))


def plan_in_index_mode(instruction: Instruction, step_of: Callable[[Instruction], Step]) -> Step:
    def step(waves: Waves) -> Onward | None:
        for some, index in by_index(waves):
            if moved := in_index_mode(instruction, some, index):
                step_of(moved)(some)
        return Onward.REGROUP if instruction.writes & registers.EXEC else None

    return step


def _set_m0(waves: Waves, mask: int, bits: np.typing.NDArray[np.int64] | int) -> None:
    write_number(waves, registers.M0, waves.read(M0).astype(np.int64) & ~mask | bits & mask)


def _set_index(instruction: Instruction, _: Operation) -> Step:
    index = number_in(instruction, "src0")
    return lambda waves: _set_m0(waves, 0xFF, index(waves))


def _turn_on(instruction: Instruction, _: Operation) -> Step:
    index, enables = number_in(instruction, "src0"), instruction.operands[1].value or 0

    def step(waves: Waves) -> Onward:
        _set_m0(waves, 0xF0FF, enables << 12 | index(waves) & 0xFF)
        return set_mode(waves, INDEX_MODE, INDEX_MODE)

    return step


PLANNERS: dict[str, Planner] = {
    **dict.fromkeys(_OFFSETS, _move),
    "index_idx": _set_index,
    "index_mode": lambda instruction, _: lambda waves: _set_m0(waves, 0xF000, instruction.immediate << 12),
    "index_on": _turn_on,
    "index_off": lambda *_: lambda waves: set_mode(waves, INDEX_MODE, 0),
}
