"""The loops of a graph and their nesting, by Havlak's method, which takes loops with several entries too."""

from __future__ import annotations

from wavesmith.analysis.graph import Block, Graph


class Loop:
    """All the ways back to one head. A call is a single instruction, so a function is in no loop of its callers."""

    def __init__(self, head: Block, latches: list[Block]) -> None:
        self.head = head
        self.latches = latches  # the blocks that go back to the head
        self.blocks = [head]  # without those of inner loops
        self.inner: list[Loop] = []
        self.outer: Loop | None = None


def local_successors(block: Block) -> list[Block]:
    """Within its function: past a call, and nowhere from a return."""
    return [one for one in dict.fromkeys((block.comeback or block).successors) if one.start < one.end]


def loops_of(graph: Graph) -> dict[Block, Loop]:
    """By their heads, each before the loop around it."""
    numbers, ends, sources = _search(graph)
    loops: dict[Block, Loop] = {}
    merged: dict[Block, Block] = {}  # a block of a finished loop leads to the head of that loop

    def outermost(block: Block) -> Block:
        while block in merged:
            merged[block] = merged.get(merged[block], merged[block])
            block = merged[block]
        return block

    for head in reversed(numbers):
        below = range(numbers[head], ends[head])
        if not (latches := [one for one in sources[head] if numbers[one] in below]):
            continue
        loop = loops[head] = Loop(head, latches)
        entries: dict[Block, None] = {}
        pending = list(sources[head])
        while pending:
            block = outermost(pending.pop())
            if numbers[block] not in below:
                entries[block] = None
            elif block is not head:
                merged[block] = head
                pending += sources[block]
                if block in loops:
                    loops[block].outer = loop
                    loop.inner.append(loops[block])
                else:
                    loop.blocks.append(block)
        sources[head] = list(entries)
    return loops


def _search(graph: Graph) -> tuple[dict[Block, int], dict[Block, int], dict[Block, list[Block]]]:
    """Depth first. Gives each block's number, the first number past its descendants, and its predecessors."""
    numbers: dict[Block, int] = {}
    ends: dict[Block, int] = {}
    sources: dict[Block, list[Block]] = {}
    code = sorted((block for block in graph.blocks if block.start < block.end), key=lambda block: block.start)
    for root in [*(graph.block_of(entry.position) for entry in graph.program.entries), *code]:
        if root in numbers:
            continue
        numbers[root], sources[root] = len(numbers), []
        # Falling through comes first, so that of several entries the earliest in the text tends to be the head.
        path = [(root, local_successors(root))]
        while path:
            block, onward = path[-1]
            if not onward:
                ends[path.pop()[0]] = len(numbers)
                continue
            if (successor := onward.pop()) not in numbers:
                numbers[successor], sources[successor] = len(numbers), []
                path.append((successor, local_successors(successor)))
            sources[successor].append(block)
    return numbers, ends, sources
