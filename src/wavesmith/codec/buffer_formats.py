"""The data formats of typed buffer instructions."""

from __future__ import annotations

from wavesmith.codec.immediates import Style
from wavesmith.errors import StatementError
from wavesmith.isa.layouts.schema import Layout

_SIZES = "INVALID 8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 16_16_16_16 32_32_32"
_DATA = tuple(f"BUF_DATA_FORMAT_{name}" for name in (*_SIZES.split(), "32_32_32_32", "RESERVED_15"))
_KINDS = ("UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT")
_NUMBERS = tuple(f"BUF_NUM_FORMAT_{name}" for name in _KINDS)
DEFAULT_DATA_FORMAT = 1


class SplitFormat(Style):
    """The sizes of the channels in the low four bits, and how to read them in the high three."""

    names: tuple[str, ...] = (*_DATA, *_NUMBERS)

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.lowest = 0

    def show(self, value: int) -> str:
        data, number = value & 15, value >> 4
        return f"[{','.join([_DATA[data]] * (data != DEFAULT_DATA_FORMAT) + [_NUMBERS[number]] * (number != 0))}]"

    def meaning(self, value: int) -> str:
        """Such as `8_8_UNORM`."""
        return f"{_DATA[value & 15].removeprefix('BUF_DATA_FORMAT_')}_{_KINDS[value >> 4]}"

    def number(self, value: object, what: str = "the operand") -> int:
        if not isinstance(value, list):
            return super().number(value, what)
        data = [_DATA.index(name) for name in value if name in _DATA]
        numbers = [_NUMBERS.index(name) for name in value if name in _NUMBERS]
        if not value or len(value) != min(len(data), 1) + min(len(numbers), 1):
            raise StatementError("expected a data format, a number format, or one of each")
        return (data[0] if data else DEFAULT_DATA_FORMAT) | sum(numbers) << 4


def _unified_names(is_full: bool) -> list[str]:
    every = _KINDS[:6]
    kinds = {
        "8": every, "16": (*every, "FLOAT"), "8_8": every, "32": ("UINT", "SINT", "FLOAT"), "16_16": (*every, "FLOAT"),
        "10_11_11": ("FLOAT",), "11_11_10": ("FLOAT",), "10_10_10_2": ("UNORM", "SNORM", "UINT", "SINT"),
        "2_10_10_10": every, "8_8_8_8": every, "32_32": ("UINT", "SINT", "FLOAT"), "16_16_16_16": (*every, "FLOAT"),
        "32_32_32": ("UINT", "SINT", "FLOAT"), "32_32_32_32": ("UINT", "SINT", "FLOAT"),
    }  # fmt: skip
    if is_full:
        kinds |= {"10_11_11": (*every, "FLOAT"), "11_11_10": (*every, "FLOAT"), "10_10_10_2": every}
    return ["BUF_FMT_INVALID", *(f"BUF_FMT_{size}_{kind}" for size, listed in kinds.items() for kind in listed)]


class UnifiedFormat(SplitFormat):
    """One list has the pairs that exist. They may still be written as pairs."""

    _UNIFIED = _unified_names(is_full=False)
    names = (*SplitFormat.names, *_UNIFIED)

    def show(self, value: int) -> str:
        return f"[{self._UNIFIED[value]}]" if value < len(self._UNIFIED) else str(value)

    def meaning(self, value: int) -> str:
        return self.show(value).strip("[]").removeprefix("BUF_FMT_")

    def number(self, value: object, what: str = "the operand") -> int:
        if not isinstance(value, list):
            return super().number(value, what)
        name = value[0] if len(value) == 1 else ""
        if name not in self._UNIFIED:
            name = f"BUF_FMT_{super().meaning(super().number(value))}".replace("INVALID_UNORM", "INVALID")
        if name not in self._UNIFIED:
            raise StatementError("this GPU has no such format")
        return self._UNIFIED.index(name)


class FullFormat(UnifiedFormat):
    """The list of gfx10, which also has the formats of 10 and 11 bits that gfx11 dropped."""

    _UNIFIED = _unified_names(is_full=True)
    names = (*SplitFormat.names, *_UNIFIED)
