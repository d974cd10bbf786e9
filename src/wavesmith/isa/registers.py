"""Sets of registers as integers, one bit a register.

The numbering is the same on every target, so that an analysis need not know operand codes.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Final

_SGPR_BASE, _TTMP_BASE, _HWREG_BASE, _AGPR_BASE, _VGPR_BASE = 0, 108, 192, 256, 512
FILE_BASES = {"s": _SGPR_BASE, "ttmp": _TTMP_BASE, "hwreg": _HWREG_BASE, "a": _AGPR_BASE, "v": _VGPR_BASE}
_FILE_SIZES = {"s": 106, "ttmp": 16, "hwreg": 64, "a": 256, "v": 1024}
_SINGLES = {
    "vcc_lo": 106, "vcc_hi": 107, "m0": 124, "exec_lo": 126, "exec_hi": 127,
    "flat_scratch_lo": 128, "flat_scratch_hi": 129, "xnack_mask_lo": 130, "xnack_mask_hi": 131,
    "scc": 132, "vccz": 133, "execz": 134, "lds_direct": 135, "flat_scratch_base_lo": 136, "flat_scratch_base_hi": 137,
}  # fmt: skip
_SINGLE_NAMES = {bit: name for name, bit in _SINGLES.items()}


def span(file: str, first: int, count: int = 1) -> int:
    """`count` registers of a file ("s", "ttmp", "v", "a" or "hwreg"), from number `first` on."""
    return (1 << count) - 1 << FILE_BASES[file] + first


def named(name: str) -> int:
    """A register that has a name of its own, or the pair `name_lo` and `name_hi`. Any other name gives 0."""
    return 1 << _SINGLES[name] if name in _SINGLES else 3 << _SINGLES[f"{name}_lo"] if f"{name}_lo" in _SINGLES else 0


SGPRS: Final = span("s", 0, _FILE_SIZES["s"])
TTMPS: Final = span("ttmp", 0, _FILE_SIZES["ttmp"])
HWREGS: Final = span("hwreg", 0, _FILE_SIZES["hwreg"])
AGPRS: Final = span("a", 0, _FILE_SIZES["a"])
VGPRS: Final = span("v", 0, _FILE_SIZES["v"])
VECTOR: Final = AGPRS | VGPRS
NO_VECTOR: Final = (1 << _AGPR_BASE) - 1
_WHOLE_NAMES = {name: named(name) for name in [one.removesuffix("_lo").removesuffix("_hi") for one in _SINGLES]}
VCC: Final = named("vcc")
EXEC: Final = named("exec")
M0: Final = named("m0")
SCC: Final = named("scc")
FLAT_SCRATCH: Final = named("flat_scratch")
# These three stand for the operands src_vccz, src_execz and src_lds_direct. No instruction writes them.
VCCZ: Final = named("vccz")
EXECZ: Final = named("execz")
LDS_DIRECT: Final = named("lds_direct")
SCALAR: Final = SGPRS | TTMPS | VCC | EXEC | M0 | FLAT_SCRATCH | named("xnack_mask")


def pseudo(number: int) -> int:
    """A bit in a gap of the numbering, for something that an analysis treats like a register."""
    return 1 << 160 + number


PSEUDO: Final = pseudo(32) - pseudo(0)


def members(mask: int) -> list[int]:
    """The bit number of each register in the set, lowest first."""
    bits = []
    while mask:
        bit = mask.bit_length() - 1
        bits.append(bit)
        mask ^= 1 << bit
    bits.reverse()
    return bits


def lowest(mask: int) -> int:
    """The bit number of the first register in the set, or -1 if it is empty."""
    return (mask & -mask).bit_length() - 1


def name_of(bit: int) -> str:
    if bit in _SINGLE_NAMES:
        return _SINGLE_NAMES[bit]
    file = next(file for file, base in FILE_BASES.items() if base <= bit < base + _FILE_SIZES[file])
    number = bit - FILE_BASES[file]
    return f"hwreg({number})" if file == "hwreg" else f"{file}{number}"


def names(mask: int) -> tuple[str, ...]:
    return tuple(map(name_of, members(mask)))


def highest(mask: int, file: str) -> int:
    """How many registers of a file it takes to cover those in the set."""
    return (mask >> FILE_BASES[file] & (1 << _FILE_SIZES[file]) - 1).bit_length()


def ranges(mask: int, file: str) -> tuple[tuple[int, int], ...]:
    """The first and the last number of each run of a file's registers in the set."""
    numbers, runs = mask >> FILE_BASES[file] & (1 << _FILE_SIZES[file]) - 1, []
    while numbers:
        first = (numbers & -numbers).bit_length() - 1
        count = 1 if file == "hwreg" else ((numbers >> first) + 1 & ~(numbers >> first)).bit_length() - 1
        runs.append((first, first + count - 1))
        numbers &= -1 << first + count
    return tuple(runs)


def range_name(file: str, first: int, last: int) -> str:
    return f"{file}[{first}:{last}]" if last > first else name_of(FILE_BASES[file] + first)


@lru_cache(4096)
def describe(mask: int) -> str:
    """The set as people write it, such as `s4, vcc, v[0:3]`."""
    parts = [range_name(file, first, last) for file in _FILE_SIZES for first, last in ranges(mask, file)]
    for name, whole in _WHOLE_NAMES.items():
        if present := mask & whole:
            parts.append(name if present == whole else name_of(present.bit_length() - 1))
    return ", ".join(parts)


def traced(mask: int, origins: dict[int, int]) -> int:
    """What these registers were made from. One that `origins` lacks stands for itself."""
    found = 0
    for register in members(mask):
        found |= origins.get(register, 1 << register)
    return found
