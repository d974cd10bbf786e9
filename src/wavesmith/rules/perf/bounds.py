"""Where the code is understood, and where it meets code that the file does not show."""

from __future__ import annotations

from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.isa import traits
from wavesmith.isa.entry import PRELOAD_PROLOGUE
from wavesmith.isa.features import Feature
from wavesmith.rules.kernels.deallocation import deallocates

_TRANSFERS = traits.CALL | traits.INDIRECT


class Bounds:
    """`understood` has the blocks that an entry reaches, without those of kernels and functions that have a riddle.

    Anything may be in flight before the positions in `open_starts`, and anything may follow those in `open_ends`.
    """

    def __init__(self, graph: Graph) -> None:
        program = graph.program
        self._graph, self._instructions = graph, program.instructions
        riddles = {*graph.stray_branches, *graph.positions_with(traits.UNKNOWN | traits.INDEX_MODE)}
        riddles |= {at for at in graph.unknown_jumps if not self._instructions[at].traits & traits.CALL}
        riddles |= set(graph.illegal)
        starts = {0, *(entry.position for entry in program.entries)} - {len(self._instructions)}
        reached = set(graph.reachable(starts))
        self.riddles = {at for at in riddles if graph.block_of(at) in reached}
        spoilt = self._leading_to(set(map(graph.block_of, self.riddles)))
        self.understood = reached - set(graph.reachable(at for at in starts if graph.block_of(at) in spoilt))

        code = [block for block in graph.blocks if block.start < block.end]
        self.open_starts = {entry.position for entry in program.entries if not entry.is_kernel}
        self.open_starts |= {at + 1 for at in graph.unknown_jumps}
        self.open_ends = {block.end - 1 for block in code if self._ends_openly(block)}
        for position in graph.positions_with(traits.INDEXED):  # M0 decides which VGPRs these use
            if self._instructions[position].traits & traits.VALU:
                self.open_ends.add(position)
        self.fixed = self._prologues() if program.target.has(Feature.KERNARG_PRELOAD) else set()
        self.fixed |= self._workarounds()
        # LLVM puts an s_nop before this message. The shortest will do.
        messages = (at for at in graph.positions_with(traits.MESSAGE) if at and deallocates(self._instructions[at]))
        self.needed_nops = {at - 1 for at in messages if self._instructions[at - 1].traits & traits.NOP}

    def _workarounds(self) -> set[int]:
        """Padding with which LLVM avoids faults that no manual describes, and that `check` has no rule for."""
        graph, instructions, found = self._graph, self._instructions, set()

        def nops(kind: int, *positions: int) -> set[int]:
            return {at for at in positions if 0 <= at < len(instructions) and instructions[at].traits & kind}

        if graph.program.target.has(Feature.EXPORT_PRIORITY_FAULT) and graph.traits & traits.EXPORT:
            for at in graph.positions_with(traits.SET_PRIORITY):
                found |= nops(traits.NOP, at + 1, at + 2, at + 3)
        if graph.program.target.has(Feature.REPLAY_COUNTER):  # a kernel's first access must be alone in its clause
            for at in graph.positions_with(traits.PREFETCH | traits.CACHE_CONTROL):
                found |= nops(traits.VECTOR_NOP, at - 1, at + 1)
        return found

    def _leading_to(self, blocks: set[Block]) -> set[Block]:
        found, pending = set(blocks), list(blocks)
        while pending:
            earlier = set(self._graph.predecessors.get(pending.pop(), ())) - found
            found |= earlier
            pending += earlier
        return found

    def _ends_openly(self, block: Block) -> bool:
        graph, last = self._graph, block.end - 1
        kind = self._instructions[last].traits
        if kind & _TRANSFERS:
            return last in graph.unknown_jumps or last not in graph.destinations
        falls_through = not kind & CONTROL or kind & traits.BRANCH
        runs_off = falls_through and not any(one.start == block.end for one in block.successors)
        return bool(runs_off) or last in graph.branches_to_end

    def _prologues(self) -> set[int]:
        addresses, found = self._graph.program.addresses, set()
        for entry in self._graph.program.entries:
            if entry.descriptor and entry.descriptor["user_sgpr_kernarg_preload_length"]:
                near = range(entry.position, min(entry.position + PRELOAD_PROLOGUE // 4, len(addresses)))
                found |= {at for at in near if addresses[at] < addresses[entry.position] + PRELOAD_PROLOGUE}
        return found


def before(graph: Graph, position: int) -> list[int]:
    """The positions that can run just before this one, across returns too."""
    block = graph.block_of(position)
    if position > block.start:
        return [position - 1]
    seen, pending = set[Block](), [block]
    while pending:
        earlier = set(graph.predecessors.get(pending.pop(), ())) - seen
        seen |= earlier
        pending += [one for one in earlier if one.start == one.end]
    return sorted({one.end - 1 for one in seen if one.start < one.end})
