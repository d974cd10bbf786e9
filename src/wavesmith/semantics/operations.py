"""The operations that the opcode tables name. Scalar and vector instructions share them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from wavesmith.isa.operations import Gap, Operation
from wavesmith.records import Record
from wavesmith.semantics import bitwise, elements, functions, integer, saturation
from wavesmith.semantics.bitwise import not_, opposite
from wavesmith.semantics.truth_tables import logic_of

# Takes an arithmetic and then words, whatever a word is to that arithmetic.
Formula = Callable[..., Any]


class Definition(Record):
    """`result` takes the words of the sources, and gives a word or, if `is_wide`, a tuple of them.

    `flag` is what goes to SCC or to a carry bit, where the opcode writes one. It takes the words of the result and then
    those of the sources. Without it, the flag says that the result is not zero.

    `clamped` stands in for `result` if the instruction has `clamp`. Without it, that bit has no effect.
    """

    result: Formula
    flag: Formula | None = None
    is_wide: bool = False
    clamped: Formula | None = None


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


def _choice64(takes_first: Formula) -> Definition:
    return _wide(lambda a, *words: _select64(a, takes_first(a, *words), *words))


def _select64(a: Any, condition: Any, *words: Any) -> tuple[Any, Any]:
    return a.select(condition, *words[::2]), a.select(condition, *words[1::2])


def _product(is_signed: bool) -> Definition:
    return Definition(
        _MULTIPLY, clamped=lambda a, x, y: saturation.to_word(a, *integer.product(a, x, y, is_signed), is_signed)
    )


def _multiply_add(is_signed: bool) -> Definition:
    return Definition(
        _then(_MULTIPLY, _ADD), clamped=lambda a, x, y, z: saturation.sum_of_products(a, [(x, y)], z, is_signed)
    )


def _rectified(formula: Formula) -> Definition:
    """Here `clamp` turns a negative result into 0."""
    return Definition(formula, clamped=lambda a, *words: integer.maximum_signed(a, formula(a, *words), a.constant(0)))


def _choices(sign: str, lower: Formula, higher: Formula) -> dict[str, Definition]:
    pairs = {"min": lower, "max": higher}
    return {
        f"median{sign}": Definition(lambda a, x, y, z: higher(a, lower(a, x, y), lower(a, higher(a, x, y), z))),
        **{f"{one}_{other}{sign}": Definition(_then(pairs[one], pairs[other])) for one in pairs for other in pairs},
    }


def _limited_sum_then(choose: Formula, width: int, is_signed: bool) -> Definition:
    def result(a: Any, x: Any, y: Any, z: Any) -> Any:
        total = (saturation.add_signed if is_signed else saturation.add)(a, x, y)
        return choose(a, saturation.to_width(a, total, width, is_signed, is_signed), z)

    return _rectified(result) if is_signed else Definition(result)


def _accumulated(term: Formula) -> Definition:
    return Definition(_then(term, _ADD), clamped=_then(term, saturation.add))


def _sliding(skips_zeros: bool) -> Definition:
    formula = partial(elements.sliding_distances, skips_zeros=skips_zeros)
    return Definition(partial(formula, is_clamped=False), is_wide=True, clamped=partial(formula, is_clamped=True))


def _narrowed(width: int, is_signed: bool, is_from_signed: bool) -> Definition:
    return Definition(lambda a, *words: saturation.packed(a, list(words), width, is_signed, is_from_signed))


def _dot(width: int, is_signed: bool, signs: int) -> Definition:
    factors = partial(elements.factors, width=width, signs=signs)
    return Definition(
        lambda a, x, y, z: elements.dot(a, factors(a, x, y), z),
        clamped=lambda a, x, y, z: saturation.sum_of_products(a, factors(a, x, y), z, is_signed),
    )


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
    "less64": integer.less64,
    "less_signed64": integer.less_signed64,
    "never": lambda a, *_: a.constant(0),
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
    "select64": _wide(_select64),
    # Sums and products.
    "add": Definition(_ADD, integer.carry, clamped=saturation.add),
    "add_signed": Definition(_ADD, integer.sum_overflows, clamped=saturation.add_signed),
    "add_with_carry": Definition(
        integer.add_with_carry, integer.chained_carry, clamped=_then(saturation.add, saturation.add)
    ),
    "add64": Definition(integer.add64, is_wide=True, clamped=saturation.add64),
    "subtract": Definition(_SUBTRACT, integer.borrow, clamped=saturation.subtract),
    "subtract_signed": Definition(_SUBTRACT, integer.difference_overflows, clamped=saturation.subtract_signed),
    "subtract_with_borrow": Definition(
        integer.subtract_with_borrow, integer.chained_borrow, clamped=_then(saturation.subtract, saturation.subtract)
    ),
    "subtract64": Definition(integer.subtract64, is_wide=True, clamped=saturation.subtract64),
    "multiply": _product(False),
    "multiply_signed": _product(True),
    "multiply_high": _applied(functions.high_product),
    "multiply_high_signed": _applied(functions.high_product_signed),
    "multiply64": _wide(integer.multiply64),
    "absolute": Definition(integer.absolute),
    "distance": Definition(lambda a, x, y: integer.absolute(a, a.subtract(x, y))),
    "min": _choice(_TESTS["less"]),
    "min_signed": _choice(_TESTS["less_signed"]),
    "max": _choice(_negated(_TESTS["less"]).result),
    "max_signed": _choice(_negated(_TESTS["less_signed"]).result),
    "min64": _choice64(integer.less64),
    "min_signed64": _choice64(integer.less_signed64),
    "max64": _choice64(_negated(integer.less64).result),
    "max_signed64": _choice64(_negated(integer.less_signed64).result),
    **_choices("", integer.minimum, integer.maximum),
    **_choices("_signed", integer.minimum_signed, integer.maximum_signed),
    "min_min_rectified": _rectified(_then(integer.minimum_signed, integer.minimum_signed)),
    "max_max_rectified": _rectified(_then(integer.maximum_signed, integer.maximum_signed)),
    # Shifts and fields.
    "align_bits": Definition(bitwise.align),
    "align_bytes": Definition(lambda a, x, y, count: bitwise.align(a, x, y, a.shift_left(count, a.constant(3)))),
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
    "swap": Definition(_LOGIC["move"]),
    "move_words": Definition(_LOGIC["move"]),
    # Bytes and other small elements.
    "permute_bytes": _applied(functions.permute_bytes),
    "look_up": _wide(elements.look_up),
    "average_bytes": Definition(elements.average_bytes),
    **{f"distances{width}_add": _accumulated(partial(elements.distances, width=width)) for width in (8, 16, 32)},
    "masked_distances_add": _accumulated(partial(elements.distances, width=8, skips_zeros=True)),
    "distances_add_high": _accumulated(lambda a, x, y: a.shift_left(elements.distances(a, x, y, 8), a.constant(16))),
    "sliding_distances": _sliding(False),
    "sliding_masked_distances": _sliding(True),
    "signed_to_bytes": _narrowed(8, False, True),
    "shift_to_bytes": Definition(partial(saturation.shifted_bytes, is_signed=False)),
    "shift_to_signed_bytes": Definition(partial(saturation.shifted_bytes, is_signed=True)),
    "to_nibbles": _narrowed(4, False, False),
    "to_nibbles_signed": _narrowed(4, True, True),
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
    "multiply_add": _multiply_add(False),
    "multiply_add_signed": _multiply_add(True),
    "and_or": Definition(_then(_LOGIC["and"], _LOGIC["or"])),
    "or_or": Definition(_then(_LOGIC["or"], _LOGIC["or"])),
    "xor_xor": Definition(_then(_LOGIC["xor"], _LOGIC["xor"])),
    "xor_add": Definition(_then(_LOGIC["xor"], _ADD)),
    "count_ones_add": Definition(lambda a, x, y: a.add(a.apply(functions.count_ones, x), y)),
    "count_low_lanes_add": Definition(integer.count_low_lanes_add),
    "count_high_lanes_add": Definition(integer.count_high_lanes_add),
    "shift_left_add64": _wide(integer.shift_left_add64),
    "multiply_add64": Definition(integer.multiply_add64, integer.product_carry, True, saturation.multiply_add64),
    "multiply_add_signed64": Definition(
        integer.multiply_add_signed64, integer.signed_product_carry, True, saturation.multiply_add_signed64
    ),
}
# The last argument of these is a number in the table or a modifier. It chooses the definition, which takes the others.
VARIANTS: dict[str, Callable[[int], Definition]] = {
    "truth_table": lambda table: Definition(logic_of(table).formula),
    "add_min": lambda width: _limited_sum_then(integer.minimum, width, False),
    "add_max": lambda width: _limited_sum_then(integer.maximum, width, False),
    "add_min_signed": lambda width: _limited_sum_then(integer.minimum_signed, width, True),
    "add_max_signed": lambda width: _limited_sum_then(integer.maximum_signed, width, True),
    **{f"dot{32 // width}": partial(_dot, width, False) for width in (4, 8, 16)},
    **{f"dot{32 // width}_signed": partial(_dot, width, True) for width in (4, 8, 16)},
}


def definition_of(operation: Operation | Gap, variant: int = 0) -> Definition | None:
    """None for all but the operations on integers."""
    if isinstance(operation, Gap) or operation.has_floats:
        return None
    return VARIANTS[operation.name](variant) if operation.name in VARIANTS else DEFINITIONS.get(operation.name)
