"""How LDS and the caches take the lanes of an access. docs/profile.md gives the sources, and what is assumed."""

from wavesmith.isa.transfers import WORD
from wavesmith.records import Record


class Banking(Record):
    """LDS serves a wave group by group, and only lanes of one group can collide. A bank is a word wide."""

    banks: int
    first_group: tuple[int, ...]

    def groups(self, wave: int) -> list[tuple[int, ...]]:
        """Each is the first one with some bits of its lanes' numbers flipped."""
        return sorted({tuple(sorted(lane ^ flips for lane in self.first_group[:wave])) for flips in range(wave)})


class DataPaths(Record):
    reads: tuple[Banking, Banking, Banking, Banking]  # of one to four words at an address
    writes: tuple[Banking, Banking, Banking, Banking]  # atomics too
    vector_line: int  # bytes, in the cache that is nearest to the wave
    scalar_line: int = 64

    def banking(self, size: int, is_read: bool) -> Banking:
        return (self.reads if is_read else self.writes)[(size - 1) // WORD]


def _neighbours(banks: int) -> tuple[Banking, Banking, Banking, Banking]:
    """As many consecutive lanes as fill the banks. Three words take the room of four."""
    one, two, four = (Banking(banks, tuple(range(banks // words))) for words in (1, 2, 4))
    return one, two, four, four


_NARROW, _WIDE = _neighbours(32), _neighbours(64)
_CROSSED = Banking(32, (0, 1, 2, 3, 20, 21, 22, 23))
_WIDE_CROSSED = Banking(64, (0, 1, 2, 3, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 26, 27))

VEGA = DataPaths((_NARROW[0], _NARROW[1], _CROSSED, _CROSSED), _NARROW, 64)
CDNA3 = VEGA._replace(vector_line=128)
CDNA4 = CDNA3._replace(reads=(_WIDE[0], _WIDE[1], _CROSSED, _WIDE_CROSSED))
CDNA5 = DataPaths(_WIDE, _WIDE, 128)
# A workgroup processor has 64 banks, of which one access uses 32.
RDNA1 = CDNA3
RDNA4 = DataPaths(_NARROW, _NARROW, 128)
