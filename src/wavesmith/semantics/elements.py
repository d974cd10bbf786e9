"""Operations on the bytes and other small elements of a word. `a` is the arithmetic."""

from __future__ import annotations

from collections.abc import Callable

from wavesmith.semantics import saturation
from wavesmith.semantics.arithmetic import Arithmetic, Word
from wavesmith.semantics.bitwise import align, field, is_zero, join, masked, split


def permute_bytes(a: Arithmetic[Word], high: Word, low: Word, selectors: int) -> Word:
    """`functions.permute_bytes` for known selectors. Bytes that move equally far move together."""
    moves: dict[tuple[bool, int], int] = {}
    filled, parts = 0, []
    for place, selector in enumerate(selectors.to_bytes(4, "little")):
        mask = 0xFF << 8 * place
        if selector < 8:
            move = selector > 3, 8 * (place - selector % 4)
            moves[move] = moves.get(move, 0) | mask
        elif selector < 12:
            parts.append(masked(a, field(a, high if selector > 9 else low, 15 + selector % 2 * 16, 1, True), mask))
        elif selector > 12:
            filled |= mask
    for (is_high, distance), mask in moves.items():
        word, shift = high if is_high else low, a.shift_left if distance > 0 else a.shift_right
        parts.append(masked(a, shift(word, a.constant(abs(distance))) if distance else word, mask))
    result = a.constant(filled) if filled or not parts else parts.pop()
    for part in parts:
        result = a.or_(result, part)
    return result


def average_bytes(a: Arithmetic[Word], x: Word, y: Word, rounds_up: Word) -> Word:
    differing = a.xor(x, y)
    rounded_down = a.add(a.and_(x, y), masked(a, a.shift_right(differing, a.constant(1)), 0x7F7F7F7F))
    return a.add(rounded_down, masked(a, a.and_(differing, rounds_up), 0x01010101))


def distances(a: Arithmetic[Word], x: Word, y: Word, width: int, skips_zeros: bool = False) -> Word:
    """The sum of them, between the elements of two words. `skips_zeros` leaves out those where y has 0."""
    total = a.constant(0)
    for one, other in zip(split(a, x, width), split(a, y, width), strict=True):
        distance = a.select(a.less(one, other), a.subtract(other, one), a.subtract(one, other))
        total = a.add(total, a.select(is_zero(a, other), other, distance) if skips_zeros else distance)
    return total


def sliding_distances(
    a: Arithmetic[Word], x: Word, x_high: Word, y: Word, *sums: Word, skips_zeros: bool, is_clamped: bool
) -> tuple[Word, ...]:
    """From y to the four words that start at x's first bytes. Each adds to a sum of its own, of 16 or 32 bits."""
    width = 8 * len(sums)
    add: Callable[[Word, Word], Word] = (lambda p, q: saturation.add(a, p, q)) if is_clamped else a.add
    totals = [
        add(distances(a, align(a, x_high, x, a.constant(8 * start)), y, 8, skips_zeros), addend)
        for start, addend in enumerate(one for word in sums for one in split(a, word, width))
    ]
    if width == 32:
        return tuple(totals)
    halves = [saturation.to_width(a, one, 16, False, False) if is_clamped else field(a, one, 0, 16) for one in totals]
    return join(a, halves[:2], 16), join(a, halves[2:], 16)


def factors(a: Arithmetic[Word], x: Word, y: Word, width: int, signs: int) -> list[tuple[Word, Word]]:
    """Of a dot product. Bit 0 of `signs` says that x's are signed, and bit 1 that y's are."""
    return list(zip(split(a, x, width, bool(signs & 1)), split(a, y, width, bool(signs & 2)), strict=True))


def dot(a: Arithmetic[Word], pairs: list[tuple[Word, Word]], addend: Word) -> Word:
    for x, y in pairs:
        addend = a.add(addend, a.multiply(x, y))
    return addend


def look_up(a: Arithmetic[Word], *words: Word) -> tuple[Word, ...]:
    """Sixteen entries of a table of sixteen, by the nibbles of the last two words.

    The table comes as two operands, the upper first. The lower has one word of a table of two, and else two.
    """
    *given, low_indices, high_indices = words
    upper = len(given) // 2
    table, width = [*given[upper:], *given[:upper]], 2 * len(given)
    results = [a.constant(0)] * len(table)
    for place, index in enumerate([*split(a, low_indices, 4), *split(a, high_indices, 4)]):
        position, low, high = a.multiply(index, a.constant(width)), table[0], table[1]
        for number in range(1, len(table)):
            is_below = a.less(position, a.constant(32 * number))
            low, high = (
                a.select(is_below, low, table[number]),
                a.select(is_below, high, table[(number + 1) % len(table)]),
            )
        entry, (word, offset) = field(a, align(a, high, low, position), 0, width), divmod(place * width, 32)
        results[word] = a.or_(results[word], a.shift_left(entry, a.constant(offset)))
        if offset + width > 32:
            results[word + 1] = a.shift_right(entry, a.constant(32 - offset))
    return tuple(results)
