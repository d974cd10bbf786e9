"""Fields of a register, and the SDWA selects that name them."""

from __future__ import annotations

from enum import Enum

from wavesmith.records import Record


class BitField(Record):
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
WHOLE = SELECTS["DWORD"]


class Unused(Enum):
    """What becomes of the bits of a destination that lie outside its field, by the number in `dst_unused`."""

    PAD = 0
    SEXT = 1  # those above get the field's sign, and those below 0
    PRESERVE = 2


def select_for(field: BitField) -> str | None:
    return next((name for name, one in SELECTS.items() if one[:2] == field[:2]), None)
