"""Operands, and the slots of an opcode that turn them into bits and back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Final, NamedTuple

from wavesmith.codec.constants import INLINE_CODES, TYPES, WIDE_TYPES
from wavesmith.codec.register_names import ANY_WIDTH, KIND_NAMES, RegisterNames, Registers
from wavesmith.codec.styles import STYLES
from wavesmith.codec.tokens import Call, Value
from wavesmith.deferred import Deferred
from wavesmith.errors import StatementError
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.schema import (
    LITERAL,
    MODE_SHIFT,
    SRC2,
    VECTOR_BASE,
    WIDE_LITERAL,
    WORD,
    Format,
    Layout,
    Place,
)
from wavesmith.isa.operand_kinds import VECTOR_KINDS, Half, OperandKind
from wavesmith.isa.registers import FILE_BASES, lowest
from wavesmith.isa.targets import Target

CACHE_LIMIT: Final = 4096
# Operands can share bits: one literal, one choice between VGPRs and AGPRs. So an encoded operand also names the
# bits that it needs clear, this far up. Once all are joined with `|`, a conflict is a bit that is in both halves.
CLEAR_SHIFT: Final = 192
NAMES_HALVES: Final = 1 << MODE_SHIFT + 8  # in no instruction: its 16-bit operands all have .l or .h, or none has
_OFF_BUS: Final = VECTOR_KINDS | {OperandKind.NONE, OperandKind.INLINE, OperandKind.NULL, OperandKind.LDS_DIRECT}
_NEVER_SCALAR = VECTOR_KINDS | {OperandKind.INLINE, OperandKind.NULL}
_NUMBERED_KINDS: Final = VECTOR_KINDS | {OperandKind.SGPR}
_USUAL_KINDS = (OperandKind.VGPR, OperandKind.AGPR, OperandKind.SGPR, OperandKind.INLINE)
# A member is slow to look up.
_LITERAL: Final = OperandKind.LITERAL
_AGPR: Final = OperandKind.AGPR
_SGPR: Final = OperandKind.SGPR
_LITERAL_KINDS = {LITERAL: OperandKind.LITERAL, WIDE_LITERAL: OperandKind.WIDE_LITERAL}  # by operand code


def exactly(mask: int, bits: int) -> int:
    return bits | (mask & ~bits) << CLEAR_SHIFT


class Gather:
    """Moves the bits under a mask together: to a small integer, and one that a dict tells from others at once."""

    def __init__(self, mask: int) -> None:
        self._low_mask, self._high_mask = mask & WORD, mask >> 32
        self._low_shift, self._high_shift = max(lowest(self._low_mask), 0), max(lowest(self._high_mask), 0)
        self._low_width = (self._low_mask >> self._low_shift).bit_length()

    def key(self, low: int, high: int) -> int:
        upper = (high & self._high_mask) >> self._high_shift
        return (low & self._low_mask) >> self._low_shift | upper << self._low_width


class UndecodableError(Exception):
    """A field holds a value that has no meaning."""


class Operand:
    """One operand of an instruction. `reads` and `writes` are sets of registers, see `isa.registers`."""

    __slots__ = (
        "fault",
        "half",
        "has_barred_modifier",
        "is_scalar",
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

    def __init__(
        self, slot: Slot, text: str, kind: OperandKind = OperandKind.NONE, registers: int = 0, value: int | None = None
    ) -> None:
        self.name: Final = slot.name
        self.text: Final = text
        self.kind: Final = kind
        self.takes_bus = kind not in _OFF_BUS and not slot.name.endswith("dst")
        self.registers: Final = registers
        self.width = registers.bit_count()
        self.is_scalar: Final = registers != 0 and kind not in VECTOR_KINDS  # it names registers, and not vector ones
        self.reads: Final = registers if slot.is_read else 0
        self.writes: Final = registers if slot.is_written else 0
        self.value: Final = value  # of a constant or an immediate
        self.fault: str | None = None
        self.half: Half | None = None
        self.has_barred_modifier = False
        self.lossy = False  # the text may stand for other bits than these

    @property
    def first_vgpr(self) -> int:
        return (self.registers & -self.registers).bit_length() - 1 - FILE_BASES["v"]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Operand {self.name}: {self.text}>"


class Word:
    """What the text of an operand comes to in one slot."""

    __slots__ = ("bits", "is_doubtful", "registers", "takes_bus")

    def __init__(self, bits: int, registers: int = 0, takes_bus: bool = False, is_doubtful: bool = False) -> None:
        self.bits, self.registers, self.takes_bus = bits, registers, takes_bus
        self.is_doubtful = is_doubtful  # only the whole instruction tells what it names, and whether that is legal


class SlotUse(NamedTuple):
    """What an opcode does with an operand, and whether another follows it."""

    is_read: bool = False
    is_written: bool = False
    is_last: bool = False


class Slot:
    """One operand's part in an opcode. Many opcodes share a slot, and so what it remembers."""

    takes_calls: bool = False
    takes_words: bool = False
    width: int = 0  # in registers, unless that varies
    half_mask: int = 0
    width_varies: bool = False
    is_bare: bool = False  # the format has sext, abs and neg for it, and the opcode allows none
    may_be_scalar: bool = False
    literal_tests: tuple[tuple[int, int, int], ...] = ()  # a mask, the bits under it that ask for a literal, its size
    port: int = -1  # its field of the mode, whether or not the target has one
    mode_mask: int = 0  # the bits of the mode that it depends on

    def __init__(self, key: str, mask: int, use: SlotUse, optional: bool) -> None:
        self.name = key.partition(".")[0]
        self.mask = mask  # all the bits that `decode` looks at
        self._gather = Gather(mask)
        self.own_mask = mask  # those that this operand sets
        self.is_read, self.is_written, self.is_last = use.is_read, use.is_written, use.is_last
        self.optional = optional
        self.known: dict[int, Operand] = {}
        self.by_word: dict[str, Word] = {}  # the parser's memory of `word_for`

    def operand_in(self, low: int, high: int) -> Operand:
        """As `decode`, and remembered. It gets the bits as `Instruction.low` and `high`."""
        operand = self.known.get(self._gather.key(low, high))
        return self.decode(low | high << 32) if operand is None else operand

    def decode(self, bits: int) -> Operand:
        raise NotImplementedError

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        raise NotImplementedError

    def word_for(self, token: Value | Call) -> Word:
        bits = self.encode([token])
        try:
            operand = self.operand_in(bits & WORD, (bits & NAMES_HALVES - 1) >> 32)
        except UndecodableError:
            return Word(bits, is_doubtful=True)
        return Word(bits, operand.reads | operand.writes, operand.takes_bus, operand.fault is not None)

    def misfit(self, token: Value, bits: int) -> str | None:
        """Where `width_varies`: why the token does not go with the rest of the instruction."""
        found, wanted = token.value.width if isinstance(token.value, Registers) else 0, self.decode(bits).width
        fits = found == wanted or isinstance(token.value, int | float)
        return None if fits else wrong_width(wanted, found) + ", given the rest of the line"

    def source_modifiers(self, bits: int) -> tuple[bool, bool, bool]:
        """Whether it has sext, abs and neg."""
        return False, False, False

    def remember(self, bits: int, operand: Operand) -> Operand:
        if len(self.known) > CACHE_LIMIT:
            self.known.clear()
        self.known[self._gather.key(bits & WORD, bits >> 32)] = operand
        return operand


