"""Plans the fewest s_set_vgpr_msb that give each instruction its banks."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

from wavesmith.analysis.banks import BANKS_IN_MODE, as_mode_bits, bank_modes, mode_after, switch, write_to_banks
from wavesmith.analysis.graph import CONTROL, Graph
from wavesmith.analysis.hardware_registers import MODE, write_to
from wavesmith.analysis.modes import Modes
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.passes.edits import NewStatement
from wavesmith.passes.schedule import anchor_of

_ALL = 0xFF


class Step:
    """What lowering does at one instruction."""

    def __init__(self) -> None:
        self.before: list[str] = []
        self.statement: NewStatement | None = None
        self.after: list[str] = []


class _Run:
    """Instructions that share a mode. The fields outside `mask` are still free."""

    def __init__(self, position: int | None, mode: int, mask: int, is_after: bool = False) -> None:
        self.position = position  # of the switch that starts it, if it needs one
        self.mode, self.mask, self.is_after = mode, mask, is_after
        self.writes_to_mode: list[int] = []  # narrow ones, which can carry the banks in their constant


def plan(graph: Graph) -> dict[int, Step]:
    """The mode is the author's at each end of a block and at each switch of the author's: 0, if there are none."""
    instructions = graph.program.instructions
    drops_switches = graph.program.target.has(Feature.SETREG_REPLACES_BANKS)
    own_switches = graph.positions_with(traits.SET_BANKS)
    authors = bank_modes(graph) if own_switches else Modes(graph, {})
    steps: dict[int, Step] = defaultdict(Step)
    cuts = {0, len(instructions), *graph.cuts, *(at + 1 for at in own_switches)}
    if own_switches:
        cuts |= {at + 1 for at in graph.positions_with(traits.SETREG) if mode_after(instructions[at]) is not None}
    for start, end in pairwise(sorted(cuts)):
        runs = _runs(graph, start, end, max(authors.at(start)), bool(own_switches))
        for previous, run in pairwise(runs):
            assert run.position is not None
            follows = instructions[run.position - (not run.is_after)]
            lines = steps[run.position].after if run.is_after else steps[run.position].before
            needs_gap = bool(drops_switches and write_to(MODE, follows) and not lines)
            lines += ["s_nop 0"] * needs_gap + [switch(previous.mode, run.mode)]
        for run in runs:
            for position in run.writes_to_mode:
                instruction = instructions[position]
                if mode_after(instruction) != run.mode:
                    register, value = instruction.operands
                    constant = (value.value or 0) & ~as_mode_bits(_ALL) | as_mode_bits(run.mode)
                    steps[position].statement = instruction.spelt([register.text, hex(constant)])
    return dict(steps)


def _runs(graph: Graph, start: int, end: int, authors: int, has_switches: bool) -> list[_Run]:
    """Each run takes on as many needs as it can, and that gives the fewest."""
    program, runs = graph.program, [_Run(None, authors, _ALL)]
    instructions = program.instructions

    def need(mode: int, mask: int, position: int, is_after: bool = False) -> None:
        if (runs[-1].mode ^ mode) & runs[-1].mask & mask:
            runs.append(_Run(position if is_after else anchor_of(graph, position), 0, 0, is_after))
        runs[-1].mode |= mode & mask
        runs[-1].mask |= mask

    for position in range(start, end):
        instruction = instructions[position]
        if instruction.traits & traits.UNKNOWN:
            need(authors, _ALL, position)
        elif mask := instruction.mode_mask:
            need(instruction.mode if program.addresses[position] in program.unlowered else authors, mask, position)
        elif (write := write_to_banks(instruction)) and not (has_switches and write.value is not None):
            if write.value is not None and write.size <= BANKS_IN_MODE:
                runs[-1].writes_to_mode.append(position)
            elif mode_after(instruction) == runs[-1].mode:
                runs[-1].mask = _ALL
            else:
                runs.append(_Run(position, 0, 0, is_after=True))
    last = end - 1
    kind = instructions[last].traits
    if kind & (CONTROL | traits.SET_BANKS) or (has_switches and mode_after(instructions[last]) is not None):
        need(authors, 0 if kind & traits.END else _ALL, last)
    else:
        while last > start and instructions[last].traits & (traits.NOP | traits.FILL):
            last -= 1
        need(authors, _ALL, last, is_after=True)
    return runs
