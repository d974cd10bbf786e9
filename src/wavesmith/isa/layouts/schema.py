"""The terms in which a layout is written. One description of a field serves encoding and decoding.

A layout says where things can be. Which of them an opcode has is in its row of the opcode table.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Final

from wavesmith.isa.operand_kinds import OperandKind

WORD: Final = 0xFFFFFFFF
# Operand codes are the same wherever an operand sits: scalars and constants lie below VECTOR_BASE.
VECTOR_BASE: Final = 256
LITERAL: Final = 255
WIDE_LITERAL: Final = 254
# The fields of the mode that s_set_vgpr_msb sets, of two bits each. They hold the high bits of VGPR numbers.
SRC0, SRC1, SRC2, DST = range(4)
MODE_SHIFT: Final = 160  # the mode is kept with an instruction's bits, above the longest instruction


def bit(position: int) -> int:
    return 1 << position


class Field:
    """Ranges of bits (lowest, highest) that hold one number, its low part first. A word is 32 bits further on."""

    __slots__ = ("_is_whole", "_low", "_ones", "mask", "pieces", "width")

    def __init__(self, *ends: int) -> None:
        self.pieces = [(low, high - low + 1) for low, high in zip(ends[::2], ends[1::2], strict=True)]
        self.width = sum(width for _, width in self.pieces)
        self._is_whole, self._low, self._ones = len(ends) == 2, min(ends, default=0), (1 << self.width) - 1
        self.mask = self.put(-1)

    def get(self, bits: int) -> int:
        if self._is_whole:
            return bits >> self._low & self._ones
        value = done = 0
        for low, width in self.pieces:
            value |= (bits >> low & (1 << width) - 1) << done
            done += width
        return value

    def put(self, value: int) -> int:
        if self._is_whole:
            return (value & self._ones) << self._low
        bits = 0
        for low, width in self.pieces:
            bits |= (value & (1 << width) - 1) << low
            value >>= width
        return bits


class WidthRule:
    """How other fields decide the number of registers in an operand. No registers at all are written `off`."""

    def __init__(self, name: str, mask: int, count: Callable[[int, int], int]) -> None:
        self.name = name
        self.mask = mask  # the bits that it looks at
        self.count = count  # from the instruction's bits and the width in the opcode's row


class Place:
    """Where an operand sits. The integers after `shift` are masks of single bits, or 0 where there is none."""

    def __init__(
        self,
        field: Field,
        base: int = 0,
        shift: int = 0,
        *,
        accumulator: int = 0,
        scalar: int = 0,
        present: int = 0,
        neg: int = 0,
        abs: int = 0,
        sext: int = 0,
        absent_code: int | None = None,
        implied: str = "off",
        rules: tuple[WidthRule, ...] = (),
        half: int = 0,
        parity: int = 0,
        bank: int | None = None,
        more: tuple[Field, ...] = (),
    ) -> None:
        self.field = field
        self.base = base  # the operand's code is base + (field << shift)
        self.shift = shift
        self.accumulator = accumulator  # makes a VGPR an AGPR
        self.scalar = scalar  # takes the base away
        self.present = present  # where it is clear, the operand is `implied`
        self.neg = neg
        self.abs = abs
        self.sext = sext
        self.absent_code = absent_code  # stands for `off`
        self.implied = implied
        self.rules = rules
        self.half = half  # picks the high half of a VGPR, for a 16-bit operand
        self.parity = parity  # the low bit of this operand's number or, with `shift`, the opposite of it
        self.bank = bank  # its field of the mode
        self.more = more  # the later members of an image address


class Modifier:
    """A word after the operands. The codec has a class for each `style`."""

    def __init__(
        self,
        keyword: str,
        style: str,
        field: Field,
        *,
        names: Mapping[int, str] | None = None,
        also: Mapping[str, int] | None = None,
        always: bool = False,
        group: str = "",
    ) -> None:
        self.keyword = keyword
        self.style = style
        self.field = field
        self.names = names or {}  # how values are written
        self.also = also or {}  # other spellings that are accepted
        self.always = always  # printed even where it has its default value
        self.in_context: tuple[int, Mapping[int, str]] = 0, {}  # other names, for where all these bits are set
        self.group = group or keyword  # modifiers come in their format's order, but within a group in any


def flag(keyword: str, position: int, group: str = "") -> Modifier:
    field = Field(position, position)
    return Modifier(keyword, "choice", field, names={1: keyword}, also={f"no{keyword}": 0}, group=group)


class Format:
    """A family of instructions that share their fields. A key such as `sdst.carry` is a second place for `sdst`."""

    def __init__(
        self,
        name: str,
        size: int,
        marks: Mapping[Field, int],
        op: Field,
        places: Mapping[str, Place],
        modifiers: Mapping[str, Modifier] | None = None,
    ) -> None:
        self.name = name
        self.size = size  # in bytes, without a literal
        self.marks = marks
        self.mask = sum(field.mask for field in marks)
        self.match = sum(field.put(value) for field, value in marks.items())
        self.op = op
        literals = {
            "literal": Place(Field(8 * size, 8 * size + 31)),
            "literal.wide": Place(Field(8 * size, 8 * size + 63)),
        }
        self.places = {**places, **literals}
        self.modifiers = modifiers or {}  # in the order in which they are printed


class Layout:
    def __init__(
        self,
        formats: tuple[Format, ...],
        sgprs: int,
        registers: Mapping[str, tuple[int, OperandKind]],
        counters: Mapping[str, Field],
        waits: Mapping[str, Mapping[str, Field]],
        hardware_registers: Mapping[int, str],
        messages: Mapping[int, str],
        message_operations: Mapping[int, Mapping[int, str]] | None = None,
        exports: Mapping[int, str] | None = None,
        older_hardware_registers: Mapping[str, int] | None = None,
    ) -> None:
        self.exports = exports or {}  # the names of an export's targets
        self.formats = {format.name: format for format in formats}  # where two match, the first one counts
        self.sgprs = sgprs
        self.registers = registers  # code and kind of those with a name; `x_lo` and `x_hi` make the pair `x`
        self.register_aliases = {name[4:]: name for name in registers if name.startswith("src_")}
        self.counters = counters  # the fields of s_waitcnt
        # By mnemonic, the counters that an instruction waits for. For each counter, the plainest comes first.
        self.waits = waits
        self.hardware_registers = {code: f"HW_REG_{name}" for code, name in hardware_registers.items()}
        # Names that are still taken, and never printed.
        self.older_hardware_registers = {
            f"HW_REG_{name}": code for name, code in (older_hardware_registers or {}).items()
        }
        self.messages = {code: f"MSG_{name}" for code, name in messages.items()}
        self.message_operations = message_operations or {}  # where there are none, a message has all eight bits