class FixedSlot(Slot):
    """An operand that is written but not encoded, such as the `vcc` of a one-word compare."""

    def __init__(self, key: str, use: SlotUse, optional: bool, registers: Registers | None) -> None:
        super().__init__(key, 0, use, optional)
        self._registers, self.may_be_scalar = registers, not key.endswith("dst")
        self.known[0] = (
            Operand(self, registers.text, registers.kind, registers.mask) if registers else Operand(self, "off")
        )

    def decode(self, bits: int) -> Operand:
        return self.known[0]

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        token = tokens[0]
        if not isinstance(token, Value) or token.value != self._registers or not token.is_bare:
            raise StatementError(f"expected {self.known[0].text}")
        return 0


class ImmediateSlot(Slot):
    def __init__(self, key: str, use: SlotUse, optional: bool, place: Place, layout: Layout, style: str) -> None:
        super().__init__(key, place.field.mask, use, optional)
        self._field = place.field
        self._style = STYLES[style](layout, place.field.width)
        self.takes_calls, self.takes_words = bool(self._style.calls), bool(self._style.words)
        self.may_be_scalar = self.name.startswith("literal")
        self.is_branch = style == "branch"

    def decode(self, bits: int) -> Operand:
        value = self._field.get(bits)
        kind = OperandKind.LITERAL if self.may_be_scalar else OperandKind.NONE
        operand = Operand(self, self._style.show(value), kind, self._style.registers(value), value)
        operand.lossy = self._style.is_lossy(value)
        return self.remember(bits, operand)

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        return exactly(self.mask, self._field.put(self._style.encode(tokens)))


