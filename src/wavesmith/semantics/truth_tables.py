"""Any function of three bits, in few steps of logic. Those run fast, and lose little of what an analysis knows."""

from collections.abc import Callable
from functools import cache
from typing import Any, Final

from wavesmith.records import Record
from wavesmith.semantics.arithmetic import ONES

_ALWAYS: Final = 0xFF
_SOURCES: Final = (0xF0, 0xCC, 0xAA)  # the table of each source alone


class Logic(Record):
    steps: int
    formula: Callable[..., Any]  # takes the arithmetic and the three words


def _joined(step: str, left: Logic, right: Logic) -> Logic:
    first, second = left.formula, right.formula
    return Logic(left.steps + right.steps + 1, lambda a, *words: getattr(a, step)(first(a, *words), second(a, *words)))


@cache
def logic_of(table: int) -> Logic:
    """Bit `4x + 2y + z` of the table is the result for the bits x, y and z."""
    if table in (0, _ALWAYS):
        return Logic(0, lambda a, *_: a.constant(ONES if table else 0))
    if table in _SOURCES:
        index = _SOURCES.index(table)
        return Logic(0, lambda _, *words: words[index])
    if table ^ _ALWAYS in _SOURCES:
        return _joined("xor", logic_of(table ^ _ALWAYS), logic_of(_ALWAYS))
    ways = [_by_source(table, source, distance) for source, distance in zip(_SOURCES, (4, 2, 1), strict=True)]
    return min(filter(None, ways), key=lambda way: way.steps)


def _by_source(table: int, source: int, distance: int) -> Logic | None:
    """From the two functions that are left once this source is known. None if it has no effect."""
    if_set, if_clear = table & source, table & ~source
    if_set, if_clear = if_set | if_set >> distance, if_clear | if_clear << distance
    if if_set == if_clear:
        return None
    for literal, if_true, if_false in ((source, if_set, if_clear), (source ^ _ALWAYS, if_clear, if_set)):
        if not if_false:
            return _joined("and_", logic_of(literal), logic_of(if_true))
        if if_true == _ALWAYS:
            return _joined("or_", logic_of(literal), logic_of(if_false))
    change = logic_of(source)
    if if_set ^ if_clear != _ALWAYS:
        change = _joined("and_", change, logic_of(if_set ^ if_clear))
    return _joined("xor", logic_of(if_clear), change)
