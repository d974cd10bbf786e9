"""The lane patterns of ds_swizzle_b32, which sit in its offset."""

from __future__ import annotations

from collections.abc import Sequence

from wavesmith.codec.immediates import Style, in_range
from wavesmith.codec.tokens import Call
from wavesmith.errors import StatementError
from wavesmith.isa.layouts.schema import Layout

_QUAD, _ROTATE, _FFT = 0x8000, 0xC000, 0xE000
_ARGUMENT_COUNTS = {"QUAD_PERM": 4, "BITMASK_PERM": 1, "BROADCAST": 2, "SWAP": 1, "REVERSE": 1, "ROTATE": 2, "FFT": 1}
# What each letter of a bit mask puts in the fields `and`, `or` and `xor`.
_MASK_LETTERS = {"0": 0, "1": 1 << 5, "p": 1, "i": 1 | 1 << 10}


def _group(size: int | str, lowest: int, highest: int) -> int:
    size = in_range(size, lowest, highest, "the group size")
    if size.bit_count() != 1:
        raise StatementError("the group size must be a power of two")
    return size


class Swizzle(Style):
    calls = ("swizzle",)
    names = tuple(_ARGUMENT_COUNTS)
    lossy = True

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.lowest = 0

    def show(self, value: int) -> str:
        if value >= _FFT:
            return f"swizzle(FFT,{value & 31})"
        if value >= _ROTATE:
            return f"swizzle(ROTATE,{value >> 10 & 1},{value >> 5 & 31})"
        if value & 0xFF00 == _QUAD:
            return f"swizzle(QUAD_PERM,{','.join(str(value >> shift & 3) for shift in (0, 2, 4, 6))})"
        if value & _QUAD:
            return str(value)
        keep, force, flip = value & 31, value >> 5 & 31, value >> 10 & 31
        if keep == 31 and not force and flip.bit_count() == 1:
            return f"swizzle(SWAP,{flip})"
        if keep == 31 and not force and flip and (flip + 1).bit_count() == 1:
            return f"swizzle(REVERSE,{flip + 1})"
        size = 32 - keep
        if size > 1 and size.bit_count() == 1 and force < size and not flip:
            return f"swizzle(BROADCAST,{size},{force})"
        from_zeros, from_ones = force ^ flip, (keep | force) ^ flip
        letters = ("0pi1"[(from_zeros >> at & 1) * 2 + (from_ones >> at & 1)] for at in range(4, -1, -1))
        return f'swizzle(BITMASK_PERM,"{"".join(letters)}")'

    def parse(self, calls: Sequence[Call]) -> int:
        mode, *arguments = calls[0].arguments or ("",)
        if _ARGUMENT_COUNTS.get(str(mode)) != len(arguments):
            raise StatementError(f"expected one of {', '.join(self.names)}, with its arguments")
        first = arguments[0]
        match mode:
            case "QUAD_PERM":
                return _QUAD | sum(in_range(lane, 0, 3, "a lane") << 2 * at for at, lane in enumerate(arguments))
            case "BITMASK_PERM":
                if not isinstance(first, str) or len(first) != 5 or first.strip("01pi"):
                    raise StatementError("a mask is five of the letters 0, 1, p and i")
                return sum(_MASK_LETTERS[letter] << at for at, letter in enumerate(reversed(first)))
            case "BROADCAST":
                size = _group(first, 2, 32)
                return 32 - size | in_range(arguments[1], 0, size - 1, "the lane") << 5
            case "SWAP":
                return 31 | _group(first, 1, 16) << 10
            case "REVERSE":
                return 31 | _group(first, 2, 32) - 1 << 10
            case "ROTATE":
                return (
                    _ROTATE
                    | in_range(first, 0, 1, "the direction") << 10
                    | in_range(arguments[1], 0, 31, "the size") << 5
                )
        return _FFT | in_range(first, 0, 31, "the pattern")


class Lanes(Style):
    """DPP8: for each of eight lanes, the one that it reads."""

    def show(self, value: int) -> str:
        return f"[{','.join([str(value >> shift & 7) for shift in range(0, 24, 3)])}]"

    def number(self, value: object, what: str = "the operand") -> int:
        if not isinstance(value, list) or len(value) != 8:
            raise StatementError("dpp8 takes a list of eight lanes")
        return sum(in_range(lane, 0, 7, "a lane") << 3 * index for index, lane in enumerate(value))
