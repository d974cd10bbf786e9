"""RDNA 4 stops interlocking an SGPR once a VALU has read it. That takes three instructions, so it is no row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import SGPRS, TTMPS, VCC
from wavesmith.rules.hazards.row import waits_for_alu
from wavesmith.rules.rule import Rule, Violation, wait_for

SGPR_REUSE = Rule(
    "hazard/sgpr-reuse",
    "An SGPR that a VALU has once read is rewritten, and read again with no wait for that write",
    """After a VALU has read either SGPR of an aligned pair, writes to the pair are no longer interlocked, for the rest
    of the program. A SALU's write needs sa_sdst(0) before any ALU reads it. A VALU's write needs va_sdst(0), or
    va_vcc(0), before a VALU reads it. A scalar or buffer memory instruction in between waits for all of them. A
    function cannot know what its caller has read, and waits for its writes before it calls or returns.""",
    "LLVM pull request 100067, and LLVM 22's pass for SGPR hazards.",
)
RULES = (SGPR_REUSE,)

_TRACKED = SGPRS | VCC | TTMPS
_EVEN = int("01" * 64, 2)
_ALU = traits.SALU | traits.VALU
_FLUSHES = traits.SMEM | traits.BUFFER | traits.IMAGE


class _Effect(NamedTuple):
    reads: int
    writes: int
    exposes: int  # the pairs that it makes unsafe
    kept_salu: int  # of the pending writes, those that it does not wait for
    kept_valu: int


def _pairs(mask: int) -> int:
    return 3 * ((mask | mask >> 1) & _EVEN)


def _whole_vcc(mask: int) -> int:
    return mask | VCC if mask & VCC else mask


def _effect_of(instruction: Instruction) -> _Effect | None:
    kind = instruction.traits
    if kind & (_FLUSHES | traits.WAIT):
        salu, valu, vcc = (
            kind & _FLUSHES or waits_for_alu(instruction, name) for name in ("sa_sdst", "va_sdst", "va_vcc")
        )
        return _Effect(0, 0, 0, 0 if salu else -1, (0 if valu else ~VCC) | (0 if vcc else VCC))
    reads, writes = (_whole_vcc(mask & _TRACKED) for mask in (instruction.reads, instruction.writes))
    if not kind & _ALU or not reads | writes:
        return None
    if kind & traits.CALL:  # LLVM lets every function read its return address with no wait for this write
        return _Effect(reads, 0, -1, -1, -1)
    return _Effect(reads, writes, _pairs(reads) * bool(kind & traits.VALU), -1, -1)


_EFFECTS = Memo(_effect_of)


class _Exposure:
    """The SGPRs that a VALU may have read."""

    def __init__(self, graph: Graph, effects: list[_Effect | None]) -> None:
        self._effects = effects
        self._functions = {entry.position for entry in graph.program.entries if not entry.is_kernel}

    def clean(self) -> list[int]:
        return [0]

    def join(self, state: list[int], incoming: list[int]) -> bool:
        merged = [one | other for one, other in zip(state, incoming, strict=True)]
        changed, state[:] = merged != state, merged
        return changed

    def entering(self, block: Block, state: list[int]) -> int:
        return -1 if block.start in self._functions else state[0]

    def run(self, block: Block, state: list[int]) -> list[int]:
        exposed = self.entering(block, state)
        for effect in filter(None, self._effects[block.start : block.end]):
            exposed |= effect.exposes
        return [exposed]


class _Pending(_Exposure):
    """Of the exposed SGPRs, those with an unfinished write by a SALU, and by a VALU."""

    def __init__(self, graph: Graph, effects: list[_Effect | None]) -> None:
        super().__init__(graph, effects)
        self._graph, self._exposed = graph, solve(graph, _Exposure(graph, effects))
        self.found: dict[Block, list[Violation]] = {}

    def clean(self) -> list[int]:
        return [0, 0]

    def run(self, block: Block, state: list[int]) -> list[int]:
        exposed, (salu, valu) = self.entering(block, self._exposed[block]), state
        found = self.found[block] = []
        for position, effect in enumerate(self._effects[block.start : block.end], block.start):
            if effect is None:
                continue
            kind = self._graph.program.instructions[position].traits
            salu, valu, reads = salu & effect.kept_salu, valu & effect.kept_valu, effect.reads & exposed
            if kind & (traits.CALL | traits.INDIRECT):
                reads = -1
            elif kind & traits.SALU and reads:  # a SALU does wait for a VALU's writes, and for all of them
                valu &= (VCC if reads & ~VCC else -1) & ~(reads & VCC)
            if reads & (salu | valu):
                late = {"sa_sdst": reads & salu, "va_sdst": reads & valu & ~VCC, "va_vcc": reads & valu & VCC}
                found.append(self._violation(block, position, {name: mask for name, mask in late.items() if mask}))
                salu *= not late["sa_sdst"]
                valu &= (VCC if late["va_sdst"] else -1) & ~late["va_vcc"]
            exposed |= effect.exposes
            if written := effect.writes & exposed:
                is_salu, vcc = kind & traits.SALU, written & VCC
                salu, valu = (salu | written, valu & ~vcc) if is_salu else (salu & ~vcc, valu | written)
        return [salu, valu]

    def _violation(self, block: Block, position: int, late: dict[str, int]) -> Violation:
        program, shared = self._graph.program, max(late.values())
        shared &= program.instructions[position].reads if shared & program.instructions[position].reads else -1
        earlier = range(position - 1, max(block.start, position - 200) - 1, -1)
        producer = next((at for at in earlier if program.instructions[at].writes & shared), None)
        names, needs = registers.describe(shared), " and ".join(f"{name}(0)" for name in late)
        message = f"{names} is used before its write is done, and a VALU has read it earlier; it needs {needs}"
        remedy = wait_for(dict.fromkeys(late, 0), program.target)
        return Violation(
            SGPR_REUSE, position, message, f"uses {names}", producer, f"writes {names}", shared, remedy=remedy
        )


def check(graph: Graph) -> Iterator[Violation]:
    if graph.program.target.has(Feature.SGPR_READ_HAZARD):
        pending = _Pending(graph, _EFFECTS.of(graph.program.instructions))
        solve(graph, pending)
        for found in pending.found.values():
            yield from found
