"""Finds the operands that have another width in wave64, and writes both as `1~2`."""

from __future__ import annotations

import re

from tools.isa_tables.llvm import Llvm
from tools.isa_tables.operands import register_in
from tools.isa_tables.rows import Sample


def with_wave64_widths(wave32: Llvm, wave64: Llvm, samples: list[Sample]) -> list[Sample]:
    assembled = wave32.ask(text for _, text in samples)
    codes = {text: answer.bits.to_bytes(answer.size, "little") for text, answer in assembled.items() if answer}
    printed = wave64.ask(codes.values())
    widened = []
    for row, text in samples:
        specs = row.operands.split()
        for index, operand in enumerate(printed[codes[text]].words[0][: len(specs)] if text in codes else ()):
            width = re.match(r"[\w.]+\(\w+,(\d+)[,)]", specs[index])
            if width and (found := register_in(operand)) and found[2] != int(width[1]):
                specs[index] = f"{specs[index][: width.end(1)]}~{found[2]}{specs[index][width.end(1) :]}"
        widened.append((row._replace(operands=" ".join(specs)), text))
    return widened
