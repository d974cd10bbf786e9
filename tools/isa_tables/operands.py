"""Finds out what each operand of an opcode accepts, and writes that as the table's operand specs."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from tools.isa_tables import hints
from tools.isa_tables.llvm import Answer, Inquiry
from tools.isa_tables.specimen import Specimen
from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.constants import TYPES
from wavesmith.codec.operands import CLEAR_SHIFT, Slot, SlotUse
from wavesmith.codec.styles import OPERAND_STYLES
from wavesmith.codec.tokens import Value
from wavesmith.errors import StatementError
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.schema import Place

_REGISTER = re.compile(r"([vas])\[?(\d+)(?::(\d+)\])?(\.[lh])?$")
_NAMED = {"c": ("vcc_lo", "vcc"), "m": ("m0",), "e": ("exec_lo", "exec"), "x": ("exec_hi",)}
_ANY_WIDTH = {"n": "null", "h": "src_shared_base", "z": "src_scc", "d": "src_lds_direct", "i": "1", "l": "0x1234"}
# Numbers on which the types disagree.
_TELLING = (
    0.5,
    1.5,
    0x3800,
    0x3F00,
    0x3F000000,
    0x3FE00000,
    0x3FE0000000000000,
    -17,
    0xFFFF,
    0xFFFFFFFF,
    0x12345,
    0x3C003C00,
)


def register_in(text: str) -> tuple[str, int, int] | None:
    """File, first register and width."""
    found = _REGISTER.match(text)
    return (found[1], int(found[2]), int(found[3] or found[2]) - int(found[2]) + 1) if found else None


def _spell(file: str, first: int, width: int) -> str:
    return f"{file}{first}" if width == 1 else f"{file}[{first}:{first + width - 1}]"


def _in_file(text: str, file: str) -> str:
    return file + text[1:]


class OperandProbe:
    """The operand at `index` of a specimen, which sits at the place `key`. `sharers` have its accumulator bit."""

    def __init__(self, opcodes: Opcodes, specimen: Specimen, key: str, index: int, sharers: list[int]) -> None:
        self.opcodes, self.specimen, self.key, self.index, self.sharers = opcodes, specimen, key, index, sharers
        self.place: Place = specimen.format.places[key]
        self.text = specimen.operands[index]

    def spec(self) -> Inquiry[str]:
        if self.key == "vaddr" and "dim" in self.specimen.format.modifiers:
            return f"vaddr(@{hints.image_address(self.specimen.mnemonic)})"
        if named := re.search("attribute|parameter|target", self.key):
            return f"{self.key}(#{named[0].replace('target', 'export')})"
        found = register_in(self.text)
        if self.key == "src0" and self.specimen.mnemonic.startswith("s_sendmsg_rtn"):
            found = None
        elif found is None and self.key in ("src0", "sdst"):  # it takes no numbered register
            return f"{self.key}({(yield from self._classes('s', 16, 1))},1,b32)"
        if found is None:
            return (yield from self._immediate())
        file, first, width = found
        classes = yield from self._classes(file, first, width)
        flags = yield from self._source_modifiers()
        parts = [classes, (yield from self._width(file, first, width))]
        if "i" in classes:
            parts.append((yield from self._type(parts, flags)))
        if self.key == "src0" and hints.takes_no_source_modifiers(self.specimen.format, self.specimen.mnemonic):
            flags = ["bare"]
        flags += yield from self._alignment(file, first, width)
        flags += ["half"] * self.text.endswith((".l", ".h"))
        flags += hints.bank_flags(self.specimen.format, self.specimen.mnemonic, self.key)
        return f"{self.key}({','.join(parts + flags)})"

    def _with(self, texts: list[str]) -> Inquiry[list[Answer]]:
        return (yield [self.specimen.text({self.index: text}) for text in texts])

    def _accepted(self, answer: Answer) -> bool:
        # The constant bus is a limit on the whole instruction, and is checked apart from the classes.
        shares_literal = "unique literal" in answer.complaint and "_f64" not in self.specimen.mnemonic
        return self.specimen.is_kin(answer) or "constant bus" in answer.complaint or shares_literal

    def _classes(self, file: str, first: int, width: int) -> Inquiry[str]:
        place, specimen, samples = self.place, self.specimen, {}
        if place.base or place.field.width == 9:
            samples["v"] = _in_file(self.text, "v") if file in "va" else _spell("v", first, width)
            samples["a"] = _spell("a", first, width)
        if not place.base or place.scalar:
            samples["s"] = _spell("s", first, width)
            samples |= {kind: names[width - 1] for kind, names in _NAMED.items() if width <= len(names)}
            samples |= {kind: text for kind, text in _ANY_WIDTH.items() if kind == "n" or place.field.width >= 8}
            # llvm-mc takes lit64() in the long formats too, where it never chooses one by itself.
            is_wide = self.opcodes.target.has(Feature.WIDE_LITERALS) and not specimen.format.name.startswith("VOP3")
            samples |= {"L": "lit64(0x1234)"} if "l" in samples and is_wide else {}
        answers = yield from self._with(list(samples.values()))
        if "L" in samples and answers[-1].size != self.specimen.format.size + 8:
            answers[-1] = Answer()
        classes = {kind for kind, answer in zip(samples, answers, strict=True) if self._accepted(answer)}
        if file == "v" and len(self.sharers) > 1:
            [together] = yield [specimen.text({at: _in_file(specimen.operands[at], "a") for at in self.sharers})]
            classes |= {"a"} if specimen.is_kin(together) else set()
        return "".join(kind for kind in "vascmexnhzdilL" if kind in classes)

    def _source_modifiers(self) -> Inquiry[list[str]]:
        forms = {"neg": f"-{self.text}", "abs": f"|{self.text}|", "sext": f"sext({self.text})"}
        forms = {name: text for name, text in forms.items() if getattr(self.place, name)}
        answers = yield from self._with(list(forms.values()))
        return [
            name
            for (name, text), answer in zip(forms.items(), answers, strict=True)
            if answer.bits == self.specimen.bits | getattr(self.place, name) and text in answer.text
        ]

    def _width(self, file: str, first: int, width: int) -> Inquiry[str]:
        if self.key == "vdata" and "dmask" in self.specimen.format.modifiers:
            mnemonic = self.specimen.mnemonic
            # On gfx10 it loads the channels of one sample, and later one channel of four samples.
            gathers = "gather" in mnemonic or ("msaa_load" in mnemonic and width >= 4)
            return str(width) if "bvh" in mnemonic else f"1/{'gather' if gathers else 'dmask'}"
        for rule in self.place.rules:
            flips = [1 << at for at in range(rule.mask.bit_length()) if rule.mask >> at & 1]
            variants = [self.specimen.bits ^ flip for flip in (0, *flips, flips[0] | flips[-1])]
            if rule.name == "saddr":
                base = self.specimen.format.places["saddr"]
                variants.append(self.specimen.bits & ~rule.mask | base.field.put(base.absent_code or 0))
            answers = yield [self.specimen.code(-1, bits) for bits in variants]
            seen = [
                (bits, (register_in(answer.words[0][self.index]) or ("", 0, 0))[2])
                for bits, answer in zip(variants, answers, strict=True)
                if answer.mnemonic == self.specimen.mnemonic and len(answer.words[0]) == len(self.specimen.operands)
            ]
            if len({count for _, count in seen}) > 1 and all(rule.count(bits, width) == count for bits, count in seen):
                return f"{width}/{rule.name}"
        if self.specimen.format.name != "MIMG" or self.key != "vaddr":
            return str(width)
        # Nothing in the bits of an older image instruction says how long its address is.
        others = [count for count in range(1, 17) if count != width]
        answers = yield from self._with([_spell(file, first, count) for count in others])
        return "|".join(map(str, [width, *(count for count, one in zip(others, answers, strict=True) if one)]))

    def _alignment(self, file: str, first: int, width: int) -> Inquiry[list[str]]:
        if file == "s" or not self.opcodes.target.has(Feature.ALIGNED_VECTOR_TUPLES):
            return []
        [odd] = yield from self._with([_spell(file, first + 1, width) + self.text[-2:] * ("." in self.text)])
        return (
            ["odd"]
            if odd and width > 1
            else ["even"]
            if not odd and width == 1 and "::" not in self.specimen.mnemonic
            else []
        )

    def _type(self, parts: list[str], flags: list[str]) -> Inquiry[str]:
        if re.search("::|fmaak|fmamk", self.specimen.mnemonic):  # a second literal would be refused whatever its type
            return hints.source_type(self.specimen.mnemonic.split("::")[-self.key.endswith("_y")])
        tokens = [*(Value(0, number) for number in _TELLING), Value(0, 1.0, neg=True)]
        answers = yield from self._with([*map(str, _TELLING), "neg(1.0)"])
        return self._closest(
            {name: f"{self.key}({','.join([*parts, name, *flags])})" for name in TYPES}, tokens, answers
        )

    def _closest(
        self,
        specs: dict[str, str],
        tokens: list[Value],
        answers: list[Answer],
        shown: Callable[[Slot], int] = lambda slot: 0,
    ) -> str:
        """The name of the spec with which the codec behaves most like llvm-mc."""
        printed = [
            answer.words[0][self.index] if self.specimen.is_kin(answer) and len(answer.words[0]) > self.index else None
            for answer in answers
        ]
        doubtful = ["constant bus" in answer.complaint for answer in answers]

        def agreement(name: str) -> int:
            slot = self.opcodes.slot(self.specimen.format, specs[name], SlotUse())
            ours = [_printed(slot, token, type(token.value)) for token in tokens]
            return shown(slot) + sum(
                one == other or skip for one, other, skip in zip(ours, printed, doubtful, strict=True)
            )

        return max(specs, key=agreement)

    def _immediate(self) -> Inquiry[str]:
        field, specimen = self.place.field, self.specimen
        if self.key == "literal" and "::" in specimen.mnemonic:  # both halves may show it, so it cannot be varied alone
            return "literal(#k32)"
        top = 1 << field.width - 1
        numbers = [1, 6, 65, top - 1, top, 2 * top - 1, -1, -top, 1.0]
        *answers, labelled, omitted = yield from self._with([*map(str, numbers), "label", ""])
        values = [0, 1, 11, 65, top | 1]
        listings = yield [specimen.code(field.mask, field.put(value)) for value in values]

        def shown(slot: Slot) -> int:
            texts = ("".join(listing.words[0][self.index : self.index + 1]) for listing in listings)
            return sum(slot.decode(field.put(value)).text == text for value, text in zip(values, texts, strict=True))

        specs = {
            name: f"{self.key}(#{name})" for name in OPERAND_STYLES if (name == "k64") == (self.key == "literal.wide")
        }
        is_branch = self.key == "simm16" and "fixup" in labelled.complaint
        name = "branch" if is_branch else self._closest(specs, [Value(0, number) for number in numbers], answers, shown)
        return specs[name] + "?" * specimen.is_kin(omitted)


@cache
def _printed(slot: Slot, token: Value, _kind: type) -> str | None:
    try:
        return slot.decode(slot.encode([token]) & (1 << CLEAR_SHIFT) - 1).text
    except StatementError:
        return None
