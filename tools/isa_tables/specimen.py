"""One instruction that llvm-mc maps both ways. Everything about its opcode is learnt by varying it."""

from __future__ import annotations

from tools.isa_tables.llvm import Answer, Inquiry
from wavesmith.isa.layouts.schema import Format


class Specimen:
    def __init__(self, format: Format, answer: Answer) -> None:
        self.format = format
        self.bits, self.size, self.mnemonic = answer.bits, answer.size, answer.mnemonic
        self.operands, self.modifiers = answer.words

    def code(self, mask: int, bits: int) -> bytes:
        """With the bits under `mask` replaced."""
        return (self.bits & ~mask | bits).to_bytes(self.size, "little")

    def text(self, changes: dict[int, str], without: str = "") -> str:
        """With some operands replaced or, by an empty text, left out. `without` is a modifier to leave out."""
        operands = ", ".join(filter(None, (changes.get(at, operand) for at, operand in enumerate(self.operands))))
        return " ".join([self.mnemonic, operands, *(word for word in self.modifiers if word != without)])

    def is_kin(self, answer: Answer) -> bool:
        """Whether the answer has this format and op."""
        mask = self.format.mask | self.format.op.mask
        return bool(answer) and answer.mnemonic == self.mnemonic and not (answer.bits ^ self.bits) & mask

    def both_ways(self, codes: list[bytes]) -> Inquiry[list[Answer]]:
        """The disassembly of each code, or a refusal if it does not assemble to that code again."""
        printed = yield codes
        again = yield [answer.text for answer in printed]
        return [
            answer if self.is_kin(back) and back.bits == int.from_bytes(code, "little") else Answer()
            for code, answer, back in zip(codes, printed, again, strict=True)
        ]
