"""Ranges, terms and facts may know too little, and must never rule out a value that occurs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wavesmith.analysis.values import bounds, ranges
from wavesmith.analysis.values.facts import Facts
from wavesmith.analysis.values.ranges import ONE, WORD, ZERO, Arc, between, exactly, one_of, with_bits
from wavesmith.analysis.values.terms import Terms
from wavesmith.semantics.arithmetic import INTEGERS

quick = settings(max_examples=300)
words = st.one_of(
    st.integers(0, 70), st.integers(WORD - 40, WORD), st.integers(0x7FFFFFF0, 0x80000010), st.integers(0, WORD)
)
SHIFTS = ("shift_left", "shift_right", "shift_right_signed")
BINARY = ("add", "subtract", "multiply", "and_", "or_", "xor", "less", "less_signed", *SHIFTS)


@st.composite
def members(draw):
    """A word, and a range that holds it."""
    word, mask, period = draw(words), draw(words), (1 << draw(st.integers(1, 8))) - 1
    spans = [*ranges.around(word - (below := draw(words)), below + draw(words)), *[(draw(words),) * 2] * 2]
    before = draw(st.integers(0, period))
    arc = draw(st.sampled_from([None, Arc(period, word - before & period, before + draw(st.integers(0, 9)))]))
    return word, ranges.make(spans, ~word & mask, word & mask, arc)


@quick
@given(members(), members(), st.integers(0, 31))
def test_a_result_lies_in_its_range(first, second, count):
    (a, one), (b, other) = first, second
    assert one.has(a)
    assert bounds.negate(one).has(-a & WORD)
    for name in BINARY:
        word, range = (count, exactly(count)) if name in SHIFTS else (b, other)
        assert getattr(bounds, name)(one, range).has(getattr(INTEGERS, name)(a, word)), name


@quick
@given(members(), members())
def test_joins_lose_no_word_and_meets_lose_no_shared_one(first, second):
    (a, one), (b, other) = first, second
    for merged in (ranges.join(one, other), ranges.widen(one, other)):
        assert merged.has(a) and merged.has(b)
    assert ranges.meet(one, other).has(a) or not other.has(a)
    assert other.has(a) or not ranges.covers(other, one)


steps = st.tuples(st.sampled_from([*BINARY, "add", "equal", "select"]), st.integers(0, 99), st.integers(0, 99), words)


@quick
@given(st.lists(words, min_size=2, max_size=2), st.lists(steps, max_size=10), st.randoms(use_true_random=False))
def test_facts_that_are_true_contradict_nothing(inputs, program, random):
    terms = Terms()
    values = [(terms.unknown(), word) for word in inputs]
    for name, first, second, constant in program:
        a, b = values[first % len(values)], values[second % len(values)]
        if name in SHIFTS or second > 50:
            b = (terms.constant(word := constant & (31 if name in SHIFTS else WORD)), word)
        operands = [(terms.less(a[0], b[0]), int(a[1] < b[1])), a, b] if name == "select" else [a, b]
        pairs = zip((terms, INTEGERS), zip(*operands, strict=True), strict=True)
        values.append(tuple(getattr(arithmetic, name)(*own) for arithmetic, own in pairs))
    facts = Facts(terms, {})
    for term, word in random.sample(values, len(values)):
        earlier = Facts(terms, dict(facts.known))
        assert facts.learn(term, between(word - random.choice([0, 0, 3]) & WORD, word)) and facts.settle(earlier)
        assert all(facts.range_of(term).has(word) for term, word in values)


def test_tests_that_mean_the_same_are_one_term():
    terms = Terms()
    x, y, one = terms.unknown(), terms.unknown(), terms.one
    assert terms.equal(terms.subtract(x, one), terms.zero) is terms.equal(one, x)
    assert terms.equal(x, y) is terms.equal(terms.xor(y, x), terms.zero)
    assert terms.equal(terms.select(terms.less(x, y), terms.constant(-1), terms.zero), terms.zero) is terms.xor(
        terms.less(x, y), one
    )


def test_less_equal_and_greater_are_exhaustive():
    terms = Terms()
    x, y = terms.unknown(), terms.unknown()
    cases, facts = [terms.less(x, y), terms.equal(x, y), terms.less(y, x)], Facts(terms, {})
    assert [facts.learn(case, ZERO) for case in cases] == [True, True, False]


@pytest.mark.parametrize(("start", "parity"), [(0, ONE), (32, ZERO)])
def test_the_exit_of_a_loop_tells_the_parity_of_its_rounds(start, parity):
    terms = Terms()
    counter, limit = terms.unknown(with_bits(63 ^ start, start)), terms.unknown()
    facts = Facts(terms, {})
    assert facts.learn(terms.less_signed(counter, limit), ONE)
    assert facts.learn(terms.less_signed(terms.plus(counter, 32), limit), ZERO)
    rounds = terms.shift_right(terms.plus(limit, 31), terms.constant(5))
    assert facts.range_of(terms.and_(rounds, terms.one)) == parity


def test_widening_keeps_the_stride_and_the_sign():
    wide = ranges.widen(exactly(32), exactly(96))
    assert [wide.has(word) for word in (32, 64, 160, 0x7FFFFFE0, 0x80000020)] == [True, False, True, True, False]
    assert ranges.join(exactly(1), exactly(9)) == one_of([1, 9])
