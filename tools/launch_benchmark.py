"""Measures `wavesmith.run` on the example GEMM, beside tinygrad's emulator if that can be imported.

python -m tools.launch_benchmark runs this part of the benchmark alone.
"""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import wavesmith

_SOURCE = (Path(__file__).parent.parent / "examples" / "gemm.s").read_text()
_SIZES = (64, 256, 512)
_LARGEST_FOR_TINYGRAD = 256
_RSRC2 = 2 << 1 | 1 << 7 | 1 << 8  # as the example's descriptor has it: two user SGPRs, and the workgroup's x and y
Array = NDArray[Any]
Emulator = Callable[[Array, Array, Array], Any]


def _ours(a: Array, b: Array, c: Array) -> int:
    size = len(c)
    result = wavesmith.run(_SOURCE, [a, b, c, size, size], grid=(size // 16, size // 16), block=64, sanitize=False)
    return result.instructions


def _tinygrad() -> Emulator | None:
    """Its emulator lies among its tests, so the root of a checkout must be on PYTHONPATH."""
    try:
        emulator = import_module("test.mockgpu.amd.emu")
    except ImportError:
        return None
    code = np.frombuffer(wavesmith.assemble(_SOURCE) + bytes(16), np.uint8)

    def launch(a: Array, b: Array, c: Array) -> None:
        size = len(c)
        values = np.array([a.ctypes.data, b.ctypes.data, c.ctypes.data, size << 32 | size], np.uint64)
        shape = size // 16, size // 16, 1, 64, 1, 1
        emulator.run_asm(code.ctypes.data, len(code), *shape, values.ctypes.data, _RSRC2, arch="cdna")

    return launch


def _measured(emulator: Emulator, size: int, runs: int) -> tuple[float, Any]:
    """Small whole numbers make the product exact, so every run is checked."""
    a, b = np.random.default_rng(0).integers(-3, 4, (2, size, size)).astype(np.float16)
    times = []
    for _ in range(runs):
        c, start = np.zeros((size, size), np.float32), time.process_time()
        result = emulator(a, b, c)
        times.append(time.process_time() - start)
        np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32).T)
    return statistics.median(times), result


def measure_launches(runs: int) -> None:
    theirs = _tinygrad()
    for emulator in filter(None, [_ours, theirs]):
        _measured(emulator, 16, 1)  # imports, and tinygrad's compiling of each instruction, are not counted
    print("| GEMM | Instructions | wavesmith | Each | MFLOP/s | tinygrad |\n|---|---|---|---|---|---|")
    for size in _SIZES:
        ours, count = _measured(_ours, size, runs)
        other = f"{_measured(theirs, size, runs)[0]:.3f} s" if theirs and size <= _LARGEST_FOR_TINYGRAD else ""
        rates = f"{1e6 * ours / count:.2f} µs | {2e-6 * size**3 / ours:,.0f}"
        print(f"| {size} cubed | {count:,} | {ours:.3f} s | {rates} | {other} |", flush=True)


if __name__ == "__main__":
    measure_launches(3)
