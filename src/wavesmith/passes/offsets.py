"""Numbers in the source that count bytes, and that moved code would make wrong."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from wavesmith.analysis.addresses import pc_offsets
from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.passes.edits import Deleted, LinePart, NewStatement, refusal
from wavesmith.passes.schedule import rescheduled
from wavesmith.program import Origin, Program
from wavesmith.source.assembly import Assembly
from wavesmith.source.output import TracedSection
from wavesmith.source.text import SourceLine, origin_of

_LAST_NUMBER = re.compile(r"(?:(?<=[,\s])(?<![-+*/&|<>^] )-?|(?<=[\w)])[-+])(?:0[xX][0-9a-fA-F]+|[1-9][0-9]*|0)$")
_Line = tuple[str, int]  # a file, and the index of a line


def _line(place: SourceLine) -> _Line:
    return place[0].file.path, place[0].first + place[1]


class Moves:
    """Where the bytes of each statement have gone."""

    def __init__(self, old: Assembly, new: Assembly, inserted: Mapping[_Line, LinePart], deleted: set[_Line]) -> None:
        self._pairs = [pair for pair in zip(old.sections, new.sections, strict=True) if pair[0].is_code]
        self._offsets = {before: self._align(before, after, inserted, deleted) for before, after in self._pairs}

    @staticmethod
    def _align(
        old: TracedSection, new: TracedSection, inserted: Mapping[_Line, LinePart], deleted: set[_Line]
    ) -> list[tuple[int, int]]:
        """For each old statement, where a jump to it now lands, and where it lies itself."""
        kept, landing = [], None
        for offset, place in zip(new.offsets, new.places, strict=True):
            role = inserted.get(_line(place), LinePart.OWN)
            if role is not LinePart.AFTER and landing is None:
                landing = offset
            if role is LinePart.OWN:
                kept.append((offset if landing is None else landing, offset))
                landing = None
        kept.append((new.size, new.size))
        aligned, index = [], 0
        for place in old.places:
            aligned.append(kept[min(index, len(kept) - 1)])
            index += _line(place) not in deleted
        if index != len(kept) - 1:
            raise refusal(
                origin_of(old.places[0]), "what this source assembles depends on addresses, so no code can move"
            )
        return [*aligned, kept[-1]]

    def address(self, old: int, *, landing: bool = False) -> int | None:
        for before, after in self._pairs:
            if 0 <= (offset := old - before.address) <= before.size and before.size:
                index = bisect_right(before.offsets, offset) - 1 if offset < before.size else len(before.offsets)
                within = offset - before.offsets[index] if offset < before.size else 0
                return after.address + self._offsets[before][index][not landing or within > 0] + within
        return None

    def names_label(self, address: int) -> bool:
        return any(address - before.address in before.symbolic for before, _ in self._pairs)

    def addends(self, old: int, new: int) -> tuple[int, int] | None:
        """Of the relocation at an address, before and after."""
        for before, after in self._pairs:
            for one, other in zip(before.relocations, after.relocations, strict=False):
                if before.address + one.offset == old and after.address + other.offset == new:
                    is_local = one.symbol is before.symbol
                    return None if is_local else (one.addend, other.addend)
        return None


def corrections(
    old: list[Graph], new: list[Graph], moves: Moves, statement: Callable[[Origin], str]
) -> list[tuple[Origin, str]]:
    """The statements that have to change for every branch and every offset from the PC to keep its meaning."""
    found = []
    for before, after in zip(old, new, strict=True):
        for position, wanted, change in _drifts(before, after, moves):
            origin = before.program.origin(position)
            assert origin
            text = statement(origin)
            if wanted is None or text.startswith("."):
                raise refusal(
                    origin, "this depends on an offset that cannot be kept right when code moves; use a label"
                )
            number = _LAST_NUMBER.search(text)
            if number and text[number.start() - 1] in ", \t":
                found.append((origin, text[: number.start()] + (hex if "x" in number[0].lower() else str)(wanted)))
            else:
                start, addend = (number.start(), int(number[0], 0)) if number else (len(text), 0)
                found.append((origin, f"{text[:start]}{addend + change:+}"))
    return found


def schedule_corrections(old: list[Graph], new: list[Graph], moves: Moves) -> list[tuple[Origin, NewStatement]]:
    """Those to s_clause and s_delay_alu. Where the uses of a macro's line disagree it goes, as it is only a hint."""
    needs: dict[_Line, tuple[Origin, set[NewStatement | None]]] = {}
    for before, after in zip(old, new, strict=True):
        inserted = cache(partial(_inserted, before.program, after.program, moves))
        changed = dict(rescheduled(before, inserted, partial(_is_removed, before.program, moves)))
        for position in before.positions_with(traits.CLAUSE | traits.DELAY) if changed else ():
            origin = before.program.origin(position)
            assert origin
            if position in changed and re.match(r"\s*\.", origin.text):
                raise refusal(origin, "this counts instructions and is written as data, so nothing can go after it")
            needs.setdefault(origin[:2], (origin, set()))[1].add(changed.get(position))
    agreed = ((origin, Deleted.STATEMENT if len(texts) > 1 else texts.pop()) for origin, texts in needs.values())
    return [(origin, statement) for origin, statement in agreed if statement is not None]


