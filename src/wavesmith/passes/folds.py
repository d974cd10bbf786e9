"""Finds the shifts and masks that SDWA can do on the way into an instruction, or out of it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.liveness import Liveness
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Codec, Instruction, Operand, codec_for
from wavesmith.codec.sdwa import SdwaForm
from wavesmith.isa import registers, traits
from wavesmith.isa.bit_fields import BitField, select_for
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.semantics.tracing import FieldMove, field_move
from wavesmith.semantics.writes import overwritten_by

_REACH = 256  # instructions between a value's making and its last use
_NOT_FOLDED = traits.DPP | traits.INDEXED
# Past these, the same instruction may run in other lanes or give another result.
_BARRIERS = traits.SETREG | traits.SET_VSKIP | traits.INDEXED | traits.UNKNOWN | traits.TRAP
_RETURN_ADDRESS = registers.span("s", 30, 2)


class Fold(NamedTuple):
    removed: int
    rewritten: dict[int, Instruction]  # by position


class _Extract(NamedTuple):
    temporary: int
    source: Operand
    field: BitField


def _move_in(instruction: Instruction) -> FieldMove | None:
    """Of a part of a register, into a VGPR."""
    if instruction.modifiers or instruction.traits & (traits.SDWA | _NOT_FOLDED):
        return None
    move = field_move(instruction) if instruction.writes & registers.VGPRS else None
    return move if move and move.field.width < 32 and move.source.kind in (OperandKind.VGPR, OperandKind.SGPR) else None


_MOVES = Memo(_move_in)


def _destination_select(move: FieldMove) -> str | None:
    """The one that puts a result where the move would."""
    offset, width, is_signed = move.field
    is_fit = move.shift and not offset and not is_signed and move.source.kind is OperandKind.VGPR
    return select_for(BitField(move.shift, width)) if is_fit else None


def _form_of(instruction: Instruction, codec: Codec) -> SdwaForm | None:
    reads_destination = instruction.operands and instruction.operands[0].reads
    is_fit = instruction.traits & traits.VALU and not instruction.traits & _NOT_FOLDED and not instruction.fault
    return SdwaForm(instruction, codec) if is_fit and not reads_destination else None


def _field_for_bare_source(user: Instruction, extracted: BitField, selected: BitField) -> BitField | None:
    """A conversion from fp8 or bf8 takes no sext, and reads one element of its source for each that it writes."""
    read = selected._replace(width=8 * user.operands[0].width)
    fits = selected.width >= read.width and read.offset + read.width <= extracted.width
    return extracted.then(read) if fits and not extracted.is_signed else None


@lru_cache(4096)
def _with_source(user: Instruction, extract: _Extract, codec: Codec) -> Instruction | None:
    form = _form_of(user, codec)
    if form is None or user.preserved & extract.temporary or (plain := form.assembled()) is None:
        return None
    if user.traits & traits.KEEPS_REST:  # a 16-bit result, beside which SDWA would clear the high half
        if not user.writes & extract.temporary:
            form.keep_high_half()
        elif extract.field.is_signed or extract.field.width > 16:  # else the extraction has cleared it too
            return None
    readers = [
        pair for pair in zip(plain.opcode.slots, plain.operands, strict=True) if pair[1].reads & extract.temporary
    ]
    for slot, operand in readers:
        if operand.name not in ("src0", "src1") or operand.width != 1:
            return None
        selected = form.field_of(operand.name)
        field = _field_for_bare_source(user, extract.field, selected) if slot.is_bare else extract.field.then(selected)
        if field is None or not form.set_source(operand.name, extract.source.text, field):
            return None
    return form.assembled() if readers else None


def _with_destination(producer: Instruction, destination: Operand, select: str, codec: Codec) -> Instruction | None:
    form = _form_of(producer, codec)
    # Clamping goes by the size of the field that is written.
    if form is None or producer.field("clamp") or form.selects.get("dst_sel", "DWORD") != "DWORD":
        return None
    form.set_destination(destination.text, select)
    return form.assembled()


class Finder:
    """Each fold is safe alone. So are several of one kind together, if no two have a position in common."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._instructions = graph, graph.program.instructions
        self._codec = codec_for(graph.program.target)
        self._live: dict[Block, list[int]] = {}

    def into_sources(self) -> Iterator[Fold]:
        found = {
            one: _Extract(one.writes, move.source, move.field) for one, move in self._moves.items() if not move.shift
        }
        for position, block in self._places(set(found)):
            if users := self._users(position, block, found[self._instructions[position]]):
                yield Fold(position, users)

    def into_destinations(self) -> Iterator[Fold]:
        selects = {one: select for one, move in self._moves.items() if (select := _destination_select(move))}
        for position, block in self._places(set(selects)):
            if producer := self._producer(position, block, selects[self._instructions[position]]):
                yield Fold(position, producer)

    @cached_property
    def _moves(self) -> dict[Instruction, FieldMove]:
        distinct = list(self._graph.distinct)
        return {one: move for one, move in zip(distinct, _MOVES.of(distinct), strict=True) if move}

    def _users(self, position: int, block: Block, extract: _Extract) -> dict[int, Instruction] | None:
        """All that read the temporary, each reading the source instead."""
        users: dict[int, Instruction] = {}
        is_source_intact = True
        for at in range(position + 1, min(block.end, position + _REACH)):
            instruction = self._instructions[at]
            if instruction.traits & _BARRIERS:
                return None
            if instruction.reads & extract.temporary:
                if not is_source_intact or (user := _with_source(instruction, extract, self._codec)) is None:
                    return None
                users[at] = user
                if overwritten_by(user) & extract.temporary or self._is_dead(extract.temporary, at, block):
                    return users
            elif overwritten_by(instruction) & extract.temporary:
                return users
            if instruction.writes & (extract.temporary | registers.EXEC):
                return None
            is_source_intact &= not instruction.writes & extract.source.registers
        return None

    def _producer(self, position: int, block: Block, select: str) -> dict[int, Instruction] | None:
        """The instruction that makes the shift's operand, writing the shift's result instead."""
        shift = self._instructions[position]
        destination, temporary = shift.operands[0], self._moves[shift].source
        for at in range(position - 1, max(block.start, position - _REACH) - 1, -1):
            instruction = self._instructions[at]
            if instruction.traits & _BARRIERS or instruction.writes & registers.EXEC:
                return None
            if instruction.writes & temporary.registers:
                # The shift drops the high half, so it does not matter that a 16-bit result keeps it.
                is_whole = overwritten_by(instruction) == temporary.registers or instruction.traits & traits.KEEPS_REST
                producer = _with_destination(instruction, destination, select, self._codec) if is_whole else None
                is_same = temporary.registers == destination.registers
                is_safe = producer and (is_same or self._is_dead(temporary.registers, position, block))
                return {at: producer} if producer and is_safe else None
            if instruction.touches & (temporary.registers | destination.registers):
                return None
        return None

    def _is_dead(self, register: int, position: int, block: Block) -> bool:
        if block not in self._live:
            self._live[block] = self._liveness.after_each(block)
        return not self._live[block][position - block.start] & register

    @cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self._graph)

    def _places(self, chosen: set[Instruction]) -> Iterator[tuple[int, Block]]:
        for position in self._graph.positions_of(chosen):
            if (block := self._graph.block_of(position)) in self._open_blocks:
                yield position, block

    @cached_property
    def _open_blocks(self) -> set[Block]:
        """Not those of a function in which control may arrive anywhere, or an operand may name another register."""
        graph = self._graph
        jumps = [
            at
            for at in graph.unknown_jumps
            if not self._instructions[at].traits & traits.CALL
            and self._instructions[at].registers("src0") != _RETURN_ADDRESS
        ]
        doubts = {*jumps, *graph.stray_branches, *graph.positions_with(traits.INDEX_MODE)}
        starts = sorted({0, *(entry.position for entry in graph.program.entries), len(self._instructions)})
        closed = {
            at for start, end in pairwise(starts) if not doubts.isdisjoint(span := range(start, end)) for at in span
        }
        return {block for block in graph.blocks if block.start not in closed}
