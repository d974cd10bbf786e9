"""The operations that the opcode tables name. Scalar and vector instructions share them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from wavesmith.isa.operations import Gap, Operation
from wavesmith.semantics import bitwise, functions, integer
from wavesmith.semantics.bitwise import not_, opposite

# Takes an arithmetic and then words, whatever a word is to that arithmetic.
Formula = Callable[..., Any]


class Definition(NamedTuple):
    """`result` takes the words of the sources, and gives a word or, if `is_wide`, a pair of them.

    `flag` is what goes to SCC or to a carry bit, where the opcode writes one. It takes the words of the result and then
    those of the sources. Without it, the flag says that the result is not zero.
    """

    result: Formula
    flag: Formula | None = None
    is_wide: bool = False


def _wide(result: Formula) -> Definition:
    return Definition(result, is_wide=True)


def _on_each_word(formula: Formula) -> Definition:
    return _wide(lambda a, *words: (formula(a, *words[::2]), formula(a, *words[1::2])))


def _applied(function: Callable[..., int]) -> Definition:
    return Definition(lambda a, *words: a.apply(function, *words))


def _negated(test: Formula) -> Definition:
    return Definition(lambda a, *words: opposite(a, test(a, *words)))


def _choice(takes_first: Formula) -> Definition:
    return Definition(lambda a, x, y: a.select(takes_first(a, x, y), x, y), lambda a, _, x, y: takes_first(a, x, y))


def _then(first: Formula, second: Formula) -> Formula:
    return lambda a, x, y, z: second(a, first(a, x, y), z)


_LOGIC: dict[str, Formula] = {
    "move": lambda a, x: x,
    "not": not_,
    "and": lambda a, x, y: a.and_(x, y),
    "or": lambda a, x, y: a.or_(x, y),
    "xor": lambda a, x, y: a.xor(x, y),
    "nand": lambda a, x, y: not_(a, a.and_(x, y)),
    "nor": lambda a, x, y: not_(a, a.or_(x, y)),
    "xnor": lambda a, x, y: not_(a, a.xor(x, y)),
    "and_not": lambda a, x, y: a.and_(x, not_(a, y)),
    "or_not": lambda a, x, y: a.or_(x, not_(a, y)),
    "whole_quads": _applied(functions.whole_quads).result,
}
_TESTS: dict[str, Formula] = {
    "zero": bitwise.is_zero,
    "equal": lambda a, x, y: a.equal(x, y),
    "equal64": integer.equal64,
    "less": lambda a, x, y: a.less(x, y),
    "less_signed": lambda a, x, y: a.less_signed(x, y),
    "bit_set": bitwise.has_bit,
    "bit_set64": bitwise.has_bit64,
}
_ADD: Formula = lambda a, x, y: a.add(x, y)  # noqa: E731
_SUBTRACT: Formula = lambda a, x, y: a.subtract(x, y)  # noqa: E731
_MULTIPLY: Formula = lambda a, x, y: a.multiply(x, y)  # noqa: E731

DEFINITIONS: dict[str, Definition] = {
    **{name: Definition(formula) for name, formula in (_LOGIC | _TESTS).items()},
    **{f"{name}64": _on_each_word(formula) for name, formula in _LOGIC.items()},
    **{f"not_{name}": _negated(test) for name, test in _TESTS.items()},
    "select": Definition(lambda a, condition, x, y: a.select(condition, x, y)),
    "select64": _wide(
        lambda a, condition, *words: (a.select(condition, *words[::2]), a.select(condition, *words[1::2]))
    ),
    # Sums and products.
    "add": Definition(_ADD, integer.carry),
    "add_signed": Definition(_ADD, integer.sum_overflows),
    "add_with_carry": Definition(integer.add_with_carry, integer.chained_carry),
    "add64": _wide(integer.add64),
    "subtract": Definition(_SUBTRACT, integer.borrow),
    "subtract_signed": Definition(_SUBTRACT, integer.difference_overflows),
    "subtract_with_borrow": Definition(integer.subtract_with_borrow, integer.chained_borrow),
    "subtract64": _wide(integer.subtract64),
    "multiply": Definition(_MULTIPLY),
    "multiply_high": _applied(functions.high_product),
    "multiply_high_signed": _applied(functions.high_product_signed),
    "multiply64": _wide(integer.multiply64),
    "absolute": Definition(integer.absolute),
    "distance": Definition(lambda a, x, y: integer.absolute(a, a.subtract(x, y))),
    "min": _choice(_TESTS["less"]),
    "min_signed": _choice(_TESTS["less_signed"]),
    "max": _choice(_negated(_TESTS["less"]).result),
    "max_signed": _choice(_negated(_TESTS["less_signed"]).result),
    # Shifts and fields.
    "shift_left": Definition(bitwise.shift_left),
    "shift_left64": _wide(bitwise.shift_left64),
    "shift_right": Definition(bitwise.shift_right),
    "shift_right64": _wide(bitwise.shift_right64),
    "shift_right_signed": Definition(bitwise.shift_right_signed),
    "shift_right_signed64": _wide(bitwise.shift_right_signed64),
    "extract": Definition(bitwise.extract),
    "extract64": _wide(bitwise.extract64),
    "extract_signed": Definition(bitwise.extract_signed),
    "extract_signed64": _wide(bitwise.extract_signed64),
    "field_mask": Definition(bitwise.field_mask),
    "field_mask64": _wide(bitwise.field_mask64),
    "merge": Definition(lambda a, mask, x, y: a.or_(a.and_(mask, x), a.and_(not_(a, mask), y))),
    "pack": Definition(bitwise.pack),
    # Single bits.
    "set_bit": Definition(bitwise.set_bit),
    "set_bit64": _wide(bitwise.set_bit64),
    "clear_bit": Definition(bitwise.clear_bit),
    "clear_bit64": _wide(bitwise.clear_bit64),
    "reverse_bits": _applied(functions.reverse_bits),
    "reverse_bits64": _wide(bitwise.reverse_bits64),
    "double_bits": _wide(bitwise.double_bits),
    "quad_mask": _applied(functions.quad_mask),
    "quad_mask64": _wide(lambda a, low, high: (a.apply(functions.quad_mask, low, high), a.constant(0))),
    "count_ones": _applied(functions.count_ones),
    "count_zeros": _applied(functions.count_zeros),
    "lowest_one": _applied(functions.lowest_one),
    "lowest_zero": _applied(functions.lowest_zero),
    "leading_zeros": _applied(functions.leading_zeros),
    "leading_signs": _applied(functions.leading_signs),
    # Two in one.
    "shift_left_add": Definition(_then(bitwise.shift_left, _ADD), integer.shifted_carry),
    "shift_left_or": Definition(_then(bitwise.shift_left, _LOGIC["or"])),
    "add_shift_left": Definition(_then(_ADD, bitwise.shift_left)),
    "add_add": Definition(_then(_ADD, _ADD)),
    "multiply_add": Definition(_then(_MULTIPLY, _ADD)),
    "and_or": Definition(_then(_LOGIC["and"], _LOGIC["or"])),
    "or_or": Definition(_then(_LOGIC["or"], _LOGIC["or"])),
    "xor_xor": Definition(_then(_LOGIC["xor"], _LOGIC["xor"])),
    "xor_add": Definition(_then(_LOGIC["xor"], _ADD)),
    "count_ones_add": Definition(lambda a, x, y: a.add(a.apply(functions.count_ones, x), y)),
    "count_low_lanes_add": Definition(integer.count_low_lanes_add),
    "count_high_lanes_add": Definition(integer.count_high_lanes_add),
    "shift_left_add64": _wide(integer.shift_left_add64),
    "multiply_add64": _wide(integer.multiply_add64),
    "multiply_add_signed64": _wide(integer.multiply_add_signed64),
}


def definition_of(operation: Operation | Gap) -> Definition | None:
    """None for all but the operations on integers."""
    return None if isinstance(operation, Gap) or operation.has_floats else DEFINITIONS.get(operation.name)
