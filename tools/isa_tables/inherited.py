"""The tables of GPUs that only Triton's assembler knows.

Probing needs a disassembler. So the rows of two relatives are the candidates, and the assembler is given random
instructions of each. It confirms the row, renumbers it or refuses it.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Collection
from typing import NamedTuple

from tools.isa_tables.triton_llvm import TritonAssembler
from tools.samples import sample_instructions
from wavesmith.codec import Instruction, codec_for
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.opcodes import Row, table_of, without_suffix
from wavesmith.isa.processors import Processor
from wavesmith.isa.targets import target_named

# The GPU that each builds on, and the one from which it takes newer ALU instructions.
RELATIVES = {"gfx1170": ("gfx1150", "gfx1200")}
_SHARED_FORMATS = ("SOP", "VOP")  # which lie alike in all three
_SAMPLES = 8  # of a row, in each wave size
_UNKNOWN = ("invalid instruction", "instruction not supported")


class _Trial(NamedTuple):
    text: str
    model: Instruction  # on the relative
    code: bytes | str  # or why the assembler refuses it


def inherit(processor: Processor) -> list[Row]:
    base, donor = (target_named(name).processor for name in RELATIVES[processor.name])
    names = {name for row in _rows(donor) for name in _names(row)}
    new_names = _known(processor, names) - _known(base, names)
    renames = _renames(new_names, {name for row in _rows(base) for name in _names(row)})
    rows = _confirmed(processor, base, _rows(base), renames)
    have = {name for row in rows for name in _names(row)}
    missing = _known(processor, names) - have - {alias for row in rows for alias in row.aliases.split()}
    offered = [row for row in _rows(donor) if row.format.startswith(_SHARED_FORMATS) and missing & set(_names(row))]
    return rows + _confirmed(processor, donor, offered, {})


def _rows(processor: Processor) -> list[Row]:
    table = table_of(processor)
    return [table.row(index) for index in range(len(table.lines))]


def _names(row: Row) -> list[str]:
    return without_suffix(row.mnemonic).split("::")


def _known(processor: Processor, names: Collection[str]) -> set[str]:
    answers = TritonAssembler(target_named(processor.name)).ask(names)
    return {name for name, answer in answers.items() if isinstance(answer, bytes) or not answer.startswith(_UNKNOWN)}


def _renames(new_names: set[str], old_names: set[str]) -> dict[str, str]:
    """v_max_f32 becomes v_max_num_f32, and so on. The name is what tells how it treats a signalling NaN."""
    pairs = {name.replace("_num_", "_"): name for name in new_names}
    return {old: new for old, new in pairs.items() if old in old_names}


def _renamed(text: str, renames: dict[str, str]) -> str:
    return re.sub(r"\bv_\w+?_f\d\d(?=\b|_e\d\d|_dpp)", lambda name: renames.get(name[0], name[0]), text)


def _trials(
    processor: Processor, relative: Processor, rows: list[Row], renames: dict[str, str]
) -> dict[Row, list[_Trial]]:
    """Only with what the assembler takes for the relative, since it is stricter in places than llvm-mc 22."""
    trials: dict[Row, list[_Trial]] = {row: [] for row in rows}
    for wave in processor.wave_sizes:
        source = target_named(relative.name).in_wave(wave)
        opcodes = codec_for(source).opcodes
        row_of = {opcodes.at(index): row for index, row in enumerate(_rows(relative)) if row in trials}
        models = list(sample_instructions(relative.name, _SAMPLES, wave, wanted=row_of.__contains__))
        controls = TritonAssembler(source).ask(map(str, models))
        texts = {one: _renamed(str(one), renames) for one in models if _fits(one, controls[str(one)])}
        answers = TritonAssembler(target_named(processor.name).in_wave(wave)).ask(texts.values())
        for model, text in texts.items():
            trials[row_of[model.opcode]].append(_Trial(text, model, answers[text]))
    return trials


def _fits(model: Instruction, code: bytes | str, free: int = 0) -> bool:
    if isinstance(code, str) or len(code) != model.size:
        return False
    return not (int.from_bytes(code, "little") ^ model.bits) & ~(model.opcode.ignored | free)


def _confirmed(processor: Processor, relative: Processor, rows: list[Row], renames: dict[str, str]) -> list[Row]:
    formats = layout_of(processor).formats
    kept: dict[Row, list[_Trial]] = {}
    for row, trials in _trials(processor, relative, rows, renames).items():
        field = formats[row.format].op
        ops = {field.get(int.from_bytes(one.code, "little")) for one in trials if isinstance(one.code, bytes)}
        if not trials:
            print(f"{processor.name}: kept with no sample: {row.mnemonic} as {row.format}", file=sys.stderr)
            kept[row] = []
        elif len(ops) == 1 and all(_fits(one.model, one.code, field.mask) for one in trials):
            aliases = " ".join([row.aliases, *(name for name in _names(row) if name in renames)])
            kept[row._replace(mnemonic=_renamed(row.mnemonic, renames), aliases=aliases, op=str(ops.pop()))] = trials
        else:
            print(f"{processor.name}: left out: {relative.name}'s {row.mnemonic} as {row.format}", file=sys.stderr)
    return _with_confirmed_aliases(processor, kept)


def _with_confirmed_aliases(processor: Processor, kept: dict[Row, list[_Trial]]) -> list[Row]:
    """An alias holds for all the rows of a mnemonic, if the assembler knows it and encodes no sample otherwise."""
    spellings = [
        (alias, trial.text.replace(without_suffix(row.mnemonic), alias, 1), trial.code)
        for row, trials in kept.items()
        for alias in row.aliases.split()
        for trial in trials
        if "::" not in row.mnemonic
    ]
    answers = TritonAssembler(target_named(processor.name)).ask(text for _, text, _ in spellings)
    others = {alias for alias, text, code in spellings if isinstance(answers[text], bytes) and answers[text] != code}
    known = _known(processor, {alias for alias, _, _ in spellings}) - others
    return [row._replace(aliases=" ".join(sorted(known.intersection(row.aliases.split())))) for row in kept]
