"""Bytes as data directives."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from itertools import groupby

from wavesmith.regexes import regex

_TEXT = regex(rb"(?:[ !#-\[\]-~]{4,}\0)+")
_LONG_RUN = 4


def data_lines(data: bytes) -> Iterator[str]:
    if _TEXT.fullmatch(data):
        yield from (f'\t.asciz "{text.decode()}"' for text in data.split(b"\0")[:-1])
        return
    count = len(data) // 4
    runs = [(word, len(list(run))) for word, run in groupby(struct.unpack_from(f"<{count}I", data))]
    for is_long, group in groupby(runs, lambda run: run[1] > _LONG_RUN):
        if is_long:
            yield from (f"\t.fill {times}, 4, {word:#x}" for word, times in group)
        else:
            words = [f"{word:#010x}" for word, times in group for _ in range(times)]
            yield from (f"\t.long {', '.join(words[at : at + 4])}" for at in range(0, len(words), 4))
    if len(data) % 4:
        yield f"\t.byte {', '.join(f'{byte:#04x}' for byte in data[4 * count :])}"
