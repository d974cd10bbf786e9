"""Which bytes of LDS an instruction uses, given its registers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from wavesmith.codec import Instruction
from wavesmith.codec.constants import signed
from wavesmith.isa import registers, traits
from wavesmith.isa.bit_fields import BitField
from wavesmith.isa.transfers import WORD, bytes_moved, offset_unit

_ELSEWHERE: Final = traits.NO_LDS | traits.GDS | traits.ASYNC_BARRIER


class Access:
    """A lane uses `size` bytes at each of the `offsets` from `base + lane * stride`."""

    def __init__(self, base: int | None, offsets: tuple[int, ...] = (0,), size: int = WORD, stride: int = 0) -> None:
        self.base = base  # the register, by its bit number
        self.offsets, self.size, self.stride = offsets, size, stride


def uses_lds(kind: int) -> bool:
    return bool(kind & (traits.DS | traits.LDS_DMA)) and not kind & _ELSEWHERE


def access_of(instruction: Instruction) -> Access | None:
    """None if it uses no LDS, or only may. A tensor instruction's size is in its descriptor: see `TILE_FIELDS`."""
    kind = instruction.traits
    if instruction.fault or not uses_lds(kind):
        return None
    if kind & traits.LDS_DMA:
        return _copy(instruction)
    operation = instruction.opcode.operation
    base = _first(instruction.registers("vaddr") or instruction.reads & registers.M0)
    if base is None:
        return None
    offsets: tuple[int, ...] = (0 if kind & traits.LDS_OPERAND else instruction.field("offset"),)
    if "offset0" in instruction.opcode.modifiers.masks:
        offsets = (
            instruction.field("offset0") * offset_unit(operation),
            instruction.field("offset1") * offset_unit(operation),
        )
    stride = WORD if kind & traits.THREAD_ADDRESSED else 0
    return Access(base, offsets, bytes_moved(operation), stride)


def _copy(instruction: Instruction) -> Access:
    kind, size = instruction.traits, bytes_moved(instruction.opcode.operation)
    if kind & traits.TENSOR:
        return Access(registers.members(instruction.registers("group0"))[1])
    offset = instruction.field("offset")
    if not kind & traits.BUFFER:
        offset = signed(offset, instruction.opcode.modifiers.masks["offset"].bit_count())
    if kind & traits.ASYNC:
        return Access(_first(instruction.registers("vdst", "vdata")), (offset,), size)
    # A narrow value is widened to a word, and three words take the room of four.
    size = max(size, WORD)
    return Access(_first(registers.M0), (offset,), size, 1 << (size - 1).bit_length())


def _first(mask: int) -> int | None:
    return registers.lowest(mask) if mask else None


# The fields of a tensor descriptor's second group that decide how much LDS a tile takes, each with its word.
TILE_FIELDS: Final = {
    "element": (0, BitField(16, 2)),
    "iterates": (0, BitField(19, 1)),
    "pads": (0, BitField(20, 1)),
    "interval": (0, BitField(22, 3)),
    "padding": (0, BitField(25, 7)),
    "width": (3, BitField(16, 16)),
    "height": (4, BitField(0, 16)),
    "depth": (4, BitField(16, 16)),
}


def tile_bytes(words: Sequence[int]) -> int | None:
    """Of a tile of up to three dimensions, with its padding. None if it is repeated at a stride."""
    tile = {name: words[word] >> part.offset & (1 << part.width) - 1 for name, (word, part) in TILE_FIELDS.items()}
    size = tile["width"] * max(tile["height"], 1) * max(tile["depth"], 1) << tile["element"]
    gaps = max(size - 1, 0) // (2 * WORD << tile["interval"]) if tile["pads"] else 0
    return None if tile["iterates"] else size + gaps * WORD * (tile["padding"] + 1)
