"""The operand src_lds_direct: one value in LDS for all lanes, whose address and type are in M0."""

from __future__ import annotations

from typing import Final

import numpy as np

from wavesmith.isa import registers
from wavesmith.isa.transfers import WORD
from wavesmith.machine.memory import spaces
from wavesmith.machine.memory.access import Route, Transfer, Verb
from wavesmith.machine.steps.memory.moves import carry_out
from wavesmith.machine.steps.memory.operands import M0
from wavesmith.machine.steps.step import Step, UnrunnableError
from wavesmith.machine.waves import Waves

_OPERAND: Final = tuple(registers.members(registers.LDS_DIRECT))
_ADDRESS, _TYPE_SHIFT = 0x10000 - WORD, 16


def _signed(kind: str) -> Route:
    return Route(lambda words: words.astype(kind).astype(np.uint32))


_TYPES: Final = {0: (1, Route()), 1: (2, Route()), 2: (WORD, Route()), 4: (1, _signed("i1")), 5: (2, _signed("i2"))}


def _load(waves: Waves, code: int) -> None:
    if code not in _TYPES:
        raise UnrunnableError(f"M0 gives src_lds_direct the type {code}, which does not exist")
    size, route = _TYPES[code]
    source = spaces.in_lds(waves, Verb.LOAD, waves.read(M0)[None].astype(np.int64) & _ADDRESS, None, size)
    carry_out(waves, Transfer(source, _OPERAND, route, None, registers.M0))
    for observer in waves.observers:
        observer.fetched(waves)


def before(compute: Step) -> Step:
    def step(waves: Waves) -> None:
        codes = waves.read(M0)[:, 0] >> _TYPE_SHIFT & 7
        for code in np.unique(codes).tolist():
            _load(waves.only(codes == code), code)
        compute(waves)

    return step
