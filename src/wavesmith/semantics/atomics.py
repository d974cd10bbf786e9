"""What each atomic leaves in memory, given what it finds there and its operands. All are arrays of unsigned bits."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Final, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Bits = NDArray[Any]
Function = Callable[..., Bits]
# The manual lets the width be configured, and does not say how. 29 is Triton's kBarrierCountBitWidth.
_PENDING_BITS: Final = 29
_LOW_WORD: Final = 0xFFFF_FFFF


class Update(NamedTuple):
    name: str
    apply: Function
    merge: Function | None = None  # gives the one operand that does what two do in turn
    mostly_fails: bool = False  # of many lanes at one address, few change it


def _second(_: Bits, new: Bits) -> Bits:
    return new


def _signed(function: Function) -> Function:
    def apply(old: Bits, new: Bits) -> Bits:
        kind = f"i{old.itemsize}"
        return function(old.view(kind), new.view(kind)).view(old.dtype)

    return apply


def _compare_swap(old: Bits, new: Bits, expected: Bits) -> Bits:
    return np.where(old == expected, new, old)


def _swap_marked(old: Bits, new: Bits) -> Bits:
    """Each word whose highest bit is set is stored without it."""
    words = new.view(np.uint32)
    return np.where(words >> 31, words & 0x7FFF_FFFF, old.view(np.uint32)).view(old.dtype)


def _add_in_order(old: Bits, new: Bits) -> Bits:
    """The low word says whose turn it is, and the high word is the sum."""
    added = (old >> 32) + (new >> 32) << 32 | old + 1 & _LOW_WORD
    return np.where((old ^ new) & _LOW_WORD, old, added)


def _arrive(old: Bits, count: Bits) -> Bits:
    """The pending count borrows from the phase above it, and then starts again from the high word."""
    pending = (1 << _PENDING_BITS) - 1
    state = old - count & _LOW_WORD
    restarted = state & (_LOW_WORD ^ pending) | old >> 32 & 0xFFFF
    return np.asarray(old >> 32 << 32 | np.where(count & _LOW_WORD > old & pending, restarted, state))


_MERGING: Final[dict[str, Function]] = {
    "add": np.add, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "swap": _second,
    "minimum": np.minimum, "maximum": np.maximum,
}  # fmt: skip
_OTHERS: Final[dict[str, Function]] = {
    "subtract": np.subtract,
    "subtract_from": lambda old, new: new - old,
    "subtract_clamped": lambda old, new: old - np.minimum(old, new),
    "subtract_if_enough": lambda old, new: np.where(old >= new, old - new, old),
    "increment": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "decrement": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "mask_or": lambda old, mask, new: old & ~mask | new,
    "wrap": lambda old, less, more: np.where(old >= less, old - less, old + more),
    "compare_swap": _compare_swap,
    "swap_marked": _swap_marked,
    "add_in_order": _add_in_order,
    "arrive": _arrive,
}
TAKE_TWO: Final = frozenset({"mask_or", "wrap", "compare_swap"})


class _Floats:
    def __init__(self, kind: Any, flushes_inputs: bool, flushes_results: bool) -> None:
        info = ml_dtypes.finfo(kind)  # type: ignore[no-untyped-call]
        self._kind, self._bits = kind, np.dtype(f"u{info.bits // 8}")
        self._sign, self._quiet = 1 << info.bits - 1, 1 << info.nmant - 1
        self._infinity = self._sign - (1 << info.nmant)
        self._flushes_inputs, self._flushes_results = flushes_inputs, flushes_results

    def _flushed(self, bits: Bits) -> Bits:
        return np.where(bits & self._infinity, bits, bits & self._sign)

    def _inputs(self, *values: Bits) -> list[Bits]:
        return [self._flushed(one.view(self._bits)) if self._flushes_inputs else one.view(self._bits) for one in values]

    def _is_nan(self, bits: Bits) -> Bits:
        return bits & self._sign - 1 > self._infinity

    def add(self, old: Bits, new: Bits) -> Bits:
        a, b = self._inputs(old, new)
        total = (a.view(self._kind) + b.view(self._kind)).view(self._bits)
        if (is_nan := self._is_nan(total)).any():
            nan = np.where(self._is_nan(a), a, np.where(self._is_nan(b), b, self._sign | self._infinity))
            total = np.where(is_nan, nan | self._quiet, total)
        return (self._flushed(total) if self._flushes_results else total).view(old.dtype)

    def extreme(self, old: Bits, new: Bits, *, is_maximum: bool, heeds_signals: bool) -> Bits:
        """A number wins over a NaN, unless that signals. -0 is less than 0."""
        a, b = self._inputs(old, new)
        rank_a, rank_b = (np.where(one & self._sign, ~one, one | self._sign) for one in (a, b))
        result = np.where((rank_a > rank_b) == is_maximum, a, b)
        result = np.where(self._is_nan(b), a, np.where(self._is_nan(a), b, result))
        result = np.where(self._is_nan(result), result | self._quiet, result)
        for one in (b, a) if heeds_signals else ():
            result = np.where(self._is_nan(one) & (one & self._quiet == 0), one | self._quiet, result)
        return result

    def compare_swap(self, old: Bits, new: Bits, expected: Bits) -> Bits:
        old, new, expected = self._inputs(old, new, expected)
        return np.where(old.view(self._kind) == expected.view(self._kind), new, old)


_FLOATS: Final = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


@cache
def update_of(name: str, kind: str, flushes_inputs: bool = False, flushes_results: bool = False) -> Update:
    """By the name and the type in the tables. The flags are about denormal floats."""
    mostly_fails = name in ("compare_swap", "add_in_order")
    if kind in _FLOATS:
        floats = _Floats(_FLOATS[kind], flushes_inputs, flushes_results)
        if name.startswith(("minimum", "maximum")):
            is_maximum, heeds_signals = name.startswith("maximum"), not name.endswith("_number")
            return Update(name, partial(floats.extreme, is_maximum=is_maximum, heeds_signals=heeds_signals))
        return Update(name, floats.compare_swap if mostly_fails else floats.add, None, mostly_fails)
    if name in _MERGING:
        function = _signed(_MERGING[name]) if kind.startswith("i") else _MERGING[name]
        return Update(name, function, function)
    return Update(name, _OTHERS[name], np.add if name == "subtract" else None, mostly_fails)
