"""An instruction's part in the rows of wait states, roughly. Most instructions share that with all of their opcode."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

from wavesmith.analysis.memo import Memo
from wavesmith.codec import Instruction
from wavesmith.codec.opcode import Opcode
from wavesmith.isa import registers, traits
from wavesmith.rules.hazards.profiles import Part, Profiles, Source

_REMEMBERED: Final = 1 << 14


class Sketch:
    """It leaves `opens` open for `reach` wait states.

    The frequent producers are no part of that. They are looked for only from an instruction that follows such.
    """

    __slots__ = ("chain", "follows_frequent", "frequent", "opens", "part", "reach", "scalars", "wait_states")

    def __init__(self, part: Part, wait_states: int) -> None:
        self.part, self.wait_states, self.follows_frequent = part, wait_states, part.follows_frequent
        self.opens = self.reach = 0
        self.scalars = 0  # those of them that are not vector registers. One may be met without being touched
        self.frequent = 0  # or -1 for whatever it writes
        # MFMAs that may follow each other at once on the same registers have one `chain`.
        self.chain: object = None


class _Role:
    """Of an opcode. `shared` serves its instructions, unless they open something or take their own time."""

    def __init__(self, part: Part, opcode: Opcode) -> None:
        self.part = part
        sources = [source for source in part.sources if source.takes(opcode)]
        self.rare = [source for source in sources if not source.is_frequent]
        self.frequent = [source for source in sources if source.is_frequent and not source.selects_writes]
        self.shared = Sketch(part, 1)
        self.shared.frequent = -1 if len(self.rare) + len(self.frequent) < len(sources) else 0
        self.opens_scalar_results = any(source.is_of_scalar_results for source in self.rare)
        self.is_individual = bool(self.frequent) or not all(source.is_of_scalar_results for source in self.rare)
        self.is_individual = self.is_individual or bool(opcode.traits & traits.NOP)
        # By the passes and the operands that are the registers themselves, then by those. None if it is no chain.
        self.chains: dict[int, dict[int, object] | None] = {}


class Sketches:
    def __init__(self, profiles: Profiles) -> None:
        self._profiles = profiles
        self._roles: dict[Opcode, _Role] = {}
        self._distances: dict[tuple[Instruction, Instruction], int] = {}
        self.frequent_reach = profiles.frequent_reach
        self._memo = Memo(self._compute)

    def of(self, instructions: list[Instruction]) -> list[Sketch]:
        sketches: list[Sketch] = []
        if instructions:
            opcode = instructions[0].opcode
            role = self._role_of(instructions[0])
            for one in instructions:
                if one.opcode is not opcode:
                    opcode, role = one.opcode, self._role_of(one)
                is_individual = role.is_individual or (one.writes_scalars and role.opens_scalar_results)
                sketches.append(self._memo.one(one) if is_individual else role.shared)
        return sketches

    def _role_of(self, instruction: Instruction) -> _Role:
        role = self._roles.get(instruction.opcode)
        if role is None:
            role = self._roles[instruction.opcode] = _Role(self._profiles.part_of(instruction), instruction.opcode)
        return role

    def _compute(self, instruction: Instruction) -> Sketch:
        role, passes = self._role_of(instruction), instruction.passes
        sketch = Sketch(role.part, instruction.wait_states)
        sketch.frequent = role.shared.frequent
        for source in role.frequent:
            sketch.frequent = source.mask_of(instruction) | (
                instruction.writes if sketch.frequent < 0 else sketch.frequent
            )
        for source in role.rare:
            if (instruction.writes_scalars or not source.is_of_scalar_results) and (
                mask := source.mask_of(instruction)
            ):
                self._open(sketch, source, mask, passes)
        if sketch.opens:
            sketch.scalars = sketch.opens & registers.NO_VECTOR
            if passes and not sketch.scalars:
                sketch.chain = self._chain_of(role, instruction, passes, sketch.opens)
        return sketch if sketch.opens or role.is_individual else role.shared

    def _open(self, sketch: Sketch, source: Source, mask: int, passes: int) -> None:
        if mask != sketch.opens:
            sketch.opens = sketch.opens | mask if sketch.opens else mask
        sketch.reach = max(sketch.reach, source.reach_after(passes))

    def _chain_of(self, role: _Role, instruction: Instruction, passes: int, opens: int) -> object:
        form = passes
        for operand in instruction.operands:
            is_own = operand.registers == opens
            if not is_own and operand.registers & opens:
                return None
            form = 2 * form + is_own
        if form not in role.chains:
            role.chains[form] = None if self.distance(instruction, instruction) else {}
        if (chains := role.chains[form]) is None:
            return None
        if (chain := chains.get(opens)) is None:
            chain = chains[opens] = object()
        return chain

    def distance(self, first: Instruction, second: Instruction) -> int:
        """The most that a row asks for between the two, whatever lies between them."""
        pair = first, second
        if (known := self._distances.get(pair)) is None:
            if len(self._distances) > _REMEMBERED:
                self._distances.clear()
            known = self._distances[pair] = self._distance(first, second)
        return known

    def _distance(self, first: Instruction, second: Instruction) -> int:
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
