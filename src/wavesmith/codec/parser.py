"""Text to instructions.

Most statements go the quick way, in `words`. This is the careful one, which scans a statement and says what is wrong.
"""

from enum import Enum, auto

from wavesmith.codec.buffer_formats import DEFAULT_DATA_FORMAT, SplitFormat
from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.folding import Folder
from wavesmith.codec.immediates import in_range
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.operands import CLEAR_SHIFT, NAMES_HALVES, ImmediateSlot, Slot, UndecodableError
from wavesmith.codec.scanner import Scanner
from wavesmith.codec.tokens import Call, Keyword, Token, Value
from wavesmith.codec.vocabulary import Watch, vocabulary_of
from wavesmith.codec.words import WordEncoder
from wavesmith.deferred import NO_SYMBOLS, Deferred, Scope, Symbol
from wavesmith.errors import StatementError, quoted, suggestion
from wavesmith.isa.layouts.schema import MODE_SHIFT
from wavesmith.isa.opcodes import without_suffix
from wavesmith.records import Record
from wavesmith.regexes import regex

_MEMORY = 150_000  # statements
_MNEMONIC = regex(r"[ \t]*([\w.]*)")
_SECOND_HALF = regex(r"::[ \t]*(\w+)")
_BITS = NAMES_HALVES - 1


class FixupKind(Enum):
    BRANCH = auto()  # 16 bits: the distance in words from the end of the instruction
    LITERAL = auto()  # 32 bits


class Fixup(Record):
    """A field that is left at 0, since it depends on a symbol whose value is not known yet."""

    kind: FixupKind
    offset: int  # in the instruction's bytes
    value: Deferred
    position: int  # in the statement


class Parser:
    def __init__(self, opcodes: Opcodes) -> None:
        self._opcodes = opcodes
        self.forms = opcodes.forms
        self.folder = Folder(opcodes)
        self.words = WordEncoder(opcodes)
        self.parsed: dict[str, Instruction] = {}  # statements that name no symbol

    @property
    def _keywords(self) -> set[str]:
        """Of all modifiers."""
        return vocabulary_of(self._opcodes).keywords

    @property
    def _scanner(self) -> Scanner:
        return vocabulary_of(self._opcodes).scanner

    def parse(self, statement: str, scope: Scope = NO_SYMBOLS) -> tuple[Instruction, Fixup | None]:
        """One instruction, with no label and no comment."""
        if instruction := self.parsed.get(statement):
            return instruction, None
        if encoding := self.words.encode(statement):
            instruction = encoding.instruction()
        else:
            watch = Watch(scope)
            instruction, fixup = self._carefully(statement, watch)
            if watch.used:
                return instruction, fixup
        self.remember(statement, instruction)
        return instruction, None

    def parse_constant(self, statement: str) -> Instruction | None:
        """None for anything but a legal instruction that names no symbol."""
        try:
            self.parse(statement)
        except StatementError:
            return None
        return self.parsed.get(statement)

    def remember(self, statement: str, instruction: Instruction) -> None:
        if len(self.parsed) > _MEMORY:
            self.parsed.clear()
        self.parsed[statement] = instruction

    def _carefully(self, statement: str, scope: Scope) -> tuple[Instruction, Fixup | None]:
        mnemonic = _MNEMONIC.match(statement)
        assert mnemonic
        name = mnemonic[1]
        if second := _SECOND_HALF.search(statement):
            # As one list of operands, in the columns where they stand.
            name, statement = f"{name}::{second[1]}", statement.replace(second[0], ",".ljust(len(second[0])), 1)
        if not (forms := self.forms(name)):
            raise StatementError(self._why_unknown(name or statement.strip()), mnemonic.start(1))
        keywords = {keyword for opcode in forms for keyword in opcode.modifiers.keywords}
        operands = min(sum(not slot.optional for slot in opcode.slots) for opcode in forms)
        tokens = self._scanner.scan(statement, mnemonic.end(), keywords, scope, operands)
        if second:
            count = sum(token.position < second.start() for token in tokens)
            forms = [opcode for opcode in forms if opcode.second == count]
            if not forms:
                raise StatementError(f"{mnemonic[1]} does not take {count} operands", second.start())
        if "format" in keywords:
            tokens = _gather_buffer_format(tokens)
        failures = []
        for opcode in forms:
            match = _Match(opcode, tokens, self._scanner, self._keywords, len(statement))
            try:
                return match.run()
            except StatementError as error:
                failures.append((match.progress, error.cause, error.position or match.position))
        # The form that got furthest is the one that the author meant.
        raise StatementError(*max(failures, key=lambda failure: failure[0])[1:])

    def _why_unknown(self, mnemonic: str) -> str:
        base = without_suffix(mnemonic.lower())
        if base in self._opcodes.table.by_name:
            return f"the {mnemonic[len(base) + 1 :]} variant of {base} is not supported"
        if caveat := self._opcodes.target.caveat:
            return f"cannot assemble {quoted(mnemonic)}, since {caveat}"
        from wavesmith.codec.porting import why_absent

        if absence := why_absent(base, self._opcodes.target):
            return absence
        return f"invalid instruction {quoted(mnemonic)}{suggestion(base, self._opcodes.table.by_name)}"


