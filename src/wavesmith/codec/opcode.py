"""Opcodes, built from their rows on first use."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from wavesmith.codec.constraints import ON_BUS, bus_limit, constraints_for
from wavesmith.codec.image_addresses import ImageAddressSlot
from wavesmith.codec.modifiers import Modifiers, syntax_for
from wavesmith.codec.operands import FixedSlot, ImmediateSlot, Slot, ValueSlot
from wavesmith.codec.register_names import RegisterNames
from wavesmith.isa import operations, registers, traits
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.layouts.schema import Field, Format
from wavesmith.isa.opcodes import Row, Table, table_of, without_suffix
from wavesmith.isa.targets import Target

if TYPE_CHECKING:
    from wavesmith.codec.constraints import Constraint


_HIGH_HALVES = registers.named("vcc_hi") | registers.named("exec_hi")


class Opcode:
    """One encoding of one operation. `name` is the mnemonic as printed, and `base` lacks the encoding's suffix."""

    def __init__(self, row: Row, format: Format, slots: Iterable[Slot], modifiers: Modifiers) -> None:
        self.name = row.mnemonic
        self.base = without_suffix(row.mnemonic)
        self.format = format
        self.slots = tuple(slots)
        self.modifiers = modifiers
        self.traits = traits.parse(row.traits)
        self.operation = operations.parse(row.operation)
        self.reads, self.writes = _implicit(row.reads), _implicit(row.writes)
        self.implicit_scalars = int(bool(self.reads & ON_BUS))
        self.passes = [int(count) for count in row.passes.split()]
        self.size = format.size
        self.positions: dict[str, int] = {}  # of the operands, by name
        self.literal_tests: list[tuple[int, int, int]] = []
        # Of a dual instruction: where the operands of the second half begin. Its `name` joins both with `::`.
        self.second = next((at for at, slot in enumerate(self.slots) if slot.name == "vdst_y"), 0)
        variable = modifiers.mask & ~modifiers.selectors
        for position, slot in enumerate(self.slots):
            self.positions[slot.name] = position
            variable |= slot.own_mask | slot.half_mask
            self.literal_tests += slot.literal_tests
        if "literal" in self.positions:
            self.size += self.slots[self.positions["literal"]].mask.bit_count() // 8
            self.literal_tests = []
        # The bits that the text does not set. Hardware and llvm-mc decode the `ignored` ones with any value.
        self.fixed = (format.match | format.op.put(int(row.op)) | int(row.defaults or "0", 16)) & ~variable
        self.ignored = int(row.ignored or "0", 16)
        self.fixed_mask = (1 << 8 * format.size) - 1 & ~variable & ~self.ignored | format.mask
        self.fixed_bits = self.fixed & self.fixed_mask | format.match
        self.varying = [position for position, slot in enumerate(self.slots) if slot.width_varies]
        self.constraints: tuple[Constraint, ...] = ()
        self.bus_limit = 0  # of scalar sources, where it could have more
        self.is_second_choice = False  # its text may assemble to a shorter encoding

    def size_of(self, bits: int) -> int:
        for mask, wanted, size in self.literal_tests:
            if bits & mask == wanted:
                return self.size + size
        return self.size

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Opcode {self.name}>"


@cache
def _implicit(names: str) -> int:
    """Of the names in a row's reads or writes, those that are registers and not operands."""
    return sum(map(registers.named, names.split()))


def _data_opcode(directive: str, size: int) -> Opcode:
    row = Row(directive, "", "DATA", "0", "", "", "", "", "unknown", "", "", "")
    return Opcode(row, Format("DATA", size, {}, Field(), {}), (), Modifiers([], 0))


DATA_WORD, DATA_BYTE = _data_opcode(".long", 4), _data_opcode(".byte", 1)


class Opcodes:
    """The opcodes of one target, by their index in its table."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.layout = layout_of(target.processor)
        self.register_names = RegisterNames(self.layout)
        # Opcodes that have a part in common get the same object for it.
        self._built: dict[int, Opcode] = {}
        self._slots = cache(self._make_slots)
        self.slot = cache(self._make_slot)
        self._modifiers = cache(self._make_modifiers)
        self._setting = cache(syntax_for)

    @property
    def table(self) -> Table:
        return table_of(self.target.processor)

    def at(self, row: int) -> Opcode:
        if (opcode := self._built.get(row)) is None:
            opcode = self._built[row] = self.build(self.table.row(row))
            has_namesake = row > 0 and self.table.lines[row - 1].startswith(f"{opcode.name}\t")
            opcode.is_second_choice = has_namesake and bool(opcode.traits & traits.VALU)
        return opcode

    def build(self, row: Row) -> Opcode:
        format = self.layout.formats[row.format]
        slots = self._slots(format, row.operands, row.reads, row.writes)
        opcode = Opcode(row, format, slots, self._modifiers(format, row.modifiers, row.defaults))
        if self.target.wave == 32:  # a lane mask is the low half of its pair
            opcode.reads &= ~_HIGH_HALVES
            opcode.writes &= ~_HIGH_HALVES
        opcode.constraints = constraints_for(opcode, self.target)
        opcode.bus_limit = bus_limit(opcode, self.target)
        return opcode

    def _make_slots(self, format: Format, operands: str, reads: str, writes: str) -> list[Slot]:
        slots, specs = [], operands.split()
        for spec in specs:
            name = spec.partition("(")[0].partition(".")[0]
            role = "r" * (name in reads.split()) + "w" * (name in writes.split()) + "l" * (spec is specs[-1])
            slots.append(self.slot(format, spec, role))
        return slots

    def _make_slot(self, format: Format, spec: str, role: str) -> Slot:
        optional = spec.endswith("?")
        key, _, inner = spec.rstrip("?)").partition("(")
        if inner.startswith("="):
            name = "vcc_lo" if inner == "=vcc" and self.target.wave == 32 else inner[1:]
            return FixedSlot(key, role, optional, self.register_names.named.get(name))
        if inner.startswith("@"):
            return ImageAddressSlot(key, role, inner[1:].split(","), format, self.register_names)
        if inner.startswith("#"):
            return ImmediateSlot(key, role, optional, format.places[key], self.layout, inner[1:])
        return ValueSlot(key, role, inner.split(","), format, self.target, self.register_names)

    def _make_modifiers(self, format: Format, specs: str, defaults: str) -> Modifiers:
        settings = [
            (self._setting(self.layout, format, spec.rstrip("!")), spec.endswith("!")) for spec in specs.split()
        ]
        return Modifiers(settings, int(defaults or "0", 16))
