"""The target's mnemonics and the source's macros, where a statement begins."""

from __future__ import annotations

import re
from functools import cache

from lsprotocol import types

from wavesmith.isa.opcodes import table_of
from wavesmith.isa.processors import Processor
from wavesmith.lsp.reading import Reading
from wavesmith.source.text import SourceFile

# What may stand before the cursor: labels, or the first half of a dual instruction, and then the start of a word.
_START = re.compile(r"(?:\s*[\w.$]+:(?!:))*\s*([\w.$]*)|[^;/#]*::\s*(\w*)")


def completions(reading: Reading, file: SourceFile, line: int, index: int) -> list[types.CompletionItem]:
    if reading.assembly is None or not (start := _START.fullmatch(file.lines[line - 1][:index])):
        return []
    # The editor narrows the list as more is typed, in its own fuzzy way.
    first = (start[1] or start[2] or "")[:1].lower()
    macros = [types.CompletionItem(name, kind=types.CompletionItemKind.Function) for name in reading.assembly.macros]
    every = [*_mnemonics(reading.assembly.image.target.processor), *macros]
    return [item for item in every if item.label.lower().startswith(first)]


@cache
def _mnemonics(processor: Processor) -> list[types.CompletionItem]:
    names = {half for name in table_of(processor).by_name for half in name.split("::")}
    return [types.CompletionItem(name, kind=types.CompletionItemKind.Keyword) for name in sorted(names)]
