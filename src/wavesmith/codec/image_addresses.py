"""The address of an image instruction from gfx10 on. Its length follows from the opcode, `dim` and `a16`."""

from __future__ import annotations

from collections.abc import Sequence

from wavesmith.codec.operands import Operand, Slot, SlotUse, UndecodableError
from wavesmith.codec.register_names import RegisterNames, Registers
from wavesmith.codec.tokens import Call, Value
from wavesmith.errors import StatementError
from wavesmith.isa.layouts.schema import Format
from wavesmith.isa.operand_kinds import OperandKind

_COORDINATES, _GRADIENTS = (1, 2, 3, 3, 2, 3, 3, 4), (2, 4, 6, 4, 2, 4, 4, 4)  # by `dim`
_LONGEST_ODD_TUPLE = 12  # the next has 16 registers


class ImageAddressSlot(Slot):
    """The spec lists the parts: `extra` words, `coordinates`, `level`, `gradients` or `gradients16`.

    Ray tracing has fixed widths in their place, as in `1+1+3+3+3`, with those under `a16` after them.
    """

    width_varies = True

    def __init__(self, key: str, use: SlotUse, parts: list[str], format: Format, names: RegisterNames) -> None:
        place = format.places[key]
        self._fields, self._parts, self._names = (place.field, *place.more), parts, names
        self._dimension, self._a16 = format.modifiers["dim"].field, format.modifiers["a16"].field
        self._has_only_singles = "LIST" in format.name  # else the last member takes all that are left
        self._is_optional_list = format.name.endswith("NSA") or self._has_only_singles
        own = sum(field.mask for field in self._fields)
        super().__init__(key, own | self._dimension.mask | self._a16.mask, use, optional=False)
        self.own_mask = own

    def _widths(self, bits: int) -> list[int]:
        parts, a16, dimension = self._parts, self._a16.get(bits), self._dimension.get(bits)
        if "+" in parts[0]:
            widths = [int(width) for width in parts[-a16].split("+")]
        else:
            components = _COORDINATES[dimension] * ("coordinates" in parts) + ("level" in parts)
            gradients = _GRADIENTS[dimension] * ("gradients" in parts)
            gradients += (_GRADIENTS[dimension] // 2 + 1 & ~1) * ("gradients16" in parts)
            widths = [1] * (parts.count("extra") + (components + a16 >> a16) + gradients)
        if self._has_only_singles:
            return [1] * sum(widths)
        last = len(self._fields) - 1
        rest = sum(widths[last:])
        return widths[:last] + [16 if rest > _LONGEST_ODD_TUPLE else rest] * bool(rest)

    def decode(self, bits: int) -> Operand:
        widths = self._widths(bits)
        pairs = zip(self._fields, widths, strict=False)
        tuples = [self._names.numbered("v", field.get(bits), width) for field, width in pairs]
        members = [one for one in tuples if one and one.code + one.width <= 256]
        if len(members) < len(widths):
            raise UndecodableError
        mask, texts = 0, ", ".join(one.text for one in members)
        for one in members:
            mask |= one.mask
        operand = Operand(self, f"[{texts}]" if len(members) > 1 else texts, OperandKind.VGPR, mask)
        operand.lossy = True
        return self.remember(bits, operand)

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        token = tokens[0]
        members = _members(token)
        if (
            isinstance(token, Call)
            or not members
            or any(one.kind is not OperandKind.VGPR for one in members)
            or token.neg
            or token.abs
            or token.sext
        ):
            raise StatementError("invalid operand: expected VGPRs")
        if len(members) > len(self._fields) or (self._is_optional_list and len(members) == 1):
            raise StatementError(f"invalid operand: expected at most {len(self._fields)} tuples of VGPRs")
        if any(one.code + one.width > 256 for one in members):
            raise StatementError("register index is out of range")
        return sum(field.put(one.code) for field, one in zip(self._fields, members, strict=False))

    def misfit(self, token: Value, bits: int) -> str | None:
        found, wanted = [one.width for one in _members(token)], self._widths(bits)
        # Older assemblers had no tuples of five to seven registers.
        fits = found == wanted or (found == [8] and len(wanted) == 1 and 5 <= wanted[0] <= 7)
        return None if fits else f"the image address must have {sum(wanted)} registers, given dim and a16"


def _members(token: Value | Call) -> Sequence[Registers]:
    if isinstance(token, Call):
        return ()
    return token.members or ([token.value] if isinstance(token.value, Registers) else ())
