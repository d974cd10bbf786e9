"""The control-flow graph of a program, across calls."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

from wavesmith.analysis.index import Index
from wavesmith.analysis.runs import Usage
from wavesmith.codec import Instruction
from wavesmith.codec.opcode import Opcode
from wavesmith.isa import registers, traits
from wavesmith.program import Program

if TYPE_CHECKING:
    from wavesmith.analysis.traces import Traces

CONTROL: Final = traits.CONTROL
ABI_RETURN_ADDRESS: Final = registers.span("s", 30, 2)
_NEARBY_INSTRUCTIONS: Final = 256
Derived = TypeVar("Derived")


class Jump(NamedTuple):
    """Where a jump or call through a register goes."""

    destinations: tuple[int, ...] = ()
    is_known: bool = False  # it goes nowhere else
    is_return: bool = False


class Block:
    """The instructions from `start` up to `end`, which run one after another.

    Empty blocks carry returns: one gathers those of a function, and leads to one for each call of it.
    """

    __slots__ = ("after_call", "comeback", "end", "start", "successors")

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end
        self.successors: list[Block] = []
        self.after_call: int | None = None  # the call that comes back here, if the graph follows it
        self.comeback: Block | None = None  # the reverse: where the call that ends this block comes back

    @property
    def gathers_returns(self) -> bool:
        return self.start == self.end and self.after_call is None


class Graph:
    """`blocks` has all the code but padding, each block before its successors wherever loops allow.

    Rules and passes share a graph, so nothing changes it or its blocks once it is built.
    With `traces`, it has their blocks and edges, in which a call or a return is a jump like any other.
    """

    def __init__(self, program: Program, jumps: Mapping[int, Jump], traces: Traces | None = None) -> None:
        self.program: Final = program
        self.jumps: Final = jumps
        self.traces: Final = traces
        self._distinct: frozenset[Instruction] | None = None
        self._index = Index(program.instructions)
        self.opcodes: Final = self._index.opcodes
        self.illegal: Final = self._index.illegal  # the positions of the instructions with a fault
        self.traits: Final = self._index.traits  # of all the instructions together
        self._latest: Block | None = None
        self._usage: dict[Block, Usage] = {}
        self._derived: dict[object, Any] = {}
        self._predecessors: dict[Block, list[Block]] = {}
        self._section_starts = {0, *program.starts}
        self._destinations: dict[int, tuple[int, ...]] = {}
        self._unknown: set[int] = set()
        self._stray: set[int] = set()
        self._to_end: set[int] = set()
        self.cuts: Final = self._cut() if traces is None else (*traces.successors, len(program.instructions))
        self._block_at = {start: Block(start, end) for start, end in pairwise(self.cuts)}
        for block in self._block_at.values():
            if traces is None:
                block.successors = self._local_successors(block)
            else:
                block.successors = [self._block_at[start] for start in traces.successors[block.start]]
        self._link_calls()
        self.blocks: Final = tuple(self._order())
        lasts = {block.end - 1 for block in self.blocks if block.start < block.end}
        self.destinations: Final[Mapping[int, tuple[int, ...]]] = self._destinations
        self.unknown_jumps: Final = frozenset(self._unknown & lasts)  # and calls: the code does not show where to
        self.stray_branches: Final = tuple(sorted(self._stray & lasts))  # to an address at which no instruction starts
        self.branches_to_end: Final = frozenset(self._to_end)  # to just past the last instruction

    def derived(self, make: Callable[[Graph], Derived]) -> Derived:
        """An analysis that several rules share, made when the first of them asks."""
        if make not in self._derived:
            self._derived[make] = make(self)
        made: Derived = self._derived[make]
        return made

    def drop_derived(self) -> None:
        """The analyses refer to the graph. Without them it is freed after its last use, with no collector's search."""
        self._derived.clear()

    @property
    def distinct(self) -> frozenset[Instruction]:
        if self._distinct is None:
            self._distinct = frozenset(self.program.instructions)
        return self._distinct

    def count_instructions(self) -> int:
        """As `llvm-objdump -d` lists them: without data, and without runs of zeros."""
        data = set(self.positions_with(traits.UNKNOWN))
        zeros = set(self._index.zeros) - data
        in_runs = [at for at in zeros if at - 1 in zeros or at + 1 in zeros]
        return self.program.left_out + len(self.program.instructions) - len(data) - len(in_runs)

    def positions_with(self, wanted: int) -> list[int]:
        """Of the instructions that have one of the traits."""
        return self._index.with_traits(wanted).copy()

    def positions_where(self, test: Callable[[Opcode], object]) -> list[int]:
        return self._index.with_opcodes([opcode for opcode in self.opcodes if test(opcode)])

    def positions_of(self, chosen: Collection[Instruction]) -> list[int]:
        instructions = self.program.instructions
        positions = self._index.with_opcodes(list({one.opcode for one in chosen}))
        return [at for at in positions if instructions[at] in chosen]

    def distinct_with(self, wanted: int) -> set[Instruction]:
        instructions = self.program.instructions
        return {instructions[position] for position in self._index.with_traits(wanted)}

    def usage(self, block: Block) -> Usage:
        if (usage := self._usage.get(block)) is None:
            usage = self._usage[block] = Usage(self.program.instructions, block.start, block.end)
        return usage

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
        block = self._latest  # questions come in the order of the code
        if block is None or not block.start <= position < block.end:
            block = self._latest = self._block_at[self.cuts[bisect_right(self.cuts, position) - 1]]
        return block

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
            after_call = block.comeback.successors if block.comeback else []
            for successor in [*block.successors, *after_call]:
                if successor.start < successor.end and successor not in blocks:
                    blocks[successor] = None
                    pending.append(successor)
        return list(blocks)

    def registers_in(self, blocks: Collection[Block]) -> int:
        """All that they read or write."""
        mask = 0
        for block in blocks:
            mask |= self.usage(block).touches
        return mask

    def _cut(self) -> tuple[int, ...]:
        """Find the destinations of each branch, and give the positions between which the blocks lie."""
        program = self.program
        instructions, addresses = program.instructions, program.addresses
        cuts = {*self._section_starts, *(entry.position for entry in program.entries), len(instructions)}
        for position in self.positions_with(CONTROL):
            instruction = instructions[position]
            if (offset := instruction.branch_offset) is not None:
                address = addresses[position] + instruction.size + offset
                if (destination := self.position_at(address)) is not None:
                    self._destinations[position] = (destination,)
                else:
                    (self._to_end if self._ends_section(address) else self._stray).add(position)
            elif instruction.traits & traits.INDIRECT:
                jump = self.jumps.get(position, Jump())
                if jump.destinations:
                    self._destinations[position] = jump.destinations
                if not jump.is_known:
                    self._unknown.add(position)
            cuts.add(position + 1)
            cuts.update(self._destinations.get(position, ()))
        return tuple(sorted(cuts))

    def position_at(self, address: int) -> int | None:
        return self.program.addresses.position_at(address)

    def _ends_section(self, address: int) -> bool:
        last = self.program.addresses.first_from(address) - 1
        return last >= 0 and self.program.addresses[last] + self.program.instructions[last].size == address

    def _following(self, block: Block) -> Block | None:
        return None if block.end in self._section_starts else self._block_at.get(block.end)

    def _local_successors(self, block: Block) -> list[Block]:
        """Within one function, where a call leads to the next instruction."""
        kind = self.program.instructions[block.end - 1].traits
        destinations = () if kind & traits.CALL else self._destinations.get(block.end - 1, ())
        successors = [self._block_at[destination] for destination in destinations]
        if (not kind & CONTROL or kind & (traits.BRANCH | traits.CALL)) and (following := self._following(block)):
            successors.append(following)
        return successors

    def _link_calls(self) -> None:
        """Lead each call into its functions, and their returns back to it."""
        instructions = self.program.instructions
        calls = [at for at in self._destinations if instructions[at].traits & traits.CALL]
        links = {entry.position: ABI_RETURN_ADDRESS for entry in self.program.entries if not entry.is_kernel}
        for call in calls:
            for callee in self._destinations[call]:
                links[callee] = links.get(callee, 0) | instructions[call].registers("sdst")
        exits = {start: Block(start, start) for start in links}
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
                if block.end - 1 in self._unknown and self._returns(block.end - 1, links[start]):
                    self._unknown.remove(block.end - 1)
                    block.successors.append(exits[start])
        for call in calls:
            block = self.block_of(call)
            comeback = block.comeback = Block(block.end, block.end)
            comeback.after_call, comeback.successors = call, block.successors
            block.successors = [self._block_at[callee] for callee in self._destinations[call]]
            for callee in self._destinations[call]:
                exits[callee].successors.append(comeback)
            if call in self._unknown:
                block.successors += comeback.successors

    def _returns(self, position: int, link: int) -> bool:
        instruction = self.program.instructions[position]
        if instruction.traits & (traits.CALL | traits.BRANCH):
            return False
        return bool(instruction.registers("src0") & link) or self.jumps.get(position, Jump()).is_return

    def _order(self) -> list[Block]:
        """Code that nothing visibly reaches is kept, since its entry may have no symbol. Padding is not."""
        program = self.program
        starts = sorted({0, *(entry.position for entry in program.entries)})
        seen: set[Block] = set()
        reached = reverse_postorder((self._block_at[at] for at in starts if at in self._block_at), seen)
        unreached = [block for block in self._block_at.values() if block not in seen]
        # Padding and data run to the end of the section, or into other code, without any branch or end.
        legal = [block for block in unreached if not any(map(is_data, program.instructions[block.start : block.end]))]
        code = [block for block in legal if program.instructions[block.end - 1].traits & CONTROL]
        code_starts = {block.start for block in code}
        for block in reversed(legal):
            if block.start not in code_starts and block.end in code_starts:
                code.append(block)
                code_starts.add(block.start)
        # With every jump known, no path but a call leads from here into the reached code.
        has_unknown_jump = any(not program.instructions[at].traits & traits.CALL for at in self._unknown)
        for block in [one for one in unreached if one.comeback is None]:
            block.successors = [
                one for one in block.successors if (has_unknown_jump if one in seen else one.start in code_starts)
            ]
        order = reverse_postorder(sorted(code, key=attrgetter("start")), seen) + reached
        for block in order:
            if block.comeback is not None:  # padding may follow the call of a function that never returns
                block.comeback.successors = [one for one in block.comeback.successors if one in seen]
        return order


def is_data(instruction: Instruction) -> bool:
    return instruction.is_data


def within(block: Block, positions: list[int]) -> list[int]:
    """Those of the ascending positions that lie in the block."""
    return positions[bisect_left(positions, block.start) : bisect_left(positions, block.end)]


def reverse_postorder(
    roots: Iterable[Block], seen: set[Block], successors: Callable[[Block], list[Block]] = attrgetter("successors")
) -> list[Block]:
    """Of the blocks that the roots reach and that are not yet in `seen`, to which they are added."""
    order = []
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        path = [(root, iter(successors(root)))]
        while path:
            successor = next((block for block in path[-1][1] if block not in seen), None)
            if successor is None:
                order.append(path.pop()[0])
            else:
                seen.add(successor)
                path.append((successor, iter(successors(successor))))
    return order[::-1]
