"""The words after the operands, such as `offset:16` and `clamp`."""

from __future__ import annotations

from wavesmith.codec.operands import CACHE_LIMIT, Gather, UndecodableError, exactly
from wavesmith.codec.styles import STYLES
from wavesmith.codec.tokens import Call, Keyword
from wavesmith.errors import StatementError, quoted
from wavesmith.isa.layouts.schema import WORD, Format, Layout, Modifier


class ModifierSyntax:
    """A modifier as one opcode has it. Values are the instruction's bits under `mask`."""

    lossy = False
    implied = 0  # the bits that an operand may set though the modifier leaves them out

    def __init__(self, modifier: Modifier) -> None:
        self.modifier = modifier
        self.mask = modifier.field.mask
        self.keywords = {modifier.keyword}

    def show(self, bits: int) -> str:
        raise NotImplementedError

    def parse(self, word: Keyword) -> int:
        raise NotImplementedError

    def shows_all(self, defaults: int, is_required: bool) -> bool:
        """Whether there is a text for all that a statement can make of it."""
        return True

    def has_gaps(self, defaults: int, is_shown_always: bool) -> bool:
        """Whether some bits have no text."""
        return False


class _Choice(ModifierSyntax):
    def __init__(self, modifier: Modifier) -> None:
        super().__init__(modifier)
        spellings = [*modifier.names.items(), *modifier.in_context[1].items()]
        self._values = {text: value for value, text in spellings} | dict(modifier.also)
        self.keywords = {text.partition(":")[0] for text in self._values}
        self._unnamed = set(self._values.values()).difference(modifier.names)

    def shows_all(self, defaults: int, is_required: bool) -> bool:
        default = self.modifier.field.get(defaults)
        if is_required or self.modifier.always:
            return not self._unnamed and (is_required or default in self.modifier.names)
        return self._unnamed <= {default}

    def has_gaps(self, defaults: int, is_shown_always: bool) -> bool:
        names, field = self.modifier.names, self.modifier.field
        is_spared = not is_shown_always and field.get(defaults) not in names
        return len(names) + is_spared < 1 << field.width

    def show(self, bits: int) -> str:
        (context, others), value = self.modifier.in_context, self.modifier.field.get(bits)
        text = others[value] if value in others and bits & context == context else self.modifier.names.get(value)
        if text is None:
            raise UndecodableError
        return text

    def parse(self, word: Keyword) -> int:
        value = f"[{','.join(map(str, word.value))}]" if isinstance(word.value, list) else word.value
        text = word.name if value is None else f"{word.name}:{value}"
        if text not in self._values:
            valid = [one for one in self.modifier.names.values() if one.partition(":")[0] == word.name]
            hint = (
                "" if not valid else f"; it goes from {valid[0]} to {valid[-1]}" if valid[1:] else f"; write {valid[0]}"
            )
            raise StatementError(f"invalid modifier {quoted(text)}{hint}")
        return self.modifier.field.put(self._values[text])


class _Number(ModifierSyntax):
    def __init__(self, modifier: Modifier, layout: Layout) -> None:
        super().__init__(modifier)
        self._style = STYLES[modifier.style](layout, modifier.field.width)
        self.lossy = self._style.lossy

    def show(self, bits: int) -> str:
        return f"{self.modifier.keyword}:{self._style.show(self.modifier.field.get(bits))}"

    def parse(self, word: Keyword) -> int:
        style, value = self._style, word.value
        return self.modifier.field.put(
            style.encode([value]) if isinstance(value, Call) else style.number(value, word.name)
        )


