"""How soon the language server answers an edit: python -m tools.editor_benchmark [FILE...]

A FILE is a source or a code object. A kernel of about 5,000 lines from llc 22 is always measured too.
"""

from __future__ import annotations

import gc
import re
import statistics
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import wavesmith
from tools.compiled import compiled, kernel_text
from tools.editor import Editor
from wavesmith.cli import lsp
from wavesmith.lsp.diagnostics import Diagnostics
from wavesmith.lsp.documents import Documents
from wavesmith.lsp.reading import Reading

_URI = "untitled:kernel"


def _edits(text: str, count: int) -> Iterator[str]:
    """Each adds an instruction at another place, and every other one is only half typed."""
    starts = [found.start() for found in re.finditer(r"(?m)^[ \t]*(?:[sv]_|\.long)", text)]
    for number in range(count):
        at = starts[len(starts) * number // count]
        yield text[:at] + ("\tv_mov_b32 v1,\n" if number % 2 else f"\ts_sleep {number}\n") + text[at:]


def _with_symbols(listing: str) -> str:
    """As people write registers by hand."""
    listing = re.sub(r"\bv\[(\d+):(\d+)\]", r"v[first+\1:first+\2]", listing)
    return ".set first, 0\n" + re.sub(r"\bv(\d+)\b", r"v[first+\1]", listing)


def _on_the_clock(text: str, count: int) -> tuple[list[float], int]:
    """From sending the text to having its diagnostics. The first is for opening it."""
    editor, times, most = Editor(), [], 0
    for version in (text, *_edits(text, count)):
        start = time.monotonic()
        most = max(most, len(editor.check(_URI, version)))
        times.append(time.monotonic() - start)
        time.sleep(0.2)
    editor.quit()
    return times, most


def _steps(text: str, count: int) -> list[float]:
    """The CPU time of assembling with the graph, of the rules, and of making diagnostics."""
    lsp.configure(parser := ArgumentParser())
    documents, arguments, rows = Documents(), parser.parse_args(["--no-config"]), []
    gc.disable()  # as in the server
    for version in (text, *_edits(text, count)):
        documents.put(_URI, 0, version)
        marks = [time.process_time()]
        reading = Reading(documents.buffers[documents.key_of(_URI)], documents, arguments, {})
        for step in (Reading.assemble, Reading.check, lambda one: list(Diagnostics(one, documents).all())):
            step(reading)
            marks.append(time.process_time())
        rows.append([end - start for start, end in pairwise(marks)])
    gc.enable()
    return [statistics.median(column) for column in zip(*rows[1:], strict=True)]


def measure_edits(paths: Sequence[Path], count: int = 10) -> None:
    texts = {"compiled by llc": compiled(kernel_text("gfx942", 0, 1550), "gfx942")}
    for path in paths:
        data = path.read_bytes()
        texts[path.name] = wavesmith.disassemble_object(data) if data.startswith(b"\x7fELF") else data.decode()
        if data.startswith(b"\x7fELF"):
            texts[f"{path.name}, with a symbol in each VGPR"] = _with_symbols(texts[path.name])
    print("| Kernel | Lines | Diagnostics | Opening | An edit | Slowest | Assembling | Rules | Diagnostics |")
    print("|---" * 9 + "|")
    for name, text in texts.items():
        (opening, *edits), most = _on_the_clock(text, count)
        figures = (opening, statistics.median(edits), max(edits), *_steps(text, count))
        print(f"| {name} | {len(text.splitlines()):,} | {most} |", *(f"{one:.3f} s |" for one in figures), flush=True)


if __name__ == "__main__":
    options = ArgumentParser(description=__doc__)
    options.add_argument("files", nargs="*", type=Path, metavar="FILE")
    measure_edits(options.parse_args().files)
