"""Measures wavesmith beside LLVM 22's tools: python -m tools.benchmark FOLDER [--gfx1250 KERNEL]

FOLDER holds code objects, with some for gfx942. Each figure is the median over several runs of the CPU time of a
whole process. Ours and LLVM's take turns, so that both meet the same machine.
"""

from __future__ import annotations

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import wavesmith
from tools.editor_benchmark import measure_edits
from tools.launch_benchmark import measure_launches
from tools.samples import sample_lines

_WAVESMITH = shutil.which("wavesmith") or "wavesmith"
_MC = ("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj")
_OBJDUMP = ("llvm-objdump-22", "-d")
_SIZE_OF_5000_LINES = 37_000  # bytes of a code object
_MACROS = """
.set sums, 64
.macro step row, column
  .if (\\row + \\column) % 4 == 0
    ds_read_b128 v[8 + 4 * \\row:11 + 4 * \\row], v0 offset:16 * (8 * \\row + \\column)
    s_waitcnt lgkmcnt(0)
  .endif
  v_fma_f32 v[sums + 8 * \\row + \\column], v[8 + \\row], v[40 + \\column], v[sums + 8 * \\row + \\column]
.endm
.rept 300
  .irp row, 0, 1, 2, 3, 4, 5, 6, 7
    .set column, 0
    .rept 8
      step \\row, column
      .set column, column + 1
    .endr
  .endr
.endr
"""
Command = Sequence[str | Path]


class Cost(NamedTuple):
    cpu: float
    wall: float
    mebibytes: float


# A process's peak memory includes what it was forked from, so a small one starts it.
_LAUNCHER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def cost_of(command: Command) -> Cost:
    start = time.monotonic()
    status, cpu, kibibytes = subprocess.check_output([sys.executable, "-Sc", _LAUNCHER, *command]).split()
    if int(status) not in (0, 1 if command[1] in ("check", "fix") else 0):
        sys.exit(f"{command[0]} {command[1]} failed with {int(status)}")
    return Cost(float(cpu), time.monotonic() - start, int(kibibytes) / 1024)


def _accepted_by_llvm(lines: list[str]) -> str:
    result = subprocess.run([*_MC, "-o", os.devnull], input="\n".join(lines), capture_output=True, text=True)
    refused = {int(number) for number in re.findall(r"<stdin>:(\d+):\d+: error", result.stderr)}
    return "".join(f"{line}\n" for number, line in enumerate(lines, 1) if number not in refused)


def _jobs(kernels: list[Path], gfx1250: Path | None, scratch: Path) -> Iterator[tuple[str, Command, Command | None]]:
    folder, output = scratch / "kernels", scratch / "out"
    folder.mkdir()
    copies = [Path(shutil.copy(path, folder / f"{number}.co")) for number, path in enumerate(kernels)]
    typical = sorted(copies, key=lambda path: path.stat().st_size)[len(copies) // 2]
    listings = (wavesmith.disassemble_object(path.read_bytes()) for path in copies)
    on_gfx942 = [text for text in listings if "--gfx942" in text.partition("\n")[0]][:25]
    code = [line for text in on_gfx942 for line in re.findall(r"(?m)^\t[a-z]+_.*\n", text) if ".L" not in line]
    sources = {
        f"assemble {len(on_gfx942)} kernels": "".join(line for line in code if "branch" not in line),
        "assemble lines that never repeat": _accepted_by_llvm(sample_lines("gfx942", each=10)),
        "assemble macros": _MACROS,
    }
    yield f"disassemble {len(copies)} kernels", ["disasm", "-j1", folder, "-o", scratch / "text"], [*_OBJDUMP, *copies]
    yield f"check {len(copies)} kernels", ["check", "-j1", folder], [*_OBJDUMP, *copies]
    yield "check one typical kernel", ["check", typical], [*_OBJDUMP, typical]
    for title, text in sources.items():
        (source := scratch / "source.s").write_text(text)
        yield title, ["asm", "--target", "gfx942", source, "-o", output], [*_MC, source, "-o", output]
    source.write_text(re.sub(r"(?m)^\ts_(nop|waitcnt).*\n", "", wavesmith.disassemble_object(typical.read_bytes())))
    yield "fix that kernel, stripped of its waits", ["fix", source, "-o", output], None
    if gfx1250:
        yield "check a gfx1250 kernel", ["check", gfx1250], [*_OBJDUMP, gfx1250]


def _measure_whole(folder: Path, runs: int) -> None:
    pairs = [[cost_of([_WAVESMITH, "check", f"-j{jobs}", folder]) for jobs in (1, 2)] for _ in range(runs)]
    for jobs, costs in enumerate(zip(*pairs, strict=True), 1):
        wall, memory = statistics.median(one.wall for one in costs), max(one.mebibytes for one in costs)
        print(f"check the whole folder with -j{jobs}: {wall:.1f} s on the clock, {memory:.0f} MiB")
    print(f"two processes are {statistics.median(one.wall / two.wall for one, two in pairs):.2f} times as fast")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gfx1250", type=Path, metavar="KERNEL", help="a code object for gfx1250")
    parser.add_argument("--kernels", type=int, default=80, help="the size of the seeded sample")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--whole", action="store_true", help="also check the whole folder, with one process and two")
    arguments = parser.parse_args()
    every = sorted(path for pattern in ("*.co", "*.hsaco") for path in arguments.folder.rglob(pattern))
    if not every:
        sys.exit(f"{arguments.folder} has no code objects")
    kernels = random.Random(0).sample(every, min(arguments.kernels, len(every)))
    print("| Job | wavesmith | LLVM | Share | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for title, ours, theirs in _jobs(kernels, arguments.gfx1250, Path(scratch)):
            pairs = [(cost_of([_WAVESMITH, *ours]), theirs and cost_of(theirs).cpu) for _ in range(arguments.runs)]
            beside = "| |"
            if theirs:
                share = statistics.median(own.cpu / other for own, other in pairs)
                beside = f"{statistics.median(other for _, other in pairs):.3f} s | {share:.2f} |"
            cpu, memory = statistics.median(own.cpu for own, _ in pairs), max(own.mebibytes for own, _ in pairs)
            print(f"| {title} | {cpu:.3f} s | {beside} {memory:.0f} MiB |", flush=True)
    print()
    measure_launches(arguments.runs)
    print()
    measure_edits([min(kernels, key=lambda path: abs(path.stat().st_size - _SIZE_OF_5000_LINES))])
    if arguments.whole:
        _measure_whole(arguments.folder, arguments.runs)


if __name__ == "__main__":
    main()