class _Array(ModifierSyntax):
    """`elements` gives the field's bit for each element, or `-` for one that this opcode keeps at 0.

    Two elements share a bit where the destination is a source too. LLVM sets both or only the last.
    """

    def __init__(self, modifier: Modifier, elements: str) -> None:
        super().__init__(modifier)
        self._bits = [0 if element == "-" else modifier.field.put(1 << int(element)) for element in elements]
        self.mask = sum(set(self._bits))
        self.implied = sum({one for one in self._bits if self._bits.count(one) > 1})

    def show(self, bits: int) -> str:
        return f"{self.modifier.keyword}:[{','.join('1' if bits & one else '0' for one in self._bits)}]"

    def parse(self, word: Keyword) -> int:
        values = word.value
        if not isinstance(values, list) or not 1 <= len(values) <= 4 or not set(values) <= {0, 1}:
            raise StatementError(f"{word.name} takes a list of up to four zeros and ones")
        # llvm-mc drops the elements beyond the operands.
        chosen = [one for one, value in zip(self._bits, values, strict=False) if value]
        if not all(chosen):
            raise StatementError(f"this instruction does not support that element of {word.name}")
        return sum(set(chosen))


def syntax_for(layout: Layout, format: Format, spec: str) -> ModifierSyntax:
    """`spec` is a modifier's key, with `=` and the elements for an array."""
    key, _, elements = spec.partition("=")
    modifier = format.modifiers[key]
    if modifier.style == "array":
        return _Array(modifier, elements)
    return _Choice(modifier) if modifier.style == "choice" else _Number(modifier, layout)


class Modifiers:
    """All the modifiers of an opcode. Many opcodes share one of these."""

    def __init__(self, settings: list[tuple[ModifierSyntax, bool]], defaults: int) -> None:
        """Each setting comes with whether it must be written."""
        self._settings = [(one, one.modifier.always or required) for one, required in settings]
        self.required = [one for one, required in settings if required]
        self.required_mask = sum(one.mask for one in self.required)
        self.masks = {one.modifier.keyword: one.mask for one, _ in settings}
        self.mask = 0
        self._by_keyword: dict[str, tuple[int, ModifierSyntax]] = {}
        ranks: dict[str, int] = {}
        for one, _ in settings:
            self.mask |= one.mask
            rank = ranks.setdefault(one.modifier.group, len(ranks))
            self._by_keyword |= dict.fromkeys(one.keywords, (rank, one))
        self.keywords = self._by_keyword.keys()
        self.defaults = defaults & self.mask
        self.lossy = any(one.lossy for one, _ in settings)
        # A flag that must be written tells two rows apart, such as an atomic that returns from one that does not.
        self.selectors = sum(one.mask for one in self.required if one.mask.bit_count() == 1)
        is_apart = sum([one.mask for one, _ in settings]) == self.mask
        self.shows_all = is_apart and all(one.shows_all(defaults, required) for one, required in settings)
        self.has_gaps = any(one.has_gaps(defaults, always) for one, always in self._settings)
        self._gather = Gather(self.mask)
        self._texts: dict[int, str] = {}
        self.by_word: dict[str, tuple[int, int, int]] = {}  # the parser's memory of `encode`

    def show(self, low: int, high: int) -> str:
        """With a space before each. It gets the bits as `Instruction.low` and `high`."""
        if not self._settings:
            return ""
        key = self._gather.key(low, high)
        if (text := self._texts.get(key)) is None:
            bits, text = low | high << 32, ""
            changed = bits ^ self.defaults
            for one, always in self._settings:
                if always or changed & one.mask:
                    text += " " + one.show(bits)
            if len(self._texts) > CACHE_LIMIT:
                self._texts.clear()
            self._texts[key] = text
        return text

    def can_show(self, bits: int) -> bool:
        try:
            return not self.has_gaps or self.show(bits & WORD, bits >> 32) is not None
        except UndecodableError:
            return False

    def encode(self, word: Keyword) -> tuple[int, int, int]:
        """Its rank in the order of modifiers, its bits, and its mask."""
        if word.name not in self._by_keyword:
            raise StatementError(f"invalid modifier: {word.name} is not supported")
        rank, setting = self._by_keyword[word.name]
        bits = setting.parse(word)
        if setting.mask & self.selectors and not bits:
            raise StatementError(f"this form of the instruction must use {setting.modifier.keyword}")
        return rank, exactly(setting.mask & ~setting.implied, bits), setting.mask
