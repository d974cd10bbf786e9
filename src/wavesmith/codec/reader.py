"""Goes through bytes of code, and makes something of each distinct encoding once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, Generic, TypeVar

if TYPE_CHECKING:
    from mypy_extensions import i64  # which compiled code never checks for overflow

MEMORY: Final = 70_000  # encodings, or as much in runs of them. With its facts, an instruction takes about a kilobyte
WORD: Final = 0xFFFFFFFF
_BUCKETS: Final = 131_063  # a prime
_RUN_END: Final = 0xBF  # the top byte of waits, branches and the like, on every target
_LONGEST_RUN: Final = 1024  # bytes


class Encoded:
    """`low` is its first word, and `high` all the others. Compiled code keeps a word in a machine register."""

    __slots__ = ("high", "low", "neighbour", "size")

    def __init__(self, low: int, high: int, size: int) -> None:
        self.low: Final = low
        self.high: Final = high
        self.size: Final = size
        self.neighbour: Encoded | None = None  # in its reader's bucket


Made = TypeVar("Made", bound=Encoded)
Run = TypeVar("Run")


class Reader(Generic[Made, Run]):
    """Real code repeats itself, instruction by instruction and in whole runs.

    Single encodings are not kept in a dict, whose keys would have to be made for each look, at ten times the cost.
    """

    def __init__(self) -> None:
        self._runs: dict[bytes, Run] = {}
        self._buckets: list[Made | None] = []
        self._sizes = bytearray(256)  # by the first word's top byte: a bit for each number of words that has been met
        self._room = -1

    def make(self, code: bytes, at: int) -> Made:
        """From a place where a whole word is left."""
        raise NotImplementedError

    def is_final(self, made: Made) -> bool:
        """Whether its bytes come to this whatever follows them."""
        raise NotImplementedError

    def run_of(self, members: list[Made]) -> Run:
        raise NotImplementedError

    def read(self, code: bytes) -> list[Run]:
        """Of the whole words. Runs are cut by what they hold, so the cuts fall alike wherever one stands."""
        found: list[Run] = []
        at: i64 = 0
        size: i64 = len(code) & -4
        while at < size:
            if self._room < 0:
                self._forget()
            end, limit = at + 4, at + _LONGEST_RUN if at + _LONGEST_RUN < size else size
            while end < limit and code[end - 1] != _RUN_END:
                end += 4
            key = code[at:end]
            if (run := self._runs.get(key)) is None:
                at = self._read_run(key, code, at, found)
            else:
                found.append(run)
                at = end
        return found

    def _forget(self) -> None:
        for one in self._buckets:
            link: Encoded | None = one
            while link is not None:  # or one that is still in use would keep the others alive
                following = link.neighbour
                link.neighbour = None
                link = following
        self._runs, self._buckets, self._room = {}, [None] * _BUCKETS, MEMORY

    def _read_run(self, key: bytes, code: bytes, at: i64, found: list[Run]) -> i64:
        """Add it, and say where its last member ends."""
        members: list[Made] = []
        end, is_final = at + len(key), True
        while at < end:
            made = self._known(code, at)
            if made is None:
                made = self.make(code, at)
                if self.is_final(made):
                    self._keep(made)
                else:
                    is_final = False
            members.append(made)
            at += made.size
        found.append(self.run_of(members))
        if is_final and at == end:
            self._runs[key] = found[-1]
            self._room -= 1 + len(key) // 128
        return at

    def _known(self, code: bytes, at: i64) -> Made | None:
        low = word_at(code, at)
        sizes: i64 = self._sizes[low >> 24]
        found = self._find(_bucket_of(low, 0), low, 0, 4) if sizes & 1 else None
        size: i64 = 8
        while found is None and sizes >> size // 4 - 1 and at + size <= len(code):
            if sizes >> size // 4 - 1 & 1:
                high = after_first(code, at, size)
                found = self._find(_bucket_of(low, high), low, high, size)
            size += 4
        return found

    def _find(self, bucket: i64, low: int, high: int, size: int) -> Made | None:
        one: Made | None = self._buckets[bucket]
        while one is not None and not (one.low == low and one.high == high and one.size == size):
            one = one.neighbour  # type: ignore[assignment]
        return one

    def _keep(self, made: Made) -> None:
        bucket = _bucket_of(made.low, made.high)
        made.neighbour, self._buckets[bucket] = self._buckets[bucket], made
        self._sizes[made.low >> 24] = self._sizes[made.low >> 24] | 1 << made.size // 4 - 1
        self._room -= 1


def _bucket_of(low: i64, high: int) -> i64:
    folded: i64 = high if high <= WORD else high % 0xFFFFFFFB
    buckets: i64 = _BUCKETS
    return (low ^ folded << 29) % buckets


def word_at(code: bytes, at: i64) -> i64:
    word: i64 = 0
    for index in range(at + 3, at - 1, -1):
        word = word << 8 | code[index]
    return word


def after_first(code: bytes, at: i64, size: i64) -> int:
    if size == 8:
        return word_at(code, at + 4)
    return int.from_bytes(code[at + 4 : at + size], "little")
