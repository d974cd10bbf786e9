"""The lines of a stretch of code, with labels in place of offsets."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from wavesmith.codec import Instruction, codec_for
from wavesmith.isa import traits
from wavesmith.isa.errata import is_faulty_branch_offset
from wavesmith.isa.features import Feature
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.isa.targets import Target
from wavesmith.listing.labels import Labels, as_operand
from wavesmith.listing.printer import line_of, printer_for
from wavesmith.objfile.image import Section
from wavesmith.objfile.programs import program_of

_LONGEST = 20  # bytes of an instruction, which is as far as the decoder looks ahead


class Code:
    """Making one adds the labels that it needs. Its lines can be had once all labels are there."""

    def __init__(self, section: Section, start: int, stop: int, target: Target, labels: Labels) -> None:
        self._section, self._labels, self._codec = section, labels, codec_for(target)
        self._code = bytes(section.data[start - section.address : stop - section.address])
        self._printed = printed = printer_for(self._codec).printed(start, self._code)
        self._start, self.end = start, stop
        self._in_banks = self._name_real_registers(target) if target.has(Feature.VGPR_BANKS) else []
        self._destinations: set[int] = set()
        self._steering = [position for position, one in printed.notable if one.traits & traits.CONTROL]
        self._dead_ends = [position + 1 for position, one in printed.notable if _ends_flow(one)]
        for position, one in printed.notable:
            offset = one.branch_offset
            # With a label, the assembler would mend a faulty offset, and the bytes would differ.
            if offset is not None and not is_faulty_branch_offset(target, offset):
                self._name_branch(position, one, self._printed.address_of(position + 1) + offset)
        for position, one in printed.notable:
            if one.traits & traits.GET_PC and not section.relocations:
                self._name_address(position)
        for relocation in labels.relocations_in(section, start, stop):
            position = self._printed.position_of(section.address + relocation.offset)
            if text := labels.expression(relocation, is_literal=True):
                self._replace_constant(position, self._instructions(position, position + 1)[0], text)

    def _name_real_registers(self, target: Target) -> list[Instruction]:
        from wavesmith.analysis import with_real_registers

        instructions = with_real_registers(program_of(self._codec.decode(self._code), target))
        lines = {one: line_of(self._codec, one) for one in set(instructions) if one.mode}
        for position, one in enumerate(instructions):
            if one in lines:
                self._printed.replace(position, lines[one])
        return instructions

    def _instructions(self, first: int, end: int) -> list[Instruction]:
        if self._in_banks:
            return self._in_banks[first:end]
        start, stop = (self._printed.address_of(min(at, self._printed.count)) - self._start for at in (first, end))
        return self._codec.decode(self._code[start : stop + _LONGEST])[: end - first]

    def _name_branch(self, position: int, branch: Instruction, address: int) -> None:
        section = self._section
        if 0 <= address - section.address <= section.size and (label := self._labels.label(address, section)):
            self._destinations.add(address)
            self._replace_constant(position, branch, label)

    def _replace_constant(self, position: int, instruction: Instruction, text: str) -> None:
        if self._printed.line(position) == f"\t{instruction}":
            operands = [
                text if one.kind is OperandKind.LITERAL or one.name == "simm16" else one.text
                for one in instruction.operands
            ]
            self._printed.replace(position, f"\t{instruction.spelt(operands)}")

    def _name_address(self, getter: int) -> None:
        from wavesmith.analysis.addresses import REACH, pc_offsets

        nearby = self._instructions(getter, getter + 1 + REACH)
        if (found := next(pc_offsets(nearby, [0]), None)) is None:
            return
        anchor = self._printed.address_of(getter + found.anchor)
        section = self._labels.section_at(anchor + found.offset)
        if not section or nearby[found.low].size == 4:
            return
        address = anchor + found.offset
        slots = self._labels.relocations_in(section, address, address + 1) if section.name == ".got" else []
        if slots and (target := self._labels.target_of(slots[-1])):
            name, kind, wide = as_operand(target[0]), "gotpcrel32", "gotpcrel"
        else:
            name, kind, wide = self._labels.label(address) or "", "rel32", "rel64"
        for at, half in ((found.low, "lo"), (found.high, "hi")):
            if at is not None:
                specifier = wide if nearby[at].size > 8 else f"{kind}@{half}"
                text = f"{name}@{specifier}+{self._printed.address_of(getter + at) + 4 - anchor}"
                self._replace_constant(getter + at, nearby[at], text)

    def pieces(self, labelled: list[int], entries: set[int]) -> Iterator[tuple[int, list[str] | None]]:
        """By address, cut at the labels. None stands for data: what nothing leads to, and is not shaped like code."""
        printed, size = self._printed, self._printed.count
        inside = labelled[bisect_left(labelled, self._start) : bisect_left(labelled, self.end)]
        starts = {self._printed.position_of(address) for address in inside}
        dead_ends = set(self._dead_ends)
        is_reached = True
        for start, end in pairwise(sorted({0, size, *starts, *dead_ends})):
            address = printed.address_of(start)
            is_reached = (is_reached and start not in dead_ends) or address in entries or address in self._destinations
            is_reached = is_reached or self._is_code(start, end)
            yield address, printed.between(start, end) if is_reached else None

    def _is_code(self, start: int, end: int) -> bool:
        if bisect_left(self._steering, start) == bisect_left(self._steering, end):
            return False
        return not any(one.is_data for one in self._instructions(start, end))


def _ends_flow(instruction: Instruction) -> bool:
    return bool(instruction.traits & traits.CONTROL) and not instruction.traits & (traits.BRANCH | traits.CALL)
