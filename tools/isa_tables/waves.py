"""Finds the operands and index keys that have another width in wave64, and writes both as `1~2`."""

from __future__ import annotations

import re

from tools.isa_tables.llvm import Answer, Llvm
from tools.isa_tables.operands import register_in
from tools.isa_tables.rows import Sample
from wavesmith.isa.opcodes import Row

_INDEX_KEY = 11  # its lowest bit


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
        if row.mnemonic.startswith("v_swmmac"):
            row = _with_wave64_key(wave64, row, assembled[text])
        widened.append((row._replace(operands=" ".join(specs)), text))
    return widened


def _with_wave64_key(wave64: Llvm, row: Row, sample: Answer) -> Row:
    """A lane holds half as many sparse indices, so that a register may have room for twice as many sets."""
    codes = [(sample.bits | key << _INDEX_KEY).to_bytes(sample.size, "little") for key in (1, 3)]
    printed = wave64.ask(codes)
    has_two, has_four = (f"index_key:{key}" in printed[code].words[1] for key, code in zip((1, 3), codes, strict=True))
    if has_four:
        return row._replace(modifiers=row.modifiers.replace("index_key.half", "index_key.half~index_key"))
    if has_two and "index_key" not in row.modifiers:
        return row._replace(modifiers=f"~index_key.half {row.modifiers}")
    return row
