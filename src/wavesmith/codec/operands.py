"""Operands, and the slots of an opcode that turn them into bits and back."""

from __future__ import annotations

from collections.abc import Sequence

from wavesmith.codec.constants import INLINE_CODES, TYPES, WIDE_TYPES
from wavesmith.codec.register_names import ANY_WIDTH, CLASSES, RegisterNames, Registers
from wavesmith.codec.styles import STYLES
from wavesmith.codec.tokens import Call, Value
from wavesmith.errors import StatementError
from wavesmith.expressions import Deferred
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.schema import LITERAL, MODE_SHIFT, SRC2, VECTOR_BASE, WIDE_LITERAL, Format, Layout, Place
from wavesmith.isa.registers import FILE_BASES
from wavesmith.isa.targets import Target

CACHE_LIMIT = 4096
# Operands can share bits: one literal, one choice between VGPRs and AGPRs. So an encoded operand also names the
# bits that it needs clear, this far up. Once all are joined with `|`, a conflict is a bit that is in both halves.
CLEAR_SHIFT = 192
NAMES_HALVES = 1 << MODE_SHIFT + 8  # no part of the instruction: its 16-bit operands all have .l or .h, or none has


def exactly(mask: int, bits: int) -> int:
    return bits | (mask & ~bits) << CLEAR_SHIFT


class UndecodableError(Exception):
    """A field holds a value that has no meaning."""


class Operand:
    """One operand of an instruction. `reads` and `writes` are sets of registers, see `isa.registers`."""

    __slots__ = (
        "fault",
        "half",
        "has_barred_modifier",
        "kind",
        "lossy",
        "name",
        "reads",
        "registers",
        "takes_bus",
        "text",
        "value",
        "width",
        "writes",
    )

    def __init__(self, slot: Slot, text: str, kind: str = "", registers: int = 0, value: int | None = None) -> None:
        self.name = slot.name
        self.text = text
        self.kind = kind  # a key of CLASSES, or empty for an immediate and for `off`
        self.takes_bus = kind not in "vaind" and not slot.name.endswith("dst")
        self.registers = registers
        self.width = registers.bit_count()
        self.reads = registers if slot.is_read else 0
        self.writes = registers if slot.is_written else 0
        self.value = value  # of a constant or an immediate
        self.fault: str | None = None
        self.half = ""  # `.l` or `.h` where it is one half of a VGPR
        self.has_barred_modifier = False
        self.lossy = False  # the text may stand for other bits than these

    @property
    def first_vgpr(self) -> int:
        return (self.registers & -self.registers).bit_length() - 1 - FILE_BASES["v"]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Operand {self.name}: {self.text}>"


class Slot:
    """One operand's part in an opcode. Many opcodes share a slot, and so what it remembers."""

    takes_calls: bool = False
    takes_words: bool = False
    half_mask: int = 0
    width_varies: bool = False
    is_bare: bool = False  # the format has sext, abs and neg for it, and the opcode allows none
    may_be_scalar: bool = False
    literal_tests: tuple[tuple[int, int, int], ...] = ()  # a mask, the bits under it that ask for a literal, its size
    port: int = -1  # its field of the mode, whether or not the target has one
    mode_mask: int = 0  # the bits of the mode that it depends on

    def __init__(self, key: str, mask: int, role: str, optional: bool) -> None:
        self.name = key.partition(".")[0]
        self.mask = mask  # all the bits that `decode` looks at
        self.own_mask = mask  # those that this operand sets
        self.is_read, self.is_written, self.is_last = "r" in role, "w" in role, "l" in role
        self.optional = optional
        self.known: dict[int, Operand] = {}  # by the bits under `mask`
        self.by_word: dict[str, int] = {}  # the parser's memory of `encode`

    def decode(self, bits: int) -> Operand:
        raise NotImplementedError

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        raise NotImplementedError

    def misfit(self, token: Value, bits: int) -> str | None:
        """Where `width_varies`: why the token does not go with the rest of the instruction."""
        found, wanted = token.value.width if isinstance(token.value, Registers) else 0, self.decode(bits).width
        fits = found == wanted or isinstance(token.value, int | float)
        return None if fits else wrong_width(wanted, found) + ", given the rest of the line"

    def remember(self, bits: int, operand: Operand) -> Operand:
        if len(self.known) > CACHE_LIMIT:
            self.known.clear()
        self.known[bits & self.mask] = operand
        return operand


