"""The quick way from text to bits. It splits at spaces, and looks each word up in what its slot has met before.

It succeeds or gives up. What is wrong with a statement is for `parser` to say.
"""

from __future__ import annotations

import re
from typing import Final

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.instruction import Instruction
from wavesmith.codec.modifiers import Modifiers
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.operands import CACHE_LIMIT, CLEAR_SHIFT, NAMES_HALVES, Slot, UndecodableError, Word
from wavesmith.codec.tokens import Keyword, Token, Value
from wavesmith.codec.vocabulary import Watch, vocabulary_of
from wavesmith.deferred import NO_SYMBOLS
from wavesmith.errors import StatementError
from wavesmith.isa.layouts.schema import MODE_SHIFT
from wavesmith.regexes import regex

_MEMORY: Final = 150_000  # words
_BITS: Final = NAMES_HALVES - 1
_LARGEST_CODE: Final = (1 << MODE_SHIFT) - 1
_REFUSED: Final = Word(-1)
_REFUSED_MODIFIER: Final = (-1, 0, 0)
# Most words are one of these: a register, a tuple, or a number with or without a keyword.
_INDEX: Final = "(0|[1-9][0-9]{0,3})"
_USUAL: Final = regex(
    rf"(?:([vsa])(?:{_INDEX}|\[{_INDEX}(?::{_INDEX})?\])|(?:([a-z]\w*):)?(0x[0-9a-f]{{1,8}}|0|-?[1-9][0-9]{{0,9}})),?",
    re.ASCII,
)


class Encoding:
    """A legal instruction, for less than the cost of an `Instruction`. Of its `registers`, the implicit may lack."""

    __slots__ = ("bits", "opcode", "registers")

    def __init__(self, opcode: Opcode, bits: int, registers: int) -> None:
        self.opcode, self.bits, self.registers = opcode, bits, registers

    def code(self) -> bytes | None:
        """None if it names v256 or above, which its bytes alone cannot say."""
        return None if self.bits > _LARGEST_CODE else self.bits.to_bytes(self.opcode.size_of(self.bits), "little")

    def instruction(self) -> Instruction:
        return Instruction(self.opcode, self.bits, self.opcode.size_of(self.bits))


class WordEncoder:
    def __init__(self, opcodes: Opcodes) -> None:
        self._opcodes = opcodes
        self._tokens: dict[str, Token | None] = {}

    def encode(self, statement: str) -> Encoding | None:
        """None for anything but a legal instruction that names no symbol."""
        words = statement.split()
        mnemonic = words.pop(0) if words else ""
        if "::" in statement and "::" in words[1:-1]:
            at = words.index("::")
            mnemonic, words = f"{mnemonic}::{words[at + 1]}", [*words[: at - 1], words[at - 1] + ",", *words[at + 2 :]]
            if not any(opcode.second == at for opcode in self._opcodes.forms(mnemonic)):
                return None
        count = len(words)
        for opcode in self._opcodes.forms(mnemonic):
            slots = opcode.slots
            if count < len(slots):
                continue
            bits, scalars, is_entangled = opcode.fixed, opcode.implicit_scalars, opcode.is_entangled
            registers = at = 0
            for slot in slots:
                word = slot.by_word.get(words[at]) or self._learn_operand(slot, words[at])
                if word is _REFUSED:
                    break
                bits |= word.bits
                registers |= word.registers
                if word.takes_bus:
                    scalars += 1
                if word.is_doubtful:
                    is_entangled = True
                at += 1
            if at < len(slots):
                continue
            modifiers = opcode.modifiers
            if at < count or modifiers.required_mask or modifiers.defaults:
                if (settings := self._modifier_bits(modifiers, words, at)) < 0:
                    continue
                bits |= settings
            if bits > _BITS:
                if bits & bits >> CLEAR_SHIFT:
                    return None
                bits &= _BITS
            if is_entangled or 0 < opcode.bus_limit < scalars or not (modifiers.shows_all or modifiers.can_show(bits)):
                return _checked(Encoding(opcode, bits, 0), words)
            return Encoding(opcode, bits, registers)
        return None

    def _modifier_bits(self, modifiers: Modifiers, words: list[str], first: int) -> int:
        """With the defaults of those that are not written. -1 if they do not fit the opcode."""
        bits = seen = last_rank = 0
        for at in range(first, len(words)):
            rank, known, mask = modifiers.by_word.get(words[at]) or self._learn_modifier(modifiers, words[at])
            if rank < last_rank or seen & mask:
                return -1
            bits |= known
            seen |= mask
            last_rank = rank
        if modifiers.required_mask & seen != modifiers.required_mask:
            return -1
        return bits | modifiers.defaults & ~seen if modifiers.defaults else bits

    def _token(self, text: str) -> Token | None:
        """The one token that a word is by itself, if it names no symbol."""
        if text not in self._tokens:
            if len(self._tokens) > _MEMORY:
                self._tokens.clear()
            self._tokens[text] = self._scan(text)
        return self._tokens[text]

    def _scan(self, text: str) -> Token | None:
        if usual := _USUAL.fullmatch(text):
            file, single, first, last, keyword, number = usual.groups()
            if not file:
                return Keyword(0, keyword, int(number, 0)) if keyword else Value(0, int(number, 0))
            start = int(single or first)
            width = int(last) - start + 1 if last else 1
            found = self._opcodes.register_names.numbered(file, start, width) if width > 0 else None
            return Value(0, found) if found else None
        vocabulary, watch = vocabulary_of(self._opcodes), Watch(NO_SYMBOLS)
        try:
            tokens = vocabulary.scanner.scan(text, 0, vocabulary.keywords, watch)
        except StatementError:
            return None
        return tokens[0] if len(tokens) == 1 and not watch.used else None

    def _learn_operand(self, slot: Slot, text: str) -> Word:
        token, word = self._token(text), _REFUSED
        # With no comma after it, a number may go on in the next word, as in `4 -1`.
        is_open = not (slot.is_last or text.endswith(",")) and isinstance(token, Value) and isinstance(token.value, int)
        if token is not None and not isinstance(token, Keyword) and not is_open:
            try:
                word = slot.word_for(token)
            except StatementError:
                word = _REFUSED
        if len(slot.by_word) > CACHE_LIMIT:
            slot.by_word.clear()
        slot.by_word[text] = word
        return word

    def _learn_modifier(self, modifiers: Modifiers, text: str) -> tuple[int, int, int]:
        token = Keyword(0, text, None) if text in modifiers.keywords else self._token(text)  # `a16` is a register too
        try:
            known = modifiers.encode(token) if isinstance(token, Keyword) else _REFUSED_MODIFIER
        except StatementError:
            known = _REFUSED_MODIFIER
        if len(modifiers.by_word) > CACHE_LIMIT:
            modifiers.by_word.clear()
        modifiers.by_word[text] = known
        return known


def _checked(encoding: Encoding, words: list[str]) -> Encoding | None:
    """Where words that are each legal may not be so together."""
    try:
        instruction = encoding.instruction()
    except UndecodableError:
        return None
    for position in encoding.opcode.varying:
        if instruction.operands[position].text != words[position].rstrip(","):
            return None
    encoding.registers = instruction.touches
    return None if instruction.fault else encoding