class ValueSlot(Slot):
    """Registers or a constant. The spec is kinds, width, and then any of a type and the flags below."""

    def __init__(
        self, key: str, use: SlotUse, spec: list[str], format: Format, target: Target, names: RegisterNames
    ) -> None:
        letters, width, *flags = spec
        kinds = tuple([OperandKind(letter) for letter in letters])
        place = self._place = format.places[key]
        self._names, self._kinds = names, kinds
        self._implied = "vcc_lo" if place.implied == "vcc" and target.wave == 32 else place.implied
        self._literals = {LITERAL: format.places["literal"].field, WIDE_LITERAL: format.places["literal.wide"].field}
        self._type = (WIDE_TYPES if OperandKind.WIDE_LITERAL in kinds else TYPES)[
            next((flag for flag in flags if flag in TYPES), "b32")
        ]
        self._neg, self._abs = place.neg * ("neg" in flags), place.abs * ("abs" in flags)
        self._sext = place.sext * ("sext" in flags)
        # Bits of source modifiers that the opcode does not allow, though the format has them.
        self.is_bare = "bare" in flags
        self._barred = (place.neg | place.abs | place.sext) & ~(self._neg | self._abs | self._sext) * self.is_bare
        self._modifier_mask = self._neg | self._abs | self._sext | self._barred
        self._accumulator = place.accumulator * (OperandKind.VGPR in kinds and OperandKind.AGPR in kinds)
        only_agprs = OperandKind.AGPR in kinds and OperandKind.VGPR not in kinds
        self._vector_file = OperandKind.AGPR if only_agprs else OperandKind.VGPR
        self._literal_codes = [code for code, kind in _LITERAL_KINDS.items() if kind in kinds]
        self._aligns = target.has(Feature.ALIGNED_VECTOR_TUPLES) and "odd" not in flags
        self._aligns_singles = "even" in flags
        self._repeats = "repeat" in flags  # it shows the operand before it again, and llvm-mc drops what is written
        width, _, rule = width.partition("/")
        self._widths = [int(one) for one in width.split("~")[-(target.wave == 64)].split("|")]
        self._half = place.half * ("half" in flags)
        self._parity = place.parity
        self.may_be_scalar = bool(set(kinds) - _NEVER_SCALAR) and not key.partition(".")[0].endswith("dst")
        self.port = SRC2 if "addend" in flags else -1 if place.bank is None else place.bank
        has_banks = target.has(Feature.VGPR_BANKS) and self.port >= 0
        # A long instruction reads its tied operand as src2, so that field must name the same bank.
        self._bank_unit = (1 << 2 * self.port | ("tied" in flags) << 2 * SRC2) if has_banks else 0
        self.mode_mask = 3 * self._bank_unit
        self._vgprs = 1024 if has_banks else 256
        self._rule = next((one for one in place.rules if one.name == rule), None)
        own = place.field.mask | self._accumulator | place.scalar | place.present | self._neg | self._abs | self._sext
        others = self._half | self._parity | self.mode_mask << MODE_SHIFT | (self._rule.mask if self._rule else 0)
        super().__init__(key, own | self._barred | others, use, optional=False)
        self.own_mask = own | self._barred
        self.width_varies = self._rule is not None
        self.width, self.half_mask = self._widths[0], self._half
        self.literal_tests = tuple(
            (place.field.mask, place.field.put(code), 4 if code == LITERAL else 8) for code in self._literal_codes
        )
        # Most operands are bare vector registers, which come out the same in many formats and on many targets.
        decorations = self._modifier_mask | place.scalar | self.mode_mask << MODE_SHIFT
        self._decorations = decorations & WORD, decorations >> 32
        self._accumulators = self._accumulator & WORD, self._accumulator >> 32
        (start, length), self._base = place.field.pieces[0] if place.field.pieces else (0, 0), place.base
        self._start, self._ones, self._has_only_agprs = start, (1 << length) - 1, only_agprs
        is_usual = not (self._rule or self._half or place.shift or place.present) and place.absent_code is None
        is_usual = is_usual and length == place.field.width and not start < 32 < start + length
        role = (
            self.name,
            use.is_read,
            use.is_written,
            self._widths[0],
            self._aligns,
            self._aligns_singles,
            self._vgprs,
        )
        self._bare_vectors = _shared_by(role) if is_usual and self._vector_file in kinds else None

    def operand_in(self, low: int, high: int) -> Operand:
        code = self._base + ((low >> self._start if self._start < 32 else high >> self._start - 32) & self._ones)
        vectors, decorations = self._bare_vectors, self._decorations
        if code < VECTOR_BASE or vectors is None or low & decorations[0] or high & decorations[1]:
            return super().operand_in(low, high)
        number = code & 255
        is_agpr = self._has_only_agprs or low & self._accumulators[0] != 0 or high & self._accumulators[1] != 0
        index = number + 256 if is_agpr else number
        if (operand := vectors[index]) is None:
            operand = vectors[index] = self._decode_vector(number, self._widths[0], low | high << 32)
        return operand

    def decode(self, bits: int) -> Operand:
        place = self._place
        field = place.field.get(bits)
        width = self._rule.count(bits, self._widths[0]) if self._rule else self._widths[0]
        code = (field << place.shift) + (0 if bits & place.scalar else place.base)
        if not width or field == place.absent_code or place.present & ~bits:
            implied = self._names.named.get(self._implied)
            operand = self._named(implied, bits) if implied else Operand(self, self._spelt("off", bits))
            operand.lossy = field not in (0, place.absent_code) or bool(bits & place.present)
        elif code in self._literal_codes:
            literal = self._literals[code].get(bits)
            text = self._spelt(self._type.show_literal(literal, code), bits, is_number=True)
            operand = Operand(self, text, _LITERAL, value=literal)
            operand.lossy = literal >> self._type.bits != 0 or self._has_idle_bits(bits)
            return self._checked(operand, bits)  # not remembered, since the literal lies outside `mask`
        elif code in INLINE_CODES:
            text, value = self._type.show_inline(code), self._type.inline_value(code)
            operand = Operand(self, self._spelt(text, bits, is_number=True), OperandKind.INLINE, value=value)
            operand.lossy = text.startswith("0x") or self._has_idle_bits(bits)
        else:
            operand = self._decode_registers(code, width, bits)
        if operand.kind and operand.kind not in self._kinds and field != place.absent_code:
            operand.fault = self._wrong_kind(operand.kind)
        return self.remember(bits, self._checked(operand, bits))

    def _decode_registers(self, code: int, width: int, bits: int) -> Operand:
        if code >= VECTOR_BASE:
            return self._decode_vector(code - VECTOR_BASE, width, bits)
        if (found := self._names.scalar(code, width)) is None:
            raise UndecodableError
        operand = self._named(found, bits)
        operand.fault = self._misplaced(found)
        is_implied = self._place.present != 0 and found == self._names.named.get(self._implied)
        operand.lossy = is_implied or self._has_idle_bits(bits)
        return operand

    def _named(self, found: Registers, bits: int) -> Operand:
        return Operand(self, self._spelt(found.text, bits), found.kind, found.mask)

    def _has_idle_bits(self, bits: int) -> bool:
        """Of an operand that is no vector register, whose text cannot show them."""
        return bool(bits & (self._accumulator | self._half & ~self._place.field.mask))

    def _decode_vector(self, number: int, width: int, bits: int) -> Operand:
        file, place = _AGPR if bits & self._accumulator else self._vector_file, self._place
        number &= 127 if self._half & place.field.mask else 255
        number |= bool(place.shift and self._parity & ~bits)
        bank = bits >> MODE_SHIFT + 2 * self.port & 3 if self.mode_mask else 0
        written = self._names.numbered(file, number, width)
        real = self._names.numbered(file, number + 256 * bank, width) if bank else written
        if written is None:
            raise UndecodableError
        half = (Half.HIGH if bits & self._half else Half.LOW) if self._half else None
        suffix = "" if half is None else half.value
        text = written.text + suffix + (f" /*{real.text}{suffix}*/" if bank and real else "")
        operand = Operand(self, self._spelt(text, bits), file, (real or written).mask)
        operand.half, operand.fault = half, self._misplaced(real) if real else "register index is out of range"
        return operand

    def source_modifiers(self, bits: int) -> tuple[bool, bool, bool]:
        return bool(bits & self._sext), bool(bits & self._abs), bool(bits & self._neg)

    def _spelt(self, text: str, bits: int, is_number: bool = False) -> str:
        """With its source modifiers."""
        if not bits & self._modifier_mask:
            return text
        if bits & self._abs:
            text = f"|{text}|"
        if bits & self._neg:
            text = f"neg({text})" if is_number and not bits & self._abs else f"-{text}"
        return f"sext({text})" if bits & self._sext else text

    def _checked(self, operand: Operand, bits: int) -> Operand:
        if bits & self._barred:
            operand.has_barred_modifier = True
            operand.fault = "it has the bit of a source modifier set, and this instruction takes no sext, abs or neg"
        return operand

    def _wrong_kind(self, kind: OperandKind) -> str:
        if kind is OperandKind.LITERAL and OperandKind.INLINE in self._kinds:
            return "literal operands are not supported here"
        wanted = [KIND_NAMES[one] for one in [one for one in _USUAL_KINDS if one in self._kinds] or self._kinds]
        return f"invalid operand: expected {' or '.join(wanted)}, not {KIND_NAMES[kind]}"

    def _misplaced(self, found: Registers) -> str | None:
        if found.kind in VECTOR_KINDS:
            if found.code + found.width > self._vgprs:
                return "register index is out of range"
            if found.code & 1 and (self._aligns_singles or (self._aligns and found.width > 1)):
                return f"invalid register alignment: {found.text} must start at an even register"
        elif found.kind is _SGPR and found.code % found.alignment:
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
            bits = self._encode_registers(value) | self._modifier_bits(token)
            return 0 if self._repeats else bits
        # A one-word instruction has no bits for neg and abs, but a constant's sign can be changed beforehand.
        folds = self._type.is_float and bool(self.literal_tests) and not self._neg and not token.sext
        if isinstance(value, Deferred):
            (code, literal), folds = (
                (WIDE_LITERAL if OperandKind.WIDE_LITERAL in self._kinds and token.literal != 32 else LITERAL, 0),
                False,
            )
        else:
            code, literal = self._type.encode(
                value, forced=token.literal, neg=folds and token.neg, abs=folds and token.abs
            )
        if (kind := _LITERAL_KINDS.get(code, OperandKind.INLINE)) not in self._kinds:
            raise StatementError(self._wrong_kind(kind))
        bits = self._place.field.put(code) | self._place.scalar | (0 if folds else self._modifier_bits(token))
        if kind is OperandKind.INLINE:
            return bits
        field = self._literals[WIDE_LITERAL]
        return bits | exactly(field.mask, field.put(literal))

    def word_for(self, token: Value | Call) -> Word:
        if self._repeats or self._rule is not None:
            return Word(self.encode([token]), is_doubtful=True)
        if isinstance(token, Value) and isinstance(found := token.value, Registers) and found.kind in _NUMBERED_KINDS:
            registers = found.mask if self.is_read or self.is_written else 0
            return Word(self.encode([token]), registers, found.kind is _SGPR and not self.name.endswith("dst"))
        return super().word_for(token)

    def _encode_off(self) -> int:
        place = self._place
        if place.absent_code is not None:
            return place.field.put(place.absent_code)
        if self._rule or (place.present and place.implied == "off"):
            return 0
        raise StatementError("this operand cannot be off")

    def _encode_registers(self, found: Registers) -> int:
        place = self._place
        if found.text == self._implied:
            return 0
        if found.kind not in self._kinds or found.code == place.absent_code:
            raise StatementError(self._wrong_kind(found.kind))
        if found.width not in self._widths and not self._rule and found.kind not in ANY_WIDTH:
            raise StatementError(wrong_width(self._widths[0], found.width))
        if fault := self._misplaced(found):
            raise StatementError(fault)
        if found.half and not (self._half and found.kind is OperandKind.VGPR):
            raise StatementError("invalid operand: this one is no half of a register")
        if found.kind in VECTOR_KINDS:
            return self._encode_vector(found) | place.present
        return place.field.put(found.code >> place.shift) | place.scalar | place.present

    def _encode_vector(self, found: Registers) -> int:
        place, (bank, number) = self._place, divmod(found.code, 256)
        if self._half & place.field.mask and number > 127:
            raise StatementError("invalid operand: in this encoding a 16-bit operand lies in v0 to v127")
        bits = place.field.put(VECTOR_BASE + number - place.base >> place.shift)
        if self._accumulator:
            bits |= exactly(self._accumulator, self._accumulator * (found.kind is OperandKind.AGPR))
        if self._half:
            bits |= exactly(self._half, self._half * (found.half is Half.HIGH)) if found.half else 0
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


@cache
def _shared_by(role: object) -> list[Operand | None]:
    """The VGPRs, and then the AGPRs."""
    return [None] * 512


def wrong_width(wanted: int, found: int) -> str:
    expected = {0: "off", 1: "one register"}.get(wanted, f"{wanted} registers")
    return f"invalid operand: expected {expected}, not {found or 'off'}"