class FixedSlot(Slot):
    """An operand that is written but not encoded, such as the `vcc` of a one-word compare."""

    def __init__(self, key: str, role: str, optional: bool, registers: Registers | None) -> None:
        super().__init__(key, 0, role, optional)
        self._registers, self.may_be_scalar = registers, not key.endswith("dst")
        self.known[0] = (
            Operand(self, registers.text, registers.kind, registers.mask) if registers else Operand(self, "off")
        )

    def decode(self, bits: int) -> Operand:
        return self.known[0]

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        if tokens[0] != Value(tokens[0].position, self._registers):
            raise StatementError(f"expected {self.known[0].text}")
        return 0


class ImmediateSlot(Slot):
    def __init__(self, key: str, role: str, optional: bool, place: Place, layout: Layout, style: str) -> None:
        super().__init__(key, place.field.mask, role, optional)
        self._field = place.field
        self._style = STYLES[style](layout, place.field.width)
        self.takes_calls, self.takes_words = bool(self._style.calls), bool(self._style.words)
        self.may_be_scalar = self.name.startswith("literal")
        self.is_branch = style == "branch"

    def decode(self, bits: int) -> Operand:
        value = self._field.get(bits)
        operand = Operand(self, self._style.show(value), "l" * self.may_be_scalar, self._style.registers(value), value)
        operand.lossy = self._style.lossy
        return self.remember(bits, operand)

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        return exactly(self.mask, self._field.put(self._style.encode(tokens)))


