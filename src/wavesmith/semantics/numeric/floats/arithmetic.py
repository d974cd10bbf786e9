"""Sums, products, and the parts of a float."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from wavesmith.semantics.arrays import Words
from wavesmith.semantics.numeric.call import Call, Formula
from wavesmith.semantics.numeric.floats import exact
from wavesmith.semantics.numeric.floats.operands import (
    bits_of,
    number_of,
    on_numbers,
    source_rules,
    without_denormals,
    words_of,
)
from wavesmith.semantics.numeric.formats import Floats, decode_narrow, encode
from wavesmith.semantics.numeric.modes import Rules, result_rules


def unfused(rules: Rules, a: Floats, b: Floats, c: Floats) -> Floats:
    product = encode(exact.multiply(rules, a, b), rules.form, rules.rounding, True, rules.saturates)
    return exact.add(rules, decode_narrow(product, rules.form), c)


def _zero_wins(compute: Callable[..., Floats]) -> Callable[..., Floats]:
    """Direct3D 9's rule: zero times anything, even an infinity or a NaN, is +0."""

    def legacy(rules: Rules, a: Floats, b: Floats, *addend: Floats) -> Floats:
        return np.where((a == 0) | (b == 0), addend[0] if addend else 0, compute(rules, a, b, *addend))

    return legacy


def _multiply_for_lighting(rules: Rules, a: Floats, b: Floats, c: Floats) -> Floats:
    lowest = np.finfo(np.float32).min
    return np.where((b > lowest) & (c > 0), _zero_wins(exact.multiply)(rules, a, b), lowest)


def _fraction(rules: Rules, a: Floats) -> Floats:
    below_one = 1 - 2.0 ** -(rules.form.fraction_bits + 1)
    return np.minimum(exact.add(rules, a, -np.floor(a)), below_one)


def _scale(call: Call, inputs: list[list[Words]]) -> list[Words]:
    rules = result_rules(call)
    a = number_of(inputs[0], rules)
    return words_of(exact.scaled(rules, a, inputs[1][0].view(np.int32)), rules, [a])


def _exponent(call: Call, inputs: list[list[Words]]) -> list[Words]:
    a = number_of(inputs[0], source_rules(call))
    return [np.where(np.isfinite(a), np.frexp(a)[1], 0).astype(np.uint32)]


def _pack(call: Call, inputs: list[list[Words]]) -> list[Words]:
    low, high = (bits_of(words, source_rules(call)) for words in inputs)
    return [(high << 16 | low).astype(np.uint32)]


def _on_cube(faces: Callable[[Floats, Floats, Floats], list[Floats | float]]) -> Formula:
    """`faces` gives the result for each face that the vector may point at: +x, -x, +y, -y, +z and -z."""

    def compute(_: Rules, *vector: Floats) -> Floats:
        x, y, z = (one.astype(np.float64) for one in vector)
        is_z = (np.abs(z) >= np.abs(x)) & (np.abs(z) >= np.abs(y))
        face = np.where(is_z, 4 + (z < 0), np.where(np.abs(y) >= np.abs(x), 2 + (y < 0), x < 0))
        return np.asarray(np.choose(face, [np.asarray(one) for one in faces(x, y, z)]), np.float64)

    return on_numbers(compute)


FORMULAS: dict[str, Formula] = {
    "add": on_numbers(exact.add),
    "subtract": on_numbers(lambda rules, a, b: exact.add(rules, a, -b)),
    "multiply": on_numbers(exact.multiply),
    "multiply_legacy": on_numbers(_zero_wins(exact.multiply)),
    "multiply_for_lighting": on_numbers(_multiply_for_lighting),
    "fma": on_numbers(exact.fma),
    "fma_legacy": on_numbers(_zero_wins(exact.fma)),
    "mad": on_numbers(unfused, without_denormals),
    "mad_legacy": on_numbers(_zero_wins(unfused), without_denormals),
    "floor": on_numbers(lambda _, a: np.floor(a)),
    "ceil": on_numbers(lambda _, a: np.ceil(a)),
    "trunc": on_numbers(lambda _, a: np.trunc(a)),
    "rndne": on_numbers(lambda _, a: np.rint(a)),
    "fract": on_numbers(_fraction),
    "ldexp": _scale,
    "frexp_significand": on_numbers(lambda _, a: np.frexp(a)[0]),
    "frexp_exponent": _exponent,
    "pack_floats": _pack,
    "cube_id": _on_cube(lambda *_: [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]),
    "cube_sc": _on_cube(lambda x, _, z: [-z, z, x, x, x, -x]),
    "cube_tc": _on_cube(lambda _, y, z: [-y, -y, z, -z, -y, -y]),
    "cube_ma": _on_cube(lambda *vector: [2 * axis for axis in vector for _ in "+-"]),
}
