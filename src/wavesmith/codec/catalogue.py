"""The opcodes of a target, built from their rows on first use."""

from __future__ import annotations

from functools import cache

from wavesmith.codec.constraints import bus_limit, constraints_for
from wavesmith.codec.image_addresses import ImageAddressSlot
from wavesmith.codec.modifiers import Modifiers, syntax_for
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.operands import CACHE_LIMIT, FixedSlot, ImmediateSlot, Slot, SlotUse, ValueSlot
from wavesmith.codec.register_names import RegisterNames
from wavesmith.isa import traits
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.layouts.schema import Format
from wavesmith.isa.opcodes import Row, Table, table_of, without_suffix
from wavesmith.isa.targets import Target


class Opcodes:
    """The opcodes of one target, by their index in its table."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.layout = layout_of(target.processor)
        self.register_names = RegisterNames(self.layout)
        # Opcodes that have a part in common get the same object for it.
        self._built: dict[int, Opcode] = {}
        self._forms: dict[str, list[Opcode]] = {}
        self._slots = cache(self._make_slots)
        self.slot = cache(self._make_slot)
        self._modifiers = cache(self._make_modifiers)
        self._syntax = cache(syntax_for)

    @property
    def table(self) -> Table:
        return table_of(self.target.processor)

    def at(self, row: int) -> Opcode:
        if (opcode := self._built.get(row)) is None:
            opcode = self._built[row] = self.build(self.table.row(row))
            has_namesake = row > 0 and self.table.lines[row - 1].startswith(f"{opcode.name}\t")
            opcode.is_second_choice = has_namesake and bool(opcode.traits & traits.VALU)
        return opcode

    def forms(self, mnemonic: str) -> list[Opcode]:
        """The encodings that a mnemonic can stand for, the preferred one first."""
        if (known := self._forms.get(mnemonic)) is None:
            name, table = mnemonic.lower(), self.table
            base = without_suffix(name)
            rows, suffix = table.by_name.get(base, []), name[len(base) :]
            known = [self.at(row) for row in rows if not suffix or suffix == _suffix_of(table.format(row))]
            if known and len(self._forms) < 4 * CACHE_LIMIT:
                self._forms[mnemonic] = known
        return known

    def build(self, row: Row) -> Opcode:
        format = self.layout.formats[row.format]
        slots = self._slots(format, row.operands, row.reads, row.writes)
        opcode = Opcode(row, format, slots, self._modifiers(format, _modifiers_of(row), row.defaults), self.target)
        opcode.constraints = constraints_for(opcode, self.target)
        opcode.bus_limit = bus_limit(opcode, self.target)
        opcode.is_entangled = opcode.is_entangled or bool(opcode.constraints)
        return opcode

    def _make_slots(self, format: Format, operands: str, reads: str, writes: str) -> list[Slot]:
        slots, specs, read, written = [], operands.split(), reads.split(), writes.split()
        for spec in specs:
            name = spec.partition("(")[0].partition(".")[0]
            use = SlotUse(name in read, name in written, spec is specs[-1])
            slots.append(self.slot(format, spec, use))
        return slots

    def _make_slot(self, format: Format, spec: str, use: SlotUse) -> Slot:
        optional = spec.endswith("?")
        key, _, inner = spec.rstrip("?)").partition("(")
        if inner.startswith("="):
            name = "vcc_lo" if inner == "=vcc" and self.target.wave == 32 else inner[1:]
            return FixedSlot(key, use, optional, self.register_names.named.get(name))
        if inner.startswith("@"):
            return ImageAddressSlot(key, use, inner[1:].split(","), format, self.register_names)
        if inner.startswith("#"):
            return ImmediateSlot(key, use, optional, format.places[key], self.layout, inner[1:])
        return ValueSlot(key, use, inner.split(","), format, self.target, self.register_names)

    def _make_modifiers(self, format: Format, specs: str, defaults: str) -> Modifiers:
        own = filter(None, (spec.split("~")[-(self.target.wave == 64)] for spec in specs.split()))
        settings = [(self._syntax(self.layout, format, spec.rstrip("!")), spec.endswith("!")) for spec in own]
        return Modifiers(settings, int(defaults or "0", 16))


@cache
def _suffix_of(format: str) -> str:
    is_long, extension = format.startswith("VOP3"), "_" + format.rpartition("_")[2].lower().rstrip("8")
    if extension in ("_dpp", "_sdwa"):
        return "_e64" * is_long + extension
    return "_e64" if is_long else "_e32"


def _modifiers_of(row: Row) -> str:
    """Probing finds one element of op_sel for each bit, but a half that is read and written has two."""
    return row.modifiers.replace("op_sel=01--", "op_sel=0133") if "half,tied" in row.operands else row.modifiers
