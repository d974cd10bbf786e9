"""The control-flow graph of a program, across calls."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import compress, count, islice, pairwise
from operator import attrgetter
from typing import Final

from wavesmith.analysis.jumps import computed_address
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.program import Program

CONTROL: Final = traits.JUMP | traits.BRANCH | traits.CALL | traits.INDIRECT | traits.END
_NEARBY_BLOCKS, _NEARBY_INSTRUCTIONS = 32, 256
_ABI_RETURN_ADDRESS = registers.span("s", 30, 2)


class Block:
    """The instructions from `start` up to `end`, which run one after another.

    Empty blocks carry returns: one gathers those of a function, and leads to one for each call of it.
    """

    __slots__ = ("after_call", "end", "start", "successors")

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end
        self.successors: list[Block] = []
        self.after_call: int | None = None  # the call that comes back here, if the graph follows it


class Graph:
    """`blocks` has all the code but padding, each block before its successors wherever loops allow."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.unknown_jumps: list[int] = []  # jumps and calls to an address that the code does not show
        self.stray_branches: list[int] = []  # branches to an address at which no instruction starts
        self.branches_to_end: set[int] = set()  # to just past the last instruction
        self.followed_calls: set[int] = set()
        self.distinct = set(program.instructions)
        self.traits = 0  # of all the instructions together
        for instruction in self.distinct:
            self.traits |= instruction.traits
        self.destinations: dict[int, int] = {}
        self._predecessors: dict[Block, list[Block]] = {}
        self._block_at: dict[int, Block] = {}
        self._cut()
        self._link()
        self._link_returns()
        self.blocks = self._order()
        lasts = {block.end - 1 for block in self.blocks if block.start < block.end}
        self.unknown_jumps = [position for position in self.unknown_jumps if position in lasts]
        self.stray_branches = [position for position in self.stray_branches if position in lasts]

    def positions_with(self, wanted: int) -> list[int]:
        """Of the instructions that have one of the traits."""
        instructions = self.program.instructions if self.traits & wanted else []
        return [position for position, one in enumerate(instructions) if one.traits & wanted]

    def positions_of(self, chosen: set[Instruction]) -> list[int]:
        return list(compress(count(), map(chosen.__contains__, self.program.instructions))) if chosen else []

    def onward(self, position: int) -> Iterator[tuple[int, Instruction]]:
        """The instructions that follow in the text, as far as control falls through, and not very far."""
        instructions = self.program.instructions
        for at in range(position + 1, min(position + 1 + _NEARBY_INSTRUCTIONS, len(instructions))):
            yield at, instructions[at]
            if instructions[at].traits & CONTROL & ~traits.BRANCH:
                return

    def before(self, position: int) -> list[int]:
        """The positions that can run just before this one."""
        block = self.block_of(position)
        if position > block.start:
            return [position - 1]
        return [one.end - 1 for one in self.predecessors.get(block, ()) if one.start < one.end]

    def block_of(self, position: int) -> Block:
        return self._block_at[self.cuts[bisect_right(self.cuts, position) - 1]]

    @property
    def predecessors(self) -> dict[Block, list[Block]]:
        if not self._predecessors:
            self._predecessors = {block: [] for block in self.blocks}
            for block in self.blocks:
                for successor in block.successors:
                    self._predecessors[successor].append(block)
        return self._predecessors

    def reachable(self, positions: Iterable[int]) -> list[Block]:
        """From these entries, through calls, and without returning into the code of other callers."""
        blocks = {self._block_at[position]: None for position in positions}
        pending = list(blocks)
        while pending:
            block = pending.pop()
            after_call = [self._following(block)] if block.end - 1 in self.followed_calls else []
            for successor in [*block.successors, *after_call]:
                if successor and successor.start < successor.end and successor not in blocks:
                    blocks[successor] = None
                    pending.append(successor)
        return list(blocks)

    def registers_in(self, blocks: list[Block]) -> int:
        """All that they read or write."""
        distinct = self.distinct
        if sum([block.end - block.start for block in blocks]) < len(self.program.instructions):
            distinct = set()
            for block in blocks:
                distinct.update(self.program.instructions[block.start : block.end])
        mask = 0
        for instruction in distinct:
            mask |= instruction.touches
        return mask

    def branches_between(self, first: int, second: int) -> tuple[int, ...]:
        """Those on a short path from one position to another, if there is one nearby."""
        start, goal = self.block_of(first), self.block_of(second)
        if start is goal and first < second:
            return ()
        paths: list[tuple[Block, tuple[int, ...]]] = [(start, ())]
        seen = set()
        for block, branches in islice(paths, _NEARBY_BLOCKS):
            if block.start < block.end and self.program.instructions[block.end - 1].traits & CONTROL:
                branches += (block.end - 1,)
            if goal in block.successors:
                return branches
            paths += [(one, branches) for one in block.successors[:_NEARBY_BLOCKS] if one not in seen]
            seen.update(block.successors[:_NEARBY_BLOCKS])
        return ()

    def _cut(self) -> None:
        """Find the destination of each branch, and cut the code into blocks."""
        program = self.program
        instructions, addresses = program.instructions, program.addresses
        controls = self.positions_with(CONTROL)
        self._section_starts = {0, *program.starts}
        starts = {*self._section_starts, *(entry.position for entry in program.entries), *(at + 1 for at in controls)}
        for position in controls:
            instruction = instructions[position]
            if (offset := instruction.branch_offset) is not None:
                address = addresses[position] + instruction.size + offset
                if (destination := self._position_at(address)) is not None:
                    self.destinations[position] = destination
                elif self._ends_section(address):
                    self.branches_to_end.add(position)
                else:
                    self.stray_branches.append(position)
        known_starts = sorted(starts.union(self.destinations.values()))
        for position in controls:
            if instructions[position].traits & traits.INDIRECT:
                computed = computed_address(program, known_starts[bisect_right(known_starts, position) - 1], position)
                if computed is not None and (destination := self._position_at(computed)) is not None:
                    self.destinations[position] = destination
                else:
                    self.unknown_jumps.append(position)
        self.cuts = cuts = sorted(starts.union(self.destinations.values(), [len(instructions)]))
        self._block_at = {start: Block(start, end) for start, end in pairwise(cuts)}

    def _position_at(self, address: int) -> int | None:
        addresses = self.program.addresses
        position = bisect_left(addresses, address)
        return position if position < len(addresses) and addresses[position] == address else None

    def _ends_section(self, address: int) -> bool:
        last = bisect_left(self.program.addresses, address) - 1
        return last >= 0 and self.program.addresses[last] + self.program.instructions[last].size == address

    def _following(self, block: Block) -> Block | None:
        return None if block.end in self._section_starts else self._block_at.get(block.end)

    def _local_successors(self, block: Block) -> list[Block]:
        """Within one function, where a call leads to the next instruction."""
        kind = self.program.instructions[block.end - 1].traits
        successors = []
        if not kind & traits.CALL and (destination := self.destinations.get(block.end - 1)) is not None:
            successors.append(self._block_at[destination])
        if (not kind & CONTROL or kind & (traits.BRANCH | traits.CALL)) and (following := self._following(block)):
            successors.append(following)
        return successors

    def _link(self) -> None:
        for block in self._block_at.values():
            block.successors = self._local_successors(block)

    def _link_returns(self) -> None:
        """Lead each call into its function, and the function's returns back to its calls."""
        instructions = self.program.instructions
        calls = [at for at in self.destinations if instructions[at].traits & traits.CALL]
        links = {entry.position: _ABI_RETURN_ADDRESS for entry in self.program.entries if not entry.is_kernel}
        for call in calls:
            callee = self.destinations[call]
            links[callee] = links.get(callee, 0) | instructions[call].registers("sdst")
        exits = {start: Block(start, start) for start in links}
        unknown = set(self.unknown_jumps)
        owners = {self._block_at[start]: start for start in links if start in self._block_at}
        for first, start in list(owners.items()):
            pending = [first]
            while pending:
                block = pending.pop()
                for successor in block.successors:
                    if successor not in owners:
                        owners[successor] = start
                        pending.append(successor)
                    elif owners[successor] != start:  # a tail call, or shared code: its returns are ours too
                        exits[owners[successor]].successors.append(exits[start])
                last = instructions[block.end - 1]
                is_return = not last.traits & (traits.CALL | traits.BRANCH) and last.registers("src0") & links[start]
                if block.end - 1 in unknown and is_return:
                    unknown.remove(block.end - 1)
                    block.successors.append(exits[start])
        self.unknown_jumps = sorted(unknown)
        self.followed_calls = set(calls)
        for block in self._block_at.values():
            if (call := block.end - 1) in self.followed_calls:
                callee = self.destinations[call]
                comeback = Block(block.end, block.end)
                comeback.after_call, comeback.successors = call, block.successors
                exits[callee].successors.append(comeback)
                block.successors = [self._block_at[callee]]

    def _order(self) -> list[Block]:
        """Code that nothing visibly reaches is kept, since its entry may have no symbol. Padding is not."""
        program = self.program
        starts = sorted({0, *(entry.position for entry in program.entries)})
        seen: set[Block] = set()
        reached = _reverse_postorder((self._block_at[at] for at in starts if at in self._block_at), seen)
        unreached = [block for block in self._block_at.values() if block not in seen]
        # Padding and data run to the end of the section, or into other code, without any branch or end.
        legal = [block for block in unreached if not any(map(is_data, program.instructions[block.start : block.end]))]
        code = [block for block in legal if program.instructions[block.end - 1].traits & CONTROL]
        code_starts = {block.start for block in code}
        for block in reversed(legal):
            if block.start not in code_starts and block.end in code_starts:
                code.append(block)
                code_starts.add(block.start)
        # With every jump known, no path leads from here into the reached code.
        has_unknown_jump = any(not program.instructions[at].traits & traits.CALL for at in self.unknown_jumps)
        for block in unreached:
            block.successors = [
                one for one in block.successors if (has_unknown_jump if one in seen else one.start in code_starts)
            ]
        return _reverse_postorder(sorted(code, key=attrgetter("start")), seen) + reached


def is_data(instruction: Instruction) -> bool:
    return bool(instruction.fault or instruction.traits & traits.UNKNOWN or not instruction.bits)


def _reverse_postorder(roots: Iterable[Block], seen: set[Block]) -> list[Block]:
    """Of the blocks that the roots reach and that are not yet in `seen`, to which they are added."""
    order = []
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        path = [(root, iter(root.successors))]
        while path:
            successor = next((block for block in path[-1][1] if block not in seen), None)
            if successor is None:
                order.append(path.pop()[0])
            else:
                seen.add(successor)
                path.append((successor, iter(successor.successors)))
    return order[::-1]