class ValueSlot(Slot):
    """Registers or a constant. The spec is classes, width, and then any of a type and the flags below."""

    def __init__(
        self, key: str, role: str, spec: list[str], format: Format, target: Target, names: RegisterNames
    ) -> None:
        classes, width, *flags = spec
        place = self._place = format.places[key]
        self._names, self._classes = names, classes
        self._literals = {LITERAL: format.places["literal"].field, WIDE_LITERAL: format.places["literal.wide"].field}
        self._type = (WIDE_TYPES if "L" in classes else TYPES)[next((flag for flag in flags if flag in TYPES), "b32")]
        self._neg, self._abs, self._sext = (getattr(place, name) * (name in flags) for name in ("neg", "abs", "sext"))
        # Bits of source modifiers that the opcode does not allow, though the format has them.
        self.is_bare = "bare" in flags
        self._barred = (place.neg | place.abs | place.sext) & ~(self._neg | self._abs | self._sext) * self.is_bare
        self._modifier_mask = self._neg | self._abs | self._sext | self._barred
        self._accumulator = place.accumulator * ("v" in classes and "a" in classes)
        self._vector_file = "a" if "a" in classes and "v" not in classes else "v"
        self._aligns = target.has(Feature.ALIGNED_VECTOR_TUPLES) and "odd" not in flags
        self._aligns_singles = "even" in flags
        width, _, rule = width.partition("/")
        self._widths = [int(one) for one in width.split("~")[-(target.wave == 64)].split("|")]
        self._half = place.half * ("half" in flags)
        self._parity = place.parity
        self.may_be_scalar = bool(set(classes) - set("vain")) and not key.partition(".")[0].endswith("dst")
        self.port = SRC2 if "addend" in flags else -1 if place.bank is None else place.bank
        has_banks = target.has(Feature.VGPR_BANKS) and self.port >= 0
        # A long instruction reads its tied operand as src2, so that field must name the same bank.
        self._bank_unit = (1 << 2 * self.port | ("tied" in flags) << 2 * SRC2) if has_banks else 0
        self.mode_mask = 3 * self._bank_unit
        self._vgprs = 1024 if has_banks else 256
        self._rule = next((one for one in place.rules if one.name == rule), None)
        own = place.field.mask | self._accumulator | place.scalar | place.present | self._neg | self._abs | self._sext
        others = self._half | self._parity | self.mode_mask << MODE_SHIFT | (self._rule.mask if self._rule else 0)
        super().__init__(key, own | self._barred | others, role, optional=False)
        self.own_mask = own | self._barred
        self.width_varies = self._rule is not None
        self.half_mask = self._half
        sizes = {"l": (LITERAL, 4), "L": (WIDE_LITERAL, 8)}
        self.literal_tests = tuple(
            (place.field.mask, place.field.put(code), size) for kind, (code, size) in sizes.items() if kind in classes
        )

    def decode(self, bits: int) -> Operand:
        place = self._place
        field = place.field.get(bits)
        width = self._rule.count(bits, self._widths[0]) if self._rule else self._widths[0]
        code = (field << place.shift) + (0 if bits & place.scalar else place.base)
        if not width or field == place.absent_code or place.present & ~bits:
            implied = self._names.named.get(place.implied)
            operand = Operand(self, implied.text, implied.kind, implied.mask) if implied else Operand(self, "off")
            operand.lossy = field not in (0, place.absent_code)
        elif (code == LITERAL and "l" in self._classes) or (code == WIDE_LITERAL and "L" in self._classes):
            literal = self._literals[code].get(bits)
            operand = Operand(self, self._type.show_literal(literal, code), "l", value=literal)
            operand.lossy = literal >> self._type.bits != 0 or self._has_idle_bits(bits)
            return self._modified(operand, bits)  # not remembered, since the literal lies outside `mask`
        elif code in INLINE_CODES:
            operand = Operand(self, self._type.show_inline(code), "i", value=self._type.inline_value(code))
            operand.lossy = operand.text.startswith("0x") or self._has_idle_bits(bits)
        else:
            operand = self._decode_registers(code, width, bits)
        if operand.kind and operand.kind not in self._classes and field != place.absent_code:
            operand.fault = self._wrong_class(operand.kind)
        return self.remember(bits, self._modified(operand, bits))

    def _decode_registers(self, code: int, width: int, bits: int) -> Operand:
        if code >= VECTOR_BASE:
            return self._decode_vector(code - VECTOR_BASE, width, bits)
        if (found := self._names.scalar(code, width)) is None:
            raise UndecodableError
        operand = Operand(self, found.text, found.kind, found.mask)
        operand.fault = self._misplaced(found)
        is_implied = self._place.present != 0 and found == self._names.named.get(self._place.implied)
        operand.lossy = is_implied or self._has_idle_bits(bits)
        return operand

    def _has_idle_bits(self, bits: int) -> bool:
        """Of an operand that is no vector register, whose text cannot show them."""
        return bool(bits & (self._accumulator | self._half & ~self._place.field.mask))

    def _decode_vector(self, number: int, width: int, bits: int) -> Operand:
        file, place = "a" if bits & self._accumulator else self._vector_file, self._place
        number &= 127 if self._half & place.field.mask else 255
        number |= bool(place.shift and self._parity & ~bits)
        bank = bits >> MODE_SHIFT + 2 * self.port & 3 if self.mode_mask else 0
        written = self._names.numbered(file, number, width)
        real = self._names.numbered(file, number + 256 * bank, width) if bank else written
        if written is None:
            raise UndecodableError
        half = (".h" if bits & self._half else ".l") if self._half else ""
        text = written.text + half + (f" /*{real.text}{half}*/" if bank and real else "")
        operand = Operand(self, text, file, (real or written).mask)
        operand.half, operand.fault = half, self._misplaced(real) if real else "register index is out of range"
        return operand

    def _modified(self, operand: Operand, bits: int) -> Operand:
        if not bits & self._modifier_mask:
            return operand
        if bits & self._abs:
            operand.text = f"|{operand.text}|"
        if bits & self._neg:
            is_bare_number = operand.value is not None and not bits & self._abs
            operand.text = f"neg({operand.text})" if is_bare_number else f"-{operand.text}"
        if bits & self._sext:
            operand.text = f"sext({operand.text})"
        if bits & self._barred:
            operand.has_barred_modifier = True
            operand.fault = "it has the bit of a source modifier set, and this instruction takes no sext, abs or neg"
        return operand

    def _wrong_class(self, kind: str) -> str:
        if kind == "l" and "i" in self._classes:
            return "literal operands are not supported here"
        wanted = [CLASSES[one] for one in "vasi" if one in self._classes] or [CLASSES[one] for one in self._classes]
        return f"invalid operand: expected {' or '.join(wanted)}, not {CLASSES[kind]}"

    def _misplaced(self, found: Registers) -> str | None:
        if found.kind in "va":
            if found.code + found.width > self._vgprs:
                return "register index is out of range"
            if found.code & 1 and (self._aligns_singles or (self._aligns and found.width > 1)):
                return f"invalid register alignment: {found.text} must start at an even register"
        elif found.kind == "s" and found.code % found.alignment:
            return f"invalid register alignment: {found.text} must start at a multiple of {found.alignment}"
        return None

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        token = tokens[0]
        if isinstance(token, Call):
            raise StatementError("expected a register or a number")
        value = token.value
        if value is None and token.members:
            raise StatementError("the registers in a list must be single, of one kind, and consecutive")
        if value is None:
            return self._encode_off()
        if isinstance(value, Registers):
            if token.literal:
                raise StatementError("lit() takes a number")
            return self._encode_registers(value) | self._modifier_bits(token)
        # A one-word instruction has no bits for neg and abs, but a constant's sign can be changed beforehand.
        folds = self._type.is_float and bool(self.literal_tests) and not self._neg and not token.sext
        if isinstance(value, Deferred):
            (code, literal), folds = (
                (WIDE_LITERAL if "L" in self._classes and token.literal != 32 else LITERAL, 0),
                False,
            )
        else:
            code, literal = self._type.encode(
                value, forced=token.literal, neg=folds and token.neg, abs=folds and token.abs
            )
        if (kind := {LITERAL: "l", WIDE_LITERAL: "L"}.get(code, "i")) not in self._classes:
            raise StatementError(self._wrong_class(kind))
        bits = self._place.field.put(code) | self._place.scalar | (0 if folds else self._modifier_bits(token))
        if kind == "i":
            return bits
        field = self._literals[WIDE_LITERAL]
        return bits | exactly(field.mask, field.put(literal))

    def _encode_off(self) -> int:
        place = self._place
        if place.absent_code is not None:
            return place.field.put(place.absent_code)
        if self._rule or (place.present and place.implied == "off"):
            return 0
        raise StatementError("this operand cannot be off")

    def _encode_registers(self, found: Registers) -> int:
        place = self._place
        if found.text == place.implied:
            return 0
        if found.kind not in self._classes or found.code == place.absent_code:
            raise StatementError(self._wrong_class(found.kind))
        if found.width not in self._widths and not self._rule and found.kind not in ANY_WIDTH:
            raise StatementError(wrong_width(self._widths[0], found.width))
        if fault := self._misplaced(found):
            raise StatementError(fault)
        if found.half and not (self._half and found.kind == "v"):
            raise StatementError("invalid operand: this one is no half of a register")
        if found.kind in "va":
            return self._encode_vector(found) | place.present
        return place.field.put(found.code >> place.shift) | place.scalar | place.present

    def _encode_vector(self, found: Registers) -> int:
        place, (bank, number) = self._place, divmod(found.code, 256)
        if self._half & place.field.mask and number > 127:
            raise StatementError("invalid operand: in this encoding a 16-bit operand lies in v0 to v127")
        bits = place.field.put(VECTOR_BASE + number - place.base >> place.shift)
        if self._accumulator:
            bits |= exactly(self._accumulator, self._accumulator * (found.kind == "a"))
        if self._half:
            bits |= exactly(self._half, self._half * (found.half == ".h")) if found.half else 0
            bits |= exactly(NAMES_HALVES, NAMES_HALVES * bool(found.half))
        if self._parity:
            bits |= exactly(self._parity, self._parity * (number & 1 ^ place.shift))
        if self.mode_mask:
            bits |= exactly(self.mode_mask << MODE_SHIFT, bank * self._bank_unit << MODE_SHIFT)
        return bits

    def _modifier_bits(self, token: Value) -> int:
        bits = 0
        if token.neg or token.abs or token.sext:
            for name, one in (("neg", self._neg), ("abs", self._abs), ("sext", self._sext)):
                if getattr(token, name):
                    if not one:
                        raise StatementError(f"this operand takes no {name}")
                    bits |= one
        return bits


def wrong_width(wanted: int, found: int) -> str:
    expected = {0: "off", 1: "one register"}.get(wanted, f"{wanted} registers")
    return f"invalid operand: expected {expected}, not {found or 'off'}"