def _inserted(old: Program, new: Program, moves: Moves, position: int) -> list[Instruction]:
    previous, own = (position_after(old, new, moves, at) for at in (position - 1, position))
    return new.instructions[previous + 1 : own]


def _is_removed(old: Program, moves: Moves, position: int) -> bool:
    start = old.addresses[position]
    return moves.address(start) == moves.address(start + old.instructions[position].size)


def position_after(old: Program, new: Program, moves: Moves, position: int) -> int:
    return new.addresses.first_from(moves.address(old.addresses[position]) or 0)


def _drifts(before: Graph, after: Graph, moves: Moves) -> Iterator[tuple[int, int | None, int]]:
    """The position of an instruction, the operand that it needs, and what an expression there has to gain."""
    old, new = before.program, after.program
    for position in before.positions_with(traits.JUMP | traits.BRANCH | traits.CALL):
        if (offset := old.instructions[position].branch_offset) is not None:
            moved = position_after(old, new, moves, position)
            goal = moves.address(old.addresses[position] + 4 + offset, landing=True)
            actual = new.addresses[moved] + 4 + (new.instructions[moved].branch_offset or 0)
            if goal is not None and not _same_place(new, actual, goal):
                words = (goal - new.addresses[moved] - 4) // 4
                unit = 1 if moves.names_label(old.addresses[position]) else 4  # a plain number counts words
                yield position, words if -0x8000 <= words < 0x8000 else None, (goal - actual) // unit
    getters = before.positions_with(traits.GET_PC)
    later = {one.low: one for one in pc_offsets(new.instructions, after.positions_with(traits.GET_PC))}
    has_drifted = False
    for one in pc_offsets(old.instructions, getters):
        other = later.get(position_after(old, new, moves, one.low))
        if other is None:
            yield one.low, None, 0
            continue
        anchors = old.addresses[one.anchor], new.addresses[other.anchor]
        for position in filter(None, (one.low, one.high)):
            literals = old.addresses[position] + 4, new.addresses[position_after(old, new, moves, position)] + 4
            slip = literals[1] - anchors[1] - (literals[0] - anchors[0])
            goal = moves.address(anchors[0] + one.offset, landing=True)
            if addends := moves.addends(*literals):
                change = slip - (addends[1] - addends[0]) if slip else 0
            else:
                change = goal - anchors[1] - other.offset if goal is not None and position == one.low else 0
            if change:
                has_drifted = True
                yield position, other.offset + change, change
    for position in before.positions_with(traits.INDIRECT) if getters and not has_drifted else ():
        block, moved = before.block_of(position), position_after(old, new, moves, position)
        if position in before.destinations:
            goals = [moves.address(old.addresses[at], landing=True) or 0 for at in before.destinations[position]]
            reached = [new.addresses[at] for at in after.destinations.get(moved, ())]
            if len(reached) != len(goals) or not all(map(partial(_same_place, new), reached, goals)):
                yield position, None, 0
        elif (
            not old.instructions[position].traits & traits.CALL
            and position in before.unknown_jumps
            and any(one.traits & traits.GET_PC for one in old.instructions[block.start : position])
        ):
            yield position, None, 0


def _same_place(program: Program, first: int, second: int) -> bool:
    """Alignment may put padding between a label and the next instruction."""
    low, high = (program.addresses.first_from(address) for address in sorted((first, second)))
    origins = (program.origin(position) for position in range(low, min(high, low + 64)))
    return first == second or (low < high <= low + 64 and all(one and "align" in one.text for one in origins))
