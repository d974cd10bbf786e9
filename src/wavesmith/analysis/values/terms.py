"""Values as expressions over unknown words. Equal expressions are one object, so a repeated test is the same term."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum, auto
from functools import lru_cache
from itertools import product
from typing import Final

from wavesmith.analysis.values import bounds
from wavesmith.analysis.values.ranges import (
    ANY,
    BOOLEAN,
    CACHED,
    NONZERO,
    ONE,
    SIGN,
    WORD,
    ZERO,
    Range,
    between,
    exactly,
    join,
    make,
    meet,
    one_of,
    outside,
)
from wavesmith.semantics.arithmetic import INTEGERS

FEW: Final = 8  # an input with no more values than this has each of them tried


class Kind(IntEnum):  # which is quicker to hash than an Enum
    CONSTANT = auto()
    UNKNOWN = auto()
    OFFSET = auto()  # its input, plus a constant
    WITHIN = auto()  # 1 if its input lies in a range, else 0
    NEGATE = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHIFT_LEFT = auto()
    SHIFT_RIGHT = auto()
    SHIFT_RIGHT_SIGNED = auto()
    LESS = auto()
    LESS_SIGNED = auto()
    SELECT = auto()
    APPLY = auto()


Function = Callable[..., int]
Detail = int | Range | Function | None  # the constant, offset, range or function that goes with a kind

# Each primitive on words, and on ranges.
_PRIMITIVES: Final[dict[Kind, tuple[Function, Callable[[Range, Range], Range]]]] = {
    Kind.ADD: (INTEGERS.add, bounds.add),
    Kind.SUBTRACT: (INTEGERS.subtract, bounds.subtract),
    Kind.MULTIPLY: (INTEGERS.multiply, bounds.multiply),
    Kind.AND: (INTEGERS.and_, bounds.and_),
    Kind.OR: (INTEGERS.or_, bounds.or_),
    Kind.XOR: (INTEGERS.xor, bounds.xor),
    Kind.SHIFT_LEFT: (INTEGERS.shift_left, bounds.shift_left),
    Kind.SHIFT_RIGHT: (INTEGERS.shift_right, bounds.shift_right),
    Kind.SHIFT_RIGHT_SIGNED: (INTEGERS.shift_right_signed, bounds.shift_right_signed),
    Kind.LESS: (INTEGERS.less, bounds.less),
    Kind.LESS_SIGNED: (INTEGERS.less_signed, bounds.less_signed),
}
_NO_UNKNOWNS: Final = frozenset[int]()
_COMMUTATIVE: Final = (Kind.ADD, Kind.MULTIPLY, Kind.AND, Kind.OR, Kind.XOR)


class Term:
    """`range` holds on every path. `size` counts its nodes as a tree, which bounds the work of any walk over it."""

    __slots__ = ("detail", "input_ranges", "inputs", "kind", "number", "offset", "range", "size", "unknowns")

    def __init__(self, number: int, kind: Kind, inputs: tuple[Term, ...], detail: Detail, range: Range) -> None:
        self.number, self.kind, self.inputs, self.detail, self.range = number, kind, inputs, detail, range
        self.offset: int = detail if isinstance(detail, int) else 0
        self.input_ranges = tuple([one.range for one in inputs])
        self.size: int = 1
        self.unknowns: frozenset[int] = frozenset([number]) if kind is Kind.UNKNOWN else _NO_UNKNOWNS
        for one in inputs:
            self.size += one.size
            if one.unknowns is not _NO_UNKNOWNS:
                self.unknowns = one.unknowns if self.unknowns is _NO_UNKNOWNS else self.unknowns | one.unknowns

    @property
    def base(self) -> Term:
        return self.inputs[0] if self.kind is Kind.OFFSET else self

    def __repr__(self) -> str:
        parts = [*map(repr, self.inputs), *([] if self.detail is None else [repr(self.detail)])]
        return f"x{self.number}" if self.kind is Kind.UNKNOWN else f"{self.kind.name.lower()}({', '.join(parts)})"


def function_of(kind: Kind, detail: Detail) -> Function | None:
    return detail if callable(detail) else _PRIMITIVES[kind][0] if kind in _PRIMITIVES else None


@lru_cache(CACHED)
def _result(kind: Kind, detail: Detail, inputs: tuple[Range, ...]) -> Range:
    if isinstance(detail, int):
        return bounds.add(inputs[0], exactly(detail))
    if isinstance(detail, Range):
        return ONE if not meet(inputs[0], outside(detail)).spans else BOOLEAN if meet(inputs[0], detail).spans else ZERO
    if kind is Kind.NEGATE:
        return bounds.negate(inputs[0])
    function, listed = function_of(kind, detail), [one.listed(FEW) or [] for one in inputs]
    if function is not None and all(listed):
        return one_of([function(*words) for words in product(*listed)])
    return _PRIMITIVES[kind][1](inputs[0], inputs[1]) if kind in _PRIMITIVES else ANY


@lru_cache(CACHED)
def _lowered(spans: Range, offset: int) -> Range:
    return make(bounds.add(spans, exactly(-offset & WORD)).spans)


def result_of(kind: Kind, detail: Detail, inputs: tuple[Term, ...], ranges: tuple[Range, ...]) -> Range:
    """The range of such a term, where its inputs have these ranges."""
    for one in ranges:
        if not one.spans:
            return one
    if kind is not Kind.SELECT:
        return _result(kind, detail, ranges)
    if (chosen := ranges[0].only) is not None:
        return ranges[2 - chosen]
    # In a minimum or a clamp, the condition bounds the value that it chooses.
    condition, arms = inputs[0], list(ranges[1:])
    for at, arm in enumerate(inputs[1:]):
        if isinstance(condition.detail, Range) and condition.inputs[0] is arm.base:
            tested = outside(condition.detail) if at else condition.detail
            arms[at] = meet(arms[at], bounds.add(tested, exactly(arm.offset)))
    either = join(arms[0], arms[1])
    if condition.kind in (Kind.LESS, Kind.LESS_SIGNED) and set(condition.inputs) == set(inputs[1:]):
        bias = SIGN * (condition.kind is Kind.LESS_SIGNED)
        a, b = (bounds.add(one, exactly(bias)) for one in arms)
        is_minimum = condition.inputs[0] is inputs[1]
        first, last = (0, min(a.highest, b.highest)) if is_minimum else (max(a.lowest, b.lowest), WORD)
        return meet(either, between(first ^ bias, last ^ bias))
    return either


class Terms:
    """The `Arithmetic` of terms. It keeps them in one form, so that tests which mean the same are the same."""

    def __init__(self) -> None:
        self._known: dict[tuple[Kind, tuple[Term, ...], Detail], Term] = {}
        self._constants: dict[int, Term] = {}
        self._count = 0
        self.zero, self.one = self.constant(0), self.constant(1)
        # Where the code is loaded. The address of a label is an offset from the first.
        self.code_base, self._code_base_high = self.unknown(), self.unknown()

    def _new(self, kind: Kind, inputs: tuple[Term, ...], detail: Detail, range: Range) -> Term:
        self._count += 1
        return Term(self._count, kind, inputs, detail, range)

    def unknown(self, range: Range = ANY) -> Term:
        return self._new(Kind.UNKNOWN, (), None, range)

    def constant(self, number: int) -> Term:
        word = number & WORD
        if (term := self._constants.get(word)) is None:
            term = self._constants[word] = self._new(Kind.CONSTANT, (), word, exactly(word))
        return term

    def _term(self, kind: Kind, inputs: tuple[Term, ...], detail: Detail = None) -> Term:
        if (term := self._known.get((kind, inputs, detail))) is None:
            range = result_of(kind, detail, inputs, tuple([one.range for one in inputs]))
            term = self._new(kind, inputs, detail, range) if range.only is None else self.constant(range.only)
            self._known[kind, inputs, detail] = term
        return term

    def _binary(self, kind: Kind, a: Term, b: Term) -> Term:
        if kind in _COMMUTATIVE and (a.kind is Kind.CONSTANT or (b.kind is not Kind.CONSTANT and b.number < a.number)):
            a, b = b, a
        return self._term(kind, (a, b))

    def find(self, kind: Kind, a: Term, b: Term) -> Term | None:
        return self._known.get((kind, (a, b), None))

    def has_difference(self, a: Term, b: Term) -> bool:
        """Whether anything has asked for it. If not, there is no need to keep track of it."""
        return bool(self.find(Kind.SUBTRACT, a.base, b.base) or self.find(Kind.SUBTRACT, b.base, a.base))

    def rebuilt(self, term: Term, inputs: list[Term]) -> Term:
        """The same operation on other inputs."""
        detail, kind = term.detail, term.kind
        if isinstance(detail, int):
            return self.plus(inputs[0], detail)
        if isinstance(detail, Range):
            return self.within(inputs[0], detail)
        if detail is not None:
            return self.apply(detail, *inputs)
        if kind is Kind.SELECT:
            return self.select(inputs[0], inputs[1], inputs[2])
        if kind is Kind.NEGATE:
            return self.subtract(self.zero, inputs[0])
        built: Term = getattr(self, _PRIMITIVES[kind][0].__name__)(inputs[0], inputs[1])
        return built

    def address(self, address: int) -> tuple[Term, Term]:
        return self.plus(self.code_base, address), self._code_base_high

    def plus(self, term: Term, offset: int) -> Term:
        offset = term.offset + offset & WORD
        if term.kind is Kind.CONSTANT:
            return self.constant(offset)
        return self._term(Kind.OFFSET, (term.base,), offset) if offset else term.base

    def add(self, a: Term, b: Term) -> Term:
        if a.kind is Kind.CONSTANT or b.kind is Kind.CONSTANT:
            return self.plus(b, a.offset) if a.kind is Kind.CONSTANT else self.plus(a, b.offset)
        return self.plus(self._binary(Kind.ADD, a.base, b.base), a.offset + b.offset)

    def subtract(self, a: Term, b: Term) -> Term:
        if b.kind is Kind.CONSTANT:
            return self.plus(a, -b.offset)
        x, y = a.base, b.base
        if x is y:
            bare = self.zero
        elif x.kind is Kind.CONSTANT:
            bare = y.inputs[0] if y.kind is Kind.NEGATE else self._term(Kind.NEGATE, (y,))
        elif x.number < y.number:
            bare = self.subtract(self.zero, self._term(Kind.SUBTRACT, (y, x)))
        else:
            bare = self._term(Kind.SUBTRACT, (x, y))
        return self.plus(bare, a.offset - b.offset)

    def multiply(self, a: Term, b: Term) -> Term:
        for value, factor in ((a, b.range.only), (b, a.range.only)):
            if factor is not None and factor.bit_count() == 1:
                return self.shift_left(value, self.constant(factor.bit_length() - 1))
        return self._binary(Kind.MULTIPLY, a, b)

    def and_(self, a: Term, b: Term) -> Term:
        if a is b or a.range.zeros | b.range.ones == WORD:
            return a
        return b if b.range.zeros | a.range.ones == WORD else self._bitwise(Kind.AND, a, b, self.and_)

    def or_(self, a: Term, b: Term) -> Term:
        if a is b or b is self.zero:
            return a
        return b if a is self.zero else self._bitwise(Kind.OR, a, b, self.or_)

    def xor(self, a: Term, b: Term) -> Term:
        for value, other in ((a, b), (b, a)):
            if other is self.zero:
                return value
            if other is self.one and value.range.highest <= 1:
                return self.within(value, ZERO)
        return self.zero if a is b else self._bitwise(Kind.XOR, a, b, self.xor)

    def _bitwise(self, kind: Kind, a: Term, b: Term, operation: Callable[[Term, Term], Term]) -> Term:
        """Compilers keep a condition as a mask of all ones or none, and combine it with EXEC before they branch."""
        for choice, other in ((a, b), (b, a)):
            if choice.kind is Kind.SELECT:
                condition, x, y = choice.inputs
                if other.kind is Kind.SELECT and other.inputs[0] is condition:
                    return self.select(condition, operation(x, other.inputs[1]), operation(y, other.inputs[2]))
                if x.kind is Kind.CONSTANT and y.kind is Kind.CONSTANT:
                    return self.select(condition, operation(x, other), operation(y, other))
        return self._binary(kind, a, b)

    def shift_left(self, a: Term, count: Term) -> Term:
        return a if count is self.zero else self._binary(Kind.SHIFT_LEFT, a, count)

    def shift_right(self, a: Term, count: Term) -> Term:
        return a if count is self.zero else self._binary(Kind.SHIFT_RIGHT, a, count)

    def shift_right_signed(self, a: Term, count: Term) -> Term:
        return a if count is self.zero else self._binary(Kind.SHIFT_RIGHT_SIGNED, a, count)

    def within(self, term: Term, wanted: Range) -> Term:
        """`wanted` is no more than its spans, so that its opposite is exact."""
        if not wanted.spans or not outside(wanted).spans:
            return self.one if wanted.spans else self.zero
        if term.kind is Kind.OFFSET:
            return self.within(term.base, _lowered(wanted, term.offset))
        if term.kind is Kind.NEGATE:
            return self.within(term.inputs[0], make(bounds.negate(wanted).spans))
        if term.kind is Kind.XOR and wanted in (ZERO, NONZERO):
            return self.within(self.subtract(term.inputs[0], term.inputs[1]), wanted)
        if term.kind is Kind.SELECT and (term.inputs[1].kind is Kind.CONSTANT or term.inputs[2].kind is Kind.CONSTANT):
            return self.select(term.inputs[0], self.within(term.inputs[1], wanted), self.within(term.inputs[2], wanted))
        if term.range == BOOLEAN and wanted.has(0) != wanted.has(1):
            if wanted.has(1):
                return term
            if isinstance(term.detail, Range):
                return self._term(Kind.WITHIN, term.inputs, outside(term.detail))
            wanted = ZERO
        return self._term(Kind.WITHIN, (term,), wanted)

    def equal(self, a: Term, b: Term) -> Term:
        return self.within(self.subtract(a, b), ZERO)

    def less(self, a: Term, b: Term) -> Term:
        return self._less(Kind.LESS, a, b, 0)

    def less_signed(self, a: Term, b: Term) -> Term:
        return self._less(Kind.LESS_SIGNED, a, b, SIGN)

    def _less(self, kind: Kind, a: Term, b: Term, least: int) -> Term:
        greatest = least - 1 & WORD
        if b.kind is Kind.CONSTANT:
            return self.within(a, outside(between(b.offset, greatest)))
        if a.kind is Kind.CONSTANT:
            return self.within(b, outside(between(least, a.offset)))
        if a.base is b.base:  # a carry or a borrow: the lower word lies less than their distance from the top
            distance = b.offset - a.offset & WORD
            return self.within(a, between(least, greatest - distance & WORD)) if distance else self.zero
        return self._binary(kind, a, b)

    def select(self, condition: Term, if_one: Term, if_zero: Term) -> Term:
        if condition is self.one or if_one is if_zero:
            return if_one
        if condition is self.zero:
            return if_zero
        if {if_one, if_zero} == {self.zero, self.one}:
            return condition if if_one is self.one else self.within(condition, ZERO)
        if condition.detail == ZERO and condition.inputs[0].range == BOOLEAN:
            return self.select(condition.inputs[0], if_zero, if_one)
        return self._term(Kind.SELECT, (condition, if_one, if_zero))

    def apply(self, function: Function, *words: Term) -> Term:
        return self._term(Kind.APPLY, words, function)
