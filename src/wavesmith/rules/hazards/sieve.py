"""Finds the few stretches of code in which a row of wait states may be broken, so that the scan can skip the rest.

It tries only the pairs that share a register, and ignores markers. So it may keep too much, and never too little.
Every instruction adds a wait state, so a reach also bounds how many instructions lie between the two ends.
"""

from __future__ import annotations

from typing import Final

from wavesmith.analysis.graph import Block
from wavesmith.codec import Instruction
from wavesmith.rules.hazards.sketches import Sketch, Sketches

_ALL: Final = -1


def _frequent(sketch: Sketch, instruction: Instruction) -> int:
    return instruction.writes if sketch.frequent < 0 else sketch.frequent


def _follows(sketch: Sketch, instruction: Instruction) -> int:
    """What it may meet of a frequent producer."""
    implied = sketch.part.implied_after_frequent
    return instruction.touches | implied if implied else instruction.touches


class Sieve:
    def __init__(self, instructions: list[Instruction], sketches: Sketches) -> None:
        self._instructions, self._table = instructions, sketches
        self._sketches, self._frequent_reach = sketches.of(instructions), sketches.frequent_reach
        self._ahead: dict[tuple[Block, int], tuple[int, int]] = {}
        # Within the block that is being sifted:
        self._stretches: list[tuple[int, int]] = []
        self._longest = 0  # the reach of all that is open
        self._scalars = 0  # among all that is open
        self._cleared: set[object] = set()  # the chains whose next link is safe from what is open on their registers

    def stretches_of(self, block: Block) -> list[tuple[int, int]]:
        """Each pair that may conflict lies within one. One that ends with the block has what may conflict beyond it."""
        self._stretches = []
        self._close()
        code, sketches, start = self._instructions, self._sketches, block.start
        horizon = pending = 0  # `pending` covers all that is open, and is only trimmed when it is hit
        for position in range(start, block.end):
            sketch = sketches[position]
            if sketch.follows_frequent:
                self._look_back(start, position)
            if position > horizon:
                if not sketch.opens:
                    continue
                pending = 0
                self._close()
            shared = code[position].touches & pending if pending else 0
            if self._scalars and sketch.part.implies(code[position], self._scalars):
                shared = _ALL
            if not sketch.opens:
                if shared:
                    pending = self._meet(start, position)
                continue
            if sketch.chain is None or shared != sketch.opens or sketch.chain not in self._cleared:
                if shared:
                    pending = self._meet(start, position)
                elif sketch.chain is not None:
                    self._cleared.add(sketch.chain)
                pending = pending | sketch.opens if pending else sketch.opens
                self._scalars |= sketch.scalars
                self._longest = max(self._longest, sketch.reach)
            horizon = max(horizon, position + sketch.reach)
        if block.successors:
            self._leave(block)
        return self._stretches

    def _close(self) -> None:
        self._longest = self._scalars = 0
        if self._cleared:
            self._cleared = set()

    def _look_back(self, start: int, position: int) -> None:
        """For frequent producers."""
        code, sketches = self._instructions, self._sketches
        follows, earlier, distance = _follows(sketches[position], code[position]), position - 1, 0
        while distance < self._frequent_reach and earlier >= start:
            other = sketches[earlier]
            if other.frequent and _frequent(other, code[earlier]) & follows:
                self._try(earlier, position, distance)
            distance += other.wait_states
            earlier -= 1

    def _meet(self, start: int, position: int) -> int:
        """Try the instruction after each producer whose registers it uses, and give all that is still open."""
        sketches, sketch, were_cleared = self._sketches, self._sketches[position], self._cleared
        instruction, furthest = self._instructions[position], self._longest
        self._close()
        pending = distance = 0
        earlier, is_safe = position - 1, True
        while distance < furthest and earlier >= start:
            other = sketches[earlier]
            if distance < other.reach:
                pending = pending | other.opens if pending else other.opens
                self._scalars |= other.scalars
                self._longest = max(self._longest, other.reach)
                if other.opens & instruction.touches or (
                    other.scalars and sketch.part.implies(instruction, other.scalars)
                ):
                    is_safe = self._try(earlier, position, distance) and is_safe
                elif other.chain is not None and other.chain in were_cleared:
                    self._cleared.add(other.chain)
            distance += other.wait_states
            earlier -= 1
        if is_safe and sketch.chain is not None:
            self._cleared.add(sketch.chain)
        return pending

    def _try(self, earlier: int, position: int, distance: int) -> bool:
        """Whether the two are far enough apart. If not, their stretch is kept."""
        needed = self._table.distance(self._instructions[earlier], self._instructions[position])
        if distance < needed:
            self._keep(earlier, position + 1)
        return distance >= needed

    def _keep(self, start: int, end: int) -> None:
        stretches = self._stretches
        while stretches and stretches[-1][1] > start:
            start = min(start, stretches.pop()[0])
        stretches.append((start, end))

    def _leave(self, block: Block) -> None:
        position, distance = block.end - 1, 0
        while distance < max(self._longest, self._frequent_reach) and position >= block.start:
            sketch = self._sketches[position]
            rare, frequent = sketch.reach - distance, self._frequent_reach - distance
            if (rare > 0 and sketch.opens & self._after(block, rare)[0]) or (
                frequent > 0
                and sketch.frequent
                and _frequent(sketch, self._instructions[position]) & self._after(block, frequent)[1]
            ):
                self._keep(position, block.end)
            position, distance = position - 1, distance + sketch.wait_states

    def _after(self, block: Block, reach: int) -> tuple[int, int]:
        """The probes, and what follows frequent producers, within so many wait states of the block's end."""
        if (known := self._ahead.get((block, reach))) is not None:
            return known
        probe = follows = 0
        for successor in block.successors:
            if successor.start == successor.end:  # a return, which is left to the scan
                probe = follows = _ALL
                break
            position, left = successor.start, reach
            while left > 0 and position < successor.end:
                sketch = self._sketches[position]
                probe |= sketch.part.probe_of(self._instructions[position])
                if sketch.follows_frequent:
                    follows |= _follows(sketch, self._instructions[position])
                position, left = position + 1, left - sketch.wait_states
            if left > 0:
                further = self._after(successor, left)
                probe, follows = probe | further[0], follows | further[1]
        self._ahead[block, reach] = probe, follows
        return probe, follows
