"""Shortens the long runs of one pattern that `.fill` and `.space` give, whose middle is like their ends."""

from wavesmith.codec import Codec, Instruction
from wavesmith.isa import traits
from wavesmith.records import Record

_PERIOD = 840  # every size of a fill's value divides it
_PIECE = 256 * _PERIOD  # further than a branch reaches, so none from outside the run lands in a gap
# Up to this size, a run of working instructions may be the lines of a `.rept`, each with findings of its own.
_LONGEST_WRITTEN = 16 << 20


class Gap(Record):
    offset: int  # in the shortened code
    size: int
    instructions: int  # that it would have held, without data


def shortened(code: memoryview, codec: Codec) -> tuple[bytes, list[Gap]]:
    kept, gaps = [code[:_PIECE]], []
    counts: dict[bytes, int | None] = {}
    for at in range(_PIECE, len(code), _PIECE):
        count = None
        if at + 2 * _PIECE <= len(code):
            pattern = bytes(code[at : at + _PERIOD])
            if code[at - _PERIOD : at] == pattern and bytes(code[at - _PIECE : at + 2 * _PIECE]) == pattern * 3 * 256:
                if pattern not in counts:
                    counts[pattern] = _count_if_idle(codec.decode(pattern * 256), len(code) > _LONGEST_WRITTEN)
                count = counts[pattern]
        if count is None:
            kept.append(code[at : at + _PIECE])
        else:
            gaps.append(Gap(len(kept) * _PIECE, _PIECE, count))
    return b"".join(kept), gaps


def _count_if_idle(piece: list[Instruction], may_work: bool) -> int | None:
    code = [one for one in piece if one.bits and not one.traits & traits.UNKNOWN]
    if any(one.branch_offset is not None or (one.touches and not may_work) for one in set(code)):
        return None
    return len(code)
