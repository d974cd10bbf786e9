"""A record does what a named tuple does, and a lazy pattern what a compiled one does."""

import copy
import pickle
import re
import typing
from typing import Generic, NamedTuple, TypeVar

import pytest

import wavesmith
from wavesmith.records import Record
from wavesmith.regexes import regex

Item = TypeVar("Item")


class Lean(Record):
    first: int
    second: str = "b"
    third: tuple = ()

    @property
    def twice(self):
        return 2 * self.first


class Real(NamedTuple):
    first: int
    second: str = "b"
    third: tuple = ()

    @property
    def twice(self):
        return 2 * self.first


class Box(Record, Generic[Item]):
    item: Item


def matched(kind):
    match kind(1, third=(3,)):
        case kind(first, "b", third):
            return first, third


@pytest.mark.parametrize(
    "use",
    [
        lambda kind: kind(1),
        lambda kind: kind(1, "x", (2,)),
        lambda kind: kind(third=(2,), first=1),
        lambda kind: kind(1, third=(2,)).third,
        lambda kind: kind(4).twice,
        lambda kind: kind(1)._replace(second="x"),
        lambda kind: type(kind(1)._replace(second="x")) is kind,
        lambda kind: kind(1)._asdict(),
        lambda kind: kind._fields,
        lambda kind: hash(kind(1)),
        lambda kind: repr(kind(1)).removeprefix(kind.__name__),
        lambda kind: pickle.loads(pickle.dumps(kind(1, "x"))).second,
        lambda kind: copy.deepcopy(kind(1, "x")).second,
        matched,
    ],
)
def test_a_record_is_used_as_a_named_tuple_is(use):
    assert use(Lean) == use(Real)


@pytest.mark.parametrize("name", ["first", "fourth"])
def test_a_record_is_frozen(name):
    with pytest.raises(AttributeError):
        setattr(Lean(1), name, 2)


def test_a_record_refuses_a_field_that_it_lacks():
    with pytest.raises(ValueError):
        Lean(1, fourth=4)


def test_a_record_may_be_generic():
    assert Box[int](3).item == 3


def test_no_public_type_is_a_record():
    """Users may rely on all that a named tuple offers."""
    public = [one for name in wavesmith.__all__ if isinstance(one := getattr(wavesmith, name), type)]
    for kind in public:
        hints = typing.get_type_hints(kind).values() if isinstance(kind, type) and issubclass(kind, tuple) else ()
        public += [one for one in (*hints, *typing.get_args(kind)) if one not in public]
    assert len(public) > 20
    assert [kind for kind in public if isinstance(kind, type) and issubclass(kind, Record)] == []


def test_a_pattern_is_compiled_when_it_is_first_used():
    broken = regex("(")
    with pytest.raises(re.error):
        broken.match("")


def test_a_pattern_keeps_its_flags():
    assert regex(r"\w+").findall("né") == ["né"]
    assert regex(r"\w+", re.ASCII).findall("né") == ["n"]
