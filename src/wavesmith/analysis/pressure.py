"""How many registers are live after each instruction, for `info` and for the plot of the HTML page."""

from __future__ import annotations

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.liveness import Liveness
from wavesmith.isa.registers import SGPRS, VECTOR


class Pressure:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._liveness = graph, Liveness(graph, is_safe=False)

    def counts(self, block: Block, among: int = VECTOR) -> list[int]:
        return [(live & among).bit_count() for live in self._liveness.after_each(block)]

    def peaks(self, blocks: list[Block]) -> list[tuple[int, int]]:
        """Of vector registers and of SGPRs: the most in one kernel's blocks, and the first position with so many."""
        liveness = self._liveness
        # A function keeps alive what any of its callers needs, and those in other kernels do not count.
        own = self._graph.registers_in([block for block in blocks if block in liveness.in_functions])
        for block in blocks:
            if block not in liveness.in_functions:
                own |= liveness.after_call(block)
        peaks = [(0, blocks[0].start)] * 2
        for block in blocks:
            live = liveness.after_each(block)
            for index, file in enumerate((VECTOR, SGPRS)):
                among = file & own if block in liveness.in_functions else file
                counts = [(one & among).bit_count() for one in live]
                if (most := max(counts)) > peaks[index][0]:
                    peaks[index] = most, block.start + counts.index(most)
        return peaks
