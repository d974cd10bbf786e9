"""What one instruction does whatever its registers hold, found by following each bit through its operation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple

from wavesmith.codec import Instruction, Operand
from wavesmith.isa.bit_fields import BitField
from wavesmith.semantics.arithmetic import INTEGERS
from wavesmith.semantics.scalar import execute
from wavesmith.semantics.vector import execute_lane

# From the lowest up, each bit is 0, 1, `_LOST`, or `_FIRST + n` for a copy of bit n of the register being followed.
_Bits = tuple[int, ...]
_LOST, _FIRST = -1, 2
_UNKNOWN: Final = (_LOST,) * 32
_FOLLOWED: Final = tuple(range(_FIRST, _FIRST + 32))


def _number(bits: _Bits) -> int | None:
    return sum(bit << at for at, bit in enumerate(bits)) if set(bits) <= {0, 1} else None


class _Tracer:
    def constant(self, number: int) -> _Bits:
        return tuple(number >> at & 1 for at in range(32))

    def address(self, address: int) -> tuple[_Bits, _Bits]:
        return _UNKNOWN, _UNKNOWN

    def apply(self, function: Callable[..., int], *words: _Bits) -> _Bits:
        numbers = [_number(word) for word in words]
        return _UNKNOWN if None in numbers else self.constant(function(*numbers))

    def add(self, a: _Bits, b: _Bits) -> _Bits:
        return self.apply(INTEGERS.add, a, b)

    def subtract(self, a: _Bits, b: _Bits) -> _Bits:
        return self.apply(INTEGERS.subtract, a, b)

    def multiply(self, a: _Bits, b: _Bits) -> _Bits:
        return self.apply(INTEGERS.multiply, a, b)

    def equal(self, a: _Bits, b: _Bits) -> _Bits:
        return self.apply(INTEGERS.equal, a, b)

    def less(self, a: _Bits, b: _Bits) -> _Bits:
        return self.apply(INTEGERS.less, a, b)

    def less_signed(self, a: _Bits, b: _Bits) -> _Bits:
        return self.apply(INTEGERS.less_signed, a, b)

    def and_(self, a: _Bits, b: _Bits) -> _Bits:
        return tuple(x if y == 1 or x == 0 else y if x == 1 or y == 0 else _LOST for x, y in zip(a, b, strict=True))

    def or_(self, a: _Bits, b: _Bits) -> _Bits:
        return tuple(x if y == 0 or x == 1 else y if x == 0 or y == 1 else _LOST for x, y in zip(a, b, strict=True))

    def xor(self, a: _Bits, b: _Bits) -> _Bits:
        return tuple(x if y == 0 else y if x == 0 else 0 if x == y == 1 else _LOST for x, y in zip(a, b, strict=True))

    def shift_left(self, a: _Bits, count: _Bits) -> _Bits:
        return _UNKNOWN if (places := _number(count)) is None else (0,) * places + a[: 32 - places]

    def shift_right(self, a: _Bits, count: _Bits) -> _Bits:
        return _UNKNOWN if (places := _number(count)) is None else a[places:] + (0,) * places

    def shift_right_signed(self, a: _Bits, count: _Bits) -> _Bits:
        return _UNKNOWN if (places := _number(count)) is None else a[places:] + a[-1:] * places

    def select(self, condition: _Bits, if_one: _Bits, if_zero: _Bits) -> _Bits:
        return {0: if_zero, 1: if_one}.get(condition[0], _UNKNOWN)


_TRACER: Final = _Tracer()


def set_to(instruction: Instruction, number: int) -> int:
    """The registers to which a scalar instruction always gives that number."""
    results = execute(instruction, _TRACER, lambda _: _UNKNOWN, 0) or []
    return sum(1 << register for register, bits in results if _number(bits) == number)


class FieldMove(NamedTuple):
    """The result is a field of the source, widened and then shifted left."""

    source: Operand
    field: BitField
    shift: int


def field_move(instruction: Instruction) -> FieldMove | None:
    """Of a vector instruction that does no more than that."""
    sources = [operand for operand in instruction.operands if operand.reads]
    if len(sources) != 1 or sources[0].width != 1 or instruction.writes.bit_count() != 1:
        return None
    followed = sources[0].reads.bit_length() - 1
    results = execute_lane(instruction, _TRACER, lambda register: _FOLLOWED if register == followed else _UNKNOWN)
    bits = results[0][1] if results else _UNKNOWN
    shift = next((at for at, bit in enumerate(bits) if bit), 0)
    bits = bits[shift:]
    if bits[0] < _FIRST:
        return None
    width = next((at for at, bit in enumerate(bits) if bit != bits[0] + at), len(bits))
    rest = set(bits[width:])
    is_signed = rest == {bits[width - 1]}
    return (
        FieldMove(sources[0], BitField(bits[0] - _FIRST, width, is_signed), shift) if is_signed or rest <= {0} else None
    )
