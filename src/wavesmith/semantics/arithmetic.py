"""The few steps of which every operation is built. Whoever supplies them decides what a value is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, Protocol, TypeVar

Word = TypeVar("Word")
ONES: Final = 0xFFFFFFFF
SIGN: Final = 0x80000000


class Arithmetic(Protocol[Word]):
    """On unsigned words of 32 bits. A shift's count is 0 to 31, and a test gives the word 0 or 1."""

    def constant(self, number: int, /) -> Word:
        """The number is 0 to `ONES`."""

    def address(self, address: int, /) -> tuple[Word, Word]:
        """The low and the high word of an address in the code."""

    def add(self, a: Word, b: Word, /) -> Word: ...

    def subtract(self, a: Word, b: Word, /) -> Word: ...

    def multiply(self, a: Word, b: Word, /) -> Word:
        """The low word of the product."""

    def and_(self, a: Word, b: Word, /) -> Word: ...

    def or_(self, a: Word, b: Word, /) -> Word: ...

    def xor(self, a: Word, b: Word, /) -> Word: ...

    def shift_left(self, a: Word, count: Word, /) -> Word: ...

    def shift_right(self, a: Word, count: Word, /) -> Word: ...

    def shift_right_signed(self, a: Word, count: Word, /) -> Word: ...

    def equal(self, a: Word, b: Word, /) -> Word: ...

    def less(self, a: Word, b: Word, /) -> Word: ...

    def less_signed(self, a: Word, b: Word, /) -> Word: ...

    def select(self, condition: Word, if_one: Word, if_zero: Word, /) -> Word: ...

    def apply(self, function: Callable[..., int], /, *words: Word) -> Word:
        """For the rare rest. The function is pure and belongs to a module, so its identity can serve as a key."""


class Integers:
    """Values that are known."""

    def constant(self, number: int) -> int:
        return number

    def address(self, address: int) -> tuple[int, int]:
        return address & ONES, address >> 32 & ONES

    def add(self, a: int, b: int) -> int:
        return a + b & ONES

    def subtract(self, a: int, b: int) -> int:
        return a - b & ONES

    def multiply(self, a: int, b: int) -> int:
        return a * b & ONES

    def and_(self, a: int, b: int) -> int:
        return a & b

    def or_(self, a: int, b: int) -> int:
        return a | b

    def xor(self, a: int, b: int) -> int:
        return a ^ b

    def shift_left(self, a: int, count: int) -> int:
        return a << count & ONES

    def shift_right(self, a: int, count: int) -> int:
        return a >> count

    def shift_right_signed(self, a: int, count: int) -> int:
        return (a ^ SIGN) - SIGN >> count & ONES

    def equal(self, a: int, b: int) -> int:
        return int(a == b)

    def less(self, a: int, b: int) -> int:
        return int(a < b)

    def less_signed(self, a: int, b: int) -> int:
        return int(a ^ SIGN < b ^ SIGN)

    def select(self, condition: int, if_one: int, if_zero: int) -> int:
        return if_one if condition else if_zero

    def apply(self, function: Callable[..., int], *words: int) -> int:
        return function(*words)


INTEGERS: Final = Integers()
