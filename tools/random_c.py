"""Random C kernels, run by `wavesmith.run` and natively: python -m tools.random_c SEEDS TARGET[:64]...

One function of a work-item's number is compiled for the GPU and for this CPU, so the expected results owe nothing to
our reading of the manuals. No program has undefined behaviour, and every float is finite and rounded as IEEE says.
"""

from __future__ import annotations

import ctypes
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import wavesmith

GRID, BLOCK = 2, 80  # so that a wave is partly filled
ITEMS, LEVELS = GRID * BLOCK, "0123s"
_TYPES = {"u8": 8, "u16": 16, "u32": 32, "u64": 64}
_NAMES = [f"{kind}_{number}" for kind in _TYPES for number in range(2)]
_TABLE = 8  # words, which the compiler puts in scratch or in indexed registers
# Of operands `a` and `b` of the unsigned type `u`. `s` is its signed twin, and `n` its bits.
_OPERATIONS = (
    *(f"({{w}}){{a}} {operator} {{b}}" for operator in "+-*&|^"),
    "({w}){a} << {b} % {n}",
    "{a} >> {b} % {n}",
    "({s}){a} >> {b} % {n}",
    "{a} / ({b} | 1)",
    "{a} % ({b} | 1)",
    "({s}){a} / ({s})({b} >> 1 | 1)",
    "{a} < {b} ? {a} : {b}",
    "({s}){a} > ({s}){b} ? {a} : ~{b}",
    "__builtin_rotateleft{n}({a}, {b})",
    "__builtin_bitreverse{n}({a})",
    "__builtin_popcountll({a}) + __builtin_clzll({b} | 1)",
    "table[{a} % TABLE]",
    "in[{a} % ITEMS]",
    *(
        f"bits_of_{kind}(({kind})({{s}}){{a}} {operator} (({kind}){{b}} + 0.5f))"
        for kind in ("float", "double")
        for operator in "+*/"
    ),
    "(i32)((float)(i16){a} * 0.37f)",
)
_HEAD = """
static u32 bits_of_float(float x) { return __builtin_bit_cast(u32, x); }
static u64 bits_of_double(double x) { return __builtin_bit_cast(u64, x); }
"""
_TAIL = """
#ifdef __AMDGCN__
__attribute__((amdgpu_kernel)) void k(const u64 *in, u64 *out) {
  item(__builtin_amdgcn_workgroup_id_x() * BLOCK + __builtin_amdgcn_workitem_id_x(), in, out);
}
#else
void k(const u64 *in, u64 *out) { for (u32 id = 0; id < ITEMS; id++) item(id, in, out); }
#endif
"""


def _expression(chance: random.Random, kind: str, depth: int) -> str:
    bits = _TYPES[kind]
    if not depth:
        constant = chance.choice([1, 7, 255, 1 << bits - 1, chance.getrandbits(bits)])
        # The last is the same in all lanes, which brings in the scalar unit.
        leaves = [*chance.sample(_NAMES, 4), f"{constant}ull", f"in[{chance.randrange(ITEMS)}]"]
        return f"(({kind}){chance.choice(leaves)})"
    a, b = (_expression(chance, kind, chance.randrange(depth)) for _ in "ab")
    operation = chance.choice(_OPERATIONS).format(a=a, b=b, n=bits, s=f"i{bits}", w=f"u{max(bits, 32)}")
    return f"(({kind})({operation}))"


def _statements(chance: random.Random, count: int, depth: int) -> str:
    return "\n".join(_statement(chance, depth) for _ in range(count))


def _statement(chance: random.Random, depth: int) -> str:
    name = chance.choice(_NAMES)
    value = _expression(chance, name.partition("_")[0], 3)
    match chance.randrange(7 if depth else 5):
        case 4:
            return f"table[{name} % TABLE] ^= {value};"
        case 5:
            arms = [_statements(chance, 2, depth - 1) for _ in range(2)]
            return f"if ({value} & 1) {{\n{arms[0]}\n}} else {{\n{arms[1]}\n}}"
        case 6:
            return f"for (u32 left = {value} % 4; left; left--) {{\n{_statements(chance, 2, depth - 1)}\n}}"
    return f"{name} ^= {value};"  # so that no variable loses what it had, and none decays to a constant


def program(seed: int) -> str:
    parts = [f"typedef __UINT{n}_TYPE__ u{n}; typedef __INT{n}_TYPE__ i{n};" for n in _TYPES.values()]
    parts += [f"enum {{ ITEMS = {ITEMS}, BLOCK = {BLOCK}, TABLE = {_TABLE} }};", _HEAD]
    parts += ["static void item(u32 id, const u64 *in, u64 *out) {", "u32 table[TABLE];"]
    parts += ["for (u32 at = 0; at < TABLE; at++) table[at] = id * at;"]
    parts += [f"{name.partition('_')[0]} {name} = in[(id + {at}) % ITEMS];" for at, name in enumerate(_NAMES)]
    parts += [_statements(random.Random(seed), 8, 2)]
    parts += [f"out[{at} * ITEMS + id] = {name};" for at, name in enumerate([*_NAMES, "table[id % TABLE]"])]
    return "\n".join([*parts, "}", _TAIL])


def _built(source: str, path: Path, *flags: str) -> Path:
    compiler = ["clang-22", "-xc", "-", "-c", "-w", "-fPIC", "-ffp-contract=off", "-o", f"{path}.o", *flags]
    subprocess.run(compiler, input=source, text=True, check=True)
    subprocess.run(["ld.lld-22", "-shared", f"{path}.o", "-o", path], check=True)
    return path


def wrong_words(seed: int, target: str, level: str, wave64: bool = False) -> int:
    """How many results of the launch differ from the CPU's."""
    source, inputs = program(seed), np.random.default_rng(seed).integers(0, 2**64, ITEMS, np.uint64)
    inputs[-4:] = [0, 1, 2**63, 2**64 - 1]
    expected, found = (np.zeros(ITEMS * (len(_NAMES) + 1), np.uint64) for _ in range(2))
    flags = [
        "--target=amdgcn-amd-amdhsa",
        "-nogpulib",
        f"-mcpu={target}",
        f"-O{level}",
        *["-mwavefrontsize64"] * wave64,
    ]
    with tempfile.TemporaryDirectory() as folder:
        native = ctypes.CDLL(str(_built(source, Path(folder, "native.so"))))
        native.k(ctypes.c_void_p(inputs.ctypes.data), ctypes.c_void_p(expected.ctypes.data))
        code = _built(source, Path(folder, "kernel.co"), *flags).read_bytes()
    wavesmith.run(code, [inputs, found], grid=GRID, block=BLOCK, sanitize=False)
    return int((found != expected).sum())


def main(seeds: int, targets: list[str]) -> int:
    failures = 0
    for target in targets:
        name, _, wave = target.partition(":")
        for seed in range(seeds):
            level = LEVELS[seed % len(LEVELS)]
            if wrong := wrong_words(seed, name, level, wave == "64"):
                failures += 1
                print(f"{target} -O{level}, seed {seed}: {wrong} wrong results")
    print(f"{failures} of {seeds * len(targets)} programs differ")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
