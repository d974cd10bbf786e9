"""Finds the other names under which llvm-mc takes an opcode."""

from __future__ import annotations

import re

from tools.isa_tables import hints
from tools.isa_tables.llvm import Llvm
from tools.isa_tables.rows import Sample
from wavesmith.isa.opcodes import without_suffix

_UNKNOWN = ("invalid instruction", "instruction not supported")


def find_aliases(llvm: Llvm, samples: list[Sample], foreign_names: set[str]) -> dict[str, set[str]]:
    """By mnemonic without a suffix. A name that llvm-mc knows is tried with every shape of operands."""
    names = {without_suffix(row.mnemonic) for row, _ in samples}
    guesses = {older for name in names | foreign_names for older in hints.older_names(name)} | foreign_names
    guesses = {name for name in guesses | set(hints.OLDER_NAMES.split()) if "::" not in name}
    known = [
        str(name) for name, answer in llvm.ask(guesses - names).items() if not answer.complaint.startswith(_UNKNOWN)
    ]
    shapes: dict[str, set[str]] = {}
    for _, text in (sample for sample in samples if not re.search("DPP|SDWA|VOPD", sample[0].format)):
        shapes.setdefault(text.partition("_")[0], set()).add(text.partition(" ")[2])
    shapes |= {
        word: shapes.get(word, set()) | shapes.get(family, set()) for word, family in hints.ALIAS_FAMILIES.items()
    }
    probes = [f"{name} {shape}" for name in known for shape in shapes.get(name.partition("_")[0], ())]
    aliases: dict[str, set[str]] = {}
    for probe, answer in llvm.ask(probes).items():
        if answer and without_suffix(answer.mnemonic) not in names:  # the assembler prints some aliases as written
            [answer] = llvm.ask([answer.bits.to_bytes(answer.size, "little")]).values()
        if answer:
            aliases.setdefault(without_suffix(answer.mnemonic), set()).add(str(probe).split()[0])
    return aliases
