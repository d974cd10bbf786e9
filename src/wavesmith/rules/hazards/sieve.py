"""Finds the few stretches of code in which a row of wait states may be broken, so that the scan can skip the rest.

It tries only the pairs that share a register, and ignores markers. So it may keep too much, and never too little.
Every instruction adds a wait state, so a reach also bounds how many instructions lie between the two ends.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Final

from wavesmith.analysis.graph import Block
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.rules.hazards.profiles import Profiles
from wavesmith.rules.hazards.row import writes

_MOST_CHAINS: Final = 4096
_MOST_DISTANCES: Final = 64
_ALL: Final = -1


class Sketch:
    """An instruction as sets of registers.

    It leaves `opens` open for `reach` wait states, and may clash with an earlier one whose `opens` meets its `probe`.
    `frequent` and `follows` are the same for the frequent producers, which are looked for only from a consumer.
    """

    __slots__ = ("chain", "distances", "follows", "frequent", "opens", "probe", "reach", "rest", "wait_states")

    def __init__(self, wait_states: int, opens: int, reach: int, probe: int, frequent: int, follows: int) -> None:
        self.wait_states, self.opens, self.reach, self.probe = wait_states, opens, reach, probe
        self.frequent, self.follows = frequent, follows
        # MFMAs that may follow each other at once on the same registers have one `chain`. `rest` leaves those out.
        self.chain: object = None
        self.rest = 0
        self.distances: dict[int, int] | None = None  # that it needs from earlier instructions, by their bits


class Sketches:
    def __init__(self, profiles: Profiles) -> None:
        self._profiles = profiles
        self._chains: dict[tuple[object, ...], object] = {}
        self.frequent_reach = profiles.frequent_reach
        self.memo = Memo(self._compute)

    def _compute(self, instruction: Instruction) -> Sketch:
        part = self._profiles.part_of(instruction)
        opens = reach = frequent = follows = 0
        passes = instruction.passes if instruction.opcode.passes else 0
        for source in part.sources:
            mask = instruction.writes if source.select is writes else source.select(instruction)
            if source.is_frequent:
                frequent = frequent | mask if frequent else mask
            elif mask and (source.within == _ALL or (mask := mask & source.within)):
                opens, reach = opens | mask if opens else mask, max(reach, source.reach_after(passes))
        probe = part.probe_of(instruction)
        if part.follows_frequent:
            implied = part.implied_after_frequent
            follows = instruction.touches | implied if implied else instruction.touches
        # With its own registers in the probe, it is seen whenever two producers share one.
        sketch = Sketch(instruction.wait_states, opens, reach, probe | opens if opens else probe, frequent, follows)
        if passes and opens:
            sketch.chain, sketch.rest = self._chain_of(instruction, passes, opens), probe & ~opens
        return sketch

    def _chain_of(self, instruction: Instruction, passes: int, opens: int) -> object:
        key = instruction.opcode, passes, *[one.registers & opens for one in instruction.operands]
        if key not in self._chains:
            if len(self._chains) > _MOST_CHAINS:
                self._chains.clear()
            self._chains[key] = None if self.distance(instruction, instruction) else object()
        return self._chains[key]

    def distance(self, first: Instruction, second: Instruction) -> int:
        """The most that a row asks for between the two, whatever lies between them."""
        memo, most = self._profiles.memo, 0
        profile = memo.one(second)
        for opening in memo.one(first).openings:
            for meeting in profile.part.meetings[opening.number]:
                row, needed = meeting.row, opening.distances[meeting.row_number]
                if row is None or needed <= most:
                    continue
                shared = opening.registers & profile.selected(second)[meeting.select_number]
                if shared and shared & meeting.within and (row.pairing is None or row.pairing.holds(first, second)):
                    most = needed
        return most


sketches_for = lru_cache(64)(Sketches)


class Sieve:
    def __init__(self, instructions: list[Instruction], sketches: Sketches) -> None:
        self._instructions, self._table = instructions, sketches
        self._sketches, self._frequent_reach = sketches.memo.of(instructions), sketches.frequent_reach
        self._ahead: dict[tuple[Block, int], tuple[int, int]] = {}
        # Within the block that is being sifted:
        self._stretches: list[tuple[int, int]] = []
        self._longest = 0  # the reach of all that is open
        self._cleared: set[object] = set()  # the chains whose next link is safe from what is open on their registers

    def stretches_of(self, block: Block) -> list[tuple[int, int]]:
        """Each pair that may conflict lies within one. One that ends with the block has what may conflict beyond it."""
        self._stretches, self._longest, self._cleared = [], 0, set()
        sketches, frequent_reach, start = self._sketches, self._frequent_reach, block.start
        horizon = pending = 0  # `pending` covers all that is open, and is only trimmed when it is hit
        for position in range(start, block.end):
            sketch = sketches[position]
            if sketch.follows:
                earlier, distance = position - 1, 0
                while distance < frequent_reach and earlier >= start:
                    other = sketches[earlier]
                    if other.frequent and other.frequent & sketch.follows:
                        self._try(earlier, position, distance)
                    distance += other.wait_states
                    earlier -= 1
            if not sketch.opens:
                if position <= horizon and sketch.probe & pending:
                    pending = self._meet(start, position)
                continue
            if sketch.chain not in self._cleared or sketch.rest & pending:
                if position <= horizon and sketch.probe & pending:
                    pending = self._meet(start, position)
                else:
                    if position > horizon and pending:
                        pending, self._longest, self._cleared = 0, 0, set()
                    if sketch.chain is not None:
                        self._cleared.add(sketch.chain)
                pending |= sketch.opens
                if sketch.reach > self._longest:
                    self._longest = sketch.reach
            if position + sketch.reach > horizon:
                horizon = position + sketch.reach
        if block.successors:
            self._leave(block)
        return self._stretches

    def _meet(self, start: int, position: int) -> int:
        """Try the instruction after each producer whose registers it uses, and give all that is still open."""
        sketches, sketch, were_cleared = self._sketches, self._sketches[position], self._cleared
        cleared: set[object] = set()
        pending = longest = distance = 0
        earlier, is_safe = position - 1, True
        while distance < self._longest and earlier >= start:
            other = sketches[earlier]
            if distance < other.reach:
                pending |= other.opens
                if other.reach > longest:
                    longest = other.reach
                if other.opens & sketch.probe:
                    is_safe = self._try(earlier, position, distance) and is_safe
                elif other.chain in were_cleared:
                    cleared.add(other.chain)
            distance += other.wait_states
            earlier -= 1
        if is_safe and sketch.chain is not None:
            cleared.add(sketch.chain)
        self._longest, self._cleared = longest, cleared
        return pending

    def _try(self, earlier: int, position: int, distance: int) -> bool:
        """Whether the two are far enough apart. If not, their stretch is kept."""
        sketch, first = self._sketches[position], self._instructions[earlier]
        known = sketch.distances
        if known is None or len(known) > _MOST_DISTANCES:
            known = sketch.distances = {}
        needed = known.get(first.bits)
        if needed is None:
            needed = known[first.bits] = self._table.distance(first, self._instructions[position])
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
                frequent > 0 and sketch.frequent and sketch.frequent & self._after(block, frequent)[1]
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
                probe, follows = probe | sketch.probe, follows | sketch.follows
                position, left = position + 1, left - sketch.wait_states
            if left > 0:
                further = self._after(successor, left)
                probe, follows = probe | further[0], follows | further[1]
        self._ahead[block, reach] = probe, follows
        return probe, follows