def _gather_buffer_format(tokens: list[Token]) -> list[Token]:
    """A typed buffer's format may also stand before the last operand, whole or as `dfmt` and `nfmt`."""
    early = {token.name: token for token in tokens[3:5] if isinstance(token, Keyword)}
    if not early or not isinstance(tokens[3], Keyword) or not early.keys() <= {"format", "dfmt", "nfmt"}:
        return tokens
    position, rest = tokens[3].position, tokens[3 + len(early) :]
    if "format" in early:
        return [*tokens[:3], *rest[:1], *early.values(), *rest[1:]]
    data = in_range(early["dfmt"].value, 0, 15, "dfmt") if "dfmt" in early else DEFAULT_DATA_FORMAT
    number = in_range(early["nfmt"].value, 0, 7, "nfmt") if "nfmt" in early else 0
    pair: list[int | str] = [SplitFormat.names[data], SplitFormat.names[16 + number]]
    return [*tokens[:3], *rest[:1], Keyword(position, "format", pair), *rest[1:]]


class _Match:
    """One attempt to read the tokens as one opcode."""

    def __init__(self, opcode: Opcode, tokens: list[Token], scanner: Scanner, keywords: set[str], end: int) -> None:
        self._opcode, self._tokens, self._scanner, self._keywords, self._end = opcode, tokens, scanner, keywords, end
        self._bits = opcode.fixed
        self._fixup: Fixup | None = None
        self._widths: list[tuple[int, Value]] = []
        self.position = self.progress = 0

    def run(self) -> tuple[Instruction, Fixup | None]:
        opcode, tokens = self._opcode, self._tokens
        count = next((at for at, token in enumerate(tokens) if isinstance(token, Keyword)), len(tokens))
        # A modifier that only this form has, such as row_shl, shows that it is meant.
        self.progress = 100 * sum(isinstance(one, Keyword) and one.name in opcode.modifiers.keywords for one in tokens)
        used = self._operands([token for token in tokens[:count] if not isinstance(token, Keyword)])
        self._modifiers(tokens[used:])
        bits = self._bits & _BITS
        try:
            instruction = Instruction(opcode, bits, opcode.size_of(bits))
        except UndecodableError:
            raise StatementError("register index is out of range") from None
        for position, token in self._widths:
            if cause := opcode.slots[position].misfit(token, bits):
                raise StatementError(cause, token.position)
        if instruction.fault:
            raise StatementError(instruction.fault, tokens[count - 1].position if count else 0)
        return instruction, self._fixup

    def _operands(self, tokens: list[Value | Call]) -> int:
        """Encode the operands, and say how many tokens they took."""
        slots, at = self._opcode.slots, 0
        for position, slot in enumerate(slots):
            if slot.optional and len(tokens) < len(slots):
                continue
            if at == len(tokens):
                self.position = self._tokens[at].position if at < len(self._tokens) else self._end
                raise StatementError(f"too few operands: {self._opcode.base} takes {len(slots)}")
            end = at + 1
            while slot.takes_calls and isinstance(tokens[end - 1], Call) and end < len(tokens):
                if not isinstance(tokens[end], Call):
                    break
                end += 1
            token = tokens[at]
            self.position = token.position
            if isinstance(token, Value) and isinstance(token.value, Deferred) and not slot.takes_words:
                self._add(self._deferred(slot, token, token.value))
            else:
                self._add(slot.encode(tokens[at:end]))
            if slot.width_varies and isinstance(token, Value):
                self._widths.append((position, token))
            at = end
        return at

    def _deferred(self, slot: Slot, token: Value, value: Deferred) -> int:
        if isinstance(slot, ImmediateSlot) and slot.is_branch:
            self._fixup = Fixup(FixupKind.BRANCH, 0, value, token.position)
            return 0

        if not slot.literal_tests and slot.name != "literal":
            return slot.encode([token.with_value(self._scanner.absolute(value, token.position))])
        if self._fixup:
            raise StatementError("only one literal operand is allowed")
        self._fixup = Fixup(FixupKind.LITERAL, self._opcode.format.size, value, token.position)
        return slot.encode([token if slot.literal_tests else token.with_value(0)])

    def _add(self, bits: int) -> None:
        self._bits |= bits
        if conflict := self._bits & self._bits >> CLEAR_SHIFT:
            raise StatementError(self._why_conflict(conflict))
        self.progress += 1

    def _why_conflict(self, conflict: int) -> str:
        opcode = self._opcode
        if conflict & NAMES_HALVES:
            return "invalid operand: write .l or .h on all 16-bit VGPRs of an instruction, or on none"
        if conflict >> MODE_SHIFT:
            return "operands that share a field of s_set_vgpr_msb must lie in one bank of 256 VGPRs"
        if conflict >> 8 * opcode.format.size:
            return "only one unique literal operand is allowed"
        if opcode.second:
            return "one destination must be even and the other odd"
        if any(conflict & slot.half_mask for slot in opcode.slots):
            return "op_sel conflicts with the .l or .h of an operand"
        return "invalid operand: the result and the data must be all VGPRs or all AGPRs"

    def _modifiers(self, tokens: list[Token]) -> None:
        modifiers, seen, previous = self._opcode.modifiers, 0, (0, "")
        for token in tokens:
            self.position = token.position
            if isinstance(token, Value) and isinstance(token.value, Symbol) and token.value.name in self._keywords:
                token = Keyword(token.position, token.value.name, None)
            if not isinstance(token, Keyword):
                raise StatementError(f"too many operands: {self._opcode.base} takes {len(self._opcode.slots)}")
            rank, bits, mask = modifiers.encode(token)
            if seen & mask:
                raise StatementError(f"{token.name} sets what an earlier modifier has set")
            if rank < previous[0]:
                raise StatementError(f"{token.name} must come before {previous[1]}")
            self._add(bits)
            seen, previous = seen | mask, (rank, token.name)
        self.position = self._end
        for setting in modifiers.required:
            if setting.mask & ~seen:
                raise StatementError(f"this form of the instruction must use {setting.modifier.keyword}")
        self._bits |= modifiers.defaults & ~seen
