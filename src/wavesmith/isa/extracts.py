"""The instructions that only move a field of a register, and the SDWA selects that can stand for them."""

from __future__ import annotations

from typing import NamedTuple


class BitField(NamedTuple):
    offset: int
    width: int
    is_signed: bool = False

    def then(self, outer: BitField) -> BitField | None:
        """The one field that gives the same as taking this one, and then `outer` of the result."""
        if outer.offset + outer.width <= self.width:
            return outer._replace(offset=self.offset + outer.offset)
        if not outer.offset and (outer.width == 32 or outer.is_signed or not self.is_signed):
            return self
        return None


# By their number in the encoding.
SELECTS = {
    "BYTE_0": BitField(0, 8),
    "BYTE_1": BitField(8, 8),
    "BYTE_2": BitField(16, 8),
    "BYTE_3": BitField(24, 8),
    "WORD_0": BitField(0, 16),
    "WORD_1": BitField(16, 16),
    "DWORD": BitField(0, 32),
}
_MASKS = {0xFF: SELECTS["BYTE_0"], 0xFFFF: SELECTS["WORD_0"]}
_RIGHT_SHIFTS = {"v_lshrrev_b32": (32, False), "v_ashrrev_i32": (32, True), "v_lshrrev_b16": (16, False)}
_BIT_FIELD_EXTRACTS = {"v_bfe_u32": False, "v_bfe_i32": True}
MASK, LEFT_SHIFT = "v_and_b32", "v_lshlrev_b32"
EXTRACTS = {MASK, *_RIGHT_SHIFTS, *_BIT_FIELD_EXTRACTS}
DESTINATION_SELECTS = {16: "WORD_1", 24: "BYTE_3"}  # by the left shift that each does


def select_for(field: BitField) -> str | None:
    return next((name for name, one in SELECTS.items() if one[:2] == field[:2]), None)


def extracted_field(operation: str, constants: list[int | None]) -> tuple[int, BitField] | None:
    """The source that the operation takes a field of, and that field. A source that is no constant comes as None."""
    match constants:
        case [int(mask), None] | [None, int(mask)] if operation == MASK and mask in _MASKS:
            return constants.index(None), _MASKS[mask]
        case [int(shift), None] if operation in _RIGHT_SHIFTS:
            size, is_signed = _RIGHT_SHIFTS[operation]
            return (1, BitField(shift, size - shift, is_signed)) if 0 < shift < size else None
        case [None, int(offset), int(width)] if operation in _BIT_FIELD_EXTRACTS:
            fits = offset >= 0 and 0 < width < 32 and offset + width <= 32
            return (0, BitField(offset, width, _BIT_FIELD_EXTRACTS[operation])) if fits else None
    return None
