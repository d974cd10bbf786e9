"""The lines of a stretch of code, with labels in place of offsets."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from wavesmith.analysis import with_real_registers
from wavesmith.analysis.addresses import PcOffset, pc_offsets
from wavesmith.analysis.graph import CONTROL, is_data
from wavesmith.analysis.memo import Memo
from wavesmith.codec import Codec, Instruction, codec_for
from wavesmith.isa import traits
from wavesmith.isa.errata import is_faulty_branch_offset
from wavesmith.isa.features import Feature
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.listing.data import data_lines
from wavesmith.listing.labels import Labels, as_operand
from wavesmith.objfile.programs import Stretch, addresses_of, program_of


def _line(codec: Codec, instruction: Instruction) -> str:
    hidden = codec.hidden_bits(instruction)
    if hidden is None:
        return _as_data(instruction) + ("" if instruction.traits & traits.UNKNOWN else f" ; {instruction}")
    return f"\t{instruction.text()}{bits_comment(hidden)}" if hidden else "\t" + instruction.text()


@cache
def _lines_for(codec: Codec) -> Memo[str]:
    return Memo(lambda instruction: _line(codec, instruction))


def _as_data(instruction: Instruction) -> str:
    return "\n".join(data_lines(instruction.code))


class Code:
    """Making one adds the labels that it needs. Its lines can be had once all labels are there."""

    def __init__(self, stretch: Stretch, labels: Labels) -> None:
        if stretch.target.has(Feature.VGPR_BANKS):
            stretch = stretch._replace(
                instructions=with_real_registers(program_of(stretch.instructions, stretch.target))
            )
        self._stretch, self._labels, self._instructions = stretch, labels, stretch.instructions
        self.addresses = addresses_of(stretch)
        self._lines = _lines_for(codec_for(stretch.target)).of(stretch.instructions)
        self._destinations: set[int] = set()
        notable = CONTROL | traits.GET_PC
        positions = [position for position, one in enumerate(stretch.instructions) if one.traits & notable]
        self._dead_ends = [at + 1 for at in positions if _ends_flow(stretch.instructions[at])]
        for position in positions:
            offset = stretch.instructions[position].branch_offset
            # With a label, the assembler would mend a faulty offset, and the bytes would differ.
            if offset is not None and not is_faulty_branch_offset(stretch.target, offset):
                self._name_branch(position, self.addresses[position + 1] + offset)
        getters = [at for at in positions if stretch.instructions[at].traits & traits.GET_PC]
        if not stretch.section.relocations:
            for one in pc_offsets(stretch.instructions, getters):
                self._name_address(one)
        for relocation in labels.relocations_in(stretch.section, self.addresses[0], self.addresses[-1]):
            position = bisect_right(self.addresses, stretch.section.address + relocation.offset) - 1
            if text := labels.expression(relocation, is_literal=True):
                self._replace_constant(position, text)

    def _name_branch(self, position: int, address: int) -> None:
        section = self._stretch.section
        if 0 <= address - section.address <= section.size and (label := self._labels.label(address, section)):
            self._destinations.add(address)
            self._replace_constant(position, label)

    def _replace_constant(self, position: int, text: str) -> None:
        instruction = self._instructions[position]
        if self._lines[position] == f"\t{instruction}":
            operands = [
                text if one.kind is OperandKind.LITERAL or one.name == "simm16" else one.text
                for one in instruction.operands
            ]
            self._lines[position] = f"\t{instruction.spelt(operands)}"

    def _name_address(self, found: PcOffset) -> None:
        anchor = self.addresses[found.anchor]
        section = self._labels.section_at(anchor + found.offset)
        if not section or self._instructions[found.low].size == 4:
            return
        address = anchor + found.offset
        slots = self._labels.relocations_in(section, address, address + 1) if section.name == ".got" else []
        if slots and (target := self._labels.target_of(slots[-1])):
            name, kind, wide = as_operand(target[0]), "gotpcrel32", "gotpcrel"
        else:
            name, kind, wide = self._labels.label(address) or "", "rel32", "rel64"
        for position, half in ((found.low, "lo"), (found.high, "hi")):
            if position is not None:
                specifier = wide if self._instructions[position].size > 8 else f"{kind}@{half}"
                self._replace_constant(position, f"{name}@{specifier}+{self.addresses[position] + 4 - anchor}")

    def pieces(self, labelled: list[int], entries: set[int]) -> Iterator[tuple[int, list[str] | None]]:
        """By address, cut at the labels. None stands for data: what nothing leads to, and is not shaped like code."""
        addresses, size = self.addresses, len(self._lines)
        inside = labelled[bisect_left(labelled, addresses[0]) : bisect_left(labelled, addresses[-1])]
        starts = {bisect_right(addresses, address) - 1 for address in inside}
        dead_ends = set(self._dead_ends)
        is_reached = True
        for start, end in pairwise(sorted({0, size, *starts, *dead_ends})):
            address = addresses[start]
            is_reached = (is_reached and start not in dead_ends) or address in entries or address in self._destinations
            run = [] if is_reached else self._instructions[start:end]
            is_code = not any(is_data(one) for one in run) and any(one.traits & CONTROL for one in run)
            yield address, self._lines[start:end] if is_reached or is_code else None
            is_reached = is_reached or is_code


def _ends_flow(instruction: Instruction) -> bool:
    return bool(instruction.traits & CONTROL) and not instruction.traits & (traits.BRANCH | traits.CALL)


def bits_comment(hidden: int) -> str:
    """Carries the bits that LLVM's syntax cannot express, in a way that llvm-mc ignores."""
    return f" ; wavesmith: bits[{hidden:#x}]" if hidden else ""
