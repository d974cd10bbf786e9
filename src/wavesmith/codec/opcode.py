"""One encoding of one operation, with the slots of its operands."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import Final

from wavesmith.codec.modifiers import Modifiers
from wavesmith.codec.operands import Operand, Slot
from wavesmith.isa import operations, registers, traits
from wavesmith.isa.layouts.schema import WORD, Field, Format
from wavesmith.isa.opcodes import Row, without_suffix
from wavesmith.isa.targets import Target

# Says why an instruction with these bits and operands is illegal, if it is.
Constraint = Callable[[int, tuple[Operand, ...]], str | None]
ON_BUS: Final = registers.VCC | registers.M0
_HIGH_HALVES: Final = registers.named("vcc_hi") | registers.named("exec_hi")


class Opcode:
    """`name` is the mnemonic as printed, and `base` lacks the encoding's suffix."""

    def __init__(
        self, row: Row, format: Format, slots: Iterable[Slot], modifiers: Modifiers, target: Target | None
    ) -> None:
        self.name: Final = row.mnemonic
        self.target = target  # None for data
        self.base = without_suffix(row.mnemonic)
        self.format = format
        self.slots = tuple(slots)
        self.modifiers = modifiers
        self.traits = traits.parse(row.traits)
        self._operation_text = row.operation
        self._operation: operations.Operation | operations.Gap | None = None
        lacked = _HIGH_HALVES if target is not None and target.wave == 32 else 0  # a lane mask is then one register
        self.reads: Final = _implicit(row.reads, lacked)
        self.writes: Final = _implicit(row.writes, lacked)
        self.touches: Final = self.reads | self.writes
        self.uses_scalars: Final = self.touches & ~registers.EXEC != 0
        self.implicit_scalars = int(bool(self.reads & ON_BUS))
        self.passes = [int(one) for one in row.passes.split()]
        self.size = format.size
        self.positions: dict[str, int] = {}  # of the operands, by name
        self.literal_tests: list[tuple[int, int, int]] = []
        self.varying: list[int] = []  # the positions of the operands whose width other fields decide
        own = halves = read = 0
        for position, slot in enumerate(self.slots):
            self.positions[slot.name] = position
            own |= slot.own_mask
            halves |= slot.half_mask
            read |= slot.mask
            self.literal_tests += slot.literal_tests
            if slot.width_varies:
                self.varying.append(position)
        variable = modifiers.mask & ~modifiers.selectors | own | halves
        # Its operands and modifiers may each be legal, and not so together.
        self.is_entangled = bool(self.varying or modifiers.mask & own)
        # Of a dual instruction: where the operands of the second half begin. Its `name` joins both with `::`.
        self.second = self.positions.get("vdst_y", 0)
        if "literal" in self.positions:
            self.size += self.slots[self.positions["literal"]].mask.bit_count() // 8
            self.literal_tests = []
        # The bits that the text does not set. Hardware and llvm-mc decode the `ignored` ones with any value.
        self.fixed = (format.match | format.op.put(int(row.op)) | int(row.defaults or "0", 16)) & ~variable
        self.ignored = int(row.ignored or "0", 16)
        self.idle = self.ignored & ~read & ~modifiers.mask  # those of them that change nothing in the text
        self.fixed_mask = (1 << 8 * format.size) - 1 & ~variable & ~self.ignored | format.mask
        self.fixed_bits = self.fixed & self.fixed_mask | format.match
        # The two again, for the first word and for the others.
        self.fixed_low = self.fixed_mask & WORD, self.fixed_bits & WORD
        self.fixed_high = self.fixed_mask >> 32, self.fixed_bits >> 32
        # Whether its text is its name, a blank, and the operands with commas between them.
        self.is_regular = bool(self.slots) and not self.second and not self.traits & (traits.EXPORT | traits.SPACED)
        self.constraints: tuple[Constraint, ...] = ()
        self.bus_limit = 0  # of scalar sources, where it could have more
        self.is_second_choice = False  # its text may assemble to a shorter encoding

    @property
    def operation(self) -> operations.Operation | operations.Gap:
        if self._operation is None:
            self._operation = operations.parse(self._operation_text)
        return self._operation

    def size_of(self, bits: int) -> int:
        for mask, wanted, size in self.literal_tests:
            if bits & mask == wanted:
                return self.size + size
        return self.size

    def field(self, bits: int, name: str) -> int:
        """The value of a modifier in an instruction's bits, or 0 where the opcode lacks it."""
        modifier = self.format.modifiers.get(name)
        mask = None if modifier is None else self.modifiers.masks.get(modifier.keyword)
        return 0 if modifier is None or mask is None else modifier.field.get(bits & mask)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Opcode {self.name}>"


@cache
def _implicit(names: str, lacked: int) -> int:
    """Of the names in a row's reads or writes, those that are registers and not operands."""
    return sum(map(registers.named, names.split())) & ~lacked


def _data_opcode(directive: str, size: int) -> Opcode:
    row = Row(directive, "", "DATA", "0", "", "", "", "", "unknown", "", "", "")
    return Opcode(row, Format("DATA", size, {}, Field(), {}), (), Modifiers([], 0), None)


DATA_WORD, DATA_BYTE = _data_opcode(".long", 4), _data_opcode(".byte", 1)
