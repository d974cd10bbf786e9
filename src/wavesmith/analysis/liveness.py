"""Which registers hold a value that may still be read."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.registers import EXEC, M0, SCC, SGPRS, VCC, VECTOR, named
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.tracing import set_to
from wavesmith.semantics.writes import overwritten_by

_SCALAR = SGPRS | VCC | M0 | SCC
_TRACKED = VECTOR | _SCALAR
_CROSS_LANE = traits.DPP | traits.LANE_READ | traits.PERMLANE | traits.MFMA | traits.WMMA | traits.NO_LDS
_M0_PICKS_RESULT = traits.INDEXED | traits.REGISTER_BLOCK
_READS_ANY = traits.INDEXED | traits.UNKNOWN | traits.TRAP


class _Effect(NamedTuple):
    reads: int
    may_read: int  # with those that it does not name
    reads_inactive: int
    kills: int
    changes_lanes: bool
    enabled: int  # the halves of EXEC that it fills


def _effect_of(instruction: Instruction) -> _Effect:
    kind = instruction.traits
    reads = instruction.reads & _TRACKED
    may_read = _TRACKED if kind & _READS_ANY else reads
    kills = 0 if kind & _M0_PICKS_RESULT else overwritten_by(instruction) | instruction.writes & _SCALAR
    return _Effect(
        reads,
        may_read,
        may_read & VECTOR if kind & (_CROSS_LANE | _READS_ANY) else 0,
        kills,
        bool(instruction.writes & EXEC or kind & (traits.SET_VSKIP | traits.SETREG)),
        set_to(instruction, ONES) & EXEC if instruction.writes & EXEC else 0,
    )


_EFFECTS = Memo(_effect_of)


class Liveness:
    """A write reaches the active lanes only, so a state is two sets: what is live in them, and what in the others.

    The two merge wherever EXEC changes. Without `is_safe`, EXEC and unknown code are left out. That gives the figure
    that a register allocator would see, which is right for a plot and wrong for a rewrite.
    """

    def __init__(self, graph: Graph, is_safe: bool = True) -> None:
        self._graph, self._is_safe = graph, is_safe
        self._all_lanes = EXEC if graph.program.target.wave == 64 else named("exec_lo")
        self._effects = _EFFECTS.of(graph.program.instructions)
        self._escapes = {*graph.unknown_jumps, *graph.stray_branches, *graph.branches_to_end}
        self._states = solve(graph, self, backward=True)
        callees = [at for block in graph.blocks if block.comeback for at in graph.destinations[block.end - 1]]
        self.in_functions = frozenset(graph.reachable(callees))
        if callees and not is_safe:
            self._keep_callers_apart()

    def _keep_callers_apart(self) -> None:
        """Through a function's returns, what one caller needs afterwards seems live before every other call too."""
        for block, (active, _) in solve(CallView(self._graph), self, backward=True).items():
            if block not in self.in_functions and block.start < block.end:
                self._states[block][0] &= active

    def after_each(self, block: Block) -> list[int]:
        """For each instruction of the block, what is live after it in the lanes in which it ran."""
        live: list[int] = []
        self.run(block, self._states[block], live)
        return live[::-1]

    def before(self, block: Block) -> int:
        return self.run(block, self._states[block])[0]

    def after_call(self, block: Block) -> int:
        """Where the call that ends the block comes back. Nothing if there is none, or its function never returns."""
        return self.before(block.comeback) if block.comeback and block.comeback in self._states else 0

    def clean(self) -> list[int]:
        return [0, 0]

    def join(self, state: list[int], incoming: list[int]) -> bool:
        before = state.copy()
        state[0] |= incoming[0]
        state[1] |= incoming[1]
        return state != before

    def run(self, block: Block, state: list[int], record: list[int] | None = None) -> list[int]:
        active, inactive = [_TRACKED, VECTOR] if self._is_safe and self._leaves_known_code(block) else state
        for effect in reversed(self._effects[block.start : block.end]):
            if effect.changes_lanes and self._is_safe:
                active = active | inactive if self._all_lanes & ~effect.enabled else active
                inactive = active & VECTOR
            if record is not None:
                record.append(active)
            active &= ~effect.kills
            if self._is_safe:
                active |= effect.may_read
                inactive |= effect.reads_inactive
            else:
                active |= effect.reads
        return [active, inactive]

    def _leaves_known_code(self, block: Block) -> bool:
        if block.start == block.end:
            # The returns of a function, whose callers need not all be in this file.
            return block.after_call is None
        last = self._graph.program.instructions[block.end - 1].traits
        expected = 0 if last & traits.END else 2 if last & traits.BRANCH else 1
        return block.end - 1 in self._escapes or len(block.successors) < expected
